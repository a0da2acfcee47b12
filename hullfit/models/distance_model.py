"""The NumPyro model of every frontier: each unit's distance from a pilot, given its place."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, Self

import jax
import numpy as np
import numpyro
from jax import Array
from numpyro.distributions import Distribution

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.models.error import Error
from hullfit.models.neural_process import NeuralProcess
from hullfit.models.panel import Histories, PanelError
from hullfit.models.priors import Parameters, Prior
from hullfit.models.slacks import TruncatedProcess
from hullfit.splitting import padded_rows

OBSERVED = "pilot_distance"

type Process = TruncatedProcess | NeuralProcess


class FrontierTerms(Protocol):
    """What a frontier's parameters do to the distances of some observations."""

    def step(self, parameters: Parameters) -> Array:
        """Return their distances from the average frontier, less those from the pilot."""

    def doubt(self, parameters: Parameters) -> Array | float:
        """Return how far a draw's own frontier lies beyond the one that the likelihood sees."""

    def take(self, rows: Indices) -> Self:
        """Select some observations."""


class Equations(Protocol):
    """Equations beside the distance's, with their own nuisance parameters integrated out."""

    def log_density(self, parameters: Parameters, error: Any, observed: Any) -> Array:
        """Return their log density, up to a constant."""

    def padded(self, rows: Indices, present: Flags) -> Self:
        """Return the same equations for a sample with repeats that are not `present`."""


class Observations(NamedTuple):
    """What the model needs of each observation. Parts that a model lacks are None.

    `shares` is observations × moving variables. `changes` turns technical changes from period to
    period into the frontier's shift from its average. `passing` is how a unit's place differs
    from its usual one, and `drift` the error that its usual place predicts.
    """

    frontier: FrontierTerms
    shares: Floats
    determinants: Floats | None
    changes: Floats | None
    passing: Floats | None
    drift: Floats

    def take(self, rows: Indices) -> "Observations":
        """Select some observations."""
        return Observations(self.frontier.take(rows), *jax.tree.map(lambda x: x[rows], self[1:]))

    def middle(self, parameters: Parameters) -> Array:
        """Return the distances from the pilot at which they would lie on the average frontier."""
        shift = 0.0 if self.changes is None else self.changes @ parameters["technical_change"]
        return -self.frontier.step(parameters) - shift

    def foreseen(self, parameters: Parameters) -> Array | Floats:
        """Return the noise that their places predict."""
        if self.passing is None:
            return self.drift
        return self.drift + self.passing @ parameters["within_slopes"]


class Terms(NamedTuple):
    """A whole sample.

    `confounders`, under their coefficients' names, and `surprises` are those of the module
    `controls`. In a padded sample, `present` flags the observations that count.

    A unit's transient error moves its place as well as its distance, so a frontier could absorb it
    by a wrong slope. `within_residuals`, of norm 1, is the direction that it may not move along.
    """

    observations: Observations
    process: Process
    histories: Histories | None
    equations: dict[str, Equations]
    confounders: dict[str, Floats] | None = None
    surprises: Floats | None = None
    present: Flags | None = None
    within_residuals: Floats | None = None

    @classmethod
    def plain(
        cls, observations: Observations, process: Process, histories: Histories | None = None
    ) -> Self:
        """Leave out what only serves to fit the parameters."""
        return cls(observations, process, histories, {})

    def padded(self) -> "Terms":
        """Repeat observations up to a common size, so that other samples share the programs."""
        count = len(self.observations.shares)
        rows = padded_rows(count)
        present = np.arange(len(rows)) < count
        return Terms(
            self.observations.take(rows),
            self.process,
            None if self.histories is None else self.histories.padded(rows),
            {name: x.padded(rows, present) for name, x in self.equations.items()},
            *jax.tree.map(lambda x: x[rows], (self.confounders, self.surprises)),
            present=present,  # type: ignore[misc]
            within_residuals=jax.tree.map(lambda x: x[rows] * present, self.within_residuals),
        )

    @property
    def averaging(self) -> Any:
        """The weights that give a mean over the sample."""
        present = np.ones(len(self.observations.shares)) if self.present is None else self.present
        return present / present.sum()

    def error(self, parameters: Parameters) -> Error:
        """Return each observation's own law."""
        shares, determinants = self.observations.shares, self.observations.determinants
        middle = self.observations.middle(parameters)
        if self.confounders is not None:
            middle += sum(x @ parameters[name] for name, x in self.confounders.items())
        if self.within_residuals is not None:
            middle -= self.within_residuals * (self.within_residuals @ middle)
        middle += self.observations.foreseen(parameters)
        if isinstance(self.process, TruncatedProcess):
            return self.process.error(parameters, shares, None, middle)
        whole = self.averaging, self.surprises
        return self.process.error(parameters, shares, determinants, middle, *whole)

    def law(self, parameters: Parameters, error: Error | None = None) -> Distribution:
        """Return the joint law, whose `log_prob` has a term for each observation."""
        error = self.error(parameters) if error is None else error
        law = error if self.histories is None else PanelError(error, self.histories, parameters)
        return law if self.present is None else law.mask(self.present)


def distance_model(
    terms: Terms, prior: Mapping[str, Prior], pilot_distance: Floats | None = None
) -> None:
    """Generate each observation's distance from the pilot, given its place along the pilot.

    The parameters describe the average frontier, which runs through the middle of the data. The
    frontier itself lies a mean slack beyond it.
    """
    parameters = terms.process.sample_parameters(prior)
    error = terms.error(parameters)
    for name, level in terms.process.levels(error, terms.averaging).items():
        numpyro.deterministic(name, level)
    with numpyro.plate("observation", len(terms.observations.shares)):
        numpyro.sample(OBSERVED, terms.law(parameters, error), obs=pilot_distance)
    if pilot_distance is not None:
        for name, equations in terms.equations.items():
            numpyro.factor(name, equations.log_density(parameters, error, pilot_distance))
