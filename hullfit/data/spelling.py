"""Turning a file's cells into labels and numbers. What could be read in two ways is refused."""

import unicodedata
import warnings
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from hullfit.data.columns import Columns
from hullfit.data.options import require_choice
from hullfit.data.reading import Cells

# How R, Stata, pandas and spreadsheets write a number that is missing.
_MISSING = {"NA", "N/A", "n/a", "#N/A", "."}
_NUMERAL = r"[+-]?[0-9.,]+(?:[eE][+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:[.,][0-9]{3})+"
_WHOLE = r"0|-?[1-9][0-9]{0,17}"
_MARKS_REMEDY = (
    "Name the decimal mark with decimal= (--decimal), or the mark that groups digits with "
    "thousands= (--thousands)."
)


class Marks(NamedTuple):
    """The marks in a file's numbers, where the user has named them."""

    decimal: str | None
    thousands: str | None


def spelt_out(
    cells: Cells, columns: Columns, categories: Collection[str], marks: Marks
) -> pd.DataFrame:
    """Return the table without its empty rows. Cells that are no numbers are left as text."""
    for name in categories:
        require_choice("categorical column", name, columns.context)
    frame = cells.frame.apply(_trimmed).dropna(how="all").reset_index(drop=True)
    numeric = [name for name in frame if name not in (*columns.labels, *categories)]
    marks = marks._replace(thousands=unicodedata.normalize("NFKC", marks.thousands or ""))
    marks = _settled(marks, frame[numeric], cells.separator)
    for name in frame:
        column = frame[name]
        frame[name] = _as_numbers(column, marks) if name in numeric else _as_labels(column)
    if columns.period is not None:
        frame[columns.period] = _in_order_of_dates(frame[columns.period])
    return frame.astype(dict.fromkeys(categories, "category"))


def _trimmed(cells: pd.Series) -> pd.Series:
    if not pd.api.types.is_string_dtype(cells.dtype):
        return cells
    return cells.map(lambda x: x.strip() or None if isinstance(x, str) else x).infer_objects()


def _texts(cells: pd.Series) -> pd.Series:
    if cells.dtype == object:
        return cells.loc[[isinstance(cell, str) for cell in cells]].astype("str")
    return cells.dropna() if isinstance(cells.dtype, pd.StringDtype) else pd.Series(dtype="str")


def _settled(marks: Marks, numbers: pd.DataFrame, separator: str | None) -> Marks:
    """Unless the user says otherwise, a comma or a point in a number is its decimal mark."""
    require_choice("decimal mark", marks.decimal, (None, ".", ","))
    if marks.decimal or marks.thousands in (".", ","):
        if marks.decimal == marks.thousands:
            raise ValueError("decimal and thousands must be different marks.")
        return marks._replace(decimal=marks.decimal or {".": ",", ",": "."}[str(marks.thousands)])
    texts = pd.concat({name: _texts(cells) for name, cells in numbers.items()})
    if marks.thousands:
        texts = texts.str.normalize("NFKC").str.replace(marks.thousands, "")
    texts = texts[texts.str.fullmatch(_NUMERAL) & (texts != ".")]
    commas, points = (texts[texts.str.contains(mark, regex=False)] for mark in ",.")
    if len(commas) and len(points):
        raise ValueError(
            f"Numbers have both commas and points: {_example(commas)} and {_example(points)}. "
            "Name the mark that groups digits with thousands= (--thousands)."
        )
    # Semicolons come from the countries in which a point groups digits.
    mark, doubtful = (".", points) if separator == ";" and len(points) else (",", commas)
    if len(doubtful) and doubtful.str.fullmatch(_GROUPED).all():
        raise ValueError(
            f"The {mark!r} of {_example(doubtful)} could be a decimal mark or could group digits. "
            + _MARKS_REMEDY
        )
    return marks._replace(decimal="," if len(commas) else ".")


def _example(texts: pd.Series) -> str:
    return f"{texts.iloc[0]!r} in column {texts.index[0][0]!r}"


def _as_numbers(cells: pd.Series, marks: Marks) -> pd.Series:
    def convert(cell: object) -> object:
        if not isinstance(cell, str) or cell in _MISSING:
            return cell
        # Spreadsheets group digits with spaces that do not break.
        digits = unicodedata.normalize("NFKC", cell).replace(marks.thousands or "", "")
        try:
            number = float(digits.replace(str(marks.decimal), "."))
        except ValueError:
            return cell
        # Beside decimal commas a point groups digits, so 1.234 must not pass as a fraction.
        return f"{cell} (with a point)" if marks.decimal == "," and "." in digits else number

    found = cells.map(convert) if len(_texts(cells)) else cells
    # Among words, NA is a word too.
    known = found.mask(found.isin(_MISSING)).infer_objects()
    return known if known.dtype.kind == "f" else found


def _as_labels(cells: pd.Series) -> pd.Series:
    """Make integers of labels only where no spelling is lost."""
    text = cells.dropna().astype(str)
    if cells.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    if text.str.fullmatch(_WHOLE).all():
        return text.astype("int64" if len(text) == len(cells) else "Int64").reindex(cells.index)
    return cells


def _in_order_of_dates(periods: pd.Series) -> pd.Series:
    """Order dates that end with their year, which would not sort as text."""
    labels = _texts(periods).drop_duplicates()
    if labels.empty or not labels.str.fullmatch(r"(\w{1,2}\W\w+|\w*[^\W\d])\W+\d{2,4}").all():
        return periods
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        readings = [pd.to_datetime(labels, dayfirst=x, errors="coerce") for x in (True, False)]
    orders = {tuple(labels.iloc[dates.argsort()]) for dates in readings if dates.notna().all()}
    if len(orders) > 1:
        raise ValueError(
            f"Dates such as {labels.iloc[0]!r} in column {periods.name!r} fall in another order if "
            "the day comes first than if the month does. Write them as year-month-day."
        )
    return periods.astype(pd.CategoricalDtype(orders.pop(), ordered=True)) if orders else periods
