"""Columns that keep the frontier's errors out of the effects, and noise out of the frontier."""

from typing import NamedTuple, Self

import numpy as np
from numpyro.distributions import Normal
from scipy.stats import norm, rankdata

from hullfit.data.arrays import Flags, Floats
from hullfit.models.priors import Parameter
from hullfit.models.regression import coefficients, residuals
from hullfit.models.translog import quadratic_terms

WITHIN_PARAMETERS = {
    "within_slopes": Parameter(
        0.0,
        "slopes of the noise on a unit's own changes of mix and size; they also absorb transient "
        "slack",
        dimensions=("ratio",),
    )
}

# Within a unit, periods and determinants move its place, and so meet any error in the shares.
TILT_PARAMETERS = {
    "tilt": Parameter(
        Normal(0.0, 0.1), "error of the frontier's slope in each ratio", dimensions=("ratio",)
    )
}

_OBSERVATIONS_PER_TERM = 5
# The frontier's parameters move this far with little resistance from their priors and limits.
_EASY_MOVE = 0.25
_LEAST_UNEXPLAINED = 0.2
_MOST_SURPRISE = 3.0
_LEAST_VARIANCE = 1e-6


def place_terms(places: Floats) -> Floats:
    """Return a constant and the places, with their squares and products if the sample allows."""
    terms = quadratic_terms(places)
    is_large = len(places) >= _OBSERVATIONS_PER_TERM * terms.shape[1]
    return terms if is_large else terms[:, : places.shape[1] + 1]


def restates_place(determinants: Floats, places: Floats) -> Flags:
    """Flag determinants that units' own sizes and mixes all but fix, as they do a bank's assets.

    Among units of one size and mix, such a number differs mainly by sharing the errors of the
    inputs or the outputs, so it would explain their distances mechanically.
    """
    scores, terms = (
        norm.ppf(rankdata(determinants, axis=0) / (len(places) + 1)),
        place_terms(places),
    )
    squares, freedom = (residuals(scores, terms) ** 2).sum(axis=0), len(terms) - terms.shape[1]
    return squares < _LEAST_UNEXPLAINED * freedom * scores.var(axis=0)


def confounders(determinants: Floats, places: Floats, moves: Floats, spread: float) -> Floats:
    """Return what place predicts of each determinant, less what the frontier can easily mimic.

    Otherwise an error in the frontier's shape would pass for an effect. `moves` holds the
    distances' derivatives in the frontier's parameters.
    """
    predicted = determinants - residuals(determinants, place_terms(places))
    predicted -= predicted.mean(axis=0)
    ridge = (spread / _EASY_MOVE) ** 2 * np.eye(moves.shape[1])
    return predicted - moves @ np.linalg.solve(moves.T @ moves + ridge, moves.T @ predicted)


class Surprises(NamedTuple):
    """What a unit's place says of its errors, for each unit of their covariance.

    Errors move a unit's place as well as its distance. Left out, that pulls a fitted frontier's
    shares towards equality. `covariance` is that of what the shifters leave of the places.
    """

    coefficients: Floats
    covariance: Floats
    place_by_slack: Floats

    @classmethod
    def of(cls, places: Floats, shifters: Floats, place_by_slack: Floats) -> Self:
        """Measure a sample."""
        found = coefficients(places, _with_constant(shifters))
        left = places - _with_constant(shifters) @ found
        return cls(found, left.T @ left / len(left), place_by_slack)

    @property
    def variances(self) -> Floats:
        """The places' variances along their principal axes, from the least."""
        return np.maximum(np.linalg.eigvalsh(self.covariance), _LEAST_VARIANCE)

    def at(self, places: Floats, shifters: Floats) -> Floats:
        """Return observations × moving variables."""
        limits = _MOST_SURPRISE * np.sqrt(np.diag(self.covariance))
        left = np.clip(places - _with_constant(shifters) @ self.coefficients, -limits, limits)
        eased = self.covariance + _LEAST_VARIANCE * np.eye(len(limits))
        return left @ np.linalg.solve(eased, self.place_by_slack.T)


class Geometry(NamedTuple):
    """The mean derivatives of shares and of places in the slacks, and the places' covariance.

    `blur` is the variance of each variable's own error that the frontier allows for already.
    """

    curvature: Floats
    places: Floats
    covariance: Floats
    blur: float

    @classmethod
    def of(cls, shares: Floats, places: Floats, surprises: Surprises, blur: float) -> Self:
        """Measure a sample."""
        _, covariance, by_slack = surprises
        centred = places - places.mean(axis=0)
        curvature = by_slack @ coefficients(shares - shares.mean(axis=0), centred)
        return cls((curvature + curvature.T) / 2, by_slack, covariance, blur)


def _with_constant(columns: Floats) -> Floats:
    return np.column_stack([np.ones(len(columns)), columns])
