"""What every Bayesian frontier shares: its assumptions, its priors, and fitting it."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
import pandas as pd
import xarray as xr
from numpyro.infer import Predictive

from hullfit.data import validation
from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data, require_data
from hullfit.data.options import (
    ORIENTATIONS,
    RETURNS_TO_SCALE,
    choose,
    require_choice,
    require_count,
    require_seed,
)
from hullfit.display import Displayed, Page
from hullfit.execution import QUICK_COMPILATION
from hullfit.execution.tracing import HANDLER_LOCK
from hullfit.inference.sampling import Plan, Problem
from hullfit.models import prior_text
from hullfit.models import priors as prior_rules
from hullfit.models.axes import Axes
from hullfit.models.common_priors import in_common_form
from hullfit.models.distance_model import OBSERVED, Terms, distance_model
from hullfit.models.hull import LOT
from hullfit.models.neural_slacks import EXCHANGEABLE, NeuralSlacks
from hullfit.models.priors import Parameter, Parameters, Prior
from hullfit.models.slacks import TruncatedNormalSlacks
from hullfit.models.structure import drop_overridden_score, key_by_site
from hullfit.splitting import padded_rows
from hullfit.stochastic import effects, neurons
from hullfit.stochastic.checkpoint import fingerprint, kept_in
from hullfit.stochastic.design import Design, Slacks
from hullfit.stochastic.fit import Fit
from hullfit.stochastic.inference_data import Labels, observation_labels
from hullfit.stochastic.placement import Frontier, Placement
from hullfit.stochastic.run import (
    CHAINS,
    DRAWS,
    MAX_DRAWS,
    STEP_BUDGET,
    Run,
    checked_plan,
)

MAX_OBSERVATIONS = 100_000

_DERIVED_DIMENSIONS = {
    "mean_slack": ("quantity",),
    "share_correction": ("quantity",),
    "marginal_effects": ("slack", "determinant"),
    OBSERVED: ("observation",),
}


class ConvergenceWarning(UserWarning):
    """The chains stopped before they agreed, so the fit's numbers cannot be trusted."""


