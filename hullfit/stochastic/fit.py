"""A fitted Bayesian frontier, as labelled tables and figures."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from hullfit.data.data import Data
from hullfit.data.options import require_count
from hullfit.display import Page, Reported
from hullfit.frontiers import economic
from hullfit.models.primal import Compression
from hullfit.models.priors import Parameters
from hullfit.plotting import ranking
from hullfit.stochastic import (
    effects,
    estimates,
    neurons,
    plots,
    summary,
)
from hullfit.stochastic.determinants import OVERALL, Determinants
from hullfit.stochastic.fitted import Fitted
from hullfit.stochastic.placement import Placement
from hullfit.stochastic.posterior_frontier import PosteriorFrontier
from hullfit.stochastic.price_measures import PriceMeasure, tabulate_measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_TABLE = ["distance", "inefficiency", "inefficiency_lower", "inefficiency_upper"]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Fitted, Reported):
    """The posterior of a frontier and its slacks, from a model's `fit` or `hullfit.load`.

    Tables have one row for each observation, in the data's order. Estimates are posterior medians
    where the level's prior is a mixture, as it is by default, and otherwise means. Intervals hold
    90%. A unit whose status is not "optimal" has NaN.
    """

    @property
    def table(self) -> pd.DataFrame:
        """Each unit's distance from the frontier in logs, and the part that is inefficiency."""
        return _table(self._estimates, self.model.placement, self.model.data.index)

    def efficiency(self, side: str) -> pd.Series:
        """Return Farrell efficiency, at most 1, at each unit's estimated inefficiency.

        For "input" it is the share of its inputs that the unit needs; for "output", its outputs as
        a share of what it could make.
        """
        return self._farrell(side, "inefficiency").rename(f"{side}_efficiency")

    def efficiency_interval(self, side: str) -> pd.DataFrame:
        """Return the 90% interval of Farrell "input" or "output" efficiency."""
        ends = {"lower": "inefficiency_upper", "upper": "inefficiency_lower"}
        return pd.DataFrame({end: self._farrell(side, name) for end, name in ends.items()})

    @property
    def slacks(self) -> pd.DataFrame:
        """How far each input could fall and each output rise, in the data's units."""
        return self.slacks_percent * self.model.data.quantities.to_numpy() / 100

    @property
    def slacks_percent(self) -> pd.DataFrame:
        """The slacks in percent of what was observed."""
        return self._percent("slack")

    @property
    def slacks_percent_interval(self) -> pd.DataFrame:
        """The 90% intervals of `slacks_percent`, under the headings "lower" and "upper"."""
        ends = {end: self._percent(f"slack_{end}") for end in ("lower", "upper")}
        return pd.concat(ends, axis=1)

    @property
    def slack_information(self) -> pd.Series:
        """How far each slack has moved from its prior: the share of its variance resolved.

        At 0 a unit's own data say nothing about that slack; at 1 they fix it.
        """
        between = self._estimates["slack"].var("observation").to_numpy()
        total = between + self._estimates["slack_variance"].mean("observation").to_numpy()
        resolved = np.divide(between, total, out=np.zeros_like(total), where=total > 0)
        return pd.Series(resolved, self.model.moving_variables, name="slack_information")

    @property
    def ranks(self) -> pd.DataFrame:
        """Each unit's rank by inefficiency, 1 being best, and its 90% interval."""
        ranks = self._rank_intervals.to_pandas().set_axis(self.model.data.index)
        ranks.insert(0, "rank", self.table["inefficiency"].rank(method="min").to_numpy())
        return ranks.astype("Int64")

    @property
    def value_shares(self) -> pd.DataFrame:
        """Quantities times shadow prices on the frontier, over those of the moving variables.

        Where units' mixes vary little, the estimates are pulled towards equal shares.
        """
        shares = self.frontier.value_shares
        return pd.DataFrame(shares, self.model.data.index, self.model.data.quantities.columns)

    @property
    def peers(self) -> pd.DataFrame:
        """The `probability` that each peer is among a unit's, and its mean `weight`.

        They come from DEA on the units of each of 200 draws, with their noise removed.
        """
        return self.noise_free.peers

    @property
    def targets(self) -> pd.DataFrame:
        """Each unit without its slack, in the data's units. Its noise stays as observed."""
        return self._remove_slack(self.slacks_percent)

    @property
    def targets_interval(self) -> pd.DataFrame:
        """The 90% intervals of `targets`, under the headings "lower" and "upper"."""
        ends = [self._remove_slack(self._percent(f"slack_{end}")) for end in ("lower", "upper")]
        return pd.concat({"lower": np.minimum(*ends), "upper": np.maximum(*ends)}, axis=1)

    def cost_efficiency(self, input_prices: Any = None) -> pd.DataFrame:
        """Decompose cost efficiency on the posterior frontier, like `hullfit.cost_efficiency`."""
        return tabulate_measure(self, PriceMeasure("cost", {"input_prices": input_prices}))

    def revenue_efficiency(self, output_prices: Any = None) -> pd.DataFrame:
        """Decompose revenue efficiency likewise. `technical` is 1 / `efficiency("output")`."""
        return tabulate_measure(self, PriceMeasure("revenue", {"output_prices": output_prices}))

    def profit_efficiency(
        self,
        orientation: str = "output",
        *,
        input_prices: Any = None,
        output_prices: Any = None,
        bounds: economic.Bounds | None = None,
    ) -> pd.DataFrame:
        """Decompose profit efficiency likewise. Inputs stay within the largest observed."""
        options = {"input_prices": input_prices, "output_prices": output_prices, "bounds": bounds}
        measure = PriceMeasure("profit", options | {"orientation": orientation})
        return tabulate_measure(self, measure)

    @property
    def marginal_effects(self) -> pd.DataFrame:
        """The average change in "overall" inefficiency and in each slack, for one unit more.

        For a category, it is the change from the determinant's first category.
        """
        return self._effects.average

    @property
    def unit_effects(self) -> pd.DataFrame:
        """Each observation's marginal effects. Columns are (statistic, variable, determinant)."""
        found = self._effects.by_unit
        values = self.model.placement.widened(found.to_numpy())
        return pd.DataFrame(values, self.model.data.index, found.columns)

    def partial_dependence(self, determinant: str) -> pd.DataFrame:
        """Return how mean slacks would change if every unit had the same value of a determinant."""
        return self._effects.partial_dependence(determinant)

    def plot_ranking(self, ax: Axes | None = None) -> Figure:
        """Draw the units' inefficiency from best to worst, with its 90% intervals."""
        mean, *ends = (self.table[name] for name in _TABLE[1:])
        interval = plots.INTERVAL, pd.concat(ends, axis=1)
        return ranking(mean.rename("Inefficiency, in logs"), mean.rank(), interval, ax)

    def plot_slacks(self, ax: Axes | None = None) -> Figure:
        """Draw how each variable's slack, in percent, is distributed over the units."""
        return plots.slacks(self.slacks_percent[self.model.moving_variables], ax)

    def plot_technical_change(self, ax: Axes | None = None) -> Figure:
        """Draw the frontier's outward move since the first period."""
        return plots.technical_change(self.technical_change, self.model.design.periods.labels, ax)  # type: ignore[union-attr]

    def plot_effects(self, ax: Axes | None = None) -> Figure:
        """Draw a forest plot of the marginal effects, on one scale for all determinants."""
        return plots.forest(self.marginal_effects, self._effects.determinants.typical_changes, ax)

    def plot_partial_dependence(
        self, determinant: str, variable: str = OVERALL, ax: Axes | None = None
    ) -> Figure:
        """Draw how overall inefficiency, or one variable's slack, depends on a determinant."""
        table, known = self.partial_dependence(determinant), self._effects.determinants
        is_discrete = known.is_discrete[known.sources == determinant].all()
        return plots.dependence(table, variable, is_discrete, ax)

    @property
    def neurons(self) -> pd.DataFrame:
        """The posterior probability of each number of neurons that was tried."""
        self._require_determinants()
        return neurons.table(self.run.neurons or [[self.model.neurons, np.nan, np.nan]])

    @property
    def technical_change(self) -> pd.DataFrame:
        """The frontier's outward move in logs since the period before, and since the first."""
        if self.model.design.periods is None:
            raise ValueError("Technical change needs a panel: name a unit and a period in Data.")
        return effects.technical_change(self.model.design.periods, self.draws["technical_change"])

    @property
    def compression(self) -> pd.DataFrame:
        """Each unit's chosen `phi` and dimension `s` in the primal form."""
        pilot = self.model.pilot
        if not isinstance(pilot, Compression):
            raise ValueError('Only StochasticHull(form="primal") compresses each unit on its own.')
        return pd.DataFrame({"phi": pilot.phi, "s": pilot.sizes}, self.model.data.index)

    def score(self, other: Data) -> pd.DataFrame:
        """Return `table` for units that were not in the fit."""
        placement = Placement.of(self.model.pilot, self.model.quantities_to_score(other))
        if not placement.scored.any():
            return pd.DataFrame({"status": placement.status}, other.index).reindex(
                columns=self.table.columns
            )
        terms = self.model.design.terms_of_others(self.model.terms, placement, other)
        found = estimates.estimate(placement, terms, self.draws, self.run.seed)
        return _table(found, placement, other.index)

    def distance(self, other: Data, draw: int | None = None) -> pd.Series:
        """Return units' estimated distance from the frontier, which is negative beyond it.

        With `draw`, which counts through all chains, it is the distance from that draw's frontier.
        """
        quantities = self.model.quantities_to_score(other)
        if draw is None:
            placement = Placement.of(self.model.pilot, quantities)
            distance = placement.widened(estimates.mean_distance(placement, self.draws))
        else:
            require_count("draw", draw, 0, self.run.chains * self.run.draws - 1)
            distance = PosteriorFrontier(self.model, self._some([draw])).distance(quantities)
        if (periods := self.model.design.periods) is not None:
            changes = estimates.kept(self.draws) if draw is None else self._some([draw])
            distance += periods.changes_in(other) @ changes["technical_change"].mean(axis=0)
        return pd.Series(distance, other.index, name="distance")

    def _page(self) -> Page:
        return summary.page(self)

    @cached_property
    def _effects(self) -> effects.Effects:
        model, determinants = self.model, self._require_determinants()
        index = model.data.index[model.placement.scored]
        return effects.Effects(determinants, model.moving_variables, model.terms, index, self.draws)

    def _require_determinants(self) -> Determinants:
        if self.model.design.determinants is None:
            raise ValueError(
                "This fit has no determinants. Name context columns in Data, and fit with "
                "slacks=NeuralSlacks()."
            )
        return self.model.design.determinants

    def _some(self, draws: Any) -> Parameters:
        return {name: values[draws] for name, values in self.draws.items()}

    def _percent(self, name: str) -> pd.DataFrame:
        model, data = self.model, self.model.data
        shares = estimates.relative_slacks(
            self._estimates[name].to_numpy(), data, model.orientation
        )
        shares[~model.placement.scored] = np.nan
        return pd.DataFrame(100 * shares, data.index, data.quantities.columns)

    def _remove_slack(self, percent: pd.DataFrame) -> pd.DataFrame:
        data = self.model.data
        return (1 - data.signs * percent / 100) * data.quantities.to_numpy()

    def _farrell(self, side: str, inefficiency: str) -> pd.Series:
        distance = self.frontier.one_sided_distance(side, self._estimates[inefficiency].to_numpy())
        return pd.Series(np.exp(-distance), self.model.data.index)


def require_fit(value: object) -> None:
    """Refuse anything but a `Fit`, such as the model that it is made from."""
    if not isinstance(value, Fit):
        raise ValueError(f"Expected the result of a model's fit(), not {type(value).__name__}.")


def _table(found: xr.Dataset, placement: Placement, index: pd.Index) -> pd.DataFrame:
    columns = {name: found[name].to_numpy() for name in _TABLE} | {"status": placement.status}
    outliers = {"outlier_probability": found["outlier_probability"].to_numpy()}
    return pd.DataFrame(columns | outliers, index)
