"""Coverage and level of default fits where error is spread over all variables.

Usage: python -m benchmarks.interval_coverage [SAMPLES]
"""

import sys
from itertools import product

import pandas as pd

import hullfit as hf
from benchmarks.effect_coverage import FIRST_SEED, covers
from benchmarks.parallel import map_in_processes
from benchmarks.standard_accuracy import fit_quietly
from hullfit.data.technologies import TECHNOLOGIES

# Units, inputs and outputs; own and shared slack.
SIZES = ((200, 3, 2), (400, 5, 5))
SLACKS = ((0.25, 0.0), (0.1, 0.2))
NOISES = (0.08, 0.15)
DESIGN_KEYS = ["units", "inputs", "outputs", "own_slack", "shared_slack", "noise"]


def measure_sample(size, slacks, noise, index):
    design = dict(zip(DESIGN_KEYS, (*size, *slacks, noise), strict=True))
    technology = list(TECHNOLOGIES)[index % len(TECHNOLOGIES)]
    sample = hf.simulate(technology, seed=FIRST_SEED + index, **design)
    table, truth = fit_quietly(hf.StochasticHull(sample.data)).table, sample.truth["inefficiency"]
    return design | {
        "coverage": covers(table, truth, "inefficiency_").mean(),
        "over_truth": table["inefficiency"].mean() / truth.mean(),
        "correlation": table["inefficiency"].corr(truth),
    }


if __name__ == "__main__":
    indices = range(int(sys.argv[1]) if sys.argv[1:] else len(TECHNOLOGIES))
    records = pd.DataFrame(
        map_in_processes(measure_sample, product(SIZES, SLACKS, NOISES, indices))
    )
    print(records.groupby(DESIGN_KEYS).mean().round(2).to_string())
