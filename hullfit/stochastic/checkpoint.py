"""Saving the progress of a fit, and telling whether saved work is of the same fit."""

from __future__ import annotations

import hashlib
import io
import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import jax
import numpy as np

from hullfit.data.archive import Arrays, data_to_arrays
from hullfit.files import require_destination, write_bytes
from hullfit.inference.chains import DRAWS_STRUCTURE
from hullfit.inference.journal import Journal
from hullfit.inference.sampling import Plan
from hullfit.stochastic import storage

if TYPE_CHECKING:
    from hullfit.stochastic.model import Model

FILE_SECONDS = 60.0

_PILOT = "pilot "


def fingerprint(model: Model, plan: Plan, seed: int) -> str:
    """Return a digest of all that a user chooses in a fit: data, specification and options."""
    layout, columns = data_to_arrays(model.data)
    options = [plan.kernel.name, plan.kernel.steps, *map(int, plan[1:5]), int(seed)]
    digest = hashlib.sha256(json.dumps([layout, model.specification, options]).encode())
    for values in columns.values():
        digest.update(np.asarray(values).tobytes())
    # The specification has only the name of a prior whose class is the user's own. NumPyro lists
    # a distribution's numbers in an order that changes from process to process.
    for prior in model.priors.values():
        numbers = (np.asarray(x, float) for x in jax.tree.leaves(prior) if not isinstance(x, str))
        digest.update(b"".join(sorted(x.tobytes() for x in numbers)))
    return digest.hexdigest()


def resumable(content: bytes | None, fingerprint: str) -> Arrays | None:
    """Return a checkpoint's arrays, if it is whole and from this fit and these library versions."""
    try:
        with np.load(io.BytesIO(content or b"")) as file:
            return dict(file) if file["mark"] == _mark(fingerprint) else None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        return None


class Checkpoint:
    """Fit its `model` with its `journal`, and `keep` gets the progress every so many seconds."""

    def __init__(
        self,
        model: Model,
        fingerprint: str,
        resumed: Mapping[str, Any] | None,
        keep: Callable[[bytes], None],
        seconds: float,
    ) -> None:
        self._fingerprint, self._keep, self._seconds = fingerprint, keep, seconds
        self._start, self._due = time.perf_counter(), np.inf
        self.model, self.earlier_seconds, entries = model, 0.0, []
        if resumed is not None:
            # Pieces depend on rounding errors, so another machine would find slightly other ones.
            pilot = {k.removeprefix(_PILOT): x for k, x in resumed.items() if k.startswith(_PILOT)}
            self.model = model.variant(pilot=storage.pilot_of(str(resumed["kind"]), pilot))
            self.earlier_seconds, parts = float(resumed["seconds"]), DRAWS_STRUCTURE.num_leaves
            entries = [
                DRAWS_STRUCTURE.unflatten(resumed[f"{entry} {k}"] for k in range(parts))
                for entry in range(resumed["entries"])
            ]
        self.journal = Journal(entries, self._keep_if_due)

    def _keep_if_due(self) -> None:
        # The clock starts with the first new steps, so compiling and replaying cannot use it up.
        now = time.perf_counter()
        if now >= self._due:
            self._keep(self._content())
            self._due = np.inf
        self._due = min(self._due, now + self._seconds)

    def _content(self) -> bytes:
        kind, pilot = storage.pilot_parts(self.model.pilot)
        arrays: dict[str, Any] = {_PILOT + name: x for name, x in pilot.items()}
        for number, entry in enumerate(self.journal.entries):
            arrays |= {f"{number} {k}": x for k, x in enumerate(jax.tree.leaves(entry))}
        arrays["seconds"] = self.earlier_seconds + time.perf_counter() - self._start
        file, count = io.BytesIO(), len(self.journal.entries)
        np.savez(file, mark=_mark(self._fingerprint), kind=kind, entries=count, **arrays)
        return file.getvalue()


@contextmanager
def kept_in(path: Path, model: Model, fingerprint: str) -> Iterator[Checkpoint]:
    """Keep a fit's progress in a file, until the block ends without an error."""
    require_destination(path)
    resumed = resumable(path.read_bytes(), fingerprint) if path.exists() else None
    if path.exists() and resumed is None:
        raise ValueError(
            f"{path} is not a checkpoint of this model with these options and library versions. "
            "Remove it, or name another file."
        )
    yield Checkpoint(model, fingerprint, resumed, partial(write_bytes, path), FILE_SECONDS)
    path.unlink(missing_ok=True)


def _mark(fingerprint: str) -> str:
    return json.dumps([fingerprint, storage.library_versions()])
