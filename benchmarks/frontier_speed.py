"""Deterministic measures through the public calls, against warm HiGHS in the same run.

Name parts to run only those: scores, measures, first, million.
"""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks import highs_baseline as highs
from benchmarks import real_data

# Beyond this the baseline is timed on the first units, and scaled up.
MOST_BASELINE_UNITS = 2500


def cobb_douglas(units, inputs, outputs, seed=0):
    """Sizes span three orders of magnitude, returns to scale are 0.9, and prices vary by unit."""
    rng = np.random.default_rng(seed)
    x = 10 ** rng.uniform(0, 3, (units, 1)) * rng.lognormal(0, 0.5, (units, inputs))
    level = np.exp(0.9 * np.log(x).mean(axis=1) - np.abs(rng.normal(0, 0.3, units)))
    mix = rng.lognormal(0, 0.5, (units, outputs))
    y = level[:, None] * mix / np.linalg.norm(mix, axis=1, keepdims=True)
    prices = rng.lognormal(0, 0.2, (units, inputs + outputs)) * np.repeat([1, 4], [inputs, outputs])
    names = [real_data.numbered(*part) for part in zip("xywp", (inputs, outputs) * 2, strict=True)]
    frame = pd.DataFrame(np.hstack([x, y, prices]), columns=np.concatenate(names).tolist())
    return hf.Data(frame, names[0], names[1], input_prices=names[2], output_prices=names[3])


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def baseline_seconds(baseline, data):
    units = np.arange(min(len(data), MOST_BASELINE_UNITS))
    seconds, values = timed(baseline, data.inputs.to_numpy(), data.outputs.to_numpy(), units)
    return seconds * len(data) / len(units), values


def side_by_side(data, ours, baseline):
    found = ours(data).to_numpy()
    seconds = np.median([timed(ours, data)[0] for _ in range(5)])
    theirs, expected = baseline_seconds(baseline, data)
    gaps = np.abs(found[: len(expected)] - expected) / np.maximum(np.abs(expected), 1)
    return {
        "hullfit": seconds,
        "baseline": theirs,
        "ratio": theirs / seconds,
        "gap": np.nanmax(gaps),
    }


def score(data, **options):
    return hf.dea(data, progress=False, **options).table["score"]


def scores():
    sizes = ((70, 5, 3), (500, 3, 2), (1500, 5, 5), (2397, 5, 5), (10_000, 3, 2), (100_000, 3, 2))
    sets = {str(size): cobb_douglas(*size) for size in sizes}
    if real_data.FOLDER.is_dir():
        sets["dairy"] = real_data.load("dairy")
    return {name: side_by_side(data, score, highs.scores) for name, data in sets.items()}


def measures():
    data = cobb_douglas(2397, 5, 5)
    prices, is_input = data.frame[list(data.columns.prices)].to_numpy(), data.signs > 0

    def slack_based(measure, column):
        return lambda d: hf.slack_based(d, measure=measure).table[column]

    def net_cost(moving, sign):
        return lambda *sample: sign * highs.net_cost(*sample, prices, moving)

    pairs = {
        "scores and slacks": (lambda d: hf.dea(d).slacks.sum(axis=1), highs.slack_sums),
        "super-efficiency": (
            lambda d: score(d, super_efficiency=True),
            lambda *sample: highs.scores(*sample, leave_out=True),
        ),
        "tone": (slack_based("tone", "efficiency"), highs.tone),
        "fukuyama-weber": (slack_based("fukuyama-weber", "inefficiency"), highs.fukuyama_weber),
        "additive": (slack_based("additive", "inefficiency"), highs.additive),
        "cost": (lambda d: hf.cost_efficiency(d).table["minimum_cost"], net_cost(is_input, 1)),
        "revenue": (
            lambda d: hf.revenue_efficiency(d).table["maximum_revenue"],
            net_cost(~is_input, -1),
        ),
        "profit": (
            lambda d: hf.profit_efficiency(d).table["maximum_profit"],
            net_cost(np.ones_like(is_input), -1),
        ),
        "fdh": (lambda d: score(d, rts="fdh"), highs.free_disposal),
    }
    return {name: side_by_side(data, *pair) for name, pair in pairs.items()}


def first_call(size):
    """Time the call, with the imports and any compilation that it causes."""
    data = cobb_douglas(*size)
    seconds, found = timed(score, data)
    assert found.notna().all()
    return {
        "first call": seconds,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def whole_process(data):
    """Time a script and the command, from the start of Python to the table."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        data.quantities.to_csv(path, index=False)
        inputs, outputs = list(data.inputs), list(data.outputs)
        code = (
            f"import hullfit as hf; hf.dea(hf.Data.read({str(path)!r}, {inputs}, {outputs})).table"
        )
        roles = ["--inputs", ",".join(inputs), "--outputs", ",".join(outputs)]
        commands = {
            "script": [sys.executable, "-c", code],
            "command": [
                Path(sys.executable).with_name("hullfit"),
                "dea",
                path,
                *roles,
                "--out",
                "-",
            ],
        }
        return {
            name: timed(lambda c=command: subprocess.run(c, check=True, capture_output=True))[0]
            for name, command in commands.items()
        }


def first():
    sizes = [(70, 5, 3), *((n, 3, 2) for n in (500, 1000, 2000, 3000, 5000, 10_000)), (2397, 5, 5)]
    return {
        str(size): in_fresh_process(first_call, size)
        | {"baseline": baseline_seconds(highs.scores, cobb_douglas(*size))[0]}
        | whole_process(cobb_douglas(*size))
        for size in sizes
    }


def million():
    return {"(1000000, 3, 2)": in_fresh_process(first_call, (1_000_000, 3, 2))}


if __name__ == "__main__":
    for part in (scores, measures, first, million):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(pd.DataFrame(part()).T.to_string(float_format="{:.3g}".format), flush=True)