class Model(Displayed):
    """A frontier, from which slack and noise in each input and output move every unit."""

    title: str

    def __init__(
        self,
        data: Data,
        *,
        rts: str = "vrs",
        orientation: str = "both",
        slacks: Slacks | None = None,
        priors: Mapping[str, Prior] | None = None,
        panel: bool = True,
    ) -> None:
        require_data(data)
        returns, moving = choose("rts", rts, RETURNS_TO_SCALE), data.moving(orientation)
        require_choice("panel", panel, (True, False))
        slacks = TruncatedNormalSlacks() if slacks is None else slacks
        if not isinstance(slacks, TruncatedNormalSlacks | NeuralSlacks):
            raise ValueError(
                f"slacks must be TruncatedNormalSlacks() or NeuralSlacks(), not {slacks!r}."
            )
        self._data, self._rts, self._orientation = data, rts, orientation
        self._slacks, self._panel = slacks, bool(panel)

        quantities = self.checked_quantities(data)
        validation.require_log_scale(quantities)
        axes = Axes.of(quantities.to_numpy(), data.signs, moving, returns)
        self.design = Design(data, axes, slacks, panel)
        self._require_sample_size(len(data), "observations")
        self._swapped = dict(priors or {})
        parameters = self._frontier_parameters | self.design.parameters
        self._parameters = drop_overridden_score(parameters, self._swapped)
        self._priors = prior_rules.resolve(self._parameters, self._swapped)

    @property
    def data(self) -> Data:
        """The observations."""
        return self._data

    @property
    def rts(self) -> str:
        """The returns to scale."""
        return self._rts

    @property
    def orientation(self) -> str:
        """The side or sides that move towards the frontier."""
        return self._orientation

    @property
    def slacks(self) -> Slacks:
        """The slack process."""
        return self._slacks

    @property
    def priors(self) -> dict[str, Prior]:
        """Every parameter's prior, the defaults too."""
        return dict(self._priors)

    @property
    def swapped_priors(self) -> dict[str, Prior]:
        """The priors that were given, and not left to their defaults."""
        return {name: prior for name, prior in self._swapped.items() if name in self._priors}

    @property
    def moving_variables(self) -> list[str]:
        """The variables that move towards the frontier and carry slack."""
        return list(self.design.variables)

    @property
    def neurons(self) -> int:
        """The number of neurons, or the least of those that `fit` chooses from."""
        return self._slacks.neuron_counts[0] if isinstance(self._slacks, NeuralSlacks) else 0

    def numpyro_model(self, observed: bool = True) -> None:
        """Run the generative model, for NumPyro's own inference: `NUTS(model.numpyro_model)`."""
        terms, prior, pilot_distance = self._arguments
        distance_model(terms, prior, pilot_distance if observed else None)

    def prior_predictive(self, draws: int = 500, seed: int = 0) -> xr.DataTree:
        """Draw parameters from their priors and distances from the model, as ArviZ groups."""
        require_count("draws", draws, 1, MAX_DRAWS)
        require_seed(seed)
        terms, prior, observed = self._arguments
        with jax.enable_x64(True):
            drawn = jax.device_get(_prior_draws(draws, seed, terms, prior))
        drawn = {name: values[None] for name, values in drawn.items()}
        groups = {
            "prior_predictive": self.labels.draws({OBSERVED: drawn.pop(OBSERVED)}),
            "prior": self.labels.draws(drawn),
            "observed_data": self.labels.observed(observed),
        }
        return xr.DataTree.from_dict(groups)

    def fit(
        self,
        seed: int = 0,
        *,
        sampler: str = "fmala",
        chains: int = CHAINS,
        draws: int = DRAWS,
        progress: bool = True,
        steps: str = "gaussian",
        max_steps: int = STEP_BUDGET,
        rescue: bool = True,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Fit:
        """Sample until R-hat is at most 1.01 and the bulk effective sample size at least 400.

        `sampler` is "fmala", "fmala-exact" or "nuts", and fMALA's `steps` are "gaussian" or
        "student-t". Each chain keeps `draws` evenly spaced draws, however long it runs. A sampler
        gives up after about `max_steps` gradients a chain; then NUTS takes over if `rescue` is
        true. A fit that has still not converged warns, and says so when printed. With a
        `checkpoint` file it saves its progress every minute, and resumes from there if it is run
        again; the file is removed at the end.
        """
        require_seed(seed)
        plan = checked_plan(sampler, steps, chains, draws, max_steps, rescue)
        if checkpoint is None:
            fit = self.sampled(plan, seed, progress)
        else:
            with kept_in(Path(checkpoint), self, fingerprint(self, plan, seed)) as resumed:
                fit = resumed.model.sampled(plan._replace(journal=resumed.journal), seed, progress)
        if not fit.converged:
            warnings.warn(fit.run.verdict, ConvergenceWarning, stacklevel=2)
        return fit

    def sampled(self, plan: Plan, seed: int, progress: bool) -> Fit:
        """Carry out a plan, and leave it to the caller to see whether the chains converged."""
        model, drawn, evidence = neurons.sample_best(self, plan, seed, progress)
        run = Run.of(drawn, plan, seed, evidence)
        groups = {"posterior": drawn.values, "sample_stats": drawn.statistics}
        tree = xr.DataTree.from_dict({name: model.labels.draws(x) for name, x in groups.items()})
        return Fit(model, run, tree)

    def with_neurons(self, count: int) -> Self:
        """Return the model with one number of neurons, and the same pilot."""
        other = copy.copy(self)
        vars(other).update(pilot=self.pilot, placement=self.placement, terms=self.terms)
        other._slacks = replace(self._slacks, neurons=count)  # type: ignore[arg-type]
        other._priors = {name: self._priors[name] for name in other._sampled}
        return other

    def variant(
        self, data: Data | None = None, *, pilot: Frontier | None = None, **changes: Any
    ) -> Self:
        """Return a model with other data or options, and with a given pilot if there is one."""
        options = {name: x for name, x in self.specification.items() if name != "model"}
        options |= {"slacks": self._slacks, "priors": self.swapped_priors} | changes
        other = type(self)(self._data if data is None else data, **options)
        if pilot is not None:
            other.pilot = pilot
        return other

    def refitted(self, rows: Flags, twin: "Model | None" = None) -> Self:
        """Return the model of some rows, with a pilot of its own or with that of a twin."""
        return self.variant(self._data.rows(rows), pilot=None if twin is None else twin.pilot)

    def distance_only(self) -> Self:
        """Return the model without the equations that declared exogeneity adds."""
        if not any(declared.any() for declared in self.design.exogenous.values()):
            return self
        slacks = replace(self._slacks, exogenous_mix=False, exogenous_size=False)  # type: ignore[arg-type]
        return self.variant(slacks=slacks, pilot=self.pilot)

    def flattened(self, chains: Parameters) -> Parameters:
        """Join the chains of each site, and add the held parameters and each draw's lot."""
        draws = {
            name: x.reshape(x.shape[0] * x.shape[1], *x.shape[2:]) for name, x in chains.items()
        }
        count = len(draws["mean_inefficiency"])
        held = {name: np.broadcast_to(x, (count, *x.shape)) for name, x in self.held.items()}
        return held | draws | {LOT: np.random.default_rng(0).random(count)}

    def checked_quantities(self, data: Data) -> pd.DataFrame:
        """Return quantities that a frontier in logs can move, in the order of the fitted data."""
        require_data(data)
        quantities = data.quantities_like(self._data)
        validation.require_non_negative(quantities, f"The {self.title.lower()}")
        validation.require_activity(data.inputs, "input")
        validation.require_activity(data.outputs, "output")
        return quantities

    @cached_property
    def pilot(self) -> Frontier:
        """A frontier through the middle of the data, from which the posterior's are reckoned."""
        return self._choose_pilot()

    @cached_property
    def placement(self) -> Placement:
        """Where the observations stand against the pilot."""
        placement = Placement.of(self.pilot, self._data.quantities.to_numpy())
        self._require_sample_size(len(placement.observed), "that reach the hull")
        if not placement.observed.std() > 0:
            raise ValueError(
                "All units are equally far from the hull, so there is no slack or noise to "
                "estimate. Check that the columns vary between units."
            )
        return placement

    def quantities_to_score(self, data: Data) -> Floats:
        """Return the quantities of units to measure against the frontier."""
        return self.checked_quantities(data).to_numpy()

    @cached_property
    def terms(self) -> Terms:
        """The arrays that the NumPyro model takes."""
        return self._build_terms()

    @property
    def problem(self) -> Problem:
        """The posterior, as the sampler takes it."""
        guess = self.pilot.guess | self.design.guess(self.placement)
        terms, prior, observed = self._arguments
        shape = self.labels.shape_of
        common = key_by_site({x: in_common_form(self._priors[x], shape(x)) for x in self._sampled})
        prior = {site: common[site] or prior[site] for site in prior}
        arguments = terms.padded(), prior, observed[padded_rows(len(observed))]
        derive = effects.averaging(arguments[0], self.design.determinants, self.held)
        return Problem(distance_model, arguments, guess, derive, EXCHANGEABLE)

    @property
    def labels(self) -> Labels:
        """The coordinates of the ArviZ groups."""
        dimensions = {name: parameter.dimensions for name, parameter in self._parameters.items()}
        own = {"neuron": np.arange(1, self.neurons), "observation": self._observation_labels}
        coordinates = self.pilot.coordinates | self.design.coordinates | own
        return Labels(dimensions | _DERIVED_DIMENSIONS, coordinates)

    @property
    def shaped_priors(self) -> dict[str, Prior]:
        """The priors by the names of their sites, each in its parameter's shape."""
        shape = self.labels.shape_of
        return key_by_site(
            {x: prior_rules.expand(x, self._priors[x], shape(x)) for x in self._sampled}
        )

    @property
    def held(self) -> Parameters:
        """The parameters that priors hold fixed, each in its shape."""
        shape, priors = self.labels.shape_of, self._priors
        fixed = (name for name in self._sampled if isinstance(priors[name], Real))
        return {name: np.full(shape(name), priors[name], float) for name in fixed}

    @property
    def specification(self) -> dict[str, Any]:
        """Every choice but the data, in JSON types."""
        return {
            "model": type(self).__name__,
            "rts": self._rts,
            "orientation": self._orientation,
            "slacks": {"process": type(self._slacks).__name__, **asdict(self._slacks)},
            "priors": {name: prior_text.to_record(prior) for name, prior in self._priors.items()},
            "panel": self._panel,
        }

    @property
    def assumptions(self) -> dict[str, str]:
        """The data's roles and the model's options, in words."""
        options = {
            "returns to scale": RETURNS_TO_SCALE[self._rts].description,
            "orientation": ORIENTATIONS[self._orientation].description,
            "slacks": self._slacks.description,
        }
        return self._data.variable_roles | options | self.design.assumptions

    @property
    @abstractmethod
    def _frontier_parameters(self) -> dict[str, Parameter]: ...

    @abstractmethod
    def _choose_pilot(self) -> Frontier: ...

    def _build_terms(self) -> Terms:
        terms = self.design.terms(self.placement, self.pilot.guess)
        if self._priors.get("within_slopes") != 0:
            return terms
        return terms._replace(
            observations=terms.observations._replace(passing=None),
            within_residuals=self.design.compute_within_residuals(self.placement),
        )

    @property
    def _frontier_size(self) -> int:
        """The fewest parameters that the frontier can have."""
        return len(self._data.signs)

    @property
    def _sampled(self) -> list[str]:
        return [name for name in self._priors if self.neurons > 1 or name not in EXCHANGEABLE]

    @property
    def _arguments(self) -> tuple[Any, ...]:
        return self.terms, self.shaped_priors, self.placement.observed

    @cached_property
    def _observation_labels(self) -> np.ndarray:
        return observation_labels(self._data.index)[self.placement.scored]

    def _require_sample_size(self, count: int, which: str) -> None:
        least = self._frontier_size + self.design.sample.shifters.shape[1] + 2
        if not least <= count <= MAX_OBSERVATIONS:
            raise ValueError(
                f"This {self.title.lower()} takes from {least} to {MAX_OBSERVATIONS:,} "
                f"observations, and there are {count:,} {which}."
            )

    def _page(self) -> Page:
        described = {
            name: f"{prior_text.describe(record)}: {self._parameters[name].meaning}"
            for name, record in self.specification["priors"].items()
        }
        title = f"{self.title} for {len(self._data):,} observations"
        return Page(title, {"Assumptions": self.assumptions, "Priors": described})


@partial(jax.jit, static_argnums=0, compiler_options=QUICK_COMPILATION)
def _prior_draws(count: int, seed: int, terms: Terms, prior: dict[str, Prior]) -> Parameters:
    with HANDLER_LOCK:
        return Predictive(distance_model, num_samples=count)(jax.random.key(seed), terms, prior)
