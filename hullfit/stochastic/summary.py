"""What a fit found, and how much of it the data support."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.options import LEVEL, QUANTILES
from hullfit.display import Body, Page
from hullfit.models.primal import Compression
from hullfit.models.structure import STRUCTURE_SCORE
from hullfit.stochastic.determinants import OVERALL, Determinants
from hullfit.stochastic.point_estimates import compute_point_estimate, uses_medians

if TYPE_CHECKING:
    from hullfit.stochastic.fit import Fit

# The Bayes factor is an average over posterior draws, and too few fall near zero to measure more.
_LARGEST_BAYES_FACTOR = 100
_CLEAR_BAYES_FACTOR = 10
_LEAST_UNEXPLAINED = 0.3
# Fewer draws of a structure give no usable interval for its level.
_MIN_STRUCTURE_DRAWS = 40
_NEGLIGIBLE_SHARE = 0.005
_OBSERVATIONS_PER_VARIABLE = 10


def page(fit: Fit) -> Page:
    """Describe a fit."""
    design = fit.model.design
    sampling = {"sampler": str(fit.run)} | ({"chains": fit.run.verdict} if fit.converged else {})
    sections: dict[str, Body] = {
        "NOT CONVERGED": [] if fit.converged else [fit.run.verdict],
        "Assumptions": fit.model.assumptions | sampling,
        "Inefficiency, in logs (0.10 is about 10% of each moving variable)": _level(fit),
    }
    if design.determinants is not None:
        heading = f"Effects on overall inefficiency of one unit more, with {LEVEL:.0%} intervals"
        sections[heading] = fit.marginal_effects.xs(OVERALL).map("{:.3g}".format)
    if design.periods is not None:
        sections["Technical change, in logs"] = _technical_change(fit)
    identified = (
        _identification(fit) if design.determinants is None else _effects(fit, design.determinants)
    )
    sections["What the data do and do not tell"] = [
        *identified,
        *_describe_ranks(fit),
        *_cautions(fit),
    ]
    sections[f"Units, with {LEVEL:.0%} intervals"] = fit.table.drop(columns="outlier_probability")
    return Page(f"{fit.model.title} fitted to {len(fit.model.data):,} observations", sections)


def _estimate(draws: Floats, use_median: bool = False) -> str:
    lower, upper = np.quantile(draws, QUANTILES)
    estimate = compute_point_estimate(draws, use_median)
    return f"{estimate:.3f}, {LEVEL:.0%} interval {lower:.3f} to {upper:.3f}"


def _describe_structures(fit: Fit) -> dict[str, str]:
    if not np.ptp(fit.draws.get(STRUCTURE_SCORE, 0.0)):
        return {}
    levels, is_common = fit.draws["mean_inefficiency"], fit.draws[STRUCTURE_SCORE] < 0
    described = {}
    for name, selected in {"common": is_common, "independent": ~is_common}.items():
        is_measured = selected.sum() >= _MIN_STRUCTURE_DRAWS
        level = _estimate(levels[selected], True) if is_measured else "too few draws for a level"
        described[f"if slacks are {name}"] = f"{level}; probability {selected.mean():.0%}"
    return described


def _level(fit: Fit) -> dict[str, str]:
    use_median = uses_medians(fit.draws)
    estimate = _estimate(fit.draws["mean_inefficiency"], use_median)
    statistic = "median" if use_median else "mean"
    level = {"mean": f"{estimate} (posterior {statistic})"} | _describe_structures(fit)
    if fit.model.design.determinants is None:
        least = np.quantile(fit.draws["least_inefficiency"], QUANTILES[0])
        level["at least"] = (
            f"{least:.3f} with {QUANTILES[1]:.0%} probability, however slack is split between "
            "shared and own"
        )
        level["Bayes factor"] = f"{_odds(fit.log_bayes_factor)} for inefficiency against none"
    elif fit.run.neurons:
        chances = fit.neurons["probability"].dropna().items()
        level["neurons"] = ", ".join(f"{count}: {chance:.0%}" for count, chance in chances)
    return level


def _technical_change(fit: Fit) -> dict[str, str]:
    changes = fit.draws["technical_change"]
    frontiers = np.pad(changes.cumsum(axis=1), ((0, 0), (1, 0)))
    trends = np.polyfit(np.arange(frontiers.shape[1]), frontiers.T, 1)[0]
    return {
        "trend a period": f"{_estimate(trends)} (least squares through all periods)",
        "first to last period": _estimate(frontiers[:, -1]),
    }


def _describe_ranks(fit: Fit) -> Iterator[str]:
    if not fit.table["inefficiency"].max() > 0:
        return
    ranks = fit.ranks.dropna()
    span = (ranks["rank_upper"] - ranks["rank_lower"] + 1).median()
    middle = (len(ranks) + 1) / 2
    yield (
        f"The median {LEVEL:.0%} interval of a unit's rank spans {span:,.0f} of {len(ranks):,} "
        f"ranks. Clearly in the better half: {(ranks['rank_upper'] < middle).sum():,}; clearly in "
        f"the worse half: {(ranks['rank_lower'] > middle).sum():,}."
    )


def _effects(fit: Fit, determinants: Determinants) -> Iterator[str]:
    overall = fit.marginal_effects.xs(OVERALL)
    yield (
        "Effects are associations among units with the same mix and size. The intervals of "
        f"{_count_nonzero(overall)} overall effects exclude zero."
    )
    if "inefficiency_share" not in fit.model.priors:
        yield (
            "Without random effects the level rests on the priors and on the network's shape. "
            "Differences between units do not."
        )
    yield "Units' inefficiency and ranks include what their determinants explain."
    if determinants.is_proxy.any():
        names = ", ".join(map(str, determinants.labels[determinants.is_proxy]))
        yield (
            f"Units' own sizes and mixes all but fix {names}. Such an effect cannot be told from "
            "the frontier's shape, so its row shows the prior alone."
        )
    if fit.draws["spread"].mean() < _LEAST_UNEXPLAINED * fit.table["distance"].std():
        yield (
            "The determinants explain nearly all of the distances. If one is computed from the "
            "inputs or outputs, its effect is mechanical: leave it out."
        )
    if len(stalled := fit.neurons.query("probability.isna()")):
        counts = ", ".join(map(str, stalled.index))
        yield (
            f"Chains with {counts} neurons mixed too slowly to weigh. They may fit better: to "
            "see, raise max_steps."
        )
    if len(fit.model.moving_variables) == 1:
        return
    mix, size = (declared.any() for declared in fit.model.design.exogenous.values())
    if mix or size:
        yield (
            "Effects on single variables rest on the declared exogeneity. If a determinant also "
            f"moves units' {' or '.join(['mixes'] * int(mix) + ['sizes'] * int(size))} in other "
            "ways, they are wrong however narrow their intervals."
        )
    else:
        by_variable = fit.marginal_effects.drop(OVERALL)
        yield (
            "Which variable an effect falls on shows only where units' value shares differ. The "
            f"intervals of {_count_nonzero(by_variable)} effects on single variables exclude zero. "
            "exogenous_mix and exogenous_size add assumptions that tell more."
        )


def _count_nonzero(effects: pd.DataFrame) -> str:
    return f"{((effects['lower'] > 0) | (effects['upper'] < 0)).sum()} of {len(effects)}"


def _odds(log_odds: float) -> str:
    if log_odds > math.log(_LARGEST_BAYES_FACTOR):
        return f"more than {_LARGEST_BAYES_FACTOR}"
    return f"{float(f'{math.exp(log_odds):.2g}'):g}"


def _identification(fit: Fit) -> Iterator[str]:
    table = fit.table
    skewness = table["distance"][table["outlier_probability"] < 0.5].skew()
    if not table["inefficiency"].max() > 0:
        yield "The priors hold inefficiency at zero, so every distance counts as noise."
        return
    if skewness < 0:
        yield (
            f"The distances are skewed the wrong way ({skewness:.2f}): inefficiency would give "
            "them a long tail inside the frontier. The data show no sign of it, and the level "
            "above is mostly the prior's."
        )
    elif fit.log_bayes_factor < math.log(_CLEAR_BAYES_FACTOR):
        yield (
            f"The level rests on the skewness of the distances ({skewness:.2f}), which is too "
            "weak here to rule out that all of their spread is noise."
        )
    else:
        yield (
            f"The skewness of the distances ({skewness:.2f}) shows inefficiency, but only bounds "
            "its level from below: many independent slacks add up to something like noise."
        )
    resolved = ", ".join(f"{name} {share:.0%}" for name, share in fit.slack_information.items())
    split = (
        "A unit's slacks are seen only through their weighted sum, so their split among variables "
        "is mostly the prior's. "
    )
    is_split = len(fit.slack_information) > 1
    yield f"{split * is_split}Share of each slack's prior variance resolved: {resolved}."


def _cautions(fit: Fit) -> Iterator[str]:
    table, data = fit.table, fit.model.data
    unscored = table["status"][table["status"] != "optimal"].value_counts()
    if len(unscored):
        counts = ", ".join(f"{count:,} {status}" for status, count in unscored.items())
        yield (
            f"Left out, with no distance along this orientation: {counts}. "
            'Orientation "both" reaches more units.'
        )
    if outliers := (table["outlier_probability"] > 0.5).sum():
        yield (
            f"Probable outliers: {outliers:,}. They barely move the frontier, and their own "
            "inefficiency is very uncertain; see outlier_probability in the table."
        )
    shares = fit.value_shares.mean()
    if len(idle := shares.index[shares < _NEGLIGIBLE_SHARE]):
        yield (
            f"The frontier hardly depends on {', '.join(map(str, idle))}, so distances say "
            "nothing about slack there."
        )
    if len(data) < _OBSERVATIONS_PER_VARIABLE * len(data.signs):
        yield (
            f"With fewer than {_OBSERVATIONS_PER_VARIABLE} observations a variable, the frontier "
            "follows some of the noise, and the intervals are too narrow."
        )
    if isinstance(pilot := fit.model.pilot, Compression):
        yield (
            "The primal form is for replication, and understates the level. Units chose a mean ϕ "
            f"of {pilot.phi.mean():.2f} and s of {pilot.sizes.mean():.1f}."
        )
    if (unruly := (fit.value_shares < 0).any(axis=1).sum()) > 0:
        yield (
            f"The frontier is not monotone at {unruly:,} observations. Their negative shares "
            "count as zero in inefficiency."
        )
    if fit.model.design.periods is not None:
        yield "A change in all units' inefficiency at once would pass for technical change."
    elif fit.model.design.pools_periods:
        yield (
            "All periods share one frontier, and a unit's periods count as independent, so "
            "intervals are too narrow."
        )
