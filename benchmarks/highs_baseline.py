"""The baseline: one persistent HiGHS model a measure, re-solved from its last basis for each unit.

All use variable returns to scale. Each function returns its measure for the chosen units.
"""

import highspy
import numpy as np
from scipy.sparse import csc_array

INF = highspy.kHighsInf


class Model:
    """Minimise over some leading variables and then λ. Rows: inputs, outputs, Σλ and any more."""

    def __init__(self, x, y, leading):
        self.count = leading.shape[1]
        peers = np.vstack([x.T, -y.T, np.ones(len(x))])
        peers = np.pad(peers, ((0, len(leading) - len(peers)), (0, 0)))
        matrix = csc_array(np.hstack([leading, peers]))
        rows, columns = matrix.shape
        self.highs = highspy.Highs()
        self.highs.setOptionValue("output_flag", False)
        self.highs.addRows(rows, np.zeros(rows), np.zeros(rows), 0, [], [], [])
        zeros, entries = np.zeros(columns), (matrix.indptr[:-1], matrix.indices, matrix.data)
        self.highs.addCols(columns, zeros, zeros, zeros + INF, matrix.nnz, *entries)

    def set_column(self, column, entries):
        for row, entry in enumerate(entries):
            self.highs.changeCoeff(row, column, entry)

    def minimum(self, costs, rhs, equalities):
        self.highs.changeColsCost(self.count, np.arange(self.count), costs)
        for row, value in enumerate(rhs):
            self.highs.changeRowBounds(row, value if row >= len(rhs) - equalities else -INF, value)
        self.highs.run()
        is_optimal = self.highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return self.highs.getObjectiveValue() if is_optimal else np.nan


def scores(x, y, units, leave_out=False):
    model, found = Model(x, y, np.zeros((x.shape[1] + y.shape[1] + 1, 1))), []
    for unit in units:
        model.set_column(0, -x[unit])
        if leave_out:
            model.highs.changeColBounds(1 + unit, 0, 0)
        found.append(model.minimum([1.0], [*0 * x[unit], *-y[unit], 1], 1))
        if leave_out:
            model.highs.changeColBounds(1 + unit, 0, INF)
    return np.array(found)


def weighted_slacks(x, y, units, points, weights):
    size = points.shape[1]
    model = Model(x, y, np.eye(size + 1, size))
    return -np.array(
        [model.minimum(-weights[k], [*points[k], 1], size + 1) for k in range(len(units))]
    )


def slack_sums(x, y, units):
    points = np.hstack([x[units] * scores(x, y, units)[:, None], -y[units]])
    return weighted_slacks(x, y, units, points, np.ones_like(points))


def additive(x, y, units):
    points = np.hstack([x, -y])[units]
    return weighted_slacks(x, y, units, points, np.ones_like(points))


def fukuyama_weber(x, y, units):
    weights = np.hstack([1 / (x * x.shape[1]), 1 / (y * y.shape[1])])[units] / 2
    return weighted_slacks(x, y, units, np.hstack([x, -y])[units], weights)


def tone(x, y, units):
    """Charnes and Cooper's form, in the slacks and t."""
    inputs, outputs = x.shape[1], y.shape[1]
    size = inputs + outputs
    model, found = Model(x, y, np.eye(size + 2, size + 1)), []
    for unit in units:
        model.set_column(size, [*-x[unit], *y[unit], -1, 1])
        for output in range(outputs):
            model.highs.changeCoeff(size + 1, inputs + output, 1 / (outputs * y[unit, output]))
        costs = [*-1 / (inputs * x[unit]), *[0] * outputs, 1]
        found.append(model.minimum(costs, [0] * (size + 1) + [1], size + 2))
    return np.array(found)


def net_cost(x, y, units, prices, moving):
    """Minimise the cost of the moving inputs less the revenue of the moving outputs."""
    signs = np.repeat([1.0, -1.0], [x.shape[1], y.shape[1]])
    model = Model(x, y, (np.eye(len(signs) + 1, len(signs)) * -signs)[:, moving])
    held = np.hstack([x, -y]) * ~moving
    return np.array([model.minimum((signs * prices[u])[moving], [*held[u], 1], 1) for u in units])


def free_disposal(x, y, units):
    """Plain NumPy enumeration."""
    return np.array([(x[(y >= y[u]).all(axis=1)] / x[u]).max(axis=1).min() for u in units])
