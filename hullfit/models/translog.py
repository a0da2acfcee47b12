"""A translog frontier: the move along the direction is a quadratic in what that move leaves."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpyro.distributions import Normal
from scipy.linalg import null_space

from hullfit.data.arrays import Floats, Indices
from hullfit.models.axes import CONSTANTS, Axes, positive_logs
from hullfit.models.priors import Parameter, Parameters
from hullfit.models.regression import robust_coefficients

TRANSLOG_PARAMETERS = {
    "coefficients": Parameter(
        Normal(0.0, 1.0),
        "coefficients of the log ratios, their squares and their products",
        dimensions=("term",),
    )
}


def positions(axes: Axes) -> Floats:
    """Return orthonormal log ratios, as columns, that a move to the frontier leaves unchanged.

    Under constant returns, scaling a unit leaves them unchanged too.
    """
    direction = axes.direction[:-CONSTANTS]
    is_cone = not axes.usable[-CONSTANTS:].any()
    return null_space(np.stack([direction, np.ones_like(direction)][: 1 + is_cone]))


def quadratic_terms(places: Floats) -> Floats:
    """Return a constant, the columns, and then their squares and products."""
    linear = np.column_stack([np.ones(len(places)), places])
    first, second = np.triu_indices(linear.shape[1])
    return linear[:, first] * linear[:, second]


def filled_logs(points: Floats) -> Floats:
    """Return the variables' logs. A zero counts as the least positive value of its column."""
    logs = positive_logs(points[:, :-CONSTANTS])
    return np.where(np.isnan(logs), np.nanmin(logs, axis=0, initial=0.0), logs)


def crude_distance(axes: Axes) -> Floats:
    """Return weights on the logs that a move raises one for one, and that scaling leaves alone."""
    direction = axes.direction[:-CONSTANTS]
    centred = direction - direction.mean()
    return centred / (centred @ direction)


class TranslogTerms(NamedTuple):
    """The terms of some observations, and the pilot's coefficients."""

    terms: Floats
    pilot: Floats

    def step(self, parameters: Parameters) -> Any:
        """Return their distances from the average frontier, less those from the pilot."""
        return self.terms @ (self.pilot - parameters["coefficients"])

    def doubt(self, parameters: Parameters) -> float:
        """Return zero, as the coefficients carry all of the frontier's uncertainty."""
        return 0.0

    def take(self, rows: Indices) -> Self:
        """Select some observations."""
        return self._replace(terms=self.terms[rows])


class Translog(NamedTuple):
    """The points whose logs z have z′along = coefficients′ quadratic_terms(z′across)."""

    axes: Axes
    along: Floats
    across: Floats
    coefficients: Floats

    @classmethod
    def fitted(cls, points: Floats, axes: Axes, shifters: Floats) -> Self:
        """Pass through the middle of the data, with centred columns that also move distances."""
        logs, along, across = filled_logs(points), crude_distance(axes), positions(axes)
        terms = quadratic_terms(logs @ across)
        found = robust_coefficients(logs @ along, np.column_stack([terms, shifters]))
        return cls(axes, along, across, found[: terms.shape[1]])

    @property
    def coordinates(self) -> dict[str, Any]:
        """The labels of the parameters' dimension."""
        return {"term": np.arange(len(self.coefficients))}

    @property
    def guess(self) -> Parameters:
        """The parameters that give this frontier."""
        return {"coefficients": self.coefficients}

    def drawn(self, parameters: Parameters) -> Self:
        """Return the frontier with other parameters."""
        return self._replace(coefficients=parameters["coefficients"])

    def terms(self, frontier: Floats) -> TranslogTerms:
        """Return what the model needs of points on this frontier."""
        return TranslogTerms(quadratic_terms(self._logs(frontier) @ self.across), self.coefficients)

    def shares(self, frontier: Floats) -> Floats:
        """Return the value shares, which are negative where the frontier is not monotone."""
        gradient = self._gradient(self._logs(frontier))
        slope = gradient @ self.axes.direction[:-CONSTANTS]
        return np.pad(gradient / slope[:, None], ((0, 0), (0, CONSTANTS))) * self.axes.signs

    def distance(self, points: Floats) -> Floats:
        """Return how far each point can move and stay inside; infinite if no move crosses."""
        logs, direction = self._logs(points), self.axes.direction[:-CONSTANTS]
        margin = logs @ self.along - quadratic_terms(logs @ self.across) @ self.coefficients
        slope = self._gradient(logs) @ direction
        bend = self._gradient(logs + direction) @ direction - slope
        with np.errstate(all="ignore"):
            distance = 2 * margin / (slope + np.sqrt(slope**2 - 2 * bend * margin))
        return np.where(np.isfinite(distance) & (slope > 0), distance, np.copysign(np.inf, margin))

    def _logs(self, points: Floats) -> Floats:
        return np.log(points[:, :-CONSTANTS])

    def _gradient(self, logs: Floats) -> Floats:
        upper = np.zeros((self.across.shape[1] + 1,) * 2)
        upper[np.triu_indices(len(upper))] = self.coefficients
        linear = np.column_stack([np.ones(len(logs)), logs @ self.across])
        return self.along - (linear @ (upper + upper.T))[:, 1:] @ self.across.T
