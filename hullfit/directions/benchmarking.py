"""Efficient peers in a comparable context: step [5] of Daraio and Simar."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data
from hullfit.data.options import require_choice, require_count
from hullfit.directions.radar import radars
from hullfit.display import Displayed, Page, label_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hullfit.directions.regression import LocalFit

METRICS = ("euclidean", "mahalanobis")
MAX_PEERS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(Displayed):
    """A unit's `neighbours` in context, the `efficient` among them, and the nearest of those."""

    name: str
    neighbours: pd.Index
    efficient: pd.Index
    _table: pd.DataFrame
    _quantities: pd.DataFrame
    _facts: dict[str, str]
    _notes: tuple[str, ...]

    @property
    def table(self) -> pd.DataFrame:
        """The peers, nearest first, with their `distance` and the `angular_distance` of mixes."""
        return self._table.copy()

    @property
    def quantities(self) -> pd.DataFrame:
        """The quantities of the unit, of its target along its direction, and then of its peers."""
        return self._quantities.copy()

    def plot(self, ax: Any = None) -> Figure:
        """Draw a radar for each peer. `ax` is a polar Axes, or several, for the nearest peers."""
        if self._table.empty:
            raise ValueError(f"There is nothing to draw. {self._notes[0]}")
        return radars(self._quantities, ax)

    def _page(self) -> Page:
        peers = self._table.map("{:.4g}".format)
        sections: dict[str, Any] = {"Search": self._facts, "Notes": self._notes, "Peers": peers}
        return Page(f"Benchmarks for {self.name}", sections)


@dataclass(frozen=True, eq=False)
class Subject:
    """One row of some data, with its gaps, and its position if it is one of the fitted units."""

    data: Data
    row: int
    gaps: pd.Series
    position: int | None


def find_benchmarks(
    fit: LocalFit, is_efficient: Flags, subject: Subject, count: int, metric: str, width: float
) -> Benchmark:
    """Keep units within `width` bandwidths in every context variable, and rank the efficient."""
    require_choice("metric", metric, METRICS)
    require_count("count", count, 1, MAX_PEERS)
    if not width > 0:
        raise ValueError(f"width must be above zero, not {width!r}.")
    labels, pool = fit.data.index, fit.data.quantities
    own = subject.data.quantities_like(fit.data).iloc[[subject.row]]
    is_other = np.arange(len(labels)) != subject.position
    reaches = _reaches(fit, fit.contexts(subject.data)[:, [subject.row]])
    is_near = is_other & (reaches.max(axis=0) <= width)
    candidates = np.flatnonzero(is_near & is_efficient)

    distances, angular = _distances(fit, own, metric)
    nearest = candidates[np.argsort(distances[candidates], kind="stable")[:count]]
    table = pd.DataFrame({"distance": distances, "angular_distance": angular}, labels).iloc[nearest]
    target = own + subject.gaps
    quantities = pd.concat([own, target, pool.iloc[nearest]])
    name = label_text(own.index[0])
    quantities.index = [name, "target", *map(label_text, table.index)]
    facts = {
        "neighbours": f"{is_near.sum():,} within {width:g} bandwidths",
        "efficient": f"{len(candidates):,} of them",
        "distance": f"{metric}, with the moving variables at length one",
    }
    notes = (
        ()
        if len(nearest)
        else (_advice(fit, reaches[:, is_other & is_efficient], bool(is_near.any())),)
    )
    return Benchmark(name, labels[is_near], labels[candidates], table, quantities, facts, notes)


def _reaches(fit: LocalFit, place: Floats) -> Floats:
    """Return variables × units of gaps in bandwidths. A neighbour must be one for every angle."""
    gaps = np.abs(fit.contexts(fit.data) - place)
    narrowest = fit.bandwidths.to_numpy().min(axis=0, initial=np.inf)
    return np.array(
        [v.reach(*pair) for v, *pair in zip(fit.variables, gaps, narrowest, strict=True)]
    )


def _distances(fit: LocalFit, own: pd.DataFrame, metric: str) -> tuple[Floats, Floats]:
    """Return distances in which only the moving variables' mix counts, and 1 − cos of the mixes."""
    both = pd.concat([own, fit.data.quantities])
    points, angular = both.to_numpy() / fit.mixes.divisors, np.zeros(len(both))
    for side, mixes in zip(fit.mixes.sides, fit.mixes.points(both), strict=True):
        lengths = np.linalg.norm(mixes, axis=1, keepdims=True)
        points[:, side] = mixes / np.where(lengths > 0, lengths, 1)
        angular += ((points[:, side] - points[0, side]) ** 2).sum(axis=1) / 2 / len(fit.mixes.sides)
    gaps = points[1:] - points[0]
    if metric == "mahalanobis":
        spreads = np.where(np.ptp(gaps, axis=0) > 0, gaps.std(axis=0, ddof=1), 1)
        variances, axes = np.linalg.eigh(np.cov(gaps / spreads, rowvar=False))
        kept = variances > 1e-12
        gaps = gaps / spreads @ axes[:, kept] / np.sqrt(variances[kept])
    return np.linalg.norm(gaps, axis=1), angular[1:]


def _advice(fit: LocalFit, reaches: Floats, has_neighbours: bool) -> str:
    problem = "No neighbour is efficient." if has_neighbours else "The neighbourhood is empty."
    if not reaches.size:
        return f"{problem} No other unit is efficient, however wide the search."
    closest = reaches[:, reaches.max(axis=0).argmin()]
    width, binding = np.ceil(100 * closest.max()) / 100, fit.variables[closest.argmax()].name
    return f"{problem} Widen it to width={width:g} to reach an efficient unit; {binding} binds."
