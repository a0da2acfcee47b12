"""The fast Metropolis-adjusted Langevin algorithm, as a BlackJAX kernel.

From Durmus, Roberts, Vilmart and Zygalakis (2017). In coordinates whitened by the inverse mass
matrix, with gradient g and Hessian H of the log density and step size h, the proposal is

    z + (h/2) g − (h²/24) (H g + ∇tr H) + √h (I + hH/12) ζ.

A *curvature* supplies H and ∇tr H: `exact` differentiates at every step, and `frozen` holds a
fixed H. The Metropolis step keeps the chain exact with either.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from blackjax.base import SamplingAlgorithm, build_sampling_algorithm
from blackjax.mcmc.proposal import safe_energy_diff, static_binomial_sampling
from jax import Array
from jax.flatten_util import ravel_pytree
from jax.typing import ArrayLike

__all__ = ["FMALAInfo", "FMALAState", "as_top_level_api", "build_kernel", "exact", "frozen", "init"]

OPTIMAL_ACCEPTANCE = 0.704
MAX_EXACT_DIMENSION = 500

type LogDensity = Callable[[Any], Array]
type Curvature = Callable[[LogDensity, Array, Array], tuple[Array, ArrayLike]]


class FMALAState(NamedTuple):
    """A position, with the log density and its gradient there."""

    position: Any
    logdensity: Any
    logdensity_grad: Any


class FMALAInfo(NamedTuple):
    """The proposal's chance of acceptance, its fate, and the Metropolis log ratio."""

    acceptance_rate: Array
    is_accepted: Array
    log_ratio: Array


class _Proposal(NamedTuple):
    """A whitened move is drift + scale ζ. A vector scale stands for a diagonal matrix."""

    drift: Array
    scale: Array


def exact(logdensity_fn: LogDensity, position: Array, root: Array) -> tuple[Array, Array]:
    """Return the whitened Hessian and the gradient of its trace, by automatic differentiation."""
    if position.size > MAX_EXACT_DIMENSION:
        raise ValueError(
            f"Exact fMALA takes third derivatives at every step, and is limited to "
            f"{MAX_EXACT_DIMENSION} dimensions, not {position.size}. Use frozen curvature."
        )

    def laplacian(offset: Array) -> tuple[Array, Array]:
        hessian = jax.hessian(lambda z: logdensity_fn(position + _times(root, z)))(offset)
        return jnp.trace(hessian), hessian

    trace_gradient, hessian = jax.grad(laplacian, has_aux=True)(jnp.zeros_like(position))
    return hessian, trace_gradient


def frozen(hessian: ArrayLike | None = None) -> Curvature:
    """Hold the Hessian of the log density at a matrix, or at a diagonal given as a vector.

    Without one, it is minus the mass matrix, as for a well-whitened target.
    """

    def curvature(_: LogDensity, position: Array, root: Array) -> tuple[Array, float]:
        if hessian is None:
            return -jnp.ones_like(position), 0.0
        held = jnp.asarray(hessian)
        if held.ndim == root.ndim == 1:
            return root * held * root, 0.0
        return _dense(root).T @ _dense(held) @ _dense(root), 0.0

    return curvature


def init(position: Any, logdensity_fn: LogDensity) -> FMALAState:
    """Start a chain."""
    return FMALAState(position, *jax.value_and_grad(logdensity_fn)(position))


