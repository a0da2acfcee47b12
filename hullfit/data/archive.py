"""Data as plain arrays and JSON, for files that hold no pickle."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from hullfit.data.data import Data

type Arrays = dict[str, np.ndarray]


def data_to_arrays(data: Data) -> tuple[dict[str, Any], Arrays]:
    """Return the layout, and an array for each level of the index and each column."""
    frame = data.frame
    arrays: Arrays = {}
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    parts = [*levels, *(pd.Index(column, tupleize_cols=False) for _, column in frame.items())]
    kinds = [_store(part, f"column_{number}", arrays) for number, part in enumerate(parts)]
    layout = {"roles": vars(data.columns), "levels": list(frame.index.names), "kinds": kinds}
    return json.loads(_as_json(layout)), arrays


def data_from_arrays(layout: Mapping[str, Any], arrays: Arrays) -> Data:
    """Rebuild what `data_to_arrays` took apart."""
    parts = [_restore(kind, arrays) for kind in layout["kinds"]]
    depth = len(layout["levels"])
    index = pd.MultiIndex.from_arrays(parts[:depth]) if depth > 1 else parts[0]
    columns = {part.name: part.array for part in parts[depth:]}
    return Data(pd.DataFrame(columns, index=index), **layout["roles"])


def _store(values: pd.Index, key: str, arrays: Arrays) -> dict[str, Any]:
    kind = {"key": key, "name": values.name, "dtype": str(values.dtype)}
    kind["dates"] = values.inferred_type == "date"
    if isinstance(values, pd.CategoricalIndex):
        arrays[key] = values.codes
        categories = _store(values.categories, f"{key}_categories", arrays)
        return kind | {"categories": categories, "ordered": values.ordered}
    is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
    arrays[key] = values.to_numpy() if is_plain else np.array([_as_json(x) for x in values])
    return kind


def _restore(kind: Mapping[str, Any], arrays: Arrays) -> pd.Index:
    values: Any = arrays[kind["key"]]
    if "categories" in kind:
        categories = _restore(kind["categories"], arrays)
        values = pd.Categorical.from_codes(values, categories, kind["ordered"])
        return pd.Index(values, name=kind["name"])
    if values.dtype.kind in "OUT":
        values = [json.loads(text) for text in values]
    if kind["dates"]:
        values = list(map(date.fromisoformat, values))
    return pd.Index(values, dtype=kind["dtype"], name=kind["name"])


def _as_json(value: Any) -> str:
    return json.dumps(value, default=lambda x: x.item() if isinstance(x, np.generic) else str(x))
