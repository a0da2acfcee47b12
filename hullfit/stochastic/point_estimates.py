"""The one number that stands for a posterior of inefficiency.

Where the level's prior is a mixture or has a baseline, a small probability of a far higher level
pulls the posterior mean away from the bulk. The point estimate is then the median, else the mean.
"""

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.models.neural_slacks import BASELINE_SHARE
from hullfit.models.priors import Parameters
from hullfit.models.structure import STRUCTURE_SCORE

# An outlier's posterior has two modes of equal mass, between which a single order statistic would
# jump with the seed. So the median is estimated as the mean of the middle fifth of the draws.
_MEDIAN_TRIM = 0.4


def uses_medians(draws: Parameters) -> bool:
    """Return whether `draws` vary in a parameter that gives the level a long upper tail."""
    return any(np.ptp(draws.get(name, 0.0)) > 0 for name in (STRUCTURE_SCORE, BASELINE_SHARE))


def compute_point_estimate(values: Floats, use_median: bool) -> Floats:
    """Reduce the first axis of `values` to the median, or else to the mean."""
    if not use_median:
        return values.mean(axis=0)
    trimmed_count = int(_MEDIAN_TRIM * len(values))
    return np.sort(values, axis=0)[trimmed_count : len(values) - trimmed_count].mean(axis=0)


def compute_ratio_to_mean(values: Floats, use_median: bool) -> Floats:
    """Return the point estimate of non-negative `values` over their mean, or 1 where that is 0."""
    mean = values.mean(axis=0)
    estimate = compute_point_estimate(values, use_median)
    return np.divide(estimate, mean, out=np.ones_like(mean), where=mean > 0)


def estimate_level(draws: Parameters) -> float:
    """Return the point estimate of mean inefficiency."""
    return float(compute_point_estimate(draws["mean_inefficiency"], uses_medians(draws)))


def estimate_mean_slack(draws: Parameters) -> Floats:
    """Return each variable's mean slack, scaled to add up to the point estimate of the level."""
    ratio = compute_ratio_to_mean(draws["mean_inefficiency"], uses_medians(draws))
    return ratio * draws["mean_slack"].mean(axis=0)
