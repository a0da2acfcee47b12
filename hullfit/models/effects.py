"""Marginal effects of determinants on a network's expected slacks."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.models.network import Network

_MOST_DEVIATIONS, _SHARPNESS = 3.5, 8


def eased(standardised: Floats) -> Floats:
    """Level off beyond three standard deviations, so that a few units cannot shape the network."""
    return standardised / (1 + (standardised / _MOST_DEVIATIONS) ** _SHARPNESS) ** (1 / _SHARPNESS)


class Changes(NamedTuple):
    """How to change each standardised determinant, so that its effect is in its own units.

    A continuous one has a derivative, divided by `scales`. Each of `discrete` has the difference
    between setting its `affected` columns to `after` and to `before`, divided by `gaps`.
    `unseen` flags effects that the data cannot inform, which stay as their prior drew them.
    """

    scales: Floats
    unseen: Flags
    discrete: Indices
    affected: Flags
    before: Floats
    after: Floats
    gaps: Floats


def effects(
    network: Network, rough: Any, determinants: Any, shares: Any, changes: Changes
) -> Array:
    """Return observations × (overall inefficiency, then each variable) × determinants."""

    def difference(change: tuple[Array, ...]) -> Array:
        affected, before, after, gap = change
        low, high = (
            network.mean_slacks(jnp.where(affected, x, determinants)) for x in (before, after)
        )
        return (high - low) / gap

    # Each slack depends on its own indices alone, so one backward pass gives every derivative.
    by_index = jax.grad(lambda x: network.expansion(x).mean.sum())(network.indices(determinants))
    neurons = zip(by_index, network.slopes, strict=True)
    slacks = sum(rate[..., None] * (slopes / changes.scales) for rate, slopes in neurons)
    easing = jnp.maximum(1 - (determinants / _MOST_DEVIATIONS) ** _SHARPNESS, 0) ** (
        1 + 1 / _SHARPNESS
    )
    slacks *= easing[:, None]
    if len(changes.discrete):
        differences = jax.lax.map(difference, tuple(changes[3:]))
        slacks = slacks.at[..., changes.discrete].set(jnp.moveaxis(differences, 0, -1))
    return with_overall(jnp.where(changes.unseen, rough / changes.scales, slacks), shares)


def with_overall(slacks: Array, shares: Any) -> Array:
    """Put the share-weighted sum before the variables, which run along the second axis."""
    overall = (shares[..., None] * slacks).sum(axis=1, keepdims=True)
    return jnp.concatenate([overall, slacks], axis=1)
