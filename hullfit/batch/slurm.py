"""Asking a SLURM queue for workers, each a job of its own."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hullfit.data.options import require_count
from hullfit.execution.device import ACCELERATOR_LANES

MAX_WORKERS, MAX_CORES = 10_000, 1024


@dataclass(frozen=True)
class Slurm:
    """What each worker's job asks for. `gpu` is true, false or a kind of GPU, such as "a100".

    `prologue` holds shell lines to run first, and `directives` further options of sbatch.
    """

    workers: int
    memory: str
    walltime: str
    cores: int = 4
    gpu: bool | str = False
    queue: str | None = None
    account: str | None = None
    interface: str | None = None
    prologue: Sequence[str] = ()
    directives: Sequence[str] = ()

    def __post_init__(self) -> None:
        require_count("workers", self.workers, 1, MAX_WORKERS)
        require_count("cores", self.cores, 1, MAX_CORES)
        for name in ("prologue", "directives"):
            if not isinstance(getattr(self, name), list | tuple):
                raise ValueError(f'{name} is a list of lines: {name} = ["..."].')
        # Each goes into a comment of a shell script, which a line break would end.
        words = (self.memory, self.walltime, self.gpu, self.queue, self.account, *self.directives)
        for word in words:
            if not str(word).isprintable():
                raise ValueError(f"The SLURM option {word!r} must be one line of text.")

    def job_script(self) -> str:
        """Return the script that each worker is submitted with."""
        with self._cluster() as cluster:
            return cluster.job_script()

    @contextmanager
    def client(self) -> Iterator[Any]:
        """Keep up to `workers` jobs in the queue while there is work, replacing those that end."""
        if shutil.which("sbatch") is None:
            raise ValueError("There is no sbatch here. To fit on this machine, remove [slurm].")
        with self._cluster() as cluster:
            cluster.adapt(minimum_jobs=1, maximum_jobs=self.workers)
            with cluster.get_client() as client:
                yield client

    def _cluster(self) -> Any:
        try:
            from dask_jobqueue import SLURMCluster
        except ModuleNotFoundError as error:
            raise ValueError("A cluster needs Dask: pip install 'hullfit[cluster]'.") from error
        kind = f"{self.gpu}:" if isinstance(self.gpu, str) else ""
        return SLURMCluster(
            # Dask gives a worker a thread for each of its `cores`, and each thread runs one fit.
            cores=ACCELERATOR_LANES if self.gpu else self.cores,
            job_cpu=self.cores,
            processes=1,
            memory=str(self.memory),
            walltime=str(self.walltime),
            queue=self.queue,
            account=self.account,
            interface=self.interface,
            job_name="hullfit",
            job_script_prologue=list(self.prologue),
            job_extra_directives=[*[f"--gres=gpu:{kind}1"] * bool(self.gpu), *self.directives],
            scheduler_options={"dashboard_address": None},
        )
