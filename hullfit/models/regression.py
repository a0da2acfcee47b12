"""The least squares that set a model up: residuals, and weights that resist outliers."""

import numpy as np

from hullfit.data.arrays import Floats, Indices
from hullfit.models import outliers

_LEAST_SPREAD = 1e-4
_REWEIGHTINGS = 5


def coefficients(values: Floats, columns: Floats, weights: Floats | float = 1.0) -> Floats:
    """Regress values, or each column of them, by weighted least squares."""
    weighted = columns.T * weights
    return np.linalg.lstsq(weighted @ columns, weighted @ values, rcond=1e-12)[0]


def residuals(values: Floats, columns: Floats) -> Floats:
    """Return what the columns leave unexplained."""
    return values - columns @ coefficients(values, columns)


def robust_coefficients(values: Floats, columns: Floats) -> Floats:
    """Regress with little weight on outliers. The columns must span a constant."""
    found = coefficients(values, columns)
    for _ in range(_REWEIGHTINGS):
        found = coefficients(values, columns, trust(values - columns @ found))
    return found


def spread(residual: Floats) -> float:
    """Return a standard deviation that outliers do not affect."""
    return max(1.4826 * float(np.median(np.abs(residual - np.median(residual)))), _LEAST_SPREAD)


def trust(residual: Floats) -> Floats:
    """Return each unit's regression weight, which is near one unless it is an outlier."""
    standardised = (residual - np.median(residual)) / spread(residual)
    wide = standardised / outliers.WIDTH
    ordinary = (1 - outliers.USUAL_RATE) * np.exp(-(standardised**2) / 2) / np.sqrt(2 * np.pi)
    outlying = outliers.USUAL_RATE * np.exp(outliers.log_density(wide)) / outliers.WIDTH
    freedom = outliers.DEGREES_OF_FREEDOM
    outlier_weight = (freedom + 1) / (freedom + wide**2) / outliers.WIDTH**2
    return (ordinary + outlying * outlier_weight) / (ordinary + outlying)


def group_sums(values: Floats, groups: Indices) -> Floats:
    """Add up the rows of each group."""
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return sums


def within(values: Floats, groups: Indices) -> Floats:
    """Subtract from each row of a matrix the mean of its group."""
    counts = np.maximum(np.bincount(groups), 1)
    return values - (group_sums(values, groups) / counts[:, None])[groups]
