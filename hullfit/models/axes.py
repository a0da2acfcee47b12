"""The coordinates of a hull: scaled inputs and outputs, then two constants.

The first constant acts as an input and allows decreasing returns to scale; the second acts as an
output and allows increasing returns.
"""

from typing import NamedTuple, Self

import numpy as np

from hullfit.data.arrays import Flags, Floats
from hullfit.data.options import ReturnsToScale

CONSTANTS = 2


class Axes(NamedTuple):
    """What each coordinate is: its side, whether it moves, and whether pieces may use it."""

    signs: Floats
    moving: Flags
    usable: Flags
    scales: Floats

    @classmethod
    def of(cls, quantities: Floats, signs: Floats, moving: Flags, rts: ReturnsToScale) -> Self:
        """Lay out axes on which units of measurement no longer matter."""
        return cls(
            signs=np.append(signs, [1.0, -1.0]),
            moving=np.append(moving, [False, False]),
            usable=np.append(np.ones_like(moving), [rts.may_decrease, rts.may_increase]),
            scales=np.exp(np.nanmean(positive_logs(quantities), axis=0)),
        )

    @property
    def direction(self) -> Floats:
        """The change in the log coordinates as distance from the frontier grows by one."""
        return self.signs * self.moving

    @property
    def totals(self) -> Floats:
        """Rows that add up the inputs, the outputs, the moving inputs and the moving outputs."""
        sides = np.stack([self.signs > 0, self.signs < 0])
        return np.concatenate([sides, sides & self.moving]).astype(float)

    def points(self, quantities: Floats) -> Floats:
        """Turn quantities in the data's units into coordinates."""
        return np.column_stack([quantities / self.scales, np.ones((len(quantities), CONSTANTS))])

    def moving_only(self, moving: Flags) -> "Axes":
        """Let other variables move."""
        return self._replace(moving=np.append(moving, [False] * CONSTANTS))

    def beyond(self, slacks: Floats) -> "Axes":
        """Rescale so that a hull moves outwards by a slack in each moving variable, in logs."""
        shift = np.zeros_like(self.signs)
        shift[self.moving] = slacks
        return self._replace(scales=self.scales * np.exp(-self.signs * shift)[:-CONSTANTS])

    def moved(self, points: Floats, distance: Floats) -> Floats:
        """Shrink the moving inputs and grow the moving outputs by a distance in logs."""
        return points * np.exp(-distance[:, None] * self.direction)


def positive_logs(values: Floats) -> Floats:
    """Return logs, with NaN for zeros."""
    return np.log(np.where(values > 0, values, np.nan))
