"""Gathering the calls that several threads make, so that each kind runs as one vectorised call.

Every fit goes on deciding for itself how long to warm up and when to stop. Calls are padded to a
fixed width, so a fit's numbers do not depend on which others share its calls.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

import jax
import numpy as np

from hullfit.execution import device

# A call's working arrays take about this many times the bytes of its arguments.
_WORKING_ROOM = 200

type Vectorised = Callable[[Hashable, list[Any]], list[Any]]


class _Call(NamedTuple):
    function: Vectorised
    static: Hashable
    arguments: Any
    result: Future[Any]


class Lanes:
    """Runs the waiting calls whenever all of its threads are waiting."""

    def __init__(self, width: int) -> None:
        self._width, self._lock = width, threading.Lock()
        self._threads, self._waiting = 0, list[_Call]()

    def call(self, function: Vectorised, static: Hashable, arguments: Any) -> Any:
        """Return this thread's part of `function(static, [each lane's arguments])`."""
        call = _Call(function, static, arguments, Future())
        self.change(calls=[call])
        return call.result.result()

    def change(self, threads: int = 0, calls: Any = ()) -> None:
        """Count threads in or out, or add calls."""
        with self._lock:
            self._threads += threads
            self._waiting += calls
            if len(self._waiting) < self._threads:
                return
            ready, self._waiting = self._waiting, []
        kinds = defaultdict(list)
        for call in ready:
            leaves, structure = jax.tree.flatten(call.arguments)
            kinds[*call[:2], structure, *map(np.shape, leaves)].append(call)
        for kind in kinds.values():
            width = self._width_for(kind[0].arguments)
            for some in batched(kind, width):
                _run(some, width)

    def _width_for(self, arguments: Any) -> int:
        size = _WORKING_ROOM * 8 * sum(map(np.size, jax.tree.leaves(arguments)))
        return int(np.clip((device.memory() or np.inf) / size, 1, self._width))


_JOINED = ContextVar[Lanes | None]("lanes", default=None)
_of_width, _MAKING = cache(Lanes), threading.Lock()


@contextmanager
def joined(width: int) -> Iterator[None]:
    """Let this thread share programs with the others that ask for the same width."""
    if width == 1:
        yield
        return
    with _MAKING:
        lanes = _of_width(width)
    token = _JOINED.set(lanes)
    lanes.change(threads=1)
    try:
        yield
    finally:
        _JOINED.reset(token)
        lanes.change(threads=-1)


def current() -> Lanes | None:
    """Return this thread's lanes. On an accelerator, even a lone fit vectorises its chains."""
    return _JOINED.get() or (None if device.memory() is None else Lanes(1))


def _run(calls: tuple[_Call, ...], width: int) -> None:
    function, static, first, _ = calls[0]
    padded = [call.arguments for call in calls] + [first] * (width - len(calls))
    try:
        results = function(static, padded)
    except Exception as error:
        for call in calls:
            call.result.set_exception(error)
    else:
        for call, result in zip(calls, results, strict=False):
            call.result.set_result(result)
