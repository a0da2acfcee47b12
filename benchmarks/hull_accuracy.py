"""The Monte Carlo studies behind docs/accuracy.md.

Usage: python -m benchmarks.hull_accuracy [technologies] [stoned] [table6] [table7]
"""

import sys

import numpy as np

import hullfit as hf

# The estimator was tuned on other seeds, and nothing in it was made for these technologies.
UNSEEN = ["joint", "facets"]
GRID = hf.monte_carlo_designs()


def show(table):
    print(table.round(3).to_string(), "", sep="\n", flush=True)


def ratios(study, *keys):
    logs = np.log(study.error_ratios)
    for key in keys:
        show(np.exp(logs.groupby(key, sort=False).mean()))


def technologies():
    study = hf.monte_carlo(GRID, 1, progress=False)
    print(study, end="\n\n")
    ratios(study, "technology", ["units", "inputs"], ["own_slack", "noise"])
    show(np.exp(np.log(study.error_ratios.query("technology in @UNSEEN")).mean()))
    show(study.error_ratios.max(axis=1).nlargest(8))
    hull = study.runs.query("estimator == 'hull'")
    for measure in ("coverage", "bias"):
        show(hull.pivot_table(measure, ["own_slack", "noise"], ["units", "inputs"], margins=True))


def stoned():
    designs = GRID.query("units <= 400").groupby(["technology", "units", "inputs"], sort=False)
    study = hf.monte_carlo(designs.sample(random_state=0), 1, ["hull", "stoned"], progress=False)
    print(study, end="\n\n")
    ratios(study, ["units", "inputs"])


def table6():
    designs = hf.monte_carlo_designs("table 6")
    designs = designs.query("units in (50, 400, 2000) and noise in (0.05, 0.15, 0.5)")
    study = hf.monte_carlo(designs, 4, ["hull"], progress=False)
    show(study.table.droplevel([0, 2, 3, 4, 5, 7]))


def table7():
    designs = hf.monte_carlo_designs("table 7").query("units == 200 and inputs == 3 == outputs + 1")
    study = hf.monte_carlo(designs, 2, ["hull", "translog"], progress=False)
    show(study.table.droplevel(list(range(7))))


if __name__ == "__main__":
    studies = {x.__name__: x for x in (technologies, stoned, table6, table7)}
    for name in sys.argv[1:] or studies:
        studies[name]()
