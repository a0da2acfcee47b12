"""The directions that are computed from units' mixes, with their options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hullfit.data.columns import Names
from hullfit.data.data import Data, require_data
from hullfit.directions.mixes import Mixes

if TYPE_CHECKING:
    from hullfit.directions.regression import LocalFit


@dataclass(frozen=True, kw_only=True)
class Egalitarian:
    """One mix for all units: the mean of their angles.

    `scaled` divides each variable by its mean before angles are taken, which frees them from units
    of measurement. `hold` sets some components of the direction, to zero or to given amounts.
    """

    scaled: bool = False
    hold: Mapping[str, float] = field(default_factory=dict)

    def fit(self, data: Data, orientation: str = "output") -> EgalitarianFit:
        """Average the angles."""
        require_data(data)
        mixes = Mixes.of(data, orientation, self.scaled, self.hold)
        angles, defined = mixes.angles(data.quantities)
        return EgalitarianFit(data, mixes, angles.sum(axis=0) / np.maximum(defined.sum(axis=0), 1))


@dataclass(frozen=True, eq=False)
class EgalitarianFit:
    """The mean angles of some data."""

    data: Data
    mixes: Mixes
    angles: Any

    def predict(self, other: Data) -> pd.DataFrame:
        """Return units' directions, in the data's units."""
        quantities = other.quantities_like(self.data)
        return self.mixes.directions(quantities, np.tile(self.angles, (len(other), 1)))

    def notes(self, other: Data) -> list[str]:
        """Return what a user of these directions should know."""
        return self.mixes.swamped_notes(self.data.quantities)


@dataclass(frozen=True, kw_only=True)
class Local:
    """For each unit, the mean mix of units in a similar context.

    `context` names context columns, inputs or outputs; by default, all the data's context columns.
    `kernel` is "quartic", "epanechnikov" or "gaussian". `bandwidths`, one for each context variable
    or a row of them for each angle, replace cross-validation. If `cautious`, an angle ignores the
    context unless that predicts clearly better than the mean. For the rest see `Egalitarian`.
    """

    context: Names | None = None
    kernel: str = "quartic"
    bandwidths: Any = None
    cautious: bool = True
    scaled: bool = False
    hold: Mapping[str, float] = field(default_factory=dict)

    def fit(self, data: Data, orientation: str = "output") -> LocalFit:
        """Regress each angle on the context."""
        # Imported here, so that other directions do not wait for JAX.
        from hullfit.directions.regression import LocalFit

        require_data(data)
        mixes = Mixes.of(data, orientation, self.scaled, self.hold)
        return LocalFit.of(data, mixes, self)
