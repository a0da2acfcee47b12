"""Sampling a NumPyro model until the chains converge, with NUTS as the rescue."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from hullfit.execution import QUICK_COMPILATION, device, in_threads
from hullfit.inference.bridge import Evidence, bridge
from hullfit.inference.chains import Chains, Draws, advance, evaluator
from hullfit.inference.convergence import MIN_ESS, Convergence, assess
from hullfit.inference.journal import Journal
from hullfit.inference.kernels import Kernel
from hullfit.inference.target import Model, Sites, Target, make_target
from hullfit.inference.warmup import WarmUp, start_chains, warm_up
from hullfit.progress import progress_bar
from hullfit.splitting import padded_ranges

# R-hat seldom settles below 1.01 for every parameter until the ESS is about twice its threshold.
_WANTED_ESS = 2 * MIN_ESS
_WARM_UP_SHARE = 0.15
_BRIEF_ESS, _BRIEF_DRAWS = 300, 1200
_BATCH = 50
_ROUNDING = 1e-12


class Problem(NamedTuple):
    """A NumPyro model with its arguments, and values from which to search for its mode.

    `derive`, a `jax.tree_util.Partial`, adds sites that only kept draws need. Convergence is
    judged on all sites but the `exchangeable` ones.
    """

    model: Model
    arguments: tuple[Any, ...]
    guess: Sites
    derive: Callable[[Sites], Sites] | None = None
    exchangeable: Collection[str] = ()


class Plan(NamedTuple):
    """How to sample. `max_steps` caps one sampler's gradients in each chain after warm-up."""

    kernel: Kernel
    chains: int
    draws: int
    max_steps: int
    rescue: bool
    journal: Journal | None = None


class Sample(NamedTuple):
    """NumPy arrays of chains × draws, the sampler that made them, and how well it did."""

    values: Sites
    statistics: Sites
    sampler: str
    convergence: Convergence


class _Attempt(NamedTuple):
    chains: Chains
    draws: Draws
    values: Sites
    convergence: Convergence


