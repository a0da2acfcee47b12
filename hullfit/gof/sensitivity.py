"""How the posterior moves with a factor q on the priors of the level, frontier and effects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import softmax

from hullfit.data.arrays import Floats
from hullfit.data.columns import Names
from hullfit.data.options import require_count, require_seed
from hullfit.display import Displayed, Page
from hullfit.execution import QUICK_COMPILATION, in_threads
from hullfit.gof.diagnostics import elements
from hullfit.gof.prior_variation import describe_variation, select_parameters, vary_prior
from hullfit.inference.sampling import Sampler
from hullfit.models.priors import Parameters
from hullfit.models.structure import key_by_site
from hullfit.plotting import COLOURS, figure_of, panels_or_new, plain
from hullfit.progress import late_progress_bar
from hullfit.splitting import padded_ranges
from hullfit.stochastic.fit import Fit, require_fit
from hullfit.stochastic.unit_draws import thinned

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# As in the paper, the fitted priors have q = 10, and q is uniform from 1 to 100.
FITTED_Q, Q_RANGE = 10.0, (1.0, 100.0)
MOST_PARETO_K, MAX_VALUES = 0.7, 10_000

_REPORTED = ("mean_inefficiency", "mean_slack", "spread", "marginal_effects")
_VALUES_AT_ONCE = 50
_MOST_REFITS, _MOST_DRAWS, _LEAST_ESS = 15, 1200, 60


@dataclass(frozen=True, eq=False, repr=False)
class PriorSensitivity(Displayed):
    """Posterior means and standard deviations for each q, less those of the fit.

    `table` gives each q its `pareto_k`, and the `source` q whose draws were reweighted. Where no
    source served, the changes are NaN.
    """

    table: pd.DataFrame
    mean_changes: pd.DataFrame
    sd_changes: pd.DataFrame
    _fit: Fit
    _scaled: tuple[str, ...]
    _fitted_sd: pd.Series

    @property
    def summary(self) -> pd.DataFrame:
        """Each quantity's posterior standard deviation, and its changes over q in those units."""
        changes = {"mean": self.mean_changes, "sd": self.sd_changes}
        columns = {
            f"{name}_change_{extent}": table.abs().agg(extent) / self._fitted_sd
            for name, table in changes.items()
            for extent in ("median", "max")
        }
        return pd.DataFrame({"sd": self._fitted_sd} | columns)

    @property
    def power_scaling(self) -> pd.DataFrame:
        """ArviZ's sensitivity to raising all priors, or the likelihood, to a power."""
        from arviz_stats import psense_summary

        idata = self._fit.idata
        return psense_summary(idata, var_names=[x for x in _REPORTED if x in idata["posterior"]])

    def plot(self, ax: Sequence[Axes] | None = None) -> Figure:
        """Draw the changes over all q in two Axes, as in the paper's Figure A.6."""
        panels = panels_or_new(ax, 2)
        groups = self.mean_changes.columns.str.partition("[").get_level_values(0)
        changes = {"mean": self.mean_changes, "standard deviation": self.sd_changes}
        for panel, (name, table) in zip(panels, changes.items(), strict=True):
            for group, colour in zip(groups.unique(), COLOURS, strict=False):
                values = table.loc[:, groups == group].dropna().to_numpy().ravel()
                panel.ecdf(values, color=colour, label=plain(group))
            panel.set(xlabel=f"Change in the posterior {name}", ylabel="Share of values of q")
            panel.locator_params(axis="x", nbins=4)
        panels[0].legend(frameon=False)
        return figure_of(panels[0])

    def _page(self) -> Page:
        sources, low, high = self.table["source"], *Q_RANGE
        factors = f"{low / FITTED_Q:g} to {high / FITTED_Q:g}"
        facts = describe_variation(self._scaled) | {
            "factor": factors,
            "values of q": f"{len(sources):,}, of which {sources.isna().sum():,} unresolved",
            "refits": str(sources[sources != FITTED_Q].nunique()),
        }
        heading = "The most sensitive results, in posterior standard deviations"
        worst = self.summary.sort_values("mean_change_median", ascending=False).head(10)
        return Page("Prior sensitivity", {"Priors": facts, heading: worst})


