"""Several fits in one table, by held-out prediction and by Bayes factors."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd

from hullfit.data.options import require_count, require_seed
from hullfit.data.periods import unit_codes
from hullfit.gof.folds import Prediction, draw_folds, predict
from hullfit.gof.marginal import marginal_likelihood, require_comparable, short_evidence
from hullfit.inference.bridge import Evidence
from hullfit.models.hull import Hull
from hullfit.models.regression import group_sums
from hullfit.models.slacks import TruncatedNormalSlacks
from hullfit.progress import progress_bar
from hullfit.stochastic.fit import Fit
from hullfit.stochastic.model import ConvergenceWarning, Model
from hullfit.stochastic.run import Run

NO_INEFFICIENCY, DEA = "no inefficiency", "DEA (noise 1% of variance)"
MAX_FOLDS = 20

_ONE_HALF_NORMAL = {"own_share": 0.0, "slack_pattern": 0.0, "slack_location": 0.0}
_BASELINES = {
    NO_INEFFICIENCY: _ONE_HALF_NORMAL | {"inefficiency_share": 0.0},
    DEA: _ONE_HALF_NORMAL | {"inefficiency_share": 0.99, "outlier_rate": 0.0},
}


class _Entry(NamedTuple):
    """A model, the run to imitate, and its fit if it has one."""

    model: Model
    run: Run
    fit: Fit | None


def compare(
    fits: Mapping[str, Fit],
    *,
    folds: int = 4,
    baselines: bool = True,
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Rank fits by how well they predict held-out units, and give their Bayes factors.

    Each fold chooses the frontier again. `baselines` adds a model with no inefficiency and one
    like DEA, both on the pieces of the first hull. Log Bayes factors are against the DEA baseline,
    or else the first fit. The plain ones exist only for models on that model's pieces; where some
    are not, partial ones weigh each fold's units given the rest. `folds=0` gives plain ones alone.
    """
    entries = _entries(fits, baselines)
    data = next(iter(entries.values())).model.data
    units = unit_codes(data) if data.columns.period is not None else np.arange(len(data))
    require_seed(seed)
    if folds != 0:
        require_count("folds", folds, 2, min(MAX_FOLDS, int(units.max()) + 1))
    base = DEA if baselines else next(iter(entries))
    shares = {name: _share_pieces(x.model, entries[base].model) for name, x in entries.items()}
    if not (folds or all(shares.values())):
        raise ValueError(
            "These frontiers differ, so only held-out units can rank them. Keep folds."
        )
    evidence = {name: _evidence(name, entries[name], progress) for name in entries if shares[name]}
    table = _factors(evidence, base, "log_bayes_factor").reindex(list(entries))
    if not folds:
        return table.sort_values("log_bayes_factor", ascending=False).rename_axis("model")

    predictions = _predictions(entries, units, folds, seed, not all(shares.values()), progress)
    partial = {name: _averaged([x.evidence for x in runs]) for name, runs in predictions.items()}
    parts = [
        _held_out(predictions, units),
        table,
        _factors(partial, base, "partial_log_bayes_factor"),
    ]
    return pd.concat(parts, axis=1).sort_values("elpd", ascending=False).rename_axis("model")


def _entries(fits: Mapping[str, Fit], baselines: bool) -> dict[str, _Entry]:
    if (
        not isinstance(fits, Mapping)
        or len(fits) < 2 - baselines
        or _BASELINES.keys() & fits.keys()
    ):
        raise ValueError('compare takes fits under names of your own: {"hull": fit, "other": ...}.')
    first_name, first = next(iter(fits.items()))
    for name, fit in fits.items():
        require_comparable(fit, repr(name))
        _require_same_distances(fit.model, first.model, f"{name!r} and {first_name!r}")
    entries = {name: _Entry(fit.model, fit.run, fit) for name, fit in fits.items()}
    if baselines:
        hull = next((fit for fit in fits.values() if isinstance(fit.model.pilot, Hull)), first)
        entries |= {
            name: _Entry(_baseline(hull.model, x), hull.run, None) for name, x in _BASELINES.items()
        }
    return entries


