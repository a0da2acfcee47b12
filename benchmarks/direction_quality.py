"""The paper's two examples over many seeds, and chosen bandwidths against a fine grid."""

from itertools import product

import numpy as np
import pandas as pd

import hullfit as hf

KERNELS = {
    "quartic": lambda u: np.maximum(1 - u**2, 0) ** 2,
    "epanechnikov": lambda u: np.maximum(1 - u**2, 0),
    "gaussian": lambda u: np.exp(-(u**2) / 2),
}


def direct_fit(contexts, angles, bandwidths, kernel="quartic", leave_out=False):
    """Apply (B.9) and (B.10) with the whole kernel matrix; with no neighbours, take the mean."""
    factors = (
        KERNELS[kernel]((w - w[:, None]) / h) for w, h in zip(contexts.T, bandwidths, strict=True)
    )
    weights = np.prod(list(factors), axis=0) + 1e-14
    if leave_out:
        np.fill_diagonal(weights, 0)
    return np.arctan2(weights @ np.sin(angles), weights @ np.cos(angles))


def direct_risk(contexts, angles, bandwidths, kernel="quartic"):
    return np.mean(1 - np.cos(angles - direct_fit(contexts, angles, bandwidths, kernel, True)))


def grid_minimum(contexts, angles, kernel="quartic", size=60):
    """Search from 0.02 to 2 times each variable's range."""
    grids = np.geomspace(0.02, 2, size) * np.ptp(contexts, axis=0)[:, None]
    return min(direct_risk(contexts, angles, pair, kernel) for pair in product(*grids))


def recovery(example, seed):
    sample = hf.simulate_mixes(example, seed=seed)
    fit = hf.Local().fit(sample.data)
    fitted, ranges = fit.fitted["y1"], np.ptp(sample.data.context.to_numpy(), axis=0)
    return {
        "r_squared": fit.quality.loc["y1", "r_squared"],
        "error": np.sqrt(np.mean((fitted - sample.truth["expected_angle"]) ** 2)),
        "from egalitarian": np.sqrt(np.mean((fitted - fit.angles["y1"].mean()) ** 2)),
        "egalitarian": float(fit.irrelevant.all(axis=None)),
        **(fit.bandwidths.loc["y1"] / ranges).clip(upper=99).add_suffix(" over range"),
        **fit.irrelevant.loc["y1"].astype(float).add_suffix(" irrelevant"),
    }


def excess_over_grid(data):
    fit = hf.Local(cautious=False).fit(data)
    contexts = data.context.to_numpy()
    return [
        direct_risk(contexts, angles.to_numpy(), fit.bandwidths.loc[name])
        / grid_minimum(contexts, angles.to_numpy())
        - 1
        for name, angles in fit.angles.items()
    ]


if __name__ == "__main__":
    for example in (1, 2):
        runs = pd.DataFrame(recovery(example, seed) for seed in range(100, 300))
        print(f"Example {example}", runs.agg(["median", "mean"]).round(3).to_string(), sep="\n")
        samples = (hf.simulate_mixes(example, seed=seed).data for seed in range(100, 130))
        excess = np.concatenate([excess_over_grid(data) for data in samples])
        print(f"Worse than the grid in {(excess > 0).sum()} of 30, by at most {excess.max():.2%}")
