"""Draws that were made earlier, back in the sampler's coordinates."""

from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from hullfit.execution import QUICK_COMPILATION
from hullfit.inference.bridge import Evidence, bridge
from hullfit.inference.chains import evaluator
from hullfit.inference.kernels import Kernel
from hullfit.inference.sampling import Problem
from hullfit.inference.target import Sites, Target, make_target

_MOST_DRAWS = 2000


class Posterior:
    """Sites' values, chains × draws, of a problem. Use it in float64."""

    def __init__(self, problem: Problem, values: Sites, kernel: Kernel) -> None:
        self.target, _ = make_target(problem.model, problem.arguments, problem.guess)
        self._evaluate = evaluator(self.target, kernel)
        latent = {name: values[name] for name, _ in self.target.shapes}
        self.positions = np.asarray(_positions(self.target, latent))

    def bridge(self, rng: np.random.Generator) -> Evidence:
        """Estimate the marginal likelihood by bridge sampling."""
        chains, draws = self.positions.shape[:2]
        kept = self.positions[:, :: max(chains * draws // _MOST_DRAWS, 1)]
        return bridge(self._evaluate(kept), lambda x: self._evaluate(x).logdensity, rng)

    def laplace(self) -> float:
        """Return the marginal likelihood of a normal with the draws' mean and covariance."""
        flat = self.positions.reshape(-1, self.target.size)
        volume = np.linalg.slogdet(2 * np.pi * np.atleast_2d(np.cov(flat, rowvar=False)))[1] / 2
        return float(self._evaluate(flat.mean(axis=0)).logdensity + volume)

    def centre(self) -> Sites:
        """Return the sites' values at the mean position."""
        return jax.jit(Target.values)(self.target, self.positions.mean(axis=(0, 1)))


@partial(jax.jit, compiler_options=QUICK_COMPILATION)
def _positions(target: Target, values: Sites) -> Array:
    def chain(draws: Any) -> Array:
        return jax.vmap(target.position)(draws)

    return jax.vmap(chain)(values)
