"""The distance that truncated-normal slacks and noise in every variable add up to."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hullfit.models import truncated_normal
from hullfit.models.error import Error, Marginal, open_uniform

_GIBBS_SWEEPS = 2
_MOST_TILT = 4.0


class ErrorScales(NamedTuple):
    """Parameters common to all units.

    Each slack is its scale times a unit-scale normal with mean `location`, cut off below zero.
    In a panel it is the sum of two such parts, whose mean is `level_factor` times as large.
    The constant `baseline` is added to every slack.
    """

    shared: Any
    own: Any
    noise: Any
    location: Any = None
    outlier_rate: Any = 0.0
    level_factor: Any = None
    baseline: Any = 0.0

    @property
    def centre(self) -> Any:
        """The location as a number."""
        return 0.0 if self.location is None else self.location

    @property
    def mean_slacks(self) -> Any:
        """Each variable's expected slack."""
        factor = 1.0 if self.level_factor is None else self.level_factor
        mean = factor * truncated_normal.moments(self.location)[0]
        return self.baseline + mean * (self.shared + self.own)

    def add_parts(self, parts: Array) -> Array:
        """Return each variable's slack, from the shared and then the own parts on a unit scale."""
        return self.baseline + self.shared * parts[..., :1] + self.own * parts[..., 1:]

    def merge_parts(self) -> "ErrorScales":
        """Return the scales of single truncated normals with the same means and variances."""
        if self.level_factor is None:
            return self
        _, variance = truncated_normal.moments(self.location)
        ratio = truncated_normal.compute_mean_over_deviation(self.location)
        # Adding the difference keeps the location exact where the factor is 1.
        location = self.centre + truncated_normal.find_location(self.level_factor * ratio)
        location -= truncated_normal.find_location(ratio)
        scale = jnp.sqrt(variance / truncated_normal.moments(location)[1])
        shared, own = scale * self.shared, scale * self.own
        return self._replace(shared=shared, own=own, location=location, level_factor=None)


class ComposedError(Error):
    """The law of loc + a′(u − E[u] + v), for shares a that sum to one along their last axis.

    The slack uⱼ is a shared truncated normal plus the variable's own; the noise vⱼ is normal. The
    marginal is exact when one slack dominates.
    """

    pytree_data_fields = ("shares", "scales", "loc")

    def __init__(self, shares: Any, scales: ErrorScales, loc: Array | float = 0.0) -> None:
        self.shares, self.scales, self.loc = shares, scales, loc
        super().__init__(jnp.broadcast_shapes(jnp.shape(shares)[:-1], jnp.shape(loc)))

    @property
    def frontier(self) -> Array:
        """The value whose distance is zero."""
        return self.loc - self.shares @ self.scales.mean_slacks

    @property
    def slack_variance(self) -> Array:
        """The variance of inefficiency."""
        _, variance = truncated_normal.moments(self.scales.location)
        return variance * (self.scales.shared**2 + self.shares**2 @ self.scales.own**2)

    @property
    def noise_variance(self) -> Array:
        """The variance of the rest, for a unit that is not an outlier."""
        return self.shares**2 @ self.scales.noise**2

    @property
    def marginal(self) -> Marginal:
        """The law of the value less its mean, matched in three cumulants."""
        shared, own, noise, location, outlier_rate, *_ = self.scales
        _, variance = truncated_normal.moments(location)
        total = variance * shared**2 + self.shares**2 @ (variance * own**2 + noise**2)
        return Marginal(total, shared**3 + self.shares**3 @ own**3, location, outlier_rate)

    def sample(self, key: Array, sample_shape: tuple[int, ...] = ()) -> Array:
        """Draw the slacks and the noise, and add them up."""
        slack_key, noise_key, outlier_key = jax.random.split(key, 3)
        shape = (*sample_shape, *self.batch_shape)
        uniforms = open_uniform(slack_key, (*shape, self.shares.shape[-1] + 1))
        scales = self.scales.merge_parts()
        slacks = scales.add_parts(truncated_normal.upper_quantile(scales.centre, uniforms))
        noise = self.scales.noise * jax.random.normal(noise_key, slacks.shape)
        ordinary = (self.shares * (slacks - self.scales.mean_slacks + noise)).sum(axis=-1)
        return self.loc + self.marginal.with_outliers(outlier_key, ordinary)

    def _sample_given(self, key: Array, surprise: Array, blur: Array, informative: Array) -> Array:
        """Draw the shared and own parts, on a unit scale, one at a time given the others.

        The first pass treats the parts not yet drawn as normal; Gibbs sweeps then correct that.
        """
        scales = self.scales.merge_parts()
        shared, own = scales[:2]
        error = surprise + self.shares @ scales.mean_slacks - scales.baseline
        own_loads = jnp.broadcast_to(self.shares * own, (*error.shape, len(own)))
        loads = jnp.concatenate([jnp.full((*error.shape, 1), shared), own_loads], axis=-1)
        loads = informative * jnp.moveaxis(loads, -1, 0)
        tilts = loads * surprise / (self.slack_variance + blur)
        means, variances = _normal_stand_ins(scales.centre, tilts)
        undrawn = jnp.cumsum((variances * loads**2)[::-1], axis=0)[::-1] - variances * loads**2

        def redraw(unexplained: Array, step: tuple[Array, ...]) -> tuple[Array, Array]:
            old, load, extra_variance, uniform = step
            target, variance = unexplained + load * old, blur + extra_variance
            new = truncated_normal.given(scales.centre, load, target, variance, uniform)
            return target - load * new, new

        def sweep(parts: Array, step: tuple[Array, Array]) -> tuple[Array, None]:
            is_first, uniforms = step
            steps = (parts, loads, is_first * undrawn, uniforms)
            return jax.lax.scan(redraw, error - (loads * parts).sum(axis=0), steps)[1], None

        uniforms = open_uniform(key, (1 + _GIBBS_SWEEPS, *loads.shape))
        passes = (jnp.arange(len(uniforms)) == 0, uniforms)
        parts, _ = jax.lax.scan(sweep, means, passes)
        return scales.add_parts(jnp.moveaxis(parts, 0, -1))


def _normal_stand_ins(location: Any, tilts: Array) -> tuple[Array, Array]:
    """Return means and variances of normals that match the parts' laws where the error is."""
    tilts = jnp.clip(tilts, -_MOST_TILT, _MOST_TILT)
    # They only start the sweeps, and take a third of all the time in double precision.
    means, variances = truncated_normal.moments(jnp.float32(location + tilts))
    return means - tilts * variances, jnp.maximum(variances, 0.0).astype(tilts.dtype)
