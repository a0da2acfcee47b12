"""Mean efficiency under each orientation with constant returns, where they share one frontier.

Usage: python -m benchmarks.orientation_agreement [SAMPLES]
"""

import sys
from itertools import cycle

import pandas as pd

import hullfit as hf
from benchmarks import real_data
from benchmarks.parallel import map_in_processes
from benchmarks.standard_accuracy import FIRST_SEED
from benchmarks.standard_designs import (
    CROSS_SECTION,
    SLACK_SAMPLERS,
    Cell,
    draw_sample,
    get_mean_efficiency,
)

ORIENTATIONS = ("input", "output", "both")


def measure_orientations(data):
    models = {
        x: hf.StochasticHull(data, rts="crs", orientation=x, panel=False) for x in ORIENTATIONS
    }
    means = {
        x: model.fit(progress=False).efficiency("output").mean() for x, model in models.items()
    }
    return means | {"range": max(means.values()) - min(means.values())}


def measure_sample(distribution, index):
    cell = Cell("output", distribution, CROSS_SECTION, 300)
    sample = draw_sample(cell, get_mean_efficiency(index), FIRST_SEED + index, returns_to_scale=1.0)
    return {"truth": sample.efficiency.mean()} | measure_orientations(sample.data)


if __name__ == "__main__":
    jobs = zip(cycle(SLACK_SAMPLERS), range(int(sys.argv[1]) if sys.argv[1:] else 21))
    records = pd.DataFrame(map_in_processes(measure_sample, jobs))
    print(records.agg(["mean", "min", "max"]).round(3))
    print(
        "rice, pooled", pd.Series(measure_orientations(real_data.load("rice"))).round(3).to_dict()
    )
