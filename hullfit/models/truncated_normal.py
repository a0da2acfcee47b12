"""A unit-scale normal variable cut off below zero. A location of None is the half-normal.

None, unlike zero, is known when a program is compiled, which spares it the general formulas.
"""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import erfc, ndtri

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2

# Below this the normal tail underflows in float32, and its asymptotic forms take over.
_FAR_TAIL = -12.0
_LOCATION_GRID = np.linspace(-8.0, 8.0, 129)


@jax.custom_jvp
def log_cdf(x: Array) -> Array:
    """Return log Φ(x), within 3e-7, in a third of the operations of `log_ndtr`."""
    is_far, inverse_square = x < _FAR_TAIL, 1 / jnp.minimum(x, _FAR_TAIL) ** 2
    series = 1 - inverse_square * (1 - inverse_square * (3 - 15 * inverse_square))
    mass = jnp.where(is_far, series / -x, erfc(-x / math.sqrt(2)) / 2)
    return jnp.log(mass) - jnp.where(is_far, x**2 / 2 + LOG_ROOT_TWO_PI, 0.0)


@log_cdf.defjvp
def _log_cdf_jvp(primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    (x,), (dx,) = primals, tangents
    value = log_cdf(x)
    return value, dx * jnp.exp(-(x**2) / 2 - LOG_ROOT_TWO_PI - value)


def moments(location: Array | None) -> tuple[Any, Any]:
    """Return the mean and the variance."""
    if location is None:
        return math.sqrt(2 / math.pi), 1 - 2 / math.pi
    hazard = jnp.exp(-(location**2) / 2 - LOG_ROOT_TWO_PI - log_cdf(location))
    mean = location + hazard
    return mean, 1 - hazard * mean


def compute_mean_over_deviation(location: Array | None) -> Any:
    """Return the mean over the standard deviation: 1.32 at location 0, and 1 in the limit below."""
    mean, variance = moments(location)
    return mean / variance**0.5


def compute_skewness(location: Array | None) -> Any:
    """Return the third central moment over the cubed standard deviation."""
    mean, variance = moments(location)
    hazard = mean if location is None else mean - location
    return hazard * (mean**2 - variance) / variance**1.5


def find_location(mean_over_deviation: Array) -> Array:
    """Return the location at which the mean is that many standard deviations, from −8 to 8."""
    ratios = compute_mean_over_deviation(jnp.asarray(_LOCATION_GRID))
    return jnp.interp(mean_over_deviation, ratios, _LOCATION_GRID)


def log_mass(location: Array | None) -> Any:
    """Return the log of the normal's mass above the cut."""
    return -math.log(2) if location is None else log_cdf(location)


def upper_quantile(location: Any, probability: Array) -> Array:
    """Return the value that is exceeded with a probability in (0, 1], however far the cut is."""
    central = location - ndtri(probability * erfc(-location / math.sqrt(2)) / 2)
    far = jnp.log(probability) / location
    return jnp.maximum(jnp.where(location > _FAR_TAIL, central, far), 0.0)


def given(location: Any, load: Array, seen: Array, blur: Array, probability: Array) -> Array:
    """Return an upper quantile, given `load` times the variable plus noise of variance `blur`."""
    spread = jnp.sqrt(blur / (blur + load**2))
    return spread * upper_quantile(spread * (location + load * seen / blur), probability)
