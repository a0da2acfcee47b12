"""The other equations of (21): with slack removed, mixes or size do not move with a determinant.

They enter as a normal likelihood of their sample moments, whose covariance is estimated beforehand
and clustered by unit. So mixes and sizes need be neither normal nor independent over time.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from jax import Array
from scipy.linalg import null_space, orth

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.models.priors import Parameters
from hullfit.models.regression import group_sums, residuals

_SINGULAR = 1e-10


class Exogeneity(NamedTuple):
    """Standardised moments are `seen` less instruments′ @ slacks @ contrasts."""

    instruments: Floats
    contrasts: Floats
    seen: Floats

    @classmethod
    def of(
        cls,
        logs: Floats,
        contrasts: Floats,
        moving: Flags,
        instruments: Floats,
        others: Floats,
        units: Indices,
    ) -> Self:
        """Set up equations for contrasts of logs that rise with slack. `others` may move them."""
        instruments = orth(residuals(instruments, others), _SINGULAR)
        left = residuals(logs @ contrasts, np.column_stack([others, instruments]))
        freedom = len(logs) - others.shape[1] - instruments.shape[1]
        across = _whitener(left.T @ left / freedom)
        scores = np.concatenate(
            [group_sums(instruments * x[:, None], units) for x in (left @ across).T]
        )
        clustered = scores.T @ scores / across.shape[1]
        # Few units can make that covariance too small by chance, so independent rows bound it.
        variances, axes = np.linalg.eigh(clustered)
        instruments = instruments @ axes / np.sqrt(np.maximum(variances, 1.0))
        contrasts = contrasts @ across
        return cls(instruments, contrasts[moving], instruments.T @ logs @ contrasts)

    def padded(self, rows: Indices, present: Flags) -> Self:
        """Return the same equations for a sample with repeats that are not `present`."""
        return self._replace(instruments=self.instruments[rows] * present[:, None])

    def log_density(self, parameters: Parameters, error: Any, observed: Array) -> Array:
        """Return the log density of the moments, up to a constant."""
        moments = self.seen - self.instruments.T @ error.slacks.expansion.mean @ self.contrasts
        return -(moments**2).sum() / 2


def mix_contrasts(signs: Floats) -> Floats:
    """Return the d − 2 log ratios within the inputs and within the outputs, as columns."""
    return null_space(np.stack([signs > 0, signs < 0]).astype(float))


def size_contrast(signs: Floats, moving: Flags) -> Floats:
    """Return the log size that a move to the frontier leaves unchanged, as a column.

    Where both sides move it is the mean of their mean logs; else that of the side that stays.
    """
    inputs, outputs = ((side / side.sum()) for side in (signs > 0, signs < 0))
    return (inputs * (outputs @ moving) - outputs * (inputs @ moving))[:, None]


def _whitener(covariance: Floats) -> Floats:
    variances, axes = np.linalg.eigh(covariance)
    kept = variances > _SINGULAR * variances.max()
    return axes[:, kept] / np.sqrt(variances[kept])
