"""Running estimators on simulated samples, and tabulating their errors."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import batched, product
from os import PathLike
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from hullfit.batch.many import fit_many
from hullfit.batch.work import FINISHED
from hullfit.data.columns import Names, as_names
from hullfit.data.options import require_choice, require_count, require_seed
from hullfit.data.simulation import Simulation
from hullfit.display import Displayed, Page
from hullfit.models.neural_slacks import NeuralSlacks
from hullfit.progress import progress_bar
from hullfit.stochastic import compression
from hullfit.stochastic.frontiers import StochasticHull, load
from hullfit.studies import rivals
from hullfit.studies.designs import NO_DETERMINANTS, Design, checked_designs

MAX_REPLICATIONS = 100_000

_FORMS = {"hull": "dual", "primal": "primal"}
_RIVALS = {"translog": rivals.translog, "dea": rivals.dea, "stoned": rivals.stoned}
_MOST_UNITS = {"primal": compression.MAX_UNITS, "stoned": rivals.MAX_STONED_UNITS}
_CEILING = "true frontier"
_MEASURES = ["bias", "sd", "rmse", "correlation", "rank_correlation", "frontier_error", "coverage"]
# Samples are drawn, fitted and measured this many at a time, which bounds memory and scratch files.
_SAMPLES_AT_ONCE = 128


@dataclass(frozen=True, eq=False, repr=False)
class MonteCarlo(Displayed):
    """`runs` has a row for each design, replication and estimator, with its `status`."""

    runs: pd.DataFrame

    @property
    def table(self) -> pd.DataFrame:
        """The errors by design and estimator, over the `replications` that have them."""
        return _pooled(self.runs, [*Design._fields, "estimator"])

    @property
    def error_ratios(self) -> pd.DataFrame:
        """The hull's frontier error over each other estimator's, for each design."""
        errors = self.table["frontier_error"].unstack("estimator", sort=False)
        return errors.drop(columns=["hull", _CEILING]).rdiv(errors["hull"], axis=0)

    def _page(self) -> Page:
        sections: dict[str, Any] = {
            "Inefficiency, over all runs": _pooled(self.runs, ["estimator"])
        }
        if "hull" in set(self.runs["estimator"]) and (ratios := self.error_ratios).size:
            summary = {"geometric mean": np.exp(np.log(ratios).mean()), "worst": ratios.max()}
            sections["The hull's frontier error over the others', by design"] = pd.DataFrame(
                summary
            )
        lacking = self.runs[self.runs["rmse"].isna()].groupby(["estimator", "status"]).size()
        sections["Left out"] = [
            f"{name}: {count:,} {why}" for (name, why), count in lacking.items()
        ]
        samples = (self.runs["estimator"] == _CEILING).sum()
        return Page(f"Monte Carlo study of {samples:,} samples", sections)


def monte_carlo(
    designs: pd.DataFrame | str = "technologies",
    replications: int = 10,
    estimators: Names = ("hull", "translog", "dea"),
    *,
    directory: str | PathLike[str] | None = None,
    client: Any = None,
    seed: int = 0,
    progress: bool = True,
    **options: Any,
) -> MonteCarlo:
    """Measure estimators on the same simulated samples, beside the true frontier's ceiling.

    `designs` is a grid of `monte_carlo_designs`, or any rows like its. `estimators` are "hull",
    "primal", "translog" by least squares, "dea" and "stoned". The first two run through
    `fit_many`, which takes `client` and the other `options`. With a `directory` their fits are
    kept, and an interrupted study resumes.
    """
    names = as_names(estimators)
    for name in names:
        require_choice("estimator", name, _FORMS | _RIVALS)
    require_count("replications", replications, 1, MAX_REPLICATIONS)
    require_seed(seed)
    checked, rows = checked_designs(designs), []
    for design in checked:
        design._replace(units=min(design.units, 2)).sample(0, seed)
    cases = product(checked, range(replications))
    with progress_bar("Samples", len(checked) * replications, progress) as bar:
        for some in batched(cases, _SAMPLES_AT_ONCE):
            samples = {case: case[0].sample(case[1], seed) for case in some}
            with TemporaryDirectory() if directory is None else nullcontext(directory) as folder:
                models = dict(_models(samples, names))
                fits = fit_many(models, folder, client, seed=seed, progress=progress, **options)
                for (design, replication), sample in samples.items():
                    labels = design._asdict() | {"replication": replication}
                    for name in (*names, _CEILING):
                        found = _run(name, sample, fits, f"{name}_{design.name(replication)}")
                        rows.append(labels | {"estimator": name} | found)
                    bar.update()
    columns = [*Design._fields, "replication", "estimator", "status", *_MEASURES]
    return MonteCarlo(pd.DataFrame(rows, columns=columns))


def _models(
    samples: dict[tuple[Design, int], Simulation], names: tuple[str, ...]
) -> Iterator[tuple[str, StochasticHull]]:
    for ((design, replication), sample), name in product(samples.items(), names):
        if name in _FORMS and _reaches(name, sample):
            neural = NeuralSlacks(random_effects=design.determinants == "stochastic")
            slacks = None if design.determinants == NO_DETERMINANTS else neural
            model = StochasticHull(sample.data, slacks=slacks, form=_FORMS[name])
            yield f"{name}_{design.name(replication)}", model


def _reaches(name: str, sample: Simulation) -> bool:
    return len(sample.data) <= _MOST_UNITS.get(name, len(sample.data))


def _run(name: str, sample: Simulation, fits: pd.DataFrame, fit_name: str) -> dict[str, Any]:
    if not _reaches(name, sample):
        return {"status": "too large"}
    truth = sample.truth
    if name in _FORMS:
        status, file = fits.loc[fit_name, ["status", "file"]]
        if status != FINISHED:
            return {"status": status}
        table = load(file).table
        is_covered = truth["inefficiency"].between(*table.filter(like="inefficiency_").T.to_numpy())
        found = _errors(table["distance"], table["inefficiency"], truth)
        return found | {"coverage": is_covered.mean()}
    if name == _CEILING:
        curve = np.polynomial.Polynomial.fit(truth["distance"], truth["inefficiency"], 2)
        return _errors(truth["distance"], curve(truth["distance"]), truth)
    distance = _RIVALS[name](rivals.signed_logs(sample.data))
    return _errors(distance, distance if name == "dea" else rivals.by_moments(distance), truth)


def _errors(distance: Any, inefficiency: Any, truth: pd.DataFrame) -> dict[str, Any]:
    estimate = pd.Series(np.asarray(inefficiency), truth.index)
    error, pair = estimate - truth["inefficiency"], truth[["inefficiency"]].assign(found=estimate)
    return {
        "status": FINISHED,
        "bias": error.mean(),
        "sd": error.std(ddof=0),
        "rmse": np.sqrt((error**2).mean()),
        "correlation": pair.corr().iloc[0, 1],
        "rank_correlation": pair.corr("spearman").iloc[0, 1],
        "frontier_error": (distance - truth["distance"]).std(ddof=0),
    }


def _pooled(runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Average the runs. The standard deviation and the RMSE are those of all errors together."""
    groups = runs.assign(rmse=runs["rmse"] ** 2).groupby(keys, sort=False)
    table = groups[_MEASURES].mean()
    table["sd"] = np.sqrt((table["rmse"] - table["bias"] ** 2).clip(lower=0))
    return table.assign(rmse=np.sqrt(table["rmse"]), replications=groups["rmse"].count())
