"""Which priors a sensitivity analysis varies, and what a factor does to each."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
from numpyro import distributions
from numpyro.distributions import Beta, Distribution

from hullfit.data.columns import Names, as_names
from hullfit.data.options import require_choice
from hullfit.models.priors import Prior

# The level rises with each of these. A wider prior would leave its centre, and so the level, alone.
_LEVEL_PARAMETERS = (
    "structure_score",
    "own_share",
    "inefficiency_share",
    "slack_location",
    "persistence_tilt",
    "baseline_share",
)
_DEFAULT_PARAMETERS = (*_LEVEL_PARAMETERS, "weights", "coefficients", "effects")
_LOCATION_SCALE_FAMILIES = (
    distributions.Normal,
    distributions.StudentT,
    distributions.Cauchy,
    distributions.Laplace,
)
_SCALE_FAMILIES = (*_LOCATION_SCALE_FAMILIES, distributions.HalfNormal, distributions.HalfCauchy)


def select_parameters(priors: Mapping[str, Prior], requested: Names | None) -> tuple[str, ...]:
    """Return the `requested` names or the default ones, and raise if a prior cannot be varied."""
    available = [name for name, prior in priors.items() if type(prior) in _get_families(name)]
    defaults = tuple(name for name in _DEFAULT_PARAMETERS if name in available)
    names = defaults if requested is None else as_names(requested)
    for name in names or ("weights",):
        require_choice("parameter with a prior to vary", name, available)
    return names


def vary_prior(name: str, prior: Distribution, factor: Any) -> Distribution:
    """Return `prior` with its scale times `factor`, or for a level parameter with its centre moved.

    Beta(a, b) becomes Beta(a √factor, b). A location moves by log(factor) / 2 scales.
    """
    names = [x for x in inspect.signature(type(prior)).parameters if x != "validate_args"]
    arguments = {x: getattr(prior, x) for x in names}
    if name not in _LEVEL_PARAMETERS:
        changed = {"scale": factor * arguments["scale"]}
    elif isinstance(prior, Beta):
        changed = {"concentration1": factor**0.5 * arguments["concentration1"]}
    else:
        changed = {"loc": arguments["loc"] + jnp.log(factor) / 2 * arguments["scale"]}
    return type(prior)(**arguments | changed)


def describe_variation(names: Sequence[str]) -> dict[str, str]:
    """List the moved and the scaled parameters."""
    kinds = {
        "moved": [name for name in names if name in _LEVEL_PARAMETERS],
        "scaled": [name for name in names if name not in _LEVEL_PARAMETERS],
    }
    return {kind: ", ".join(members) for kind, members in kinds.items() if members}


def _get_families(name: str) -> tuple[type, ...]:
    return (Beta, *_LOCATION_SCALE_FAMILIES) if name in _LEVEL_PARAMETERS else _SCALE_FAMILIES
