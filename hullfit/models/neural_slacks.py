"""Slacks that depend on determinants: the options, and the priors that go with them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpyro.distributions import Beta, LogUniform, Normal, StudentT

from hullfit.data.arrays import Flags, Floats
from hullfit.data.columns import Names, as_names
from hullfit.data.options import require_choice, require_count
from hullfit.models.network import LINKS
from hullfit.models.priors import Parameter, rounded
from hullfit.models.slacks import LOCATION_PARAMETERS, error_parameters
from hullfit.models.structure import STRUCTURE_SCORE

MAX_NEURONS = 5
# Neurons can swap places, so chains may disagree on these and still agree on every slack.
EXCHANGEABLE = ("neuron_slopes", "neuron_offsets", "neuron_weights")

BASELINE_SHARE = "baseline_share"

_RANDOM_ONLY = (
    "inefficiency_share",
    "own_share",
    "slack_pattern",
    "slack_location",
    STRUCTURE_SCORE,
)
# The prior of an effect is up to this many times as wide as an even split of the overall one, and
# heavy-tailed, so that one variable can carry it all. With many variables so wide a prior would
# make every slack vary much, and so raise their level; hence the total.
_TAILS, _MOST_ROOM, _TOTAL_ROOM = 2.0, 7.0, 32.0
# Beyond this many logs, chains cannot cross so wide a prior, and only a share of it is kept.
_LARGE_EFFECT = 0.25
_LARGE_EFFECT_FACTOR = 0.12
# Effects within this many standard errors of zero do not widen their prior.
_CHANCE_Z_SCORE = 2.0
# The network's curvature shows only in real effects. As those fall from this share of the spread
# to nothing, the priors that set the level narrow to what truncated-normal slacks imply.
_STRONG_EFFECT = 0.25
_BENDS = (0.3, 1.1)
_IDLE_BENDS = (0.7, 0.9)
_IDLE_TAILS = 10.0
_NORMAL_TAILS, _UNSEEN_ROOM = 100.0, 2.0


class RoughFit(NamedTuple):
    """Least-squares values of the spread, overall effects, mean shares and the effects' errors."""

    spread: float
    overall: Floats
    shares: Floats
    standard_errors: Floats


