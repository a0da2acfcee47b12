"""Prediction of held-out units, with the frontier chosen again without them."""

from typing import NamedTuple

import numpy as np
from jax import Array
from scipy.special import logsumexp

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.gof.marginal import short_evidence
from hullfit.inference.bridge import Evidence
from hullfit.inference.sampling import Sampler
from hullfit.models.distance_model import Terms
from hullfit.models.priors import Parameters
from hullfit.stochastic import unit_draws
from hullfit.stochastic.model import Model
from hullfit.stochastic.placement import Placement
from hullfit.stochastic.run import Run


class Fold(NamedTuple):
    """Flags of the rows to fit, and of those to predict."""

    training: Flags
    held_out: Flags


class Prediction(NamedTuple):
    """Each row's log density and distance, NaN unless held out; and the evidence of those rows."""

    log_density: Floats
    distance: Floats
    evidence: Evidence
    has_stalled: bool


def draw_folds(units: Indices, count: int, seed: int) -> list[Fold]:
    """Deal whole units into folds."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(units.max() + 1)
    places = np.argsort(order[np.argsort(np.bincount(units)[order], kind="stable")])[units]
    folds = [Fold(places % count != k, places % count == k) for k in range(count)]
    if len(order) == len(units):
        # Training sets of one size share their compiled programs, at the cost of one row.
        least = min(fold.training.sum() for fold in folds)
        for fold in folds:
            fold.training[rng.permutation(np.flatnonzero(fold.training))[least:]] = False
    return folds


def predict(trained: Model, whole: Model, fold: Fold, run: Run, weigh: bool) -> Prediction:
    """Fit a model of the training rows briefly, and predict the others.

    With `weigh`, their evidence is that of all rows on the training rows' pieces, less the training
    rows' own. A panel's rows are each predicted given their unit's earlier ones.
    """
    sampler = Sampler(trained.problem, run.plan, run.seed, progress=False)
    evidence = Evidence(np.nan, np.nan)
    if weigh:
        kept = whole.data.rows(fold.training | fold.held_out)
        both = trained.variant(kept, priors=trained.priors, pilot=trained.pilot)
        before, after = (
            sampler.evidence(),
            short_evidence(both, run, progress=False),
        )
        evidence = Evidence(after.value - before.value, float(np.hypot(after.error, before.error)))
    draws = trained.flattened(sampler.brief_values())
    data = whole.data.rows(fold.held_out)
    placement = Placement.of(trained.pilot, trained.quantities_to_score(data))
    terms = trained.design.terms_of_others(trained.terms, placement, data)
    densities, middles = unit_draws.over_sample(_predicted, draws, terms, placement.observed)
    found = np.full((2, len(whole.data)), np.nan)
    found[0, fold.held_out] = placement.widened(logsumexp(densities, axis=0, b=1 / len(densities)))
    found[1, fold.held_out] = placement.widened(placement.observed - middles.mean(axis=0))
    return Prediction(found[0], found[1], evidence, sampler.has_stalled)


def _predicted(drawn: Parameters, terms: Terms, observed: Array) -> tuple[Array, Array]:
    error = terms.error(drawn)
    middle = error.loc - terms.observations.foreseen(drawn)
    return terms.law(drawn, error).log_prob(observed), middle
