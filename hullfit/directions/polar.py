"""Polar coordinates in any dimension and orthant: appendix A of Daraio and Simar.

    x₁ = r sin θ₁,  x₂ = r cos θ₁ sin θ₂,  …,  x_p = r cos θ₁ ⋯ cos θ_(p−1).

The last angle runs from −π to π and the others from −π/2 to π/2. Points lie along the last axis.
"""

import numpy as np
from numpy.typing import ArrayLike

from hullfit.data.arrays import Flags, Floats


def to_polar(points: ArrayLike) -> tuple[Floats, Floats]:
    """Return lengths and angles. An angle among components that are all zero is given as zero.

    >>> length, angles = to_polar([0.0, 3.0, 3.0])
    >>> np.degrees(angles).tolist()
    [0.0, 45.0]
    """
    points = np.asarray(points, float) + 0.0
    tails = np.hypot.accumulate(np.abs(points[..., ::-1]), axis=-1)[..., ::-1]
    adjacent = np.concatenate([tails[..., 1:-1], points[..., 1:][..., -1:]], axis=-1)
    return tails[..., 0], np.arctan2(points[..., :-1], adjacent)


def from_polar(lengths: ArrayLike, angles: ArrayLike) -> Floats:
    """Return the points that `to_polar` took apart, with exact zeros on the axes."""
    angles = np.asarray(angles, float)
    sines = np.where(np.abs(angles) == np.pi, 0, np.sin(angles))
    cosines = np.where(np.abs(angles) == np.pi / 2, 0, np.cos(angles))
    ones = np.ones((*sines.shape[:-1], 1))
    remaining = np.concatenate([ones, cosines.cumprod(axis=-1)], axis=-1)
    return np.asarray(lengths)[..., None] * remaining * np.concatenate([sines, ones], axis=-1)


def has_angle(points: Floats) -> Flags:
    """Flag the angles that mean something, as some component among theirs is not zero."""
    return np.logical_or.accumulate(points[..., ::-1] != 0, axis=-1)[..., :0:-1]
