"""The barrier method against closed forms and against SciPy's SLSQP."""

import jax
import numpy as np
import pytest
from scipy.optimize import minimize

from hullfit.data.options import RETURNS_TO_SCALE
from hullfit.models.axes import Axes
from hullfit.models.barrier import ConvexPrograms
from hullfit.models.hull import Hull
from hullfit.models.piece_optimum import optimise_quantities
from hullfit.models.piece_prior import PiecePrior, PieceVariables
from hullfit.models.pieces import Pieces

SIGNS = np.array([1.0, 1.0, 1.0, -1.0])
AXES = Axes.of(np.ones((1, 4)), SIGNS, np.ones(4, bool), RETURNS_TO_SCALE["vrs"])
UNIT_COUNT = 4
POINTS = AXES.points(np.tile([2.0, 2.0, 2.0, 1.0], (UNIT_COUNT, 1)))


def solve(piece, is_free, prices, lower, upper):
    pieces = Pieces._make(np.asarray(part)[None] for part in piece)
    hull = Hull(AXES, pieces, np.ones(1), np.zeros(1, int), np.zeros(()))
    bounds = (np.full((is_free.sum(), UNIT_COUNT), bound) for bound in (lower, upper))
    programs = ConvexPrograms((SIGNS * prices).T[is_free], *bounds, np.ones(UNIT_COUNT))
    return optimise_quantities(hull, POINTS, is_free, programs)[:, :4]


def build_ces_piece(loadings, power):
    rows = np.tile(loadings, (6, 1))
    return Pieces(rows, np.ones((6, 1)), np.zeros(6), np.ones(6), power, 1.0, 0.0, 1e-9, np.ones(4))


@pytest.mark.parametrize("power", [-2.0, 0.5])
def test_minimum_cost_is_the_ces_cost_function(power):
    loadings, prices = np.array([0.5, 0.3, 0.2]), np.random.default_rng(0).uniform(0.2, 1, (4, 4))
    optimum = solve(build_ces_piece(loadings, power), SIGNS > 0, prices, 0.0, 1e3)
    elasticity = 1 / (1 - power)
    expected = (prices[:, :3] ** (1 - elasticity) @ loadings**elasticity) ** (1 / (1 - elasticity))
    np.testing.assert_allclose((prices * optimum)[:, :3].sum(axis=1), expected, rtol=2e-4)


def test_bounds_without_a_feasible_point_give_nan():
    piece = build_ces_piece(np.array([0.5, 0.3, 0.2]), -1.0)
    assert np.isnan(solve(piece, SIGNS > 0, np.ones((4, 4)), 0.0, 0.5)[:, :3]).all()


@pytest.mark.parametrize("seed", range(4))
def test_maximum_profit_on_a_random_kinked_piece_matches_slsqp(float64, seed):
    rng = np.random.default_rng(seed)
    normals = jax.tree.map(lambda x: rng.normal(size=np.shape(x)), PieceVariables.start(rng, 4))
    piece = PiecePrior(1.0, 1.0, 10.0).piece(normals._replace(variety=1.5), 0.0, 3)
    prices = rng.uniform(0.1, 0.3, (UNIT_COUNT, 4)) + (SIGNS < 0)
    optimum = solve(piece, np.ones(4, bool), prices, 0.1, 5.0)

    @jax.jit
    def evaluate_margin(quantities):
        logs = jax.numpy.log(jax.numpy.append(quantities, np.ones(2)))
        return jax.numpy.subtract(*piece.sides(logs[:, None]))[0]

    for costs, quantities in zip(SIGNS * prices, optimum, strict=True):
        constraint = {"type": "ineq", "fun": evaluate_margin}
        expected = minimize(costs.dot, POINTS[0, :4], bounds=[(0.1, 5)] * 4, constraints=constraint)
        assert evaluate_margin(quantities) >= 0
        np.testing.assert_allclose(costs @ quantities, expected.fun, atol=2e-4)
