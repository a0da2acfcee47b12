"""Where units stand against a pilot frontier."""

from typing import NamedTuple, Self

import numpy as np

from hullfit.data.arrays import Flags, Floats
from hullfit.models.distance_model import FrontierTerms
from hullfit.models.hull import Hull
from hullfit.models.primal import Compression
from hullfit.models.translog import Translog

type Frontier = Hull | Translog | Compression


class Placement(NamedTuple):
    """Every unit's distance from the pilot; and where that exists, its terms and value shares.

    `blur` is the variance of each variable's own error that the pilot was corrected for.
    """

    distance: Floats
    terms: FrontierTerms
    shares: Floats
    blur: float = 0.0

    @classmethod
    def of(cls, pilot: Frontier, quantities: Floats) -> Self:
        """Move each unit to the pilot."""
        if isinstance(pilot, Compression):
            terms = pilot.terms(quantities)
            return cls(terms.pilot_distance, terms, terms.shares)
        points = pilot.axes.points(quantities)
        distance = pilot.distance(points)
        scored = np.isfinite(distance)
        frontier = pilot.axes.moved(points[scored], distance[scored])
        # A translog's shares can be negative, and slack would then count as a merit.
        shares = np.maximum(pilot.shares(frontier)[:, pilot.axes.moving], 0.0)
        shares /= shares.sum(axis=1, keepdims=True)
        blur = float(pilot.blur) if isinstance(pilot, Hull) else 0.0
        return cls(distance, pilot.terms(frontier), shares, blur)

    @property
    def scored(self) -> Flags:
        """Flag the units that have a distance."""
        return np.isfinite(self.distance)

    @property
    def observed(self) -> Floats:
        """The distances that exist."""
        return self.distance[self.scored]

    @property
    def status(self) -> np.ndarray:
        """Each unit's status: infeasible if no move enters the hull, unbounded if none leaves."""
        return np.select([self.scored, self.distance > 0], ["optimal", "unbounded"], "infeasible")

    def widened(self, values: Floats) -> Floats:
        """Give rows of scored units their places among all units, with NaN for the rest."""
        full = np.full((len(self.distance), *values.shape[1:]), np.nan)
        full[self.scored] = values
        return full
