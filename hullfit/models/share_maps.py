"""Coordinates for the own and the inefficiency share, in which chains move quickly.

The data fix the share of variance that shows as skew, which leaves a thin bent ridge in the two
parameters. Which coordinates straighten it depends on whether own slacks alone could give the skew.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import ndtr
from scipy.stats import skew

from hullfit.data.arrays import Floats
from hullfit.models import regression

# Sharper bends follow the ridge of `_by_skew` further, and end in a stiffer wall.
_BEND = 3
# Near 1, the own share's default prior is nearly uniform in 1 − (1 − own share)^(1 / this).
_OWN_POWER = 2.5
_FARTHEST_PROBIT = 16.0
_STANDARD_ERRORS, _MOST_DEVIATIONS = 2.5, 4.0

type Pair = tuple[Array, Array]


def is_surely_shared(distances: Floats, shares: Floats) -> np.bool_:
    """Tell whether distances are clearly more skewed than independent slacks could make them."""
    limit = _MOST_DEVIATIONS * regression.spread(distances)
    seen = skew(np.clip(distances - np.median(distances), -limit, limit))
    own = (shares**3).sum(axis=1).mean() / (shares**2).sum(axis=1).mean() ** 1.5
    return np.bool_(seen - _STANDARD_ERRORS * np.sqrt(6 / len(distances)) > own)


@dataclass(frozen=True, eq=False)
class SharesMap:
    """A map of the unit square onto the two shares.

    Own slacks with the shared one's mean have `squares` times its variance, and `cubes` times its
    third cumulant. Where the structure `is_common`, the own share has no effect, and the second
    coordinate keeps its meaning, so that a change of structure leaves the skew as it was.
    """

    names: tuple[str, str]
    is_common: Any
    squares: Array
    cubes: Array
    is_shared: Any

    def forward(self, first: Array, second: Array) -> tuple[Pair, Array]:
        """Return the two shares, and the log Jacobian."""
        own_share, log_slope = _compute_own_share(first)
        shares, log_jacobian = self._by_skew(own_share, second)
        independent = self._by_parts(first, second), (shares, log_jacobian + log_slope)
        common = (
            ((own_share, second**2), log_slope + jnp.log(2 * second)),
            ((own_share, second), log_slope),
        )
        return _select(self.is_shared, *_select(self.is_common, common, independent))

    def inverse(self, own_share: Array, slack: Array) -> Pair:
        """Return the coordinates."""
        own, shared = self.squares * own_share**2, (1 - own_share) ** 2
        own, shared = (slack * part / (own + shared) for part in (own, shared))
        skewed = _solved(lambda x: self._by_skew(own_share, x)[0][1], slack)
        first = 1 - (1 - own_share) ** (1 / _OWN_POWER)
        independent = (jnp.sqrt(own / (1 - shared)), jnp.sqrt(shared)), (first, skewed)
        common = (first, jnp.sqrt(slack)), (first, slack)
        return _select(self.is_shared, *_select(self.is_common, common, independent))

    def _by_parts(self, of_rest: Array, shared: Array) -> tuple[Pair, Array]:
        """Take the roots of own slacks' share of unshared variance, and of the shared share."""
        own = of_rest * jnp.sqrt((1 - shared**2) / self.squares)
        total, slack = own + shared, shared**2 + of_rest**2 * (1 - shared**2)
        return (own / total, slack), jnp.log(2 * slack * own / of_rest / total**2)

    def _by_skew(self, own: Array, skewed: Array) -> tuple[Pair, Array]:
        """Take the own share, and the share that shows as skew.

        Independent slacks add `hidden` times as much variance that looks normal. The map bends
        smoothly where no noise would be left.
        """
        cubed = (1 - own) ** 3 + self.cubes * own**3
        hidden = jnp.maximum(_variance(own, self.squares) / cubed ** (2 / 3) - 1, 0.0)
        rest = ((1 - skewed) ** _BEND + (hidden * skewed) ** _BEND) ** (1 / _BEND)
        slope = (1 + hidden) * ((1 - skewed) / rest) ** (_BEND - 1) / (rest + skewed) ** 2
        return (own, (1 + hidden) * skewed / (rest + skewed)), jnp.log(slope)


@dataclass(frozen=True, eq=False)
class AnchoredMap:
    """The same where a model's equation fixes the mean slack, which is constant on the ridge."""

    names: tuple[str, str]
    is_common: Any
    squares: Array

    def forward(self, own_share: Array, level: Array) -> tuple[Pair, Array]:
        """Return the two shares, and the log Jacobian."""
        variance = jnp.where(self.is_common, 1.0, _variance(own_share, self.squares))
        total = ((1 - level) ** _BEND + (variance * level) ** _BEND) ** (1 / _BEND)
        slope = variance * (1 - level) ** (_BEND - 1) / total ** (_BEND + 1)
        return (own_share, variance * level / total), jnp.log(slope)

    def inverse(self, own_share: Array, slack: Array) -> Pair:
        """Return the coordinates."""
        return own_share, _solved(lambda x: self.forward(own_share, x)[0][1], slack)


def _compute_own_share(first: Array) -> Pair:
    """Return the own share at a coordinate, and its log slope."""
    log_rest = jnp.log1p(-first)
    return -jnp.expm1(_OWN_POWER * log_rest), jnp.log(_OWN_POWER) + (_OWN_POWER - 1) * log_rest


def _select[T](condition: Any, if_true: T, if_false: T) -> T:
    return jax.tree.map(lambda *x: jnp.where(condition, *x), if_true, if_false)


def _variance(own_share: Array, squares: Array) -> Array:
    """Return the variance of inefficiency, over that of a shared slack with the same mean."""
    return (1 - own_share) ** 2 + squares * own_share**2


def _solved(rising: Callable[[Array], Array], value: Array) -> Array:
    def halve(step: int, probit: Array) -> Array:
        return probit + _FARTHEST_PROBIT / 2**step * jnp.sign(value - rising(ndtr(probit)))

    return ndtr(jax.lax.fori_loop(1, 50, halve, jnp.zeros_like(value)))
