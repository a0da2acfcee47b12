"""Batches of fits of 200 units, each saved, against loops; and on a GPU, against its host's CPU.

Usage: python -m benchmarks.batch_speed [FITS]
       python -m benchmarks.batch_speed gpu [FITS]

Each is timed in a fresh process, so with its imports and compilation. The loop over fresh
processes is timed on a few fits and scaled up.
"""

import resource
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks.device_speed import run_module
from hullfit.data.technologies import TECHNOLOGIES

FRESH_PROCESSES = 4


def models(first, count):
    for seed, technology in zip(range(first, first + count), cycle(TECHNOLOGIES)):
        slacks = {"own_slack": 0.1, "shared_slack": 0.2} if seed % 2 else {}
        yield str(seed), hf.StochasticHull(hf.simulate(technology, seed=seed, **slacks).data)


def loop(first, count, folder):
    for name, model in models(first, count):
        model.fit(progress=False).save(Path(folder, f"{name}.nc"))


def batch(first, count, folder):
    summary = hf.fit_many(dict(models(first, count)), folder, progress=False)
    summary.to_csv(Path(folder, "summary.csv"))


def run(job, first, count, two_cpu_cores=False):
    """Return a fresh job's seconds, its largest process's peak gigabytes, and any summary."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        peak = float(run_module([__spec__.name, job.__name__, first, count, folder], two_cpu_cores))
        seconds, summary = time.perf_counter() - start, Path(folder, "summary.csv")
        return seconds, peak, pd.read_csv(summary) if summary.exists() else None


def against_loops(count=200):
    fresh = np.mean([run(loop, first, 1)[0] for first in range(FRESH_PROCESSES)]) * count
    looped, few = run(loop, 0, count)[0], run(batch, 0, count // 8)[1]
    seconds, peak, summary = run(batch, 0, count)
    print(summary[["status", "sampler"]].value_counts().to_dict())
    print(f"batch {seconds:.0f} s; {peak:.2f} GB, against {few:.2f} GB for an eighth of the fits")
    print(f"loop in one process {looped:.0f} s, {looped / seconds:.2f} times as long")
    print(f"loop over fresh processes {fresh:.0f} s, {fresh / seconds:.1f} times as long")


def gpu(count=1000):
    (slow, _, on_cpu), (fast, _, on_gpu) = run(batch, 0, count, True), run(batch, 0, count)
    gap = (on_gpu["mean_inefficiency"] - on_cpu["mean_inefficiency"]).abs()
    print(on_gpu[["status", "sampler"]].value_counts(dropna=False).to_dict())
    print(f"two cores {slow:.0f} s; default device {fast:.0f} s; ratio {slow / fast:.1f}")
    print(f"mean inefficiency differs by {gap.mean():.4f} on average, and {gap.max():.4f} at most")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["loop" | "batch" as job, first, count, folder]:
            globals()[job](int(first), int(count), folder)
            whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
            print(max(resource.getrusage(who).ru_maxrss for who in whose) / 1e6)
        case ["gpu", *count]:
            gpu(*map(int, count))
        case count:
            against_loops(*map(int, count))
