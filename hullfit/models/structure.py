"""The structure of slacks: one slack common to all variables, or independent ones as well.

Independent slacks give less skew for their mean than a common one, so the same skew implies a
higher level under them. An unknown structure is a mixture of the two:

    structure_score ~ Normal(−0.6, 1)
    independent_own_share ~ the prior of own_share
    own_share = 0 if structure_score < 0, else independent_own_share

The indicator is a threshold on a continuous site, so gradient-based samplers can cross it.
"""

from collections.abc import Mapping

import jax.numpy as jnp
import numpyro
from numpyro.distributions import Beta, Normal

from hullfit.models.priors import Parameter, Parameters, Prior

STRUCTURES = {
    "unknown": "one common to all moving variables, with or without independent ones",
    "common": "one common to all moving variables",
    "independent": "an independent one in each moving variable, beside a common one",
}
STRUCTURE_SCORE = "structure_score"
INDEPENDENT_OWN_SHARE = "independent_own_share"

# The highest levels need almost purely independent slacks, and strong skew allows only a small own
# share, so both ends have mass.
_OWN_SHARE_PRIOR = Beta(0.6, 0.3)
# A prior probability of 0.73 for the common structure. More lowers the coverage where slacks are
# independent, and less draws the median above the truth where they are common.
INITIAL_SCORE = -0.6
_SCORE_PRIOR = Normal(INITIAL_SCORE, 1.0)


def build_structure_parameters(structure: str, own_share_meaning: str) -> dict[str, Parameter]:
    """Return `own_share` and, if `structure` is unknown, the score that selects one."""
    own_share = Parameter(_OWN_SHARE_PRIOR, own_share_meaning, 0, 1)
    if structure == "common":
        return {"own_share": own_share._replace(default=0.0)}
    if structure == "independent":
        return {"own_share": own_share}
    return {
        "own_share": own_share._replace(meaning=f"{own_share_meaning}, if there are any"),
        STRUCTURE_SCORE: Parameter(
            _SCORE_PRIOR, "below zero, one common slack is all there is and own_share is 0"
        ),
    }


def drop_overridden_score(
    parameters: dict[str, Parameter], prior_overrides: Mapping[str, Prior]
) -> dict[str, Parameter]:
    """Make a prior that is given for `own_share` alone its whole prior, with no mass at zero."""
    if "own_share" not in prior_overrides or STRUCTURE_SCORE in prior_overrides:
        return parameters
    if (
        "own_share" in parameters
        and parameters["own_share"].default == 0 != prior_overrides["own_share"]
    ):
        raise ValueError(
            "structure='common' fixes own_share at 0. To give it another prior, pass "
            "structure='independent'."
        )
    return {name: value for name, value in parameters.items() if name != STRUCTURE_SCORE}


def key_by_site[T](by_parameter: Mapping[str, T]) -> dict[str, T]:
    """Rename `own_share` to the site that its prior belongs to, if the structure is unknown."""
    site_names = {"own_share": INDEPENDENT_OWN_SHARE} if STRUCTURE_SCORE in by_parameter else {}
    return {site_names.get(name, name): value for name, value in by_parameter.items()}


def add_own_share(parameters: Parameters) -> Parameters:
    """Add the deterministic site `own_share`, if the structure is unknown."""
    if STRUCTURE_SCORE not in parameters:
        return parameters
    own_share = jnp.where(parameters[STRUCTURE_SCORE] < 0, 0.0, parameters[INDEPENDENT_OWN_SHARE])
    return parameters | {"own_share": numpyro.deterministic("own_share", own_share)}
