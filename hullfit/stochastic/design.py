"""All that a model makes of its data apart from the frontier: determinants, periods and units."""

from functools import cached_property
from typing import Any

import numpy as np
from numpyro.distributions import Normal

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data
from hullfit.data.periods import Periods, unit_codes
from hullfit.display import label_text
from hullfit.models import controls, regression, translog
from hullfit.models.axes import Axes
from hullfit.models.distance_model import Observations, Terms
from hullfit.models.network import LINKS
from hullfit.models.neural_process import NeuralProcess
from hullfit.models.neural_slacks import NeuralSlacks, RoughFit
from hullfit.models.panel import (
    CHANGE_PARAMETERS,
    PERSISTENCE_PARAMETERS,
    TWO_PART_PARAMETERS,
    Histories,
)
from hullfit.models.places import Places, Rows
from hullfit.models.priors import Parameter, Parameters, rounded
from hullfit.models.selection import Sample
from hullfit.models.share_maps import is_surely_shared
from hullfit.models.slacks import AverageShares, TruncatedNormalSlacks, TruncatedProcess
from hullfit.models.structure import INITIAL_SCORE, STRUCTURE_SCORE
from hullfit.stochastic.determinants import OVERALL, Determinants
from hullfit.stochastic.neural_design import declared_equations, rough_fit
from hullfit.stochastic.placement import Placement

type Slacks = TruncatedNormalSlacks | NeuralSlacks

_NUDGE = 1e-4
# Residuals below this are rounding errors, as when every unit is seen in its own periods.
_MIN_RESIDUAL_NORM = 1e-8


