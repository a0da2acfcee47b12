"""Angles and their regressions: Figures 1 to 7 of Daraio and Simar."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.options import require_choice
from hullfit.directions.context import CONTINUOUS, Variable
from hullfit.plotting import COLOURS, axes_or_new, figure_of, marker_size, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from hullfit.directions.regression import LocalFit

_STEPS = 80


def histograms(fit: LocalFit, ax: Axes | None) -> Figure:
    """Draw all angles on one scale, on which a swamped one stands out."""
    ax, angles = axes_or_new(ax), np.degrees(fit.angles)
    _angle(fit, None)
    edges = np.histogram_bin_edges(
        angles.stack().dropna(), int(np.clip(len(angles) ** 0.5 * 2, 10, 60))
    )
    for number, (name, values) in enumerate(angles.items()):
        colour = COLOURS[number % len(COLOURS)]
        ax.hist(values.dropna(), edges.tolist(), color=colour, alpha=0.6, label=plain(name))
    ax.set(xlabel="angle, in degrees", ylabel="units")
    ax.legend(title="angle of")
    return figure_of(ax)


def surface(
    fit: LocalFit, angle: str | None, x: str | None, y: str | None, ax: Axes | None
) -> Figure:
    """Colour the plane by the fitted angle. It stays blank where no unit is near."""
    if len(fit.variables) < 2:
        raise ValueError("A surface needs two context variables. Use plot_partial for one.")
    number, across = _angle(fit, angle), _variable(fit, x, 0)
    up = _variable(fit, y, int(across == 0))
    ax, contexts = axes_or_new(ax), fit.contexts(fit.data)
    grids = np.meshgrid(*(_grid(fit.variables[k], contexts[k]) for k in (across, up)))
    values = _degrees(fit, number, contexts, {across: grids[0].ravel(), up: grids[1].ravel()})
    mesh = ax.pcolormesh(*grids, values.reshape(grids[0].shape), cmap="viridis", rasterized=True)
    size = marker_size(contexts.shape[1]) / 2
    ax.scatter(contexts[across], contexts[up], size, "white", edgecolors="black", linewidths=0.4)
    figure_of(ax).colorbar(mesh, ax=ax, label=f"fitted {_angle_label(fit, number)}")
    _label(ax.xaxis, fit.variables[across])
    _label(ax.yaxis, fit.variables[up])
    return figure_of(ax)


def partial_view(fit: LocalFit, angle: str | None, x: str | None, ax: Axes | None) -> Figure:
    """Draw own and fitted angles, and the fitted curve with other variables at their medians."""
    number, across = _angle(fit, angle), _variable(fit, x, 0)
    ax, contexts = axes_or_new(ax), fit.contexts(fit.data)
    size, grid = marker_size(contexts.shape[1]), _grid(fit.variables[across], contexts[across])
    series = (("own", fit.angles, "^"), ("fitted", fit.fitted, "s"))
    for (name, table, marker), colour in zip(series, COLOURS, strict=False):
        values = np.degrees(table.iloc[:, number])
        ax.scatter(contexts[across], values, size, colour, marker=marker, label=name, alpha=0.8)
    label = "fitted, other variables at their medians" if len(contexts) > 1 else "fitted curve"
    ax.plot(grid, _degrees(fit, number, contexts, {across: grid}), color="black", label=label)
    _label(ax.xaxis, fit.variables[across])
    ax.set_ylabel(_angle_label(fit, number))
    ax.legend(fontsize="small")
    return figure_of(ax)


def _degrees(fit: LocalFit, angle: int, contexts: Floats, varied: dict[int, Floats]) -> Floats:
    count = len(next(iter(varied.values())))
    medians = np.quantile(contexts, 0.5, axis=1, method="nearest")
    places = np.array([varied.get(k, np.full(count, median)) for k, median in enumerate(medians)])
    angles, is_isolated = fit.at(angle, places)
    return np.where(is_isolated, np.nan, np.degrees(angles))


def _angle(fit: LocalFit, name: str | None) -> int:
    names = fit.mixes.angle_names
    if not names:
        raise ValueError("One variable moves on each side, so there is no angle to draw.")
    require_choice("angle", names[0] if name is None else name, names)
    return 0 if name is None else names.index(name)


def _variable(fit: LocalFit, name: str | None, default: int) -> int:
    names = [variable.name for variable in fit.variables]
    require_choice("context variable", names[default] if name is None else name, names)
    return default if name is None else names.index(name)


def _grid(variable: Variable, values: Floats) -> Floats:
    if variable.kind == CONTINUOUS:
        return np.linspace(values.min(), values.max(), _STEPS)
    return np.arange(len(variable.categories), dtype=float)


def _label(axis: Any, variable: Variable) -> None:
    axis.set_label_text(plain(variable.name))
    if variable.kind != CONTINUOUS:
        axis.set_ticks(range(len(variable.categories)), list(map(plain, variable.categories)))


def _angle_label(fit: LocalFit, number: int) -> str:
    return f"angle of {plain(fit.mixes.angle_names[number])}, in degrees"
