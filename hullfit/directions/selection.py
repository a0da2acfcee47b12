"""Choosing bandwidths by leave-one-out cross-validation, whose criterion has many local minima."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hullfit.data.arrays import Floats, Indices
from hullfit.directions.context import CONTINUOUS, Variable
from hullfit.directions.smoothing import Kernels, Sample, risks

# Few units make a rough criterion and a cheap one, so their first grid is the finer.
_COARSE_SIZES, _COARSE_TIMES_UNITS = (16, 64), 6000
_FINE = 8
_VALLEYS, _LATER_ZOOMS = 3, 2
_MOST_SWEEPS = 3
_FEW_NEIGHBOURS, _MOST_CHARGES = 3, 4
# Beyond this many pairs of units, an even sample of units is predicted, each from all the others.
MOST_PAIRS = 60_000_000

_IDLE = Variable("", CONTINUOUS, 1.0, None)


def select_bandwidths(
    kernel: str, variables: Sequence[Variable], sample: Sample, cautious: bool
) -> Floats:
    """Search the whole plane of each pair of variables in turn, with the others held.

    A global search finds chance patterns in pure noise, so a `cautious` choice ignores the context
    unless it gains enough.
    """
    count = len(variables)
    if np.count_nonzero(sample.arrows.any(axis=0)) < 2:
        return _bandwidths(variables, np.ones(count))
    spreads = np.array([v.spread for v in variables])
    sample, variables = sample.single(spreads), [v._replace(spread=1.0) for v in variables]
    if count == 1:
        variables = [*variables, _IDLE]
        sample = sample._replace(contexts=np.pad(sample.contexts, ((0, 1), (0, 0))))
    places, least = np.ones(len(variables)), np.inf
    for _ in range(1 if count <= 2 else _MOST_SWEEPS):
        before = least
        for pair in combinations(range(len(variables)), 2):
            order = [*pair, *(k for k in range(len(variables)) if k not in pair)]
            ordered = sample._replace(contexts=sample.contexts[order])
            risk, found = _search_pair(
                kernel, [variables[k] for k in order], ordered, places[order]
            )
            if risk < least:
                least, places[list(pair)] = risk, found
        if least > before * (1 - 1e-4):
            break
    if cautious and not _gains_enough(variables, sample, places, least):
        places[:] = 1
    return _bandwidths(variables, places)[:count] * spreads


def judged_units(sample: Sample) -> Indices:
    """Return the units that have an angle or, of very many, some spread evenly over the context."""
    units = np.flatnonzero(sample.arrows.any(axis=0))
    units = units[np.lexsort(sample.contexts[:, units])]
    return units[:: max(-(-(len(units) ** 2) // MOST_PAIRS), 1)]


def _gains_enough(
    variables: Sequence[Variable], sample: Sample, places: Floats, risk: float
) -> bool:
    """Charge log n for leaving the mean, and more where a few neighbours could agree by chance."""
    judged, turns = judged_units(sample), sample.turns
    errors = np.angle(turns[judged] * np.conj(turns.sum() - turns[judged]))
    widths = _bandwidths(variables, places)[[v.kind == CONTINUOUS for v in variables]]
    neighbours = np.count_nonzero(turns) * np.minimum(widths, 1).prod()
    charge = np.log(len(judged)) * np.clip(_FEW_NEIGHBOURS / neighbours, 1, _MOST_CHARGES)
    return bool(np.mean(2 * np.sin(errors / 2) ** 2) > risk * np.exp(charge / len(judged)))


def _search_pair(
    kernel: str, variables: Sequence[Variable], sample: Sample, places: Floats
) -> tuple[float, Floats]:
    """Scan a grid over the first two variables, and zoom in on its deepest valleys."""
    kernels, judged = Kernels.of(kernel, variables), judged_units(sample)
    held = _bandwidths(variables, places)

    def scan(centre: Floats, radius: float, size: int) -> list[tuple[float, Floats]]:
        # Widest first, so that a plateau gives the smoothest fit.
        grids = np.linspace(np.minimum(centre + radius, 1), np.maximum(centre - radius, 0), size).T
        table = risks(kernels, sample, judged, held, _bandwidths(variables[:2], grids))
        around = sliding_window_view(np.pad(table, 1, mode="edge"), (3, 3)).min(axis=(2, 3))
        valleys = np.argwhere(table <= around)[np.argsort(table[table <= around], kind="stable")]
        return [(table[tuple(at)], grids[[0, 1], at]) for at in valleys[:_VALLEYS]]

    coarse = int(
        np.clip(_COARSE_TIMES_UNITS // sample.arrows.shape[1] // _FINE * _FINE, *_COARSE_SIZES)
    )
    radius = 1 / (coarse - 1)
    found = scan(np.full(2, 0.5), 0.5, coarse)
    found += [scan(centre, radius, _FINE)[0] for _, centre in found]
    for _ in range(_LATER_ZOOMS):
        radius *= 2 / (_FINE - 1)
        found += scan(min(found, key=lambda x: x[0])[1], radius, _FINE)[:1]
    return min(found, key=lambda x: x[0])


def _bandwidths(variables: Sequence[Variable], places: Floats) -> Floats:
    return np.array([v.bandwidths(place) for v, place in zip(variables, places, strict=True)])
