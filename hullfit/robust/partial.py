"""Order-m and order-α frontiers, which a few extreme units do not set. Both are exact.

A unit's *comparable* peers are those at least as good in everything that does not move. Each of
them would let it move some distance, and both measures summarise those distances.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from numbers import Real
from typing import Any

import numpy as np

from hullfit.data.arrays import Floats, Indices
from hullfit.data.data import Data
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.result import Scores
from hullfit.frontiers.samples import Distances
from hullfit.frontiers.study import FDH, Study
from hullfit.robust.gauge import Gauge
from hullfit.robust.neighbourhoods import Conditional, Neighbourhoods
from hullfit.splitting import CORES

MAX_PAIRS = 10**10

_PAIRS_AT_ONCE = 2**17
_ROUNDING = 1e-12

# From units × peers of distances, greatest first, and of the weight up to and including each.
type Summary = Callable[[Floats, Floats], Floats]


def order_m(
    data: Data,
    m: float = 25,
    orientation: str | None = None,
    direction: Any = None,
    *,
    reference: Data | None = None,
    conditional: Conditional | bool = False,
    progress: bool = True,
) -> Scores:
    """Measure each unit against the best of `m` comparable peers drawn at random, on average.

    The measure is radial, as in `dea`, unless there is a `direction`, as in `directional`. A unit
    can lie beyond this frontier, which tends to that of FDH as `m` grows. With `conditional`, peers
    are drawn from a similar context. The table also counts the `comparable` peers.

    >>> import pandas as pd
    >>> farms = Data(pd.DataFrame({"land": [2, 4], "milk": [1, 1]}), ["land"], ["milk"])
    >>> order_m(farms, m=1).table["score"].tolist()
    [1.5, 0.75]
    """
    gauge = Gauge.of(Study(data, FDH, reference, progress=progress), orientation, direction)
    return _scores(gauge, "Order-m", {"m": f"{m}"}, expected_best(m), conditional)


def order_alpha(
    data: Data,
    alpha: float = 0.95,
    orientation: str | None = None,
    direction: Any = None,
    *,
    reference: Data | None = None,
    conditional: Conditional | bool = False,
    progress: bool = True,
) -> Scores:
    """Move each unit until at most the share 1 − `alpha` of its comparable peers dominates it.

    An `alpha` of 1 gives FDH. The other options are those of `order_m`.
    """
    if not (isinstance(alpha, Real) and 0 < alpha <= 1):
        raise ValueError(f"alpha must be above 0 and at most 1, not {alpha!r}.")

    def quantile(distances: Floats, shares: Floats) -> Floats:
        passed = shares > min((1 - alpha) * (1 + _ROUNDING), 1 - _ROUNDING)
        return distances[np.arange(len(distances)), passed.argmax(axis=1)]

    gauge = Gauge.of(Study(data, FDH, reference, progress=progress), orientation, direction)
    return _scores(gauge, "Order-α", {"alpha": f"{alpha}"}, quantile, conditional)


def expected_best(m: float) -> Summary:
    """Return the mean of the greatest of m draws: the chance of each place is known exactly."""
    if not (isinstance(m, Real) and 1 <= m < math.inf):
        raise ValueError(f"m must be a number of at least 1, not {m!r}.")

    def expected(distances: Floats, shares: Floats) -> Floats:
        none_better = (1 - shares[:, :-1]) ** m
        return distances[:, 0] + (none_better * np.diff(distances)).sum(axis=1)

    return expected


def partial_distances(
    gauge: Gauge, summary: Summary, weights: Callable[[Indices], Floats] | None = None
) -> tuple[Distances, Floats]:
    """Return the distances, and the number of comparable peers. Peers weigh alike by default."""
    study = gauge.study
    points, peers = study.units.points, study.reference_points
    require_pairs(study)

    def block(units: Indices) -> Floats:
        distances = _distances_to_peers(points[:, units], gauge.directions[:, units], peers)
        found = _summarised(distances, summary, None if weights is None else weights(units))
        report(len(units))
        return found

    size = max(_PAIRS_AT_ONCE // peers.shape[1], 1)
    blocks = np.split(np.arange(len(study.data)), range(size, len(study.data), size))
    with study.reporting("Scores") as report, ThreadPoolExecutor(CORES) as pool:
        distance, counts = np.concatenate(list(pool.map(block, blocks)), axis=1)
    ends = [counts == 0, ~gauge.directions.any(axis=0)]
    status = np.select(ends, [Status.INFEASIBLE, Status.UNBOUNDED], Status.OPTIMAL)
    return gauge.checked(Distances(status, distance)), counts


def require_pairs(study: Study) -> None:
    """Refuse a job that compares too many pairs of units."""
    if len(study.data) * len(study.peers) > MAX_PAIRS:
        raise ValueError(
            f"This measure compares every pair of units, and takes at most {MAX_PAIRS:,} pairs, "
            f"not {len(study.data):,} × {len(study.peers):,}. Give a smaller sample as reference."
        )


def _scores(
    gauge: Gauge, title: str, options: dict[str, str], summary: Summary, conditional: Any
) -> Scores:
    weights = bandwidths = None
    if conditional is not False:
        near = Neighbourhoods.of(gauge.study, gauge.side or "both", conditional)
        weights, bandwidths = near.weights, near.labelled_bandwidths
        options = options | near.options
    found, counts = partial_distances(gauge, summary, weights)
    options = {"technology": "a partial free disposal hull"} | options
    measure = gauge.measure(title, found.distance, options, {"comparable": counts})
    return Scores(gauge.study, measure, found.status, bandwidths)


def _distances_to_peers(points: Floats, directions: Floats, peers: Floats) -> Floats:
    """Return how far each unit can move and still be dominated by each peer, or else −inf."""
    distances = np.full((points.shape[1], peers.shape[1]), np.inf)
    for own, direction, theirs in zip(points, directions, peers, strict=True):
        # Where nothing moves, a surplus gives +inf and a shortfall −inf. fmin skips a tie's NaN.
        with np.errstate(divide="ignore", invalid="ignore"):
            np.fmin(distances, (own[:, None] - theirs) / np.abs(direction[:, None]), out=distances)
    return distances


def _summarised(distances: Floats, summary: Summary, weights: Floats | None) -> Floats:
    is_comparable = (
        distances > -np.inf if weights is None else (distances > -np.inf) & (weights > 0)
    )
    counts, keys = is_comparable.sum(axis=1), np.where(is_comparable, -distances, np.inf)
    most = max(counts.max(), 1)
    masses: Any
    if weights is None:
        ordered, masses = np.sort(keys)[:, :most], np.arange(most) < counts[:, None]
    else:
        order = np.argsort(keys)[:, :most]
        ordered, masses = (np.take_along_axis(x, order, 1) for x in (keys, weights * is_comparable))
    totals = masses.cumsum(axis=1)
    shares = totals / np.maximum(totals[:, -1:], 1e-300)
    return np.array([summary(np.where(np.isfinite(ordered), -ordered, 0.0), shares) + 0.0, counts])
