"""Any weights on any pieces must give a technology with its stated properties."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hullfit.data.options import RETURNS_TO_SCALE
from hullfit.models.axes import Axes
from hullfit.models.hull import LOT, Hull
from hullfit.models.piece_prior import PiecePrior, PieceVariables
from hullfit.models.pieces import Pieces
from hullfit.models.pooled_pieces import PooledPieces

SIGNS = np.array([1.0, 1, 1, -1, -1])


def random_hull(seed, rts, zeros):
    rng = np.random.default_rng(seed)
    quantities = np.exp(rng.normal(size=(40, 5)))
    quantities[:, [0, 3]] *= rng.random((40, 2)) > 0.2 * zeros
    axes = Axes.of(quantities, SIGNS, np.ones(5, bool), RETURNS_TO_SCALE[rts])
    normals = PieceVariables(
        *(1.5 * rng.normal(size=(4, *np.shape(x))) for x in PieceVariables.start(rng, 5))
    )
    with jax.enable_x64(True):
        pieces = jax.device_get(drawn_pieces(PiecePrior.of(axes, axes.points(quantities)), normals))
    return Hull(axes, pieces, rng.exponential(size=4), np.arange(4) // 2, 0.0), quantities


@jax.jit
def drawn_pieces(prior, normals):
    return jax.vmap(lambda x: prior.piece(x, 0.0, 3))(normals)


def margin(hull, quantities):
    return hull.values(hull.axes.points(quantities)) @ hull.axes.signs


HULLS = (st.integers(0, 10_000), st.sampled_from(list(RETURNS_TO_SCALE)), st.booleans())


@given(*HULLS)
def test_the_margin_is_concave_and_monotone(seed, rts, zeros):
    hull, points = random_hull(seed, rts, zeros)
    here = margin(hull, points)
    assert (margin(hull, (points + points[::-1]) / 2) >= (here + here[::-1]) / 2 - 1e-9).all()
    for sign, step in zip(SIGNS, np.eye(5), strict=True):
        assert (sign * (margin(hull, points + 0.3 * step) - here) >= -1e-9).all()


@given(*HULLS)
def test_moving_by_the_distance_lands_on_the_frontier(seed, rts, zeros):
    hull, quantities = random_hull(seed, rts, zeros)
    distance = hull.distance(hull.axes.points(quantities))
    moved = quantities * np.exp(-distance[:, None] * SIGNS)
    np.testing.assert_allclose(margin(hull, moved), 0, atol=1e-7)


@given(*HULLS)
def test_shares_are_the_slopes_of_the_distance(seed, rts, zeros):
    hull, quantities = random_hull(seed, rts, zeros)
    points = hull.axes.points(quantities)
    distance = hull.distance(points)
    shares = hull.shares(hull.axes.moved(points, distance))
    for variable, step in enumerate(1e-6 * np.eye(5) * SIGNS):
        slope = (hull.distance(hull.axes.points(quantities * np.exp(step))) - distance) / 1e-6
        np.testing.assert_allclose(shares[:, variable], slope, atol=1e-4)


@pytest.mark.parametrize(
    ("moving", "unit", "expected"),
    [
        ([True, False], [4, 1], np.log(2)),
        ([False, True], [4, 1], np.log(3)),
        ([False, True], [0.5, 1], -np.inf),
        ([False, True], [4, 0], np.inf),
    ],
)
@pytest.mark.parametrize("kind", ["regimes", "pooled"])
def test_distances_to_a_line_worked_by_hand(moving, unit, expected, kind):
    axes = Axes.of(np.ones((1, 2)), np.array([1.0, -1]), np.array(moving), RETURNS_TO_SCALE["vrs"])
    one, ones = np.ones(1), np.ones((1, 1, 1))
    y_is_x_less_one = {
        "regimes": Pieces(ones, ones, 0 * ones[0], ones[0], one, one, one, one, np.ones((1, 2))),
        "pooled": PooledPieces(np.eye(4)[[0, 1, 3]], np.ones(3), np.zeros(3, bool)),
    }[kind]
    count = len(y_is_x_less_one[0])
    hull = Hull(axes, y_is_x_less_one, np.ones(count), np.arange(count), 0.0)
    assert hull.distance(axes.points(np.array([unit], float)))[0] == pytest.approx(expected)


def test_hard_regimes_are_the_least_of_their_technologies():
    rng = np.random.default_rng(0)
    inputs, outputs = rng.dirichlet(np.ones(3), 4), rng.dirichlet(np.ones(2), 4)
    levels, degrees = rng.normal(0, 0.1, 4), rng.uniform(0.6, 1, 4)
    piece = Pieces(inputs, outputs, levels, degrees, 0.0, 2.0, 0.0, 1e-9, np.ones(5))
    quantities = np.exp(rng.normal(size=(50, 5)))
    axes = Axes.of(np.ones((1, 5)), SIGNS, np.ones(5, bool), RETURNS_TO_SCALE["vrs"])
    hull = Hull(axes, Pieces(*(np.array([x]) for x in piece)), np.ones(1), np.zeros(1, int), 0.0)
    capacities = levels + degrees * (np.log(quantities[:, :3]) @ inputs.T)
    each = (capacities - np.log(quantities[:, 3:] ** 2 @ outputs.T) / 2) / (1 + degrees)
    np.testing.assert_allclose(hull.distance(axes.points(quantities)), each.min(axis=1), atol=1e-5)


def test_lots_pick_pieces_in_proportion_to_their_groups_weights():
    hull, _ = random_hull(0, "vrs", zeros=False)
    parameters = {"weights": np.array([3.0]), "shift": 0.0}
    drawn = [hull.drawn(parameters | {LOT: lot}) for lot in (np.arange(80) + 0.5) / 80]
    picks = [one.pieces.softness == hull.pieces.softness for one in drawn]
    np.testing.assert_allclose(np.mean(picks, axis=0), np.array([1, 1, 3, 3]) / 8)
