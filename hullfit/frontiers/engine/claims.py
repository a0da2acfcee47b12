"""Reading an answer off a final basis, refined on the unperturbed data."""

from typing import Any

import numpy as np

from hullfit.frontiers.engine import simplex
from hullfit.frontiers.engine.programmes import NOBODY, Claim, Point, Programmes, Status, take
from hullfit.frontiers.engine.simplex import CYCLING, NO_LIMIT, Shared, State

_REFINEMENTS = 2
_NEGATIVE = 1e-15


def read_claim(
    shared: Shared, programmes: Programmes, extra_lengths: Any, state: State, is_retry: bool
) -> Claim:
    """Solve for the basic variables and the duals of scaled programmes, and undo the scaling.

    A nearly singular basis can turn infeasible without the perturbation. A retry, whose
    perturbation is hardly more than the data's own rounding, then keeps it.
    """
    _, in_phase_one, gains = simplex.phase_gains(programmes, state)
    columns, lengths = _columns(shared, programmes, state.basis)
    values = _solve("kip,ip->kp", "kip,kp->ip", state.inverse, columns, programmes.rhs)
    values = np.where(is_retry & (values.min(axis=0) < -_NEGATIVE), state.values, values)
    duals = _solve("kip,kp->ip", "kip,ip->kp", state.inverse, columns, gains)
    doubt = simplex.negligible(duals) * np.einsum(
        "kip,kp->ip", np.abs(state.inverse), np.abs(gains)
    )
    duals[np.abs(duals) <= doubt] = 0

    status = np.select(
        [state.outcome == CYCLING, state.outcome == NO_LIMIT, in_phase_one],
        [Status.FAILED, Status.UNBOUNDED, Status.INFEASIBLE],
        Status.OPTIMAL,
    )
    point = _point(programmes, extra_lengths, state.basis, values, lengths)
    endless = np.flatnonzero(status == Status.UNBOUNDED)
    ray = _ray(shared, take(programmes, endless), extra_lengths[:, endless], take(state, endless))
    return Claim(status, point, duals / programmes.scales, ray)


def _ray(shared: Shared, programmes: Programmes, extra_lengths: Any, state: State) -> Point:
    """Raise the entering variable by one, and let the basic variables follow."""
    variables = np.vstack([state.basis, state.entering])
    columns, lengths = _columns(shared, programmes, variables)
    rates = _solve("kip,ip->kp", "kip,kp->ip", state.inverse, columns[:-1], columns[-1])
    values = np.vstack([-rates, np.ones(rates.shape[1])])
    return _point(programmes, extra_lengths, variables, values, lengths)


def _solve(by_inverse: str, by_basis: str, inverse: Any, columns: Any, target: Any) -> Any:
    solution = np.einsum(by_inverse, inverse, target)
    for _ in range(_REFINEMENTS):
        solution += np.einsum(by_inverse, inverse, target - np.einsum(by_basis, columns, solution))
    return solution


def _columns(shared: Shared, programmes: Programmes, variables: Any) -> tuple[Any, Any]:
    """Return variables' scaled columns, and what those of A were divided by."""
    rows, count = programmes.rhs.shape
    anchor = simplex.anchor_number(programmes)
    own = np.concatenate([programmes.extras, programmes.rhs[None]])
    columns = np.empty((len(variables), rows, count), own.dtype)
    lengths = np.empty(variables.shape, own.dtype)
    for place, numbers in enumerate(variables):
        peer = np.maximum(numbers - anchor - 1, 0)
        column, lengths[place] = simplex.scaled_column(shared, programmes, peer)
        columns[place] = np.where(numbers > anchor, column, numbers == np.arange(rows)[:, None])
    place, lane = np.nonzero((rows <= variables) & (variables <= anchor))
    columns[place, :, lane] = own[variables[place, lane] - rows, :, lane]
    return columns, lengths


def _point(
    programmes: Programmes, extra_lengths: Any, variables: Any, values: Any, lengths: Any
) -> Point:
    rows, anchor = len(programmes.rhs), simplex.anchor_number(programmes)
    values = np.where(values > simplex.negligible(values), values, 0.0)
    is_peer = (variables > anchor) & (values > 0)
    own = ((variables == np.arange(rows, anchor + 1)[:, None, None]) * values).sum(axis=1)
    return Point(
        peers=np.where(is_peer, variables - anchor - 1, NOBODY),
        intensities=is_peer * values / lengths,
        anchor=own[-1] * programmes.inside,
        extras=own[:-1] / extra_lengths,
    )
