"""From a unit's optimum on to a target that has no slack left, and the peers that make it."""

from typing import Any, NamedTuple

import numpy as np

from hullfit.data.arrays import Flags, Floats, Indices
from hullfit.frontiers.engine.programmes import NOBODY, put, take
from hullfit.frontiers.study import Study
from hullfit.frontiers.technology import Answer, attainable

# Differences below this, relative to the quantities, are rounding.
ROUNDING = 1e-11
# Beyond this ratio between variables, a plain sum of slacks no longer sees the smaller ones.
_WIDE_SPAN = 1e3


class Reached(NamedTuple):
    """Where a measure left each unit, in signed coordinates.

    Slacks count from `origin`. The search for more of them starts at `start`, which is attainable,
    and leaves the `held` variables alone.
    """

    answer: Answer
    origin: Floats
    start: Floats
    excluded: Indices
    held: Any = False


class Projection(NamedTuple):
    """Targets and slacks, variables × units, with slots × units of peers and their weights."""

    targets: Floats
    slacks: Floats
    peers: Indices
    weights: Floats


def project(study: Study, reached: Reached) -> Projection:
    """Maximise the plain sum of slacks, and then any slacks too small to count in that sum."""
    answer = reached.answer
    has_slack = (study.data.free & ~study.is_bad & ~np.asarray(reached.held))[:, None]
    # Only a unit scored against its own data has an anchor, which is then the unit itself.
    own = np.where(answer.anchor > 0, np.arange(len(answer.anchor)), NOBODY)
    found = Projection(
        targets=np.where(answer.solved, np.maximum(reached.start, answer.composite), np.nan),
        slacks=np.zeros_like(reached.start),
        peers=np.vstack([answer.peers, own]),
        weights=np.vstack([answer.intensities, answer.anchor]),
    )
    sizes = np.abs(found.targets)
    found = _improved(
        study, found, reached.excluded, answer.solved, has_slack * np.ones_like(sizes)
    )
    relative = has_slack / np.where(sizes > 0, sizes, np.inf)
    is_wide = (relative * np.where(has_slack, sizes, 0).max(axis=0) > _WIDE_SPAN).any(axis=0)
    found = _improved(study, found, reached.excluded, is_wide, relative)

    slacks = beyond_rounding(reached.origin - found.targets, reached.origin)
    return found._replace(
        slacks=slacks, targets=np.where(slacks == 0, reached.origin, found.targets)
    )


def _improved(
    study: Study, found: Projection, excluded: Indices, chosen: Flags, weights: Floats
) -> Projection:
    """Move the chosen targets by their greatest slacks. One whose search fails is withdrawn."""
    some = np.flatnonzero(chosen & np.isfinite(found.targets).all(axis=0))
    if not len(some):
        return found
    old = take(found, some)
    with study.reporting("Slacks", len(some)) as report:
        units = attainable(old.targets, excluded[some])
        answer = study.technology.most_slack(units, weights[:, some], report)
    gains = (weights[:, some] > 0) * beyond_rounding(old.targets - answer.composite, old.targets)
    # Where nothing is gained the old peers stay, so that an efficient unit remains its own.
    moved = ~(gains <= 0).all(axis=0)
    new = old._replace(
        targets=np.where(gains <= 0, old.targets, answer.composite),
        peers=np.vstack([old.peers, answer.peers]),
        weights=np.vstack(
            [old.weights * np.where(moved, answer.anchor, 1), moved * answer.intensities]
        ),
    )
    slots = ((0, len(answer.peers)), (0, 0))
    found = found._replace(peers=np.pad(found.peers, slots), weights=np.pad(found.weights, slots))
    put(found, some, new)
    return found


def beyond_rounding(differences: Floats, quantities: Floats) -> Floats:
    """Make exact zeros of differences that are only the rounding of some quantities."""
    return np.where(np.abs(differences) <= ROUNDING * np.abs(quantities), 0.0, differences)
