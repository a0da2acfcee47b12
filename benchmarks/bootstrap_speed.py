"""The bootstrap as a first call in a fresh process, against the same programmes in warm HiGHS.

HiGHS is timed on a few pseudo-samples and scaled up. The other measures are timed alone.
"""

import resource
from functools import partial

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks import highs_baseline
from benchmarks.frontier_speed import baseline_seconds, cobb_douglas, in_fresh_process, timed
from hullfit.frontiers.study import Study
from hullfit.robust.gauge import Gauge
from hullfit.robust.replications import Smoothed

REPLICATIONS, TIMED_IN_HIGHS = 2000, 20


def first_call(size, method):
    data = cobb_douglas(*size)
    seconds, _ = timed(lambda: hf.bootstrap(data, REPLICATIONS, method=method, progress=False))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def in_highs(size):
    data, rng = cobb_douglas(*size), np.random.default_rng(0)
    gauge = Gauge.of(Study(data, "vrs"), "input")
    smoothed, seconds = Smoothed.of(gauge, gauge.inefficiency(gauge.estimates().distance)), []
    for _ in range(TIMED_IN_HIGHS):
        factors = np.exp(np.outer(smoothed.draws([rng])[0] - smoothed.inefficiency, data.signs > 0))
        pseudo = data.with_quantities(data.quantities.to_numpy() * factors)
        seconds.append(baseline_seconds(highs_baseline.scores, pseudo)[0])
    return REPLICATIONS * np.mean(seconds)


def others(units):
    made = hf.simulate_determinants(np.full((5, 1), 0.1), units=units // 5, periods=5).data
    measures = (hf.order_m, hf.order_alpha, hf.conditional_dea, hf.screen_outliers, hf.malmquist)
    return {x.__name__: timed(partial(x, made, progress=False))[0] for x in measures}


if __name__ == "__main__":
    rows = {}
    for size in ((70, 5, 3), (250, 3, 2), (250, 5, 3), (1000, 3, 2)):
        (seconds, peak), highs = in_fresh_process(first_call, size, "smoothed"), in_highs(size)
        rows[str(size)] = {"s": seconds, "GB": peak, "HiGHS": highs, "ratio": highs / seconds}
        rows[str(size)]["default, s"] = in_fresh_process(first_call, size, "combined")[0]
    print(pd.DataFrame(rows).T.round(1).to_string())
    print(pd.DataFrame({n: in_fresh_process(others, n) for n in (250, 5000)}).round(2))
