"""A model's draws, what is computed from them, and the file that holds both."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import jax
import numpy as np
import xarray as xr

from hullfit.data.arrays import Floats
from hullfit.models import priors
from hullfit.models.distance_model import OBSERVED
from hullfit.models.priors import Parameters
from hullfit.stochastic import (
    estimates,
    evidence,
    storage,
    unit_draws,
)
from hullfit.stochastic.noise_free import NoiseFree
from hullfit.stochastic.posterior_frontier import PosteriorFrontier
from hullfit.stochastic.run import Run

if TYPE_CHECKING:
    from hullfit.stochastic.model import Model

# Exact one-sided distances are slow, and nearly linear in inefficiency.
_INTERPOLATION_NODE_COUNT = 6


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """The arrays behind a `Fit`. Each is computed when it is first needed."""

    model: Model
    run: Run
    _groups: xr.DataTree
    _saved_estimates: xr.Dataset | None = None

    @property
    def converged(self) -> bool:
        """Whether R-hat is at most 1.01, and the bulk effective sample size at least 400."""
        return self.run.converged

    @property
    def sampler(self) -> str:
        """The sampler that made the draws, which is "nuts" after a rescue."""
        return self.run.sampler

    @cached_property
    def log_bayes_factor(self) -> float:
        """The log odds of this model against no inefficiency. Above 5, read it as "large"."""
        if self.model.design.determinants is not None:
            raise ValueError("With NeuralSlacks that needs a second fit: use hullfit.compare.")
        if self._saved_estimates is not None:
            return float(self._saved_estimates["log_bayes_factor"])
        model = self.model
        prior = model.shaped_priors["inefficiency_share"]
        return evidence.log_bayes_factor(model.terms, model.placement.observed, self.draws, prior)

    @cached_property
    def frontier(self) -> PosteriorFrontier:
        """The posterior mean frontier."""
        return PosteriorFrontier(self.model, self.draws)

    @property
    def chains(self) -> Parameters:
        """Each site of the posterior, as an array of chains × draws."""
        return {str(name): x.to_numpy() for name, x in self._groups["posterior"].data_vars.items()}

    @cached_property
    def draws(self) -> Parameters:
        """Every site's draws through all chains, as arrays, with the parameters held fixed."""
        return self.model.flattened(self.chains)

    @cached_property
    def joint_draws(self) -> unit_draws.UnitDraws:
        """Two hundred draws of all scored units' distances and slacks together."""
        model = self.model
        return estimates.joint_draws(model.placement, model.terms, self.draws, self.run.seed)

    def draw_one_sided_distances(self, side: str) -> Floats:
        """Return minus the log of Farrell efficiency for `joint_draws`: draws × all units."""
        inefficiency = self.model.placement.widened(self.joint_draws.inefficiency.T).T
        nodes = np.quantile(inefficiency, np.linspace(0, 1, _INTERPOLATION_NODE_COUNT), axis=0)
        exact = np.array([self.frontier.one_sided_distance(side, node) for node in nodes])
        columns = zip(inefficiency.T, nodes.T, exact.T, strict=True)
        return np.column_stack([np.interp(*unit) for unit in columns])

    @cached_property
    def noise_free(self) -> NoiseFree:
        """The units of those draws without their noise."""
        model, noise = self.model, self.joint_draws.distance - self.joint_draws.inefficiency
        shifts, changes = np.zeros(noise.shape), model.terms.observations.changes
        if changes is not None:
            shifts = unit_draws.thinned(self.draws, len(noise))["technical_change"] @ changes.T
        moving = model.data.moving(model.orientation)
        return NoiseFree(model.data, model.rts, moving, model.placement.scored, noise, shifts)

    @property
    def idata(self) -> xr.DataTree:
        """ArviZ's groups: posterior, log_likelihood, log_prior, sample_stats and observed_data."""
        return self._all_groups.copy()

    def save(self, path: str | PathLike[str]) -> None:
        """Write one netCDF file for `hullfit.load`. A failed write leaves an old file intact."""
        storage.write(Path(path), self.saved)

    @property
    def saved(self) -> storage.Saved:
        """All that the file holds."""
        model, units = self.model, self._estimates.merge(self._rank_intervals)
        if model.design.determinants is None:
            units["log_bayes_factor"] = self.log_bayes_factor
        run = asdict(self.run)
        return storage.Saved(model.specification, run, model.data, model.pilot, units, self.idata)

    def __post_init__(self) -> None:
        _make_read_only(self._groups)

    @cached_property
    def _all_groups(self) -> xr.DataTree:
        if "log_likelihood" in self._groups:
            return self._groups
        labels, placement = self.model.labels, self.model.placement
        arguments = self.model.terms, placement.observed
        pointwise = unit_draws.over_sample(unit_draws.log_likelihood, self.draws, *arguments)
        with jax.enable_x64(True):
            log_prior = jax.device_get(priors.log_densities(self.model.shaped_priors, self.draws))
        shape = (self.run.chains, self.run.draws)
        tree = self._groups.copy()
        tree["log_likelihood"] = labels.draws({OBSERVED: pointwise.reshape(*shape, -1)})
        tree["log_prior"] = labels.draws({name: x.reshape(shape) for name, x in log_prior.items()})
        tree["observed_data"] = labels.observed(placement.observed)
        _make_read_only(tree)
        return tree

    @cached_property
    def _estimates(self) -> xr.Dataset:
        if self._saved_estimates is not None:
            return self._saved_estimates
        return estimates.estimate(self.model.placement, self.model.terms, self.draws, self.run.seed)

    @cached_property
    def _rank_intervals(self) -> xr.Dataset:
        if self._saved_estimates is not None:
            return self._saved_estimates[["rank_lower", "rank_upper"]]
        model = self.model
        return estimates.rank_intervals(model.placement, model.terms, self.draws, self.run.seed)


def _make_read_only(tree: xr.DataTree) -> None:
    for group in tree.children.values():
        for variable in group.data_vars.values():
            variable.data.flags.writeable = False
