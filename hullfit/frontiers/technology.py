"""What every deterministic technology can be asked, in signed coordinates.

Inputs and bad outputs count as positive and outputs as negative, so that less is always better.
Arrays are variables × units.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.frontiers.engine.programmes import NOBODY, Status

type Report = Callable[[int], object]


class Units(NamedTuple):
    """Points to measure, whether each is known to be attainable, and a peer that it may not use."""

    points: Floats
    inside: Flags
    excluded: Indices


class Answer(NamedTuple):
    """Each unit's optimum, and the peers that reach it. Without one, the numbers are NaN.

    The `composite` is the peers' weighted sum, in which the unit's own point has weight `anchor`.
    `prices` are shadow prices of the variables, and then of the scale.
    """

    status: Any
    objective: Floats
    peers: Indices
    intensities: Floats
    anchor: Floats
    composite: Floats
    prices: Floats

    @property
    def solved(self) -> Flags:
        """Flag the units that have an optimum."""
        return self.status == Status.OPTIMAL


class Restrictions(NamedTuple):
    """Limits on shadow prices: coefficients′prices ≥ floors, as limits × variables × units."""

    coefficients: Floats
    floors: Floats


class Technology(ABC):
    """The points that a reference sample shows to be attainable."""

    @abstractmethod
    def distance(
        self,
        units: Units,
        directions: Floats,
        report: Report = int,
        restrictions: Restrictions | None = None,
    ) -> Answer:
        """Maximise the β for which point − β direction is attainable."""

    @abstractmethod
    def most_slack(self, units: Units, weights: Floats, report: Report = int) -> Answer:
        """Maximise the weighted sum of slacks."""

    @abstractmethod
    def cheapest(
        self, units: Units, prices: Floats, lower: Floats, upper: Floats, report: Report = int
    ) -> Answer:
        """Find the attainable point within bounds that costs least. The objective is the saving."""


def attainable(points: Floats, excluded: Indices | None = None) -> Units:
    """Wrap points that are known to be in the technology."""
    count = points.shape[1]
    return Units(
        points, np.ones(count, bool), np.full(count, NOBODY) if excluded is None else excluded
    )


def withdrawn(answer: Answer, units: Flags, status: Status) -> Answer:
    """Give some units a status in place of their optimum."""
    blanks = (status, np.nan, NOBODY, np.nan, np.nan, np.nan, np.nan)
    return Answer(*(np.where(units, *pair) for pair in zip(blanks, answer, strict=True)))
