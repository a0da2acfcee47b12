"""The plan for sampling a posterior, and the record of how that went."""

from dataclasses import dataclass
from typing import Self

from hullfit.data.options import require_choice, require_count
from hullfit.inference.convergence import MAX_RHAT, MIN_ESS, Convergence
from hullfit.inference.kernels import SAMPLERS, STEPS, Kernel
from hullfit.inference.sampling import Plan, Sample
from hullfit.stochastic.storage import library_versions

CHAINS, DRAWS, STEP_BUDGET = 4, 1000, 100_000
MAX_CHAINS, MAX_DRAWS, MAX_STEPS = 64, 100_000, 10**9
# R-hat splits each chain in two, and needs four draws in each half.
MIN_DRAWS = 8


def checked_plan(
    sampler: str = "fmala",
    steps: str = "gaussian",
    chains: int = CHAINS,
    draws: int = DRAWS,
    max_steps: int = STEP_BUDGET,
    rescue: bool = True,
) -> Plan:
    """Refuse options that are unknown or beyond their limits."""
    require_choice("sampler", sampler, SAMPLERS)
    require_choice("steps", steps, STEPS)
    if sampler == "nuts" and steps != "gaussian":
        raise ValueError(f"steps={steps!r} is an option of fMALA. Leave it out for NUTS.")
    require_count("chains", chains, 1, MAX_CHAINS)
    require_count("draws", draws, MIN_DRAWS, MAX_DRAWS)
    require_count("max_steps", max_steps, 1, MAX_STEPS)
    return Plan(Kernel(sampler, steps), int(chains), int(draws), int(max_steps), bool(rescue))


@dataclass(frozen=True)
class Run:
    """The sampler that was asked for, the one that made the draws, and how well it did.

    `rhat` and `ess` are the worst over the parameters, mean slacks and marginal effects.
    `neurons` lists each number of neurons that was weighed, with its log marginal likelihood and
    the standard error of that.
    """

    seed: int
    requested_sampler: str
    sampler: str
    steps: str
    chains: int
    draws: int
    max_steps: int
    rhat: float
    rhat_of: str
    ess: float
    ess_of: str
    divergences: int
    versions: dict[str, str]
    neurons: list[list[float]]

    @classmethod
    def of(cls, drawn: Sample, plan: Plan, seed: int, neurons: list[list[float]]) -> Self:
        """Record a finished run."""
        return cls(
            int(seed),
            plan.kernel.name,
            drawn.sampler,
            plan.kernel.steps,
            plan.chains,
            plan.draws,
            plan.max_steps,
            *drawn.convergence,
            divergences=int(drawn.statistics["diverging"].sum()),
            versions=dict(library_versions()),
            neurons=neurons,
        )

    @property
    def plan(self) -> Plan:
        """The plan that makes a run like this one."""
        kernel = Kernel(self.sampler, "gaussian" if self.sampler == "nuts" else self.steps)
        return Plan(kernel, self.chains, self.draws, self.max_steps, rescue=True)

    @property
    def converged(self) -> bool:
        """Whether R-hat and the effective sample size both meet their thresholds."""
        return Convergence(self.rhat, self.rhat_of, self.ess, self.ess_of).reached

    @property
    def verdict(self) -> str:
        """Whether the chains converged and, if not, what to do."""
        if self.converged:
            return f"converged: R-hat at most {self.rhat:.3f}, bulk ESS at least {self.ess:.0f}"
        is_short = self.chains * self.draws < 2 * MIN_ESS
        remedy = "Keep more draws" if is_short else "Raise max_steps, or simplify the model"
        return (
            f"The chains did not converge, so do not act on these numbers. R-hat is "
            f"{self.rhat:.3f} for {self.rhat_of} (at most {MAX_RHAT} is needed) and the bulk ESS "
            f"{self.ess:.0f} for {self.ess_of} (at least {MIN_ESS}). {remedy}."
        )

    def __str__(self) -> str:
        rescued = self.sampler != self.requested_sampler
        sampler = self.sampler + (f", after {self.requested_sampler} stalled" if rescued else "")
        diverged = f", {self.divergences:,} after a divergence" if self.divergences else ""
        return f"{sampler}; {self.chains} × {self.draws:,} draws{diverged}; seed {self.seed}"
