"""The one form that every deterministic measure takes, and its answers.

    maximise c′z + w′s  subject to  Aλ + Ez + s = b,  λ, z, s ≥ 0.

The programmes of a batch share A, which has a column for each reference unit; or A holds several
samples of one size side by side, and each programme uses one of them. Each has its own
right-hand side b, a few *extra* columns E, and gains c and w. Arrays keep the programme on their
last axis, along which the simplex is vectorised.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

NOBODY = -1
SAMPLE_STEP = 32


class Status(IntEnum):
    """How a programme ended. It has failed if no answer could be certified."""

    FAILED = 0
    OPTIMAL = 1
    INFEASIBLE = 2
    UNBOUNDED = 3


class Matrix(NamedTuple):
    """A′ as units × rows, which rows may have a slack, and the number of units in a sample.

    The other rows are equalities. With several samples, `SAMPLE_STEP` divides their size.
    """

    columns: Any
    disposable: Any
    size: int


class Programmes(NamedTuple):
    """Right-hand sides, with their rows' magnitudes, and what the programmes maximise.

    Where `inside` is true, b is known to be a feasible point and serves as a column of its own, the
    *anchor*. `excluded` is a column of A that a programme may not use, or NOBODY. `first` is the
    column at which its sample starts.
    """

    rhs: Any
    scales: Any
    slack_gains: Any
    extras: Any
    extra_gains: Any
    inside: Any
    excluded: Any
    first: Any


class Point(NamedTuple):
    """Values of the variables: the few columns of A in use with their λ, the anchor's, and z."""

    peers: Any
    intensities: Any
    anchor: Any
    extras: Any

    def composite(self, columns: Any) -> Any:
        """Return Aλ."""
        return np.einsum("kpi,kp->ip", columns[self.peers], self.intensities)


class Claim(NamedTuple):
    """A solver's answer, before it is checked.

    `duals` prove optimality or infeasibility, and `ray` is a direction of unbounded gain.
    """

    status: Any
    point: Point
    duals: Any
    ray: Point


class Solution(NamedTuple):
    """A certified answer. Unless it is optimal, it has no peers and its numbers are NaN."""

    status: Any
    objective: Any
    point: Point
    duals: Any


def each[T](function: Any, *trees: T) -> T:
    """Apply a function across the matching arrays of nested named tuples."""
    first: Any = trees[0]
    if not isinstance(first, tuple):
        return function(*trees)
    return type(first)(*(each(function, *parts) for parts in zip(*trees, strict=True)))  # type: ignore[return-value]


def take[T](batch: T, chosen: Any) -> T:
    """Select some programmes by their numbers."""
    return each(lambda array: array.take(chosen, axis=-1), batch)


def put[T](batch: T, chosen: Any, replacements: T) -> None:
    """Overwrite some programmes."""
    each(lambda array, new: array.__setitem__((..., chosen), new), batch, replacements)


def join[T](batches: Sequence[T]) -> T:
    """Append batches."""
    return each(lambda *arrays: np.concatenate(arrays, axis=-1), *batches)
