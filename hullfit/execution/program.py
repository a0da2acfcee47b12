"""A compiled function that is run for several jobs at a time, such as the chains of a fit."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from hullfit.execution import in_threads, lanes

# Vectorised jobs are padded to a power of this, so that few counts need programs of their own.
_JOBS = 4


class Program:
    """Runs `function(static, shared, job)`: a job to a thread on a CPU, or else vectorised."""

    def __init__(self, function: Callable[[Any, Any, Any], Any], options: dict[str, Any]) -> None:
        def vectorised(static: Hashable, calls: list[Any]) -> Any:
            over_jobs = jax.vmap(partial(function, static), in_axes=(None, 0))
            return jax.vmap(over_jobs)(*jax.tree.map(lambda *x: jnp.stack(x), *calls))

        compiled = partial(jax.jit, static_argnums=0, compiler_options=options)
        self._single, self._vectorised = compiled(function), compiled(vectorised)

    def __call__(self, static: Hashable, shared: Any, jobs: Any) -> Any:
        """Take jobs along the first axis of NumPy arrays, and return their results likewise."""
        count, joined = len(jax.tree.leaves(jobs)[0]), lanes.current()
        if joined is None:
            results = in_threads(lambda k: self._single(static, shared, _at(jobs, k)), range(count))
            return jax.tree.map(lambda *x: np.stack(x), *results)
        size = _JOBS ** max(math.ceil(math.log(count, _JOBS)), 1)
        padded = _at(jobs, np.resize(np.arange(count), size))
        return _at(joined.call(self._in_lanes, static, (shared, padded)), slice(count))

    def _in_lanes(self, static: Hashable, calls: list[Any]) -> list[Any]:
        (results,) = in_threads(partial(self._vectorised, static), [calls])
        return [_at(results, lane) for lane in range(len(calls))]


def _at(tree: Any, index: Any) -> Any:
    return jax.tree.map(lambda x: x[index], tree)
