"""First-call and warm seconds of single jobs on JAX's default device and on two CPU cores.

Usage: python -m benchmarks.device_speed [JOB ...]

Each job runs in a fresh process for each device, and reports one statistic of its result.
"""

import json
import os
import subprocess
import sys
import time

import pandas as pd

import hullfit as hf


def fit_hull(unit_count, input_count, output_count):
    sample = hf.simulate(
        "ces", units=unit_count, inputs=input_count, outputs=output_count, shared_slack=0.2
    )
    return hf.StochasticHull(sample.data).fit(progress=False).table["inefficiency"].mean()


def score_by_dea(unit_count):
    return hf.dea(hf.simulate(units=unit_count).data, progress=False).table["score"].mean()


JOBS = {
    "hull_200": lambda: fit_hull(200, 3, 2),
    "hull_2397": lambda: fit_hull(2397, 5, 5),
    "hull_25000": lambda: fit_hull(25_000, 5, 5),
    "dea_10000": lambda: score_by_dea(10_000),
    "dea_100000": lambda: score_by_dea(100_000),
}


def time_job(name):
    record = {}
    for column in ("first_seconds", "warm_seconds"):
        start = time.perf_counter()
        record["statistic"] = float(JOBS[name]())
        record[column] = time.perf_counter() - start
    return record


def run_module(arguments, on_two_cpu_cores):
    """Return the standard output of `python -m arguments`, run in a fresh process."""
    command = [sys.executable, "-m", *map(str, arguments)]
    if not on_two_cpu_cores:
        return subprocess.check_output(command)
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    environment = os.environ | {"JAX_PLATFORMS": "cpu"}
    return subprocess.check_output(["taskset", "-c", cores, *command], env=environment)


def compare_devices(name):
    records = {
        device: json.loads(run_module([__spec__.name, "--time", name], device == "two cores"))
        for device in ("default device", "two cores")
    }
    return pd.DataFrame(records).T.rename_axis(name)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--time", name]:
            print(json.dumps(time_job(name)))
        case names:
            for name in names or JOBS:
                print(compare_devices(name).round(4).to_string(), flush=True)
