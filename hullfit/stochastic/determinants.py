"""Context columns as the standardised numbers that a network takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.context import categories_of
from hullfit.data.data import Data
from hullfit.data.options import require_choice
from hullfit.models.controls import restates_place
from hullfit.models.effects import Changes, eased
from hullfit.models.neural_slacks import NeuralSlacks

OVERALL = "overall"
MAX_COLUMNS = 50

_COLLINEAR = 1e-10


class Determinants(NamedTuple):
    """A column for each number, and for each category after a determinant's first.

    `sources` names each column's determinant, and `mask` flags the columns of each variable.
    `is_proxy` flags those that restate units' places, and which the network therefore never sees.
    """

    categories: dict[str, pd.Index | None]
    sources: pd.Index
    labels: pd.Index
    raw: Floats
    mask: Flags
    is_proxy: Flags

    @classmethod
    def of(cls, data: Data, slacks: NeuralSlacks, variables: list[str], places: Floats) -> Self:
        """Encode the determinants that a slack process names."""
        by_variable = _by_variable(data, slacks.determinants, variables)
        names = [x for x in data.columns.context if any(x in own for own in by_variable.values())]
        categories = {name: _present_categories(data.context[name]) for name in names}
        pairs = [
            (name, label)
            for name, levels in categories.items()
            for label in ([name] if levels is None else [f"{name}={x}" for x in levels[1:]])
        ]
        if not 0 < len(pairs) <= MAX_COLUMNS:
            raise ValueError(
                f"NeuralSlacks takes from 1 to {MAX_COLUMNS} determinants, each category after "
                f"the first counting as one, and there are {len(pairs):,}. Name them with "
                "Data(context=...) (--context), and merge rare categories."
            )
        sources, labels = map(pd.Index, zip(*pairs, strict=True))
        mask = np.array([sources.isin(by_variable.get(name, ())) for name in variables])
        raw = _numbers(data.context, categories)
        found = cls(categories, sources, labels, raw, mask, restates_place(raw, places))
        found._require_distinct()
        return found

    @property
    def seen(self) -> Flags:
        """Flag the columns that enter each variable's network."""
        return self.mask & ~self.is_proxy

    @property
    def values(self) -> Floats:
        """The fitted observations' standardised columns."""
        return self.standardised(self.raw)

    @property
    def is_discrete(self) -> Flags:
        """Flag the columns with two values, whose effect is a difference and not a derivative."""
        return ((self.raw == self.raw.min(axis=0)) | (self.raw == self.raw.max(axis=0))).all(axis=0)

    @property
    def changes(self) -> Changes:
        """The changes whose effects are reported."""
        discrete, (low, high) = np.flatnonzero(self.is_discrete), self._range
        affected = self.sources.to_numpy()[discrete, None] == self.sources.to_numpy()
        after = np.where(np.eye(len(low), dtype=bool)[discrete], high, low)
        ends = self.standardised(np.broadcast_to(low, after.shape)), self.standardised(after)
        return Changes(
            self.raw.std(axis=0),
            self.mask & self.is_proxy,
            discrete,
            affected,
            *ends,
            (high - low)[discrete],
        )

    @property
    def typical_changes(self) -> pd.Series:
        """Each column's standard deviation or, if it has two values, the gap between them."""
        gaps = np.ptp(self.raw, axis=0)
        return pd.Series(np.where(self.is_discrete, gaps, self.raw.std(axis=0)), self.labels)

    def standardised(self, raw: Floats) -> Floats:
        """Centre and scale columns as the fitted data's were."""
        return eased((raw - self.raw.mean(axis=0)) / self.raw.std(axis=0))

    def encode(self, data: Data) -> Floats:
        """Return the standardised columns of other data."""
        if missing := [name for name in self.categories if name not in data.columns.context]:
            raise ValueError(
                f"Slacks depend on {', '.join(map(str, missing))}, which these data lack. "
                "Name the same context columns as in the fitted data."
            )
        return self.standardised(_numbers(data.context, self.categories))

    def with_squares(self, values: Floats, columns: Flags) -> Floats:
        """Return some standardised columns and the continuous ones' squares, but no proxies."""
        columns = columns & ~self.is_proxy
        return np.column_stack([values[:, columns], values[:, columns & ~self.is_discrete] ** 2])

    def declared(self, option: str, names: Any) -> Flags:
        """Flag the columns that an option names. True names all."""
        if isinstance(names, bool):
            return np.full(len(self.labels), names)
        for name in names:
            require_choice(option, name, self.categories)
        return self.sources.isin(names)

    @property
    def _range(self) -> tuple[Floats, Floats]:
        return self.raw.min(axis=0), self.raw.max(axis=0)

    def _require_distinct(self) -> None:
        variances, axes = np.linalg.eigh(np.atleast_2d(np.corrcoef(self.raw.T)))
        if variances[0] < _COLLINEAR:
            tied = ", ".join(map(str, self.sources[np.abs(axes[:, 0]) > 1e-4].unique()))
            raise ValueError(
                f"One of the determinants {tied} follows from the others, so their effects "
                "cannot be told apart. Leave one out."
            )


def _by_variable(data: Data, named: Any, variables: list[str]) -> Mapping[str, tuple[str, ...]]:
    if OVERALL in variables:
        raise ValueError(f"Tables of effects keep the name {OVERALL!r}. Rename that variable.")
    if not isinstance(named, Mapping):
        named = dict.fromkeys(variables, data.columns.context if named is None else named)
    for variable, names in named.items():
        require_choice("variable with slack", variable, variables)
        for name in names:
            require_choice("context column", name, data.columns.context)
    return named


def _present_categories(column: pd.Series) -> pd.Index | None:
    kind = categories_of(column)
    return None if kind is None else kind.categories[kind.categories.isin(column)]


def _numbers(context: pd.DataFrame, categories: Mapping[str, pd.Index | None]) -> Floats:
    columns = []
    for name, levels in categories.items():
        if levels is None:
            columns.append(pd.to_numeric(context[name]).to_numpy(float))
            continue
        codes = levels.get_indexer(context[name])
        if (codes < 0).any():
            raise ValueError(
                f"Context column {name!r} has the category {context[name].iloc[codes.argmin()]!r}, "
                "which the fitted data lack."
            )
        columns.append(codes[:, None] == np.arange(1, len(levels)))
    return np.column_stack(columns).astype(float)
