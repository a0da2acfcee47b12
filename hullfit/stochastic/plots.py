"""A fit's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hullfit.data.options import LEVEL, require_choice
from hullfit.plotting import COLOURS, axes_or_new, figure_of, plain
from hullfit.stochastic.determinants import OVERALL

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INTERVAL = f"{LEVEL:.0%} interval"

_INCHES_PER_ROW = 0.24


def slacks(percent: pd.DataFrame, ax: Axes | None) -> Figure:
    """Draw a box for each variable's slacks over the units."""
    ax, names = axes_or_new(ax), list(map(plain, percent.columns))
    boxes = {"orientation": "horizontal", "whis": (5, 95), "showfliers": False}
    ax.boxplot(percent.dropna(), tick_labels=names, medianprops={"color": COLOURS[1]}, **boxes)  # type: ignore[arg-type]
    ax.invert_yaxis()
    ax.set_xlim(left=0)
    ax.set_xlabel("Slack, in percent (boxes hold half of the units, and whiskers 90%)")
    return figure_of(ax)


def technical_change(table: pd.DataFrame, periods: pd.Index, ax: Axes | None) -> Figure:
    """Draw the frontier's move since the first period."""
    ax, places = axes_or_new(ax), np.arange(len(periods))
    mean, lower, upper = np.pad(table.filter(like="cumulative").T, ((0, 0), (1, 0)))
    _band(ax, places, mean, lower, upper)
    shown = places[:: 1 + len(places) // 12]
    ax.set_xticks(shown, list(map(plain, periods[shown].astype(str))))
    ax.set(xlabel=plain(periods.name), ylabel="Frontier's outward move, in logs")
    ax.legend(frameon=False)
    return figure_of(ax)


def forest(effects: pd.DataFrame, deviations: pd.Series, ax: Axes | None) -> Figure:
    """Draw each effect of a change by `deviations`, grouped by determinant."""
    is_new, ax = ax is None, axes_or_new(ax)
    groups = effects.groupby(level="determinant", sort=False).ngroup().to_numpy()
    effects = effects.iloc[np.argsort(groups, kind="stable")]
    variables, determinants = (effects.index.get_level_values(level) for level in (0, 1))
    mean, lower, upper = (
        effects[["mean", "lower", "upper"]].T * deviations[determinants].to_numpy()
    ).to_numpy()
    heights = -(np.arange(len(effects)) + np.sort(groups) / 2)
    colours = np.where(variables == OVERALL, COLOURS[1], COLOURS[0])
    ax.axvline(0, color="0.6", linewidth=0.8)
    ax.hlines(heights, lower, upper, colors=list(colours))
    ax.scatter(mean, heights, c=list(colours), s=np.where(variables == OVERALL, 45, 18), zorder=3)
    ax.set_yticks(heights, [plain(f"{name} on {variable}") for variable, name in effects.index])
    ax.set_xlabel(
        f"Change in slack, in logs, with {INTERVAL}\n"
        "(for one standard deviation, or a change of category)"
    )
    if is_new:
        figure_of(ax).set_figheight(1.5 + _INCHES_PER_ROW * (len(effects) + groups.max() / 2))
    return figure_of(ax)


def dependence(table: pd.DataFrame, variable: str, is_discrete: bool, ax: Axes | None) -> Figure:
    """Draw one slack's partial dependence."""
    require_choice("variable", variable, table.index.unique("variable"))
    ax, curve = axes_or_new(ax), table.xs(variable)
    if is_discrete:
        ax.axhline(0, color="0.6", linewidth=0.8)
        places = np.arange(len(curve))
        ax.vlines(places, curve["lower"], curve["upper"], color=COLOURS[0], label=INTERVAL)
        ax.plot(places, curve["mean"], "o", color=COLOURS[0], label="mean")
        ax.set_xticks(places, list(map(plain, curve.index)))
        ax.margins(x=0.2)
    else:
        _band(ax, curve.index, curve["mean"], curve["lower"], curve["upper"])
    slack = "Overall inefficiency" if variable == OVERALL else plain(f"Slack in {variable}")
    ax.set(xlabel=plain(curve.index.name), ylabel=f"{slack} less its mean, in logs")
    ax.legend(frameon=False)
    return figure_of(ax)


def _band(ax: Axes, places: Any, mean: Any, lower: Any, upper: Any) -> None:
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.fill_between(places, lower, upper, color=COLOURS[0], alpha=0.25, lw=0, label=INTERVAL)
    ax.plot(places, mean, color=COLOURS[0], label="mean")
