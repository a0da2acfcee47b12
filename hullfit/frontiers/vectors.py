"""Users' numbers for each variable, such as directions and prices, common or unit by unit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hullfit.data import validation
from hullfit.data.arrays import Floats
from hullfit.data.options import require_choice


def by_variable(
    given: Any, what: str, names: Sequence[str], index: pd.Index, missing: float | None = None
) -> Floats:
    """Return variables × units of finite numbers that are not negative.

    `given` lists the variables in order or by name, once or in a row for each unit. Variables that
    it does not name get `missing`, if that is allowed.
    """
    if isinstance(given, (Mapping, pd.Series, pd.DataFrame)):
        columns = dict(given.items())
        for name in columns:
            require_choice(f"variable in {what}", name, names)
        if missing is None and (absent := [name for name in names if name not in columns]):
            raise ValueError(f"{what} has no value for {', '.join(map(str, absent))}. Add it.")
        values = np.array([by_unit(columns.get(name, missing), what, index) for name in names])
    else:
        numbers = np.atleast_1d(_numbers(given, what))
        if numbers.shape not in {(len(names),), (len(index), len(names))}:
            raise ValueError(
                f"{what} has shape {numbers.shape}. Give one number for each of "
                f"{', '.join(map(str, names))}, or a row of them for each of {len(index):,} units."
            )
        values = np.broadcast_to(numbers, (len(index), len(names))).T.copy()
    validation.require_amounts(pd.DataFrame(values.T, index, list(names)), what)
    return values


def by_unit(given: Any, what: str, index: pd.Index) -> Floats:
    """Return a number for each unit. A Series is matched by its labels."""
    if isinstance(given, pd.Series) and not given.index.equals(index):
        if not (given.index.is_unique and index.isin(given.index).all()):
            raise ValueError(f"{what} is not labelled like the data. Index it by `data.index`.")
        given = given.reindex(index)
    numbers = _numbers(given, what)
    if numbers.shape not in {(), (len(index),)}:
        raise ValueError(f"{what} has {numbers.size:,} numbers for {len(index):,} units.")
    return np.broadcast_to(numbers, len(index))


def _numbers(given: Any, what: str) -> Floats:
    try:
        return np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must hold numbers: {error}") from error
