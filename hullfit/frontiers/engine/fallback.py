"""One programme at a time through cvxpy, for the few that the simplex cannot certify."""

from contextlib import suppress
from typing import Any

import cvxpy as cp
import numpy as np

from hullfit.frontiers.engine.programmes import NOBODY, Claim, Point, Programmes, Status
from hullfit.frontiers.engine.simplex import Shared, rescale

_HIGHS_OPTIONS = {
    "primal_feasibility_tolerance": 1e-10,
    "dual_feasibility_tolerance": 1e-10,
    "small_matrix_value": 1e-12,
}


def claim_by_cvxpy(shared: Shared, programme: Programmes) -> Claim:
    """Solve a batch of one. If it has no optimum, solve for the proof of that."""
    scaled, extra_lengths = rescale(programme)
    rows, rhs = len(scaled.rhs), scaled.rhs[:, 0]
    usable = np.flatnonzero(np.arange(len(shared.columns)) != programme.excluded[0])
    peers = shared.columns[usable].T / scaled.scales
    lengths = np.maximum(np.abs(peers).max(axis=0), 1e-300)
    columns = np.column_stack(
        [peers / lengths, scaled.extras[..., 0].T, rhs, np.eye(rows)[:, shared.disposable]]
    )
    anchor = len(usable) + len(scaled.extras)
    is_anchor = np.arange(columns.shape[1]) == anchor
    gains = np.concatenate(
        [0 * usable, scaled.extra_gains[:, 0], [0], scaled.slack_gains[shared.disposable, 0]]
    )
    open_to = np.where(is_anchor & ~programme.inside[0], 0, np.inf)

    def point(values: Any) -> Point:
        top = np.argsort(-values[: len(usable)])[:rows]
        top = top[values[top] > 0]
        chosen, intensities = np.full((rows, 1), NOBODY), np.zeros((rows, 1))
        chosen[: len(top), 0], intensities[: len(top), 0] = usable[top], values[top] / lengths[top]
        extras = values[len(usable) : anchor, None] / extra_lengths
        return Point(chosen, intensities, values[[anchor]], extras)

    status, ray = Status.OPTIMAL, np.zeros(len(gains))
    solved, values, duals = _maximise(gains, columns, rhs, open_to)
    if not solved:
        status = Status.UNBOUNDED
        solved, values, _ = _maximise(0 * gains, columns, rhs, open_to)
        if solved:
            _, ray, _ = _maximise(gains, columns, 0 * rhs, open_to, total=1.0)
        else:
            status = Status.INFEASIBLE
            _, _, duals = _maximise(-1.0 * is_anchor, columns, rhs, np.full(len(gains), np.inf))
    rays = Point(*(part[..., : int(status == Status.UNBOUNDED)] for part in point(ray)))
    return Claim(np.array([status]), point(values), duals[:, None] / scaled.scales, rays)


def _maximise(
    gains: Any, columns: Any, rhs: Any, upper: Any, total: float | None = None
) -> tuple[bool, Any, Any]:
    variables = cp.Variable(len(gains), bounds=[np.zeros(len(gains)), upper])
    balance = columns @ variables == rhs
    limits = [] if total is None else [cp.sum(variables) <= total]
    size = np.abs(gains).max() or 1.0
    problem = cp.Problem(cp.Maximize(gains / size @ variables), [balance, *limits])
    # The certificate reports a failure for this one unit. cvxpy raises ValueError for some.
    with suppress(cp.SolverError, ValueError):
        problem.solve(solver=cp.HIGHS, **_HIGHS_OPTIONS)
    if problem.status != cp.OPTIMAL:
        return False, np.zeros(len(gains)), np.zeros(len(rhs))
    return True, np.maximum(variables.value, 0), size * balance.dual_value
