"""Truncated-normal slacks: the parameters that generate each variable's slack and noise."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.distributions import Beta, Distribution, LogNormal, Normal

from hullfit.data.arrays import Floats
from hullfit.data.options import require_choice
from hullfit.models import priors, truncated_normal
from hullfit.models.composed_error import ComposedError, ErrorScales
from hullfit.models.panel import compute_level_factor
from hullfit.models.priors import Parameter, Parameters, Prior
from hullfit.models.share_maps import AnchoredMap, SharesMap
from hullfit.models.structure import (
    INDEPENDENT_OWN_SHARE,
    STRUCTURE_SCORE,
    STRUCTURES,
    add_own_share,
    build_structure_parameters,
)

_SLACK_SHARE = "inefficiency_share"
# Skew favours the shapes with the lowest level. Without this, intervals cover as little as 42%
# where many variables have slacks of their own, whose sum hardly ever comes near zero.
_BASELINE_PARAMETERS = {
    "baseline_share": Parameter(
        Beta(1.0, 2.5), "share of mean inefficiency that every unit has, if own slacks exist", 0, 1
    )
}
# A half-normal overstates exponential slack. Far above zero, a huge slack would pose as noise.
LOCATION_PARAMETERS = {
    "slack_location": Parameter(
        Normal(-1.0, 1.5),
        "slacks' location before truncation, over their scale: 0 is half-normal, -4 nearly "
        "exponential",
    )
}

# True where a model's own equation gives the frontier, and not the average one. None, unlike
# False, is known when a program is compiled.
type Anchored = Literal[True] | None


class AverageShares(NamedTuple):
    """The sample means of the moving variables' shares, and of their squares and cubes."""

    first: Floats
    second: Floats
    third: Floats

    @classmethod
    def of(cls, shares: Floats) -> "AverageShares":
        """Average units × variables."""
        return cls(*(np.sum(shares**power, axis=0) / max(len(shares), 1) for power in (1, 2, 3)))


@dataclass(frozen=True)
class TruncatedNormalSlacks:
    """A truncated-normal slack that all variables share, plus one of each variable's own.

    `structure` is "common" for the shared slack alone, "independent" for own slacks beside it, or
    "unknown" for a mixture of the two. The slacks range from half-normal to nearly exponential,
    and are half-normal if `estimate_location` is false.
    """

    estimate_location: bool = True
    _: KW_ONLY
    structure: str = "unknown"

    def __post_init__(self) -> None:
        require_choice("estimate_location", self.estimate_location, (True, False))
        require_choice("structure", self.structure, STRUCTURES)

    @property
    def description(self) -> str:
        """The process, in words."""
        law = "truncated normal" if self.estimate_location else "half-normal"
        return f"{law}; {STRUCTURES[self.structure]}"

    def parameters(self, variables: int) -> dict[str, Parameter]:
        """Return the parameters of the error, for a number of moving variables."""
        meaning = "share of mean inefficiency from variables' own slacks"
        parameters = error_parameters(variables, self.structure, meaning)
        if variables > 1 and self.structure != "common":
            parameters |= _BASELINE_PARAMETERS
        return parameters | (LOCATION_PARAMETERS if self.estimate_location else {})


def error_parameters(
    variables: int, structure: str, own_share_meaning: str
) -> dict[str, Parameter]:
    """Return the parameters of any slack process whose slacks are random."""
    parameters = {
        "spread": Parameter(
            LogNormal(-2.0, 1.5), "standard deviation of the distance", 0, may_vanish=False
        ),
        "inefficiency_share": Parameter(
            Beta(0.75, 0.75), "share of its variance that is slack, not noise", 0, 1
        ),
        "outlier_rate": Parameter(Beta(1.0, 30.0), "share of units that are outliers", 0, 1),
    }
    if variables == 1:
        return parameters
    parameters |= build_structure_parameters(structure, own_share_meaning)
    return parameters | {
        # The data see only the sum of a variable's two variances. With one pattern for both, it
        # stays as well determined whichever of them dominates.
        "scale_pattern": Parameter(
            Normal(0.0, 0.35),
            "log relative scale of each variable's noise and own slack",
            dimensions=("quantity",),
        ),
        "slack_pattern": Parameter(
            Normal(0.0, 0.15),
            "further log relative scale of each own slack",
            dimensions=("quantity",),
        ),
    }


