"""The simplex as one compiled loop, in shapes that do not depend on the number of units."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hullfit.execution import WIDE_VECTORS, device
from hullfit.frontiers.engine import simplex
from hullfit.frontiers.engine.programmes import SAMPLE_STEP, Programmes, join, take
from hullfit.frontiers.engine.simplex import NO_GAIN, RUNNING, Shared, State

_BATCH, _LANES, _TILE, _LARGEST_BATCH = 1024, 64, 32, 8192
_CAPACITIES = (2**12, 2**14, 2**17, 2**20, 2**24)
# With these floors, all stages of a bootstrap share one compiled program.
_LEAST_WINDOW, _LEAST_ROOM_FOR_SAMPLES = 256, 2**17
_INDEX_BITS = _CAPACITIES[-1] - 1

_jit = partial(jax.jit, static_argnums=0, compiler_options=WIDE_VECTORS)


class _Blocks(NamedTuple):
    """A call takes a batch, and pivots some lanes at a time against a tile of columns at a time.

    The lanes share a sample, which lies within a window of the columns.
    """

    batch: int
    lanes: int
    tile: int
    window: int

    @classmethod
    def of(cls, shared: Shared) -> "_Blocks":
        """Stay within a processor's cache, or give an accelerator a whole batch at once."""
        if shared.has_samples:
            window = max(1 << int(shared.size - 1).bit_length(), _LEAST_WINDOW)
            return cls(_LARGEST_BATCH, _LANES, SAMPLE_STEP, window)
        batch = min(device.block(_BATCH), _LARGEST_BATCH)
        lanes = _LANES if device.memory() is None else batch
        return cls(batch, lanes, device.block(_TILE), _capacity(shared.size))


class JaxBackend:
    """Pivots batches of one width, against a buffer that the columns fill only in part."""

    def __init__(self, shared: Shared) -> None:
        self.shared, self._blocks = shared, _Blocks.of(shared)
        self.width, count = self._blocks.batch, len(shared.columns)
        needed = count - shared.size + self._blocks.window
        capacity = _capacity(max(needed, _LEAST_ROOM_FOR_SAMPLES * shared.has_samples))
        padded = np.pad(shared.columns, ((0, capacity - count), (0, 0)))
        with jax.enable_x64(True):
            self._on_device = jax.device_put(shared._replace(columns=padded), device.current())

    def advance(self, programmes: Programmes, state: State, leave: float) -> State:
        """Pivot until at most the share `leave` of the programmes is running."""

        def run(rows: Any, is_real: Any, used: int) -> State:
            some = take(state, rows)
            some.outcome[~is_real] = NO_GAIN
            found = _advance(
                self._blocks, self._on_device, take(programmes, rows), some, used, leave
            )
            return State(*(np.asarray(x).compress(is_real, axis=-1) for x in found))

        with jax.enable_x64(True):
            return join([run(*batch) for batch in self._batches(programmes.first)])

    def best_column(self, prices: Any, excluded: Any, first: Any) -> Any:
        """Return the column of A that is worth most at each programme's prices, if any is."""
        search = partial(_best_columns, self._blocks, self._on_device)
        with jax.enable_x64(True):
            found = [
                np.asarray(search(prices[:, rows], first[rows], excluded[rows], used))[is_real]
                for rows, is_real, used in self._batches(first)
            ]
        return np.concatenate([np.zeros(0, int), *found])

    def _batches(self, first: Any) -> Iterator[tuple[Any, Any, int]]:
        """Yield programmes, repeated so that each sample fills whole lanes, and flag the real."""
        if not len(first):
            return
        repeats, ends = np.ones(len(first), int), np.flatnonzero(np.diff(first, append=-1))
        repeats[ends] += -np.diff(ends, prepend=-1) % self._blocks.lanes
        rows = np.repeat(np.arange(len(first)), repeats)
        is_real = np.diff(rows, prepend=-1) > 0
        for start in range(0, len(rows), self.width):
            used = min(self.width, len(rows) - start)
            part, padding = slice(start, start + used), (0, self.width - used)
            yield np.pad(rows[part], padding, "edge"), np.pad(is_real[part], padding), used


def _capacity(columns: int) -> int:
    return next(size for size in _CAPACITIES if size >= columns)


@_jit
def _advance(
    blocks: _Blocks, shared: Shared, programmes: Programmes, state: State, used: Array, leave: Array
) -> State:
    def pivot_lanes(programmes: Programmes, state: State) -> State:
        first = programmes.first[0]
        columns = jax.lax.dynamic_slice_in_dim(shared.columns, first, blocks.window)
        weighted = columns * simplex.column_weights(columns, programmes)[:, None]
        best_column = partial(_best, blocks.tile, weighted, first, shared.size)
        left = leave * (state.outcome == RUNNING).sum()
        return jax.lax.while_loop(
            lambda state: (state.outcome == RUNNING).sum() > left,
            lambda state: simplex.step(shared, programmes, state, best_column),
            state,
        )

    return _by_lanes(blocks.lanes, pivot_lanes, programmes, state, used)


@_jit
def _best_columns(
    blocks: _Blocks, shared: Shared, prices: Array, first: Array, excluded: Array, used: Array
) -> Array:
    def search(given: tuple[Array, Array], excluded: Array) -> Array:
        prices, first = given[0], given[1][0]
        columns = jax.lax.dynamic_slice_in_dim(shared.columns, first, blocks.window)
        return _best(blocks.tile, columns, first, shared.size, prices, excluded)

    return _by_lanes(blocks.lanes, search, (prices, first), excluded, used)


def _by_lanes[T](
    lanes: int, function: Callable[[Any, T], T], given: Any, updated: T, used: Array
) -> T:
    def update(number: Array, updated: T) -> T:
        place = {"start_index": number * lanes, "axis": -1}
        cut = partial(jax.lax.dynamic_slice_in_dim, slice_size=lanes, **place)  # type: ignore[arg-type]
        paste = partial(jax.lax.dynamic_update_slice_in_dim, **place)  # type: ignore[arg-type]
        return jax.tree.map(paste, updated, function(*jax.tree.map(cut, (given, updated))))

    return jax.lax.fori_loop(0, (used + lanes - 1) // lanes, update, updated)


def _best(
    size: int, columns: Array, first: Array, count: Array, prices: Array, excluded: Array
) -> Array:
    """Find the column with the highest positive score, or else the first. They count from `first`.

    Positive floats sort as their bits do. With the index in the low bits, a plain maximum does the
    work of argmax at a tenth of its cost.
    """

    def scan_tile(tile: Array, best: Array) -> Array:
        entries = jax.lax.dynamic_slice_in_dim(columns, tile * size, size)
        scores = sum(entries[:, row, None] * prices[row] for row in range(len(prices)))
        index = (tile * size + jnp.arange(size))[:, None]
        keys = jax.lax.bitcast_convert_type(scores, jnp.int64) & ~_INDEX_BITS
        return jnp.maximum(best, jnp.where((keys > 0) & (index != barred), keys | index, 0))

    barred = excluded - first
    nothing = jnp.zeros((size, len(excluded)), jnp.int64)
    best = jax.lax.fori_loop(0, (count + size - 1) // size, scan_tile, nothing)
    return first + (best.max(axis=0) & _INDEX_BITS)
