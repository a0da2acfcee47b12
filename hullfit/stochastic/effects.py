"""Tables of what determinants do to slacks, and of technical change."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array
from jax.tree_util import Partial

from hullfit.data.arrays import Floats
from hullfit.data.options import QUANTILES, require_choice
from hullfit.data.periods import Periods
from hullfit.execution import QUICK_COMPILATION
from hullfit.models.distance_model import Terms
from hullfit.models.effects import Changes, effects, with_overall
from hullfit.models.priors import Parameters
from hullfit.stochastic.determinants import OVERALL, Determinants
from hullfit.stochastic.unit_draws import draw_count, over_blocks, over_draws, thinned

_MOST_DRAWS = 500
_GRID_POINTS, _GRID_RANGE = 21, (0.01, 0.99)
_MOST_AVERAGED_ROWS = 250


def averaging(terms: Terms, determinants: Determinants | None, held: Parameters) -> Partial | None:
    """Return the function that gives a draw's average marginal effects, if it has any."""
    if determinants is None:
        return None
    sample = (*terms.observations[1:3], terms.averaging)
    return Partial(_average, terms.process, sample, determinants.changes, held)


def described(draws: Floats) -> dict[str, Floats]:
    """Reduce the first axis to means, standard deviations, their ratios and intervals."""
    mean, sd = draws.mean(axis=0), draws.std(axis=0)
    lower, upper = np.quantile(draws, QUANTILES, axis=0)
    z = np.divide(mean, sd, out=np.full_like(mean, np.nan), where=sd > 0)
    return {"mean": mean, "sd": sd, "z": z, "lower": lower, "upper": upper}


def technical_change(periods: Periods, draws: Floats) -> pd.DataFrame:
    """Tabulate the frontier's outward move since the period before, and since the first."""
    moves = {"change": draws, "cumulative": draws.cumsum(axis=1)}
    columns = {
        name + suffix: described(values)[part]
        for name, values in moves.items()
        for suffix, part in {"": "mean", "_lower": "lower", "_upper": "upper"}.items()
    }
    return pd.DataFrame(columns, periods.labels[1:])


@dataclass(frozen=True, eq=False)
class Effects:
    """The effects under some draws. `index` labels the observations in `terms`."""

    determinants: Determinants
    variables: list[str]
    terms: Terms
    index: pd.Index
    parameters: Parameters

    @property
    def average(self) -> pd.DataFrame:
        """The effects averaged over the observations."""
        found = described(self.parameters["marginal_effects"][:, self._modelled])
        return pd.DataFrame(found, self._pairs)

    @cached_property
    def by_unit(self) -> pd.DataFrame:
        """Each observation's effects, by statistic, variable and determinant."""
        parameters, changes = thinned(self.parameters, _MOST_DRAWS), self.determinants.changes

        def program(rows: Any, numbers: Any) -> Array:
            drawn = {name: values[numbers] for name, values in parameters.items()}
            some = self.terms.observations.take(rows)
            return _each(self.terms.process, some.shares, some.determinants, changes, drawn)

        found = over_blocks(
            program,
            len(self.index),
            draw_count(parameters),
            lambda x: described(x[..., self._modelled]),
        )
        parts = {name: pd.DataFrame(x, self.index, self._pairs) for name, x in found.items()}
        return pd.concat(parts, axis=1, names=["statistic"])

    def partial_dependence(self, name: str) -> pd.DataFrame:
        """Return how mean slacks would differ from today's if all units had one value."""
        require_choice("determinant", name, self.determinants.categories)
        columns, levels = self.determinants.sources == name, self.determinants.categories[name]
        if self.determinants.is_proxy[columns].any():
            raise ValueError(
                f"Units' sizes and mixes all but fix {name!r}, so the data show no effect of it."
            )
        if levels is None:
            seen = self.determinants.raw[:, columns.argmax()]
            low, high = np.quantile(seen, _GRID_RANGE)
            values = np.linspace(low, high, _GRID_POINTS)
            levels = pd.Index(np.unique(seen) if len(np.unique(seen)) <= _GRID_POINTS else values)
            settings = levels.to_numpy()[:, None]
        else:
            settings = np.eye(len(levels))[:, 1:]
        raw = np.zeros((len(levels), len(columns)))
        raw[:, columns] = settings
        rows = np.random.default_rng(0).permutation(len(self.index))[:_MOST_AVERAGED_ROWS]
        some, parameters = self.terms.observations.take(rows), thinned(self.parameters, _MOST_DRAWS)
        arguments = (self.terms.process, *some[1:3], columns, self.determinants.standardised(raw))
        found = described(over_draws(_dependence, parameters, *arguments))
        index = pd.MultiIndex.from_product([self._slacks, levels], names=["variable", name])
        table = pd.DataFrame({part: x.T.ravel() for part, x in found.items()}, index)
        return table[np.repeat(self._modelled[:, columns.argmax()], len(levels))].drop(columns="z")

    @property
    def _slacks(self) -> list[str]:
        return [OVERALL, *self.variables]

    @property
    def _modelled(self) -> Any:
        return np.vstack([self.determinants.mask.any(axis=0), self.determinants.mask])

    @property
    def _pairs(self) -> pd.MultiIndex:
        labels = [self._slacks, self.determinants.labels]
        pairs = pd.MultiIndex.from_product(labels)[self._modelled.ravel()]
        # Levels in the table's own order let pandas look pairs up without sorting or warning.
        codes = [pd.Index(x).get_indexer(pairs.get_level_values(k)) for k, x in enumerate(labels)]
        return pd.MultiIndex(labels, codes, names=["variable", "determinant"])


def _average(
    process: Any, sample: tuple[Any, ...], changes: Changes, held: Parameters, drawn: Parameters
) -> Parameters:
    (shares, values, averaging), parameters = sample, held | drawn
    correction = process.share_correction(parameters, values, averaging)
    network = process.network(parameters)
    found = effects(network, parameters["effects"], values, shares + correction, changes)
    return {"marginal_effects": jnp.tensordot(averaging, found, 1), "share_correction": correction}


@partial(jax.jit, compiler_options=QUICK_COMPILATION)
def _each(process: Any, shares: Any, values: Any, changes: Changes, drawn: Parameters) -> Array:
    def each(one: Parameters) -> Array:
        return effects(
            process.network(one), one["effects"], values, shares + one["share_correction"], changes
        )

    return jax.vmap(each)(drawn)


def _dependence(
    drawn: Parameters, process: Any, shares: Any, values: Any, columns: Any, settings: Any
) -> Array:
    network, shares = process.network(drawn), shares + drawn["share_correction"]

    def mean_slacks(setting: Array) -> Array:
        changed = network.mean_slacks(jnp.where(columns, setting, values))
        return with_overall((changed - network.mean_slacks(values))[..., None], shares).mean(0)

    return jax.lax.map(mean_slacks, settings)[..., 0]
