"""The functions that a hull is made of. Each is a whole convex technology, {q : H(q) ≥ 0}.

A piece has several *regimes*. In each, a power mean of the inputs gives a capacity I, which must
cover a need O, a power mean of the outputs plus an overhead. The piece is their soft minimum,

    H = −S log Σ exp((O − I) / S),    S = softness × the mean of O.

With the hull's two constants, H is concave and homogeneous of degree one, and it rises in inputs
and falls in outputs. A coordinate's *value* is its quantity times its shadow price, qⱼ |∂H/∂qⱼ|.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hullfit.data.arrays import Floats
from hullfit.execution import QUICK_COMPILATION, WIDE_VECTORS, device

_NEARLY_ZERO = 1e-300
# Stands in for a power of zero, the geometric mean.
_LEAST_POWER = 1e-6


class Pieces(NamedTuple):
    """One piece, or several along a first axis.

    Each regime has loadings that sum to one on each side, a log level of its capacity, and a
    degree, which is its returns to scale. The rest is common to the regimes. Variables are first
    raised to their `exponents`, at most one for inputs and at least one for outputs.
    """

    input_loadings: Any
    output_loadings: Any
    levels: Any
    degrees: Any
    input_power: Any
    output_power: Any
    overhead: Any
    softness: Any
    exponents: Any

    def sides(self, logs: Array) -> tuple[Array, Array]:
        """Return one piece's capacity and need, whose difference is H, at coordinates × points."""
        count = self.input_loadings.shape[-1]
        decreasing, increasing = logs[-2:]
        raised = decreasing + self.exponents[:, None] * (logs[:-2] - decreasing)
        inputs, outputs = raised[:count], raised[count:]
        means = _log_means(inputs, self.input_loadings, self.input_power) - decreasing
        capacities = jnp.exp(self.levels[:, None] + self.degrees[:, None] * means + decreasing)
        needs = jnp.exp(_log_means(outputs, self.output_loadings, self.output_power))
        needs += self.overhead * jnp.exp(increasing)

        width = self.softness * needs.mean(axis=0)
        shortfalls = (needs - capacities) / width
        worst = jax.lax.stop_gradient(shortfalls.max(axis=0))
        odds = jnp.exp(shortfalls - worst)
        total = odds.sum(axis=0)
        capacity = (odds * capacities).sum(axis=0) / total
        return capacity, capacity + width * (worst + jnp.log(total))

    def values(self, points: Floats, signs: Floats) -> Floats:
        """Return the values of several pieces: pieces × coordinates × points."""
        slopes = np.asarray(_slopes(self, logs_of(points)))
        return np.maximum(signs[:, None] * slopes, 0.0) * (points.T > 0)


def logs_of(points: Floats) -> Floats:
    """Return coordinates × points, with a finite stand-in for the log of zero."""
    return np.log(np.maximum(points, _NEARLY_ZERO)).T


def _log_means(logs: Array, loadings: Array, power: Array) -> Array:
    """Return the log of each regime's power mean, in a form that cannot overflow."""
    power += jnp.where(jnp.abs(power) < _LEAST_POWER, 2 * _LEAST_POWER, 0.0)
    anchor = jax.lax.stop_gradient(jnp.where(power > 0, logs.max(axis=0), logs.min(axis=0)))
    return anchor + jnp.log(loadings @ jnp.exp(power * (logs - anchor))) / power


@partial(jax.jit, compiler_options=WIDE_VECTORS | QUICK_COMPILATION)
def _slopes(pieces: Pieces, logs: Array) -> Array:
    def slopes(piece: Pieces) -> Array:
        return jax.grad(lambda x: jnp.subtract(*piece.sides(x)).sum())(logs)

    return device.mapped(slopes, pieces)
