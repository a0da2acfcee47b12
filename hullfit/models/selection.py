"""The posterior that pieces are drawn from: their prior, and a plain law for the distances.

The law is a half-normal plus a normal, with outliers. Distances are taken to first order at
reference points near the frontier, which follow the chain. In a panel, each unit's mean distance
has one such law and the deviations from it have another, so that persistent errors count once.
"""

from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.linalg import orth

from hullfit.data.arrays import Floats, Indices
from hullfit.models import outliers, regression, translog, truncated_normal
from hullfit.models.axes import CONSTANTS, Axes
from hullfit.models.error import Marginal
from hullfit.models.piece_prior import PiecePrior, PieceVariables
from hullfit.models.pieces import Pieces, logs_of
from hullfit.splitting import padded_rows

_LEAST_SPREAD = 1e-3
_MOST_SKEWED_SHARE = 0.95
_LEVEL_SCALE = 0.1
_LEAST_SLOPE = 0.05
# Of the variance that shows as skew, this much is taken for a slack that all variables share.
_SHARED_PART = 0.9
# The correction for errors in units' places takes them to be of one size in all variables. It fades
# out as that grows incredible: where they would make up this much of the places' least variance,
# and where mixes vary this many times more in one direction than in another.
_HEAVY_BLUR, _UNEVEN_MIXES = np.array([0.4, 0.75]), (4.0, 10.0)
# The prior of transient errors: the scale of the log shares of their variance, which is wide enough
# that one variable usually dominates; and how far correlated errors may depart from those shares.
_ORIGIN_SCALE = 2.5
_COVARIANCE_DEVIATION = 0.2
_MIN_MEAN_SHARE = 0.05
# Chains amplify rounding errors, which would otherwise depend on the units of measurement.
_DECIMALS = 5


class Sample(NamedTuple):
    """What pieces are chosen on.

    `shifters` are centred columns that also move the distances. `surprises` and `place_variances`
    are the `Surprises` of units' mean places, and `within_surprises` those of the deviations.
    """

    points: Floats
    shifters: Floats
    units: Indices
    within_surprises: Floats
    surprises: Floats
    place_variances: Floats


class Variables(NamedTuple):
    """Everything that is sampled. Each is standard normal under the prior.

    `spread` and `skew` have an element for the error that persists, and in a panel one for the
    rest. `within_covariances` say in which variables that rest lies.
    """

    piece: PieceVariables
    level: Any
    spread: Any
    skew: Any
    shifts: Any
    within_covariances: Any


class Reference(NamedTuple):
    """The level of the piece, and running means of each unit's distance and value shares."""

    level: Any
    distance: Any
    shares: Any


class Linearised(NamedTuple):
    """The reference points in logs, and what is held fixed while the chain moves from there.

    `blur` is the variance of each variable's own error, and `drift` the part of each distance that
    those errors, seen through the unit's place, predict.
    """

    reference: Reference
    logs: Any
    slopes: Any
    blur: Any
    drift: Any


class PanelRows(NamedTuple):
    """Each row's unit, that unit's number of rows, and variables × rows of surprises."""

    units: Indices
    row_counts: Floats
    within_surprises: Floats


