"""What all figures share. Matplotlib is imported only when one is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hullfit.display import label_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#F0E442")

_MOST_LABELS = 30


def axes_or_new(ax: Axes | None) -> Axes:
    """Return the caller's Axes, or those of a new figure."""
    from matplotlib import pyplot as plt

    return plt.subplots(layout="constrained")[1] if ax is None else ax


def panels_or_new(ax: Sequence[Axes] | None, count: int) -> list[Axes]:
    """Return the caller's row of Axes, or those of a new figure."""
    from matplotlib import pyplot as plt

    if ax is None:
        return list(plt.subplots(1, count, figsize=(3.8 * count, 3.4), layout="constrained")[1])
    if not hasattr(ax, "__len__") or len(ax) != count:
        raise ValueError(f"This figure has {count} panels, so ax must hold {count} Axes.")
    return list(ax)


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure, even from within a subfigure."""
    return ax.get_figure(root=True)  # type: ignore[return-value]


def marker_size(count: int) -> float:
    """Shrink markers as they grow in number."""
    return min(max(2500 / count, 4), 30)


def plain(label: object) -> str:
    """Keep a label's dollar signs from being read as mathematics."""
    return str(label).replace("$", r"\$")


def ranking(
    values: pd.Series, ranks: pd.Series, interval: tuple[str, pd.DataFrame] | None, ax: Axes | None
) -> Figure:
    """Draw a named value from the best unit to the worst, with any labelled interval's two ends."""
    ax = axes_or_new(ax)
    order = ranks.astype(float).to_numpy().argsort(kind="stable")[: ranks.count()]
    places, is_crowded = range(1, len(order) + 1), len(order) > _MOST_LABELS
    if interval is not None:
        label, ends = interval
        (lower, upper), width = ends.to_numpy()[order].T, min(300 / max(len(order), 1), 2)
        ax.vlines(places, lower, upper, COLOURS[5], lw=max(width, 0.15), label=label)
    size = marker_size(len(order) + 1) / 2
    ax.scatter(places, values.to_numpy()[order], size, COLOURS[0], lw=0, label="estimate", zorder=3)
    if not is_crowded:
        ax.set_xticks(places, [plain(label_text(x)) for x in values.index[order]], rotation=90)
    ax.set(xlabel="Rank, where 1 is best" if is_crowded else "Unit, best first", ylabel=values.name)
    if interval is not None:
        for handle in ax.legend(frameon=False, loc="upper center").legend_handles:
            handle.set(linewidth=2)  # type: ignore[union-attr]
    return figure_of(ax)
