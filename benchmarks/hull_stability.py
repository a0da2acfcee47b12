"""Convergence on real data, and what seeds, units, outliers and pure noise do to the answers."""

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks import real_data
from benchmarks.alterations import in_other_units, rank_correlation, with_outliers

SEEDS = range(1, 3)


def fitted(data, seed=0):
    return hf.StochasticHull(data, piece_seed=seed).fit(seed, progress=False)


def stability(data):
    base = fitted(data)
    reseeded = [fitted(data, seed) for seed in SEEDS]
    rescaled = fitted(in_other_units(data, 0))
    spoilt, others = with_outliers(data, 0)
    return {
        "fmala_converged": sum(f.converged and f.sampler == "fmala" for f in [base, *reseeded]),
        "of": 1 + len(reseeded),
        "seeds": min(rank_correlation(base, fit) for fit in reseeded),
        "units": rank_correlation(base, rescaled),
        "outliers": rank_correlation(base, fitted(spoilt), others),
    }


def lower_limit_on_noise(seed):
    sample = hf.simulate(own_slack=0.0, noise=0.15, seed=seed)
    return np.quantile(fitted(sample.data).idata.posterior["mean_inefficiency"], 0.05)


if __name__ == "__main__":
    sets = {name: real_data.load(name) for name in real_data.NAMES}
    print("Least rank correlation with the default fit")
    print(pd.DataFrame([stability(data) for data in sets.values()], list(sets)).round(3))
    limits = np.array([lower_limit_on_noise(seed) for seed in range(100, 120)])
    print(f"Pure noise: {(limits < 0.03).sum()} of {len(limits)} intervals reach below 0.03")
