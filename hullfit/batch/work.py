"""One fit of a batch, as a worker does it. Jobs and outcomes travel whole, so no disk is shared."""

import copy
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self

from hullfit.execution import lanes
from hullfit.inference.sampling import Plan
from hullfit.stochastic import checkpoint, storage
from hullfit.stochastic.checkpoint import Checkpoint
from hullfit.stochastic.model import Model
from hullfit.stochastic.point_estimates import estimate_level

FINISHED, NOT_CONVERGED, FAILED = "finished", "not converged", "failed"


class Job(NamedTuple):
    """A model with how to fit it, and the checkpoint to resume from."""

    name: str
    model: Model
    plan: Plan
    seed: int
    fingerprint: str
    lanes: int
    checkpoint_seconds: float
    checkpoint: bytes | None = None


class Outcome(NamedTuple):
    """A row of the summary, with the fit's file or the failure's report; or only a checkpoint."""

    row: dict[str, Any] | None
    content: bytes

    @classmethod
    def failure(cls, error: BaseException) -> Self:
        """Describe an error."""
        cause = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        report = "".join([cause, "\n\n", *traceback.format_exception(error)])
        return cls({"status": FAILED, "cause": cause}, report.encode(errors="replace"))


class _PausedError(Exception):
    """Unwinds a long fit, so that its checkpoint reaches the driver."""


def work(job: Job) -> Outcome:
    """Fit until done, or until it is time for a checkpoint."""
    try:
        return _fit(job)
    except _PausedError as paused:
        return Outcome(None, paused.args[0])
    except Exception as error:
        return Outcome.failure(error)


def _fit(job: Job) -> Outcome:
    # A copy, so that what fitting caches does not pile up on the caller's models.
    start, model = time.perf_counter(), copy.copy(job.model)
    resumed = checkpoint.resumable(job.checkpoint, job.fingerprint)
    with lanes.joined(job.lanes):
        progress = Checkpoint(model, job.fingerprint, resumed, _pause, job.checkpoint_seconds)
        plan = job.plan._replace(journal=progress.journal)
        fit = progress.model.sampled(plan, job.seed, progress=False)
    run, saved = fit.run, fit.saved
    row = {"sampler": run.sampler, "rhat": run.rhat, "ess": run.ess}
    row["seconds"] = progress.earlier_seconds + time.perf_counter() - start
    if run.converged:
        row |= {"status": FINISHED, "mean_inefficiency": estimate_level(fit.draws)}
    else:
        row |= {"status": NOT_CONVERGED, "cause": run.verdict}
    with TemporaryDirectory() as folder:
        storage.write(Path(folder, "fit"), saved, note=row | {"fingerprint": job.fingerprint})
        return Outcome(row, Path(folder, "fit").read_bytes())


def _pause(content: bytes) -> None:
    raise _PausedError(content)
