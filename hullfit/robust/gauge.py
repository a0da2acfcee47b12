"""The way that units are measured: radially, or along a direction."""

from typing import Any, NamedTuple, Self

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.options import ORIENTATIONS
from hullfit.directions.distance import choose_directions
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.moving import move
from hullfit.frontiers.radial import efficiency, farrell_scores, makes_nothing, radial_directions
from hullfit.frontiers.result import Measure
from hullfit.frontiers.samples import Distances
from hullfit.frontiers.study import Study


class Gauge(NamedTuple):
    """Each unit's direction, with the side that moves if the measure is radial."""

    study: Study
    directions: Floats
    side: str | None
    options: dict[str, str]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, study: Study, orientation: str | None, direction: Any = None) -> Self:
        """Without a direction, the measure is radial and by default shrinks the inputs."""
        if direction is not None:
            chosen = choose_directions(study, direction, orientation, normalize=False)
            return cls(study, chosen.directions, None, chosen.options, chosen.notes)
        side = orientation or "input"
        directions = radial_directions(study, side)
        return cls(study, directions, side, {"orientation": ORIENTATIONS[side].description})

    def estimates(self) -> Distances:
        """Return the units' distances from the frontier of the whole sample."""
        return self.checked(Distances(*move(self.study, self.directions).answer[:2]))

    def checked(self, found: Distances) -> Distances:
        """Withdraw the distances that give no radial score."""
        status = np.where(makes_nothing(found.distance, self.side), Status.INFEASIBLE, found.status)
        return Distances(status, np.where(status == Status.OPTIMAL, found.distance, np.nan))

    def value(self, distance: Floats) -> Floats:
        """Return Farrell's score for a radial measure, and otherwise the distance."""
        return distance if self.side is None else farrell_scores(distance, self.side)

    def inefficiency(self, distance: Floats) -> Floats:
        """Return distances, with units along the last axis, on the scale that errors add up on.

        For a radial measure it is minus the log of efficiency. Likewise, a direction that moves
        inputs counts the log of the share left of the input that runs out first.
        """
        room = self._room
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.side == "output":
                return np.log1p(distance)
            return np.where(room < np.inf, -np.log1p(-np.minimum(distance / room, 1)), distance)

    def score_factor(self, errors: Floats) -> Floats:
        """Return the factor on a radial score that takes some errors off its `inefficiency`."""
        return np.exp(errors if self.side == "input" else -errors)

    def corrected(self, distance: Floats, errors: Floats) -> Floats:
        """Return the `value` with some errors taken off its `inefficiency`."""
        if self.side is not None:
            return self.value(distance) * self.score_factor(errors)
        room = self._room
        with np.errstate(invalid="ignore"):
            return distance - np.where(room < np.inf, (room - distance) * np.expm1(errors), errors)

    def measure(
        self, title: str, distance: Floats, options: dict[str, str], more: dict[str, Floats]
    ) -> Measure:
        """Describe distances as `dea` or `directional` would, with more options and columns."""
        if self.side is None:
            kind, columns = "directional distance", {"distance": distance}
        else:
            kind, score = "radial efficiency", self.value(distance)
            columns = {"score": score, "efficiency": efficiency(score, self.side)}
        headline, notes = [*columns][-1], self.notes
        described = self.options | options
        return Measure(
            f"{title} {kind}", described, columns | more, headline, distance <= 0, None, notes
        )

    @property
    def _room(self) -> Floats:
        """The distance at which each unit's first input reaches zero, where that limits it."""
        inputs, moves = (x[self.study.is_input] for x in (self.study.units.points, self.directions))
        limits = (moves > 0) & (inputs > 0) & (inputs.min(axis=1, keepdims=True) >= 0)
        return np.divide(inputs, moves, out=np.full_like(inputs, np.inf), where=limits).min(axis=0)
