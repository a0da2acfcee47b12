"""The files of a batch: for each name a fit, or the cause of its failure, or a checkpoint."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hullfit.files import clear_scratch, write_bytes
from hullfit.stochastic import storage

_UNSAFE = re.compile(r"[^\w .,=()+-]|^[. ]")
# File systems allow 255 bytes, and the longest suffix needs some.
_MOST_BYTES = 200
_FIT, _FAILURE, _CHECKPOINT, _OLD = ".nc", ".failed", ".checkpoint", ".nc.old"


def file_stem(name: str) -> str:
    """Return a file name that is unlike any other name's, and that cannot leave its folder.

    >>> file_stem("../Côte d'Ivoire")
    '%2E.%2FCôte d%27Ivoire'
    """
    stem = _UNSAFE.sub(lambda x: "%" + x[0].encode(errors="replace").hex("%").upper(), name)
    if len(stem.encode()) <= _MOST_BYTES:
        return stem
    digest = hashlib.sha256(stem.encode()).hexdigest()[:16]
    return f"{stem.encode()[: _MOST_BYTES - 17].decode(errors='ignore')}~{digest}"


class Folder:
    """A directory, made ready for some names."""

    def __init__(self, directory: Path, names: Iterable[str]) -> None:
        self._directory, seen = directory, dict[str, str]()
        for name in names:
            folded = unicodedata.normalize("NFC", file_stem(name)).casefold()
            if not name or folded in seen:
                twin = f" and {seen[folded]!r} would share a file" if name else " is empty"
                raise ValueError(f"The name {name!r}{twin}. Give each fit a name of its own.")
            seen[folded] = name
        if directory.exists() and not directory.is_dir():
            raise ValueError(f"{directory} is a file. Name a folder for the fits.")
        directory.mkdir(parents=True, exist_ok=True)
        suffixes = (_FIT, _FAILURE, _CHECKPOINT)
        clear_scratch(directory, (file_stem(x) + end for x in seen.values() for end in suffixes))

    def path(self, name: str, suffix: str = _FIT) -> Path:
        """Return where a name's fit is kept."""
        return self._directory / (file_stem(name) + suffix)

    def note(self, name: str) -> Mapping[str, Any]:
        """Return what a batch noted in a name's file, or nothing if no batch wrote it whole."""
        return storage.read_note(self.path(name))

    def checkpoint(self, name: str) -> bytes | None:
        """Return the progress of an unfinished fit."""
        path = self.path(name, _CHECKPOINT)
        return path.read_bytes() if path.is_file() else None

    def keep_checkpoint(self, name: str, content: bytes) -> None:
        """Save the progress of an unfinished fit."""
        write_bytes(self.path(name, _CHECKPOINT), content)

    def keep_fit(self, name: str, content: bytes) -> None:
        """Save a fit. It replaces a batch's earlier one; any other file there is set aside."""
        if not self.note(name):
            self._set_aside(name)
        write_bytes(self.path(name), content)
        for suffix in (_FAILURE, _CHECKPOINT):
            self.path(name, suffix).unlink(missing_ok=True)

    def keep_failure(self, name: str, report: str) -> None:
        """Save a failure's cause, and set aside an earlier fit, which could pass for this one."""
        self._set_aside(name)
        write_bytes(self.path(name, _FAILURE), report.encode(errors="replace"))

    def _set_aside(self, name: str) -> None:
        if self.path(name).is_file():
            self.path(name).replace(self.path(name, _OLD))
