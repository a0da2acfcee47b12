"""Fitting many models into a directory, so that a rerun does only what is left."""

import hashlib
import logging
from collections import deque
from collections.abc import Hashable, Mapping
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from hullfit.batch import workers
from hullfit.batch.folder import Folder
from hullfit.batch.processes import worthwhile
from hullfit.batch.work import FAILED, Job, Outcome
from hullfit.data.options import MAX_SEED, require_choice, require_count, require_seed
from hullfit.display import label_text
from hullfit.progress import progress_bar
from hullfit.splitting import CORES
from hullfit.stochastic.checkpoint import fingerprint
from hullfit.stochastic.model import Model
from hullfit.stochastic.run import checked_plan

MAX_LANES = 1024

_COLUMNS = ["status", "skipped", "mean_inefficiency", "rhat", "ess", "sampler", "seconds", "cause"]

logger = logging.getLogger(__name__)


def fit_many(
    models: Mapping[Any, Model | ValueError],
    directory: str | PathLike[str],
    client: Any = None,
    *,
    seed: int = 0,
    progress: bool = True,
    lanes: int | None = None,
    processes: int | None = None,
    checkpoint_seconds: float = 300.0,
    **options: Any,
) -> pd.DataFrame:
    """Fit each model into `directory/NAME.nc`, here or on a Dask `client`, and return a summary.

    A file that holds a fit of the same data, specification and options is `skipped`. A fit's
    `status` is "finished", "not converged" or "failed"; the last two have a `cause`, and stop no
    other fit. Its seed comes from its name and `seed`. Long fits save their progress every
    `checkpoint_seconds`. A worker runs `lanes` fits as one vectorised program: by default one on a
    CPU, and many on a GPU. Without a client, a large batch on a CPU runs in several `processes`.
    The other options are those of a model's `fit`.
    """
    _require_valid(models, client, seed, lanes, checkpoint_seconds)
    if processes is not None:
        require_count("processes", processes, 1, CORES if client is None else 1)
    for option in options:
        require_choice("option", option, signature(checked_plan).parameters)
    plan, names = checked_plan(**options), [label_text(name) for name in models]
    folder, rows, jobs = Folder(Path(directory), names), {}, []

    def settle(name: str, outcome: Outcome) -> None:
        rows[name] = row = dict(outcome.row or {}, skipped=False)
        if row["status"] == FAILED:
            folder.keep_failure(name, outcome.content.decode())
        else:
            folder.keep_fit(name, outcome.content)
        cause = f". {row['cause']}" if "cause" in row else ""
        logger.info("%d of %d: %r %s%s", len(rows), len(names), name, row["status"], cause)

    for name, model in zip(names, models.values(), strict=True):
        if isinstance(model, ValueError):
            settle(name, Outcome.failure(model))
            continue
        own_seed = seed_of(name, seed)
        mark, note = fingerprint(model, plan, own_seed), folder.note(name)
        if note.get("fingerprint") == mark:
            rows[name] = dict(note, skipped=True)
        else:
            jobs.append(Job(name, model, plan, own_seed, mark, 1, checkpoint_seconds))
    logger.info("%d of %d fits are left to do", len(jobs), len(names))

    width = lanes or (workers.usual_lanes(client) if jobs else 1)
    processes = processes or (worthwhile(len(jobs)) if client is None and width == 1 else 1)
    # Models of one shape run together, so that they share programs and lanes.
    waiting = deque(
        job._replace(lanes=width, checkpoint=folder.checkpoint(job.name))
        for job in sorted(jobs, key=lambda job: job.model.data.quantities.shape[::-1])
    )
    with progress_bar("Fits", len(names), progress, initial=len(rows)) as bar:
        for job, outcome in workers.outcomes(waiting, client, processes):
            if outcome.row is None:
                folder.keep_checkpoint(job.name, outcome.content)
                waiting.appendleft(job._replace(checkpoint=outcome.content))
            else:
                settle(job.name, outcome)
                bar.update()

    summary = pd.DataFrame([rows[name] for name in names], columns=_COLUMNS)
    summary["file"] = [None if rows[x]["status"] == FAILED else str(folder.path(x)) for x in names]
    return summary.set_axis(pd.Index(list(models), name="name", tupleize_cols=False))


def seed_of(name: str, seed: int) -> int:
    """Return the seed of a named fit's chains."""
    digest = hashlib.sha256(f"{seed} {name}".encode(errors="replace")).digest()
    return int.from_bytes(digest) % MAX_SEED


def _require_valid(
    models: Mapping[Hashable, Any], client: Any, seed: int, lanes: int | None, seconds: float
) -> None:
    if not isinstance(models, Mapping):
        raise ValueError('fit_many takes models under names of your own: {"name": model, ...}.')
    for name, model in models.items():
        if not isinstance(model, Model | ValueError):
            raise ValueError(
                f"{name!r} is a {type(model).__name__}, not a model such as StochasticHull(data)."
            )
    if client is not None and not hasattr(client, "submit"):
        raise ValueError(f"client must be a Dask Client(cluster), not a {type(client).__name__}.")
    require_seed(seed)
    require_count("lanes", 1 if lanes is None else lanes, 1, MAX_LANES)
    if not seconds >= 0:
        raise ValueError(f"checkpoint_seconds cannot be {seconds}.")
