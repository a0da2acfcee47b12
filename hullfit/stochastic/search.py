"""Choosing the hull's pieces: draws from the posterior of a flexible convex technology."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from hullfit.execution import QUICK_COMPILATION, WIDE_VECTORS
from hullfit.execution.program import Program
from hullfit.inference.langevin import Particle, glide
from hullfit.models.axes import Axes
from hullfit.models.hull import Hull
from hullfit.models.selection import Reference, Sample, Selection, Variables

# Chains can settle on different regimes, so the pieces of each form a group with its own weight.
_CHAINS, _PIECES_PER_CHAIN = 4, 12
_ROUNDS, _STEPS_PER_ROUND = 80, 25
_KEPT_ROUNDS = np.linspace(0.35 * _ROUNDS, _ROUNDS - 1, _PIECES_PER_CHAIN).astype(int)
# The reference jumps to the chain at first, and then averages over about ten rounds.
_GAINS = np.clip(5 / np.arange(1, _ROUNDS + 1), 0.1, 1)
_LEARNING = 0.2 * np.maximum(_GAINS, 0.25)
_FIRST_STIFFNESS = 0.3
_LARGE_SAMPLE = 4000


def choose_hull(sample: Sample, axes: Axes, seed: int) -> Hull:
    """Return the pilot hull, which is the mean of the draws and passes through the data."""
    selection, rng = Selection.of(sample, axes), np.random.default_rng(seed)
    starts = [(*selection.start(rng), rng.integers(2**63)) for _ in range(_CHAINS)]
    program = _LARGE_CHAIN if len(sample.points) > _LARGE_SAMPLE else _CHAIN
    chains = program(None, selection, jax.tree.map(lambda *x: np.stack(x), *starts))
    pieces, blurs = jax.tree.map(np.concatenate, chains)
    groups = np.repeat(np.arange(_CHAINS), _PIECES_PER_CHAIN)
    return Hull(axes, pieces, np.ones(len(groups)), groups, np.asarray(blurs.mean()))


def _chain(_: None, selection: Selection, start: tuple[Variables, Reference, Array]) -> Any:
    """Return the kept pieces, and the blur at each."""
    variables, reference, seed = start
    position, unravel = ravel_pytree(variables)

    def one_round(carry: tuple[Particle, Reference], plan: Any) -> tuple[Any, Any]:
        (particle, reference), (key, gain, learning) = carry, plan
        at = selection.linearised(unravel(particle.position), reference, gain)
        particle, moved = glide(
            key,
            particle,
            lambda x: selection.log_density(unravel(x), at),
            reference,
            _STEPS_PER_ROUND,
            learning,
        )
        step = gain * jnp.nan_to_num(moved.distance - reference.distance)
        reference = moved._replace(distance=reference.distance + step)
        piece = selection.piece(unravel(particle.position), reference)
        return (particle, reference), (piece, at.blur)

    metric = _FIRST_STIFFNESS * len(selection.present) * jnp.eye(len(position))
    first = Particle(position, jnp.zeros_like(position), metric), reference
    plan = jax.random.split(jax.random.key(seed), _ROUNDS), _GAINS, _LEARNING
    return jax.tree.map(lambda x: x[_KEPT_ROUNDS], jax.lax.scan(one_round, first, plan)[1])


_OPTIONS = WIDE_VECTORS | QUICK_COMPILATION
_CHAIN = Program(_chain, _OPTIONS)
# With XLA's library fusions, two chains at once take gigabytes on a large sample, and run slower.
_LARGE_CHAIN = Program(_chain, _OPTIONS | {"xla_cpu_experimental_ynn_fusion_type": ""})