def prior_sensitivity(
    fit: Fit,
    parameters: Names | None = None,
    *,
    values: int = 1000,
    seed: int = 0,
    progress: bool = True,
) -> PriorSensitivity:
    """Vary some priors by a factor from a tenth to ten, and see how the main results move.

    `parameters` are by default those that set the level, which are moved towards a lower or a
    higher one, and the frontier's and the effects', which are scaled. Draws are reweighted for each
    value, and the model is sampled again only where Pareto's k shows that the weights fail.
    """
    require_fit(fit)
    require_count("values", values, 1, MAX_VALUES)
    require_seed(seed)
    names, model = select_parameters(fit.model.priors, parameters), fit.model
    qs = np.sort(np.random.default_rng(seed).uniform(*Q_RANGE, values))
    sites = [name for name in _REPORTED if name in fit.chains]
    labels, reported = elements(fit, sites)
    moments = np.full((2, values, len(labels)), np.nan)
    table = pd.DataFrame({"pareto_k": np.inf, "source": np.nan}, pd.Index(qs, name="q"))
    priors, source, draws = {x: model.priors[x] for x in names}, FITTED_Q, fit.draws
    site_names = dict(zip(model.priors, key_by_site(model.priors), strict=True))
    refits = range(_MOST_REFITS + 1)
    for refit in late_progress_bar("Refits", len(refits), progress, iterable=refits):
        rows, draws = np.flatnonzero(table["source"].isna()), thinned(draws, _MOST_DRAWS)
        weights, k = _weights(priors, {x: draws[site_names[x]] for x in names}, qs[rows], source)
        is_reliable = (k <= MOST_PARETO_K) & (1 / (weights**2).sum(axis=1) >= _LEAST_ESS)
        quantities = elements(fit, sites, draws)[1]
        mean = weights[is_reliable] @ quantities
        variance = np.maximum(weights[is_reliable] @ quantities**2 - mean**2, 0)
        moments[:, rows[is_reliable]] = mean, np.sqrt(variance)
        table.iloc[rows, 0], table.iloc[rows[is_reliable], 1] = k, source
        if not len(left := qs[rows[~is_reliable]]) or refit == _MOST_REFITS:
            break
        # Weights towards a narrower prior are bounded, so a wide source serves the most.
        source = float(np.quantile(left, 0.8, method="higher"))
        scaled = {name: vary_prior(name, priors[name], source / FITTED_Q) for name in names}
        other = model.variant(priors=model.priors | scaled, pilot=model.pilot)
        draws = other.flattened(Sampler(other.problem, fit.run.plan, seed, False).brief_values())
    fitted = reported.mean(axis=0), reported.std(axis=0)
    changes = (
        pd.DataFrame(x - at, table.index, labels) for x, at in zip(moments, fitted, strict=True)
    )
    return PriorSensitivity(table, *changes, fit, names, pd.Series(fitted[1], labels))  # type: ignore[call-arg]


def _weights(
    priors: dict[str, Any], draws: Parameters, qs: Floats, source: float
) -> tuple[Floats, Floats]:
    """Return values × draws of smoothed weights, and Pareto's k for each value."""
    factors = np.append(source, qs) / FITTED_Q
    blocks = factors[padded_ranges(len(factors), _VALUES_AT_ONCE)]
    densities = np.concatenate(in_threads(partial(_log_priors, priors, draws), blocks))
    log_ratios = densities[1 : len(factors)] - densities[0]
    is_flat = np.ptp(log_ratios, axis=1) < 1e-9
    smoothed, k = np.zeros_like(log_ratios), np.zeros(len(qs))
    if not is_flat.all():
        # ArviZ takes the logs of the inverse ratios, as leave-one-out has them.
        with np.errstate(all="ignore"):
            smoothed[~is_flat], k[~is_flat] = array_stats.psislw(-log_ratios[~is_flat])
    return softmax(smoothed, axis=1), k


@partial(jax.jit, compiler_options=QUICK_COMPILATION)
def _log_priors(priors: dict[str, Any], draws: Parameters, factors: Any) -> Any:
    """Return factors × draws of log densities under the varied priors."""

    def evaluate(factor: Any) -> Any:
        densities = (vary_prior(x, prior, factor).log_prob(draws[x]) for x, prior in priors.items())
        return sum(x.reshape(len(x), -1).sum(axis=1) for x in densities)

    return jax.vmap(evaluate)(factors)
