"""The revised simplex for a batch of programmes, written once for NumPy and JAX arrays.

Each programme's rows are divided by their magnitudes, and its columns by their largest entries.
Variables are numbered: the slacks, the extras, the anchor, and then the columns of A.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hullfit.frontiers.engine.programmes import Programmes

RUNNING, NO_GAIN, NO_LIMIT, ENOUGH, CYCLING = range(5)

# In multiples of the rounding error of the terms that a gain or a pivot is the sum of.
_GAIN_TOLERANCE, _PIVOT_TOLERANCE = 5e3, 5e4
_ZERO = 50
_MOST_PIVOTS_PER_ROW = 100

type BestColumn = Callable[[Any, Any], Any]


class Shared(NamedTuple):
    """A `Matrix`, with its rows' signs (0 if mixed) and the limits of a search."""

    columns: Any
    disposable: Any
    size: Any
    signs: Any
    enough: Any
    least_pivot: Any

    @property
    def has_samples(self) -> bool:
        """Whether A holds several samples."""
        return len(self.columns) > self.size

    def among(self, columns: Any) -> "Shared":
        """Keep some columns, as one sample."""
        kept = self.columns[columns]
        return self._replace(columns=kept, size=len(kept))


class State(NamedTuple):
    """The basis with its inverse, its variables' values and gains, and how the search stands."""

    basis: Any
    inverse: Any
    values: Any
    gains: Any
    entering: Any
    pivots: Any
    outcome: Any


def rescale(programmes: Programmes) -> tuple[Programmes, Any]:
    """Return the programmes in scaled rows and columns, and what the extras were divided by."""
    scales = programmes.scales
    extras = programmes.extras / scales
    lengths = np.abs(extras).max(axis=1)
    lengths[lengths == 0] = 1
    scaled = programmes._replace(
        rhs=programmes.rhs / scales,
        slack_gains=programmes.slack_gains * scales,
        extras=extras / lengths[:, None],
        extra_gains=programmes.extra_gains / lengths,
    )
    return scaled, lengths


def negligible(values: Any) -> Any:
    """Return the size below which scaled values of this precision stand for zero."""
    return _ZERO * np.finfo(values.dtype).eps


def anchor_number(programmes: Programmes) -> int:
    """Return the anchor's number. The columns of A follow it."""
    return len(programmes.rhs) + len(programmes.extras)


def start(programmes: Programmes, disposable: Any, perturbation: float) -> State:
    """Put the anchor in the basis with the slacks, which are perturbed so that pivots never tie.

    An anchor that is not known to be inside is artificial, and phase one drives it out.
    """
    rhs = programmes.rhs
    rows, count = rhs.shape
    numbers = np.arange(rows)[:, None]
    is_pivot = numbers == (np.abs(rhs) * np.where(disposable, 1, 1e3)[:, None]).argmax(axis=0)
    identity = np.broadcast_to(np.eye(rows)[..., None], (rows, rows, count))
    nudges = perturbation * disposable * np.random.default_rng(0).uniform(0.5, 1, rows)
    return State(
        basis=np.where(is_pivot, anchor_number(programmes), numbers),
        inverse=_exchange(identity, rhs, is_pivot),
        values=np.where(is_pivot, np.ones_like(rhs), nudges[:, None]),
        gains=np.where(is_pivot, 0.0, programmes.slack_gains),
        entering=np.zeros(count, int),
        pivots=np.zeros(count, int),
        outcome=np.full(count, RUNNING),
    )


def phase_gains(programmes: Programmes, state: State) -> tuple[Any, Any, Any]:
    """Flag artificial basic variables and programmes in phase one, and give the basis' gains."""
    xp = state.values.__array_namespace__()
    is_artificial = (state.basis == anchor_number(programmes)) & ~programmes.inside
    in_phase_one = (is_artificial & (state.values > 10 * negligible(state.values))).any(axis=0)
    return is_artificial, in_phase_one, xp.where(in_phase_one, -1.0 * is_artificial, state.gains)


def scaled_column(shared: Shared, programmes: Programmes, index: Any) -> tuple[Any, Any]:
    """Return a column of A for each programme, scaled, and what it was divided by."""
    xp = programmes.rhs.__array_namespace__()
    column = shared.columns[index].T / programmes.scales
    length = xp.maximum(xp.abs(column).max(axis=0), 1e-300)
    return column / length, length


