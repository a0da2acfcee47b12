"""A panel's periods: their order, and how the frontier shifts from one to the next."""

import re
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats, Indices
from hullfit.data.data import Data

MAX_PERIODS = 250

_POOL = "or fit a model to the pooled rows with panel=False (--no-panel)"


class Periods(NamedTuple):
    """The periods in order, and each fitted observation's place in that order."""

    labels: pd.Index
    numbers: Indices

    @classmethod
    def of(cls, data: Data) -> Self:
        """Order numbers, dates and ordered categories as they are, and text by its numbers."""
        periods = data.index.get_level_values(1)
        labels = periods.unique()
        if len(labels) > MAX_PERIODS:
            raise ValueError(
                f"A panel has at most {MAX_PERIODS} periods, and {periods.name!r} has "
                f"{len(labels):,}. Group them, {_POOL}."
            )
        is_text = labels.astype(object).inferred_type in ("string", "mixed-integer")
        if not is_text or getattr(labels, "ordered", False):
            labels = labels.sort_values()
            return cls(labels, labels.get_indexer(periods))
        labels = labels.take(sorted(range(len(labels)), key=lambda k: _natural(labels[k])))
        found = cls(labels, labels.get_indexer(periods))
        found._require_one_order(unit_codes(data))
        return found

    @property
    def changes(self) -> Floats:
        """Rows that add up technical changes into each period's shift from the average frontier."""
        since_first = np.tri(len(self.labels), len(self.labels) - 1, -1)
        return since_first - since_first[self.numbers].mean(axis=0)

    def changes_in(self, data: Data) -> Floats:
        """Return the row of `changes` for each observation. Without periods they are zero."""
        if data.columns.period is None:
            return np.zeros((len(data), len(self.labels) - 1))
        periods = data.index.get_level_values(1)
        numbers = self.labels.get_indexer(periods)
        if (numbers < 0).any():
            raise ValueError(
                f"No frontier was fitted for period {periods[numbers.argmin()]}. Label those rows "
                "with a fitted period, or name no period to use the average frontier."
            )
        return self.changes[numbers]

    def _require_one_order(self, units: Indices) -> None:
        """Refuse text, such as names of months, that the rows keep in some order of their own."""
        rows = np.argsort(units, kind="stable")
        numbers, same = self.numbers[rows], np.diff(units[rows]) == 0
        pairs = set(zip(numbers[:-1][same], numbers[1:][same], strict=True))
        is_kept = not any((later, earlier) in pairs for earlier, later in pairs)
        if is_kept and len({earlier < later for earlier, later in pairs}) > 1:
            raise ValueError(
                f"The order of the periods in {self.labels.name!r} is unclear: as text they sort "
                f"{', '.join(map(str, self.labels[:4]))}, but the rows follow another order. Write "
                f"them as numbers or as year-month-day, or make them ordered categories, {_POOL}."
            )


def unit_codes(data: Data) -> Indices:
    """Return a code for each row's unit."""
    return pd.factorize(data.index.get_level_values(0))[0]


def _natural(label: Any) -> list[Any]:
    parts = re.split(r"([0-9]+)", str(label).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
