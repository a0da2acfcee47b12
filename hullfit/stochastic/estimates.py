"""Each unit's posterior, reduced to point estimates and intervals."""

from functools import partial
from typing import Any

import jax
import numpy as np
import xarray as xr

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.options import QUANTILES
from hullfit.models.distance_model import FrontierTerms, Terms
from hullfit.models.priors import Parameters
from hullfit.splitting import padded_rows
from hullfit.stochastic.placement import Placement
from hullfit.stochastic.point_estimates import (
    compute_ratio_to_mean,
    estimate_mean_slack,
    uses_medians,
)
from hullfit.stochastic.unit_draws import (
    DRAWS_AT_ONCE,
    UnitDraws,
    Units,
    draw_count,
    draw_units,
    over_draws,
    thinned,
)

# Enough for a Monte Carlo error of a thirtieth of a posterior standard deviation.
_MOST_DRAWS = 1000
JOINT_DRAWS = 200


def kept(parameters: Parameters) -> Parameters:
    """Return the draws that units' estimates use."""
    return thinned(parameters, _MOST_DRAWS)


def mean_distance(placement: Placement, parameters: Parameters) -> Floats:
    """Return the mean distances from the frontier of the average period."""
    draws = kept(parameters)
    terms = placement.terms.take(padded_rows(count := len(placement.observed)))
    steps = over_draws(_step, draws, terms).mean(axis=0)[:count]
    return placement.observed + steps + placement.shares @ estimate_mean_slack(draws)


def estimate(placement: Placement, terms: Terms, parameters: Parameters, seed: int) -> xr.Dataset:
    """Return every unit's estimates.

    All units use the same random numbers, so Monte Carlo error cannot reorder similar units.
    """
    units = Units(terms, placement.observed, np.full(len(placement.observed), seed))
    draws = kept(parameters)
    found = draw_units(units, draws, partial(_reduce, use_median=uses_medians(draws)))
    excess_slack = draws["mean_slack"].mean(axis=0) - estimate_mean_slack(draws)
    found["distance"] -= placement.shares @ excess_slack
    dimensions = ("observation", "quantity")
    return xr.Dataset(
        {name: (dimensions[: x.ndim], placement.widened(x)) for name, x in found.items()}
    )


def joint_draws(placement: Placement, terms: Terms, parameters: Parameters, seed: int) -> UnitDraws:
    """Return a few draws of all scored units together, in single precision."""
    units, parameters = _independent(placement, terms, seed), thinned(parameters, JOINT_DRAWS)
    found = draw_units(
        units, parameters, lambda x: jax.tree.map(lambda y: y.swapaxes(0, 1).astype(np.float32), x)
    )
    return jax.tree.map(lambda x: x.swapaxes(0, 1), found)


def rank_intervals(
    placement: Placement, terms: Terms, parameters: Parameters, seed: int
) -> xr.Dataset:
    """Rank the units within each draw, each with random numbers of its own."""
    rng, units = np.random.default_rng(seed), _independent(placement, terms, seed)
    parameters, extremes = kept(parameters), np.zeros((0, len(units.seeds)))
    count = draw_count(parameters)
    # The quantiles are order statistics near the ends, so the ranks between them need not be kept.
    low, high = map(int, np.quantile(np.arange(count), QUANTILES, method="inverted_cdf"))
    for first in range(0, count, DRAWS_AT_ONCE):
        some = {name: x[first : first + DRAWS_AT_ONCE] for name, x in parameters.items()}
        seeds = rng.integers(2**63, size=len(units.seeds))
        draws = draw_units(units._replace(seeds=seeds), some, lambda x: x.inefficiency.T).T
        # Units that tie, as all do without inefficiency, could hold any of the tied ranks.
        ranks = np.lexsort((rng.random(draws.shape), draws)).argsort(axis=1) + 1
        extremes = np.sort(np.concatenate([extremes, ranks]), axis=0)
        extremes = np.delete(extremes, slice(low + 1, high - count), axis=0)
    bounds = {"rank_lower": extremes[low], "rank_upper": extremes[high - count]}
    return xr.Dataset({name: ("observation", placement.widened(x)) for name, x in bounds.items()})


def relative_slacks(logs: Floats, data: Data, orientation: str) -> Floats:
    """Turn the moving variables' slacks in logs into shares of every variable as observed.

    An input can fall by 1 − exp(−u), and an output rise by exp(u) − 1. Zeros have no slack.
    """
    relative, moving = (
        np.zeros((*logs.shape[:-1], len(data.signs)), logs.dtype),
        data.moving(orientation),
    )
    relative[..., moving] = np.abs(np.expm1(-data.signs[moving].astype(logs.dtype) * logs))
    return relative * (data.quantities.to_numpy() > 0)


def _independent(placement: Placement, terms: Terms, seed: int) -> Units:
    seeds = np.random.default_rng(seed).integers(2**63, size=len(placement.observed))
    return Units(terms, placement.observed, seeds)


def _step(drawn: Parameters, terms: FrontierTerms) -> Any:
    return terms.step(drawn) + terms.doubt(drawn)


def _reduce(draws: UnitDraws, use_median: bool) -> dict[str, Any]:
    found = {
        "distance": draws.distance.mean(axis=0),
        "outlier_probability": draws.outlier_probability.mean(axis=0),
        "slack_variance": draws.slacks.var(axis=0),
    }
    # One ratio for all of a unit's slacks keeps their weighted sum equal to its inefficiency.
    ratio = compute_ratio_to_mean(draws.inefficiency, use_median)
    for name, values in {"inefficiency": draws.inefficiency, "slack": draws.slacks}.items():
        lower, upper = np.quantile(values, QUANTILES, axis=0)
        point_estimate = (values.mean(axis=0).T * ratio).T
        found |= {name: point_estimate, f"{name}_lower": lower, f"{name}_upper": upper}
    return found
