"""Bias-corrected scores and confidence intervals for DEA and FDH."""

import math
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.options import require_choice, require_count
from hullfit.frontiers.engine.programmes import Status
from hullfit.frontiers.result import Scores
from hullfit.frontiers.study import Study
from hullfit.robust.gauge import Gauge
from hullfit.robust.replications import Smoothed, Subsampled, blocks, workload_of

COMBINED, SMOOTHED, SUBSAMPLING = "combined", "smoothed", "subsampling"

_SUBSAMPLE_POWER = 0.6
# A unit that fewer replications can reach than this lies at the edge of the data.
_LEAST_USABLE = 0.5
_UNITS_AT_ONCE = 512
_MEANINGS = {"infeasible": "most subsamples hold no units that it can be measured against"}
_NOTES = (
    "The intervals allow for sampling alone. Noise in the data counts as inefficiency.",
    "Smoothed intervals alone are too short, and the more so with more variables.",
)


def bootstrap(
    data: Data,
    replications: int = 2000,
    seed: int = 0,
    *,
    orientation: str | None = None,
    rts: str = "vrs",
    direction: Any = None,
    method: str | None = None,
    level: float = 0.95,
    bandwidth: float | None = None,
    calibrate: bool = True,
    subsample: int | None = None,
    progress: bool = True,
) -> Scores:
    """Estimate what each score would be against the true frontier, and not the sample's.

    The measure is radial, as in `dea`, unless there is a `direction`, as in `directional`. The
    table adds the `corrected` score or distance, the `bias` removed, and the `lower` and `upper`
    ends of an interval at this `level`.

    The "smoothed" `method` takes inefficiency to be unrelated to size and mix. It has a `bandwidth`
    in logs, and with `calibrate=False` is that of Simar and Wilson (1998). "subsampling" draws
    `subsample` units at a time, and alone serves directions. The default for radial scores,
    "combined", corrects by the first and spans the intervals of both.
    """
    study = Study(data, rts, progress=progress)
    method = _checked_method(method, direction, level, bandwidth, subsample)
    workload = workload_of(study, replications, seed)
    gauge = Gauge.of(study, orientation, direction)
    status, distance = gauge.estimates()
    inefficiency, schemes = gauge.inefficiency(distance), list[Smoothed | Subsampled]()
    options = {"method": f"{method}; {replications:,} replications; seed {seed}"}
    if method != SUBSAMPLING:
        smoothed = Smoothed.of(gauge, inefficiency, bandwidth)
        schemes.append(smoothed.calibrated(seed, workload) if calibrate else smoothed)
        options["bandwidth"] = f"{smoothed.bandwidth:.4g}, in logs" + "; calibrated" * calibrate
    if method != SMOOTHED:
        size = int(len(data) ** _SUBSAMPLE_POWER) if subsample is None else subsample
        require_count("subsample", size, 1, len(data) - 1)
        schemes.append(Subsampled(gauge, inefficiency, size))
        options["subsample"] = f"{size:,} units, with replacement"

    errors = np.array([_mean_and_ends(x, replications, seed, level) for x in schemes])
    # An input score of zero is zero against any frontier.
    errors[..., np.isposinf(inefficiency)] = 0
    lost = Status.INFEASIBLE if method == SUBSAMPLING else Status.FAILED
    status = np.where(np.isnan(errors[0, 0]) & (status == Status.OPTIMAL), lost, status)
    corrected = gauge.corrected(distance, errors[0, 0])
    ends = gauge.corrected(distance, np.concatenate(errors[:, 1:]))
    more = {"corrected": corrected, "bias": gauge.value(distance) - corrected}
    more |= {"lower": np.fmin.reduce(ends), "upper": np.fmax.reduce(ends)}
    options["intervals"] = f"{100 * level:g}%"
    measure = gauge.measure("Bootstrapped", distance, options, more)
    notes = (*measure.notes, *_NOTES[: 1 + (method == SMOOTHED)])
    measure = replace(measure, headline="corrected", meanings=_MEANINGS, notes=notes)
    measure = replace(measure, more_is_better=gauge.side == "input")
    return Scores(study, measure, status)


def _checked_method(
    method: str | None, direction: Any, level: float, bandwidth: float | None, subsample: int | None
) -> str:
    method = method or (COMBINED if direction is None else SUBSAMPLING)
    require_choice("method", method, (COMBINED, SMOOTHED, SUBSAMPLING))
    if method != SUBSAMPLING and direction is not None:
        raise ValueError('A direction needs method="subsampling".')
    if method == SMOOTHED and subsample is not None:
        raise ValueError("The smoothed bootstrap draws no subsample. Leave that option out.")
    if bandwidth is not None and not (method != SUBSAMPLING and 0 < bandwidth < math.inf):
        raise ValueError("bandwidth is a positive number, and not an option of subsampling.")
    if not (isinstance(level, Real) and 0 < level < 1):
        raise ValueError(f"level must lie between 0 and 1, as 0.95 does, not {level!r}.")
    return method


def _mean_and_ends(
    scheme: Smoothed | Subsampled, replications: int, seed: int, level: float
) -> Floats:
    """Return each unit's mean error and its quantiles. No sample's frontier is beyond the truth."""
    study, count = scheme.gauge.study, len(scheme.inefficiency)
    parts = (scheme.errors(x, replications * count) for x in blocks(study, replications, seed))
    errors = np.concatenate([np.minimum(x, 0).astype(np.float32) for x in parts])
    found = np.full((3, count), np.nan)
    usable = np.flatnonzero(np.isfinite(errors).mean(axis=0) >= _LEAST_USABLE)
    for first in range(0, len(usable), _UNITS_AT_ONCE):
        some = errors[:, (units := usable[first : first + _UNITS_AT_ONCE])].astype(float)
        ends = np.nanquantile(some, [(1 - level) / 2, (1 + level) / 2], axis=0)
        found[:, units] = np.nanmean(some, axis=0), *ends
    # Subsamples miss an isolated unit by far, but it is no less efficient than units usually are.
    inside = scheme.inefficiency[np.isfinite(scheme.inefficiency) & (scheme.inefficiency > 0)]
    if isinstance(scheme, Subsampled) and len(inside):
        found[0] = np.maximum(found[0], np.minimum(-inside.mean(), found[2]))
    return found