class Design:
    """The data as a model with these axes and slacks sees them."""

    def __init__(self, data: Data, axes: Axes, slacks: Slacks, panel: bool) -> None:
        self.data, self.axes, self.slacks = data, axes, slacks
        self.moving = axes.moving[: len(data.signs)]
        self.variables = list(data.quantities.columns[self.moving])
        self.points = axes.points(data.quantities.to_numpy())
        is_panel = panel and data.columns.period is not None
        self.pools_periods = data.columns.period is not None and not panel
        self.units = unit_codes(data) if is_panel else np.arange(len(data))
        periods = Periods.of(data) if is_panel else None
        self.periods = periods if periods is not None and len(periods.labels) > 1 else None
        self.determinants: Determinants | None = None
        self.exogenous: dict[str, Flags] = {}
        if isinstance(slacks, NeuralSlacks):
            self.determinants = Determinants.of(data, slacks, self.variables, self._places)
            for option in ("exogenous_mix", "exogenous_size"):
                self.exogenous[option] = self.determinants.declared(option, getattr(slacks, option))

    @property
    def repeats(self) -> bool:
        """Whether some unit is seen more than once."""
        return bool(self.units.max() + 1 < len(self.units))

    @cached_property
    def sample(self) -> Sample:
        """The points, with the columns that a frontier is chosen jointly with."""
        places, rows = self._fitted_places, self._fitted_rows
        return Sample(
            self.points,
            rows.shifters - rows.shifters.mean(axis=0),
            self.units,
            places.within_surprises,
            places.usual_surprises(rows),
            places.usual.variances,
        )

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """The parameters of all but the frontier."""
        if isinstance(self.slacks, TruncatedNormalSlacks):
            parameters = self.slacks.parameters(len(self.variables))
            parameters |= TWO_PART_PARAMETERS if self.repeats else {}
        else:
            parameters = self.slacks.parameters(self._rough_fit, self.determinants.seen)  # type: ignore[union-attr]
            parameters["confounding"] = Parameter(
                Normal(0.0, rounded(self._rough_fit.spread)),
                "error of the frontier that goes with each determinant",
                dimensions=("determinant",),
            )
        if self.periods is not None:
            parameters |= CHANGE_PARAMETERS
            parameters |= controls.TILT_PARAMETERS if self._places.size else {}
        if self.repeats:
            parameters |= PERSISTENCE_PARAMETERS
            parameters |= controls.WITHIN_PARAMETERS if self._places.size else {}
        return parameters

    @property
    def coordinates(self) -> dict[str, Any]:
        """The labels of those parameters' dimensions."""
        found: dict[str, Any] = {"quantity": self.variables, "slack": [OVERALL, *self.variables]}
        if self.determinants is not None:
            found["determinant"] = self.determinants.labels
        if self.periods is not None:
            found["period"] = self.periods.labels[1:]
        named = {name: np.array(list(map(label_text, labels))) for name, labels in found.items()}
        return named | {"ratio": np.arange(self._places.shape[1])}

    def guess(self, placement: Placement) -> Parameters:
        """Return values from which to search for the mode."""
        observed, shifters = placement.observed, self.sample.shifters[placement.scored]
        columns = np.column_stack([shifters, np.ones(len(observed))])
        found = regression.robust_coefficients(observed, columns)
        guess = {"spread": np.std(observed - columns @ found), "outlier_rate": 0.02}
        # A search that starts on the threshold between two structures cannot leave it.
        guess[STRUCTURE_SCORE] = INITIAL_SCORE
        if self.determinants is not None:
            guess |= {"effects": self._rough_fit.overall, "bend": 0.6}
        return guess | {"technical_change": -found[: self.changes.shape[1]]}

    def terms_of_others(self, fitted: Terms, placement: Placement, data: Data) -> Terms:
        """Describe the rows of other data that reach the pilot."""
        observations = self._observations(placement, data)
        if fitted.observations.passing is None:
            observations = observations._replace(passing=None)
        return Terms.plain(observations, fitted.process, self._histories(placement, data))

    def terms(self, placement: Placement, at_pilot: Parameters) -> Terms:
        """Gather the fitted sample's terms, given the frontier's parameters at the pilot."""
        observations, scored = self._observations(placement, self.data), placement.scored
        histories, places = self._histories(placement, self.data), self._places[scored]
        average, moves = AverageShares.of(placement.shares), _derivatives(placement, at_pilot)
        is_shared = is_surely_shared(placement.observed, placement.shares)
        terms = Terms.plain(observations, TruncatedProcess(average, is_shared), histories)
        confounders = {
            name: controls.confounders(columns[scored], places, moves, placement.observed.std())
            for name, columns in self._confounded.items()
        }
        terms = terms._replace(confounders=confounders)
        if self.determinants is None or not isinstance(self.slacks, NeuralSlacks):
            return terms
        values, fitted = self.determinants.values[scored], self._fitted_places
        process = NeuralProcess(
            LINKS[self.slacks.link],
            average,
            values.T @ values / len(values),
            self.determinants.seen.astype(float),
            controls.Geometry.of(placement.shares, places, fitted.usual, placement.blur),
        )
        return terms._replace(
            process=process,
            surprises=fitted.own_surprises[scored],
            equations=declared_equations(self, self.determinants, scored),
        )

    def compute_within_residuals(self, placement: Placement) -> Floats:
        """Return the pilot's distances less unit means and shifters' effects, with norm 1."""
        columns = np.column_stack([placement.observed, self.sample.shifters[placement.scored]])
        deviations = regression.within(columns, self.units[placement.scored])
        residuals = regression.residuals(deviations[:, 0], deviations[:, 1:])
        return residuals / max(np.linalg.norm(residuals), _MIN_RESIDUAL_NORM)

    @property
    def assumptions(self) -> dict[str, str]:
        """The determinants and the panel, in words."""
        found = {}
        if self.determinants is not None:
            sources, mask = self.determinants.sources, self.determinants.mask
            own = (
                f"{name}: {_listed(sources[row])}"
                for name, row in zip(self.variables, mask, strict=True)
            )
            found["determinants"] = _listed(sources) if mask.all() else "; ".join(own)
            for option, declared in self.exogenous.items():
                found[option.replace("_", " ")] = _listed(sources[declared])
        if self.periods is not None:
            labels = self.periods.labels
            found["panel"] = (
                f"{self.units.max() + 1:,} units; a frontier for each of {len(labels)} periods, "
                f"{label_text(labels[0])} to {label_text(labels[-1])}"
                + "; slack and noise persist within units"
                * self.repeats
            )
        return found

    @cached_property
    def logs(self) -> Floats:
        """The points in logs, with stand-ins for zeros."""
        return translog.filled_logs(self.points)

    @cached_property
    def _places(self) -> Floats:
        return self.logs @ translog.positions(self.axes)

    @cached_property
    def _fitted_rows(self) -> Rows:
        return self._rows(self.data)

    @cached_property
    def _fitted_places(self) -> Places:
        by_slack = (self.data.signs[:, None] * translog.positions(self.axes))[self.moving]
        return Places(self._fitted_rows, by_slack)

    @cached_property
    def changes(self) -> Floats:
        """Each row's weights on the technical changes."""
        return self._changes_in(self.data)

    @property
    def _confounded(self) -> dict[str, Floats]:
        """The columns whose effects an error in the frontier could mimic, by parameter."""
        found = {}
        if self.determinants is not None:
            found["confounding"] = self.determinants.values * ~self.determinants.is_proxy
        if "tilt" in self.parameters:
            found["tilt"] = self._places
        return found

    @cached_property
    def _rough_fit(self) -> RoughFit:
        return rough_fit(self, self.determinants)  # type: ignore[arg-type]

    def _observations(self, placement: Placement, data: Data) -> Observations:
        places, rows, scored = self._fitted_places, self._rows(data), placement.scored
        determinants = None if self.determinants is None else self.determinants.encode(data)
        changes = None if self.periods is None else self._changes_in(data)
        passing = places.passing(rows) if "within_slopes" in self.parameters else None
        surprises = places.usual_surprises(rows)[scored]
        drift = placement.blur * (placement.shares * surprises).sum(axis=1)
        determinants, changes, passing = (
            None if x is None else x[scored] for x in (determinants, changes, passing)
        )
        return Observations(
            placement.terms, placement.shares, determinants, changes, passing, drift
        )

    def _changes_in(self, data: Data) -> Floats:
        return np.zeros((len(data), 0)) if self.periods is None else self.periods.changes_in(data)

    def _rows(self, data: Data) -> Rows:
        shifters = [self._changes_in(data)]
        if (known := self.determinants) is not None:
            shifters.append(known.with_squares(known.encode(data), known.mask.any(axis=0)))
        points = self.axes.points(data.quantities_like(self.data).to_numpy())
        places = translog.filled_logs(points) @ translog.positions(self.axes)
        is_panel = self.repeats and data.columns.period is not None
        units = unit_codes(data) if is_panel else np.arange(len(data))
        return Rows(places, np.column_stack(shifters), units)

    def _histories(self, placement: Placement, data: Data) -> Histories | None:
        if self.periods is None or not self.repeats or data.columns.period is None:
            return None
        numbers = self.periods.labels.get_indexer(data.index.get_level_values(1))
        return Histories.of(unit_codes(data)[placement.scored], numbers[placement.scored])


def _derivatives(placement: Placement, at_pilot: Parameters) -> Floats:
    """Return the distances' derivatives in the frontier's parameters: units × parameters."""
    nudged = [
        placement.terms.step(at_pilot | {name: values + nudge.reshape(values.shape)})
        for name, values in at_pilot.items()
        for nudge in _NUDGE * np.eye(values.size)
    ]
    return (np.array(nudged) - placement.terms.step(at_pilot)).T / _NUDGE


def _listed(names: Any) -> str:
    return ", ".join(map(str, dict.fromkeys(names))) or "none"
