"""Time and peak memory of fits with determinants, each in a fresh process."""

import multiprocessing
import resource
import sys
import time

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks import real_data


def paper_sized():
    effects = np.zeros((10, 9))
    effects[0, 0], effects[6, 1], effects[:, 2], effects[3, 3] = 0.17, -0.12, 0.03, 0.1
    return hf.simulate_determinants(effects, units=2397, inputs=5, outputs=5, seed=100).data


def measure(name):
    start = time.perf_counter()
    if name == "paper":
        data, slacks = paper_sized(), hf.NeuralSlacks(neurons=2)
    else:
        data, slacks = real_data.load(name, context=real_data.CONTEXTS[name]), hf.NeuralSlacks()
    fit = hf.StochasticHull(data, slacks=slacks).fit(progress=False)
    print(fit, fit.neurons, sep="\n", file=sys.stderr)
    return {
        "shape": (*data.quantities.shape, data.context.shape[1]),
        "converged": fit.converged,
        "sampler": fit.sampler,
        "neurons": fit.model.neurons,
        "gradients": fit.idata.sample_stats["n_steps"].sum().item(),
        "seconds": time.perf_counter() - start,
        "peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


if __name__ == "__main__":
    names = sys.argv[1:] or [*real_data.CONTEXTS, "paper"]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print(pd.DataFrame(pool.map(measure, names, chunksize=1), names).round(2).to_string())
