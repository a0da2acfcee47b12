"""Units' places along the frontier: their mixes and sizes, and how those vary within a unit."""

from typing import NamedTuple

from hullfit.data.arrays import Floats, Indices
from hullfit.models.controls import Surprises
from hullfit.models.regression import coefficients, within


class Rows(NamedTuple):
    """Observations' places, the columns that shift their distances, and their units' codes."""

    places: Floats
    shifters: Floats
    units: Indices


class Places:
    """What a fitted sample shows of places, given the derivatives of places in the slacks."""

    def __init__(self, fitted: Rows, place_by_slack: Floats) -> None:
        places, shifters, units = fitted
        self._moves = coefficients(within(places, units), within(shifters, units))
        passing, no_shifters = self.passing(fitted), shifters[:, :0]
        self.usual = Surprises.of(places - passing, shifters, place_by_slack)
        within_unit = Surprises.of(passing, no_shifters, place_by_slack)
        self.within_surprises = within(within_unit.at(passing, no_shifters), units)
        self.own_surprises = Surprises.of(places, shifters, place_by_slack).at(places, shifters)

    def passing(self, rows: Rows) -> Floats:
        """Return how each observation's place differs from its unit's usual one, shifters apart.

        Much of that difference is noise, which would pull the frontier's shares towards equality.
        """
        return within(rows.places - rows.shifters @ self._moves, rows.units)

    def usual_surprises(self, rows: Rows) -> Floats:
        """Return what each unit's usual place says of its lasting errors."""
        return self.usual.at(rows.places - self.passing(rows), rows.shifters)
