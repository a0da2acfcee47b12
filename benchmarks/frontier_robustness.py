"""How many programmes need cvxpy, and how many units end with no certified answer."""

import warnings
from collections import Counter
from itertools import product
from unittest import mock

import pandas as pd

import hullfit as hf
from benchmarks.awkward_data import KINDS, awkward
from hullfit.frontiers.engine import fallback

SEEDS = range(100, 120)


def results(data, rts):
    prices, inputs = 1 / data.quantities.mean().to_numpy(), data.inputs.shape[1]
    yield hf.dea(data, "input", rts)
    yield hf.dea(data, "output", rts)
    yield hf.dea(data, rts=rts, super_efficiency=True)
    yield hf.directional(data, "mean", "both", rts)
    yield hf.slack_based(data, rts)
    yield hf.slack_based(data, rts, measure="additive")
    yield hf.profit_efficiency(
        data, rts=rts, input_prices=prices[:inputs], output_prices=prices[inputs:]
    )


def count(kind):
    counts = Counter()
    with mock.patch.object(fallback, "claim_by_cvxpy", wraps=fallback.claim_by_cvxpy) as cvxpy:
        for seed, rts in product(SEEDS, ("crs", "vrs", "nirs", "ndrs")):
            for result in results(awkward(kind, seed, 80, 2 + seed % 2, 2 + seed % 2), rts):
                status, lacks_target = result.table["status"], result.targets.isna().any(axis=1)
                counts["units"] += len(status)
                counts["no score"] += (status == "failed").sum()
                counts["no target"] += (lacks_target & (status == "optimal")).sum()
    return {**counts, "sent to cvxpy": cvxpy.call_count}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Some units have no maximum profit")
    print(pd.DataFrame(map(count, KINDS), KINDS))