class TruncatedProcess(NamedTuple):
    """Truncated-normal slacks, for the sample with these average shares.

    `is_shared` only chooses the sampler's coordinates; see `share_maps`.
    """

    shares: AverageShares
    is_shared: Any = np.False_
    is_anchored: Anchored = None

    def sample_parameters(self, prior: Mapping[str, Prior]) -> Parameters:
        """Make the NumPyro sites. The two shares come last, as their map needs the rest."""
        names = INDEPENDENT_OWN_SHARE if STRUCTURE_SCORE in prior else "own_share", _SLACK_SHARE
        last = {x: prior[x] for x in names if isinstance(prior.get(x), Distribution)}
        parameters = priors.sample({name: x for name, x in prior.items() if name not in last})
        if len(last) < len(names):
            return add_own_share(parameters | priors.sample(last))
        _, own = _slack_mix(parameters | {"own_share": 1.0}, self.shares)
        squares, cubes = self.shares.second @ own**2, self.shares.third @ own**3
        is_common = parameters.get(STRUCTURE_SCORE, 0.0) < 0
        pair = (
            SharesMap(names, is_common, squares, cubes, self.is_shared)
            if self.is_anchored is None
            else AnchoredMap(names, is_common, squares)
        )
        return add_own_share(parameters | priors.sample(last, {"pair": pair}))

    def levels(self, error: ComposedError, averaging: Any = None) -> Parameters:
        """Return ordinary units' mean slacks and inefficiency, and the least with the same skew.

        The least is that of one shared slack: several independent ones add up to less skew.
        """
        scales = error.scales
        mean, _ = truncated_normal.moments(scales.location)
        cubes = scales.shared**3 + self.shares.first**3 @ scales.own**3
        return {
            "mean_slack": scales.mean_slacks,
            "mean_inefficiency": self.shares.first @ scales.mean_slacks,
            "least_inefficiency": mean * jnp.cbrt(cubes),
        }

    def error(
        self, parameters: Parameters, shares: Any, determinants: None, middle: Array
    ) -> ComposedError:
        """Return the law of observations whose value on the average frontier is `middle`."""
        scales = error_scales(parameters, self.shares)
        if self.is_anchored is not None:
            return ComposedError(shares, scales, middle + shares @ scales.mean_slacks)
        share = parameters.get("baseline_share", 0.0) * (parameters.get("own_share", 0.0) > 0)
        baseline = share / (1 - share) * (self.shares.first @ scales.mean_slacks)
        return ComposedError(shares, scales._replace(baseline=baseline), middle)


def error_scales(parameters: Parameters, shares: AverageShares) -> ErrorScales:
    """Turn the spread and its shares, which the data separate well, into each part's scale."""
    location, spread = parameters.get("slack_location"), parameters["spread"]
    slack_share = parameters["inefficiency_share"]
    shared, own = _slack_mix(parameters, shares)
    noise = jnp.exp(parameters.get("scale_pattern", jnp.zeros_like(own)))
    slack_variance = truncated_normal.moments(location)[1] * (shared**2 + shares.second @ own**2)
    slack_scale = spread * jnp.sqrt(slack_share) / jnp.sqrt(slack_variance)
    noise_scale = spread * jnp.sqrt((1 - slack_share) / (shares.second @ noise**2))
    return ErrorScales(
        slack_scale * shared,
        slack_scale * own,
        noise_scale * noise,
        location,
        parameters["outlier_rate"],
        compute_level_factor(parameters),
    )


def _slack_mix(parameters: Parameters, shares: AverageShares) -> tuple[Any, Any]:
    """Return the scales of the shared slack and of each own slack, up to a common factor."""
    own_share = parameters.get("own_share", 0.0)
    pattern = parameters.get("scale_pattern", 0.0) + parameters.get("slack_pattern", 0.0)
    own = jnp.exp(pattern + jnp.zeros_like(shares.first))
    return 1 - own_share, own_share * own / (shares.first @ own)
