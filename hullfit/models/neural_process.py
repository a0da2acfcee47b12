"""From parameters that the data separate well to the weights of the slacks' network.

The distance pins sums of the variables' average effects and leaves the rest open. In the weights
of (37) that is a thin curved ridge, so chains move in the average effects themselves.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from scipy.linalg import helmert

from hullfit.data.arrays import Floats
from hullfit.models import priors, truncated_normal
from hullfit.models.controls import Geometry
from hullfit.models.network import Link, Network
from hullfit.models.neural_error import NeuralError, Noise, Slacks
from hullfit.models.priors import Parameters, Prior
from hullfit.models.slacks import Anchored, AverageShares
from hullfit.models.structure import add_own_share

# Keeps a slack that nothing moves from having a level of exactly zero, as a share of the spread.
_LEAST_VARIATION = 0.1
# A curved slack varies more than its mean slope says, by about this times its bend squared.
_INFLATION = 0.6
# The share of variance within which noise is eased towards zero.
_NOISE_EASING = 0.03


class NeuralProcess(NamedTuple):
    """A network for the sample with these average shares and this correlation of determinants.

    `mask` flags the determinants of each variable.
    """

    link: Link
    shares: AverageShares
    correlation: Floats
    mask: Floats
    geometry: Geometry
    is_anchored: Anchored = None

    def sample_parameters(self, prior: Mapping[str, Prior]) -> Parameters:
        """Make the NumPyro sites."""
        return add_own_share(priors.sample(prior))

    def network(self, parameters: Parameters) -> Network:
        """Return a network with about these average effects and this random variation."""
        effects, random = parameters["effects"] * self.mask, self._random_variation(parameters)
        squares = ((effects @ self.correlation) * effects).sum(axis=-1)
        squares += (_LEAST_VARIATION * parameters["spread"]) ** 2
        variation = jnp.sqrt(squares + (0.0 if random is None else random**2))
        spread = (_compute_bend(parameters) + variation) / self.link.logits
        mean_slope = variation / spread
        intercepts, slopes = self.link.intercept(mean_slope, spread), effects / mean_slope[:, None]
        scales = None if random is None else random / mean_slope
        one = Network(self.link, jnp.ones((1, len(slopes))), intercepts[None], slopes[None], scales)
        return self._branched(one, spread, parameters) if "neuron_slopes" in parameters else one

    def error(
        self,
        parameters: Parameters,
        shares: Any,
        determinants: Any,
        middle: Array,
        averaging: Any = None,
        surprises: Any = None,
    ) -> NeuralError:
        """Return the law of observations whose value on the average frontier is `middle`.

        Unless the parameters include the levels, these must be all of the fitted observations, with
        the weights for `averaging` over them. `surprises` are those of `Surprises.at`.
        """
        slacks = Slacks.of(self.network(parameters), determinants, shares, _shared(parameters))
        slacks = slacks._replace(location=parameters.get("slack_location"))
        pattern = _noise_pattern(parameters, shares, determinants)
        baseline_share = parameters["baseline_share"]
        if "mean_slack" in parameters:
            baseline = baseline_share * self.shares.first @ parameters["mean_slack"]
            mean_slack, scale = parameters["mean_slack"] - baseline, parameters["noise_scale"]
        else:
            left = 1 - averaging @ slacks.variance / parameters["spread"] ** 2
            eased = _NOISE_EASING * jax.nn.softplus(left / _NOISE_EASING)
            mean_slack = averaging @ slacks.expansion.mean
            baseline = baseline_share / (1 - baseline_share) * self.shares.first @ mean_slack
            scale = parameters["spread"] * jnp.sqrt(eased / (averaging @ pattern))
        excess = slacks.expansion.mean - mean_slack
        bend = ((excess @ self.geometry.curvature) * excess).sum(axis=-1) / 2
        if surprises is not None:
            noise_variances = scale**2 * _noise_by_variable(parameters, shares.shape[-1])
            varying = _varying_covariances(
                slacks, shares, noise_variances, _loudness(parameters, determinants), averaging
            )
            bend -= (varying * surprises).sum(axis=-1)
            spurious_shares = parameters["spurious_variation"] * (shares - self.shares.first)
            bend += (spurious_shares * excess).sum(axis=-1)
        noise = Noise(scale, scale**2 * pattern, parameters["outlier_rate"])
        frontier = middle if self.is_anchored is not None else middle - shares @ mean_slack
        return NeuralError(shares, slacks, noise, frontier, bend, baseline)

    def levels(self, error: NeuralError, averaging: Any) -> Parameters:
        """Return the sample's mean slacks and inefficiency, and the scale of its noise."""
        return {
            "mean_slack": averaging @ error.slacks.expansion.mean + error.baseline,
            "mean_inefficiency": averaging @ error.slacks.mean + error.baseline,
            "noise_scale": error.noise.scale,
        }

    def share_correction(self, parameters: Parameters, determinants: Any, averaging: Any) -> Array:
        """Return the mean of the frontier's value shares less the pilot's.

        The frontier lies a mean slack beyond the pilot. And errors in the units' places pull any
        fitted frontier's shares away from the noisier variables.
        """
        network, shared = self.network(parameters), _shared(parameters)
        linear = network.expansion(network.indices(determinants)).linear
        slacks = linear.T * averaging @ linear
        noise = parameters["noise_scale"] ** 2 * _noise_by_variable(parameters, len(slacks))
        errors = shared * slacks + jnp.diag((1 - shared) * jnp.diag(slacks) + noise)
        # A panel's frontier is fitted to units' usual places, which passing errors do not blur.
        errors *= parameters.get("persistent_share", 1.0)
        curvature, places, covariance, allowed_for = self.geometry
        blurred = covariance + places.T @ errors @ places
        errors -= allowed_for * jnp.eye(len(errors))
        pull = places @ jnp.linalg.solve(blurred, places.T @ errors @ self.shares.first)
        relative = parameters["share_errors"] - self.shares.first @ parameters["share_errors"]
        return curvature @ parameters["mean_slack"] + pull + self.shares.first * relative

    def _random_variation(self, parameters: Parameters) -> Array | None:
        """Return each slack's standard deviation given the determinants, to first order."""
        if "inefficiency_share" not in parameters:
            return None
        logs = parameters.get("scale_pattern", 0.0) + parameters.get("slack_pattern", 0.0)
        pattern, shared = jnp.exp(logs + jnp.zeros_like(self.shares.first)), _shared(parameters)
        variance = shared * (self.shares.first @ pattern) ** 2
        variance += (1 - shared) * self.shares.second @ pattern**2
        variance *= 1 + _INFLATION * _compute_bend(parameters) ** 2
        share = parameters["inefficiency_share"] + 1e-30
        return parameters["spread"] * pattern * jnp.sqrt(share / variance)

    def _branched(self, one: Network, spread: Array, parameters: Parameters) -> Network:
        """Spread several neurons around one, in ways that leave level and effects much the same."""
        contrasts = helmert(len(parameters["neuron_slopes"]) + 1).T
        mixing = jax.nn.softmax(contrasts @ parameters["neuron_weights"], axis=0)
        offsets = contrasts @ parameters["neuron_offsets"]
        offsets -= jnp.log((mixing * jnp.exp(offsets)).sum(axis=0))
        turns = jnp.tensordot(contrasts, parameters["neuron_slopes"], 1) * self.mask
        turns -= ((mixing * jnp.exp(offsets))[..., None] * turns).sum(axis=0)
        slopes = one.slopes + turns * spread[:, None]

        def widening(slopes: Array) -> Array:
            variance = ((slopes @ self.correlation) * slopes).sum(axis=-1)
            variance += 0.0 if one.effect_scales is None else one.effect_scales**2
            return jnp.sqrt(1 + jnp.pi / 8 * self.link.logits**2 * variance)

        centres = one.intercepts / widening(one.slopes) + offsets / self.link.logits
        return one._replace(mixing=mixing, intercepts=centres * widening(slopes), slopes=slopes)


