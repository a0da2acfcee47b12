"""Every check on a table's contents. Each message names the column, the unit and the remedy."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from hullfit.data.columns import Columns

MAX_ROWS = 5_000_000
# Beyond this ratio a column's smallest value vanishes beside its largest in float64.
MAX_SPAN = 1e15


def clean(frame: pd.DataFrame, columns: Columns, drop_missing: bool) -> pd.DataFrame:
    """Return the measured columns, indexed by their labels, with all quantities in float64."""
    require_rows(len(frame))
    frame = _without_blanks(_used_columns(frame, columns))
    if drop_missing:
        frame = frame.dropna()
    if frame.empty:
        raise ValueError("The table has no rows with data in the named columns.")
    frame = _labelled(frame, columns)
    _refuse_cells(
        frame,
        frame.isna(),
        "is empty",
        "Fill it in, or drop such rows with drop_missing=True (--drop-missing).",
    )
    quantities = list(dict.fromkeys(columns.variables + columns.prices))
    frame[quantities] = _as_numbers(frame[quantities])
    numbers = frame.select_dtypes(float)
    _refuse_cells(numbers, np.isinf(numbers), "is {}", "Use finite numbers only.")
    prices = frame[list(dict.fromkeys(columns.prices))]
    _refuse_cells(prices, prices < 0, "is {}", "Prices cannot be negative.")
    _require_variation(frame[list(columns.context)])
    return frame


def require_rows(count: int) -> None:
    """Refuse a table beyond the limit."""
    if count > MAX_ROWS:
        raise ValueError(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")


def require_non_negative(quantities: pd.DataFrame, model: str) -> None:
    """Refuse negative quantities, which a model of proportional changes cannot move."""
    remedy = f"{model} needs quantities of zero or more: correct the value or drop the unit."
    _refuse_cells(quantities, quantities < 0, "is {}", remedy)


def require_positive(quantities: pd.DataFrame, model: str) -> None:
    """Refuse zeros, which have no log."""
    remedy = (
        f"{model} needs positive quantities: drop the unit, or use the default stochastic hull."
    )
    _refuse_cells(quantities, quantities <= 0, "is {}", remedy)


def require_amounts(amounts: pd.DataFrame, what: str) -> None:
    """Refuse directions, prices or weights that are negative or not finite."""
    is_bad = ~(np.isfinite(amounts) & (amounts >= 0))
    _refuse_cells(amounts, is_bad, f"is {{}} in {what}", "Use finite amounts of zero or more.")


def require_activity(quantities: pd.DataFrame, side: str) -> None:
    """Refuse a unit whose quantities on one side are all zero."""
    idle = (quantities == 0).all(axis=1).to_numpy()
    if idle.any():
        raise ValueError(
            f"Every {side} of {_describe(quantities.index, idle.argmax())} is zero "
            f"({_join(quantities.columns)}). Correct the values or drop the unit."
        )


def require_log_scale(quantities: pd.DataFrame) -> None:
    """Refuse a column with no positive value, or with a span that float64 cannot hold."""
    for name, column in quantities.items():
        positive = column.where(column > 0).to_numpy()
        if np.isnan(positive).all():
            raise ValueError(f"Column {name!r} is zero for every unit. Leave it out.")
        if np.nanmax(positive) / MAX_SPAN > np.nanmin(positive):
            raise ValueError(
                f"Column {name!r} spans more than {MAX_SPAN:g} to one, down to "
                f"{np.nanmin(positive):g} for {_describe(column.index, np.nanargmin(positive))}. "
                "If that stands for zero, write 0."
            )


def _used_columns(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    levels = [name for name in columns.labels if name in frame.index.names and name not in frame]
    if levels:
        frame = frame.reset_index(levels)
    for name in columns.used:
        count = list(frame.columns).count(name)
        if count == 0:
            raise ValueError(f"There is no column {name!r}. Columns: {_join(frame.columns)}.")
        if count > 1:
            raise ValueError(f"{count} columns are called {name!r}. Rename all but one.")
    return frame[list(columns.used)]


def _without_blanks(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.replace(r"^\s*$", np.nan, regex=True)


def _labelled(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    if not columns.labels:
        return frame
    labels = frame[list(columns.labels)]
    remedy = "Label the row, or drop such rows with drop_missing=True (--drop-missing)."
    _refuse_cells(labels, labels.isna(), "is empty", remedy)
    frame = frame.set_index(list(columns.labels), drop=False)[list(columns.measured)]
    repeated = frame.index.duplicated()
    if repeated.any():
        panel = "" if columns.period else ", or name the period column with period= (--period)"
        raise ValueError(
            f"More than one row is labelled {_describe(frame.index, repeated.argmax())}. "
            f"Keep one{panel}."
        )
    return frame


def _as_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    for name, dtype in cells.dtypes.items():
        if dtype.kind in "mMc":
            raise ValueError(f"Column {name!r} holds {dtype} values. Convert it to real numbers.")
    numbers = cells.apply(pd.to_numeric, errors="coerce").astype(float)
    remedy = (
        "Write a number, or empty the cell and pass drop_missing=True (--drop-missing). If a "
        "file's numbers have decimal commas or grouped digits, pass decimal= or thousands= "
        "(--decimal, --thousands)."
    )
    _refuse_cells(cells, numbers.isna(), "is {}, which is not a number", remedy)
    return numbers


def _require_variation(context: pd.DataFrame) -> None:
    for name, distinct in context.nunique().items():
        if distinct == 1 and len(context) > 1:
            raise ValueError(
                f"Context column {name!r} has one value for all units, so it can explain "
                "nothing. Leave it out."
            )


def _refuse_cells(cells: pd.DataFrame, is_bad: pd.DataFrame, fault: str, remedy: str) -> None:
    bad = np.argwhere(is_bad.to_numpy(dtype=bool))
    if len(bad):
        row, column = bad[0]
        others = f" (one of {len(bad):,} such cells)" if len(bad) > 1 else ""
        raise ValueError(
            f"Column {cells.columns[column]!r} of {_describe(cells.index, row)} "
            f"{fault.format(_show(cells.iat[row, column]))}{others}. {remedy}"
        )


def _describe(index: pd.Index, position: int | np.integer) -> str:
    labels = index[position] if index.nlevels > 1 else (index[position],)
    pairs = zip(index.names, labels, strict=True)
    return ", ".join(f"{name or 'row'} {_show(label)}" for name, label in pairs)


def _show(value: object) -> str:
    return repr(str(value)) if isinstance(value, str) else str(value)


def _join(names: Iterable[object]) -> str:
    return ", ".join(map(str, names))