def _require_same_distances(model: Model, other: Model, pair: str) -> None:
    mine, theirs = model.data, other.data
    differences = {
        "variables, or their order,": (mine.columns.inputs, mine.columns.outputs)
        != (theirs.columns.inputs, theirs.columns.outputs),
        "rows": not mine.quantities.equals(theirs.quantities),
        "orientations or fixed variables": model.moving_variables != other.moving_variables,
    }
    for what, differs in differences.items():
        if differs:
            raise ValueError(
                f"The {what} of {pair} differ, so their likelihoods are of different things."
            )


def _baseline(model: Model, held: Mapping[str, float]) -> Model:
    slacks = TruncatedNormalSlacks()
    own = slacks.parameters(len(model.moving_variables))
    kept = {
        name: prior
        for name, prior in model.swapped_priors.items()
        if name in ("weights", "shift", "coefficients", "technical_change", "spread")
    }
    priors = kept | {name: value for name, value in held.items() if name in own}
    return model.variant(slacks=slacks, priors=priors, pilot=model.pilot)


def _share_pieces(model: Model, other: Model) -> bool:
    mine, theirs = (jax.tree.leaves(x.pilot) for x in (model, other))
    return len(mine) == len(theirs) and all(map(np.array_equal, mine, theirs))


def _evidence(name: str, entry: _Entry, progress: bool) -> Evidence:
    if entry.fit is None or entry.model.terms.equations:
        return short_evidence(entry.model, entry.run, progress, f"{name}: ")
    found = marginal_likelihood(entry.fit)
    return Evidence(found.value, found.standard_error)


def _averaged(evidence: list[Evidence]) -> Evidence:
    values, errors = np.transpose(evidence)
    return Evidence(values.mean(), float(np.linalg.norm(errors)) / len(errors))


def _factors(evidence: Mapping[str, Evidence], base: str, column: str) -> pd.DataFrame:
    table = pd.DataFrame(evidence.values(), list(evidence), [column, f"{column}_se"])
    table[column] -= evidence[base].value
    table[f"{column}_se"] = np.hypot(table[f"{column}_se"], evidence[base].error) * (
        table.index != base
    )
    return table


def _predictions(
    entries: Mapping[str, _Entry],
    units: np.ndarray,
    folds: int,
    seed: int,
    weigh: bool,
    progress: bool,
) -> dict[str, list[Prediction]]:
    found: dict[str, list[Prediction]] = {name: [] for name in entries}
    with progress_bar("Folds", folds * len(entries), progress, unit=" fits") as bar:
        for fold in draw_folds(units, folds, seed):
            trained: dict[str, Model] = {}
            for name, (model, run, _) in entries.items():
                # Models that share pieces go on sharing them; the baselines come after their hull.
                twins = (x for k, x in trained.items() if _share_pieces(model, entries[k].model))
                trained[name] = model.distance_only().refitted(fold.training, next(twins, None))
                found[name].append(predict(trained[name], model, fold, run, weigh))
                bar.update()
    if slow := [name for name, runs in found.items() if any(x.has_stalled for x in runs)]:
        message = (
            f"Chains mixed slowly in some folds of {', '.join(slow)}, so those rows are rough."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return found


def _held_out(predictions: Mapping[str, list[Prediction]], units: np.ndarray) -> pd.DataFrame:
    """Score the rows that every model could measure. Standard errors are clustered by unit."""
    both = np.array([[(x.log_density, x.distance) for x in runs] for runs in predictions.values()])
    densities, distances = np.fmax.reduce(both, axis=1).transpose(1, 2, 0)
    common = np.isfinite(densities).all(axis=1)
    by_unit = group_sums(densities[common], np.unique(units[common], return_inverse=True)[1])
    gaps = by_unit - by_unit[:, [by_unit.sum(axis=0).argmax()]]
    columns = {
        "elpd": by_unit.sum(axis=0),
        "elpd_difference": gaps.sum(axis=0),
        "difference_se": np.sqrt(len(gaps)) * gaps.std(axis=0, ddof=1),
        "held_out_distance": np.sqrt((distances[common] ** 2).mean(axis=0)),
        "observations": common.sum(),
    }
    return pd.DataFrame(columns, list(predictions))
