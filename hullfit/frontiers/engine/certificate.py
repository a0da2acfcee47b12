"""Checking a claim against the data, whichever solver made it.

Every inequality must hold to within a billionth of the terms that it is the sum of. So a certified
answer is exact for data that differ by about that much in each cell, whatever their units.
"""

from typing import Any

import numpy as np

from hullfit.frontiers.engine.pivoting import Backend
from hullfit.frontiers.engine.programmes import (
    NOBODY,
    Claim,
    Point,
    Programmes,
    Solution,
    Status,
    take,
)
from hullfit.frontiers.engine.simplex import Shared

TOLERANCE = 1e-9

_NO_SLACK = 1e-12


def certify(backend: Backend, programmes: Programmes, claim: Claim) -> Solution:
    """Keep what a claim proves, and fail the rest. An objective above `enough` needs no duals."""
    shared = backend.shared
    objective, _, is_feasible = _evaluate(shared, programmes, claim.point, programmes.rhs)
    is_enough = objective > shared.enough
    is_infeasible = claim.status == Status.INFEASIBLE

    # Duals for gains of zero that value b below zero are Farkas' proof of infeasibility.
    floors = np.where(shared.disposable[:, None], ~is_infeasible * programmes.slack_gains, -np.inf)
    duals = np.maximum(claim.duals, floors)
    bound, bound_size = _with_size(duals * programmes.rhs)
    costs, cost_sizes = _with_size(programmes.extras * duals, axis=1)
    covers_extras = costs + TOLERANCE * cost_sizes >= ~is_infeasible * programmes.extra_gains
    bounds = covers_extras.all(axis=0)
    asked = np.flatnonzero(bounds & ~is_enough)
    own = programmes.excluded[asked], programmes.first[asked]
    bounds[asked] = _no_column_gains(backend, duals[:, asked], *own)

    is_tight = np.abs(bound - objective) <= TOLERANCE * bound_size
    is_proved = np.where(
        is_infeasible,
        bounds & (bound < -_NO_SLACK * bound_size),
        is_feasible & (is_enough | (bounds & is_tight)),
    )
    endless = np.flatnonzero(claim.status == Status.UNBOUNDED)
    is_proved[endless] = (is_feasible | programmes.inside)[endless] & _is_ray(
        shared, take(programmes, endless), claim.ray
    )

    status = np.where(is_proved, claim.status, Status.FAILED)
    is_optimal = status == Status.OPTIMAL
    blank = np.where(is_optimal, 1.0, np.nan)
    peers, *amounts = claim.point
    point = Point(np.where(is_optimal, peers, NOBODY), *(blank * amount for amount in amounts))
    return Solution(status, blank * objective, point, blank * duals)


def _evaluate(
    shared: Shared, programmes: Programmes, point: Point, rhs: Any
) -> tuple[Any, Any, Any]:
    """Return a point's objective with the size of its terms, and if it is feasible."""
    used = shared.columns[point.peers]
    # Only the extras' net effect counts: huge ones that cancel must not widen the tolerance.
    extras = (programmes.extras * point.extras[:, None]).sum(axis=0)
    anchored = point.anchor * programmes.rhs
    slacks = rhs - np.einsum("kpi,kp->ip", used, point.intensities) - extras - anchored
    sizes = np.einsum("kpi,kp->ip", np.abs(used), point.intensities) + np.abs(extras)
    sizes += np.abs(rhs) + np.abs(anchored)

    shortfalls = np.where(shared.disposable[:, None], -slacks, np.abs(slacks))
    is_barred = (point.peers == programmes.excluded) & (point.intensities > 0)
    is_feasible = (shortfalls <= TOLERANCE * sizes).all(axis=0) & ~is_barred.any(axis=0)
    slacks = np.where(shared.disposable[:, None] & (slacks > _NO_SLACK * sizes), slacks, 0.0)
    terms = np.concatenate([programmes.slack_gains * slacks, programmes.extra_gains * point.extras])
    return *_with_size(terms), is_feasible


def _is_ray(shared: Shared, programmes: Programmes, ray: Point) -> Any:
    gain, size, is_feasible = _evaluate(shared, programmes, ray, 0.0)
    return is_feasible & (gain > TOLERANCE * size)


def _no_column_gains(backend: Backend, duals: Any, excluded: Any, first: Any) -> Any:
    """Check the column that gains most. Rows of mixed sign get no tolerance, which is stricter."""
    shared = backend.shared
    prices = -(duals + TOLERANCE * np.abs(duals) * shared.signs[:, None])
    best = backend.best_column(prices, excluded, first)
    return (best == excluded) | ((shared.columns[best].T * prices).sum(axis=0) <= 0)


def _with_size(terms: Any, axis: int = 0) -> tuple[Any, Any]:
    return terms.sum(axis=axis), np.abs(terms).sum(axis=axis)
