"""Measures that count the slack in every variable, (12) of Tsionas and Zelenyuk."""

from typing import Any

import numpy as np

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.data.data import Data
from hullfit.data.options import ORIENTATIONS, choose
from hullfit.frontiers.directions import read_directions
from hullfit.frontiers.engine.programmes import put, take
from hullfit.frontiers.moving import settled
from hullfit.frontiers.projection import ROUNDING, Reached
from hullfit.frontiers.result import Measure, Result
from hullfit.frontiers.study import Study
from hullfit.frontiers.technology import Answer
from hullfit.frontiers.vectors import by_variable

MEASURES = {
    "tone": "Tone's slack-based efficiency",
    "fukuyama-weber": "Fukuyama and Weber's slack-based efficiency",
    "additive": "Additive inefficiency",
}

_ZEROS = "Where a quantity or its direction is zero, that slack does not count in the score."


def slack_based(
    data: Data,
    rts: str = "vrs",
    orientation: str = "both",
    measure: str = "tone",
    *,
    direction: Any = None,
    weights: Any = None,
    reference: Data | None = None,
    progress: bool = True,
) -> Result:
    """Score each unit by the greatest slacks that it has.

    "tone" gives an `efficiency` from the slacks as shares of the unit's own quantities.
    "fukuyama-weber" gives an `inefficiency`, their mean as multiples of `direction` (by default
    "individual"), and efficiency 1 / (1 + inefficiency). "additive" gives an `inefficiency`, their
    sum with `weights` (by default one each). `orientation` says which side's slacks count.
    """
    title = choose("measure", measure, MEASURES)
    if direction is not None and measure != "fukuyama-weber":
        raise ValueError("direction= belongs to measure='fukuyama-weber'.")
    if weights is not None and measure != "additive":
        raise ValueError("weights= belongs to measure='additive'.")
    study = Study(data, rts, reference, progress=progress)
    moving = data.moving(orientation)
    options = {"orientation": ORIENTATIONS[orientation].description}
    if measure == "additive":
        given = np.ones(len(moving)) if weights is None else weights
        rates = moving[:, None] * by_variable(given, "weights", data.columns.variables, data.index)
    else:
        chosen = "individual" if direction is None else direction
        directions, options["slacks relative to"] = read_directions(study, chosen, orientation)
        rates = _mean_by_side(study, moving, directions)

    if measure == "tone":
        study.require_non_negative(moving, "Tone's measure, unlike the other two,")
        answer = _least_ratio(study, rates)
    else:
        with study.reporting("Scores") as report:
            answer = study.technology.most_slack(study.units, rates, report)

    points = study.units.points
    is_best = ((points - answer.composite) * (rates > 0) <= ROUNDING * np.abs(points)).all(axis=0)
    score = np.where(is_best, float(measure == "tone"), answer.objective)
    columns = {"efficiency" if measure == "tone" else "inefficiency": score}
    if measure == "fukuyama-weber":
        mean = score / len(np.unique(study.is_input[moving]))
        columns = {"efficiency": 1 / (1 + mean), "inefficiency": mean}
    notes = (_ZEROS,) if measure != "additive" and not rates[moving].all() else ()
    described = Measure(title, options, columns, next(iter(columns)), is_best, notes=notes)
    start = np.where(data.free[:, None] & ~is_best, answer.composite, points)
    reached = Reached(settled(study, answer, is_best), points, start, study.units.excluded)
    return Result(study, described, reached)


def _least_ratio(study: Study, rates: Floats) -> Answer:
    """Minimise (1 − mean input slack) / (1 + mean output slack) by Dinkelbach's method.

    Each round maximises the input slack plus the output slack times the ratio so far. Unlike
    Charnes and Cooper's single programme, it stays accurate for tiny ratios, and serves FDH too.
    """
    is_input = study.is_input[:, None]

    def improved(some: Indices, ratios: Floats) -> Answer:
        units, weights = take(study.units, some), rates[:, some]
        with study.reporting("Scores", len(some)) as report:
            found = study.technology.most_slack(
                units, weights * np.where(is_input, 1, ratios), report
            )
        slacks = weights * np.maximum(units.points - found.composite, 0)
        saved, gained = (slacks[side].sum(axis=0) for side in (study.is_input, ~study.is_input))
        return found._replace(objective=np.maximum(1 - saved, 0) / (1 + gained))

    answer = improved(np.arange(rates.shape[1]), np.ones(rates.shape[1]))
    has_both_sides = rates[study.is_input].any() and rates[~study.is_input].any()
    unsettled = np.flatnonzero(has_both_sides & (answer.objective < 1 - ROUNDING))
    while len(unsettled):
        before = answer.objective[unsettled]
        again = improved(unsettled, before)
        changes = np.flatnonzero(~(again.objective >= (1 - ROUNDING) * before))
        put(answer, unsettled[changes], take(again, changes))
        unsettled = unsettled[changes][again.solved[changes]]
    return answer


def _mean_by_side(study: Study, moving: Flags, directions: Floats) -> Floats:
    """Return weights that average slacks over directions within each side."""
    counts = (moving & (study.is_input[:, None] == study.is_input)).sum(axis=1, keepdims=True)
    return np.divide(1, counts * directions, out=np.zeros_like(directions), where=directions > 0)
