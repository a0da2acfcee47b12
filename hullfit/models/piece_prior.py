"""The prior of a piece, as a function of independent standard normal variables.

Flat stretches of that function give simple technologies a share of the prior of their own: one
regime, constant returns, the same returns in all variables, no overhead, perfect substitutes,
Cobb-Douglas. A piece therefore stays simple unless the data ask for more.
"""

from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import relu, softmax

from hullfit.data.arrays import Floats
from hullfit.models.axes import CONSTANTS, Axes
from hullfit.models.pieces import Pieces

REGIMES = 6

# A side's curvature |1 − ρ| at some values of its normal variable: 0 is linear, 1 Cobb-Douglas.
_BEND_KNOTS, _BENDS = np.array([[-1, -0.3, 0.45, 1, 1.7, 3], [0, 1, 1, 2, 4, 10]])
# One zero would wipe out a mean of inputs whose power is not well above zero.
_MOST_BEND_WITH_ZEROS = 0.7


class PieceVariables(NamedTuple):
    """The normal variables. Those named `regime_` say how each regime differs from the rest."""

    loadings: Any
    bends: Any
    returns: Any
    unevenness: Any
    own_returns: Any
    overhead: Any
    softness: Any
    variety: Any
    side_variety: Any
    own_variety: Any
    regime_loadings: Any
    regime_levels: Any
    regime_returns: Any

    @classmethod
    def start(cls, rng: np.random.Generator, variables: int) -> Self:
        """Start where each variable has some effect, near equal shares and constant returns."""
        return cls(
            loadings=np.zeros(variables),
            bends=np.full(2, -0.5),
            returns=0.1,
            unevenness=0.0,
            own_returns=np.zeros(variables),
            overhead=0.0,
            softness=0.0,
            variety=0.0,
            side_variety=np.zeros(2),
            own_variety=np.zeros(variables),
            regime_loadings=rng.normal(scale=0.5, size=(REGIMES, variables)),
            regime_levels=np.zeros(REGIMES),
            regime_returns=np.zeros(REGIMES),
        )


class PiecePrior(NamedTuple):
    """What the returns to scale and the data's zeros allow. Flags are 0 or 1."""

    may_decrease: float
    may_increase: float
    most_input_bend: float

    @classmethod
    def of(cls, axes: Axes, points: Floats) -> Self:
        """Read the limits off a sample."""
        has_zeros = (points[:, axes.signs > 0] == 0).any()
        decrease, increase = map(float, axes.usable[-CONSTANTS:])
        return cls(decrease, increase, _MOST_BEND_WITH_ZEROS if has_zeros else _BENDS[-1])

    def piece(self, normals: PieceVariables, level: Array, inputs: int) -> Pieces:
        """Return the piece whose regimes' log levels lie around `level`."""
        variety = relu(0.1 + 0.6 * normals.variety)
        sides = (np.arange(len(normals.loadings)) >= inputs).astype(int)
        own = jnp.exp(0.5 * normals.side_variety[sides] + 0.3 * normals.own_variety)
        # The long left tail lets a variable hardly matter.
        common = 0.6 * normals.loadings - relu(-normals.loadings) ** 2
        logs = common + variety * own * normals.regime_loadings
        falls = 0.2 * relu(normals.returns + variety * normals.regime_returns)
        own_falls = 0.25 * relu(normals.unevenness - 0.2) * relu(1 + normals.own_returns)
        input_bend, output_bend = jnp.interp(normals.bends, _BEND_KNOTS, _BENDS)
        return Pieces(
            input_loadings=softmax(logs[:, :inputs], axis=1),
            output_loadings=softmax(logs[:, inputs:], axis=1),
            levels=level + 0.15 * variety * normals.regime_levels,
            degrees=jnp.exp(-self.may_decrease * falls),
            input_power=1 - jnp.minimum(input_bend, self.most_input_bend),
            output_power=1 + output_bend,
            overhead=self.may_increase * 0.1 * relu(normals.overhead - 0.4),
            softness=0.04 * jnp.exp(0.7 * normals.softness),
            exponents=jnp.exp(self.may_decrease * own_falls * (2 * sides - 1)),
        )
