"""The search for each unit's compression in the published form."""

import numpy as np

from hullfit.data import validation
from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.data.data import Data
from hullfit.data.options import ReturnsToScale
from hullfit.frontiers.convex import ConvexTechnology
from hullfit.frontiers.engine.programmes import NOBODY
from hullfit.frontiers.technology import Units
from hullfit.models.axes import Axes
from hullfit.models.primal import Compression

MAX_UNITS = 500

_PHIS = np.linspace(0.1, 0.9, 9)
_COLUMNS, _FEWEST_COLUMNS = 12, 4
# A unit's own shadow prices jump from facet to facet, so most of its shares are the sample's.
_OWN_SHARES = 0.3


def require_suitable(data: Data, moving: Flags) -> None:
    """Refuse what the published form cannot take."""
    if len(data) > MAX_UNITS:
        raise ValueError(
            f"The primal form takes at most {MAX_UNITS} observations, and there are "
            f"{len(data):,}: each step needs a determinant of that order. Use the default form."
        )
    if not moving.all():
        raise ValueError(
            'The primal form has a slack in every variable. Use orientation="both" with no fixed '
            "variables, or the default form."
        )
    validation.require_positive(data.quantities, "The primal form")


def choose_compression(data: Data, axes: Axes, returns: ReturnsToScale, seed: int) -> Compression:
    """Give each unit the ϕ and s whose sum is most like it, apart from its distance."""
    rng, quantities = np.random.default_rng(seed), data.quantities.to_numpy()
    candidates = [
        [_column(rng, quantities, data.signs, returns, phi) for _ in range(_COLUMNS)]
        for phi in _PHIS
    ]
    peers, intensities, shares, ratios = (
        np.array([[column[part] for column in columns] for columns in candidates])
        for part in range(4)
    )
    counts = np.arange(1, _COLUMNS + 1)[:, None, None]
    residuals, shares = (
        -data.signs * np.log(ratios.cumsum(axis=1) / counts),
        shares.cumsum(axis=1) / counts,
    )
    misfit = np.nan_to_num(residuals.var(axis=-1), nan=np.inf)[:, _FEWEST_COLUMNS - 1 :]
    phi, last = np.unravel_index(misfit.reshape(-1, len(data)).argmin(axis=0), misfit.shape[:2])
    sizes, units = last + _FEWEST_COLUMNS, np.arange(len(data))
    peers, intensities = (part[phi, : sizes.max(), units] for part in (peers, intensities))
    own = shares[phi, sizes - 1, units]
    if not np.isfinite(own).all():
        raise ValueError("The primal form found no peers for some units. Use the default form.")
    blended = _OWN_SHARES * own + (1 - _OWN_SHARES) * own.mean(axis=0)
    return Compression(axes, peers, intensities, _PHIS[phi], sizes, blended)


def _column(
    rng: np.random.Generator, quantities: Floats, signs: Floats, returns: ReturnsToScale, phi: float
) -> tuple[Indices, Floats, Floats, Floats]:
    """Draw the positive entries of (26), weighted to dominate each unit as far as they can."""
    count = len(quantities)
    members = rng.choice(count, max(rng.binomial(count, phi**2), 2), replace=False)
    points = np.ascontiguousarray((signs * quantities).T)
    technology = ConvexTechnology(
        points[:, members], signs > 0, np.ones(len(signs), bool), returns, count
    )
    itself = np.full(count, NOBODY)
    itself[members] = np.arange(len(members))
    answer = technology.distance(Units(points, np.zeros(count, bool), itself), np.abs(points))
    peers, intensities = members[answer.peers.T], np.nan_to_num(answer.intensities.T)
    ratios = (signs[:, None] * answer.composite).T / quantities
    return peers, intensities, np.maximum(answer.prices[:-1].T, 0) * quantities, ratios
