"""The distance that a network's slacks and noise add up to."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hullfit.models import truncated_normal
from hullfit.models.error import Error, Marginal, open_uniform
from hullfit.models.network import Expansion, Network

_TINY = 1e-30


class Slacks(NamedTuple):
    """Some observations' slacks, with the mean, variance and third cumulant of their inefficiency.

    `shared` is the correlation of the random effects, and `location` that of the truncated normal
    that stands in for the skewed part.
    """

    network: Network
    indices: list[Array]
    shared: Any
    expansion: Expansion
    mean: Any
    variance: Any
    third: Any
    location: Any = None

    @classmethod
    def of(cls, network: Network, determinants: Any, shares: Any, shared: Any) -> "Slacks":
        """Add up a network's slacks."""
        indices = network.indices(determinants)
        expansion = network.expansion(indices)
        mean, linear, quadratic = (shares * part for part in expansion)
        along = linear.sum(axis=-1)
        pull = shared * along[..., None] + (1 - shared) * linear
        own = (1 - shared) * linear**2 + (1 - shared**2) * quadratic**2 / 2
        variance = shared * along**2 + (shared * quadratic.sum(axis=-1)) ** 2 / 2 + own.sum(axis=-1)
        third = 3 * (quadratic * pull**2).sum(axis=-1)
        return cls(network, indices, shared, expansion, mean.sum(axis=-1), variance + _TINY, third)


class Noise(NamedTuple):
    """The noise's common scale, its variance for each observation, and the rate of outliers."""

    scale: Any
    variance: Any
    outlier_rate: Any


class NeuralError(Error):
    """The law of frontier + a′(U + v) − bend, where U is a network's slack.

    `bend` holds the second-order terms, which the frontier's curvature and the unit's place add.
    Every slack also has the constant `baseline`, which moves the frontier and not the values.
    """

    pytree_data_fields = ("shares", "slacks", "noise", "_frontier", "loc", "baseline")

    def __init__(
        self,
        shares: Any,
        slacks: Slacks,
        noise: Noise,
        frontier: Array,
        bend: Array,
        baseline: Any = 0.0,
    ) -> None:
        self.shares, self.slacks, self.noise, self._frontier = shares, slacks, noise, frontier
        self.loc = frontier + slacks.mean - bend
        self.baseline = baseline
        super().__init__(jnp.shape(self.loc))

    @property
    def frontier(self) -> Array:
        """The value whose distance is zero."""
        return self._frontier - self.baseline

    @property
    def slack_variance(self) -> Array:
        """The variance of inefficiency, given the determinants."""
        return self.slacks.variance

    @property
    def noise_variance(self) -> Array:
        """The variance of the rest, for a unit that is not an outlier."""
        return self.noise.variance

    @property
    def marginal(self) -> Marginal:
        """The law of the value less its mean. Its skew levels off at its truncated normal's."""
        variance, third = self.slacks.variance, self.slacks.third
        cube = variance * jnp.sqrt(variance)
        location = self.slacks.location
        skew = jnp.maximum(third, 0.0) / cube / truncated_normal.compute_skewness(location)
        cubed_scale = (
            cube
            / truncated_normal.moments(location)[1] ** 1.5
            * skew
            / jnp.sqrt(jnp.sqrt(1 + skew**4))
        )
        total = variance + self.noise_variance
        return Marginal(total, cubed_scale, location, self.noise.outlier_rate)

    def _sample_given(self, key: Array, surprise: Array, blur: Array, informative: Array) -> Array:
        """Draw inefficiency from the marginal's parts, and then random effects that split it."""
        network = self.slacks.network
        if network.effect_scales is None:
            return self.baseline + jnp.broadcast_to(
                self.slacks.expansion.mean, (*surprise.shape, self.shares.shape[-1])
            )
        total_key, split_key = jax.random.split(key)
        excess = self._sample_excess(total_key, surprise, blur, informative)
        effects = self._sample_effects(split_key, excess / jnp.sqrt(self.slack_variance))
        slacks = network.slacks(self.slacks.indices, network.effect_scales * effects)
        total = jnp.maximum(self.slacks.mean + excess, 0.0)
        return (
            self.baseline
            + slacks * (total / ((self.shares * slacks).sum(axis=-1) + _TINY))[..., None]
        )

    def _sample_excess(self, key: Array, surprise: Array, blur: Array, informative: Array) -> Array:
        """Draw inefficiency less its mean, as a truncated normal plus a normal."""
        part_key, rest_key = jax.random.split(key)
        scale, location = self.marginal.scale, self.slacks.location
        mean, variance = truncated_normal.moments(location)
        centre = 0.0 if location is None else location
        rest = jnp.maximum(self.slack_variance - variance * scale**2, 0.0)
        seen, uniform = surprise + mean * scale, open_uniform(part_key, surprise.shape)
        part = truncated_normal.given(centre, informative * scale, seen, rest + blur, uniform)
        skewed, gain = scale * (part - mean), informative * rest / (rest + blur)
        normal = jnp.sqrt(rest * (1 - gain)) * jax.random.normal(rest_key, surprise.shape)
        return skewed + gain * (surprise - skewed) + normal

    def _sample_effects(self, key: Array, score: Array) -> Array:
        """Draw standardised random effects whose first-order inefficiency has a normal score."""
        shared, loads = self.slacks.shared, self.shares * self.slacks.expansion.linear
        normals = jax.random.normal(key, (*score.shape, loads.shape[-1] + 1))
        effects = jnp.sqrt(shared) * normals[..., :1] + jnp.sqrt(1 - shared) * normals[..., 1:]
        pull = shared * loads.sum(axis=-1, keepdims=True) + (1 - shared) * loads
        variance = (pull * loads).sum(axis=-1) + _TINY
        missing = score * jnp.sqrt(variance) - (loads * effects).sum(axis=-1)
        return effects + pull * (missing / variance)[..., None]