class Sampler:
    """Warmed-up chains on one posterior, in float64. `label` heads their progress bars."""

    def __init__(
        self, problem: Problem, plan: Plan, seed: int, progress: bool, label: str = ""
    ) -> None:
        self._problem, self._plan, self._rng = problem, plan, np.random.default_rng(seed)
        self._progress, self._label = progress, label
        self._may_rescue = plan.rescue and plan.kernel.name != "nuts" and _can_converge(plan)
        with self._stage("Compiling"):
            target, position = make_target(problem.model, problem.arguments, problem.guess)
            chains = start_chains(target, position, plan.kernel, plan.chains, self._rng)
        self._warm = self._warm_up(chains._replace(journal=plan.journal))

    @property
    def has_stalled(self) -> bool:
        """Whether warm-up ran out of steps before the chains mixed."""
        return math.isinf(self._warm.autocorrelation_time)

    @property
    def is_too_slow(self) -> bool:
        """Whether the chains are unlikely to converge within their steps."""
        _, time, cost = self._warm
        return _WANTED_ESS * time * cost > self._plan.chains * self._plan.max_steps

    def evidence(self) -> Evidence:
        """Estimate the marginal likelihood from a short run."""
        draws, chains = self._brief, self._warm.chains
        with self._stage("Weighing"):
            evaluate = evaluator(chains.target, chains.kernel)
            return bridge(draws.state, lambda x: evaluate(x).logdensity, self._rng)

    def brief_values(self) -> Sites:
        """Return the sites' values in that short run."""
        evaluate = partial(_values, self._warm.chains.target, self._problem.derive)
        return _in_batches(evaluate, self._brief.state.position)

    def finish(self) -> Sample:
        """Sample until the chains converge."""
        hopeless = self._may_rescue and self.has_stalled
        attempt = None if hopeless else self._draw_until_converged()
        if attempt is None or (self._may_rescue and not attempt.convergence.reached):
            chains = (attempt or self._warm).chains._replace(kernel=Kernel("nuts"))
            self._warm = self._warm_up(chains)
            attempt = self._draw_until_converged()
        chains, draws, values, convergence = attempt
        statistics = draws.statistics._asdict()
        statistics |= {"lp": draws.state.logdensity, "step_size": np.exp(draws.log_step_size)}
        return Sample(values, statistics, chains.kernel.name, convergence)

    @cached_property
    def _brief(self) -> Draws:
        count = math.ceil(_BRIEF_DRAWS / self._plan.chains)
        thinning = self._thinning(_BRIEF_ESS, count, _WARM_UP_SHARE * self._plan.max_steps)
        with self._stage("Sampling briefly", count * thinning) as bar:
            chains, draws = advance(self._warm.chains, self._rng, count, thinning, bar.update)
        self._warm = self._warm._replace(chains=chains)
        return draws

    @contextmanager
    def _stage(self, name: str, total: int | None = None, leave: bool = False) -> Iterator[Any]:
        bar = progress_bar(self._label + name, total, self._progress, leave=leave, unit=" steps")
        with jax.enable_x64(True), bar:
            yield bar

    def _warm_up(self, chains: Chains) -> WarmUp:
        with self._stage(f"Warming up {chains.kernel.name}") as bar:
            return warm_up(
                chains, self._rng, int(_WARM_UP_SHARE * self._plan.max_steps), bar.update
            )

    def _thinning(self, wanted_ess: int, count: int, most_steps: float) -> int:
        _, time, cost = self._warm
        return math.ceil(min(wanted_ess * time / self._plan.chains, most_steps / cost) / count)

    def _draw_until_converged(self) -> _Attempt:
        """Lengthen the chains by half at a time, and keep a fixed number of evenly spaced draws."""
        chains, plan, history = self._warm.chains, self._plan, None
        count = plan.draws
        thinning = self._thinning(min(_WANTED_ESS, plan.chains * count), count, plan.max_steps)
        evaluate = partial(_values, chains.target, self._problem.derive)
        with self._stage(f"Sampling with {chains.kernel.name}", leave=True) as bar:
            while True:
                bar.total = bar.n + count * thinning
                chains, more = advance(chains, self._rng, count, thinning, bar.update)
                history = more if history is None else history.then(more)
                kept = history.thinned(plan.draws)
                values = _in_batches(evaluate, kept.state.position)
                convergence = assess(self._monitored(values))
                bar.set_postfix_str(f"R-hat {convergence.rhat:.3f}, ESS {convergence.ess:.0f}")
                is_spent = history.gradients >= plan.max_steps or not _can_converge(plan)
                if convergence.reached or is_spent:
                    return _Attempt(chains, kept, values, convergence)
                if history.count >= 2 * plan.draws:
                    history, thinning = kept, 2 * thinning
                count = math.ceil(plan.draws / 2)

    def _monitored(self, values: Sites) -> Sites:
        """Return the parameters, and those elements of other sites that vary."""
        latent, monitored = dict(self._warm.chains.target.shapes), {}
        for name, draws in values.items():
            flat = draws.reshape(*draws.shape[:2], math.prod(draws.shape[2:]))
            judged = ~(np.ptp(flat, axis=(0, 1)) <= _ROUNDING) | (name in latent)
            if judged.any() and name not in self._problem.exchangeable:
                monitored[name] = flat[..., judged]
        return monitored


def sample(problem: Problem, plan: Plan, seed: int, progress: bool) -> Sample:
    """Draw from a posterior until the chains converge."""
    return Sampler(problem, plan, seed, progress).finish()


def _can_converge(plan: Plan) -> bool:
    """Too few kept draws cannot reach the ESS threshold, however far apart they are."""
    return plan.chains * plan.draws > MIN_ESS


def _in_batches(function: Callable[[Any], Any], positions: Any) -> Any:
    """Map over all axes but the last in batches of one shape, so that no count recompiles."""
    shape = positions.shape[:-1]
    total = math.prod(shape)
    batches = positions.reshape(total, -1)[padded_ranges(total, device.block(_BATCH))]
    results = in_threads(function, batches)
    return jax.tree.map(
        lambda *parts: np.concatenate(parts)[:total].reshape(*shape, *parts[0].shape[1:]), *results
    )


@partial(jax.jit, compiler_options=QUICK_COMPILATION)
def _values(target: Target, derive: Any, positions: Array) -> Sites:
    def one(position: Array) -> Sites:
        values = target.values(position)
        return values if derive is None else values | derive(values)

    return device.mapped(one, positions)
