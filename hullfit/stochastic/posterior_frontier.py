"""The frontier of one posterior draw, or the mean of several, and exact distances to it."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.options import SIDES, require_choice
from hullfit.models.axes import CONSTANTS
from hullfit.models.hull import LOT
from hullfit.models.priors import Parameters
from hullfit.stochastic.estimates import kept
from hullfit.stochastic.point_estimates import estimate_mean_slack

if TYPE_CHECKING:
    from hullfit.stochastic.model import Model


class PosteriorFrontier:
    """The draws' average frontier, moved outwards by their mean slacks, is `boundary`."""

    def __init__(self, model: Model, draws: Parameters) -> None:
        means = {name: values.mean(axis=0) for name, values in draws.items()}
        if len(draws[LOT]) > 1:
            del means[LOT]
        average = model.pilot.drawn(means)
        self._model = model
        self.boundary = average._replace(axes=average.axes.beyond(estimate_mean_slack(kept(draws))))

    def distance(self, quantities: Floats) -> Floats:
        """Return the distances of any units, with NaN where there is none."""
        return _finite(self.boundary.distance(self.boundary.axes.points(quantities)))

    @property
    def value_shares(self) -> Floats:
        """The value shares at the fitted units' points on the frontier."""
        return self._model.placement.widened(self.boundary.shares(self._points)[:, :-CONSTANTS])

    def one_sided_distance(self, side: str, inefficiency: Floats) -> Floats:
        """Set all fitted units inside by some inefficiency, and move one side back out."""
        placement = self._model.placement
        points = self.place_inside(inefficiency[placement.scored])
        return placement.widened(self.measure_one_side(side, points))

    def place_inside(self, inefficiency: Floats) -> Floats:
        """Return the scored units' points without noise, `inefficiency` inside the frontier."""
        return self.boundary.axes.moved(self._points, -inefficiency)

    def measure_one_side(self, side: str, points: Floats) -> Floats:
        """Return how far the "input" or "output" side of points inside the frontier can move."""
        require_choice("side", side, SIDES)
        axes = self.boundary.axes.moving_only(self._model.data.moving(side))
        return np.maximum(_finite(self.boundary._replace(axes=axes).distance(points)), 0)

    @cached_property
    def _points(self) -> Floats:
        quantities = self._model.data.quantities.to_numpy()[self._model.placement.scored]
        axes = self.boundary.axes
        return axes.moved(axes.points(quantities), self.distance(quantities))


def _finite(distance: Floats) -> Floats:
    return np.where(np.isfinite(distance), distance, np.nan)
