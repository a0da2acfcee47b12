"""Users' cvxpy constraints on shadow prices, as coefficients for the batched simplex."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from hullfit.data.options import require_choice
from hullfit.frontiers.study import Study
from hullfit.frontiers.technology import Restrictions

type Constraints = Callable[[Mapping[str, Any], Mapping[str, Any]], Iterable[Any]]


class _ByName(dict[str, Any]):
    def __missing__(self, name: str) -> None:
        require_choice("variable", name, self)


def read_constraints(constraints: Constraints, study: Study) -> Restrictions | None:
    """Call `constraints(prices, values)` once. A value is a price times the unit's quantity."""
    import cvxpy as cp

    names, sizes = study.data.columns.variables, np.abs(study.units.points)
    if not callable(constraints):
        raise ValueError("constraints must be a function: lambda prices, values: [...].")
    symbols = cp.Variable(2 * len(names), value=np.zeros(2 * len(names)))
    prices, values = (
        _ByName({name: symbols[first + k] for k, name in enumerate(names)})
        for first in (0, len(names))
    )
    stated = constraints(prices, values)
    rows = []
    for constraint in [stated] if isinstance(stated, cp.Constraint) else stated:
        is_equality = isinstance(constraint, cp.constraints.Equality)
        is_comparison = is_equality or isinstance(constraint, cp.constraints.Inequality)
        if not (is_comparison and constraint.expr.is_affine() and _uses_only(constraint, symbols)):
            raise ValueError(
                f"Constraints must be linear in the prices and values, but one is {constraint}. "
                "Write a ratio a / b <= 2 as a <= 2 * b."
            )
        # cvxpy keeps a constraint as expr <= 0 or expr == 0.
        slopes = np.array(constraint.expr.grad[symbols].todense())
        row = np.column_stack([-slopes.T, np.ravel(constraint.expr.value, order="F")])
        rows += [*row, *(-row if is_equality else ())]
    if not rows:
        return None
    table = np.array(rows)[..., None]
    coefficients = table[:, : len(names)] + table[:, len(names) : -1] * sizes
    return Restrictions(coefficients, table[:, -1] * np.ones(sizes.shape[1]))


def _uses_only(constraint: Any, symbols: Any) -> bool:
    return [variable.id for variable in constraint.variables()] == [symbols.id]
