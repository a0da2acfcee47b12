"""The network of (37): Uⱼ = −log Σ pⱼ F(w′δⱼ + εⱼ), summed over neurons, with εⱼ normal.

Here an *index* is minus the argument of F, so that slack rises with it.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import erfc

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NEWTON_STEPS = 2


@jax.tree_util.register_static
class Link(NamedTuple):
    """One neuron's efficiency F(−index − shift), and how many logits a unit of index is worth."""

    efficiency: Callable[[Any, Any], Array]
    logits: float

    def slope(self, index: Array) -> Array:
        """Return the derivative of one neuron's slack."""
        return jax.jvp(lambda x: -jnp.log(self.efficiency(x, 0.0)), (index,), (index * 0 + 1,))[1]

    def intercept(self, mean_slope: Array, spread: Array) -> Array:
        """Return the mean at which a normal index gives one neuron about this mean slope."""

        def log_mean_slope(mean: Array) -> Array:
            slopes = self.slope(mean[..., None] + spread[..., None] * _NODES)
            return jnp.log(slopes @ (_WEIGHTS / _WEIGHTS.sum()))

        def newton(mean: Array, _: None) -> tuple[Array, None]:
            found, rate = jax.jvp(log_mean_slope, (mean,), (jnp.ones_like(mean),))
            return mean + jnp.clip((jnp.log(mean_slope) - found) / rate, -2, 2), None

        logit = jax.scipy.special.logit(mean_slope / self.logits)
        start = logit * jnp.sqrt(self.logits**-2 + math.pi / 8 * spread**2)
        return jax.lax.scan(newton, start, length=_NEWTON_STEPS)[0]


LINKS = {
    # Two exponentials, so that quadrature nodes share the costly one.
    "logistic": Link(lambda index, shift: 1 / (1 + jnp.exp(index) * jnp.exp(shift)), 1.0),
    "normal": Link(lambda index, shift: erfc((index + shift) / math.sqrt(2)) / 2, 1.7),
}


class Expansion(NamedTuple):
    """Slacks as mean + linear ξ + quadratic (ξ² − 1) / 2, in their standardised random effects."""

    mean: Any
    linear: Any
    quadratic: Any


class Network(NamedTuple):
    """Arrays of neurons × variables; slopes also run along the standardised determinants.

    `effect_scales` holds each variable's standard deviation of ε, or is None without it.
    """

    link: Link
    mixing: Any
    intercepts: Any
    slopes: Any
    effect_scales: Any

    def indices(self, determinants: Any) -> list[Array]:
        """Return each neuron's indices without ε."""
        neurons = zip(self.intercepts, self.slopes, strict=True)
        return [intercept + determinants @ slopes.T for intercept, slopes in neurons]

    def slacks(self, indices: list[Array], shifts: Any = 0.0) -> Array:
        """Return each variable's slack, where its ε takes some value."""
        neurons = zip(self.mixing, indices, strict=True)
        return -jnp.log(sum(weight * self.link.efficiency(x, shifts) for weight, x in neurons))

    def expansion(self, indices: list[Array]) -> Expansion:
        """Integrate ε out by three-point Gauss-Hermite quadrature."""
        middle = self.slacks(indices)
        if self.effect_scales is None:
            return Expansion(middle, jnp.zeros_like(middle), jnp.zeros_like(middle))
        reach = math.sqrt(3) * self.effect_scales
        above, below = self.slacks(indices, reach), self.slacks(indices, -reach)
        bend = (above + below - 2 * middle) / 3
        return Expansion(middle + bend / 2, (above - below) / math.sqrt(12), bend)

    def mean_slacks(self, determinants: Any) -> Array:
        """Return each variable's expected slack."""
        return self.expansion(self.indices(determinants)).mean
