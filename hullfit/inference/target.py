"""A NumPyro model as a log density on one unconstrained vector."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import ndtr, ndtri
from jax.scipy.stats import norm
from numpyro import handlers
from numpyro.distributions import biject_to, constraints, transforms
from numpyro.distributions.transforms import AffineTransform, ComposeTransform, SoftplusTransform

from hullfit.execution import QUICK_COMPILATION
from hullfit.execution.tracing import HANDLER_LOCK

type Model = Callable[..., None]
type Sites = dict[str, Any]

# A parameter is exponential in its coordinate within about this of its lower limit, and linear
# above. That keeps both tails of a half-normal short.
_SOFTPLUS_WIDTH = 0.6


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Target:
    """A posterior. Data and priors are pytree leaves, so new ones of a shape compile nothing."""

    arguments: tuple[Any, ...]
    model: Model = field(metadata={"static": True})
    shapes: tuple[tuple[str, tuple[int, ...]], ...] = field(metadata={"static": True})

    @property
    def size(self) -> int:
        """The number of coordinates."""
        return sum(prod(shape) for _, shape in self.shapes)

    def __call__(self, position: Array) -> Array:
        """Return the log density."""
        sites, log_jacobian = self._trace(position)
        samples = (site for site in sites.values() if site["type"] == "sample")
        total = log_jacobian + sum(site["fn"].log_prob(site["value"]).sum() for site in samples)
        return jnp.where(jnp.isfinite(total), total, -jnp.inf)

    def values(self, position: Array) -> Sites:
        """Return the parameters at a position, and their deterministic functions."""
        sites, _ = self._trace(position)
        return {
            name: site["value"]
            for name, site in sites.items()
            if site["type"] == "deterministic" or _is_latent(site)
        }

    def position(self, values: Sites) -> Array:
        """Return the position at which the parameters have some values."""
        free = _unconstrain(self.model, self.arguments, values)
        return jnp.concatenate([free[name].ravel() for name, _ in self.shapes])

    def _trace(self, position: Array) -> tuple[Sites, Array]:
        ends = np.cumsum([prod(shape) for _, shape in self.shapes])
        parts = zip(self.shapes, jnp.split(position, ends[:-1]), strict=True)
        free = {name: part.reshape(shape) for (name, shape), part in parts}
        log_jacobians = []

        def constrain(site: Sites) -> Array | None:
            if not _is_latent(site):
                return None
            if "pair" in site["infer"]:
                value, log_jacobian = _paired(site, free)
            else:
                bijection, coordinate = _bijection(site), free[site["name"]]
                value = bijection(coordinate)
                log_jacobian = bijection.log_abs_det_jacobian(coordinate, value)
            log_jacobians.append(log_jacobian.sum())
            return value

        model = handlers.substitute(self.model, substitute_fn=constrain)
        with HANDLER_LOCK:
            sites = handlers.trace(model).get_trace(*self.arguments)
        return sites, jnp.stack(log_jacobians).sum()


def make_target(model: Model, arguments: tuple[Any, ...], guess: Sites) -> tuple[Target, Any]:
    """Return a model's posterior, and a position at the guessed values where priors allow them."""
    free = jax.device_get(_unconstrain(model, arguments, guess))
    if not free:
        raise ValueError("Every parameter is held fixed, so there is nothing to sample.")
    shapes = tuple((name, value.shape) for name, value in free.items())
    position = np.concatenate([value.ravel() for value in free.values()])
    return Target(jax.device_put(arguments), model, shapes), position


@partial(jax.jit, static_argnums=0, compiler_options=QUICK_COMPILATION)
def _unconstrain(model: Model, arguments: tuple[Any, ...], guess: Sites) -> Sites:
    free, pairs = {}, {}

    def start(site: Sites) -> Array | None:
        if not _is_latent(site):
            return None
        bijection, shape = _bijection(site), site["fn"].shape()
        coordinate = jnp.zeros(bijection.inverse_shape(shape))
        if site["name"] in guess:
            guessed = bijection.inv(jnp.broadcast_to(guess[site["name"]], shape))
            coordinate = jnp.where(jnp.isfinite(guessed), guessed, coordinate)
        free[site["name"]] = coordinate
        if pair := site["infer"].get("pair"):
            pairs[pair.names] = pair
        return bijection(coordinate)

    with HANDLER_LOCK:
        handlers.substitute(model, substitute_fn=start)(*arguments)
    for names, pair in pairs.items():
        units = pair.inverse(*(_inside(ndtr(free[name])) for name in names))
        free |= {name: ndtri(_inside(x)) for name, x in zip(names, units, strict=True)}
    return free


def _is_latent(site: Sites) -> bool:
    return site["type"] == "sample" and not site["is_observed"]


class _Probit(transforms.ParameterFreeTransform):
    """Φ. Under it a Beta prior has Gaussian tails, which Langevin steps cross quickly."""

    codomain = constraints.unit_interval

    def __call__(self, x: Array) -> Array:
        return _inside(ndtr(x))

    def _inverse(self, y: Array) -> Array:
        return ndtri(y)

    def log_abs_det_jacobian(self, x: Array, y: Array, intermediates: None = None) -> Array:
        return norm.logpdf(x)


def _paired(site: Sites, free: Sites) -> tuple[Array, Array]:
    """Return the value of one site of a pair, and its half of their log Jacobian.

    Two sites with interval supports may both name `infer={"pair": ...}`: a map of the unit square
    onto itself that straightens a ridge between them. It has their `names`, a `forward` that also
    returns its log Jacobian, and an `inverse`. It changes how chains move, and not their limit.
    """
    pair, (probit, stretch) = site["infer"]["pair"], _bijection(site).parts
    mapped, log_jacobian = pair.forward(*(probit(free[name]) for name in pair.names))
    unit = _inside(mapped[pair.names.index(site["name"])])
    own = norm.logpdf(free[site["name"]]) + jnp.log(stretch.scale)
    return stretch(unit), own + log_jacobian / 2


def _inside(unit: Array) -> Array:
    """Keep rounding off the ends, where a Beta density is infinite and would trap a chain."""
    limits = jnp.finfo(unit.dtype)
    return jnp.clip(unit, limits.tiny, 1 - limits.eps)


def _bijection(site: Sites) -> transforms.Transform:
    support = site["fn"].support
    element = getattr(support, "base_constraint", support)
    lower, upper = (getattr(element, limit, None) for limit in ("lower_bound", "upper_bound"))
    if lower is None:
        return biject_to(support)
    if upper is not None:
        return ComposeTransform([_Probit(), AffineTransform(lower, upper - lower)])
    sharpen, restore = (
        AffineTransform(0, 1 / _SOFTPLUS_WIDTH),
        AffineTransform(lower, _SOFTPLUS_WIDTH),
    )
    return ComposeTransform([sharpen, SoftplusTransform(), restore])
