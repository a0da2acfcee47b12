"""The marginal likelihood by bridge sampling (Meng and Wong 1996), with its standard error."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy.optimize import brentq
from scipy.special import expit, logsumexp

from hullfit.inference.fmala import FMALAState
from hullfit.inference.whitening import from_moments

# Independent proposals are much cheaper than effective draws, so there are more of them.
_PROPOSALS_PER_DRAW = 2


class Evidence(NamedTuple):
    """A log marginal likelihood, and its Monte Carlo standard error."""

    value: float
    error: float


def bridge(
    draws: FMALAState, log_density: Callable[[Any], Any], rng: np.random.Generator
) -> Evidence:
    """Bridge from chains × draws to a normal. Each half of the draws shapes the other's normal."""
    half = draws.position.shape[1] // 2
    early, late = (FMALAState(*(x[:, k : k + half] for x in draws)) for k in (0, half))
    first, second = _bridged(early, late, log_density, rng), _bridged(late, early, log_density, rng)
    return Evidence(
        (first.value + second.value) / 2, float(np.hypot(first.error, second.error) / 2)
    )


def _bridged(
    shaping: FMALAState,
    held: FMALAState,
    log_density: Callable[[Any], Any],
    rng: np.random.Generator,
) -> Evidence:
    centre, root = from_moments(shaping.position, shaping.logdensity_grad)
    constant = np.linalg.slogdet(root)[1] + len(root) * np.log(2 * np.pi) / 2
    normals = rng.normal(size=(_PROPOSALS_PER_DRAW * held.logdensity.size, len(root)))
    proposed = log_density(centre + normals @ root.T) + (normals**2).sum(axis=-1) / 2 + constant
    whitened = (held.position - centre) @ np.linalg.inv(root).T
    drawn = held.logdensity + (whitened**2).sum(axis=-1) / 2 + constant
    odds = np.log(min(_effective(drawn), drawn.size) / len(proposed))

    def imbalance(value: float) -> float:
        inwards = logsumexp(-np.logaddexp(odds, value - proposed), b=1 / len(proposed))
        return inwards - logsumexp(-np.logaddexp(drawn - value + odds, 0), b=1 / drawn.size)

    finite = np.append(drawn, proposed[np.isfinite(proposed)])
    value = brentq(imbalance, finite.min() - 50, finite.max() + 50)
    inwards, outwards = expit(proposed - value + odds), expit(value - drawn - odds)
    # Frühwirth-Schnatter (2004): the relative variances of the two means add up.
    variance = inwards.var() / inwards.mean() ** 2 / len(inwards)
    variance += outwards.var() / outwards.mean() ** 2 / _effective(outwards)
    return Evidence(float(value), float(np.sqrt(variance)))


def _effective(values: Any) -> float:
    return float(array_stats.ess(values, chain_axis=0, draw_axis=1, method="bulk"))
