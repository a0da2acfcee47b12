"""Choosing the number of neurons by marginal likelihood."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from hullfit.inference.sampling import Plan, Sample, Sampler, sample
from hullfit.models.neural_slacks import NeuralSlacks

if TYPE_CHECKING:
    from hullfit.stochastic.model import Model

# Neurons that the data cannot tell apart leave the marginal likelihood as it was, and cost time.
_PRIOR_ODDS_OF_ONE_MORE = 0.5

type Weighed = list[list[float]]


def sample_best[M: Model](
    model: M, plan: Plan, seed: int, progress: bool
) -> tuple[M, Sample, Weighed]:
    """Weigh each candidate on a short run, and sample the best until it converges."""
    slacks = model.slacks
    if not isinstance(slacks, NeuralSlacks):
        return model, sample(model.problem, plan, seed, progress), []
    first, *others = candidates = [model.with_neurons(count) for count in slacks.neuron_counts]
    if not others:
        return first, sample(first.problem, plan, seed, progress), []
    samplers: list[Any] = []
    weighed: Weighed = []
    for count, candidate in zip(slacks.neuron_counts, candidates, strict=True):
        samplers.append(Sampler(candidate.problem, plan, seed, progress, f"G = {count}: "))
        # The simplest candidate is kept in any case, since NUTS may yet rescue it.
        is_lost = samplers[-1].is_too_slow and len(weighed) > 0
        weighed.append([count, *((np.nan, np.nan) if is_lost else samplers[-1].evidence())])
        best = int(table(weighed)["probability"].argmax())
        if slacks.neurons is None and best < len(weighed) - 1:
            break
    return candidates[best], samplers[best].finish(), weighed


def table(weighed: Weighed) -> pd.DataFrame:
    """Give the candidates their posterior probabilities."""
    columns = ["neurons", "log_marginal_likelihood", "standard_error"]
    frame = pd.DataFrame(weighed, columns=columns).astype({"neurons": int}).set_index("neurons")
    log_prior = np.log(_PRIOR_ODDS_OF_ONE_MORE) * frame.index.to_numpy()
    log_odds = (frame["log_marginal_likelihood"] + log_prior).dropna()
    frame.insert(
        0, "probability", pd.Series(softmax(log_odds), log_odds.index) if len(log_odds) else 1.0
    )
    return frame
