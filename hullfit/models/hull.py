"""A convex technology {q : Σ γₖ Hₖ(q) ≥ 0}, and distances to its frontier."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from numpyro.distributions import HalfNormal, Normal

from hullfit.data.arrays import Floats, Indices
from hullfit.execution import device, in_threads
from hullfit.models.axes import Axes
from hullfit.models.pieces import Pieces
from hullfit.models.pooled_pieces import PooledPieces
from hullfit.models.priors import Parameter, Parameters
from hullfit.splitting import padded_ranges

HULL_PARAMETERS = {
    # Every weight is one at the pilot. At this scale the prior neither draws the free weights
    # towards the pinned one nor pushes them away from it.
    "weights": Parameter(
        HalfNormal(1.0),
        "weight of each group of pieces, relative to the first's",
        lower=0,
        dimensions=("piece",),
        may_vanish=False,
    ),
    "shift": Parameter(Normal(0.0, 0.25), "outward move of the average frontier from the pilot"),
}
# Each draw gets a uniform number under this name, which picks the piece that is its frontier.
LOT = "lot"

_POINTS_AT_ONCE = 128
# No frontier is sought beyond a factor of exp(20), or half a billion.
_FARTHEST = 20.0
# A move along one side may miss a single piece altogether.
_FARTHEST_PIECE = 1.0
_TOLERANCE = 1e-9
_MAX_ITERATIONS = 80


class NewtonStep(NamedTuple):
    """A step towards the frontier for each point, in NumPy or JAX arrays.

    The rates turn the value of an input or an output into its *share*: the distance gained when it
    worsens by one in logs. The moving coordinates' shares sum to one.
    """

    distance: Any
    input_rate: Any
    output_rate: Any


def newton_step(totals: Any) -> NewtonStep:
    """Solve log(value of inputs / value of outputs) = 0 to first order, from `Axes.totals`."""
    inputs, outputs, moving_inputs, moving_outputs = totals
    slope = moving_inputs / inputs + moving_outputs / outputs
    gap = totals.__array_namespace__().log(inputs / outputs)
    return NewtonStep(gap / slope, 1 / (inputs * slope), 1 / (outputs * slope))


def group_weights(weights: Any) -> Any:
    """Return every group's weight. Only ratios matter, so the first is pinned at one."""
    xp = weights.__array_namespace__()
    return xp.concatenate([xp.ones(1), weights])


class HullTerms(NamedTuple):
    """Each group's part of `Axes.totals` at some points on the pilot: totals × points × groups.

    Other layouts make XLA copy the array at every step. `piece_steps` is points × pieces of steps
    from the pilot to single pieces, or None if those are not technologies.
    """

    totals: Floats
    piece_steps: Floats | None

    def step(self, parameters: Parameters) -> Any:
        """Take one Newton step from the pilot towards the reweighted hull."""
        towards = newton_step(self.totals @ group_weights(parameters["weights"])).distance
        return towards + parameters["shift"]

    def doubt(self, parameters: Parameters) -> Any:
        """Return the further step to the piece that a draw's lot picks."""
        if self.piece_steps is None:
            return 0.0
        steps = self.piece_steps[:, _picked(parameters, self.piece_steps.shape[1])]
        return steps + parameters["shift"] - self.step(parameters)

    def take(self, rows: Indices) -> "HullTerms":
        """Select some observations."""
        steps = None if self.piece_steps is None else self.piece_steps[rows]
        return HullTerms(self.totals[:, rows], steps)


