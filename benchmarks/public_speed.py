"""Seconds for every public job and subcommand, on a small sample and on a large one.

Usage: python -m benchmarks.public_speed [small] [large]

Jobs run once each, in order and in one process, so each pays for what it is the first to compile.
Commands run in fresh processes.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd

import hullfit as hf

UNITS = {"small": 45, "large": 1500}
PERIODS = 2
ROLES = {
    "inputs": ["x1", "x2", "x3", "x4"],
    "outputs": ["y1", "y2"],
    "context": ["w"],
    "unit": "unit",
    "input_prices": ["p"] * 4,
    "output_prices": ["p"] * 2,
}
COLUMNS = "--inputs x1,x2,x3,x4 --outputs y1,y2"
COMMANDS = [
    "--help",
    f"dea data.csv {COLUMNS} --out out.xlsx --report out.html",
    f"directional data.csv {COLUMNS} --context w --direction local --out out.csv",
    f"bootstrap data.csv {COLUMNS} --replications 200 --out out.csv",
    f"malmquist data.csv {COLUMNS} --unit firm --period year --out out.csv",
    f"fit data.csv {COLUMNS} --out out.csv",
    "report fit.nc --out out.html",
]


def timed(name, job, *arguments, **options):
    start = time.perf_counter()
    result = job(*arguments, **options)
    print(f"{name}: {time.perf_counter() - start:.2f}", flush=True)
    return result


def public(name, *arguments, **options):
    return timed(name, attrgetter(name)(hf), *arguments, **options)


def parts(kind, result, names):
    for name in names.split():
        timed(f"{kind}.{name}", getattr, result, name)


def files(rows):
    design = {"units": rows, "inputs": 4, "own_slack": 0.15, "shared_slack": 0.1, "seed": 2027}
    frame = public("simulate", "nested", **design).data.frame
    number, context = np.arange(rows), np.random.default_rng(0).normal(size=rows)
    frame = frame.assign(unit=number, firm=number // PERIODS, year=number % PERIODS, w=context, p=1)
    frame = frame.reset_index(drop=True)
    frame.to_parquet("data.parquet")
    frame.to_stata("data.dta")
    for suffix in ("csv", "xlsx", "tex"):
        timed(f"export {suffix}", hf.export, frame, f"data.{suffix}")
    for suffix in ("csv", "xlsx", "parquet", "dta"):
        timed(f"Data.read {suffix}", hf.Data.read, f"data.{suffix}", **ROLES)
    return frame


def deterministic(frame):
    data, quiet = public("Data", frame, **ROLES), {"progress": False}
    result = public("dea", data, **quiet)
    parts("dea", result, "peers targets scale")
    timed("dea.plot", result.plot)
    timed("dea.report", result.report, "out.html")
    timed("goodness_of_fit of DEA", hf.goodness_of_fit, result)
    for name in ("slack_based", "cost_efficiency", "revenue_efficiency", "profit_efficiency"):
        public(name, data, **quiet)
    timed("benchmark", public("directional", data, "local", **quiet).benchmark, 0)
    for name in ("compare_directions", "order_m", "order_alpha", "conditional_dea"):
        public(name, data, **quiet)
    public("screen_outliers", data, **quiet)
    public("malmquist", hf.Data(frame, **ROLES | {"unit": "firm", "period": "year"}), **quiet)
    public("bootstrap", data, replications=200, **quiet)
    public("returns_to_scale_test", data, replications=200, **quiet)
    public("group_test", data, pd.Series(data.index % 2, data.index), replications=200, **quiet)


def bayesian(frame):
    data, quiet = (
        hf.Data(frame, ROLES["inputs"], ROLES["outputs"], context="w"),
        {"progress": False},
    )
    model = public("StochasticHull", data)
    fit = timed("fit", model.fit, **quiet)
    parts("fit", fit, "table ranks value_shares idata peers")
    timed("fit.efficiency", fit.efficiency, "input")
    timed("fit.score", fit.score, data)
    timed("fit.cost_efficiency", fit.cost_efficiency, [1] * 4)
    timed("fit.save", fit.save, "fit.nc")
    public("load", "fit.nc")
    timed("prior_predictive", model.prior_predictive)
    timed("goodness_of_fit", lambda: repr(hf.goodness_of_fit(fit)))
    timed("diagnose", lambda: repr(hf.diagnose(fit)))
    public("marginal_likelihood", fit)
    public("prior_sensitivity", fit, **quiet)
    timed("fit.report", fit.report, "out.html")
    translog = timed("translog's fit", hf.TranslogFrontier(data).fit, **quiet)
    public("compare", {"hull": fit, "translog": translog}, **quiet)
    neural = hf.StochasticHull(data, slacks=hf.NeuralSlacks())
    parts("neural", timed("neural fit", neural.fit, **quiet), "table unit_effects")


def commands():
    program = Path(sys.executable).with_name("hullfit")
    for command in map(str.split, COMMANDS):
        options = {"check": True, "capture_output": True}
        timed(f"hullfit {command[0]}", subprocess.run, [program, *command], **options)


if __name__ == "__main__":
    for size in sys.argv[1:] or UNITS:
        print(f"{UNITS[size] * PERIODS:,} rows")
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            sample = files(UNITS[size] * PERIODS)
            deterministic(sample)
            bayesian(sample)
            commands()