def build_kernel() -> Callable[..., tuple[FMALAState, FMALAInfo]]:
    """Build a transition whose steps ζ are Gaussian or, given degrees of freedom, Student-t.

    Options belong to the kernel because BlackJAX's adaptation hands an integrator to any
    `build_kernel` that takes arguments.
    """

    def kernel(
        rng_key: Array,
        state: FMALAState,
        logdensity_fn: LogDensity,
        step_size: ArrayLike,
        inverse_mass_matrix: ArrayLike | None = None,
        curvature: Curvature | None = None,
        degrees_of_freedom: float | None = None,
    ) -> tuple[FMALAState, FMALAInfo]:
        curvature = curvature or frozen()
        position, unravel = ravel_pytree(state.position)
        root = _root(inverse_mass_matrix, position)

        def proposal_from(origin: FMALAState) -> _Proposal:
            where, gradient = (
                ravel_pytree(x)[0] for x in (origin.position, origin.logdensity_grad)
            )
            bend = curvature(lambda flat: logdensity_fn(unravel(flat)), where, root)
            return _proposal(_times(root.T, gradient), *bend, step_size)

        step_key, accept_key = jax.random.split(rng_key)
        forward = proposal_from(state)
        move = forward.drift + _times(forward.scale, _step(step_key, position, degrees_of_freedom))
        candidate = init(unravel(position + _times(root, move)), logdensity_fn)
        backward = proposal_from(candidate)

        log_ratio = safe_energy_diff(
            candidate.logdensity + _log_density(backward, -move, degrees_of_freedom),
            state.logdensity + _log_density(forward, move, degrees_of_freedom),
        )
        state, (accepted, rate, _) = static_binomial_sampling(
            accept_key, log_ratio, state, candidate
        )
        return state, FMALAInfo(rate, accepted, log_ratio)

    return kernel


def as_top_level_api(
    logdensity_fn: LogDensity,
    step_size: ArrayLike,
    inverse_mass_matrix: ArrayLike | None = None,
    *,
    curvature: Curvature | None = None,
    degrees_of_freedom: float | None = None,
) -> SamplingAlgorithm:
    """Return `init` and `step` for one log density. `step_size` is h, twice BlackJAX MALA's.

    >>> sampler = as_top_level_api(lambda x: -jnp.sum(x**4), step_size=0.3, curvature=exact)
    >>> state, info = jax.jit(sampler.step)(jax.random.key(0), sampler.init(jnp.zeros(3)))
    >>> state.position.shape
    (3,)
    """
    arguments = (step_size, inverse_mass_matrix, curvature, degrees_of_freedom)
    return build_sampling_algorithm(build_kernel(), init, logdensity_fn, kernel_args=arguments)


def _proposal(gradient: Array, hessian: Array, trace_gradient: ArrayLike, h: Any) -> _Proposal:
    identity = jnp.eye(len(gradient)) if hessian.ndim == 2 else 1.0
    drift = h / 2 * gradient - h**2 / 24 * (_times(hessian, gradient) + trace_gradient)
    return _Proposal(drift, jnp.sqrt(h) * (identity + h / 12 * hessian))


def _step(key: Array, like: Array, degrees_of_freedom: float | None) -> Array:
    if degrees_of_freedom is None:
        return jax.random.normal(key, like.shape, like.dtype)
    normal_key, width_key = jax.random.split(key)
    squares = jax.random.chisquare(width_key, degrees_of_freedom, dtype=like.dtype)
    return _step(normal_key, like, None) * jnp.sqrt(degrees_of_freedom / squares)


def _log_density(proposal: _Proposal, move: Array, degrees_of_freedom: float | None) -> Array:
    drift, scale = proposal
    if scale.ndim == 1:
        step, log_determinant = (move - drift) / scale, jnp.log(jnp.abs(scale)).sum()
    else:
        step, log_determinant = jnp.linalg.solve(scale, move - drift), jnp.linalg.slogdet(scale)[1]
    if degrees_of_freedom is None:
        return -step @ step / 2 - log_determinant
    exponent = (degrees_of_freedom + step.size) / 2
    return -exponent * jnp.log1p(step @ step / degrees_of_freedom) - log_determinant


def _root(inverse_mass_matrix: ArrayLike | None, position: Array) -> Array:
    if inverse_mass_matrix is None:
        return jnp.ones_like(position)
    covariance = jnp.asarray(inverse_mass_matrix)
    return jnp.linalg.cholesky(covariance) if covariance.ndim == 2 else jnp.sqrt(covariance)


def _times(matrix: Array, vector: Array) -> Array:
    return matrix @ vector if matrix.ndim == 2 else matrix * vector


def _dense(matrix: Array) -> Array:
    return matrix if matrix.ndim == 2 else jnp.diag(matrix)
