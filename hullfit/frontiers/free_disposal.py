"""The free disposal hull: each measure as a search for the best single peer."""

from collections.abc import Callable

import numpy as np

from hullfit.data.arrays import Floats, Indices
from hullfit.frontiers.engine.programmes import NOBODY, Status
from hullfit.frontiers.technology import Answer, Report, Restrictions, Technology, Units

# The merit of peers (variables × 1 × peers) for some units, as units × peers.
type Merit = Callable[[Indices, Floats], Floats]
# What a peer of these units must dominate to reach the merit that they already have.
type Ceilings = Callable[[Indices, Floats], Floats]

_PAIRS_AT_ONCE = 2**15
_ROUNDING = 1e-12
_SCOUTS = 32


class FreeDisposalHull(Technology):
    """All that some one reference unit dominates."""

    def __init__(self, reference: Floats) -> None:
        self._reference = np.ascontiguousarray(reference)

    def distance(
        self,
        units: Units,
        directions: Floats,
        report: Report = int,
        restrictions: Restrictions | None = None,
    ) -> Answer:
        """Maximise the β for which point − β direction is attainable."""
        if restrictions is not None:
            raise ValueError("FDH has no shadow prices to constrain. Choose a convex rts.")
        moves = directions > 0
        tops, lengths = np.where(moves, units.points, np.inf), np.where(moves, directions, 1.0)
        moving = np.flatnonzero(moves.any(axis=1))

        def merit(some: Indices, peers: Floats) -> Floats:
            least = np.full((len(some), peers.shape[-1]), np.inf)
            for row in moving:
                np.minimum(
                    least,
                    (tops[row, some, None] - peers[row]) / lengths[row, some, None],
                    out=least,
                )
            return least

        def ceilings(some: Indices, reached: Floats) -> Floats:
            points = units.points[:, some]
            steps = np.where(moves[:, some], reached * lengths[:, some], 0.0)
            return points - steps + moves[:, some] * _ROUNDING * np.abs(points)

        return self._search(units, merit, ceilings, report)

    def most_slack(self, units: Units, weights: Floats, report: Report = int) -> Answer:
        """Maximise the weighted sum of slacks."""
        merit = _weighted_slack(units.points, weights)
        return self._search(units, merit, lambda some, _: units.points[:, some], report)

    def cheapest(
        self, units: Units, prices: Floats, lower: Floats, upper: Floats, report: Report = int
    ) -> Answer:
        """Find the attainable point within bounds that costs least. The objective is the saving."""
        slack = _weighted_slack(units.points, prices)
        within = ((lower <= units.points) & (units.points <= upper)).all(axis=0)
        return self._search(
            units._replace(inside=units.inside & within),
            lambda some, peers: slack(some, np.maximum(peers, lower[:, some, None])),
            lambda some, _: upper[:, some],
            report,
        )

    def _search(self, units: Units, merit: Merit, ceilings: Ceilings, report: Report) -> Answer:
        """Halve the units again and again, and keep only the peers that some unit could use."""
        best = np.where(units.inside, 0.0, -np.inf)
        chosen, ranks = np.full(len(best), NOBODY), units.points.argsort(axis=1).argsort(axis=1)

        def enumerate_(some: Indices, peers: Indices) -> None:
            candidates = self._reference.take(peers, axis=1)[:, None]
            allowed = peers != units.excluded[some, None]
            for row, ceiling in zip(candidates, ceilings(some, best[some]), strict=True):
                allowed &= row <= ceiling[:, None]
            if (useful := allowed.any(axis=0)).any():
                merits = np.where(allowed[:, useful], merit(some, candidates[..., useful]), -np.inf)
                top = merits.max(axis=1)
                better = top > best[some]
                best[some[better]] = top[better]
                chosen[some[better]] = peers[useful][merits.argmax(axis=1)[better]]

        def narrow(some: Indices, peers: Indices) -> None:
            highest = ceilings(some, best[some]).max(axis=1, keepdims=True)
            peers = peers[(self._reference.take(peers, axis=1) <= highest).all(axis=0)]
            if len(some) * len(peers) <= _PAIRS_AT_ONCE or len(some) == 1:
                enumerate_(some, peers)
                report(len(some))
                return
            # A few peers raise the merit to beat, which lowers the ceilings.
            enumerate_(some, peers[:: -(-len(peers) // _SCOUTS)])
            places = ranks.take(some, axis=1)
            for half in np.array_split(some[places[np.ptp(places, axis=1).argmax()].argsort()], 2):
                narrow(half, peers)

        narrow(np.arange(len(best)), np.arange(self._reference.shape[1]))
        return self._answer(units, best, chosen)

    def _answer(self, units: Units, best: Floats, chosen: Indices) -> Answer:
        ends = [np.isfinite(best), best > 0]
        status = np.select(ends, [Status.OPTIMAL, Status.UNBOUNDED], Status.INFEASIBLE)
        blank, peers = np.where(ends[0], 1.0, np.nan), np.where(ends[0], chosen, NOBODY)
        stays = chosen == NOBODY
        composite = blank * np.where(stays, units.points, self._reference[:, chosen])
        prices = np.full((len(composite) + 1, len(best)), np.nan)
        return Answer(
            status,
            blank * best,
            peers[None],
            blank * ~stays[None],
            blank * stays,
            composite,
            prices,
        )


def _weighted_slack(points: Floats, weights: Floats) -> Merit:
    def merit(some: Indices, peers: Floats) -> Floats:
        total = np.zeros((len(some), peers.shape[-1]))
        for row in rows:
            total += weights[row, some, None] * (points[row, some, None] - peers[row])
        return total

    rows = np.flatnonzero(weights.any(axis=1))
    return merit