def _compute_bend(parameters: Parameters) -> Array:
    """Return `bend`, raised as far as `slack_location` raises a slack's deviation over its mean."""
    half_normal, own = map(
        truncated_normal.compute_mean_over_deviation, (None, parameters.get("slack_location"))
    )
    return parameters["bend"] * half_normal / own


def _shared(parameters: Parameters) -> Any:
    return 1 - parameters.get("own_share", 0.0)


def _noise_by_variable(parameters: Parameters, count: int) -> Array:
    return jnp.exp(2 * parameters.get("scale_pattern", jnp.zeros(count)))


def _noise_pattern(parameters: Parameters, shares: Any, determinants: Any) -> Array:
    by_place = shares**2 @ _noise_by_variable(parameters, shares.shape[-1])
    return by_place * _loudness(parameters, determinants)


def _loudness(parameters: Parameters, determinants: Any) -> Array:
    return jnp.exp(2 * determinants @ parameters["noise_effects"])


def _varying_covariances(
    slacks: Slacks, shares: Any, noise: Array, loudness: Array, averaging: Any
) -> Array:
    """Return the part of each error's covariance with the distance that determinants change.

    A unit's errors move its place, so its place predicts its distance. The frontier absorbs that
    on average; the part that varies would pass for effects on single variables.
    """
    linear, shared = slacks.expansion.linear, slacks.shared
    own = (1 - shared) * linear**2 + loudness[:, None] * noise
    common = shared * linear * (shares * linear).sum(axis=-1, keepdims=True)
    return shares * (own - averaging @ own) + common - averaging @ common
