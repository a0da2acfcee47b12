"""The simplex in NumPy, which needs no import and no compilation."""

from itertools import pairwise
from typing import Any

import numpy as np

from hullfit.frontiers.engine import simplex
from hullfit.frontiers.engine.programmes import NOBODY, Programmes
from hullfit.frontiers.engine.simplex import RUNNING, Shared, State

# Scores are priced in slices that stay in the processor's cache.
_SCORES_AT_ONCE = 2**16


class NumpyBackend:
    """Pivots batches of any width."""

    width = 512

    def __init__(self, shared: Shared) -> None:
        self.shared, self._rows = shared, np.ascontiguousarray(shared.columns.T)

    def advance(self, programmes: Programmes, state: State, leave: float) -> State:
        """Pivot until at most the share `leave` of the programmes is running."""
        used = slice(programmes.first.min(), programmes.first.max() + self.shared.size)
        rows = self._rows[:, used] * simplex.column_weights(self.shared.columns[used], programmes)
        firsts = programmes.first - used.start

        def best_column(prices: Any, excluded: Any) -> Any:
            return used.start + _best(rows, self.shared.size, prices, excluded, firsts)

        while np.mean(state.outcome == RUNNING) > leave:
            state = simplex.step(self.shared, programmes, state, best_column)
        return state

    def best_column(self, prices: Any, excluded: Any, first: Any) -> Any:
        """Return the column of A that is worth most at each programme's prices."""
        return _best(self._rows, self.shared.size, prices, excluded, first)


def _best(rows: Any, size: int, prices: Any, excluded: Any, first: Any) -> Any:
    best, at_once = np.empty(len(excluded), int), max(_SCORES_AT_ONCE // size, 16)
    starts = np.union1d(np.flatnonzero(np.diff(first)) + 1, np.arange(0, len(best), at_once))
    for start, stop in pairwise([*starts, len(best)]):
        part, offset = slice(start, stop), first[start]
        scores = prices[:, part].T @ rows[:, offset : offset + size]
        barred = np.flatnonzero(excluded[part] != NOBODY)
        scores[barred, excluded[part][barred] - offset] = -np.inf
        best[part] = offset + scores.argmax(axis=1)
    return best
