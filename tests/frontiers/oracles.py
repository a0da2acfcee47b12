"""Each measure as a textbook states it, through cvxpy; and radial scores in exact fractions."""

from fractions import Fraction
from itertools import combinations

import cvxpy as cp
import numpy as np


def envelope(data, rts, x, y):
    """Return the constraints that make (x, y) attainable."""
    weights = (
        cp.Variable(len(data), boolean=True)
        if rts == "fdh"
        else cp.Variable(len(data), nonneg=True)
    )
    total = cp.sum(weights)
    scale = {"crs": [], "nirs": [total <= 1], "ndrs": [total >= 1]}.get(rts, [total == 1])
    return [
        data.inputs.to_numpy().T @ weights <= x,
        data.outputs.to_numpy().T @ weights >= y,
        *scale,
    ]


def maximum(objective, constraints):
    problem = cp.Problem(cp.Maximize(objective), constraints)
    problem.solve(cp.HIGHS, mip_rel_gap=0)
    return problem.value if problem.status == cp.OPTIMAL else np.nan


def rows(data):
    return zip(data.inputs.to_numpy(), data.outputs.to_numpy(), strict=True)


def exact_input_score(data, unit):
    """Try every basis of the VRS programme, whose columns are θ, the peers and the slacks."""
    points = [[*map(Fraction, row * data.signs), Fraction(1)] for row in data.quantities.to_numpy()]
    size, inputs = len(points[0]), data.inputs.shape[1]
    theta = [-value * (row < inputs) for row, value in enumerate(points[unit])]
    rhs = [value * (row >= inputs) for row, value in enumerate(points[unit])]
    slacks = [[Fraction(row == k) for row in range(size)] for k in range(size - 1)]
    solutions = (_solve([theta, *basis], rhs) for basis in combinations(points + slacks, size - 1))
    return float(min(values[0] for values in solutions if values and min(values) >= 0))


def _solve(columns, rhs):
    table = [list(row) for row in zip(*columns, rhs, strict=True)]
    for k in range(len(rhs)):
        table[k:] = sorted(table[k:], key=lambda row: row[k] == 0)
        if table[k][k] == 0:
            return None
        pivot = [value / table[k][k] for value in table[k]]
        table = [[a - row[k] * b for a, b in zip(row, pivot, strict=True)] for row in table]
        table[k] = pivot
    return [row[-1] for row in table]
