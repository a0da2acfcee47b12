"""How closely the hull, the translog and the primal form track true inefficiency."""

import time
from functools import partial
from itertools import product

import pandas as pd

import hullfit as hf

FIRST_SEED, SLACKS = 100, ((0.25, 0.0), (0.1, 0.2))
TECHNOLOGIES = ("paper", "ces", "kinked", "substitutes")
MODELS = {
    "hull": hf.StochasticHull,
    "translog": hf.TranslogFrontier,
    "primal": partial(hf.StochasticHull, form="primal"),
}


def measure(technology, slacks, seed):
    sample = hf.simulate(technology, own_slack=slacks[0], shared_slack=slacks[1], seed=seed)
    for name, model in MODELS.items():
        start = time.perf_counter()
        fit = model(sample.data).fit(progress=False)
        found, truth = fit.table["inefficiency"], sample.truth["inefficiency"]
        yield {
            "model": name,
            "correlation": found.corr(truth),
            "level_ratio": found.mean() / truth.mean(),
            "converged": fit.converged,
            "seconds": time.perf_counter() - start,
        }


if __name__ == "__main__":
    designs = enumerate(product(TECHNOLOGIES, SLACKS), FIRST_SEED)
    runs = pd.DataFrame([run for seed, design in designs for run in measure(*design, seed)])
    print(runs.groupby("model").agg(["mean", "min", "max"]).round(2).to_string())
