"""The options that name a file of data, and its columns' roles."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import hullfit as hf
from hullfit.cli.command import names, panel

_role, _reading = panel("Columns"), panel("Reading the file")
_LISTS = ("inputs", "outputs", "fixed", "context", "categories", "input_prices", "output_prices")


@dataclass(frozen=True)
class Source:
    """The arguments of `Data.read`."""

    file: Annotated[Path, Argument(help="CSV, TSV, a workbook, Parquet or Stata.")]
    inputs: Annotated[str, _role("Input columns, separated by commas. Required.")] = ""
    outputs: Annotated[str, _role("Output columns, separated by commas. Required.")] = ""
    unit: Annotated[str | None, _role("Column that names the units.")] = None
    period: Annotated[str | None, _role("Column that names the periods.")] = None
    fixed: Annotated[str, _role("Inputs or outputs that cannot move.")] = ""
    context: Annotated[str, _role("Determinants of slack, or of directions.")] = ""
    categories: Annotated[str, _role("Those of the context whose numbers are codes.")] = ""
    input_prices: Annotated[str, _role("A column for each input.")] = ""
    output_prices: Annotated[str, _role("A column for each output.")] = ""
    drop_missing: Annotated[bool, _reading("Drop rows with an empty cell.", "--drop-missing")] = (
        False
    )
    separator: Annotated[str | None, _reading("Column separator.")] = None
    decimal: Annotated[str | None, _reading("Decimal mark.")] = None
    thousands: Annotated[str | None, _reading("Mark that groups digits.")] = None
    skip_rows: Annotated[int, _reading("Rows to ignore at the top.")] = 0
    encoding: Annotated[str, _reading("Text encoding.")] = "utf-8-sig"
    sheet: Annotated[str | None, _reading("Sheet, if not the first.")] = None

    @cached_property
    def data(self) -> Any:
        """The file's data."""
        return self.read(self.file)

    def read(self, path: Path) -> Any:
        """Read this file, or another like it."""
        if not (self.inputs and self.outputs):
            raise ValueError("Name the columns, as in --inputs land,labour --outputs milk.")
        options = {name: x for name, x in asdict(self).items() if name != "file"}
        options |= {name: names(options[name]) for name in _LISTS} | {"sheet": self.sheet or 0}
        return hf.Data.read(path, **options)