class Selection(NamedTuple):
    """A sample in a canonical order, with units along the last axis of each array.

    It is padded with repeats, which `present` gives no weight. `panel` is None in a cross-section.
    """

    prior: PiecePrior
    input_logs: Floats
    other_logs: Floats
    present: Floats
    direction: Floats
    crude_distance: Floats
    crude_spread: float
    columns: Floats
    panel: PanelRows | None
    surprises: Floats
    least_variance: float
    evenness: float

    @classmethod
    def of(cls, sample: Sample, axes: Axes) -> Self:
        """Sort and round, so that neither the rows' order nor their units affect the pieces."""
        logs, shifters = np.round(logs_of(sample.points), _DECIMALS), _rounded(sample.shifters)
        order = np.lexsort(np.vstack([shifters.T, logs]))
        padding = padded_rows(len(order))
        rows = order[padding]
        crude = _rounded(translog.filled_logs(sample.points) @ translog.crude_distance(axes))
        spread, inputs = regression.spread(crude), (axes.signs[:-CONSTANTS] > 0).sum()
        basis = orth(shifters[order]) if shifters.size else shifters

        def expand_to_variables(by_moving_variable: Floats) -> Floats:
            by_variable = np.zeros((len(axes.scales), len(rows)))
            by_variable[axes.moving[:-CONSTANTS]] = _rounded(by_moving_variable)[rows].T
            return by_variable

        # The widest direction is size. A cone of one input and one output has no place at all.
        variances = np.append(sample.place_variances, [1.0] * (not len(sample.place_variances)))
        least, unevenness = np.float32([variances[0], variances[-2:][0] / variances[0]])
        _, first, units = np.unique(sample.units[rows], return_index=True, return_inverse=True)
        row_counts = np.bincount(sample.units)[sample.units[rows]].astype(float)
        panel = PanelRows(first[units], row_counts, expand_to_variables(sample.within_surprises))
        return cls(
            prior=PiecePrior.of(axes, sample.points),
            input_logs=logs[:inputs, rows],
            other_logs=logs[inputs:, rows],
            present=(np.arange(len(rows)) < len(order)).astype(float),
            direction=axes.direction,
            crude_distance=crude[rows],
            crude_spread=spread,
            columns=spread * np.sqrt(len(order)) * basis[padding].T,
            panel=panel if row_counts.max() > 1 else None,
            surprises=expand_to_variables(sample.surprises),
            least_variance=float(least),
            evenness=float(np.interp(unevenness, _UNEVEN_MIXES, (1, 0))),
        )

    def start(self, rng: np.random.Generator) -> tuple[Variables, Reference]:
        """Start from a crude frontier with equal shares."""
        count, zero = len(self.direction) - CONSTANTS, np.float64(0.0)
        shifts, shares = np.zeros(len(self.columns)), np.zeros((count, len(self.present)))
        errors = np.zeros(1 if self.panel is None else 2)
        covariances = np.zeros(0 if self.panel is None else 2 * count + 1)
        piece = PieceVariables.start(rng, count)
        variables = Variables(piece, zero, errors, errors, shifts, covariances)
        return variables, Reference(zero, self.crude_distance, shares)

    def piece(self, variables: Variables, reference: Reference) -> Pieces:
        """Return the piece that some variables stand for."""
        return self.prior.piece(variables.piece, reference.level, len(self.input_logs))

    def linearised(self, variables: Variables, reference: Reference, gain: Array) -> Linearised:
        """Measure the piece's slopes at the reference points."""
        logs = jnp.vstack([self.input_logs, self.other_logs])
        logs -= self.direction[:, None] * reference.distance
        gradient = jax.grad(lambda x: _gaps(self.piece(variables, reference), x).sum())(logs)
        slopes = jnp.maximum(jnp.nan_to_num(self.direction @ gradient), _LEAST_SLOPE)
        shares = jnp.nan_to_num(self.direction[:, None] * gradient)[:-CONSTANTS] / slopes
        shares = reference.shares + gain * (shares - reference.shares)

        law = self._build_mean_law(variables)
        unskewed = law.variance - _SHARED_PART * (law.variance - law.normal_variance)
        blur = jnp.mean(unskewed) / (shares**2).sum(axis=0).mean()
        blur *= self.evenness * jnp.interp(blur / self.least_variance, _HEAVY_BLUR, np.r_[1.0, 0])
        drift = blur * (shares * self.surprises).sum(axis=0)
        return Linearised(reference._replace(shares=shares), logs, slopes, blur, drift)

    def log_density(self, variables: Variables, at: Linearised) -> tuple[Array, Reference]:
        """Return the log posterior, and the reference that these variables alone would give.

        The piece's mean level is replaced by a variable of its own. Left in, it would tie all the
        others to one very stiff direction.
        """
        gaps = _gaps(self.piece(variables, at.reference), at.logs)
        excess = jnp.clip(gaps, -1, 1).mean() - _LEVEL_SCALE * variables.level
        steps = (gaps - excess) / at.slopes
        errors = at.reference.distance + steps - at.drift - variables.shifts @ self.columns
        squares = sum(jnp.sum(x**2) for x in jax.tree.leaves(variables))
        level, distance, shares = at.reference
        moved = Reference(level - excess, distance + jnp.clip(steps, -1, 1), shares)
        return self._compute_log_likelihood(variables, errors, shares) - squares / 2, moved

    def _compute_log_likelihood(self, variables: Variables, errors: Array, shares: Array) -> Array:
        mean_law = self._build_mean_law(variables)
        if self.panel is None:
            return mean_law.log_prob(errors) @ self.present
        units, row_counts, _ = self.panel
        means = jax.ops.segment_sum(errors * self.present, units, len(units))[units] / row_counts
        within_law = self._build_law(variables, 1)
        # Transient errors move a unit's place too, which would otherwise bias the slopes.
        covariances = _compute_error_covariances(variables.within_covariances, shares)
        deviations = (
            errors - means - within_law.variance * covariances @ self.panel.within_surprises
        )
        freedom = 1 - 1 / row_counts
        within = within_law.log_prob(deviations / jnp.sqrt(jnp.maximum(freedom, 0.5)))
        return (mean_law.log_prob(means) / row_counts + freedom * within) @ self.present

    def _build_mean_law(self, variables: Variables) -> Marginal:
        """Return the law of the mean error of each row's unit."""
        persistent = self._build_law(variables, 0)
        if self.panel is None:
            return persistent
        transient, row_counts = self._build_law(variables, 1), self.panel.row_counts
        return persistent._replace(
            variance=persistent.variance + transient.variance / row_counts,
            cubed_scale=persistent.cubed_scale + transient.cubed_scale / row_counts**2,
        )

    def _build_law(self, variables: Variables, part_index: int) -> Marginal:
        spread = self.crude_spread * jnp.exp(variables.spread[part_index])
        variance = spread**2 + _LEAST_SPREAD**2
        skewed = _MOST_SKEWED_SHARE * jax.nn.sigmoid(1.5 * variables.skew[part_index])
        cubed_scale = (variance * skewed / truncated_normal.moments(None)[1]) ** 1.5
        return Marginal(variance, cubed_scale, None, outliers.USUAL_RATE)


def _compute_error_covariances(normals: Array, shares: Array) -> Array:
    """Return the slope of each variable's transient error on the distance's.

    If a share wⱼ of the variance comes from variable j's own error, it is wⱼ / aⱼ for the value
    share aⱼ. The prior of w favours a single variable, as where only output is noisy.
    """
    origins, deviations = normals[1:].reshape(2, -1)
    mean_shares = shares.mean(axis=1)
    weights = jax.nn.softmax(_ORIGIN_SCALE * origins, where=mean_shares > 0)
    own = jnp.abs(1 + normals[0] / 2) * weights / jnp.maximum(mean_shares, _MIN_MEAN_SHARE)
    return own + _COVARIANCE_DEVIATION * deviations


def _gaps(piece: Pieces, logs: Array) -> Array:
    capacity, need = piece.sides(logs)
    return jnp.log(capacity / need)


def _rounded(values: Floats) -> Floats:
    return np.round(values, _DECIMALS)
