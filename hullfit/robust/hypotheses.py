"""Tests on DEA scores, by the smoothed bootstrap under the null hypothesis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.groups import group_labels
from hullfit.data.options import RETURNS_TO_SCALE, require_choice
from hullfit.display import Displayed, Page
from hullfit.frontiers.study import Study
from hullfit.robust.gauge import Gauge
from hullfit.robust.replications import Smoothed, blocks, workload_of

_ROUNDING = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class HypothesisTest(Displayed):
    """A small `p_value` speaks against the null hypothesis. `table` has the means behind it."""

    null: str
    statistic: float
    p_value: float
    table: pd.DataFrame
    _assumptions: dict[str, str]

    def _page(self) -> Page:
        found = {"statistic": f"{self.statistic:.4g}", "p-value": f"{self.p_value:.3g}"}
        sections: dict[str, Any] = {"Assumptions": self._assumptions, "Result": found}
        return Page(f"Test of {self.null}", sections | {"Geometric mean efficiency": self.table})


def returns_to_scale_test(
    data: Data,
    null: str = "crs",
    orientation: str = "input",
    replications: int = 2000,
    seed: int = 0,
    *,
    progress: bool = True,
) -> HypothesisTest:
    """Test "crs", "nirs" or "ndrs" against variable returns, after Simar and Wilson (2002).

    The statistic is the mean log ratio of the efficiencies under the two.
    """
    require_choice("null hypothesis", null, ("crs", "nirs", "ndrs"))
    studies = [Study(data, rts, progress=progress) for rts in (null, "vrs")]
    workload = workload_of(studies[0], replications, seed)
    gauges = [Gauge.of(study, orientation) for study in studies]
    restricted, free = (gauge.inefficiency(gauge.estimates().distance) for gauge in gauges)
    smoothed = Smoothed.of(gauges[0], restricted).calibrated(seed, workload)
    kept, replicated = np.isfinite(restricted + free), []
    for generators in blocks(studies[0], replications, seed):
        drawn = smoothed.draws(generators)
        scores = [smoothed.scored(drawn, x, workload)[:, kept] for x in studies]
        replicated.append(np.nanmean(scores[0] - scores[1], axis=1))
    means = pd.Series(
        [restricted[kept].mean(), free[kept].mean()], pd.Index([null, "vrs"], name="rts")
    )
    statistic = means[null] - means["vrs"]
    return HypothesisTest(
        f"{RETURNS_TO_SCALE[null].description} returns to scale",
        statistic,
        _p_value(statistic, np.concatenate(replicated)),
        np.exp(-means).to_frame("efficiency"),
        _assumptions(gauges[0], replications, seed),
    )


def group_test(
    data: Data,
    by: Any,
    orientation: str = "input",
    rts: str = "vrs",
    replications: int = 2000,
    seed: int = 0,
    *,
    progress: bool = True,
) -> HypothesisTest:
    """Test whether groups of units are equally efficient against their common frontier.

    `by` names a context column, the unit or the period, or is a Series of groups. DEA flatters
    units of unusual size or mix, so each group is set against what would be `expected` of its
    units if no groups differed. The statistic is the mean square of those gaps, in logs.
    """
    study = Study(data, rts, progress=progress)
    workload = workload_of(study, replications, seed)
    gauge, labels = Gauge.of(study, orientation), group_labels(data, by)
    inefficiency = gauge.inefficiency(gauge.estimates().distance)
    kept = np.isfinite(inefficiency) & labels.notna().to_numpy()
    if labels[kept].nunique() < 2:
        raise ValueError("A test of groups needs at least two of them that have scores.")

    def means(values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values.T[kept]).groupby(labels[kept].to_numpy()).mean()

    smoothed, parts = Smoothed.of(gauge, inefficiency).calibrated(seed, workload), []
    for generators in blocks(study, replications, seed):
        drawn = smoothed.draws(generators)
        parts.append(means(smoothed.scored(drawn, study, workload)))
    found = pd.concat([means(inefficiency[None]), *parts], axis=1)
    sizes = labels[kept].groupby(labels[kept].to_numpy()).size().to_numpy()
    contrasts = found.to_numpy() - np.average(found, axis=0, weights=sizes)
    expected = contrasts[:, 1:].mean(axis=1, keepdims=True)
    statistics = np.average((contrasts - expected) ** 2, axis=0, weights=sizes)
    own, overall = found.iloc[:, 0], inefficiency[kept].mean()
    table = {
        "units": sizes,
        "efficiency": np.exp(-own),
        "expected": np.exp(-overall - expected[:, 0]),
    }
    return HypothesisTest(
        "equal efficiency in all groups",
        statistics[0],
        _p_value(statistics[0], statistics[1:]),
        pd.DataFrame(table).rename_axis(labels.name),
        _assumptions(gauge, replications, seed),
    )


def _p_value(observed: float, replicated: Floats) -> float:
    return float((1 + (replicated >= observed - _ROUNDING).sum()) / (1 + len(replicated)))


def _assumptions(gauge: Gauge, replications: int, seed: int) -> dict[str, str]:
    method = f"smoothed bootstrap; {replications:,} replications; seed {seed}"
    return gauge.study.assumptions | gauge.options | {"method": method}
