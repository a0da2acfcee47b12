"""Running several chains side by side, in chunks of one compiled program."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from hullfit.execution import WIDE_VECTORS
from hullfit.execution.program import Program
from hullfit.inference.fmala import FMALAState
from hullfit.inference.journal import Journal
from hullfit.inference.kernels import Kernel, Statistics
from hullfit.inference.target import Target
from hullfit.inference.whitening import Whitening
from hullfit.splitting import padded_ranges

_CHUNK = 25
_LOG_VANISHING_STEP = -400.0


class Draws(NamedTuple):
    """NumPy arrays of chains × draws. Statistics cover the transitions since the last draw."""

    state: FMALAState
    log_step_size: Any
    statistics: Statistics

    @property
    def count(self) -> int:  # type: ignore[override]
        """The number of draws in each chain."""
        return self.log_step_size.shape[1]

    @property
    def gradients(self) -> int:
        """The mean number of gradients that a chain evaluated."""
        return int(self.statistics.n_steps.sum(axis=1).mean())

    def then(self, *later: "Draws") -> "Draws":
        """Append later draws."""
        return jax.tree.map(lambda *parts: np.concatenate(parts, axis=1), self, *later)

    def thinned(self, count: int) -> "Draws":
        """Keep evenly spaced draws, up to the last, and lose no step or divergence between them."""
        bounds = np.linspace(0, self.count, count + 1).round().astype(int)
        rate, steps, diverging = (np.add.reduceat(x, bounds[:-1], axis=1) for x in self.statistics)
        kept = jax.tree.map(lambda x: x[:, bounds[1:] - 1], self)
        return kept._replace(statistics=Statistics(rate / np.diff(bounds), steps, diverging > 0))


DRAWS_STRUCTURE: Any = jax.tree.structure(Draws(FMALAState(0, 0, 0), 0, Statistics(0, 0, 0)))


class Chains(NamedTuple):
    """Where the chains stand, how they move, and where their steps are recorded."""

    target: Target
    kernel: Kernel
    whitening: Whitening
    states: FMALAState
    log_step_sizes: Any
    journal: Journal | None = None


class _Chunk(NamedTuple):
    """What all chains do next. While `is_probing`, each draw starts afresh from a probe."""

    target: Target
    whitening: Whitening
    length: int
    thinning: int
    gain: float
    is_probing: bool


class _Start(NamedTuple):
    """What each chain has of its own."""

    state: FMALAState
    log_step_size: Any
    seed: Any
    probes: Any


def advance(
    chains: Chains,
    rng: np.random.Generator,
    count: int,
    thinning: int,
    report: Callable[[int], object],
    gain: float = 0.0,
) -> tuple[Chains, Draws]:
    """Make `count` draws, `thinning` transitions apart. A positive gain tunes the step sizes."""
    chunks, chain_count = [], len(chains.log_step_sizes)
    no_probes = np.zeros((chain_count, _CHUNK, chains.target.size))
    for first in range(0, count, _CHUNK):
        length, seeds = min(_CHUNK, count - first), rng.integers(2**63, size=chain_count)
        chunk = _Chunk(chains.target, chains.whitening, length, thinning, gain, False)
        starts = _Start(chains.states, chains.log_step_sizes, seeds, no_probes)
        run = partial(_run, chains.kernel, chunk, starts)
        chunks.append(run() if chains.journal is None else chains.journal.recall(run))
        last = jax.tree.map(lambda x: x[:, -1], chunks[-1])
        chains = chains._replace(states=last.state, log_step_sizes=last.log_step_size)
        report(length * thinning)
    return chains, chunks[0].then(*chunks[1:])


def evaluator(target: Target, kernel: Kernel) -> Callable[[Any], FMALAState]:
    """Return a function for the log densities and gradients at positions along the last axis.

    It needs no program of its own: a chain that stands at no density accepts any step, and one of
    no length lands where it began.
    """
    kernel = kernel if kernel.name == "fmala" else Kernel("fmala")
    identity = np.eye(target.size)
    plain = Whitening(identity, identity, -np.ones(target.size))

    def evaluate(positions: Any) -> FMALAState:
        flat = positions.reshape(-1, target.size)
        probes = flat[padded_ranges(len(flat), _CHUNK)]
        zeros = np.zeros(len(probes))
        unused = FMALAState(probes[:, 0], zeros, probes[:, 0])
        starts = _Start(unused, zeros + _LOG_VANISHING_STEP, zeros.astype(np.int64), probes)
        chunk = _Chunk(target, plain, min(len(flat), _CHUNK), 1, 0.0, True)
        _, densities, gradients = _run(kernel, chunk, starts).state
        return FMALAState(
            positions,
            densities.ravel()[: len(flat)].reshape(positions.shape[:-1])[()],
            gradients.reshape(-1, target.size)[: len(flat)].reshape(positions.shape),
        )

    return evaluate


def _run(kernel: Kernel, chunk: _Chunk, starts: _Start) -> Draws:
    return jax.tree.map(lambda x: x[:, : chunk.length], _run_chunk(kernel, chunk, starts))


@partial(Program, options=WIDE_VECTORS)
def _run_chunk(kernel: Kernel, chunk: _Chunk, start: _Start) -> Draws:
    target, whitening, length, thinning, gain, is_probing = chunk
    root, inverse_root, curvature = whitening

    def transition(_: Array, carry: tuple[Array, Draws]) -> tuple[Array, Draws]:
        key, (state, log_step_size, total) = carry
        key, step_key = jax.random.split(key)
        state, outcome = kernel.step(
            step_key, state, lambda z: target(root @ z), jnp.exp(log_step_size), curvature
        )
        total = Statistics(
            total.acceptance_rate + outcome.acceptance_rate / thinning,
            total.n_steps + outcome.n_steps,
            total.diverging | outcome.diverging,
        )
        log_step_size += gain * (outcome.acceptance_rate - kernel.target_acceptance)
        return key, Draws(state, log_step_size, total)

    def draw(carry: tuple[Array, FMALAState, Array], slot: Any) -> tuple[Any, Draws]:
        (key, state, log_step_size), (number, probe) = carry, slot
        nowhere = FMALAState(probe, -jnp.inf, jnp.zeros_like(probe))
        state = jax.tree.map(partial(jnp.where, is_probing), nowhere, state)
        fresh = Draws(state, log_step_size, Statistics(0.0, 0, False))
        key, result = jax.lax.fori_loop(0, thinning * (number < length), transition, (key, fresh))
        return (key, result.state, result.log_step_size), result

    (position, logdensity, gradient), log_step_size, seed, probes = start
    whitened = FMALAState(inverse_root @ position, logdensity, gradient @ root)
    _, draws = jax.lax.scan(
        draw, (jax.random.key(seed), whitened, log_step_size), (jnp.arange(_CHUNK), probes)
    )
    position, logdensity, gradient = draws.state
    return draws._replace(state=FMALAState(position @ root.T, logdensity, gradient @ inverse_root))
