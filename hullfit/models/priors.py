"""Named parameters, their default priors, and the checks on priors that users swap in."""

import math
from collections.abc import Mapping
from importlib import import_module
from numbers import Real
from typing import Any, NamedTuple

import jax
import numpy as np
import numpyro
from numpyro.distributions import Distribution

from hullfit.data.options import require_choice
from hullfit.models.prior_text import Unrestored, describe

# ArviZ loads NumPyro lazily. Importing `numpyro.distributions` next runs that package twice, and
# loses the submodule that `numpyro.factor`, and so each of NumPyro's samplers, looks up in it.
vars(numpyro.distributions)["distribution"] = import_module("numpyro.distributions.distribution")

type Prior = Distribution | float
type Parameters = dict[str, Any]


class Parameter(NamedTuple):
    """A parameter's default prior, its meaning, its range, and the dimensions it runs along."""

    default: Prior
    meaning: str
    lower: float = -math.inf
    upper: float = math.inf
    dimensions: tuple[str, ...] = ()
    # Whether the model still has a density when the parameter is held at its lower limit.
    may_vanish: bool = True


def rounded(scale: Any) -> Any:
    """Keep two digits of a scale that was taken from the data, so that a prior prints plainly."""
    return np.vectorize(lambda x: float(f"{x:.2g}"))(scale)[()]


def resolve(parameters: Mapping[str, Parameter], swapped: Mapping[str, Prior]) -> dict[str, Prior]:
    """Return every parameter's prior: the user's where given and valid, else the default."""
    for name, prior in swapped.items():
        require_choice("prior", name, parameters)
        if not isinstance(prior, Unrestored):
            _require_in_range(name, parameters[name], prior)
    return {name: swapped.get(name, parameter.default) for name, parameter in parameters.items()}


def expand(name: str, prior: Prior, shape: tuple[int, ...]) -> Prior:
    """Give a prior its parameter's shape, in NumPy float64 so that no JAX setting can round it."""
    if isinstance(prior, Unrestored):
        raise ValueError(
            f"A saved file cannot hold the code of the prior for {name!r}, "
            f"{describe(prior.record)}. To sample again, build a new model with that prior."
        )
    if not isinstance(prior, Distribution):
        return np.full(shape, float(prior))
    if prior.shape() != shape[len(shape) - len(prior.shape()) :]:
        raise ValueError(
            f"The prior for {name!r} has shape {prior.shape()}, but the parameter has shape "
            f"{shape}. Give one distribution for all its elements, or one for each."
        )
    prior = jax.tree.map(_as_float64, prior)
    batch = shape[: len(shape) - prior.event_dim]
    return prior if prior.event_shape == shape else prior.expand(batch).to_event(len(batch))


def sample(priors: Mapping[str, Prior], infer: dict[str, Any] | None = None) -> Parameters:
    """Make a NumPyro site of each distribution; a number holds its parameter fixed."""
    return {
        name: numpyro.sample(name, prior, infer=infer) if isinstance(prior, Distribution) else prior
        for name, prior in sorted(priors.items())
    }


@jax.jit
def log_densities(priors: Mapping[str, Prior], values: Parameters) -> Parameters:
    """Return each sampled parameter's log prior density."""
    sampled = {name: prior for name, prior in priors.items() if isinstance(prior, Distribution)}
    return {name: prior.log_prob(values[name]) for name, prior in sampled.items()}


def _as_float64(leaf: Any) -> Any:
    return np.asarray(leaf, float) if np.asarray(leaf).dtype.kind in "iuf" else leaf


def _require_in_range(name: str, parameter: Parameter, prior: Prior) -> None:
    limits = f"from {parameter.lower:g} to {parameter.upper:g}"
    if isinstance(prior, Real):
        at_floor = parameter.may_vanish and math.isfinite(prior) and prior == parameter.lower
        if not (at_floor or parameter.lower < float(prior) < parameter.upper):
            raise ValueError(
                f"{name!r} cannot be held at {prior}: choose inside its range, {limits}."
            )
    elif not isinstance(prior, Distribution) or prior.is_discrete:
        raise ValueError(
            f"The prior for {name!r} must be a continuous NumPyro distribution, or a number to "
            f"hold it fixed, not {type(prior).__name__}."
        )
    else:
        support = getattr(prior.support, "base_constraint", prior.support)
        lower = np.min(getattr(support, "lower_bound", -math.inf))
        upper = np.max(getattr(support, "upper_bound", math.inf))
        if lower < parameter.lower or upper > parameter.upper:
            raise ValueError(
                f"The prior for {name!r} runs from {lower:g} to {upper:g}, but the parameter runs "
                f"{limits}. Truncate the prior, or choose one within that range."
            )
