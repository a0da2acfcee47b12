"""Solving batches of any size: choosing the backend, sharing out the work, and trying again."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hullfit.frontiers.engine import pivoting, simplex
from hullfit.frontiers.engine.certificate import certify
from hullfit.frontiers.engine.claims import read_claim
from hullfit.frontiers.engine.numpy_backend import NumpyBackend
from hullfit.frontiers.engine.pivoting import Backend
from hullfit.frontiers.engine.programmes import (
    NOBODY,
    Claim,
    Matrix,
    Programmes,
    Solution,
    Status,
    each,
    join,
    put,
    take,
)
from hullfit.frontiers.engine.simplex import Shared
from hullfit.splitting import CORES

_CHUNK, _LEAST_PER_CORE = 8192, 256
_SIZE_DISCOUNT = 0.5


class _Attempt(NamedTuple):
    perturbation: float
    least_pivot: float


_FIRST = _Attempt(1e-11, 1e-14)
# For data with differences as small as the first attempt's settings. A smaller perturbation would
# not cover the rounding of a point on the frontier, which could then hide its slack.
_RETRIES = (_Attempt(1e-14, 1e-17), _Attempt(1e-14, 1e-29), _Attempt(1e-12, 1e-12))


def solve(
    matrix: Matrix,
    programmes: Programmes,
    compiled: bool,
    report: Callable[[int], object] = int,
    enough: float = math.inf,
) -> Solution:
    """Return a certified answer to each programme, or the status that none was found.

    With `enough`, a search ends at any feasible objective above it, and a failure is left as it is.
    """
    signs = (matrix.columns >= 0).all(axis=0) * 1.0 - (matrix.columns <= 0).all(axis=0)
    shared = Shared(*matrix, signs, np.float64(enough), np.float64(_FIRST.least_pivot))
    backend = _backend(shared, compiled)

    def solve_chunk(chosen: Any) -> Solution:
        chunk = take(programmes, chosen)
        # A basis that overflows fails its certificate.
        with np.errstate(all="ignore"):
            solution = certify(backend, chunk, _claim_by_simplex(backend, chunk, _FIRST))
            if math.isinf(enough) and (solution.status == Status.FAILED).any():
                _mend(shared, chunk, solution)
        report(len(chosen))
        return solution

    workers = min(CORES, math.ceil(len(programmes.inside) / _LEAST_PER_CORE)) if compiled else 1
    chunks = _chunks(
        programmes, workers, matrix.size >= pivoting.POOLS_FROM and not shared.has_samples
    )
    with ThreadPoolExecutor(workers) as pool:
        return take(join(list(pool.map(solve_chunk, chunks))), np.argsort(np.concatenate(chunks)))


def _backend(shared: Shared, compiled: bool) -> Backend:
    if not compiled:
        return NumpyBackend(shared)
    from hullfit.frontiers.engine.jax_backend import JaxBackend

    return JaxBackend(shared)


def _chunks(programmes: Programmes, workers: int, by_mix: bool) -> list[Any]:
    """Keep each chunk in order of size, as programmes that pivot together weigh columns alike."""
    logs = np.log(programmes.scales)
    order = np.lexsort((logs.sum(axis=0), programmes.first))
    count = workers * math.ceil(len(order) / _CHUNK / workers)
    if not by_mix:
        return np.array_split(order, count)
    # Frontiers bend more with the mix than with size, so units with the same peers share a mix.
    return _neighbourhoods(logs - _SIZE_DISCOUNT * logs.mean(axis=0), order, count)


def _neighbourhoods(places: Any, chosen: Any, count: int) -> list[Any]:
    """Cut programmes into chunks, each time across the direction in which they differ most."""
    if count == 1:
        return [chosen]
    values, half = places[:, chosen], count // 2
    order = values[values.std(axis=1).argmax()].argsort(kind="stable")
    first, second = (chosen[np.sort(x)] for x in np.split(order, [len(chosen) * half // count]))
    return _neighbourhoods(places, first, half) + _neighbourhoods(places, second, count - half)


def _claim_by_simplex(backend: Backend, programmes: Programmes, attempt: _Attempt) -> Claim:
    scaled, extra_lengths = simplex.rescale(programmes)
    state = simplex.start(scaled, backend.shared.disposable, attempt.perturbation)
    pivoting.pivot_to_the_end(backend, scaled, state)
    return read_claim(backend.shared, scaled, extra_lengths, state, attempt != _FIRST)


def _retry(backend: Backend, programmes: Programmes, attempt: _Attempt) -> Claim:
    backend = NumpyBackend(backend.shared._replace(least_pivot=attempt.least_pivot))
    return _claim_by_simplex(backend, each(_extended, programmes), attempt)


def _mend(shared: Shared, programmes: Programmes, solution: Solution) -> None:
    """Mend the failed programmes of each sample against that sample alone."""
    has_failed = solution.status == Status.FAILED
    for first in np.unique(programmes.first[has_failed]):
        failed = np.flatnonzero(has_failed & (programmes.first == first))
        some, found = take(programmes, failed), take(solution, failed)
        backend = NumpyBackend(shared.among(slice(first, first + shared.size)))
        _solve_again(backend, some._replace(first=0 * failed), found)
        found.point.peers[found.point.peers != NOBODY] += first
        put(solution, failed, found)


def _solve_again(backend: Backend, programmes: Programmes, solution: Solution) -> None:
    """Solve failed programmes again in extended precision, and what is left through cvxpy."""
    for attempt in _RETRIES:
        if len(failed := np.flatnonzero(solution.status == Status.FAILED)):
            some = take(programmes, failed)
            put(solution, failed, certify(backend, some, _retry(backend, some, attempt)))
    for failed in np.flatnonzero(solution.status == Status.FAILED)[:, None]:
        put(solution, failed, _last_resort(backend, take(programmes, failed)))


def _last_resort(backend: Backend, programme: Programmes) -> Solution:
    """Try cvxpy. Failing that, one solver's point and another's duals may make a proof together."""
    from hullfit.frontiers.engine import fallback

    claims = [fallback.claim_by_cvxpy(backend.shared, programme)]
    claims += [_retry(backend, programme, attempt) for attempt in (_FIRST, *_RETRIES)]
    for claim, other in product(claims, repeat=2):
        solution = certify(backend, programme, claim._replace(duals=other.duals))
        if solution.status != Status.FAILED:
            break
    return solution


def _extended(array: Any) -> Any:
    """On x86 a long double has three more digits; elsewhere, no fewer."""
    return array.astype(np.longdouble) if array.dtype.kind == "f" else array
