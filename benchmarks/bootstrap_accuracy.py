"""Coverage of the bootstrap's intervals, and the size and power of its tests.

Usage: python -m benchmarks.bootstrap_accuracy [coverage] [tests]

Units lie on a known frontier, with their inputs inflated by one half-normal slack and no noise.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd

import hullfit as hf
from hullfit.frontiers import convex

SAMPLES, REPLICATIONS = 20, 250
TEST_SAMPLES, TEST_REPLICATIONS = 100, 99


def sample(technology, units, inputs, outputs, seed):
    shape = {"units": units, "inputs": inputs, "outputs": outputs, "seed": seed}
    return hf.simulate(
        technology, own_slack=0, shared_slack=0.3, noise=0, orientation="input", **shape
    )


def directional_truth(made):
    inputs, outputs = made.data.inputs.to_numpy(), made.data.outputs.to_numpy()
    distance = np.full((len(inputs), 1), 0.5)
    for step in 0.5 ** np.arange(2, 40):
        margin = made.technology.margin(inputs * (1 - distance), outputs * (1 + distance))
        distance += step * np.sign(margin)[:, None]
    return pd.Series(distance[:, 0])


def covered(made, method, **options):
    truth = np.exp(-made.truth["inefficiency"])
    if method == "directional":
        truth, options = directional_truth(made), {"direction": "individual", "orientation": "both"}
    elif method == "as in 1998":
        options |= {"method": "smoothed", "calibrate": False}
    else:
        options["method"] = method
    table = hf.bootstrap(made.data, REPLICATIONS, progress=False, **options).table
    plain, scored = table.iloc[:, 0], table["status"] == "optimal"
    return {
        "covered": truth.between(table["lower"], table["upper"])[scored].mean(),
        "scored": scored.mean(),
        "error ratio": np.sqrt(
            ((table["corrected"] - truth) ** 2).mean() / ((plain - truth) ** 2).mean()
        ),
    }


def coverage():
    designs = product(
        ("combined", "smoothed", "as in 1998", "subsampling", "directional"),
        ((1, 1), (3, 2)),
        (100, 400),
    )
    rows = {}
    for method, variables, units in designs:
        samples = (sample("ces", units, *variables, seed) for seed in range(SAMPLES))
        rows[method, variables, units] = pd.DataFrame(covered(x, method) for x in samples).mean()
    print(pd.DataFrame(rows).T.round(2).to_string(), flush=True)


def p_values(variables, seed):
    # The paper's technology has constant returns, and the CES one falling returns.
    constant, falling = (sample(name, 100, *variables, seed).data for name in ("paper", "ces"))
    is_large = falling.outputs.sum(axis=1).rank() > 50
    is_even = pd.Series(np.arange(100) % 2 == 0)
    factors = np.where(is_even.to_numpy()[:, None] & (falling.signs > 0), 1.15, 1.0)
    worse = falling.with_quantities(falling.quantities.to_numpy() * factors)
    options = {"replications": TEST_REPLICATIONS, "seed": seed, "progress": False}
    return {
        "returns, true null": hf.returns_to_scale_test(constant, **options).p_value,
        "returns of 0.8": hf.returns_to_scale_test(falling, **options).p_value,
        "random groups": hf.group_test(falling, is_even, **options).p_value,
        "groups by size": hf.group_test(falling, is_large, **options).p_value,
        "one group needs 15% more": hf.group_test(worse, is_even, **options).p_value,
    }


def tests():
    rejected = {
        variables: (
            pd.DataFrame(p_values(variables, k) for k in range(TEST_SAMPLES)) <= 0.05
        ).mean()
        for variables in ((1, 1), (3, 2))
    }
    print("Share rejected at 5%", pd.DataFrame(rejected).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    # Each job alone is too small to compile for, but together they are not.
    convex.COMPILED_FROM = 1_000_000
    for study in sys.argv[1:] or ["coverage", "tests"]:
        {"coverage": coverage, "tests": tests}[study]()
