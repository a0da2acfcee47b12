"""Worker processes on this machine. Half of a small fit is Python, which threads take in turns."""

import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from typing import Any

import numpy as np
from loky import ProcessPoolExecutor

from hullfit.splitting import CORES

# A process compiles for as long as this many small fits gain, and holds about a gigabyte.
_FITS_PER_PROCESS, _MOST_PROCESSES = 12, 8
# The worker of a driver that was killed ends itself after this long.
_IDLE_SECONDS = 30


def worthwhile(fits: int) -> int:
    """Return how many processes should share some fits. One stands for this process."""
    return max(min(CORES, _MOST_PROCESSES, fits // _FITS_PER_PROCESS), 1)


class Processes(Executor):
    """Takes one job for each process at a time. One that dies fails its own job alone."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._pools = [self._started(number) for number in range(count)]
        self._jobs: dict[int, Future[Any]] = {}

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Future[Any]:  # type: ignore[override]
        """Give a job to a process that is free."""
        free = next(filter(self._is_free, range(self._count)))
        try:
            self._jobs[free] = self._pools[free].submit(function, *arguments)
        except BrokenExecutor:
            self._pools[free] = self._started(free)
            self._jobs[free] = self._pools[free].submit(function, *arguments)
        return self._jobs[free]

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the processes, without waiting for any job."""
        for number, pool in enumerate(self._pools):
            pool.shutdown(kill_workers=not self._is_free(number))

    def _is_free(self, number: int) -> bool:
        return number not in self._jobs or self._jobs[number].done()

    def _started(self, number: int) -> Any:
        """Keep each to its own cores, where XLA's idle threads cannot take time from the others."""
        if not hasattr(os, "sched_setaffinity"):
            return ProcessPoolExecutor(1, timeout=_IDLE_SECONDS)
        cores = np.array_split(sorted(os.sched_getaffinity(0)), self._count)[number].tolist()
        pinning = {"initializer": os.sched_setaffinity, "initargs": (0, cores)}
        return ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, **pinning)
