"""A barrier method for many small convex programs at once (Boyd and Vandenberghe 2004, ch. 11).

Each program minimises c′q subject to H(q) ≥ 0 and lower ≤ q ≤ upper, for a concave H and positive
q. Arrays are variables × programs, so that every operation is vectorised over the programs.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hullfit.data.arrays import Floats

type Constraint = Callable[[Array], Array]

# The objective ends within about this of the optimum, for each active constraint.
_FINAL_WEIGHT = 1e-5
_WEIGHT_FACTOR = 0.15
# The barrier's weight falls once the squared Newton decrement is below this.
_CENTRED_DECREMENT = 1.0
_MAX_ITERATIONS = 300
# Step lengths that the line search compares, as shares of the longest that the bounds allow.
_STEP_SHARES = np.array([1.0, 0.5, 0.2, 0.06, 0.015, 0.002])
_MAX_SHARE_TO_BOUND = 0.8
# Keeps the Hessian positive definite under rounding, relative to its diagonal.
_RIDGE = 1e-12


class ConvexPrograms(NamedTuple):
    """Costs on a scale of about one, finite bounds, and each program's first barrier weight."""

    costs: Floats
    lower: Floats
    upper: Floats
    initial_weight: Floats


class _Iterate(NamedTuple):
    point: Array
    weight: Array
    iteration: Array


def minimise_linear_cost(constraint: Constraint, programs: ConvexPrograms, start: Array) -> Array:
    """Return the minimisers from a strictly feasible `start`, or NaN where there is no convergence.

    `constraint` takes log q and returns H. Newton steps minimise c′q / weight plus the barrier
    −log H − Σ log(q − lower) − Σ log(upper − q), for a falling weight.
    """
    costs, lower, upper, initial_weight = programs

    def is_active(iterate: _Iterate) -> Array:
        return (iterate.weight >= _FINAL_WEIGHT * _WEIGHT_FACTOR) & jnp.isfinite(iterate.point[0])

    def advance(iterate: _Iterate) -> _Iterate:
        point, weight, iteration = iterate
        step, decrement = _compute_newton_step(constraint, programs, point, weight)
        room = jnp.where(step > 0, upper - point, point - lower) / jnp.abs(step)
        step *= jnp.minimum(1.0, _MAX_SHARE_TO_BOUND * room.min(axis=0))
        # Next to the curved boundary, steps along it would have to be tiny.
        min_margin = (1 - _MAX_SHARE_TO_BOUND) * constraint(jnp.log(point))

        def evaluate_merit(share: Array) -> Array:
            moved = point + share * step
            margin = constraint(jnp.log(moved))
            barrier = jnp.log(margin)
            barrier += jnp.log((moved - lower) * (upper - moved)).sum(axis=0)
            merit = share * (costs * step).sum(axis=0) / weight - barrier
            return jnp.where((margin > min_margin) & jnp.isfinite(merit), merit, jnp.inf)

        merits = jax.lax.map(evaluate_merit, _STEP_SHARES)
        moves = is_active(iterate) & jnp.isfinite(merits.min(axis=0))
        moved = point + jnp.asarray(_STEP_SHARES)[merits.argmin(axis=0)] * step
        factor = jnp.where(decrement < _CENTRED_DECREMENT, _WEIGHT_FACTOR, 1.0)
        return _Iterate(jnp.where(moves, moved, point), weight * factor, iteration + 1)

    final = jax.lax.while_loop(
        lambda iterate: is_active(iterate).any() & (iterate.iteration < _MAX_ITERATIONS),
        advance,
        _Iterate(start, jnp.asarray(initial_weight), jnp.zeros((), int)),
    )
    return jnp.where(is_active(final), jnp.nan, final.point)


def _compute_newton_step(
    constraint: Constraint, programs: ConvexPrograms, point: Array, weight: Array
) -> tuple[Array, Array]:
    """Return the step in q and its squared decrement, solved in relative changes dq / q."""
    identity = jnp.eye(len(point))[..., None]
    slopes, differentiate = jax.linearize(
        jax.grad(lambda logs: -jnp.log(constraint(logs)).sum()), jnp.log(point)
    )
    curvatures = jax.vmap(differentiate)(identity * jnp.ones(point.shape[1]))
    below = point / (point - programs.lower)
    above = point / (programs.upper - point)
    gradient = programs.costs * point / weight + slopes - below + above
    hessian = curvatures + identity * (below**2 + above**2 - slopes)
    relative_step = -_solve_positive_definite(hessian * (1 + _RIDGE * identity), gradient)
    return point * relative_step, -(gradient * relative_step).sum(axis=0)


def _solve_positive_definite(matrices: Array, vectors: Array) -> Array:
    """Gauss-Jordan elimination on d × d × programs. LAPACK would take them one at a time."""

    def eliminate(pivot_index: Array, rows: Array) -> Array:
        pivot_row = rows[pivot_index] / rows[pivot_index, pivot_index]
        return (rows - rows[:, pivot_index, None] * pivot_row).at[pivot_index].set(pivot_row)

    augmented = jnp.concatenate([matrices, vectors[:, None]], axis=1)
    return jax.lax.fori_loop(0, len(vectors), eliminate, augmented)[:, -1]
