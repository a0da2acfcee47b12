"""Exporting tables to CSV, xlsx and LaTeX, in which users' text stays text."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from hullfit.files import replacing

# A spreadsheet that opens a CSV file runs a cell that starts with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export(table: Any, path: str | PathLike[str]) -> None:
    """Write a DataFrame, a Series or a result's `table`, with its labels, whole or not at all.

    A name that ends in .xlsx gives a workbook, .tex a LaTeX tabular with three decimals and
    booktabs' rules, .tsv text with tabs, and any other CSV in UTF-8.
    """
    table = table if isinstance(table, pd.DataFrame | pd.Series) else getattr(table, "table", table)
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise ValueError(f"export takes a table or a result, not {type(table).__name__}.")
    suffix = Path(path).suffix.lower()
    with replacing(Path(path)) as scratch:
        if suffix == ".xlsx":
            _write_workbook(_flat(table), scratch)
        elif suffix == ".tex":
            scratch.write_text(_latex(_flat(table)), "utf-8")
        else:
            scratch.write_text(csv_text(table, "\t" if suffix == ".tsv" else ","), "utf-8")


def csv_text(table: pd.DataFrame | pd.Series, separator: str = ",") -> str:
    """Return a table with its labels. An apostrophe goes before text that looks like a formula."""
    cells = _flat(table).rename(columns=_not_a_formula)
    cells = cells.apply(lambda x: x if x.dtype.kind in "biuf" else x.map(_not_a_formula))
    return cells.to_csv(index=False, sep=separator, lineterminator="\n")


def _flat(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Return one row of headings, with the labels as the first columns."""
    frame = pd.DataFrame(table)
    if frame.columns.nlevels > 1:
        frame = frame.set_axis([", ".join(map(str, x)) for x in frame.columns], axis=1)
    return frame.rename_axis(columns=None).reset_index(allow_duplicates=True)


def _not_a_formula(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl.utils.exceptions import IllegalCharacterError

    with path.open("wb") as file, pd.ExcelWriter(file, engine="openpyxl") as writer:
        try:
            table.to_excel(writer, index=False, freeze_panes=(1, 0))
        except IllegalCharacterError as error:
            raise ValueError(
                "A workbook cannot hold labels' control characters. Use CSV."
            ) from error
        for row in writer.book.active:
            for cell in row:
                if isinstance(cell.value, str):
                    cell.data_type = "s"


def _latex(table: pd.DataFrame) -> str:
    """Braces keep a cell that starts with [ or * from joining the line break before it."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"${value:.3f}$" if abs(value) >= 0.001 or not value else f"{value:.1e}"
        return "{" + " ".join(str(value).split()) + "}"

    style = table.style.hide().format(cell, na_rep="--", escape="latex")
    with pd.option_context("styler.render.max_elements", table.size + 1):
        return style.format_index(cell, axis=1, escape="latex").to_latex(hrules=True)
