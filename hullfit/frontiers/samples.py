"""Distances from the frontiers of many samples at once: replications, or units' neighbourhoods."""

from typing import Any, NamedTuple

import numpy as np

from hullfit.data.arrays import Floats, Indices
from hullfit.data.options import RETURNS_TO_SCALE
from hullfit.frontiers import convex
from hullfit.frontiers.engine.programmes import SAMPLE_STEP, join, take
from hullfit.frontiers.free_disposal import FreeDisposalHull
from hullfit.frontiers.study import FDH, Study
from hullfit.frontiers.technology import Units
from hullfit.splitting import padded_ranges


class Distances(NamedTuple):
    """Each programme's status, and its distance or NaN."""

    status: Any
    distance: Floats


def distances_in_samples(
    study: Study, samples: Floats, units: Units, directions: Floats, own: Indices, workload: int = 0
) -> Distances:
    """Measure each unit against its `own` sample, which must not fall from one unit to the next.

    `samples` is variables × samples × units. `workload` counts the programmes of the whole job, by
    which compiling may pay.
    """
    if study.rts == FDH:
        groups = np.split(np.arange(len(own)), np.flatnonzero(np.diff(own)) + 1)
        hulls = (FreeDisposalHull(samples[:, own[some[0]]]) for some in groups)
        answers = (
            hull.distance(take(units, some), directions[:, some])
            for hull, some in zip(hulls, groups, strict=True)
        )
        return join([Distances(*answer[:2]) for answer in answers])
    padded = samples[..., padded_ranges(samples.shape[-1], SAMPLE_STEP).ravel()]
    parts = study.is_input, ~study.is_bad, RETURNS_TO_SCALE[study.rts]
    technology = convex.ConvexTechnology(padded.reshape(len(samples), -1), *parts, scored=0)
    compiled = workload * samples[:, 0].size >= convex.COMPILED_FROM
    solution = technology.distance_in_samples(units, directions, own, padded.shape[-1], compiled)
    return Distances(*solution[:2])
