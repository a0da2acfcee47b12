"""The group that each observation belongs to."""

from typing import Any

import pandas as pd

from hullfit.data.data import Data
from hullfit.data.options import require_choice


def group_labels(data: Data, by: Any) -> pd.Series:
    """Read a context column, the unit or the period by its name, or align a Series of groups."""
    if isinstance(by, pd.Series):
        is_aligned = by.index.equals(data.index)
        if not (is_aligned or (by.index.is_unique and data.index.isin(by.index).all())):
            raise ValueError("by must have a group for each label in the data's index.")
        return (by if is_aligned else by.reindex(data.index)).rename(by.name or "group")
    require_choice("column to group by", by, data.columns.context + data.columns.labels)
    return data.context[by] if by in data.context else data.index.get_level_values(by).to_series()
