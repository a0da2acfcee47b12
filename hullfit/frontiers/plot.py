"""The frontier in one input and one output."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data
from hullfit.data.options import require_choice
from hullfit.frontiers.study import FDH, Study
from hullfit.plotting import COLOURS, axes_or_new, figure_of, marker_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LABELS = 15


def plot_frontier(
    study: Study, on_frontier: Flags, x: str | None, y: str | None, ax: Axes | None
) -> Figure:
    """Draw the most of an output that an input allows, with any other variables left free."""
    goods = [name for name in study.data.columns.outputs if name not in study.bad_outputs]
    inputs = study.data.columns.inputs
    x, y = inputs[0] if x is None else x, goods[0] if y is None else y
    require_choice("input", x, inputs)
    require_choice("output", y, goods)
    ax = axes_or_new(ax)
    shown = study.data.quantities[[x, y]]
    label = f"{study.rts.upper()} frontier" + " in these two variables" * (len(study.signs) > 2)
    steps = "steps-post" if study.rts == FDH else "default"
    ax.plot(*_outline(study, x, y), color="black", linewidth=1, drawstyle=steps, label=label)

    size = marker_size(len(shown))
    groups = (
        ("efficient", on_frontier, COLOURS[1], "D"),
        ("others", ~on_frontier, COLOURS[0], "o"),
    )
    for name, flags, colour, marker in groups[::-1]:
        some = shown[flags]
        ax.scatter(some[x], some[y], s=size, c=colour, marker=marker, label=name, zorder=3)
    for unit, *place in shown.itertuples() if len(shown) <= _MOST_LABELS else ():
        ax.annotate(str(unit), tuple(place), (4, -10), textcoords="offset points", parse_math=False)
    ax.set_xlabel(str(x), parse_math=False)
    ax.set_ylabel(str(y), parse_math=False)
    ax.legend(loc="lower right")
    return figure_of(ax)


def _outline(study: Study, x: str, y: str) -> tuple[Floats, Floats]:
    """Return the frontier's corners, which lie at the inputs of units that none dominates."""
    pairs = study.peers.quantities[[x, y]].sort_values([x, y], ascending=[True, False])
    corners = pairs[pairs[y] > pairs[y].cummax().shift(fill_value=-np.inf)]
    ends = [max(study.data.quantities[x].max(), pairs[x].max())]
    if study.rts in ("crs", "ndrs") and corners[x].iloc[0] == 0:
        return np.empty(0), np.empty(0)
    places = pd.DataFrame({x: np.append(corners[x], ends), y: corners[y].max()})
    flat = Study(Data(places, [x], [y]), study.rts, Data(corners, [x], [y]), progress=False)
    upwards = np.outer([0.0, 1.0], np.ones(len(places)))
    heights = places[y] + flat.technology.distance(flat.units, upwards).objective
    foot = 0.0 if study.rts in ("crs", "nirs") else places[x].iloc[0]
    return np.append(foot, places[x]), np.append(min(pairs[y].min(), 0), heights)
