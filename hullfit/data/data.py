"""Labelled, validated observations of inputs and outputs."""

import copy
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from hullfit.data import validation
from hullfit.data.arrays import Flags, Floats
from hullfit.data.columns import Columns, Names, as_names
from hullfit.data.options import ORIENTATIONS, choose
from hullfit.data.reading import Layout, read_cells
from hullfit.data.spelling import Marks, spelt_out


class Data:
    """Observations of units that turn inputs into outputs.

    `unit` and `period` label the rows; without them the frame's index does. `context` holds
    conditions that units do not choose. Prices follow the order of their quantities. `fixed`
    variables shape the frontier but do not move towards it and carry no slack.
    `drop_missing=True` drops rows with an empty cell, which are otherwise refused.

    >>> frame = pd.DataFrame({"farm": ["A", "B"], "land": [2, 4], "milk": [1, 4]})
    >>> Data(frame, inputs=["land"], outputs=["milk"], unit="farm")
    Data: 2 observations, labelled by farm
      inputs: land
      outputs: milk
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        inputs: Names,
        outputs: Names,
        *,
        context: Names | None = None,
        unit: str | None = None,
        period: str | None = None,
        input_prices: Names | None = None,
        output_prices: Names | None = None,
        fixed: Names | None = None,
        drop_missing: bool = False,
    ) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise ValueError(
                f"Data takes a pandas DataFrame, not {type(frame).__name__}. "
                "For a file, use Data.read."
            )
        roles = (inputs, outputs, context, input_prices, output_prices, fixed)
        self._columns = Columns(*map(as_names, roles), unit=unit, period=period)  # type: ignore[misc, arg-type]
        self._frame = validation.clean(frame, self._columns, drop_missing)

    @classmethod
    def read(
        cls,
        path: str | PathLike[str],
        inputs: Names,
        outputs: Names,
        *,
        context: Names | None = None,
        unit: str | None = None,
        period: str | None = None,
        input_prices: Names | None = None,
        output_prices: Names | None = None,
        fixed: Names | None = None,
        drop_missing: bool = False,
        categories: Names | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        thousands: str | None = None,
        skip_rows: int = 0,
        encoding: str = "utf-8-sig",
        sheet: str | int = 0,
    ) -> Self:
        """Read delimited text, a workbook, or a Parquet or Stata file.

        The header is the first row that holds the named columns, whatever their letter case.
        `categories` names context columns whose numbers are codes. A file needs the other options
        only where it is ambiguous, and then the error says which.
        """
        roles = (inputs, outputs, context, input_prices, output_prices, fixed)
        columns = Columns(*map(as_names, roles), unit=unit, period=period)  # type: ignore[misc, arg-type]
        cells = read_cells(Path(path), columns.used, Layout(separator, skip_rows, encoding, sheet))
        frame = spelt_out(cells, columns, as_names(categories), Marks(decimal, thousands))
        return cls(frame, **vars(columns), drop_missing=drop_missing)

    @property
    def columns(self) -> Columns:
        """The column names, by role."""
        return self._columns

    @property
    def roles(self) -> dict[str, str]:
        """The names of the measured columns, as text, by role."""
        return {
            role.replace("_", " "): ", ".join(map(str, names))
            for role, names in vars(self._columns).items()
            if isinstance(names, tuple) and names
        }

    @property
    def variable_roles(self) -> dict[str, str]:
        """The part of `roles` that every frontier uses."""
        return {k: names for k, names in self.roles.items() if k in ("inputs", "outputs", "fixed")}

    @property
    def index(self) -> pd.Index:
        """The rows' labels, which index every table of results."""
        return self._frame.index.copy()

    @property
    def frame(self) -> pd.DataFrame:
        """A copy of the measured columns, indexed by the labels."""
        return self._frame.copy(deep=False)

    @property
    def inputs(self) -> pd.DataFrame:
        """The input quantities."""
        return self._frame[list(self._columns.inputs)]

    @property
    def outputs(self) -> pd.DataFrame:
        """The output quantities."""
        return self._frame[list(self._columns.outputs)]

    @property
    def context(self) -> pd.DataFrame:
        """The context columns."""
        return self._frame[list(self._columns.context)]

    @property
    def quantities(self) -> pd.DataFrame:
        """Inputs, then outputs."""
        return self._frame[list(self._columns.variables)]

    @property
    def signs(self) -> Floats:
        """+1 for each input and -1 for each output."""
        return np.repeat([1.0, -1.0], [len(self._columns.inputs), len(self._columns.outputs)])

    @property
    def free(self) -> Flags:
        """Flag the variables that are not fixed."""
        return np.array([name not in self._columns.fixed for name in self._columns.variables])

    def quantities_like(self, other: "Data") -> pd.DataFrame:
        """Return the quantities in the order of other data, which must name the same variables."""
        for side in ("inputs", "outputs"):
            mine, theirs = getattr(self._columns, side), getattr(other.columns, side)
            if set(mine) != set(theirs):
                raise ValueError(
                    f"The {side} differ: {', '.join(map(str, mine))} against "
                    f"{', '.join(map(str, theirs))}. Give both sets of data the same {side}."
                )
        return self._frame[list(other.columns.variables)]

    def rows(self, kept: Flags) -> Self:
        """Return the flagged observations."""
        return self._like(self._frame[kept])

    def with_quantities(self, quantities: Floats) -> Self:
        """Return the same observations with other inputs and outputs, which are not checked."""
        frame = self._frame.copy()
        frame[list(self._columns.variables)] = quantities
        return self._like(frame)

    def _like(self, frame: pd.DataFrame) -> Self:
        other = copy.copy(self)
        other._frame = frame
        return other

    def moving(self, orientation: str) -> Flags:
        """Flag the variables that move towards the frontier under an orientation."""
        sides = choose("orientation", orientation, ORIENTATIONS)
        moving = np.where(self.signs > 0, sides.moves_inputs, sides.moves_outputs) & self.free
        if not moving.any():
            raise ValueError(
                f"Nothing can move under orientation {orientation!r}: those variables are all "
                "fixed. Free one, or choose another orientation."
            )
        return moving

    def __len__(self) -> int:
        return len(self._frame)

    def __repr__(self) -> str:
        labels = " and ".join(map(str, self._columns.labels))
        title = f"Data: {len(self):,} observations" + (f", labelled by {labels}" if labels else "")
        return "\n".join([title, *(f"  {role}: {names}" for role, names in self.roles.items())])


def require_data(value: object) -> None:
    """Refuse anything but `Data`, such as the frame that it is made from."""
    if not isinstance(value, Data):
        raise ValueError(
            f"Expected hullfit.Data, not {type(value).__name__}. "
            "Name the columns first: Data(frame, inputs=[...], outputs=[...])."
        )
