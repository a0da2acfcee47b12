"""Directions that users give, or that follow from the quantities alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.options import choose
from hullfit.frontiers.study import Study
from hullfit.frontiers.vectors import by_variable

NAMED_DIRECTIONS = {"individual": "each unit's own quantities", "mean": "the mean quantities"}


def read_directions(study: Study, direction: Any, orientation: str) -> tuple[Floats, str]:
    """Return variables × units of directions, zero where nothing may move, and their name."""
    data = study.data
    moving, sizes = data.moving(orientation)[:, None], np.abs(study.units.points)
    if isinstance(direction, str):
        described = choose("direction", direction, NAMED_DIRECTIONS)
        if direction == "mean":
            sizes = np.broadcast_to(sizes.mean(axis=1, keepdims=True), sizes.shape)
        return moving * sizes, described
    side = {"input": data.columns.inputs, "output": data.columns.outputs}.get(orientation, ())
    is_named = isinstance(direction, (Mapping, pd.Series, pd.DataFrame))
    if not is_named and np.atleast_1d(direction).shape[-1] == len(side):
        direction = dict(
            zip(side, by_variable(direction, "direction", side, data.index), strict=True)
        )
    return moving * by_variable(
        direction, "direction", data.columns.variables, data.index, 0.0
    ), "given"
