"""Pseudo-samples of the two bootstraps, and units' inefficiency against them."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.options import require_count, require_seed
from hullfit.frontiers.samples import distances_in_samples
from hullfit.frontiers.study import FDH, Study
from hullfit.frontiers.technology import attainable
from hullfit.progress import late_progress_bar
from hullfit.robust.gauge import Gauge

MAX_SCORES = 10**8

_SCORES_AT_ONCE = 2**16
_CALIBRATION_ROUNDS, _CALIBRATION_SCORES = 4, 4000


def workload_of(study: Study, replications: int, seed: int) -> int:
    """Check the size and the seed of a job, and count its programmes."""
    require_count("replications", replications, 1, MAX_SCORES // len(study.data))
    require_seed(seed)
    return replications * len(study.data)


def blocks(study: Study, replications: int, seed: int) -> Iterator[list[np.random.Generator]]:
    """Yield the generators of as many replications as are solved together, and show progress."""
    rng, size = np.random.default_rng(seed), max(_SCORES_AT_ONCE // len(study.data), 1)
    with late_progress_bar("Replications", replications, study.progress) as bar:
        for first in range(0, replications, size):
            yield (generators := rng.spawn(min(size, replications - first)))
            bar.update(len(generators))


class Smoothed(NamedTuple):
    """Units on their estimated frontier, to be moved off it by a smooth draw of inefficiency.

    This is the homogeneous bootstrap of Simar and Wilson (1998), on the log scale. A unit without a
    finite score stays where it is.
    """

    gauge: Gauge
    inefficiency: Floats
    source: Floats
    bandwidth: float

    @classmethod
    def of(cls, gauge: Gauge, inefficiency: Floats, bandwidth: float | None = None) -> Self:
        """By default, apply Silverman's rule to the inefficient units, reflected about zero."""
        source = inefficiency[np.isfinite(inefficiency)]
        if not len(inside := source[source > 0]):
            raise ValueError(
                "Every unit is on the frontier, so there is no inefficiency to resample. Use fewer "
                "variables, or more units."
            )
        if bandwidth is None:
            spread = min(np.sqrt(np.mean(inside**2)), np.median(inside) / 0.6745)
            bandwidth = 1.06 * spread * (2 * len(inside)) ** -0.2
        return cls(gauge, inefficiency, source, float(bandwidth))

    def calibrated(self, seed: int, workload: int) -> Self:
        """Draw from the scores plus their own errors, found in a few short rounds.

        The scores themselves crowd the frontier, and pseudo-samples that do so find it too easily.
        """
        rng, smoothed = np.random.default_rng([seed, 1]), self
        count = max(_CALIBRATION_SCORES // len(self.inefficiency), 1)
        for _ in range(_CALIBRATION_ROUNDS):
            source = self.inefficiency - smoothed.errors([rng] * count, workload)
            smoothed = smoothed._replace(source=source[np.isfinite(source)])
        return smoothed

    def draws(self, generators: list[np.random.Generator]) -> Floats:
        """Draw replications × units from a reflected kernel estimate with the source's variance."""
        count, width = len(self.inefficiency), self.bandwidth
        drawn = [x.choice(self.source, count) + x.normal(0, width, count) for x in generators]
        shrunk = np.abs(drawn) / np.sqrt(1 + width**2 / np.mean(self.source**2))
        return np.where(np.isfinite(self.inefficiency), shrunk, np.nan)

    def errors(self, generators: list[np.random.Generator], workload: int) -> Floats:
        """Return replications × units of estimated less true inefficiency."""
        drawn = self.draws(generators)
        return self.scored(drawn, self.gauge.study, workload) - drawn

    def scored(self, drawn: Floats, study: Study, workload: int) -> Floats:
        """Return replications × units of the pseudo-units' inefficiency within their samples."""
        is_moved = (self.gauge.directions > 0).any(axis=1)[:, None, None]
        factors = self.gauge.score_factor(np.nan_to_num(drawn - self.inefficiency))
        samples = study.units.points[:, None] * np.where(is_moved, factors, 1.0)
        points, own = samples.reshape(len(samples), -1), np.arange(drawn.size) // drawn.shape[1]
        directions = np.abs(points) * is_moved[..., 0]
        found = distances_in_samples(study, samples, attainable(points), directions, own, workload)
        return self.gauge.inefficiency(np.maximum(found.distance, 0).reshape(drawn.shape))


class Subsampled(NamedTuple):
    """The m-out-of-n bootstrap of Simar and Wilson (2011), with `size` units in a subsample."""

    gauge: Gauge
    inefficiency: Floats
    size: int

    def errors(self, generators: list[np.random.Generator], workload: int) -> Floats:
        """Return replications × units of errors, shrunk to the size of the whole sample's."""
        gauge, count = self.gauge, len(self.inefficiency)
        points = gauge.study.units.points
        samples = points[:, [rng.integers(count, size=self.size) for rng in generators]]
        own, scored = np.divmod(np.arange(len(generators) * count), count)
        units = attainable(points[:, scored])._replace(inside=np.zeros(len(own), bool))
        directions = gauge.directions[:, scored]
        found = distances_in_samples(gauge.study, samples, units, directions, own, workload)
        inefficiency = gauge.inefficiency(gauge.checked(found).distance.reshape(-1, count))
        with np.errstate(invalid="ignore"):
            return (self.size / count) ** self._rate * (inefficiency - self.inefficiency)

    @property
    def _rate(self) -> float:
        """A score's error falls as n to minus this power."""
        variables, rts = len(self.gauge.directions), self.gauge.study.rts
        return {FDH: 1 / variables, "crs": 2 / variables}.get(rts, 2 / (variables + 1))
