"""DEA and FDH against the units in a similar context (Daraio and Simar 2005, 2007)."""

from typing import Any

import numpy as np

from hullfit.data.arrays import Flags, Indices
from hullfit.data.data import Data
from hullfit.frontiers.engine.programmes import Status, join, put, take
from hullfit.frontiers.moving import beyond_frontier_rounding
from hullfit.frontiers.result import Scores
from hullfit.frontiers.samples import Distances, distances_in_samples
from hullfit.frontiers.study import Study
from hullfit.robust.gauge import Gauge
from hullfit.robust.neighbourhoods import Conditional, Neighbourhoods
from hullfit.robust.partial import require_pairs

_PAIRS_AT_ONCE = 2**19


def conditional_dea(
    data: Data,
    orientation: str | None = None,
    rts: str = "vrs",
    direction: Any = None,
    *,
    reference: Data | None = None,
    conditional: Conditional | bool = True,
    progress: bool = True,
) -> Scores:
    """Measure each unit against the frontier of those within a bandwidth of its own context.

    The measure is radial, as in `dea`, unless there is a `direction`, as in `directional`; `rts`
    may be "fdh". The table also has the `unconditional` score or distance, and counts the
    `neighbours`.
    """
    study = Study(data, rts, reference, progress=progress)
    require_pairs(study)
    gauge = Gauge.of(study, orientation, direction)
    near = Neighbourhoods.of(study, gauge.side or "both", conditional).bounded()
    size, parts, counts = max(_PAIRS_AT_ONCE // len(study.peers), 1), [], []
    with study.reporting("Scores") as report:
        for units in np.split(np.arange(len(data)), range(size, len(data), size)):
            is_near = near.weights(units) > 0
            parts.append(_among_neighbours(gauge, units, is_near))
            counts.append(is_near.sum(axis=1))
            report(len(units))
    status, distance = join(parts)
    distance = beyond_frontier_rounding(distance, study.units.points, gauge.directions)
    plain = gauge.estimates()
    more = {"unconditional": gauge.value(plain.distance), "neighbours": np.concatenate(counts)}
    found = gauge.checked(Distances(status, distance))
    measure = gauge.measure("Conditional", found.distance, near.options, more)
    return Scores(study, measure, found.status, near.labelled_bandwidths)


def _among_neighbours(gauge: Gauge, units: Indices, is_near: Flags) -> Distances:
    found = Distances(np.full(len(units), Status.INFEASIBLE), np.full(len(units), np.nan))
    if len(some := np.flatnonzero(is_near.any(axis=1))):
        # Repeats pad each unit's neighbours to one number, and leave their hull as it is.
        most, study = is_near.sum(axis=1).max(), gauge.study
        members = np.array([np.resize(np.flatnonzero(row), most) for row in is_near[some]])
        scored = take(study.units, units[some]), gauge.directions[:, units[some]]
        samples = study.reference_points[:, members]
        put(found, some, distances_in_samples(study, samples, *scored, np.arange(len(some))))
    return found
