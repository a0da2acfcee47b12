"""Running a benchmark's samples in one pinned process for each core."""

from concurrent.futures import FIRST_COMPLETED, as_completed, wait

from hullfit.batch.processes import Processes
from hullfit.splitting import CORES


def map_in_processes(function, argument_tuples):
    """Yield `function(*arguments)` for each tuple, in order of completion."""
    running = set()
    with Processes(CORES) as pool:
        for arguments in argument_tuples:
            if len(running) == CORES:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
            running.add(pool.submit(function, *arguments))
        yield from (future.result() for future in as_completed(running))
