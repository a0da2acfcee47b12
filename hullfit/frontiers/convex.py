"""The convex hull of DEA: each measure as a batch of linear programmes."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.data.options import ReturnsToScale
from hullfit.frontiers.engine import solver
from hullfit.frontiers.engine.programmes import NOBODY, Matrix, Programmes, Solution, join, take
from hullfit.frontiers.frame import find_frame
from hullfit.frontiers.technology import Answer, Report, Restrictions, Technology, Units, attainable

# Scored units × reference units × variables from which the simplex is compiled.
COMPILED_FROM = 36_000_000
# Reference units from which it pays to find those that span the hull.
FRAME_FROM = 4000
# A unit this far inside the hull of others, relative to its size, is certainly not needed.
_WELL_INSIDE = 1e-6


class ConvexTechnology(Technology):
    """All that weighted sums of the reference units dominate, with some returns to scale.

    Variables that are not `disposable` are bad outputs. They fall only as all outputs shrink
    together, which each unit may do with its inputs unchanged (Kuosmanen 2005).
    """

    def __init__(
        self,
        reference: Floats,
        is_input: Flags,
        disposable: Flags,
        rts: ReturnsToScale,
        scored: int,
    ) -> None:
        self._count, self._is_input = reference.shape[1], is_input
        self._compiled = scored * reference.size >= COMPILED_FROM
        self._wants_frame = self._count >= FRAME_FROM and scored >= self._count / 8
        if rts.may_increase and not disposable.all():
            reference = np.hstack([reference, reference * is_input[:, None]])
        # Σλ ≤ 1 allows decreasing returns, Σλ ≥ 1 increasing ones, and Σλ = 1 both.
        self._scale_row = [1.0] if rts.may_decrease else [-1.0] if rts.may_increase else []
        is_variable = rts.may_decrease and rts.may_increase
        rows = np.append(disposable, [not is_variable] * len(self._scale_row)).astype(bool)
        self._matrix = Matrix(
            self._padded(reference, self._scale_row).T.copy(), rows, reference.shape[1]
        )
        self._typical = np.exp(_mean_log(reference, axis=1))[:, None]
        self._is_mixed = ((reference > 0).any(axis=1) & (reference < 0).any(axis=1))[:, None]

    def distance(
        self,
        units: Units,
        directions: Floats,
        report: Report = int,
        restrictions: Restrictions | None = None,
    ) -> Answer:
        """Maximise the β for which point − β direction is attainable."""
        programmes = self._towards(units, directions)
        if restrictions is not None:
            # A limit on the duals is one more column in the primal.
            limits = np.stack([self._padded(limit) for limit in restrictions.coefficients])
            programmes = programmes._replace(
                extras=np.concatenate([programmes.extras, limits]),
                extra_gains=np.concatenate([programmes.extra_gains, restrictions.floors]),
            )
        return self._answer(units, self._solve(programmes, report))

    def distance_in_samples(
        self, units: Units, directions: Floats, samples: Indices, size: int, compiled: bool
    ) -> Solution:
        """Find `distance` against one each of the samples that the reference units are a row of."""
        programmes = self._towards(units, directions)._replace(first=samples * size)
        return solver.solve(self._matrix._replace(size=size), programmes, compiled)

    def most_slack(self, units: Units, weights: Floats, report: Report = int) -> Answer:
        """Maximise the weighted sum of slacks."""
        programmes = self._programmes(units)._replace(slack_gains=self._padded(weights))
        return self._answer(units, self._solve(programmes, report))

    def cheapest(
        self, units: Units, prices: Floats, lower: Floats, upper: Floats, report: Report = int
    ) -> Answer:
        """Find the attainable point within bounds that costs least. The objective is the saving.

        From a start at the upper bounds, slacks save and extras spend. A lower bound adds a row.
        """
        start = np.where(np.isfinite(upper), upper, np.maximum(units.points, lower))
        floored = np.flatnonzero((np.isfinite(lower) & (prices > 0) & (lower < upper)).any(axis=1))
        inside = units.inside & (start == units.points).all(axis=0) & (len(floored) == 0)
        base = self._programmes(Units(start, inside, units.excluded))
        rows, added = len(base.rhs), np.zeros((len(floored), len(inside)))
        identity = np.eye(rows + len(floored))[..., None]

        is_capped = np.isfinite(lower)
        rising = np.flatnonzero(np.isinf(upper).any(axis=1))
        spending = -identity[rising] * np.isinf(upper)[rising, None]
        saving = (identity[floored] + identity[rows:]) * is_capped[floored, None]
        programmes = base._replace(
            rhs=np.vstack([base.rhs, np.where(is_capped, start - lower, 0)[floored]]),
            scales=np.vstack([base.scales, base.scales[floored]]),
            slack_gains=np.vstack([self._padded(prices * ~is_capped), added]),
            extras=np.concatenate([spending, saving]),
            extra_gains=np.vstack([-prices[rising], (prices * is_capped)[floored]]),
        )
        answer = self._answer(units._replace(points=start), self._solve(programmes, report))
        saved = answer.objective + (prices * (units.points - start)).sum(axis=0)
        return answer._replace(objective=saved)

    def _padded(self, variables: Floats, scale_row: Any = None) -> Floats:
        entries = [0.0] * len(self._scale_row) if scale_row is None else scale_row
        return np.vstack([variables, np.outer(entries, np.ones(variables.shape[1]))])

    def _programmes(self, units: Units) -> Programmes:
        """Gain nothing yet. Two idle extras give most measures one compiled shape."""
        rhs = self._padded(units.points, self._scale_row)
        sizes = np.abs(units.points)
        expected = self._typical * np.exp(
            _mean_log(sizes / self._typical * ~self._is_mixed, axis=0)
        )
        sizes = np.where(self._is_mixed | (sizes == 0), np.maximum(sizes, expected), sizes)
        scales = self._padded(sizes, np.abs(self._scale_row))
        idle = [np.zeros(shape) for shape in (rhs.shape, (2, *rhs.shape), (2, rhs.shape[1]))]
        first = np.zeros_like(units.excluded)
        return Programmes(rhs, scales, *idle, units.inside, units.excluded, first)  # type: ignore[call-arg]

    def _towards(self, units: Units, directions: Floats) -> Programmes:
        programmes, sides = self._programmes(units), np.array([[1.0], [-1.0]])
        moves, scales = self._padded(directions), programmes.scales
        # A quantity of zero is only as large as the move along the direction makes it.
        grown = moves / np.maximum((moves / scales).max(axis=0), 1e-300)
        return programmes._replace(
            scales=np.where((programmes.rhs == 0) & (grown > 0), grown, scales),
            extras=sides[..., None] * moves,
            extra_gains=programmes.extra_gains + sides,
        )

    def _solve(self, programmes: Programmes, report: Report) -> Solution:
        """Use the frame, except where a unit of it is excluded and others must take its place."""
        excludes = programmes.excluded != NOBODY
        everyone = np.arange(len(self._matrix.columns))
        if not excludes.any():
            return self._solve_among(self._frame, programmes, report)
        if excludes.all() or len(self._frame) == len(everyone):
            return self._solve_among(everyone, programmes, report)
        order = np.argsort(excludes, kind="stable")
        parts = np.split(order, [np.count_nonzero(~excludes)])
        solutions = [self._solve(take(programmes, part), report) for part in parts]
        return take(join(solutions), np.argsort(order))

    def _solve_among(
        self, peers: Indices, programmes: Programmes, report: Report = int, enough: float = math.inf
    ) -> Solution:
        added = (0, len(programmes.rhs) - len(self._matrix.disposable))
        matrix = Matrix(
            np.pad(self._matrix.columns[peers], ((0, 0), added)),
            np.pad(self._matrix.disposable, added, constant_values=True),
            len(peers),
        )
        solution = solver.solve(matrix, programmes, self._compiled, report, enough)
        found = solution.point.peers
        point = solution.point._replace(peers=np.where(found == NOBODY, NOBODY, peers[found]))
        return solution._replace(point=point)

    def _answer(self, units: Units, solution: Solution) -> Answer:
        point, variables = solution.point, len(units.points)
        composite = point.composite(self._matrix.columns)[:variables] + point.anchor * units.points
        peers = np.where(point.peers == NOBODY, NOBODY, point.peers % self._count)
        scale_price = self._scale_row @ solution.duals[variables : variables + len(self._scale_row)]
        prices = np.vstack([solution.duals[:variables], scale_price + 0 * solution.objective])
        return Answer(*solution[:2], peers, point.intensities, point.anchor, composite, prices)

    @cached_property
    def _frame(self) -> Indices:
        points = self._matrix.columns.T[: len(self._is_input)]
        if not self._wants_frame:
            return np.arange(points.shape[1])

        def is_well_inside(tested: Indices, among: Indices) -> Flags:
            directions = np.abs(points[:, tested]) * self._matrix.disposable[: len(points), None]
            programmes = self._towards(attainable(points[:, tested]), directions)
            return (
                self._solve_among(among, programmes, enough=_WELL_INSIDE).objective > _WELL_INSIDE
            )

        return find_frame(points, self._is_input, is_well_inside)


def _mean_log(values: Floats, axis: int) -> Floats:
    """Average the logs of the magnitudes that are not zero."""
    present = values != 0
    logs = np.log(np.abs(np.where(present, values, 1.0)))
    return logs.sum(axis=axis) / np.maximum(present.sum(axis=axis), 1)
