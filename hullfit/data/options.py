"""Options that all methods share, and the checks of them."""

from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple


class ReturnsToScale(NamedTuple):
    """Which departures from constant returns a technology may show."""

    description: str
    may_decrease: bool
    may_increase: bool


class Orientation(NamedTuple):
    """Which sides move towards the frontier."""

    description: str
    moves_inputs: bool
    moves_outputs: bool


RETURNS_TO_SCALE = {
    "crs": ReturnsToScale("constant", False, False),
    "vrs": ReturnsToScale("variable", True, True),
    "nirs": ReturnsToScale("non-increasing", True, False),
    "ndrs": ReturnsToScale("non-decreasing", False, True),
}

ORIENTATIONS = {
    "input": Orientation("inputs shrink", True, False),
    "output": Orientation("outputs grow", False, True),
    "both": Orientation("inputs shrink and outputs grow", True, True),
}

SIDES = ("input", "output")
MAX_SEED = 2**63 - 1
# Of every posterior interval.
LEVEL = 0.9
QUANTILES = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)


def require_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not among the choices, and list them."""
    if not isinstance(value, Hashable) or value not in choices:
        listed = ", ".join(map(str, choices))
        raise ValueError(f"Unknown {option} {value!r}. Choose from: {listed}.")


def choose[T](option: str, value: str, choices: Mapping[str, T]) -> T:
    """Look an option up by its name."""
    require_choice(option, value, choices)
    return choices[value]


def require_count(option: str, value: object, least: int, most: int) -> None:
    """Refuse anything but a whole number within limits."""
    is_whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not (is_whole and least <= value <= most):  # type: ignore[operator]
        raise ValueError(
            f"{option} must be a whole number from {least:,} to {most:,}, not {value!r}."
        )


def require_seed(seed: object, option: str = "seed") -> None:
    """Refuse a seed that NumPy or JAX would not take."""
    require_count(option, seed, 0, MAX_SEED)
