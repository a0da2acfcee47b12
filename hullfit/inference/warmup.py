"""Starting chains near the mode, whitening the target and tuning the step size."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np

from hullfit.inference import whitening
from hullfit.inference.chains import Chains, Draws, advance, evaluator
from hullfit.inference.convergence import bulk_ess
from hullfit.inference.fmala import FMALAState
from hullfit.inference.kernels import Kernel
from hullfit.inference.mode import find_mode, hessian
from hullfit.inference.target import Target

_WINDOW = 200
_ENOUGH_ESS_PER_CHAIN = 15
# Exact fMALA sticks in light tails, so starts stay well inside the Laplace approximation.
_START_SPREAD = 0.5
# How far, in logs, one window can move the step size for each unit of error in acceptance.
_REACH = 20.0


class WarmUp(NamedTuple):
    """Tuned chains, with their transitions for one effective draw (inf if too many), and cost."""

    chains: Chains
    autocorrelation_time: float
    gradients_per_transition: float


def start_chains(
    target: Target, guess: Any, kernel: Kernel, count: int, rng: np.random.Generator
) -> Chains:
    """Scatter chains around the mode, whitened by the Hessian there."""
    evaluate = evaluator(target, kernel)
    mode = find_mode(evaluate, guess)
    laplace, size = whitening.from_hessian(hessian(evaluate, mode)), len(guess)

    def scattered() -> FMALAState:
        state = evaluate(mode.position + _START_SPREAD * laplace.root @ rng.normal(size=size))
        is_near = state.logdensity > mode.logdensity - 2 * size
        return state if is_near and np.isfinite(state.logdensity_grad).all() else mode

    states = jax.tree.map(lambda *parts: np.stack(parts), *(scattered() for _ in range(count)))
    return Chains(target, kernel, laplace, states, np.full(count, -np.log(size) / 5 - 1))


def warm_up(
    chains: Chains, rng: np.random.Generator, budget: int, report: Callable[[int], object]
) -> WarmUp:
    """Whiten again after windows of doubling length, until one holds enough effective draws.

    It gives up once a chain has used `budget` gradients.
    """
    count, thinning, spent = len(chains.log_step_sizes), 1, 0
    while True:
        chains, window = _tune(chains, rng, thinning, report)
        positions, _, gradients = window.state
        chains = chains._replace(
            whitening=whitening.from_draws(chains.whitening, positions, gradients)
        )
        ess, spent = bulk_ess(positions), spent + window.gradients
        is_enough = ess >= _ENOUGH_ESS_PER_CHAIN * count
        if is_enough or spent >= budget:
            break
        thinning *= 2
    time = count * _WINDOW * thinning / ess if is_enough else np.inf
    thinning = max(thinning // 2, 1)
    chains, window = _tune(chains, rng, thinning, report)
    return WarmUp(chains, time, window.gradients / (_WINDOW * thinning))


def _tune(
    chains: Chains, rng: np.random.Generator, thinning: int, report: Callable[[int], object]
) -> tuple[Chains, Draws]:
    """Run a window with Robbins-Monro steps, and give all chains their late average step size."""
    chains, window = advance(chains, rng, _WINDOW, thinning, report, _REACH / (_WINDOW * thinning))
    settled = window.log_step_size[:, _WINDOW // 4 :].mean()
    return chains._replace(log_step_sizes=np.full_like(chains.log_step_sizes, settled)), window
