"""Default fits against maximum-likelihood frontiers, in every cell of the standard designs.

Usage: python -m benchmarks.standard_accuracy RECORDS.csv [SAMPLES_PER_CELL [QUERY]]

Each sample is appended to RECORDS.csv, so a rerun adds only what is missing; 0 samples prints the
tables alone. QUERY selects cells, as in "location == 'output' and row_count == 100".
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import hullfit as hf
from benchmarks import parametric_peers as peers
from benchmarks.parallel import map_in_processes
from benchmarks.standard_designs import CELLS, Cell, draw_sample, get_mean_efficiency

# The model was tuned on lower seeds.
FIRST_SEED = 1000
CELL_KEYS = list(Cell._fields)
PEER_MEASURES = ("bias", "rmse", "rank")


def score_estimate(estimate, truth, prefix=""):
    error = estimate - truth
    # A peer at the boundary gives every unit the same efficiency, and so ranks nothing.
    rank = spearmanr(estimate, truth).statistic if np.ptp(estimate) > 0 else 0.0
    scores = error.mean(), np.sqrt(np.mean(error**2)), rank
    return {prefix + name: value for name, value in zip(PEER_MEASURES, scores, strict=True)}


def score_peers(cell, sample):
    """Fit a translog with the cell's own kind of slack, and a linear trend in a panel."""
    logs = np.log(sample.data.quantities.to_numpy())
    regressors = peers.build_translog_matrix(logs[:, :-1])
    if cell.period_count > 1:
        regressors = np.column_stack([regressors, np.arange(len(logs)) % cell.period_count])
    record = {}
    for name in {cell.distribution} & {*peers.DISTRIBUTIONS} or peers.DISTRIBUTIONS:
        estimate = peers.fit_peer(logs[:, -1], regressors, name, cell.slack_kind, cell.period_count)
        record |= score_estimate(estimate.efficiency, sample.efficiency, f"{name}_")
    return record


def fit_quietly(model):
    with warnings.catch_warnings(action="ignore", category=hf.ConvergenceWarning):
        return model.fit(progress=False)


def measure_sample(cell, sample_index):
    # Cells start at different points of the sequence, so that their unions cover it too.
    position = sample_index + 20 * CELLS.index(cell)
    sample = draw_sample(cell, get_mean_efficiency(position), FIRST_SEED + sample_index)
    fit, truth = fit_quietly(hf.StochasticHull(sample.data)), sample.efficiency
    lower, upper = fit.efficiency_interval("output").to_numpy().T
    record = cell._asdict() | {"sample": sample_index, "truth": truth.mean()}
    record |= {"converged": fit.converged, "coverage": np.mean((lower <= truth) & (truth <= upper))}
    record |= score_estimate(fit.efficiency("output").to_numpy(), truth) | score_peers(cell, sample)
    if cell.period_count > 1:
        pooled = fit_quietly(hf.StochasticHull(sample.data, panel=False))
        record |= score_estimate(pooled.efficiency("output").to_numpy(), truth, "pooled_")
    return record


def add_reference_peer(records):
    """Take the correctly specified peer; for gamma, the one with the lower RMSE in the cell."""
    errors = records.reindex(columns=[f"{name}_rmse" for name in peers.DISTRIBUTIONS])
    means = errors.groupby([records[key] for key in CELL_KEYS]).transform("mean")
    best = means.idxmin(axis=1).str.removesuffix("_rmse")
    columns = {
        f"peer_{measure}": [records.at[row, f"{name}_{measure}"] for row, name in best.items()]
        for measure in PEER_MEASURES
    }
    return records.assign(**columns)


def summarise(records, keys):
    groups = records.groupby(keys)
    means = groups.mean(numeric_only=True)
    columns = {
        "samples": groups.size(),
        "bias": means["bias"],
        "peer_bias": means["peer_bias"],
        "rmse": means["rmse"],
        "over_peer": means["rmse"] / means["peer_rmse"],
        "over_pooled": means["rmse"] / means.get("pooled_rmse", np.nan),
        "rank": means["rank"],
        "rank_less_peer": means["rank"] - means["peer_rank"],
        "coverage": means["coverage"],
        "converged": means["converged"],
    }
    return pd.DataFrame(columns).round(3)


def print_tables(records):
    records = add_reference_peer(records)
    for keys in (CELL_KEYS, *(["location", key] for key in CELL_KEYS[1:]), ["location"]):
        print(summarise(records, keys).to_string(), end="\n\n")


def add_missing_samples(path, sample_count, query):
    records = pd.read_csv(path).to_dict("records") if path.exists() else []
    finished = {(Cell(*(row[key] for key in CELL_KEYS)), row["sample"]) for row in records}
    cells = [CELLS[index] for index in pd.DataFrame(CELLS).query(query).index]
    jobs = [(cell, index) for index in range(sample_count) for cell in cells]
    for record in map_in_processes(measure_sample, [job for job in jobs if job not in finished]):
        records.append(record)
        pd.DataFrame(records).to_csv(path, index=False)


def main(path, sample_count="20", query="row_count > 0"):
    add_missing_samples(Path(path), int(sample_count), query)
    print_tables(pd.read_csv(path))


if __name__ == "__main__":
    main(*sys.argv[1:])
