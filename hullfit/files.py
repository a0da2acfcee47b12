"""Writing files whole or not at all."""

import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def require_destination(path: Path) -> None:
    """Refuse a path that cannot become a file."""
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if path.exists() and not path.is_file():
        raise ValueError(f"Cannot write {path}: it is not a regular file. Name a file.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is completely written."""
    require_destination(path)
    path = path.resolve()
    with TemporaryDirectory(prefix=_scratch_prefix(path.name), dir=path.parent) as folder:
        scratch = Path(folder) / "partial"
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def clear_scratch(folder: Path, names: Iterable[str]) -> None:
    """Remove what a killed process left while it was writing files of these names."""
    prefixes = set(map(_scratch_prefix, names))
    for path in folder.glob(".hullfit-*"):
        if path.name[: len(_scratch_prefix(""))] in prefixes:
            shutil.rmtree(path)


def _scratch_prefix(name: str) -> str:
    return f".hullfit-{zlib.crc32(os.fsencode(name)):08x}-"
