"""Climbing to a posterior's mode, and its curvature there."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.optimize import minimize

from hullfit.inference.fmala import FMALAState

type Evaluate = Callable[[Any], FMALAState]

# A Hessian costs a gradient for each parameter, so large models leave more of the climb to chains.
_ITERATIONS, _GRADIENTS = (10, 40), 2500
_TOLERANCE = 0.05
_NUDGE = 2e-8


def hessian(evaluate: Evaluate, at: FMALAState) -> Any:
    """Difference the gradients. A program for second derivatives would take seconds to compile."""
    nudged = evaluate(at.position + _NUDGE * np.eye(len(at.position)))
    rows = np.nan_to_num((nudged.logdensity_grad - at.logdensity_grad) / _NUDGE)
    return (rows + rows.T) / 2


def find_mode(evaluate: Evaluate, start: Any) -> FMALAState:
    """Climb towards the mode by Newton steps in a trust region. Getting near is enough."""

    @lru_cache(maxsize=2)
    def state(position: tuple[float, ...]) -> FMALAState:
        found = evaluate(np.array(position))
        if np.isfinite(found.logdensity_grad).all():
            return found
        return FMALAState(found.position, -np.inf, np.zeros(len(position)))

    if not np.isfinite(state(tuple(start)).logdensity):
        raise ValueError("The log density is not finite at the starting point. Check the priors.")
    found = minimize(
        lambda x: -state(tuple(x)).logdensity,
        start,
        jac=lambda x: -state(tuple(x)).logdensity_grad,
        hess=lambda x: -hessian(evaluate, state(tuple(x))),
        method="trust-exact",
        options={
            "maxiter": int(np.clip(_GRADIENTS / len(start), *_ITERATIONS)),
            "gtol": _TOLERANCE,
        },
    )
    return state(tuple(found.x))
