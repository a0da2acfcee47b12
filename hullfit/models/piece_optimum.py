"""The cheapest, or most profitable, points of the technology that one piece describes."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.execution import QUICK_COMPILATION, WIDE_VECTORS, device, in_threads
from hullfit.models.barrier import ConvexPrograms, minimise_linear_cost
from hullfit.models.hull import Hull
from hullfit.models.pieces import Pieces, logs_of
from hullfit.splitting import padded_ranges, padded_rows

_BLOCK_SIZE = 96
# The search starts at the first feasible point among these shares of the way, in logs, from the
# unit to the corner of its bounds with most input and least output.
_START_SHARES = np.array([0.03, 0.1, 0.3, 0.6, 0.9, 0.99, 0.9999])
# A free variable starts at no less than this, as a share of its geometric mean or upper bound.
_MIN_START = 1e-3
# The corner's stand-in for an output of zero, as a share of the start.
_CORNER_OUTPUT = 1e-4


def optimise_quantities(
    hull: Hull, points: Floats, is_free: Flags, programs: ConvexPrograms
) -> Floats:
    """Return `points`, units × coordinates, with the free coordinates at their optimum.

    `hull` has one piece, and `programs` a row for each free coordinate. A unit is NaN if its bounds
    leave no feasible point.
    """
    piece = jax.tree.map(lambda x: x[0], hull.pieces)
    free_indices, logs = np.flatnonzero(is_free), logs_of(points)
    is_input = hull.axes.signs[free_indices] > 0

    def solve_block(rows: Indices) -> Array:
        block = jax.tree.map(lambda x: x[..., rows], (logs, programs))
        return _solve_block(piece, free_indices, is_input, *block)

    block_size = min(device.block(_BLOCK_SIZE), max(len(padded_rows(len(points))), _BLOCK_SIZE))
    blocks = in_threads(solve_block, padded_ranges(len(points), block_size))
    optimum = points.copy()
    optimum[:, free_indices] = np.hstack(blocks).T[: len(points)]
    return optimum


@partial(jax.jit, compiler_options=QUICK_COMPILATION | WIDE_VECTORS)
def _solve_block(
    piece: Pieces, free_indices: Array, is_input: Array, logs: Array, programs: ConvexPrograms
) -> Array:
    def evaluate_constraint(free_logs: Array) -> Array:
        return jnp.subtract(*piece.sides(logs.at[free_indices].set(free_logs)))

    _, lower, upper, _ = programs
    margin = _MIN_START * jnp.minimum(upper - lower, 1.0)
    own = jnp.clip(jnp.exp(logs[free_indices]), lower + margin, upper - margin)
    corner = jnp.where(is_input[:, None], upper, jnp.maximum(lower, _CORNER_OUTPUT * own))
    candidates = jnp.log(own) + _START_SHARES[:, None, None] * jnp.log(corner / own)
    is_feasible = jax.lax.map(evaluate_constraint, candidates) > 0
    start = jnp.take_along_axis(candidates, is_feasible.argmax(axis=0)[None, None], axis=0)[0]
    start = jnp.where(is_feasible.any(axis=0), jnp.exp(start), jnp.nan)
    return minimise_linear_cost(evaluate_constraint, programs, start)
