"""Screening for units that lie far beyond the frontier of all the others."""

import math

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.data.data import Data
from hullfit.frontiers.moving import move
from hullfit.frontiers.study import FDH, Study
from hullfit.robust.gauge import Gauge
from hullfit.robust.partial import expected_best, partial_distances, require_pairs

_FULL = {"dea": "vrs", "fdh": FDH}
_FENCE, _FEWEST = 1.5, 12


def screen_outliers(
    data: Data, m: float = 25, margin: float = 0.1, *, progress: bool = True
) -> pd.DataFrame:
    """Measure each unit against the others, and flag those that deserve a second look.

    The table has each unit's distance, as a share of its inputs and outputs, from the others' `dea`
    (variable returns), `fdh` and `order_m` frontiers. Below zero is beyond, and NaN that the others
    cannot reach it. A unit is `flagged` if it lies beyond either of the last two by more than
    `margin`, and by unusually much among the units beyond. Order-m finds outliers that hide each
    other.
    """
    if not 0 <= margin < math.inf:
        raise ValueError(f"margin is a share, such as 0.1, and cannot be {margin!r}.")
    studies = {name: Study(data, rts, progress=progress) for name, rts in _FULL.items()}
    require_pairs(studies["fdh"])
    gauge = Gauge.of(studies["fdh"], "both", "individual")

    def others(units: Indices) -> Floats:
        return (units[:, None] != np.arange(len(data))).astype(float)

    partial = partial_distances(gauge, expected_best(m), others)[0].distance
    full = {name: move(x, gauge.directions, True).answer.objective for name, x in studies.items()}
    flagged = _far_beyond(full["fdh"], margin) | _far_beyond(partial, margin)
    return pd.DataFrame({"flagged": flagged} | full | {"order_m": partial}, data.index)


def _far_beyond(distance: Floats, margin: float) -> Flags:
    """Apply Tukey's fence in logs. Zeros stand in where too few are beyond to have quartiles."""
    excess = np.log1p(-np.minimum(distance, 0))
    beyond = excess[excess > 0]
    low, high = np.quantile(np.pad(beyond, (0, max(_FEWEST - len(beyond), 0))), [0.25, 0.75])
    return ~(excess <= max(high + _FENCE * (high - low), np.log1p(margin)))
