"""Coverage and error of marginal effects on simulated samples, each on a new technology.

Usage: python -m benchmarks.effect_coverage [SAMPLES [DESIGN ...]]
"""

import sys
import warnings
from itertools import cycle, product

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks.parallel import map_in_processes
from hullfit.studies.designs import Design

# The designs were tuned on seeds below 1,000.
FIRST_SEED = 1000
MIXED = ("paper", "ces", "kinked", "substitutes")
# w1 wastes x1, w2 spares y1, and w3 goes with size but does nothing.
EFFECTS = np.zeros((5, 3))
EFFECTS[0, 0], EFFECTS[3, 1] = 0.17, -0.1
CROSS_SECTION = {"units": 1000, "size_correlation": [0, 0, 0.8]}
PANEL = CROSS_SECTION | {"units": 150, "periods": 8, "technical_change": 0.01}
BOTH = {"exogenous_mix": ["w1", "w2"], "exogenous_size": ["w1", "w2"]}
IDLE_SLACKS = ((0.25, 0.0), (0.1, 0.2), (0.0, 0.2))
DESIGNS = {
    "declared": (CROSS_SECTION, BOTH, MIXED),
    "default": (CROSS_SECTION, {}, MIXED[1:]),
    "cobb_douglas": (CROSS_SECTION, {}, MIXED[:1]),
    "panel": (PANEL, {}, MIXED),
}


def covers(table, truth, prefix=""):
    return (table[f"{prefix}lower"] <= truth) & (truth <= table[f"{prefix}upper"])


def briefly(model, seed):
    """Keep a hundred draws a chain, which fix a 90% interval well enough but never converge."""
    with warnings.catch_warnings(action="ignore", category=hf.ConvergenceWarning):
        return model.fit(seed, draws=100, max_steps=10_000, progress=False)


def measure_idle(own_slack, shared_slack, determinant_count, seed):
    """Give determinants without any effect to half-normal slacks, and fit with and without them."""
    sample = hf.simulate(units=340, own_slack=own_slack, shared_slack=shared_slack, seed=seed)
    frame, names = sample.data.frame, [f"w{k}" for k in range(determinant_count)]
    frame[names] = np.random.default_rng([seed, 1]).normal(size=(len(frame), len(names)))
    data = hf.Data(frame, sample.data.inputs, sample.data.outputs, context=names)
    table, plain = (
        briefly(hf.StochasticHull(data, slacks=slacks), seed).table
        for slacks in (hf.NeuralSlacks(neurons=1), None)
    )
    truth, level = sample.truth["inefficiency"], table["inefficiency"].mean()
    return {
        "design": f"own {own_slack}, shared {shared_slack}",
        "over_plain_fit": level / plain["inefficiency"].mean(),
        "over_truth": level / truth.mean(),
        "units_covered": covers(table, truth, "inefficiency_").mean(),
    }


def measure_table_7(kind, seed):
    """Cycle through the paper's numbers of variables, at 200 units."""
    designs = hf.monte_carlo_designs("table 7").query("units == 200 and determinants == @kind")
    sample = Design(**designs.to_dict("records")[seed % len(designs)]).sample(0, seed)
    slacks = hf.NeuralSlacks(neurons=1, random_effects=kind == "stochastic")
    table = briefly(hf.StochasticHull(sample.data, slacks=slacks), seed).table
    truth = sample.truth["inefficiency"]
    return {
        "design": kind,
        "correlation": table["inefficiency"].corr(truth),
        "over_truth": table["inefficiency"].mean() / truth.mean(),
        "units_covered": covers(table, truth, "inefficiency_").mean(),
    }


def measure(design, technology, seed):
    shape, options, _ = DESIGNS[design]
    sample = hf.simulate_determinants(EFFECTS, technology, seed=seed, **shape)
    model = hf.StochasticHull(sample.data, slacks=hf.NeuralSlacks(neurons=1, **options))
    fit = briefly(model, seed)
    effects = fit.marginal_effects
    covered, error = covers(effects, sample.effects), effects["mean"] - sample.effects
    single = effects.index.get_level_values("variable") != "overall"
    real, active = sample.effects != 0, effects.index.get_level_values("determinant") != "w3"
    sizes = effects["mean"][single & active].abs().groupby(level="determinant").idxmax()
    found = {
        "design": design,
        "overall_covered": covered[~single & active].mean(),
        "overall_z_squared": ((error / effects["sd"])[~single & active] ** 2).mean(),
        "size_called_significant": not covered["overall", "w3"],
        "size_z_squared": effects["z"]["overall", "w3"] ** 2,
        "variables_covered": covered[single].mean(),
        "declared_covered": covered[single & active].mean(),
        "carriers_covered": covered[single & real].mean(),
        "x1_covered": covered["x1", "w1"],
        "y1_covered": covered["y1", "w2"],
        "mean_absolute_error": error[single & active].abs().mean(),
        "carriers_absolute_error": error[single & real].abs().mean(),
        "right_variable": real[sizes].mean(),
        "units_covered": covers(fit.table, sample.truth["inefficiency"], "inefficiency_").mean(),
        "level_ratio": fit.table["inefficiency"].mean() / sample.truth["inefficiency"].mean(),
    }
    if "periods" in shape:
        change = covers(fit.technical_change, shape["technical_change"], "change_")
        found["technical_change_covered"] = change.mean()
    return found


def report(name, sample_count, first_seed=FIRST_SEED):
    seeds = range(first_seed, first_seed + sample_count)
    if name == "idle":
        function = measure_idle
        jobs = [(*design, 1 + 4 * (seed % 2), seed) for design in IDLE_SLACKS for seed in seeds]
    elif name == "table7":
        function = measure_table_7
        jobs = list(product(("deterministic", "stochastic"), seeds))
    else:
        function = measure
        jobs = [(name, *job) for job in zip(cycle(DESIGNS[name][2]), seeds)]
    runs = pd.DataFrame(map_in_processes(function, jobs)).set_index("design").astype(float)
    statistics = runs.groupby("design").agg(["mean", "sem", "min", "max"]).stack(0)
    print(f"{name}, {sample_count} samples", statistics.round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    for name in sys.argv[2:] or [*DESIGNS, "idle", "table7"]:
        report(name, int(sys.argv[1]) if sys.argv[1:] else 20)
