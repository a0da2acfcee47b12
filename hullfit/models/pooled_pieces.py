"""The pieces of the hulls in saved files of format 1, which still score other units.

With loadings w and signs s (+1 for inputs, -1 for outputs), each is either a power mean on one
side, s (Σ wⱼ qⱼ^ρ)^(1/ρ), or a smooth kink, √(1 + τ²) Σ sⱼ |wⱼ| qⱼ − √((w′q)² + τ² (|w|′q)²).
Only their sum is a technology.
"""

from typing import NamedTuple

import numpy as np

from hullfit.data.arrays import Flags, Floats

# Stands in for zero under a negative power, whose mean then vanishes as it should.
_NEARLY_ZERO = 1e-30
_TINY = 1e-300


class PooledPieces(NamedTuple):
    """A row of loadings for each piece, and its shape: ρ for a power mean, τ for a kink."""

    loadings: Floats
    shapes: Floats
    is_kink: Flags

    def values(self, points: Floats, signs: Floats) -> Floats:
        """Return pieces × coordinates × points of quantities times shadow prices."""
        values = np.empty((*self.loadings.shape, len(points)))
        loadings, shapes = self.loadings[..., None], self.shapes[:, None, None]
        values[~self.is_kink] = _of_means(loadings[~self.is_kink], shapes[~self.is_kink], points.T)
        kinks = loadings[self.is_kink] * points.T, shapes[self.is_kink]
        values[self.is_kink] = _of_kinks(*kinks, signs[:, None])
        return np.maximum(values, 0.0)


def _of_means(loadings: Floats, powers: Floats, quantities: Floats) -> Floats:
    terms = loadings * np.maximum(quantities, _NEARLY_ZERO * (powers < 0)) ** powers
    return terms * np.maximum(terms.sum(axis=1, keepdims=True), _TINY) ** (1 / powers - 1)


def _of_kinks(terms: Floats, tau: Floats, signs: Floats) -> Floats:
    sizes = np.abs(terms)
    across, along = terms.sum(axis=1, keepdims=True), tau * sizes.sum(axis=1, keepdims=True)
    radius = np.sqrt(across**2 + along**2 + _TINY)
    return np.hypot(1, tau) * sizes - signs * (across * terms + tau * along * sizes) / radius
