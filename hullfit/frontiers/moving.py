"""Moving units along directions, which radial and directional measures share."""

import numpy as np

from hullfit.data.arrays import Flags, Floats
from hullfit.frontiers.engine.programmes import NOBODY, Status, put, take
from hullfit.frontiers.projection import ROUNDING, Reached
from hullfit.frontiers.restrictions import Constraints, read_constraints
from hullfit.frontiers.study import Study
from hullfit.frontiers.technology import Answer

CONTRADICTORY = {"infeasible": "no peers can be reached, or no shadow prices meet the constraints"}

# A unit within this many times rounding of the frontier may be part of it.
_MARGIN = 1e3


def move(
    study: Study,
    directions: Floats,
    super_efficiency: bool = False,
    constraints: Constraints | None = None,
) -> Reached:
    """Move each unit as far as it can go. Only units on the frontier need leaving out of it."""
    if super_efficiency and (study.reference is not None or study.bad_outputs):
        raise ValueError(
            "Super-efficiency leaves each unit out of its own data, and cannot be combined with "
            "a reference set or bad outputs."
        )
    units = study.units
    limits = None if constraints is None else read_constraints(constraints, study)
    with study.reporting("Scores") as report:
        answer = study.technology.distance(units, directions, report, limits)
    rounding = ROUNDING * _reach(units.points, directions)
    distance = beyond_frontier_rounding(answer.objective, units.points, directions)
    answer = settled(study, answer._replace(objective=distance), distance == 0)
    excluded = units.excluded.copy()
    edge = np.flatnonzero(~(answer.objective > _MARGIN * rounding))
    if super_efficiency and len(edge):
        excluded[edge] = edge
        alone = take(units, edge)._replace(inside=np.zeros(len(edge), bool), excluded=edge)
        with study.reporting("Super-efficiency", len(edge)) as report:
            own_limits = None if limits is None else take(limits, edge)
            put(
                answer,
                edge,
                study.technology.distance(alone, directions[:, edge], report, own_limits),
            )

    origin = units.points - answer.objective * directions
    if limits is None:
        return Reached(answer, origin, origin, excluded)
    # No prices meet the limits where the primal is unbounded. And as limits let variables stand in
    # for each other, the point on the ray may not be attainable, but the peers' composite is.
    answer.status[(answer.status == Status.UNBOUNDED) & directions.any(axis=0)] = Status.INFEASIBLE
    start = np.where(study.data.free[:, None], answer.composite, origin)
    return Reached(answer, origin, start, excluded)


def beyond_frontier_rounding(distance: Floats, points: Floats, directions: Floats) -> Floats:
    """Make exact zeros of the distances of units on the frontier."""
    return np.where(np.abs(distance) <= ROUNDING * _reach(points, directions), 0.0, distance)


def _reach(points: Floats, directions: Floats) -> Floats:
    """Return the distance over which some quantity that is not zero changes by its own size."""
    counts = (directions > 0) & (points != 0)
    ratios = np.divide(np.abs(points), directions, out=np.full_like(points, np.inf), where=counts)
    return np.where(counts.any(axis=0), ratios.min(axis=0), 0.0)


def settled(study: Study, answer: Answer, stays: Flags) -> Answer:
    """Make units that gain nothing their own peers, in place of others that only tie with them."""
    points, is_own = study.units.points, stays & study.units.inside
    return answer._replace(
        peers=np.where(is_own, NOBODY, answer.peers),
        intensities=np.where(is_own, 0.0, answer.intensities),
        anchor=np.where(is_own, 1.0, answer.anchor),
        composite=np.where(is_own, points, answer.composite),
    )
