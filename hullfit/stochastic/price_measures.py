"""Posteriors of cost, revenue and profit efficiency: score = technical × allocative × residual.

The technical part is the fit's Farrell efficiency. The other parts come from optimising over the
frontiers of single draws. Frontiers that are not convex pieces use DEA on the noise-free units.
"""

from __future__ import annotations

import warnings
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.options import QUANTILES, RETURNS_TO_SCALE, SIDES, require_choice
from hullfit.frontiers import economic
from hullfit.models.pieces import Pieces
from hullfit.stochastic.allocation import Allocation
from hullfit.stochastic.noise_free import DEA_FRONTIER
from hullfit.stochastic.point_estimates import compute_point_estimate, uses_medians
from hullfit.stochastic.posterior_frontier import PosteriorFrontier
from hullfit.stochastic.unit_draws import thinned

if TYPE_CHECKING:
    from hullfit.stochastic.fit import Fit

POSTERIOR_FRONTIER = "posterior frontier"

# The allocative parts vary with a draw's piece, of which there are 48, and hardly with its slack.
# So one joint draw in this many is optimised, and its ratios serve the next ones too.
_DRAWS_PER_OPTIMUM = 4
_INTERVAL_SUFFIXES = ("_lower", "_upper")


class PriceMeasure(NamedTuple):
    """`name` is "cost", "revenue" or "profit", and `options` are its deterministic function's."""

    name: str
    options: dict[str, Any]

    @property
    def side(self) -> str:
        """The side whose value the score is a factor on."""
        return "input" if self.name == "cost" else self.options.get("orientation", "output")

    @property
    def ratio_names(self) -> list[str]:
        """The factors of the score beside the technical one."""
        return ["allocative", "residual"] if self.name == "profit" else ["allocative"]


def has_convex_draws(fit: Fit) -> bool:
    """Return whether each draw's frontier is one convex piece, which can be optimised over."""
    return isinstance(getattr(fit.model.pilot, "pieces", None), Pieces)


def draw_efficiency(fit: Fit, measure: PriceMeasure) -> Floats:
    """Return draws × units of the measure's `efficiency`, in step with `fit.joint_draws`."""
    if not has_convex_draws(fit):
        return fit.noise_free.draws_of(_bind_deterministic(measure), ["efficiency"])[..., 0]
    score = _draw_technical(fit, measure.side) * _draw_ratios(fit, measure).prod(axis=0)
    return economic.convert_to_efficiency(score, measure.side)


def tabulate_measure(fit: Fit, measure: PriceMeasure) -> pd.DataFrame:
    """Return each unit's decomposition with intervals. The columns' name gives the frontier."""
    require_choice("orientation", measure.side, SIDES)
    names = ["efficiency", "score", "technical", *measure.ratio_names]
    if not has_convex_draws(fit):
        table = fit.noise_free.table_of(_bind_deterministic(measure), names)
        return table.rename_axis(columns=DEA_FRONTIER)
    side, ratios = measure.side, _draw_ratios(fit, measure)
    # Rows are the estimate and the two ends. The output side's factor is a reciprocal.
    farrell = np.vstack([fit.efficiency(side), fit.efficiency_interval(side).T])
    order = [0, 1, 2] if side == "input" else [0, 2, 1]
    columns = {"technical": farrell if side == "input" else 1 / farrell[order]}
    for name, draws in zip(measure.ratio_names, ratios, strict=True):
        estimate = compute_point_estimate(draws, uses_medians(fit.draws))
        columns[name] = np.vstack([estimate, np.quantile(draws, QUANTILES, axis=0)])
        columns[name][0, np.isnan(draws).any(axis=0)] = np.nan
    # The joint draws are few, so they give only the ratio of the score's ends to the technical's.
    technical = _draw_technical(fit, side)
    ends = np.quantile([technical * ratios.prod(axis=0), technical], QUANTILES, axis=1)
    product = np.prod([columns[name][0] for name in measure.ratio_names], axis=0)
    columns["score"] = columns["technical"] * np.vstack([product, ends[:, 0] / ends[:, 1]])
    columns["efficiency"] = economic.convert_to_efficiency(columns["score"], side)[order]
    suffixes = enumerate(("", *_INTERVAL_SUFFIXES))
    flat = {name + suffix: columns[name][row] for row, suffix in suffixes for name in names}
    return pd.DataFrame(flat, fit.model.data.index).rename_axis(columns=POSTERIOR_FRONTIER)


