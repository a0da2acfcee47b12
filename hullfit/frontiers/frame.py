"""Finding the few reference units that span the same convex hull as all of them."""

from collections.abc import Callable

import numpy as np

from hullfit.data.arrays import Flags, Floats, Indices

_SEED, _GROWTH = 512, 8


def find_frame(
    points: Floats, is_input: Flags, is_well_inside: Callable[[Indices, Indices], Flags]
) -> Indices:
    """Test ever larger batches, likeliest first, against the units that have survived so far.

    A unit is dropped only on proof that it is no vertex, so a poor order costs time and no more.
    """
    order = _likeliest_first(points, is_input)
    kept, start = order[:0], 0
    while start < len(order):
        stop = max(_SEED, start * _GROWTH)
        batch = order[start:stop]
        if len(kept):
            batch = batch[~is_well_inside(batch, kept)]
        joined = np.sort(np.append(kept, batch))
        joined = joined[np.sort(np.unique(points[:, joined], axis=1, return_index=True)[1])]
        # Pruning the survivors pays only if they have grown by much.
        is_worth_it = len(joined) > 1.25 * len(kept)
        kept, start = joined[~is_well_inside(joined, joined)] if is_worth_it else joined, stop
    return kept


def _likeliest_first(points: Floats, is_input: Flags) -> Indices:
    """Order units by the residual of a regression of mean log output on the log inputs."""
    sizes = np.abs(points)
    logs = np.log(sizes + 1e-6 * np.median(sizes, axis=1, keepdims=True) + 1e-300)
    terms = np.vstack([logs[is_input], np.ones(points.shape[1])])
    output = logs[~is_input].mean(axis=0)
    slopes = np.linalg.lstsq(terms @ terms.T, terms @ output)[0]
    return np.argsort(slopes @ terms - output, kind="stable")
