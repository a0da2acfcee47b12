"""Local-constant angular regression with product kernels, (B.5) to (B.10), in JAX.

Units are taken a few at a time, so the matrix of all pairs is never held.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.data.options import require_choice
from hullfit.directions.context import CONTINUOUS, ORDERED, Variable
from hullfit.execution import WIDE_VECTORS, device, in_threads
from hullfit.splitting import CORES, padded_ranges

KERNELS: dict[str, Callable[[Array], Array]] = {
    "quartic": lambda squares: jnp.maximum(1 - squares, 0) ** 2,
    "epanechnikov": lambda squares: jnp.maximum(1 - squares, 0),
    "gaussian": lambda squares: jnp.exp(-squares / 2),
}

# Neighbours that weigh no more than this each count as none, and the place gets the mean direction.
_FAINT = 1e-14
_PADDING = 32
# Below this many pairs of units, starting threads takes longer than they save.
_PAIRS_PER_CORE = 250_000

_jit = partial(jax.jit, static_argnums=0, compiler_options=WIDE_VECTORS)


class Kernels(NamedTuple):
    """The continuous kernel's name, and each context variable's kind."""

    name: str
    kinds: tuple[str, ...]

    @classmethod
    def of(cls, name: str, variables: Sequence[Variable]) -> "Kernels":
        """Check the name."""
        require_choice("kernel", name, KERNELS)
        return cls(name, tuple(variable.kind for variable in variables))

    def weights(self, variable: int, gaps: Array, bandwidths: Array) -> Array:
        """Weigh gaps in one variable. The discrete kernels are those of Racine and Li (2004)."""
        if self.kinds[variable] == CONTINUOUS:
            return KERNELS[self.name](gaps**2 * (1 / bandwidths**2))
        other = bandwidths ** jnp.abs(gaps) if self.kinds[variable] == ORDERED else bandwidths
        return jnp.where(gaps == 0, 1.0, other)

    def product(self, gaps: Array, bandwidths: Array, first: int = 0) -> Any:
        """Multiply the weights of the variables from `first` on."""
        total: Any = 1.0
        for variable in range(first, len(self.kinds)):
            total = total * self.weights(variable, gaps[variable], bandwidths[variable])
        return total


class Sample(NamedTuple):
    """Contexts as variables × units, and each unit's sine and cosine; zeros if it has no angle."""

    contexts: Any
    arrows: Any

    @classmethod
    def of(cls, contexts: Floats, angles: Floats, defined: Flags) -> "Sample":
        """Pad with units that have no angle, so that similar sizes share a compilation."""
        padding = ((0, 0), (0, -len(angles) % _PADDING))
        arrows = defined * np.stack([np.sin(angles), np.cos(angles)])
        return cls(np.pad(contexts, padding), np.pad(arrows, padding))

    @property
    def turns(self) -> Any:
        """The arrows as complex numbers, in double precision."""
        return self.arrows[1] + 1j * self.arrows[0].astype(float)

    def single(self, spreads: Floats) -> "Sample":
        """On a CPU, round to float32, which ranks bandwidths faster. Centring saves the digits."""
        turns = self.turns * np.exp(-1j * np.angle(self.turns.sum()))
        centred = self.contexts - np.median(self.contexts, axis=1, keepdims=True)
        contexts = centred / spreads[:, None]
        kind = np.float32 if device.memory() is None else np.float64
        return Sample(*(np.array(x, kind) for x in (contexts, [turns.imag, turns.real])))


def predict(
    kernels: Kernels, sample: Sample, bandwidths: Floats, places: Floats
) -> tuple[Floats, Flags]:
    """Return the mean angle at places (variables × places), and whether each has no neighbour."""
    count = places.shape[1]
    size = -(-count // CORES // _PADDING) * _PADDING or _PADDING
    parts = in_threads(
        lambda some: _sums(kernels, sample, bandwidths, places.T[some]), padded_ranges(count, size)
    )
    sums = np.concatenate(parts)[:count]
    is_isolated = np.hypot(*sums.T) <= _FAINT * sample.arrows.shape[1]
    return np.arctan2(
        *np.where(is_isolated[:, None], sample.arrows.sum(axis=1), sums).T
    ), is_isolated


@_jit
def _sums(kernels: Kernels, sample: Sample, bandwidths: Array, places: Array) -> Array:
    def at(place: Array) -> Array:
        weights = kernels.product(sample.contexts - place[:, None], bandwidths)
        return (sample.arrows * weights).sum(axis=1)

    return jax.lax.map(at, places, batch_size=None if device.memory() is None else device.block(4))


def pair_weights(kernels: Kernels, contexts: Floats, bandwidths: Floats, places: Floats) -> Floats:
    """Return places × units of weights. Both arguments have a row for each variable."""
    return in_threads(partial(_pair_weights, kernels, contexts, bandwidths), [places])[0]


@_jit
def _pair_weights(kernels: Kernels, contexts: Array, bandwidths: Array, places: Array) -> Array:
    return kernels.product(contexts[:, None] - places[..., None], bandwidths)


def risks(
    kernels: Kernels, sample: Sample, judged: Indices, bandwidths: Floats, grids: Floats
) -> Floats:
    """Return (B.8), as the mean of 1 − cos, for each pair of the first two variables' bandwidths.

    Each `judged` unit is predicted from all the others. Further variables keep their `bandwidths`.
    """
    bandwidths, grids = (x.astype(sample.arrows.dtype) for x in (bandwidths, grids))
    shares = np.array_split(judged, min(CORES, 1 + len(judged) ** 2 // _PAIRS_PER_CORE))
    totals = in_threads(
        lambda some: _losses(
            kernels, sample, np.resize(some, sample.arrows.shape[1]), len(some), bandwidths, grids
        ),
        shares,
    )
    return np.sum(totals, axis=0) / len(judged)


@_jit
def _losses(
    kernels: Kernels, sample: Sample, judged: Array, count: Array, bandwidths: Array, grids: Array
) -> Array:
    """Add up the losses. A product kernel makes a unit's whole grid one matrix product."""
    contexts, arrows = sample
    total_arrow, size = arrows.sum(axis=1), device.block(1)

    def loss(number: Array) -> Array:
        unit = judged[number]
        gaps, own = contexts - contexts[:, unit, None], arrows[:, unit]
        others = (
            arrows * (jnp.arange(arrows.shape[1]) != unit) * kernels.product(gaps, bandwidths, 2)
        )
        first, second = (kernels.weights(k, gaps[k], grids[k][:, None]) for k in (0, 1))
        sums = jnp.einsum("cau,bu->cab", others[:, None] * first, second, precision="highest")
        sine, cosine = sums + _FAINT * (total_arrow - own)[:, None, None]
        length = jnp.sqrt(sine**2 + cosine**2)
        across, along = sine * own[1] - cosine * own[0], sine * own[0] + cosine * own[1]
        # This is 1 − cos, without its cancellation.
        return jnp.where(number < count, (across / length) ** 2 / (1 + along / length), 0)

    def add_block(block: Array, total: Array) -> Array:
        if size == 1:
            return total + loss(block)
        return total + jax.vmap(loss)(block * size + jnp.arange(size)).sum(axis=0)

    nothing = jnp.zeros(2 * (grids.shape[1],), grids.dtype)
    return jax.lax.fori_loop(0, (count + size - 1) // size, add_block, nothing)
