"""Cost, revenue and profit efficiency with their decompositions, (5) to (18) of the paper.

Fixed variables are held as they are, and their prices are left out of cost and revenue.
"""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.options import ORIENTATIONS, SIDES, require_choice
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.moving import settled
from hullfit.frontiers.projection import ROUNDING, Reached, beyond_rounding
from hullfit.frontiers.radial import efficiency, radial_scores
from hullfit.frontiers.result import Measure, Result
from hullfit.frontiers.study import Study
from hullfit.frontiers.vectors import by_unit, by_variable

type Bounds = Mapping[str, tuple[Any, Any]]

_NAMES = {"input": ("cost", "minimum_cost"), "output": ("revenue", "maximum_revenue")}
_UNBOUNDED = (
    "profit grows without limit with scale. Limit it with bounds={variable: (lower, upper)}, or "
    "choose rts='vrs' or 'nirs'"
)
UNBOUNDED_WARNING = f"Some units have no maximum profit, as {_UNBOUNDED}."


class _OneSide(NamedTuple):
    """The value of one side's quantities, and the gap to its optimum with the technical part."""

    reached: Reached
    value: Floats
    gap: Floats
    technical: Floats


def cost_efficiency(
    data: Data,
    rts: str = "vrs",
    *,
    input_prices: Any = None,
    reference: Data | None = None,
    progress: bool = True,
) -> Result:
    """Compare each unit's cost with the least for its outputs: score = technical × allocative.

    Prices are the data's, or `input_prices`: in order or by name, common or per unit.
    """
    study = Study(data, rts, reference, progress=progress)
    return _one_sided_result(study, "input", build_prices(data, "input", input_prices))


def revenue_efficiency(
    data: Data,
    rts: str = "vrs",
    *,
    output_prices: Any = None,
    reference: Data | None = None,
    progress: bool = True,
) -> Result:
    """Compare each unit's revenue with the most from its inputs: score = technical × allocative.

    Prices are the data's, or `output_prices`: in order or by name, common or per unit.
    """
    study = Study(data, rts, reference, progress=progress)
    return _one_sided_result(study, "output", build_prices(data, "output", output_prices))


def profit_efficiency(
    data: Data,
    orientation: str = "output",
    rts: str = "vrs",
    *,
    input_prices: Any = None,
    output_prices: Any = None,
    bounds: Bounds | None = None,
    reference: Data | None = None,
    progress: bool = True,
) -> Result:
    """Compare each unit's profit with the most possible: score = technical × allocative × residual.

    The score is the factor on revenue ("output") or on cost ("input") that would close the gap.
    `bounds` maps variables to (lower, upper): each None, a number, or a number for each unit.
    """
    require_choice("orientation", orientation, SIDES)
    study = Study(data, rts, reference, progress=progress)
    parts = {
        "input": build_prices(data, "input", input_prices),
        "output": build_prices(data, "output", output_prices),
    }
    prices, limits = parts["input"] + parts["output"], _signed_bounds(study, bounds or {})
    side = _one_side(study, orientation, parts[orientation])
    reached, gap = _optimum(study, "both", prices, limits)
    if (reached.answer.status == Status.UNBOUNDED).any():
        warnings.warn(UNBOUNDED_WARNING, stacklevel=2)

    values = prices * study.units.points
    profit, sign = -values.sum(axis=0), _sign(orientation)
    score, partial = (1 + sign * _ratio(x, side.value) for x in (gap, side.gap))
    columns = _decomposition(side, orientation) | {
        "score": score,
        "efficiency": convert_to_efficiency(score, orientation),
        "residual": _ratio(score, partial),
        "gap": gap,
        "residual_gap": beyond_rounding(gap - side.gap, gap),
        "profit": profit,
        "maximum_profit": profit + gap,
        "nerlovian": _ratio(gap, np.abs(values).sum(axis=0)),
    }
    options = {"orientation": ORIENTATIONS[orientation].description}
    if bounds:
        options["bounded"] = ", ".join(map(str, bounds))
    meanings = {"unbounded": _UNBOUNDED, "infeasible": "no attainable point is within the bounds"}
    measure = Measure(
        "Profit efficiency", options, _ordered(columns), "efficiency", gap <= 0, meanings
    )
    return Result(study, measure, reached)


def convert_to_efficiency(score: Floats, orientation: str) -> Floats:
    """Return a score on the scale where 1 is best. A factor on revenue must be positive."""
    return efficiency(np.where((score > 0) | (orientation == "input"), score, np.nan), orientation)


