"""What the errors of all slack processes share: their marginal law, and how outliers are read."""

from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from numpyro.distributions import Distribution, constraints

from hullfit.models import outliers, truncated_normal

# Data cannot tell an exceptional unit from a mismeasured one, so the two get even odds.
_EXCEPTIONAL_CHANCE = 0.5


class Marginal(NamedTuple):
    """A truncated normal plus a normal, with mean zero. It stands in for a sum of many slacks.

    `cubed_scale` is that of the truncated normal, and like a third cumulant it adds up over
    independent parts. A few units are outliers, whose error is Student-t and much wider.
    """

    variance: Any
    cubed_scale: Any
    location: Any
    outlier_rate: Any

    @property
    def scale(self) -> Array:
        """The scale of the truncated normal."""
        return jnp.exp(jnp.log(self.cubed_scale + 1e-36) / 3)

    @property
    def normal_variance(self) -> Array:
        """The variance of the normal."""
        return self.variance - truncated_normal.moments(self.location)[1] * self.scale**2

    def log_prob(self, centred: Array) -> Array:
        """Return the log density."""
        return jnp.logaddexp(*self.log_joints(centred))

    def log_joints(self, centred: Array) -> tuple[Array, Array]:
        """Return the log density jointly with being ordinary, and with being an outlier."""
        centre, scale, blur = _centre(self.location), self.scale, self.normal_variance
        residual = centred + truncated_normal.moments(self.location)[0] * scale
        total = jnp.sqrt(blur + scale**2)
        cut = (centre * blur + scale * residual) / jnp.sqrt(blur) / total
        bell = -(((residual - centre * scale) / total) ** 2) / 2 - jnp.log(total)
        constant = truncated_normal.LOG_ROOT_TWO_PI + truncated_normal.log_mass(self.location)
        ordinary = bell + truncated_normal.log_cdf(cut) + (jnp.log1p(-self.outlier_rate) - constant)

        width = outliers.WIDTH * jnp.sqrt(self.variance)
        outlying = outliers.log_density(centred / width) - jnp.log(width)
        return ordinary, outlying + jnp.log(self.outlier_rate)

    def sample(self, key: Array, shape: tuple[int, ...]) -> Array:
        """Draw from this law."""
        part_key, normal_key, outlier_key = jax.random.split(key, 3)
        part = truncated_normal.upper_quantile(
            _centre(self.location), open_uniform(part_key, shape)
        )
        skewed = self.scale * (part - truncated_normal.moments(self.location)[0])
        normal = jnp.sqrt(self.normal_variance) * jax.random.normal(normal_key, shape)
        return self.with_outliers(outlier_key, skewed + normal)

    def with_outliers(self, key: Array, ordinary: Array) -> Array:
        """Replace a few ordinary errors with outliers'."""
        kind_key, gross_key = jax.random.split(key)
        gross = jax.random.t(gross_key, outliers.DEGREES_OF_FREEDOM, ordinary.shape)
        is_outlier = jax.random.bernoulli(kind_key, self.outlier_rate, ordinary.shape)
        return jnp.where(is_outlier, outliers.WIDTH * jnp.sqrt(self.variance) * gross, ordinary)


class Reading(NamedTuple):
    """A normal measurement of inefficiency less its mean, in a form that adds up."""

    precision: Any
    weighted_value: Any


class Error(Distribution):
    """The law of an observation's distance from the pilot, with its slacks integrated out.

    `loc` is its mean, and `frontier` the value at which the observation lies on the frontier.
    """

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.real

    shares: Any
    loc: Any

    @property
    def frontier(self) -> Array:
        """The value whose distance is zero."""
        raise NotImplementedError

    @property
    def slack_variance(self) -> Array:
        """The variance of inefficiency."""
        raise NotImplementedError

    @property
    def noise_variance(self) -> Array:
        """The variance of the rest, for a unit that is not an outlier."""
        raise NotImplementedError

    @property
    def marginal(self) -> Marginal:
        """The law of the value less its mean, matched in three cumulants."""
        raise NotImplementedError

    def distance(self, value: Array) -> Array:
        """Return a′(u + v), the distance from the frontier that a value implies."""
        return value - self.frontier

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Draw values."""
        return self.loc + self.marginal.sample(key, (*sample_shape, *self.batch_shape))

    def log_prob(self, value: Array) -> Array:
        """Return the log density."""
        return self.marginal.log_prob(value - self.loc)

    def outlier_probability(self, value: Array) -> Array:
        """Return the probability that the unit is an outlier, given its error."""
        ordinary, outlying = self.marginal.log_joints(value - self.loc)
        return jax.nn.sigmoid(outlying - ordinary)

    def sample_slacks(self, key: Array, value: Array, elsewhere: Reading | None = None) -> Array:
        """Draw each variable's slack, given the value and what other periods say.

        A mismeasured outlier says nothing about its slacks. An exceptional one has its whole
        distance as slack if it lies inside the frontier, and none if it lies outside.
        """
        value = jnp.broadcast_to(value, jnp.broadcast_shapes(jnp.shape(value), self.batch_shape))
        kind_key, slack_key = jax.random.split(key)
        kind = open_uniform(kind_key, value.shape) / self.outlier_probability(value)
        surprise, blur = value - self.loc, self.noise_variance
        if elsewhere is not None:
            gain = 1 + blur * elsewhere.precision
            surprise, blur = (surprise + blur * elsewhere.weighted_value) / gain, blur / gain
        slacks = self._sample_given(slack_key, surprise, blur, informative=kind > 1)
        exceptional = (kind < _EXCEPTIONAL_CHANCE)[..., None]
        return jnp.where(exceptional, jnp.maximum(self.distance(value), 0.0)[..., None], slacks)

    def _sample_given(self, key: Array, surprise: Array, blur: Array, informative: Array) -> Array:
        """Draw slacks, given inefficiency less its mean seen through noise of variance `blur`."""
        raise NotImplementedError


def open_uniform(key: Array, shape: tuple[int, ...]) -> Array:
    """Draw from (0, 1]."""
    return 1 - jax.random.uniform(key, shape)


def _centre(location: Any) -> Any:
    return 0.0 if location is None else location