class Hull(NamedTuple):
    """A weighted sum of pieces. Pieces in one group share a free weight in the Bayesian model.

    `blur` is the variance of each variable's own error that the pieces were corrected for.
    """

    axes: Axes
    pieces: Pieces | PooledPieces
    weights: Floats
    groups: Indices
    blur: Floats

    @property
    def group_count(self) -> int:
        """The number of groups."""
        return int(self.groups.max()) + 1

    @property
    def coordinates(self) -> dict[str, Any]:
        """The labels of the parameters' dimension."""
        return {"piece": np.arange(1, self.group_count)}

    @property
    def guess(self) -> Parameters:
        """The parameters that give this hull."""
        return {"weights": np.ones(self.group_count - 1), "shift": np.zeros(())}

    def drawn(self, parameters: Parameters) -> Self:
        """Multiply each group's weights or, given a lot, keep the one piece that it picks."""
        weights = self.weights * group_weights(parameters["weights"])[self.groups]
        hull = self._replace(axes=self.axes.beyond(parameters["shift"]), weights=weights)
        if LOT not in parameters or not isinstance(self.pieces, Pieces):
            return hull
        index = [_picked(parameters, len(weights))]
        piece = Pieces._make(part[index] for part in self.pieces)
        return hull._replace(pieces=piece, weights=np.ones(1), groups=np.zeros(1, int))

    def values(self, points: Floats) -> Floats:
        """Return the coordinates' values at their shadow prices: points × coordinates."""
        return self._reduced(points, lambda values: np.tensordot(self.weights, values, 1).T)

    def shares(self, frontier: Floats) -> Floats:
        """Return the value shares at points on the frontier: points × coordinates."""
        values = self.values(frontier)
        step = newton_step(self.axes.totals @ values.T)
        rates = np.where(self.axes.signs > 0, step.input_rate[:, None], step.output_rate[:, None])
        return values * rates

    def terms(self, frontier: Floats) -> HullTerms:
        """Return what the model needs of points on this hull."""
        totals = self._reduced(frontier, lambda values: (self.axes.totals @ values).T)
        totals = totals.swapaxes(0, 1)
        members = np.eye(self.group_count)[self.groups] * self.weights[:, None]
        if isinstance(self.pieces, PooledPieces):
            return HullTerms(totals @ members, None)
        with np.errstate(all="ignore"):
            steps = np.nan_to_num(newton_step(totals).distance)
        return HullTerms(totals @ members, np.clip(steps, -_FARTHEST_PIECE, _FARTHEST_PIECE))

    def distance(self, points: Floats, tolerance: float = _TOLERANCE) -> Floats:
        """Return how far each point can move and stay in the hull.

        The distance is +inf where the move never leaves the hull, and -inf where no move enters it.
        """
        distance = np.zeros(len(points))
        low, high = np.full(len(points), -_FARTHEST), np.full(len(points), _FARTHEST)
        active = np.arange(len(points))
        for _ in range(_MAX_ITERATIONS):
            here = distance[active]
            totals = self.axes.totals @ self.values(self.axes.moved(points[active], here)).T
            inside = totals[0] >= totals[1]
            low[active[inside]], high[active[~inside]] = here[inside], here[~inside]
            with np.errstate(all="ignore"):
                ahead = here + newton_step(totals).distance
            bracketed = (low[active] <= ahead) & (ahead <= high[active])
            distance[active] = np.where(bracketed, ahead, (low[active] + high[active]) / 2)
            active = active[np.abs(distance[active] - here) > tolerance]
            if not len(active):
                break
        return np.where(np.abs(distance) < _FARTHEST - 1, distance, np.copysign(np.inf, distance))

    def _reduced(self, points: Floats, reduce: Callable[[Floats], Floats]) -> Floats:
        """Reduce pieces × coordinates × points to a row a point, in blocks of one shape."""
        if not len(points):
            return self._reduced(np.ones((1, points.shape[1])), reduce)[:0]
        blocks = in_threads(
            lambda rows: reduce(self.pieces.values(points[rows], self.axes.signs)),
            padded_ranges(len(points), device.block(_POINTS_AT_ONCE)),
        )
        return np.concatenate(blocks)[: len(points)]


def _picked(parameters: Parameters, count: int) -> Any:
    """Pick a piece with a chance in proportion to its weight. Groups are equal and in order."""
    weights = group_weights(parameters["weights"])
    ends = weights.repeat(count // len(weights)).cumsum()
    return (ends[:-1] < parameters[LOT] * ends[-1]).sum()
