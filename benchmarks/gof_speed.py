"""Seconds for each analysis of a fit to 2,397 units with ten variables, as first calls in order."""

import time

import hullfit as hf
from benchmarks.hull_speed import load


def timed(name, job):
    start = time.perf_counter()
    found = job()
    print(f"{name:32}{time.perf_counter() - start:6.1f}", flush=True)
    return found


if __name__ == "__main__":
    data = load("kinked")
    fit = timed("fit", lambda: hf.StochasticHull(data).fit(progress=False))
    timed("peers for 200 draws", lambda: fit.peers)
    timed("marginal likelihood", lambda: hf.marginal_likelihood(fit))
    timed("Bayes factor against none", lambda: fit.log_bayes_factor)
    sensitivity = timed("prior sensitivity", lambda: hf.prior_sensitivity(fit, progress=False))
    timed("goodness of fit", lambda: hf.goodness_of_fit(fit).summary)
    timed("diagnostics", lambda: repr(hf.diagnose(fit)))
    table = timed(
        "both baselines' Bayes factors", lambda: hf.compare({"hull": fit}, folds=0, progress=False)
    )
    timed("fit again, with another seed", lambda: fit.model.variant().fit(1, progress=False))
    print(sensitivity, table.to_string(), sep="\n")
