"""The Bayes factor for inefficiency against none."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.stats import norm
from numpyro.distributions import Distribution
from scipy.special import logsumexp

from hullfit.data.arrays import Floats
from hullfit.models.distance_model import Terms
from hullfit.models.priors import Parameters, Prior
from hullfit.splitting import padded_rows
from hullfit.stochastic.unit_draws import over_draws, thinned

_DRAWS, _NODES = 200, 40


def log_bayes_factor(
    terms: Terms, observed: Floats, parameters: Parameters, share_prior: Prior
) -> float:
    """Average, over the other parameters' posterior, the odds of no inefficiency given them.

    Each draw integrates the inefficiency share out over its prior. That bounds the odds, whereas
    the plain likelihood ratio has the wild variance of a harmonic mean.
    """
    sample = terms.padded(), observed[padded_rows(len(observed))]
    odds = over_draws(_log_odds_of_none, thinned(parameters, _DRAWS), *sample, share_prior)
    return float(np.log(len(odds)) - logsumexp(odds))


def _log_odds_of_none(drawn: Parameters, terms: Terms, observed: Array, prior: Prior) -> Array:
    def log_likelihood(share: Array) -> Array:
        law = terms.law(drawn | {"inefficiency_share": share})
        return law.log_prob(observed).sum()

    curve = jax.lax.map(log_likelihood, jnp.append(0.0, _quantiles(prior)))
    return curve[0] - jax.nn.logmeanexp(curve[1:])


def _quantiles(prior: Prior) -> Array:
    """Return equally likely values, from a fine grid, as few NumPyro priors have an inverse."""
    if not isinstance(prior, Distribution):
        return jnp.atleast_1d(prior)
    support = getattr(prior.support, "base_constraint", prior.support)
    probits = jnp.linspace(-7, 7, 4001)
    grid = support.lower_bound + (support.upper_bound - support.lower_bound) * norm.cdf(probits)
    masses = jax.nn.softmax(jax.vmap(prior.log_prob)(grid) + norm.logpdf(probits))
    return jnp.interp((jnp.arange(_NODES) + 0.5) / _NODES, masses.cumsum(), grid)
