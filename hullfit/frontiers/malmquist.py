"""The Malmquist index of productivity change between adjacent periods, and its parts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.data import Data, require_data
from hullfit.data.options import ORIENTATIONS, SIDES, require_choice
from hullfit.data.periods import Periods, unit_codes
from hullfit.display import Page, Reported
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.radial import efficiency, radial_scores
from hullfit.frontiers.result import STATUS_NAMES
from hullfit.frontiers.study import Study

_PAIRS = ["before", "before_on_new_frontier", "after_on_old_frontier", "after"]


@dataclass(frozen=True, eq=False, repr=False)
class MalmquistResult(Reported):
    """Tables have a row for each observation whose unit was also seen in the period before.

    In `table`, numbers above 1 are growth. `scores` has the Farrell scores behind them, by returns
    to scale. A change that needs a programme without an optimum is NaN, and `status` says why.
    """

    _table: pd.DataFrame
    _scores: pd.DataFrame
    _assumptions: dict[str, str]

    @property
    def table(self) -> pd.DataFrame:
        """The `malmquist` index and its parts, with the period that they run `since`."""
        return self._table.copy()

    @property
    def scores(self) -> pd.DataFrame:
        """Both observations' scores against both frontiers."""
        return self._scores.copy()

    @property
    def by_period(self) -> pd.DataFrame:
        """Geometric means over the `units` that have every part, so that they still multiply up."""
        changes = self._table.drop(columns=["since", "status"]).dropna()
        groups = np.log(changes).groupby(level=1)
        return np.exp(groups.mean()).assign(units=groups.size())

    def _page(self) -> Page:
        lost = self._table["status"].value_counts().drop("optimal", errors="ignore")
        notes = [
            f"{count:,} changes lack some parts, as a programme is {x}."
            for x, count in lost.items()
        ]
        sections = {"Assumptions": self._assumptions, "Geometric means": self.by_period}
        title = f"Malmquist index of {len(self._table):,} changes"
        return Page(title, sections | {"Notes": notes, "Units": self._table})


def malmquist(
    data: Data, orientation: str = "output", rts: str = "crs", *, progress: bool = True
) -> MalmquistResult:
    """Measure each unit's change in productivity, against constant returns, and split it up.

    With `rts="crs"` the index is `efficiency_change` × `technical_change`, and the first of those
    is `pure_efficiency_change` × `scale_change` (Färe and others 1994). With "vrs" it is
    `efficiency_change` × `technical_change` × `scale_change`, the first two against variable
    returns (Ray and Desli 1997); their cross-period programmes can be infeasible.
    """
    require_data(data)
    require_choice("orientation", orientation, SIDES)
    require_choice("rts", rts, ("crs", "vrs"))
    if data.columns.period is None:
        raise ValueError("A Malmquist index needs a panel: name a unit and a period in Data.")
    periods = Periods.of(data)
    cells = pd.MultiIndex.from_arrays([unit_codes(data), periods.numbers])
    earlier = cells.get_indexer(pd.MultiIndex.from_arrays([unit_codes(data), periods.numbers - 1]))
    if not len(after := np.flatnonzero(earlier >= 0)):
        raise ValueError("No unit is seen in two adjacent periods, so nothing can be compared.")
    before, scores, statuses = earlier[after], {}, {}
    for returns in ("crs", "vrs"):
        lags = (0, 1, -1) if returns in ("crs", rts) else (0,)
        study = Study(data, returns, progress=progress)
        found = {lag: _against(study, orientation, periods, lag) for lag in lags}
        for name, lag, rows in zip(
            _PAIRS, (0, 1, -1, 0), (before, before, after, after), strict=True
        ):
            if lag in found:
                scores[returns, name], statuses[returns, name] = found[lag][:, rows]
    frame, codes = pd.DataFrame(scores, data.index[after]), np.array(list(statuses.values()), int)
    # A score of zero, as for a unit that makes nothing, leaves a ratio without bounds.
    codes[(frame == 0).to_numpy().T] = Status.UNBOUNDED
    worst = codes[(codes != Status.OPTIMAL).argmax(axis=0), np.arange(len(after))]
    table = _changes(efficiency(frame.where(frame > 0), orientation), rts)
    table = table.assign(since=periods.labels[periods.numbers[before]], status=STATUS_NAMES[worst])
    split = "Färe and others (1994)" if rts == "crs" else "Ray and Desli (1997)"
    options = {"orientation": ORIENTATIONS[orientation].description, "decomposition": split}
    return MalmquistResult(table, frame, data.variable_roles | options)


def _against(study: Study, orientation: str, periods: Periods, lag: int) -> Floats:
    """Return each row's score and status against the frontier that is `lag` periods later."""
    found, data = np.full((2, len(study.data)), np.nan), study.data
    for number in range(max(-lag, 0), len(periods.labels) - max(lag, 0)):
        rows = periods.numbers == number
        peers = data.rows(periods.numbers == number + lag) if lag else None
        own = Study(data.rows(rows), study.rts, peers, progress=study.progress)
        reached, scores = radial_scores(own, orientation)
        found[:, rows] = scores, reached.answer.status
    return found


def _changes(efficiencies: pd.DataFrame, rts: str) -> pd.DataFrame:
    def index(x: pd.DataFrame) -> pd.Series:
        old, new = (
            x["after_on_old_frontier"] / x["before"],
            x["after"] / x["before_on_new_frontier"],
        )
        return np.sqrt(old * new)

    crs, vrs = efficiencies["crs"], efficiencies["vrs"]
    total, pure = index(crs), vrs["after"] / vrs["before"]
    if rts == "vrs":
        parts = {"efficiency_change": pure, "technical_change": index(vrs) / pure}
        return pd.DataFrame({"malmquist": total} | parts | {"scale_change": total / index(vrs)})
    catch_up = crs["after"] / crs["before"]
    parts = {"efficiency_change": catch_up, "technical_change": total / catch_up}
    parts |= {"pure_efficiency_change": pure, "scale_change": catch_up / pure}
    return pd.DataFrame({"malmquist": total} | parts)
