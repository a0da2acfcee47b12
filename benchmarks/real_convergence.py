"""Whether default fits converge on each real data set, and on random two thirds of its units.

Usage: python -m benchmarks.real_convergence [SUBSAMPLES [DATA_SET ...]]
"""

import sys
import time

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks import real_data
from benchmarks.parallel import map_in_processes
from benchmarks.standard_accuracy import fit_quietly


def measure_fit(name, subsample_index):
    """Subsample 0 is the whole data set. A panel's units keep all of their periods."""
    data = real_data.load(name)
    # The hull refuses the forestry data's negative outputs.
    data = data.rows((data.outputs.sum(axis=1) > 0).to_numpy())
    if subsample_index:
        units, labels = data.index.get_level_values(0).factorize()
        order = np.random.default_rng(subsample_index).permutation(len(labels))
        data = data.rows(order[units] < round(2 / 3 * len(labels)))
    start = time.perf_counter()
    fit = fit_quietly(hf.StochasticHull(data))
    return {
        "fits": 1,
        "converged": fit.converged,
        "by_fmala": fit.converged and fit.sampler == "fmala",
        "seconds": time.perf_counter() - start,
    }


if __name__ == "__main__":
    subsample_count = int(sys.argv[1]) if sys.argv[1:] else 20
    for name in sys.argv[2:] or ["schools", *real_data.SOURCES]:
        jobs = [(name, index) for index in range(subsample_count + 1)]
        records = pd.DataFrame(map_in_processes(measure_fit, jobs))
        totals = records.sum().round().astype(int).to_dict()
        print(name, totals, f"slowest {records['seconds'].max():.0f} s", flush=True)
