"""Getting the named columns out of a file, as they were saved."""

import csv
import re
import struct
import textwrap
import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hullfit.data.options import require_count
from hullfit.data.validation import MAX_ROWS, require_rows

_SEPARATORS = ",;\t| "
_HEADER_ROWS = 100
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_UNCONVERTED = {"header": None, "dtype": object, "na_filter": False, "nrows": MAX_ROWS + 2}
_TEXT_REMEDY = (
    "If the columns are not split as they should be, pass separator= (--separator); if the header "
    "is further down, skip_rows= (--skip-rows)."
)


class Layout(NamedTuple):
    """Where a file keeps its table."""

    separator: str | None
    skip_rows: int
    encoding: str
    sheet: str | int


class Cells(NamedTuple):
    """Columns under the caller's spelling, and the separator if they came from text."""

    frame: pd.DataFrame
    separator: str | None = None


def read_cells(path: Path, names: Sequence[str], layout: Layout) -> Cells:
    """Read a file by its suffix. Text stays text, so that labels such as 007 and NA are kept."""
    require_count("skip_rows", layout.skip_rows, 0, MAX_ROWS)
    if not path.stat().st_size and path.is_file():
        raise ValueError(f"{path} is empty.")
    readers = dict.fromkeys(_WORKBOOKS, _workbook) | {".parquet": _parquet, ".dta": _stata}
    return readers.get(path.suffix.lower(), _text)(path, names, layout)


def _text(path: Path, names: Sequence[str], layout: Layout) -> Cells:
    separators = [layout.separator.replace("\\t", "\t")] if layout.separator else list(_SEPARATORS)
    try:
        with path.open(encoding=layout.encoding) as file:
            top = islice(file, layout.skip_rows, layout.skip_rows + _HEADER_ROWS)
            lines = [line.removeprefix("\ufeff") for line in top]
            rows = {
                (number, separator): row
                for separator in separators
                for number, row in _split(lines, separator)
            }
            above, separator = _header(rows, names, _TEXT_REMEDY)
            file.seek(0)
            deque(islice(file, layout.skip_rows + above), maxlen=0)
            options = {"sep": separator, "engine": "c" if len(separator) == 1 else "python"}
            cells = pd.read_csv(file, skipinitialspace=True, **options, **_UNCONVERTED)
    except (UnicodeError, LookupError) as error:
        raise ValueError(
            f"{path} is not {layout.encoding} text ({error}). Save it as CSV UTF-8 or xlsx, or "
            "pass encoding= (--encoding), such as cp1252 or utf-16."
        ) from error
    except (csv.Error, re.error, pd.errors.ParserError) as error:
        raise ValueError(
            f"{path} is not a table: {str(error).strip()}. Lines count from the header. A cell "
            "that holds the separator must be in quotes."
        ) from error
    return Cells(_named(cells.iloc[1:], cells.iloc[0], names), separator)


def _workbook(path: Path, names: Sequence[str], layout: Layout) -> Cells:
    from python_calamine import CalamineError

    try:
        with pd.ExcelFile(path, engine="calamine") as book:
            cells = pd.read_excel(book, layout.sheet, skiprows=layout.skip_rows, **_UNCONVERTED)
            sheets = ", ".join(map(str, book.sheet_names))
    except CalamineError as error:
        raise ValueError(f"{path} is not a workbook ({error}). Save it again as one.") from error
    remedy = f"For another of the sheets ({sheets}), pass sheet= (--sheet)."
    above = _header(dict(enumerate(cells.head(_HEADER_ROWS).to_numpy())), names, remedy)
    return Cells(_named(cells.iloc[above + 1 :], cells.iloc[above], names))


def _parquet(path: Path, names: Sequence[str], _: Layout) -> Cells:
    from pyarrow import ArrowInvalid, parquet

    try:
        with parquet.ParquetFile(path) as file:
            require_rows(file.metadata.num_rows)
            frame = file.read().to_pandas()
    except ArrowInvalid as error:
        raise ValueError(f"{path} is not a Parquet file: {error}") from error
    labels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(labels) if labels else frame
    return Cells(_named(frame, frame.columns, names))


def _stata(path: Path, names: Sequence[str], _: Layout) -> Cells:
    try:
        with pd.read_stata(path, order_categoricals=False, iterator=True) as file:
            frame = file.read(MAX_ROWS + 1)
    except (ValueError, StopIteration, struct.error) as error:
        raise ValueError(f"{path} cannot be read as a Stata table: {error}") from error
    return Cells(_named(frame, frame.columns, names))


def _split(lines: list[str], separator: str) -> Iterable[tuple[int, list[str]]]:
    """Yield each row with the number of lines above it. A quoted cell may span several."""
    if len(separator) > 1:
        yield from enumerate(re.split(separator, line.strip()) for line in lines)
        return
    reader, above = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for row in reader:
        yield above, row
        above = reader.line_num


def _header[K](rows: dict[K, Any], names: Sequence[str], remedy: str) -> K:
    """Return the key of the first row that holds every name."""
    wanted = set(map(_folded, names))
    held = {key: (len(wanted & set(map(_folded, row))), len(row)) for key, row in rows.items()}
    if not held:
        raise ValueError(f"There is no table here. {remedy}")
    whole = (key for key in rows if held[key][0] == len(wanted))
    best = next(whole, max(held, key=held.__getitem__))
    for name in names:
        _position(name, rows[best], f" {remedy}")
    return best


def _named(body: pd.DataFrame, header: Iterable[object], names: Sequence[str]) -> pd.DataFrame:
    require_rows(len(body))
    return body.iloc[:, [_position(name, header) for name in names]].set_axis(names, axis=1)


def _position(name: str, header: Iterable[object], remedy: str = "") -> int:
    titles = [str(title).strip() if pd.notna(title) else "" for title in header]
    matches = [k for k, title in enumerate(titles) if title == name] or [
        k for k, title in enumerate(titles) if _folded(title) == _folded(name)
    ]
    if not matches:
        listed = textwrap.shorten(", ".join(filter(None, titles)), 1000)
        raise ValueError(f"There is no column {name!r}. The header reads: {listed}.{remedy}")
    if len(matches) > 1:
        raise ValueError(f"{len(matches)} columns are called {name!r}. Rename all but one.")
    return matches[0]


def _folded(title: object) -> str:
    """Ignore letter case, spacing, and the ways in which one letter can be encoded."""
    return " ".join(unicodedata.normalize("NFKC", str(title)).casefold().split())
