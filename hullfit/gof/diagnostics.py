"""How well the chains mixed, and whether the model's data look like the real ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats
from scipy import stats

from hullfit.data.arrays import Floats
from hullfit.data.options import LEVEL, QUANTILES
from hullfit.display import Displayed, Page, label_text
from hullfit.models.distance_model import OBSERVED, Terms
from hullfit.models.neural_slacks import EXCHANGEABLE
from hullfit.models.priors import Parameters
from hullfit.plotting import COLOURS, axes_or_new, figure_of, panels_or_new
from hullfit.stochastic import unit_draws
from hullfit.stochastic.fit import Fit, require_fit

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_LAGS = 30
# Geweke (1992) sets the first tenth of a chain against its last half.
_FIRST, _LAST = 0.1, 0.5
_FEWEST_DRAWS = 80
_ROUNDING = 1e-12
_REPLICATES, _DRAWN_REPLICATES = 200, 50
_STATISTICS = {
    "sd": np.std,
    "skewness": stats.skew,
    "kurtosis": stats.kurtosis,
    "min": np.min,
    "max": np.max,
}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnostics(Displayed):
    """Checks of a fit's kept draws, and of its predictions."""

    _fit: Fit

    @property
    def table(self) -> pd.DataFrame:
        """Each quantity's R-hat, ESS, RNE, first autocorrelation and Geweke's z."""
        labels, draws = self._draws
        axes = {"chain_axis": 0, "draw_axis": 1}
        with np.errstate(all="ignore"):
            columns = {
                "r_hat": array_stats.rhat(draws, **axes),
                "ess_bulk": array_stats.ess(draws, method="bulk", **axes),
                "ess_tail": array_stats.ess(draws, method="tail", prob=QUANTILES, **axes),
                "rne": array_stats.ess(draws, method="mean", relative=True, **axes),
                "autocorrelation": self._autocorrelations[1],
                "geweke_z": geweke(draws),
            }
        return pd.DataFrame(columns, labels)

    def plot(self, ax: Sequence[Axes] | None = None) -> Figure:
        """Draw autocorrelations, RNE and Geweke's z in three Axes, as in the paper's Figure A.5."""
        (lags, efficiency, scores), table = panels_or_new(ax, 3), self.table
        lags.plot(self._autocorrelations, color=COLOURS[0], alpha=0.3, linewidth=0.8)
        lags.set(xlabel="Lag, in kept draws", ylabel="Autocorrelation")
        efficiency.hist(table["rne"], bins=15, color=COLOURS[0])
        efficiency.set(xlabel="Relative numerical efficiency", ylabel="Quantities")
        scores.hist(table["geweke_z"], bins=15, color=COLOURS[0])
        for limit in stats.norm.ppf(QUANTILES):
            line = scores.axvline(limit, color=COLOURS[1], linestyle="--")
        scores.margins(y=0.2)
        scores.legend([line], [f"{LEVEL:.0%} of converged"], framealpha=1, edgecolor="none")
        scores.set(xlabel="Geweke's z", ylabel="Quantities")
        return figure_of(lags)

    @property
    def predictive(self) -> xr.DataTree:
        """ArviZ's posterior_predictive and observed_data groups, for `az.plot_ppc_dist`."""
        model = self._fit.model
        groups = {
            "posterior_predictive": model.labels.draws({OBSERVED: self._replicates[0][None]}),
            "observed_data": model.labels.observed(model.placement.observed),
        }
        return xr.DataTree.from_dict(groups)

    @property
    def checks(self) -> pd.DataFrame:
        """Statistics of the residual distances, and the chance that replicated ones are larger."""
        observed, replicated = self._residuals
        rows = {}
        for name, statistic in _STATISTICS.items():
            seen, expected = statistic(observed, axis=1), statistic(replicated, axis=1)
            rows[name] = [seen.mean(), *np.quantile(expected, QUANTILES), (expected > seen).mean()]
        return pd.DataFrame(rows, ["observed", "lower", "upper", "p_value"]).T

    def plot_predictive(self, ax: Axes | None = None) -> Figure:
        """Draw the residual distances' distribution over those of replicated samples."""
        ax, (observed, replicated) = axes_or_new(ax), self._residuals
        for row in replicated[:: _REPLICATES // _DRAWN_REPLICATES]:
            drawn = ax.ecdf(row, color=COLOURS[5], alpha=0.3, linewidth=0.8)
        seen = ax.ecdf(observed.mean(axis=0), color=COLOURS[1], linewidth=1.8)
        low, high = np.quantile(observed.mean(axis=0), [0.001, 0.999])
        ax.legend([seen, drawn], ["observed", "replicated"], frameon=False)
        ax.set(
            xlabel="Distance less its expectation, in logs",
            ylabel="Share of observations",
            xlim=(1.3 * low, 1.3 * high),
        )
        return figure_of(ax)

    def _page(self) -> Page:
        table = self.table
        extremes = table.agg(["min", "median", "max"])
        beyond = (table["geweke_z"].abs() > stats.norm.ppf(QUANTILES[1])).mean()
        notes = [
            self._fit.run.verdict,
            f"{beyond:.0%} of Geweke's scores lie outside limits that hold {LEVEL:.0%} by chance.",
            "A p-value near 0 or 1 marks a feature of the data that the model misses.",
        ]
        sections: dict[str, Any] = {
            f"Over {len(table):,} quantities": extremes,
            f"Posterior predictive checks, with {LEVEL:.0%} intervals": self.checks,
            "Notes": notes,
        }
        return Page("Diagnostics", sections)

    @cached_property
    def _draws(self) -> tuple[list[str], Floats]:
        labels, draws = elements(self._fit, [x for x in self._fit.chains if x not in EXCHANGEABLE])
        return labels, draws.reshape(self._fit.run.chains, -1, len(labels))

    @cached_property
    def _autocorrelations(self) -> Floats:
        return array_stats.autocorr(self._draws[1].transpose(0, 2, 1)).mean(axis=0).T[: _LAGS + 1]

    @cached_property
    def _replicates(self) -> tuple[Floats, Floats]:
        draws = unit_draws.thinned(self._fit.draws, _REPLICATES)
        seeds = np.random.default_rng(self._fit.run.seed).integers(2**63, size=len(draws["spread"]))
        return unit_draws.over_draws(_replicate, draws | {"seed": seeds}, self._fit.model.terms)

    @property
    def _residuals(self) -> tuple[Floats, Floats]:
        values, means = self._replicates
        return self._fit.model.placement.observed - means, values - means


def diagnose(fit: Fit) -> Diagnostics:
    """Check a fit's chains and its predictions."""
    require_fit(fit)
    if fit.run.draws < _FEWEST_DRAWS:
        raise ValueError(f"Diagnostics need at least {_FEWEST_DRAWS} draws in each chain.")
    return Diagnostics(fit)


def geweke(draws: Floats) -> Floats:
    """Return the z-score of the early draws' mean against the late ones', over all chains."""
    length = draws.shape[1]
    early, late = draws[:, : int(_FIRST * length)], draws[:, -int(_LAST * length) :]
    errors = (array_stats.mcse(x, chain_axis=0, draw_axis=1, method="mean") for x in (early, late))
    return (early.mean(axis=(0, 1)) - late.mean(axis=(0, 1))) / np.hypot(*errors)


def elements(
    fit: Fit, sites: list[str], draws: Parameters | None = None
) -> tuple[list[str], Floats]:
    """Return ArviZ's names for the varying elements of some sites, and draws × elements.

    The draws are the fit's, unless others of the same model are given.
    """
    labels, names = fit.model.labels, []
    for site in sites:
        axes = [labels.coordinates[dimension] for dimension in labels.dimensions.get(site, ())]
        names += (
            [f"{site}[{label_text(x)}]" for x in pd.MultiIndex.from_product(axes)]
            if axes
            else [site]
        )
    own, other = (
        np.column_stack([x[site].reshape(len(x[site]), -1) for site in sites])
        for x in (fit.draws, draws or fit.draws)
    )
    varies = np.ptp(own, axis=0) > _ROUNDING
    return list(np.array(names)[varies]), other[:, varies]


def _replicate(drawn: Parameters, terms: Terms) -> tuple[Any, Any]:
    error = terms.error(drawn)
    return terms.law(drawn, error).sample(jax.random.key(drawn["seed"])), error.loc
