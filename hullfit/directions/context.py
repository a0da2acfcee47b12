"""Context variables as numbers, and the range of bandwidths that each may take."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.columns import Names, as_names
from hullfit.data.context import categories_of
from hullfit.data.data import Data
from hullfit.data.options import require_choice

CONTINUOUS, CATEGORICAL, ORDERED = "continuous", "categorical", "ordered"

MIN_OBSERVATIONS, MAX_OBSERVATIONS, MAX_CONTEXT = 3, 200_000, 12

# A range wider than this many interquartile ranges is due to a few isolated units.
_MOST_QUARTILE_RANGES = 4
_NARROWEST, _WIDEST = 0.02, 3.0
_IRRELEVANT_WEIGHT = 0.9


class Variable(NamedTuple):
    """A context variable, with its spread if it is continuous and its categories if not.

    A continuous variable's bandwidth is in its own units. A discrete one's is the weight of another
    category, or of the next in order, beside that of the same category.
    """

    name: str
    kind: str
    spread: float
    categories: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Read the kind off the column's type: numbers, ordered categories, or anything else."""
        levels = categories_of(column)
        if levels is None:
            low, first, third, high = np.quantile(column.to_numpy(float), [0, 0.25, 0.75, 1])
            spread = min(high - low, _MOST_QUARTILE_RANGES * (third - first) or np.inf)
            return cls(column.name, CONTINUOUS, spread, pd.Index([]))
        return cls(column.name, ORDERED if levels.ordered else CATEGORICAL, 1.0, levels.categories)

    def values_in(self, data: Data) -> Floats:
        """Return the numbers, or the categories' positions."""
        column = _column(data, self.name)
        if self.kind == CONTINUOUS:
            return column.to_numpy(float)
        codes = self.categories.get_indexer(column)
        if self.kind == ORDERED and (codes < 0).any():
            raise ValueError(
                f"Context column {self.name!r} has the category {column.iloc[codes.argmin()]!r}, "
                "which has no place in the order of the fitted data."
            )
        return codes.astype(float)

    def bandwidths(self, places: Floats) -> Floats:
        """Map places from 0 to 1 onto bandwidths, from the narrowest to no effect at all."""
        if self.kind != CONTINUOUS:
            return places
        ratio = _NARROWEST / _WIDEST
        with np.errstate(divide="ignore"):
            return _NARROWEST * self.spread * (1 - ratio) / (ratio**places - ratio)

    def is_irrelevant(self, bandwidth: float) -> bool:
        """Whether a bandwidth smooths the variable away (Hall, Li and Racine 2007)."""
        return bandwidth >= (self.spread if self.kind == CONTINUOUS else _IRRELEVANT_WEIGHT)

    def reach(self, gaps: Floats, bandwidth: float) -> Floats:
        """Return the width of neighbourhood, in bandwidths, that takes in units at these gaps."""
        if self.is_irrelevant(bandwidth):
            return np.zeros_like(gaps)
        if self.kind == CONTINUOUS:
            return gaps / bandwidth
        return 1 - bandwidth ** (gaps if self.kind == ORDERED else np.minimum(gaps, 1))


def context_variables(data: Data, context: Names | None) -> tuple[Variable, ...]:
    """Return the named columns, by default all of the context, if kernels can smooth over them."""
    names = tuple(dict.fromkeys(data.columns.context if context is None else as_names(context)))
    if not 1 <= len(names) <= MAX_CONTEXT:
        raise ValueError(
            f"Local and conditional measures need from 1 to {MAX_CONTEXT} context variables, not "
            f"{len(names)}. Name them with context= (--context)."
        )
    if not MIN_OBSERVATIONS <= len(data) <= MAX_OBSERVATIONS:
        raise ValueError(
            f"Local and conditional measures take from {MIN_OBSERVATIONS} to {MAX_OBSERVATIONS:,} "
            f"observations, not {len(data):,}."
        )
    return tuple(Variable.of(_column(data, name)) for name in names)


def checked_bandwidths(given: Any, variables: tuple[Variable, ...], angles: list[str]) -> Floats:
    """Return a row of given bandwidths for each angle."""
    names = [v.name for v in variables]
    if isinstance(given, (dict, pd.Series)):
        given = pd.Series(given).reindex(names)
    elif isinstance(given, pd.DataFrame):
        given = given.reindex(index=angles, columns=names)
    values = np.atleast_1d(np.array(given, float))
    is_continuous = np.array([v.kind == CONTINUOUS for v in variables])
    fits = values.shape in {(len(names),), (len(angles), len(names))}
    if not (fits and np.where(is_continuous, values > 0, (values >= 0) & (values <= 1)).all()):
        each = f", once or for each of {len(angles)} angles" * (len(angles) > 1)
        raise ValueError(
            f"bandwidths needs a number for each of {', '.join(map(str, names))}{each}: "
            "above zero, or from 0 to 1 for a discrete variable."
        )
    return np.broadcast_to(values, (len(angles), len(names)))


def _column(data: Data, name: str) -> pd.Series:
    require_choice("context variable", name, data.columns.measured)
    return data.frame[name]
