"""The classical estimators that the hull is measured against. Each takes signed logs.

Signed logs are those of the inputs and minus those of the outputs, so that a move to the frontier
lowers all of them alike. Each estimator returns the units' distances, up to a constant.
"""

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from scipy.stats import norm

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.directions.distance import directional
from hullfit.models import regression, truncated_normal
from hullfit.models.translog import quadratic_terms

MAX_STONED_UNITS = 400

_NEIGHBOURS_PER_VARIABLE, _CUTS_PER_ROUND, _TOLERANCE = 5, 5, 1e-4
# With no skew, or the wrong one, the method of moments finds next to no inefficiency.
_SKEWED_SHARES = (1e-4, 0.99)


def signed_logs(data: Data) -> Floats:
    """Return units × variables."""
    return data.signs * np.log(data.quantities.to_numpy())


def translog(logs: Floats) -> Floats:
    """Regress the move along the direction on a quadratic in what that move leaves unchanged."""
    return regression.residuals(logs.mean(axis=1), quadratic_terms(_places(logs)))


def dea(logs: Floats) -> Floats:
    """Envelop the logs under variable returns, which a shift of origin does not affect."""
    frame = pd.DataFrame(logs - logs.min(axis=0) + 1).rename(columns=str).assign(output=1.0)
    data = Data(frame, list(frame.columns[:-1]), ["output"])
    direction = dict.fromkeys(data.columns.inputs, 1.0)
    return directional(data, direction, progress=False).table["distance"].to_numpy()


def stoned(logs: Floats) -> Floats:
    """Fit directional convex least squares (Kuosmanen and Johnson 2017) to the logs.

    Each unit has a plane through its frontier point that no other frontier point may cross. Those
    constraints start with near neighbours', and the most violated join until none is left.
    """
    import cvxpy as cp

    (count, size), gaps = logs.shape, cdist(_places(logs), _places(logs))
    ranks = gaps.argsort(axis=1).argsort(axis=1)
    imposed = (ranks <= _NEIGHBOURS_PER_VARIABLE * size) & ~np.eye(count, dtype=bool)
    distance, shares = cp.Variable(count), cp.Variable((count, size), nonneg=True)
    while True:
        own, other = np.nonzero(imposed)
        cells = (
            np.repeat(np.arange(len(own)), size),
            (size * own[:, None] + np.arange(size)).ravel(),
        )
        moves = csr_array(((logs[other] - logs[own]).ravel(), cells), (len(own), count * size))
        planes = moves @ cp.vec(shares, order="C") >= distance[other] - distance[own]
        constraints = [planes, cp.sum(shares, axis=1) == 1]
        cp.Problem(cp.Minimize(cp.sum_squares(distance)), constraints).solve(cp.CLARABEL)
        found = np.asarray(distance.value)
        heights = np.asarray(shares.value) @ (logs - found[:, None]).T
        violations = (np.diag(heights)[:, None] - heights) * ~imposed
        if violations.max() < _TOLERANCE:
            return found
        worst = np.sort(violations, axis=1)[:, -min(_CUTS_PER_ROUND, count), None]
        imposed |= violations >= np.maximum(worst, _TOLERANCE)


def by_moments(distance: Floats) -> Floats:
    """Split distances into a half-normal and a normal, and return the first's expected values.

    This is the method of moments, followed by the formula of Jondrow and others (1982).
    """
    centred, (mean, variance) = distance - distance.mean(), truncated_normal.moments(None)
    total = max(centred.var(), 1e-12)
    scale = np.cbrt(max(np.mean(centred**3), 0) / (mean * (2 * mean**2 - 1)))
    scale = np.sqrt(np.clip(variance * scale**2 / total, *_SKEWED_SHARES) * total / variance)
    noise = total - variance * scale**2
    gain = scale**2 / (scale**2 + noise)
    centre, spread = gain * (centred + mean * scale), np.sqrt(gain * noise)
    return centre + spread * np.exp(norm.logpdf(centre / spread) - norm.logcdf(centre / spread))


def _places(logs: Floats) -> Floats:
    return (logs - logs.mean(axis=0)) @ null_space(np.ones((1, logs.shape[1])))
