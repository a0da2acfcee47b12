"""fMALA and NUTS behind one interface, for targets that are already whitened."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from blackjax.mcmc import hmc, nuts
from jax import Array

from hullfit.inference import fmala
from hullfit.inference.fmala import FMALAState, LogDensity

SAMPLERS = ("fmala", "fmala-exact", "nuts")
STEPS = {"gaussian": None, "student-t": 5.0}

_NUTS_ACCEPTANCE = 0.9
# Whitened targets need no more, and the cap bounds the work that one transition can take.
_NUTS_DOUBLINGS = 8
# The drift suits only a Gaussian step, so heavy-tailed steps reach 0.704 only by being tiny.
_STUDENT_ACCEPTANCE = 0.35
# A short step now and then frees a chain from a corner that is too stiff for the usual one.
_SHORT_STEP, _SHORT_STEP_CHANCE = 0.1, 0.08


class Statistics(NamedTuple):
    """What happened in a transition, under ArviZ's names."""

    acceptance_rate: Any
    n_steps: Any
    diverging: Any


@dataclass(frozen=True)
class Kernel:
    """A sampler by name. Equal kernels share their compiled programs."""

    name: str
    steps: str = "gaussian"

    @property
    def target_acceptance(self) -> float:
        """The acceptance rate that the step size is tuned to."""
        if self.name == "nuts":
            return _NUTS_ACCEPTANCE
        return fmala.OPTIMAL_ACCEPTANCE if self.steps == "gaussian" else _STUDENT_ACCEPTANCE

    def step(
        self, key: Array, state: FMALAState, logdensity: LogDensity, size: Array, curvature: Array
    ) -> tuple[FMALAState, Statistics]:
        """Make one transition."""
        if self.name == "nuts":
            unit_mass = jnp.ones_like(curvature)
            moved, info = nuts.build_kernel()(
                key, hmc.HMCState(*state), logdensity, size, unit_mass, _NUTS_DOUBLINGS
            )
            outcome = Statistics(
                info.acceptance_rate, info.num_integration_steps, info.is_divergent
            )
            return FMALAState(*moved), outcome
        key, caution_key = jax.random.split(key)
        size *= jnp.where(jax.random.bernoulli(caution_key, _SHORT_STEP_CHANCE), _SHORT_STEP, 1.0)
        source = fmala.exact if self.name == "fmala-exact" else fmala.frozen(curvature)
        kernel = fmala.build_kernel()
        state, info = kernel(key, state, logdensity, size, None, source, STEPS[self.steps])
        return state, Statistics(info.acceptance_rate, 1, False)
