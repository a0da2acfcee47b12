"""Time and peak memory of a default fit and its table, each case in a fresh process."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import hullfit as hf
from benchmarks import highs_baseline, real_data
from benchmarks.frontier_speed import baseline_seconds
from hullfit.data.technologies import TECHNOLOGIES

LARGE = {"units": 2397, "inputs": 5, "outputs": 5, "seed": 100}
SIMULATED = {
    "paper": LARGE,
    "kinked": LARGE,
    "ces": LARGE | {"own_slack": 0.1, "shared_slack": 0.2},
    "small": {"seed": 100},
    "large": LARGE | {"units": 25_000},
}


def load(name):
    if name not in SIMULATED:
        return real_data.load(name)
    return hf.simulate(name if name in TECHNOLOGIES else "paper", **SIMULATED[name]).data


def seconds_to_table(data, seed=0, **options):
    start = time.perf_counter()
    fit = hf.StochasticHull(data, panel=False, **options).fit(seed, progress=False)
    assert (fit.converged, fit.sampler, len(fit.table)) == (True, "fmala", len(data))
    return time.perf_counter() - start


def measure(name):
    """Time a first call, with imports and compilation, and one with another seed and prior."""
    data = load(name)
    found = {"shape": data.quantities.shape, "first_s": seconds_to_table(data)}
    found["peak_gb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    found["second_s"] = seconds_to_table(data, 1, priors={"outlier_rate": beta(1.0, 20.0)})
    if len(data) < 10_000:
        found["highs_s"] = baseline_seconds(highs_baseline.scores, data)[0]
        found["command_s"] = command_seconds(data)
    return found


def beta(*shapes):
    from numpyro.distributions import Beta

    return Beta(*shapes)


def command_seconds(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        data.quantities.to_csv(path, index=False)
        roles = ["--inputs", ",".join(data.inputs), "--outputs", ",".join(data.outputs)]
        command = [Path(sys.executable).with_name("hullfit"), "fit", path, *roles, "--out", "-"]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start


if __name__ == "__main__":
    names = sys.argv[1:] or ["schools", "dairy", *SIMULATED]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print(pd.DataFrame(pool.map(measure, names, chunksize=1), names).round(2).to_string())
