"""Goodness of fit for units, groups and whole samples, of one result or several side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.groups import group_labels
from hullfit.data.options import LEVEL, QUANTILES
from hullfit.display import Displayed, Page
from hullfit.frontiers.result import Result
from hullfit.gof.measures import Measured, of_result

if TYPE_CHECKING:
    from hullfit.stochastic.fit import Fit

NOTES = (
    "1 is a perfect fit, and less is worse; but ote is at least 1, and fw_inefficiency at least 0.",
    "Any Cobb-Douglas frontier has the system R² cobb_douglas_r2, so only more means much.",
)

_EXPECTED = "goodness_of_fit takes a fit, a result such as dea's, or a dict of them by name."
# Scores of output are weighted by what units make, and their reciprocals add up harmonically.
_OUTPUT_RECIPROCALS = ("debreu_farrell", "revenue", "profit")


@dataclass(frozen=True, eq=False, repr=False)
class GoodnessOfFit(Displayed):
    """The measures of section 4.3 of Tsionas and Zelenyuk. Intervals hold 90%.

    For several results, every table gains a first level "model".
    """

    _measured: Mapping[str, Measured]
    _groups: Mapping[str, pd.Series | None]
    _is_named: bool

    @property
    def table(self) -> pd.DataFrame:
        """Each unit's measures. A posterior gives means, with `_lower` and `_upper` columns."""
        return self._joined({name: _by_unit(x) for name, x in self._measured.items()})

    @property
    def summary(self) -> pd.DataFrame:
        """Each measure's mean, weighted mean and mean square, for the sample or for each group."""
        return self._joined({name: self._summary(name) for name in self._measured})

    @property
    def means(self) -> pd.DataFrame:
        """The sample's means and its system R², with a column for each result: Table 4."""
        columns = {}
        for name, measured in self._measured.items():
            found = pd.DataFrame({x: draws.mean(axis=0) for x, draws in measured.draws.items()})
            columns[name] = dict(found.mean()) | {
                "system_r2": measured.system_r2.mean(),
                "cobb_douglas_r2": 1 - 1 / len(measured.data.signs),
            }
        return pd.DataFrame(columns)

    def _summary(self, name: str) -> pd.DataFrame:
        measured, groups = self._measured[name], self._groups[name]
        if groups is None:
            rows: dict[tuple[Any, ...], dict[str, float]] = dict(_aggregates(measured, slice(None)))
            rows["system_r2", "value"] = _described(measured.system_r2, len(measured.data))
            return pd.DataFrame(rows).T.rename_axis(["measure", "statistic"]).astype({"units": int})
        members = groups.groupby(groups, observed=True, dropna=False).indices.items()
        rows = {
            (group, *key): x for group, units in members for key, x in _aggregates(measured, units)
        }
        return (
            pd.DataFrame(rows)
            .T.rename_axis([groups.name, "measure", "statistic"])
            .astype({"units": int})
        )

    def _joined(self, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, names=["model"]) if self._is_named else next(iter(tables.values()))

    def _page(self) -> Page:
        more = f"summary has weighted means and {LEVEL:.0%} intervals; table has the units."
        return Page("Goodness of fit", {"Means": self.means, "Notes": [*NOTES, more]})


def goodness_of_fit(
    results: Fit | Result | Mapping[str, Fit | Result], by: Any = None
) -> GoodnessOfFit:
    """Measure how near units come to optimising, for a fit, a deterministic result, or several.

    `by` splits the summary into groups. It names a context column, the unit or the period, or is a
    Series of groups with the data's index.
    """
    is_named = isinstance(results, Mapping)
    named = results if isinstance(results, Mapping) else {"result": results}
    if not named:
        raise ValueError(_EXPECTED)
    jobs = {name: _measuring(result) for name, result in named.items()}
    groups = {k: None if by is None else group_labels(data, by) for k, (data, _) in jobs.items()}
    measured = {name: measure(named[name]) for name, (_, measure) in jobs.items()}
    return GoodnessOfFit(measured, groups, is_named)


def _measuring(result: Any) -> tuple[Data, Callable[[Any], Measured]]:
    if isinstance(result, Result):
        return result.study.data, of_result
    # Imported here, so that deterministic results do not wait for JAX.
    from hullfit.gof.posterior_measures import of_fit
    from hullfit.stochastic.fit import Fit

    if not isinstance(result, Fit):
        raise ValueError(_EXPECTED)
    return result.model.data, of_fit


def _by_unit(measured: Measured) -> pd.DataFrame:
    columns = {}
    for name, draws in measured.draws.items():
        columns[name] = draws.mean(axis=0)
        if len(draws) > 1:
            columns[f"{name}_lower"], columns[f"{name}_upper"] = np.quantile(
                draws, QUANTILES, axis=0
            )
    return pd.DataFrame(columns, measured.data.index)


def _aggregates(
    measured: Measured, rows: Any
) -> Iterator[tuple[tuple[str, str], dict[str, float]]]:
    for name, all_draws in measured.draws.items():
        draws, weights = all_draws[:, rows], _weights(measured.data, name)[rows]
        known = np.isfinite(draws).all(axis=0)
        draws, weights, count = draws[:, known], weights[known], int(known.sum())
        power = -1.0 if name in _OUTPUT_RECIPROCALS else 1.0
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = {
                "mean": draws.sum(axis=1) / count,
                "weighted_mean": (draws**power @ weights / weights.sum()) ** power,
                "mean_square": (draws**2).sum(axis=1) / count,
            }
        for statistic, values in statistics.items():
            yield (name, statistic), _described(values, count)


def _weights(data: Data, measure: str) -> Floats:
    """Return units' cost or revenue; without prices, their mean shares of the sample's totals."""
    side = "input" if measure == "cost" else "output"
    quantities, prices = getattr(data, f"{side}s"), list(getattr(data.columns, f"{side}_prices"))
    if not prices:
        return (quantities / quantities.sum()).mean(axis=1).to_numpy()
    is_free = ~quantities.columns.isin(data.columns.fixed)
    return (quantities.to_numpy() * data.frame[prices].to_numpy()) @ is_free


def _described(draws: Floats, units: int) -> dict[str, float]:
    lower, upper = np.quantile(draws, QUANTILES) if len(draws) > 1 else (np.nan, np.nan)
    return {"value": draws.mean(), "lower": lower, "upper": upper, "units": units}
