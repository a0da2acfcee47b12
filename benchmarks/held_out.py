"""Root mean square distance of held-out units on real data, beside least-squares frontiers."""

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.optimize import lsq_linear

import hullfit as hf
from benchmarks import real_data
from hullfit.data.periods import unit_codes
from hullfit.gof.folds import draw_folds
from hullfit.models.translog import quadratic_terms
from hullfit.studies.rivals import signed_logs

NAMES = (*real_data.NAMES, "bank_panel", "oecd", "forestry")
FOLDS = 4


def least_squares(logs, training):
    places = (logs - logs.mean(axis=0)) @ null_space(np.ones((1, logs.shape[1])))
    along, linear = logs.mean(axis=1), np.column_stack([np.ones(len(logs)), places])
    for terms in (linear, quadratic_terms(places)):
        yield along - terms @ np.linalg.lstsq(terms[training], along[training])[0]
    # A heavy last row makes the shares, none of them negative, sum to one.
    centred = logs - logs[training].mean(axis=0)
    rows = np.vstack([centred[training], np.full(logs.shape[1], 1e4)])
    yield centred @ lsq_linear(rows, np.append(np.zeros(training.sum()), 1e4), (0, np.inf)).x


def hull(data, training):
    fit = hf.StochasticHull(data.rows(training), panel=False).fit(progress=False)
    distance = fit.distance(data).to_numpy()
    return distance - distance[training].mean()


def measure(name):
    """Deal whole units into folds; small samples three times over. Logs leave out zeros."""
    data = real_data.load(name)
    data = data.rows((data.quantities > 0).all(axis=1).to_numpy())
    logs, squares = signed_logs(data), []
    for seed in range(3 if len(data) < 200 else 1):
        for training, held_out in draw_folds(unit_codes(data), FOLDS, seed):
            found = np.column_stack([*least_squares(logs, training), hull(data, training)])
            squares.append(found[held_out] ** 2)
    errors = np.sqrt(np.concatenate(squares).mean(axis=0))
    return [*errors, errors[3] / errors[:2].min()]


if __name__ == "__main__":
    columns = ["Cobb-Douglas", "translog", "monotone Cobb-Douglas", "hull", "ratio"]
    print(pd.DataFrame(map(measure, NAMES), NAMES, columns).round(4).to_string())
