"""The usual priors of a range as one family, so that swapping among them compiles nothing."""

import math
from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro import distributions
from numpyro.distributions import Distribution, constraints
from scipy.special import betaln, gammaln

from hullfit.models.truncated_normal import LOG_ROOT_TWO_PI


class _Positive(Distribution):
    """A log density that is linear in 1, x, x², log x and (log x)²."""

    support = constraints.positive
    pytree_data_fields = ("terms",)

    def __init__(self, terms: Any) -> None:
        self.terms = terms
        super().__init__(terms.shape[1:])

    def log_prob(self, value: Array) -> Array:
        log, (constant, *rates) = jnp.log(value), self.terms
        return constant + (rates[0] + rates[1] * value) * value + (rates[2] + rates[3] * log) * log


class _Bounded(Distribution):
    """A log density that is linear in 1, log x and log(1 − x), between two ends."""

    pytree_data_fields = ("terms",)

    def __init__(self, terms: Any) -> None:
        self.terms = terms
        super().__init__(terms.shape[1:])

    @property
    def support(self) -> Any:
        return constraints.interval(*self.terms[3:])

    def log_prob(self, value: Array) -> Array:
        (constant, first, second, low, high), tiny = self.terms, jnp.finfo(value.dtype).tiny
        below, above = (jnp.log(jnp.maximum(x, tiny)) for x in (value - low, high - value))
        return constant + first * below + second * above


def _gamma(shape: Any, rate: Any) -> tuple[Any, ...]:
    return shape * np.log(rate) - gammaln(shape), -rate, 0, shape - 1, 0


def _half_normal(scale: Any) -> tuple[Any, ...]:
    return math.log(2) - LOG_ROOT_TWO_PI - np.log(scale), 0, -0.5 / scale**2, 0, 0


def _log_normal(loc: Any, scale: Any) -> tuple[Any, ...]:
    constant = -LOG_ROOT_TWO_PI - np.log(scale) - (loc / scale) ** 2 / 2
    return constant, 0, 0, loc / scale**2 - 1, -0.5 / scale**2


def _beta(first: Any, second: Any) -> tuple[Any, ...]:
    return -betaln(first, second), first - 1, second - 1, 0, 1


def _uniform(low: Any, high: Any) -> tuple[Any, ...]:
    return -np.log(high - low), 0, 0, low, high


_FAMILIES: dict[type, tuple[type, Callable[..., tuple[Any, ...]], tuple[str, ...]]] = {
    distributions.Gamma: (_Positive, _gamma, ("concentration", "rate")),
    distributions.Exponential: (_Positive, lambda rate: _gamma(1.0, rate), ("rate",)),
    distributions.HalfNormal: (_Positive, _half_normal, ("scale",)),
    distributions.LogNormal: (_Positive, _log_normal, ("loc", "scale")),
    distributions.Beta: (_Bounded, _beta, ("concentration1", "concentration0")),
    distributions.Uniform: (_Bounded, _uniform, ("low", "high")),
}


def in_common_form(prior: Any, shape: tuple[int, ...]) -> Distribution | None:
    """Return a prior's density for each element of a shape, if it is of a usual family."""
    if type(prior) not in _FAMILIES:
        return None
    form, terms, names = _FAMILIES[type(prior)]
    found = terms(*(np.asarray(getattr(prior, name), float) for name in names))
    return form(np.array([np.broadcast_to(x, shape) for x in found], float))
