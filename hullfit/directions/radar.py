"""A unit beside its target and each peer: Figure 8 of Daraio and Simar."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hullfit.plotting import COLOURS, figure_of, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANEL_INCHES = 4


def radars(quantities: pd.DataFrame, ax: Any) -> Figure:
    """Draw rows (unit, target, peers) over the unit's. What it has none of cannot be drawn so."""
    shown = quantities.loc[:, quantities.iloc[0] > 0]
    ratios, count = (shown / shown.iloc[0]).to_numpy(), len(quantities) - 2
    panels = _new_panels(count) if ax is None else np.ravel(ax)[:count]
    if any(panel.name != "polar" for panel in panels):
        raise ValueError("A radar needs polar Axes: subplots(subplot_kw={'projection': 'polar'}).")
    spokes = np.linspace(0, 2 * np.pi, shown.shape[1] + 1)
    for peer, panel in enumerate(panels, 2):
        lines = (
            (0, f"unit {shown.index[0]}, set at one", "black", "-"),
            (1, "target", COLOURS[0], "--"),
        )
        for row, name, colour, style in (*lines, (peer, "peer", COLOURS[1], "-.")):
            closed = np.append(ratios[row], ratios[row, 0])
            panel.plot(spokes, closed, style, color=colour, marker=".", label=plain(name))
        panel.set_xticks(spokes[:-1], list(map(plain, shown.columns)))
        panel.tick_params(axis="x", pad=12)
        panel.tick_params(axis="y", labelsize="small")
        panel.set(title=plain(f"peer {shown.index[peer]}"), ylim=(0, 1.05 * np.nanmax(ratios)))
    figure = figure_of(panels[0])
    if ax is None:
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    else:
        panels[0].legend(fontsize="small")
    return figure


def _new_panels(count: int) -> list[Any]:
    from matplotlib import pyplot as plt

    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    size = (_PANEL_INCHES * columns + 1, _PANEL_INCHES * rows)
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(rows, columns, k + 1, projection="polar") for k in range(count)]
