"""Farrell's radial efficiency: data envelopment analysis."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data
from hullfit.data.options import ORIENTATIONS, SIDES, require_choice
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.moving import CONTRADICTORY, move
from hullfit.frontiers.projection import Reached
from hullfit.frontiers.restrictions import Constraints
from hullfit.frontiers.result import DistanceResult, Measure
from hullfit.frontiers.study import Study
from hullfit.frontiers.technology import withdrawn

_SAME_SCORE = 1e-8


@dataclass(frozen=True, eq=False, repr=False)
class RadialResult(DistanceResult):
    """The result of `dea`."""

    _orientation: str
    _constraints: Constraints | None

    @property
    def scale(self) -> pd.DataFrame:
        """Each unit's scale `efficiency`, CRS over VRS, and its `returns` to scale."""
        crs, vrs, nirs = self._efficiencies
        is_same = [np.isclose(vrs, other, rtol=_SAME_SCORE, atol=0) for other in (crs, nirs)]
        returns = np.select(is_same, ["constant", "decreasing"], "increasing")
        ratio = np.where(is_same[0], 1.0, crs / np.where(is_same[0], 1.0, vrs))
        table = pd.DataFrame({"efficiency": ratio, "returns": returns}, self._study.data.index)
        return table.where(np.isfinite([ratio, ratio]).T)

    @property
    def scale_efficiency(self) -> pd.Series:
        """Efficiency under constant returns over that under variable returns."""
        return self.scale["efficiency"].rename("scale_efficiency")

    @cached_property
    def _efficiencies(self) -> list[Floats]:
        studies = (replace(self._study, rts=rts) for rts in ("crs", "vrs", "nirs"))
        found = (radial_scores(x, self._orientation, False, self._constraints) for x in studies)
        return [efficiency(scores, self._orientation) for _, scores in found]


def dea(
    data: Data,
    orientation: str = "input",
    rts: str = "vrs",
    reference: Data | None = None,
    super_efficiency: bool = False,
    *,
    constraints: Constraints | None = None,
    progress: bool = True,
) -> RadialResult:
    """Find the factor by which each unit's inputs could shrink, or its outputs grow.

    The table has that `score`, and an `efficiency` for which 1 is best and less is worse. `rts` is
    "crs", "vrs", "nirs", "ndrs" or "fdh". The frontier is that of `reference`, if given.
    `super_efficiency` leaves each unit out of its own frontier. `constraints(prices, values)`
    returns linear cvxpy constraints on the shadow prices, such as weight restrictions.

    >>> farms = Data(pd.DataFrame({"land": [2, 4], "milk": [1, 4]}), ["land"], ["milk"])
    >>> dea(farms, rts="crs").table["score"].tolist()
    [0.5, 1.0]
    """
    study = Study(data, rts, reference, progress=progress)
    reached, scores = radial_scores(study, orientation, super_efficiency, constraints)
    measure = Measure(
        "Radial super-efficiency" if super_efficiency else "Radial efficiency",
        {"orientation": ORIENTATIONS[orientation].description}
        | ({} if constraints is None else {"shadow prices": "constrained"}),
        {"score": scores, "efficiency": efficiency(scores, orientation)},
        "efficiency",
        reached.answer.objective <= 0,
        None if constraints is None else CONTRADICTORY,
    )
    return RadialResult(study, measure, reached, orientation, constraints)


def radial_scores(
    study: Study,
    orientation: str,
    super_efficiency: bool = False,
    constraints: Constraints | None = None,
) -> tuple[Reached, Floats]:
    """Move each unit along its own inputs or outputs, and return Farrell's scores."""
    reached = move(study, radial_directions(study, orientation), super_efficiency, constraints)
    lost = makes_nothing(reached.answer.objective, orientation)
    answer = withdrawn(reached.answer, lost, Status.INFEASIBLE) if lost.any() else reached.answer
    return reached._replace(answer=answer), farrell_scores(answer.objective, orientation)


def farrell_scores(distance: Floats, orientation: str) -> Floats:
    """Turn distances along units' own inputs or outputs into factors on them."""
    return np.maximum(1 - distance, 0) if orientation == "input" else 1 + distance


def makes_nothing(distance: Floats, orientation: str | None) -> Flags:
    """Flag units of whose outputs their peers can make none, and which so have no score."""
    return (distance < -1 + 1e-12) & (orientation == "output")


def radial_directions(study: Study, orientation: str) -> Floats:
    """Return each unit's own inputs, or its own outputs, as its direction."""
    require_choice("orientation", orientation, SIDES)
    moving = study.data.moving(orientation)
    study.require_non_negative(moving, f"A radial {orientation} score, unlike a directional one,")
    return np.abs(study.units.points) * moving[:, None]


def efficiency(scores: Floats, orientation: str) -> Floats:
    """Put Farrell's scores on the scale where 1 is best and less is worse."""
    return scores if orientation == "input" else 1 / scores