def _bind_deterministic(measure: PriceMeasure) -> Any:
    return partial(getattr(economic, f"{measure.name}_efficiency"), **measure.options)


def _draw_technical(fit: Fit, side: str) -> Floats:
    distances = fit.draw_one_sided_distances(side)
    return np.exp(-distances if side == "input" else distances)


def _draw_ratios(fit: Fit, measure: PriceMeasure) -> Floats:
    """Return ratios × joint draws × all units."""
    model, data, scored = fit.model, fit.model.data, fit.model.placement.scored
    sides = SIDES if measure.name == "profit" else [measure.side]
    given = {side: measure.options.get(f"{side}_prices") for side in sides}
    prices = sum(economic.build_prices(data, *pair) for pair in given.items()).T[scored]  # type: ignore[union-attr]
    bounds = economic.build_bounds(data, measure.options.get("bounds") or {})[..., scored]
    inefficiency = fit.joint_draws.inefficiency
    draws = thinned(fit.draws, len(inefficiency))

    def optimise_draw(draw_index: int) -> Floats:
        frontier = PosteriorFrontier(model, {name: x[[draw_index]] for name, x in draws.items()})
        points = frontier.place_inside(inefficiency[draw_index])
        shifts = fit.noise_free.shifts[draw_index]
        allocation = Allocation.from_data(frontier.boundary, points, shifts, prices, data)  # type: ignore[arg-type]
        radial = frontier.measure_one_side(measure.side, points)
        return _decompose(fit, measure, allocation, radial, bounds)

    indices = range(0, len(inefficiency), _DRAWS_PER_OPTIMUM)
    ratios = np.stack([optimise_draw(index) for index in indices], axis=1)
    if np.isinf(ratios).any():
        warnings.warn(economic.UNBOUNDED_WARNING, stacklevel=4)
    ratios = _fill_missed_pieces(ratios)
    ratios = np.where(np.isinf(ratios), np.nan, ratios).repeat(_DRAWS_PER_OPTIMUM, axis=1)
    return model.placement.widened(ratios[:, : len(inefficiency)].T).T


def _decompose(
    fit: Fit, measure: PriceMeasure, allocation: Allocation, radial: Floats, bounds: Floats
) -> Floats:
    """Return ratios × scored units for one draw, given the one-sided `radial` distances."""
    data, sign = fit.model.data, -1 if measure.side == "input" else 1
    is_free = data.moving(measure.side)
    value = allocation.compute_value(is_free)
    value = np.where(value > 0, value, np.nan)
    technical = np.exp(sign * radial)
    # The radial point is feasible, so it bounds the solver's tolerance and gives (9) exactly.
    gain = sign * (technical - 1) * value
    if is_free.sum() > 1:
        gain = np.maximum(gain, allocation.compute_one_side_gain(is_free))
    score = 1 + sign * gain / value
    if measure.name != "profit":
        return (score / technical)[None]
    returns = RETURNS_TO_SCALE[fit.model.rts]
    profit_gain = allocation.compute_profit_gain(data.free, bounds[0].T, bounds[1].T, returns)
    if np.isinf(bounds).all():
        profit_gain = np.maximum(profit_gain, gain)
    return np.array([score / technical, (1 + sign * profit_gain / value) / score])


def _fill_missed_pieces(ratios: Floats) -> Floats:
    """Condition on the draws that have an optimum, for units where at least half of them do.

    A unit at the edge of the data may not reach a single piece along one side.
    """
    is_missing = np.isnan(ratios).any(axis=0)
    filled = np.where(is_missing, np.nan, ratios)
    for unit in np.flatnonzero(is_missing.any(axis=0) & (is_missing.mean(axis=0) <= 0.5)):
        solved = np.flatnonzero(~is_missing[:, unit])
        filled[..., unit] = ratios[:, np.resize(solved, len(is_missing)), unit]
    return filled