@dataclass(frozen=True)
class NeuralSlacks:
    """Slacks that a small network makes of determinants, (35) to (38) of Tsionas and Zelenyuk.

    `determinants` names context columns, by default all, or maps variables to theirs. `neurons`
    is their number, or numbers to choose from by marginal likelihood; by default neurons are added
    while their posterior probability rises. `link` is "logistic" or "normal". Without
    `random_effects`, units with the same determinants have the same slacks.

    `exogenous_mix` declares that determinants do not move the ratios among inputs or among outputs
    except through slack, and `exogenous_size` declares that of size. Each is true, or names
    determinants. They tell which variable an effect falls on, and mislead when they are false.
    """

    determinants: Names | Mapping[str, Names] | None = None
    _: KW_ONLY
    neurons: int | Iterable[int] | None = None
    link: str = "logistic"
    random_effects: bool = True
    exogenous_mix: bool | Names = False
    exogenous_size: bool | Names = False

    def __post_init__(self) -> None:
        require_choice("link", self.link, LINKS)
        require_choice("random_effects", self.random_effects, (True, False))
        for name in ("determinants", "exogenous_mix", "exogenous_size"):
            object.__setattr__(self, name, _frozen_names(getattr(self, name)))
        if self.neurons is not None:
            counts = list(self.neurons) if isinstance(self.neurons, Iterable) else [self.neurons]
            for count in counts or [0]:
                require_count("neurons", count, 1, MAX_NEURONS)
            object.__setattr__(self, "neurons", tuple(sorted(set(map(int, counts)))))

    @property
    def neuron_counts(self) -> tuple[int, ...]:
        """The numbers of neurons that may be tried."""
        return tuple(self.neurons or range(1, MAX_NEURONS + 1))  # type: ignore[arg-type]

    @property
    def description(self) -> str:
        """The process, in words."""
        *others, last = map(str, self.neuron_counts)
        count = f"{', '.join(others)} or {last}" if others else last
        neurons = f"{count} {self.link} neuron{'s' * (count != '1')}"
        return (
            f"{neurons} for each variable, with{'out' * (not self.random_effects)} random effects"
        )

    def parameters(self, rough: RoughFit, seen: Flags) -> dict[str, Parameter]:
        """Return the parameters, with priors on the scale of the data.

        An overall effect may fall on any one variable alone, so the prior leaves room for that.
        Effects that the network has not `seen` keep their prior, which is wide and easy to sample.
        """
        spread, overall, shares, standard_errors = rough
        variables, count = len(shares), len(overall)
        clear = np.sqrt(np.maximum(overall**2 - (_CHANCE_Z_SCORE * standard_errors) ** 2, 0.0))
        strength = min(float(np.linalg.norm(clear)) / (_STRONG_EFFECT * spread), 1.0)

        def interpolate(without_effects: float, with_effects: float) -> float:
            return float(rounded(np.interp(strength, (0, 1), (without_effects, with_effects))))

        even = clear / np.maximum(variables * shares, 0.5)[:, None]
        least = math.sqrt(variables) * np.minimum(standard_errors, spread)
        wide = min(_MOST_ROOM, _TOTAL_ROOM / variables) * even
        room = np.hypot(np.clip(_LARGE_EFFECT, _LARGE_EFFECT_FACTOR * wide, wide), least)
        room = np.where(seen, room, _UNSEEN_ROOM * spread * math.sqrt(variables))
        is_declared = bool(self.exogenous_mix or self.exogenous_size)
        tails: Any = _TAILS if is_declared else interpolate(_IDLE_TAILS, _TAILS)
        tails = tails if seen.all() else np.where(seen, tails, _NORMAL_TAILS)
        bend_range = map(interpolate, _IDLE_BENDS, _BENDS) if self.random_effects else _BENDS
        by_neuron = ("neuron", "quantity")
        meaning = "share of the random effects' variance from variables' own effects"
        parameters = error_parameters(variables, "unknown", meaning) | LOCATION_PARAMETERS
        parameters |= {
            "effects": Parameter(
                StudentT(tails, 0.0, rounded(room)),
                "rough mean effect on each slack of one standard deviation of each determinant",
                dimensions=("quantity", "determinant"),
            ),
            "bend": Parameter(
                LogUniform(*bend_range),
                "rough standard deviation of each slack over its mean",
                lower=0,
                dimensions=("quantity",),
                may_vanish=False,
            ),
            # A slack that all units have is invisible. Random effects show where slack ends by
            # their skew, and without them only the network's curvature does.
            BASELINE_SHARE: Parameter(
                Beta(0.25, interpolate(1.5, 2.5)) if self.random_effects else Beta(1.0, 2.5),
                "share of mean inefficiency that every unit has, whatever its determinants",
                0,
                1,
            ),
            # Determinants move units' mixes, so a wrong value share is a wrong overall effect.
            "share_errors": Parameter(
                Normal(0.0, 0.15),
                "relative error of each variable's mean value share",
                dimensions=("quantity",),
            ),
            # Spurious differences in value shares would pull effects towards an even split.
            "spurious_variation": Parameter(
                Beta(2.0, 2.0),
                "part of the differences in units' value shares that is error",
                0,
                1,
            ),
            "noise_effects": Parameter(
                Normal(0.0, 0.2),
                "effect of one standard deviation of each determinant on the noise's log scale",
                dimensions=("determinant",),
            ),
        }
        if max(self.neuron_counts) > 1:
            parameters |= {
                "neuron_slopes": Parameter(
                    Normal(0.0, rounded(0.8 / math.sqrt(count))),
                    "contrasts among the neurons' slopes, over their common index's spread",
                    dimensions=(*by_neuron, "determinant"),
                ),
                "neuron_offsets": Parameter(
                    Normal(0.0, 0.4), "contrasts among their intercepts", dimensions=by_neuron
                ),
                "neuron_weights": Parameter(
                    Normal(0.0, 0.5), "contrasts among their log weights", dimensions=by_neuron
                ),
            }
        left_out = () if self.random_effects else _RANDOM_ONLY
        return {name: parameter for name, parameter in parameters.items() if name not in left_out}


def _frozen_names(names: Any) -> Any:
    if isinstance(names, Mapping):
        return {variable: as_names(own) for variable, own in names.items()}
    return names if names is None or isinstance(names, bool) else as_names(names)