def _one_sided_result(study: Study, orientation: str, prices: Floats) -> Result:
    side, (name, best) = _one_side(study, orientation, prices), _NAMES[orientation]
    money = {name: side.value, best: side.value + _sign(orientation) * side.gap}
    columns = _ordered(_decomposition(side, orientation) | money)
    measure = Measure(f"{name.title()} efficiency", {}, columns, "efficiency", side.gap <= 0)
    return Result(study, measure, side.reached)


def _one_side(study: Study, orientation: str, prices: Floats) -> _OneSide:
    _, technical = radial_scores(study, orientation)
    reached, gap = _optimum(study, orientation, prices, _signed_bounds(study, {}))
    return _OneSide(reached, (prices * np.abs(study.units.points)).sum(axis=0), gap, technical)


def _optimum(
    study: Study, orientation: str, prices: Floats, bounds: Floats
) -> tuple[Reached, Floats]:
    """Return the best point for the moving variables, and the money that it gains."""
    points, moving = study.units.points, study.data.moving(orientation)[:, None]
    lower, upper = np.where(moving, bounds, points)
    with study.reporting("Optimal quantities") as report:
        answer = study.technology.cheapest(study.units, prices, lower, upper, report)
    is_best = np.abs(answer.objective) <= ROUNDING * np.abs(prices * points).sum(axis=0)
    stays = is_best & study.units.inside & ((lower <= points) & (points <= upper)).all(axis=0)
    answer = settled(study, answer, stays)
    best = np.maximum(answer.composite, lower)
    reached = Reached(
        answer, points, best, study.units.excluded, held=np.isfinite(bounds[0]).any(axis=1)
    )
    return reached, np.where(is_best, 0.0, answer.objective)


def _decomposition(side: _OneSide, orientation: str) -> dict[str, Floats]:
    sign = _sign(orientation)
    score = 1 + sign * _ratio(side.gap, side.value)
    technical_gap = sign * (side.technical - 1) * side.value + 0.0
    rest = beyond_rounding(side.gap - technical_gap, side.value + np.abs(side.gap))
    return {
        "score": score,
        "efficiency": score if orientation == "input" else _ratio(np.ones_like(score), score),
        "technical": side.technical,
        "allocative": np.where(rest == 0, 1 + 0 * score, _ratio(score, side.technical)),
        "gap": side.gap,
        "technical_gap": technical_gap,
        "allocative_gap": rest,
    }


def _ordered(columns: Mapping[str, Floats]) -> dict[str, Floats]:
    """Put the ratios first and the gaps last."""
    return dict(sorted(columns.items(), key=lambda item: item[0].endswith("gap")))


def _sign(orientation: str) -> int:
    return 1 if orientation == "output" else -1


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return numerator / np.where(denominator == 0, np.nan, denominator)


def build_prices(data: Data, side: str, given: Any) -> Floats:
    """Return variables × units of one side's prices; zero elsewhere, and where fixed."""
    names, columns = (getattr(data.columns, f"{side}{role}") for role in ("s", "_prices"))
    if given is None and not columns:
        raise ValueError(
            f"There are no {side} prices. Name their columns in Data({side}_prices=[...]), or "
            f"pass common ones here as {side}_prices=[...]."
        )
    given = data.frame[list(columns)].to_numpy() if given is None else given
    prices = np.zeros((len(data.signs), len(data)))
    prices[data.signs == -_sign(side)] = by_variable(given, f"{side}_prices", names, data.index)
    return prices * data.free[:, None]


def build_bounds(data: Data, bounds: Bounds) -> Floats:
    """Return lower and upper bounds × variables × units, infinite where there is none."""
    limits = np.array([-np.inf, np.inf])[:, None, None] * np.ones((len(data.signs), len(data)))
    for name, pair in bounds.items():
        require_choice("bounded variable", name, data.quantities.columns[data.free])
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise ValueError(f"The bounds of {name!r} must be (lower, upper). Use None for none.")
        ends = zip(pair, (-np.inf, np.inf), strict=True)
        lower, upper = (by_unit(none if x is None else x, "bounds", data.index) for x, none in ends)
        if not (lower <= upper).all():
            raise ValueError(f"The bounds of {name!r} must be numbers, the lower one first.")
        limits[:, data.columns.variables.index(name)] = lower, upper
    return limits


def _signed_bounds(study: Study, bounds: Bounds) -> Floats:
    limits = build_bounds(study.data, bounds)
    return np.where(study.data.signs[:, None] > 0, limits, -limits[::-1])