def step(shared: Shared, programmes: Programmes, state: State, best_column: BestColumn) -> State:
    """Pivot once in every programme that is still running."""
    xp = state.values.__array_namespace__()
    is_artificial, in_phase_one, gains = phase_gains(programmes, state)
    entering, column, gain, improves = _price(
        shared, programmes, state.inverse, gains, in_phase_one, best_column
    )

    rates = (state.inverse * column).sum(axis=1)
    tolerance = _PIVOT_TOLERANCE * np.finfo(rates.dtype).eps
    noise = tolerance * xp.abs(state.inverse * column).sum(axis=1) + shared.least_pivot
    rows = xp.arange(len(rates))[:, None]
    is_pinned = ((state.basis == rows) & ~shared.disposable[:, None]) | (
        is_artificial & ~in_phase_one
    )
    blocks = xp.where(is_pinned, xp.abs(rates), rates) > noise
    ratios = xp.where(blocks, ~is_pinned * state.values / xp.where(blocks, rates, 1.0), xp.inf)

    has_enough = (gains * state.values).sum(axis=0) > shared.enough
    outcome = xp.where(improves, xp.where(blocks.any(axis=0), RUNNING, NO_LIMIT), NO_GAIN)
    outcome = xp.where(has_enough, ENOUGH, outcome)
    outcome = xp.where(state.pivots > _MOST_PIVOTS_PER_ROW * len(rows), CYCLING, outcome)
    was_running = state.outcome == RUNNING
    moves = was_running & (outcome == RUNNING)
    leaves = moves & (rows == _first_largest(-ratios))
    length = xp.where(moves, ratios.min(axis=0), 0.0)
    return State(
        basis=xp.where(leaves, entering, state.basis),
        inverse=_exchange(state.inverse, rates, leaves),
        values=xp.where(leaves, length, xp.maximum(state.values - length * rates, 0.0)),
        gains=xp.where(leaves, gain, state.gains),
        entering=xp.where(was_running, entering, state.entering),
        pivots=state.pivots + moves,
        outcome=xp.where(was_running, outcome, state.outcome),
    )


def _price(
    shared: Shared,
    programmes: Programmes,
    inverse: Any,
    gains: Any,
    in_phase_one: Any,
    best_column: BestColumn,
) -> tuple[Any, Any, Any, Any]:
    """Return the variable that gains most, its column and gain, and whether it gains at all."""
    xp = inverse.__array_namespace__()
    terms = gains[:, None] * inverse
    tolerance = _GAIN_TOLERANCE * np.finfo(terms.dtype).eps
    duals, doubt = terms.sum(axis=0), tolerance * xp.abs(terms).sum(axis=0)

    # With the tolerance in the prices, rounding in one column cannot hide gain in another.
    prices = (duals + doubt * shared.signs[:, None]) / programmes.scales
    index = best_column(-prices, programmes.excluded)
    candidates = xp.concatenate(
        [programmes.extras, scaled_column(shared, programmes, index)[0][None]]
    )
    own_gains = xp.concatenate(
        [programmes.slack_gains, programmes.extra_gains, xp.zeros_like(gains[:1])]
    )
    costs = xp.concatenate(
        [duals + doubt, (candidates * duals + xp.abs(candidates) * doubt).sum(axis=1)]
    )
    allowed = xp.concatenate(
        [
            xp.broadcast_to(shared.disposable[:, None], duals.shape),
            xp.ones(programmes.extra_gains.shape, bool),
            (index != programmes.excluded)[None],
        ]
    )
    reduced = xp.where(allowed, ~in_phase_one * own_gains - costs, 0.0)

    choice = _first_largest(reduced)
    is_chosen = xp.arange(len(reduced))[:, None] == choice
    column = is_chosen[: len(duals)] + (candidates * is_chosen[len(duals) :, None]).sum(axis=0)
    entering = xp.where(is_chosen[-1], anchor_number(programmes) + 1 + index, choice)
    return entering, column, (own_gains * is_chosen).sum(axis=0), reduced.max(axis=0) > 0


def _exchange(inverse: Any, rates: Any, leaves: Any) -> Any:
    """Update B⁻¹ by rank one. A programme in which nothing leaves stays as it is."""
    xp = rates.__array_namespace__()
    pivot = xp.where(leaves.any(axis=0), (rates * leaves).sum(axis=0), 1.0)
    row = (inverse * leaves[:, None]).sum(axis=0) / pivot
    return xp.where(leaves[:, None], row, inverse - rates[:, None] * row)


def _first_largest(values: Any) -> Any:
    """Return argmax along the first axis, by reductions that are several times faster."""
    xp = values.__array_namespace__()
    numbers = xp.arange(len(values))[:, None]
    return xp.where(values == values.max(axis=0), numbers, len(values) - 1).min(axis=0)


def column_weights(columns: Any, programmes: Programmes) -> Any:
    """Weigh each column of A by its size beside a batch's units, which favours comparable peers."""
    xp = columns.__array_namespace__()
    reach = xp.exp(-xp.log(programmes.scales).mean(axis=1))
    return 1 / xp.maximum((xp.abs(columns) * reach).sum(axis=1), 1e-300)
