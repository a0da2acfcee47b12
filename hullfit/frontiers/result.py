"""The result of a deterministic measure."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.display import Page, Reported
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.plot import plot_frontier
from hullfit.frontiers.projection import Projection, Reached, project
from hullfit.frontiers.study import Study
from hullfit.plotting import ranking

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STATUS_NAMES = np.array([status.name.lower() for status in Status], object)
# The usual rule of thumb asks for three units a variable, and for inputs times outputs.
_UNITS_PER_VARIABLE = 3
_MEANINGS = {
    "infeasible": "no combination of peers can be reached",
    "unbounded": "nothing limits the improvement, as when a direction is all zeros",
    "failed": "no solver's answer passed the certificate; look for values of wildly different size",
}


@dataclass(frozen=True, eq=False)
class Measure:
    """What was measured: its name and options in words, and the table's numeric columns.

    The summary describes the `headline` column, and ranks by it; by default more is better only
    for efficiency. `meanings` explains statuses in its own terms.
    """

    title: str
    options: Mapping[str, str]
    columns: Mapping[str, Floats]
    headline: str
    on_frontier: Flags
    meanings: Mapping[str, str] | None = None
    notes: tuple[str, ...] = ()
    more_is_better: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Scored(Reported):
    """A measure's table and summary."""

    _study: Study
    _measure: Measure

    @property
    def table(self) -> pd.DataFrame:
        """Each unit's scores, and its status."""
        status, columns = self._status, self._measure.columns
        table = {name: np.where(status == Status.OPTIMAL, x, np.nan) for name, x in columns.items()}
        return pd.DataFrame(table | {"status": STATUS_NAMES[status]}, self._study.data.index)

    @property
    def ranks(self) -> pd.DataFrame:
        """Each unit's `rank`, where 1 is best. Equal units share the better rank."""
        measure = self._measure
        is_falling = measure.more_is_better or measure.headline == "efficiency"
        values = self.table[measure.headline].astype("float32")
        return values.rank(method="min", ascending=not is_falling).astype("Int64").to_frame("rank")

    def plot_ranking(self, ax: Axes | None = None) -> Figure:
        """Draw the units from best to worst, with their intervals if they have any."""
        table, level = self.table, self._measure.options.get("intervals")
        interval = None if level is None else (f"{level} interval", table[["lower", "upper"]])
        return ranking(table[self._measure.headline], self.ranks["rank"], interval, ax)

    @property
    @abstractmethod
    def _status(self) -> Any: ...

    def _page(self) -> Page:
        measure, table = self._measure, self.table
        scores = table[measure.headline].dropna()
        found = {
            "scored": f"{len(scores):,}, of which {measure.on_frontier.sum():,} on the frontier"
        }
        if len(scores):
            statistics = scores.agg(["mean", "median", "min", "max"]).items()
            found[measure.headline] = ", ".join(f"{name} {x:.4g}" for name, x in statistics)
        sections: dict[str, Any] = {
            "Assumptions": self._study.assumptions | dict(measure.options),
            "Summary": found,
            "Notes": [*self._cautions(table["status"]), *measure.notes],
            "Units": table,
        }
        return Page(f"{measure.title} of {len(table):,} observations", sections)

    def _cautions(self, statuses: pd.Series) -> Iterator[str]:
        meanings = _MEANINGS | dict(self._measure.meanings or {})
        for status, count in statuses[statuses != "optimal"].value_counts().items():
            yield f"Left out: {count:,} {status}, as {meanings[status]}."
        columns, count = self._study.data.columns, len(self._study.peers)
        inputs, outputs = len(columns.inputs), len(columns.outputs)
        if count < (wanted := max(_UNITS_PER_VARIABLE * (inputs + outputs), inputs * outputs)):
            yield (
                f"The sample is too small to tell units apart: with {count} units, where these "
                f"variables call for {wanted} or more, many are efficient by default."
            )


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Scored):
    """Scores without peers or targets. A conditional measure also has its `bandwidths`."""

    _statuses: Any
    bandwidths: pd.Series | None = None

    @property
    def _status(self) -> Any:
        return self._statuses


@dataclass(frozen=True, eq=False, repr=False)
class Result(Scored):
    """Scores against a deterministic frontier. Slacks, targets and peers are found when asked for.

    Tables have one row for each observation, in the data's order. A unit whose status is not
    "optimal" has NaN, and no peers.
    """

    _reached: Reached

    @property
    def targets(self) -> pd.DataFrame:
        """The efficient point that each unit is measured against, in the data's units."""
        return self._by_variable(self._study.signs * self._projection.targets + 0.0)

    @property
    def slacks(self) -> pd.DataFrame:
        """How much further each input could fall and each output rise, in the data's units."""
        return self._by_variable(self._projection.slacks)

    @property
    def peers(self) -> pd.DataFrame:
        """The `weight` of each peer in each unit's target, indexed by the unit and the peer."""
        return labelled_pairs(self.peer_rows, self._study.data.index, self._study.peers.index)

    @property
    def peer_rows(self) -> pd.DataFrame:
        """The same, indexed by the rows' places, which unlike their labels are always distinct."""
        _, _, peers, weights = self._projection
        used = weights > 0
        totals = pd.Series(weights[used]).groupby([used.nonzero()[1], peers[used]]).sum()
        return totals.to_frame("weight")

    @property
    def study(self) -> Study:
        """The data, and the technology that they were set against."""
        return self._study

    def plot(self, x: str | None = None, y: str | None = None, ax: Axes | None = None) -> Figure:
        """Draw the units and the frontier in one input and one output, by default the first."""
        return plot_frontier(self._study, self._measure.on_frontier, x, y, ax)

    @cached_property
    def _projection(self) -> Projection:
        return project(self._study, self._reached)

    def _by_variable(self, values: Floats) -> pd.DataFrame:
        data = self._study.data
        return pd.DataFrame(values.T, data.index, list(data.columns.variables))

    @property
    def _status(self) -> Any:
        return self._reached.answer.status


class DistanceResult(Result):
    """A result of moving along a direction, which also prices the variables."""

    @property
    def shadow_prices(self) -> pd.DataFrame:
        """Prices, per unit of the data, at which no peer makes more profit than the target.

        They value the direction at one. At a vertex they are one choice of many; FDH has none.
        """
        return self._by_variable(self._reached.answer.prices[:-1])

    @property
    def shadow_profit(self) -> pd.Series:
        """The most profit at the shadow prices: above zero where returns to scale are falling."""
        return pd.Series(
            self._reached.answer.prices[-1], self._study.data.index, name="shadow_profit", copy=True
        )


def labelled_pairs(table: pd.DataFrame, units: pd.Index, peers: pd.Index) -> pd.DataFrame:
    """Replace the places of units and of their peers by their labels."""
    own, theirs = (side[table.index.get_level_values(k)] for k, side in enumerate((units, peers)))
    levels = [side.get_level_values(k) for side in (own, theirs) for k in range(side.nlevels)]
    names = [*own.names, "peer", *(f"peer_{name}" for name in theirs.names[1:])]
    return table.set_axis(pd.MultiIndex.from_arrays(levels, names=names))
