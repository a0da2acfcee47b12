"""Draws of each unit's distance and slacks, given draws of the parameters."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from hullfit.data.arrays import Floats
from hullfit.execution import QUICK_COMPILATION, WIDE_VECTORS, device, in_threads
from hullfit.models.distance_model import Terms
from hullfit.models.error import Reading
from hullfit.models.priors import Parameters
from hullfit.splitting import padded_ranges, padded_rows

# Blocks of one shape bound the memory, and compile once for any number of units and draws.
_UNITS, DRAWS_AT_ONCE, _WHOLE_SAMPLE_DRAWS = 24, 250, 20


class UnitDraws(NamedTuple):
    """Arrays of draws × units; slacks also run along the moving variables."""

    distance: Any
    slacks: Any
    inefficiency: Any
    outlier_probability: Any


class Units(NamedTuple):
    """Units that have a distance from the pilot, and the seed of each one's random numbers."""

    terms: Terms
    pilot_distance: Any
    seeds: Any

    def take(self, rows: Any) -> "Units":
        """Select some units, each on its own."""
        terms = Terms.plain(self.terms.observations.take(rows), self.terms.process)
        return Units(terms, self.pilot_distance[rows], self.seeds[rows])


def draw_count(parameters: Parameters) -> int:
    """Return the number of draws."""
    return len(parameters["spread"])


def thinned(parameters: Parameters, most: int) -> Parameters:
    """Keep evenly spaced draws."""
    count = draw_count(parameters)
    kept = np.linspace(0, count, min(count, most), endpoint=False).astype(int)
    return {name: values[kept] for name, values in parameters.items()}


def over_draws(function: Callable[..., Any], parameters: Parameters, *arguments: Any) -> Any:
    """Return `function(draw, *arguments)` for each draw, along a new first axis."""
    count = draw_count(parameters)

    def batch(numbers: Any) -> Any:
        return _map(function, {name: x[numbers] for name, x in parameters.items()}, arguments)

    parts = in_threads(batch, padded_ranges(count, device.block(_WHOLE_SAMPLE_DRAWS)))
    return jax.tree.map(lambda *x: np.concatenate(x)[:count], *parts)


def over_sample(
    function: Callable[..., Any], parameters: Parameters, terms: Terms, observed: Floats
) -> Any:
    """Return draws × observations of `function(draw, terms, observed)`, from a padded sample."""
    found = over_draws(function, parameters, terms.padded(), observed[padded_rows(len(observed))])
    return jax.tree.map(lambda x: x[:, : len(observed)], found)


def over_blocks[R](
    program: Callable[[Any, Any], Any], units: int, draws: int, reduce: Callable[[Any], R]
) -> R:
    """Run `program(rows, numbers)` for all draws and a block of units at a time.

    `reduce` takes arrays of draws × units and returns arrays whose first axis is the units.
    """

    def block(rows: Any) -> R:
        parts = [program(rows, numbers) for numbers in padded_ranges(draws, DRAWS_AT_ONCE)]
        return reduce(jax.tree.map(lambda *x: np.concatenate(x)[:draws], *parts))

    blocks = in_threads(block, padded_ranges(units, device.block(_UNITS)))
    return jax.tree.map(lambda *x: np.concatenate(x)[:units], *blocks)


def draw_units[R](units: Units, parameters: Parameters, reduce: Callable[[UnitDraws], R]) -> R:
    """Draw the slacks given the distances, once for each draw of the parameters."""
    terms, elsewhere = Terms.plain(*units.terms[:3]), None
    if terms.histories is not None:
        elsewhere = over_sample(_elsewhere, parameters, terms, units.pilot_distance)

    def program(rows: Any, numbers: Any) -> UnitDraws:
        drawn = {name: values[numbers] for name, values in parameters.items()}
        readings = jax.tree.map(lambda x: x[np.ix_(numbers, rows)], elsewhere)
        return _draw_block(units.take(rows), numbers, drawn, readings)

    return over_blocks(program, len(units.seeds), draw_count(parameters), reduce)


def log_likelihood(parameters: Parameters, terms: Terms, observed: Array) -> Array:
    """Return each observation's log density under one draw."""
    return terms.law(parameters).log_prob(observed)


def _elsewhere(parameters: Parameters, terms: Terms, observed: Array) -> Reading:
    law = terms._replace(present=None).law(parameters)
    return jax.tree.map(lambda x: x.astype("float32"), law.elsewhere(observed))


@partial(jax.jit, static_argnums=0, compiler_options=QUICK_COMPILATION)
def _map(function: Callable[..., Any], parameters: Parameters, arguments: tuple[Any, ...]) -> Any:
    return device.mapped(lambda drawn: function(drawn, *arguments), parameters)


@partial(jax.jit, compiler_options=QUICK_COMPILATION | WIDE_VECTORS)
def _draw_block(
    units: Units, numbers: Array, parameters: Parameters, readings: Reading | None
) -> UnitDraws:
    observations, process = units.terms.observations, units.terms.process

    def one_draw(number: Array, drawn: Parameters, readings: Reading | None) -> UnitDraws:
        def one_unit(place: tuple[Any, ...], value: Array, seed: Array, reading: Any) -> UnitDraws:
            error = process.error(drawn, *place)
            key = jax.random.fold_in(jax.random.key(seed), number)
            slacks = error.sample_slacks(key, value, reading)
            outlying = error.outlier_probability(value)
            return UnitDraws(error.distance(value), slacks, slacks @ error.shares, outlying)

        middle = observations.middle(drawn) - observations.frontier.doubt(drawn)
        places = (observations.shares, observations.determinants, middle)
        foreseen = observations.foreseen(drawn)
        found = jax.vmap(one_unit)(places, units.pilot_distance - foreseen, units.seeds, readings)
        return found._replace(distance=found.distance + foreseen)

    return jax.vmap(one_draw)(numbers, parameters, readings)
