"""The angles of units' mixes, and the way back from angles to directions."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.data.data import Data
from hullfit.data.options import require_choice
from hullfit.directions.polar import from_polar, has_angle, to_polar
from hullfit.frontiers.vectors import by_variable

# An angle this near 0° or 90° compares quantities of which one is a twentieth of the other.
_SWAMPED = np.arctan(0.05)


class Mixes(NamedTuple):
    """The variables whose mix sets each side's direction, their divisors, and held components."""

    sides: tuple[Indices, ...]
    divisors: Floats
    held: Mapping[str, float]
    names: tuple[str, ...]

    @classmethod
    def of(cls, data: Data, orientation: str, scaled: bool, held: Mapping[str, float]) -> Self:
        """Take the moving variables that are not held, the inputs apart from the outputs."""
        moving, names = data.moving(orientation), data.columns.variables
        if not isinstance(held, Mapping):
            raise ValueError(
                "hold maps variables to amounts, as in hold={'land': 0} or --hold land=0."
            )
        for name in held:
            require_choice("held variable", name, data.quantities.columns[moving])
        mixed = moving & [name not in held for name in names]
        sides = (np.flatnonzero(mixed & (data.signs == sign)) for sign in (1, -1))
        means = data.quantities.abs().mean().to_numpy() if scaled else np.ones(len(names))
        divisors = np.where(means > 0, means, 1.0)
        return cls(tuple(side for side in sides if len(side)), divisors, dict(held), names)

    @property
    def angle_names(self) -> list[str]:
        """Each angle is named for the variable that it sets against the later ones of its side."""
        return [self.names[variable] for side in self.sides for variable in side[:-1]]

    def points(self, quantities: pd.DataFrame) -> list[Floats]:
        """Return each side's scaled quantities, without their signs."""
        scaled = np.abs(quantities.to_numpy()) / self.divisors
        return [scaled[:, side] for side in self.sides]

    def angles(self, quantities: pd.DataFrame) -> tuple[Floats, Flags]:
        """Return units × angles, and which of them mean something."""
        points, empty = self.points(quantities), np.zeros((len(quantities), 0), bool)
        angles = np.hstack([empty, *(to_polar(side)[1] for side in points)])
        return angles, np.hstack([empty, *map(has_angle, points)])

    def directions(self, quantities: pd.DataFrame, angles: Floats) -> pd.DataFrame:
        """Turn each unit to some angles, keeping its length on each side."""
        values = by_variable(self.held, "hold", self.names, quantities.index, 0.0).T
        first = 0
        for side, points in zip(self.sides, self.points(quantities), strict=True):
            turned = from_polar(to_polar(points)[0], angles[:, first : first + len(side) - 1])
            values[:, side], first = (
                np.maximum(turned, 0) * self.divisors[side],
                first + len(side) - 1,
            )
        return pd.DataFrame(values, quantities.index, quantities.columns)

    def swamped_notes(self, quantities: pd.DataFrame) -> list[str]:
        """Name the angles that units of measurement leave almost no room to vary."""
        positive = quantities.abs().mean().to_frame().T
        angles = self.angles(positive)[0][0]
        is_swamped = np.minimum(angles, np.pi / 2 - angles) < _SWAMPED
        return [
            f"The angle of {name} is swamped: in these units of measurement it sits near "
            f"{np.degrees(angle):.1f}°, so the smaller quantities hardly shape the direction. "
            "scaled=True (--scaled) divides each variable by its mean first."
            for name, angle, swamped in zip(self.angle_names, angles, is_swamped, strict=True)
            if swamped
        ]
