"""Where jobs run: in threads, in processes on this machine, or on a Dask cluster."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from hullfit.batch.processes import Processes
from hullfit.batch.work import Job, Outcome, work
from hullfit.execution import device
from hullfit.splitting import CORES

# Enough to keep a large cluster busy, and few enough that waiting results take little memory.
_MOST_ON_A_CLUSTER = 512


def usual_lanes(client: Any) -> int:
    """Return how many fits a worker should run as one program."""
    if client is None:
        return device.lanes()
    return client.submit(_lanes_of_this_worker, pure=False).result()


def outcomes(waiting: deque[Job], client: Any, processes: int) -> Iterator[tuple[Job, Outcome]]:
    """Run jobs, and yield each as it ends. More may join `waiting` meanwhile."""
    if not waiting:
        return
    # One thread more than the cores covers the time that the others wait for Python.
    at_once = max(waiting[0].lanes, CORES + 1) if processes == 1 else processes
    pool = ThreadPoolExecutor(at_once) if processes == 1 else Processes(processes)
    ended, running = SimpleQueue[Any](), dict[Any, Job]()
    try:
        while waiting or running:
            while waiting and len(running) < (at_once if client is None else _MOST_ON_A_CLUSTER):
                job = waiting.popleft()
                future = pool.submit(work, job) if client is None else _submit(client, job)
                running[future] = job
                future.add_done_callback(ended.put)
            future = ended.get()
            yield running.pop(future), _outcome(future)
    finally:
        for future in running:
            future.cancel()
        pool.shutdown(wait=False)


def _submit(client: Any, job: Job) -> Any:
    return client.submit(work, job, pure=False)


def _outcome(future: Future[Outcome]) -> Outcome:
    """Dask itself moves the jobs of a dead worker, and gives up on one that kills several."""
    try:
        return future.result()
    except Exception as error:
        return Outcome.failure(error)


def _lanes_of_this_worker() -> int:
    from distributed import get_worker

    return min(device.lanes(), get_worker().state.nthreads)
