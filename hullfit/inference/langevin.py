"""Langevin dynamics with momentum and no Metropolis step, for a target whose rough shape will do.

It learns its metric as it goes, from the gradients' mean square, which is the mean Hessian.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.linalg import solve_triangular

_STEP, _FRICTION = 0.3, 0.05
# The metric's few gradients leave it noisy, so it leans towards its diagonal and a floor.
_SHRINKAGE, _FLOOR = 0.3, 0.5
# Whitened gradients are about one in size. Larger ones mean that the metric is out of date.
_MOST_ROOT_MEAN_SQUARE, _MOST_ELEMENT = 3.0, 6.0


class Particle(NamedTuple):
    """A position, a velocity in whitened coordinates, and the metric."""

    position: Any
    velocity: Any
    metric: Any


def glide[T](
    key: Array,
    particle: Particle,
    log_density: Callable[[Array], tuple[Array, T]],
    blank: T,
    steps: int,
    learning: Array,
) -> tuple[Particle, T]:
    """Take some steps, and move the metric a share `learning` of the way to their gradients'.

    `log_density` has a second result shaped like `blank`. That of the last position is returned.
    """
    position, velocity, metric = particle
    identity = jnp.eye(len(position))
    eased = metric * (1 - _SHRINKAGE * (1 - identity)) + _FLOOR * identity
    whiten = solve_triangular(jnp.linalg.cholesky(eased), identity, lower=True)

    def step(carry: tuple[Array, Array, T], noise: Array) -> tuple[tuple[Array, Array, T], Array]:
        position, velocity, _ = carry
        position += _STEP * velocity @ whiten
        gradient, extra = jax.grad(log_density, has_aux=True)(position)
        gradient = jnp.where(jnp.isfinite(gradient), gradient, 0.0)
        force = whiten @ gradient
        caution = jnp.minimum(1, _MOST_ROOT_MEAN_SQUARE / jnp.sqrt(jnp.mean(force**2)))
        velocity = (1 - _FRICTION) * velocity + math.sqrt(_FRICTION * (2 - _FRICTION)) * noise
        velocity += _STEP * jnp.clip(caution * force, -_MOST_ELEMENT, _MOST_ELEMENT)
        return (position, velocity, extra), caution * gradient

    noises = jax.random.normal(key, (steps, len(position)))
    (position, velocity, extra), gradients = jax.lax.scan(step, (position, velocity, blank), noises)
    metric += learning * (gradients.T @ gradients / steps - metric)
    return Particle(position, velocity, metric), extra
