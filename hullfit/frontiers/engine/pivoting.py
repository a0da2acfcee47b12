"""Driving a backend until every programme of a chunk has ended."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from hullfit.frontiers.engine.programmes import NOBODY, Programmes, put, take
from hullfit.frontiers.engine.simplex import NO_GAIN, RUNNING, Shared, State, anchor_number

# From this many columns, searching them all at every pivot costs more than a local pool saves.
POOLS_FROM = 3000

_SCOUT_EVERY = 16
_STRAGGLERS, _LAST_BATCH = 0.4, 128


class Backend(Protocol):
    """Something that pivots a batch of programmes."""

    shared: Shared
    width: int

    def advance(self, programmes: Programmes, state: State, leave: float) -> State:
        """Pivot until at most the share `leave` of the programmes is running."""

    def best_column(self, prices: Any, excluded: Any, first: Any) -> Any:
        """Return the column of A that is worth most at each programme's prices, if any is."""


def pivot_to_the_end(backend: Backend, programmes: Programmes, state: State) -> None:
    """Update the state in place. Among many columns, most pivots search only those used nearby."""
    everyone = np.arange(len(state.outcome))
    is_large = len(backend.shared.columns) >= POOLS_FROM and len(everyone) >= POOLS_FROM // 3
    if is_large and not backend.shared.has_samples and (programmes.excluded == NOBODY).all():
        _finish(backend, programmes, state, everyone[::_SCOUT_EVERY])
        _finish_in_pool(backend, programmes, state)
    _finish(backend, programmes, state, everyone)


def _finish(backend: Backend, programmes: Programmes, state: State, running: Any) -> None:
    """Leave each batch when most of it is done, and gather the stragglers into new batches."""
    while len(running := running[state.outcome[running] == RUNNING]):
        is_last = len(running) <= _LAST_BATCH or backend.shared.has_samples
        leave = 0.0 if is_last else _STRAGGLERS
        for batch in np.split(running, range(backend.width, len(running), backend.width)):
            put(state, batch, backend.advance(take(programmes, batch), take(state, batch), leave))


def _finish_in_pool(backend: Backend, programmes: Programmes, state: State) -> None:
    """Pivot fresh programmes among the columns in finished bases, and leave them to be resumed."""
    first, fresh = anchor_number(programmes) + 1, np.flatnonzero(state.outcome == RUNNING)
    pool = np.unique(state.basis[state.basis >= first]) - first
    if len(pool):
        make: Callable[[Shared], Backend] = type(backend)
        local = make(backend.shared.among(pool))
        _finish(local, programmes, state, fresh)
        numbers = np.append(np.arange(first), first + pool)
        state.basis[:, fresh] = numbers[state.basis[:, fresh]]
        state.entering[fresh] = numbers[state.entering[fresh]]
        state.outcome[fresh[state.outcome[fresh] == NO_GAIN]] = RUNNING
