"""How far units' mixes and sizes are from optimal at their prices, on the frontier of one draw."""

from typing import NamedTuple, Self

import numpy as np

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data
from hullfit.data.options import ReturnsToScale
from hullfit.models.axes import CONSTANTS
from hullfit.models.barrier import ConvexPrograms
from hullfit.models.hull import Hull
from hullfit.models.piece_optimum import optimise_quantities

# The solver needs finite bounds. This multiple of the largest observed quantity never binds.
_LOOSE_BOUND = 1e3
# The barrier's first weight, as a share of the largest value that the optimum is likely to have.
_INITIAL_WEIGHT = 0.3
# An interior method needs some room between equal bounds, relative to their size.
_MIN_BOUND_GAP = 1e-7
# An input counts as being at its limit above this share of it.
_AT_LIMIT = 0.98


class Allocation(NamedTuple):
    """Units × coordinates of noise-free `points` inside a one-piece `hull`.

    `scales`, units × variables, turns coordinates into the quantities of each unit's period.
    `prices` is alike, and `largest` holds each variable's largest observed quantity.
    """

    hull: Hull
    points: Floats
    scales: Floats
    prices: Floats
    largest: Floats

    @classmethod
    def from_data(
        cls, hull: Hull, points: Floats, frontier_shifts: Floats, prices: Floats, data: Data
    ) -> Self:
        """Place units whose own frontiers lie `frontier_shifts` beyond `hull`."""
        moves = np.exp(-frontier_shifts[:, None] * hull.axes.direction[:-CONSTANTS])
        largest = data.quantities.to_numpy().max(axis=0)
        return cls(hull, points, hull.axes.scales * moves, prices, largest)

    @property
    def quantities(self) -> Floats:
        """The noise-free units in the data's units."""
        return self.points[:, :-CONSTANTS] * self.scales

    def compute_value(self, is_counted: Flags) -> Floats:
        """Return the units' own cost or revenue in some variables."""
        return (self.prices * self.quantities) @ is_counted

    def compute_one_side_gain(self, is_free: Flags) -> Floats:
        """Return the cost that optimal inputs save, or the revenue that optimal outputs add."""
        upper = _LOOSE_BOUND * np.maximum(self.largest, self.quantities)
        value = self.compute_value(is_free)
        return self._optimise(is_free, np.zeros_like(upper), upper, value)[0]

    def compute_profit_gain(
        self, is_free: Flags, lower: Floats, upper: Floats, returns: ReturnsToScale
    ) -> Floats:
        """Return the profit that optimal quantities within bounds add, or inf if it has no limit.

        The data say nothing of the frontier beyond the largest unit. So an input without an upper
        bound is limited to its largest observed value, unless returns to scale cannot decrease.
        """
        is_input = self.hull.axes.signs[:-CONSTANTS] > 0
        lower = np.maximum(lower, 0.0)
        largest = np.maximum(np.maximum(self.largest, self.quantities), lower)
        limits = np.where(np.isfinite(upper), upper, np.where(is_input, 1, _LOOSE_BOUND) * largest)
        largest_value = (self.prices * np.minimum(largest, limits)) @ is_free
        gain, optimum = self._optimise(is_free, lower, limits, largest_value)
        # Without a fixed variable or an upper bound, a profit at the limit grows with scale.
        if returns.may_decrease or not is_free.all():
            return gain
        is_limited = is_input & (optimum > _AT_LIMIT * limits)
        return np.where(is_limited.any(axis=1) & np.isinf(upper).all(axis=1), np.inf, gain)

    def _optimise(
        self, is_free: Flags, lower: Floats, upper: Floats, largest_value: Floats
    ) -> tuple[Floats, Floats]:
        costs = self.hull.axes.signs[:-CONSTANTS] * self.prices
        value = self.compute_value(is_free)
        value = np.where(value > 0, value, np.nan)
        upper = np.maximum(upper, lower + _MIN_BOUND_GAP * np.maximum(lower, self.scales))
        columns = costs * self.scales / value[:, None], lower / self.scales, upper / self.scales
        programs = ConvexPrograms._make(
            [*(x[:, is_free].T for x in columns), _INITIAL_WEIGHT * largest_value / value]
        )
        optimum = optimise_quantities(self.hull, self.points, is_free, programs)
        quantities = optimum[:, :-CONSTANTS] * self.scales
        return (costs * (self.quantities - quantities)).sum(axis=1), quantities
