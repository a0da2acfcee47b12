"""The network and its integrated law, against explicit random effects."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hullfit.models.controls import Geometry
from hullfit.models.network import LINKS
from hullfit.models.neural_process import NeuralProcess
from hullfit.models.slacks import AverageShares

pytestmark = pytest.mark.usefixtures("float64")

SHARES = np.array([0.5, 0.3, 0.2])
CDFS = {"logistic": stats.logistic.cdf, "normal": stats.norm.cdf}
FLAT = Geometry(np.zeros((3, 3)), np.zeros((3, 2)), np.eye(2), 0.0)


def process(link):
    return NeuralProcess(
        LINKS[link], AverageShares.of(SHARES[None]), np.eye(2), np.ones((3, 2)), FLAT
    )


def parameters(seed, neurons=1):
    rng = np.random.default_rng(seed)
    found = {
        "spread": 0.12,
        "inefficiency_share": 0.6,
        "own_share": 0.7,
        "outlier_rate": 0.0,
        "effects": 0.06 * rng.normal(size=(3, 2)),
        "bend": rng.uniform(0.3, 0.8, 3),
        "noise_effects": np.zeros(2),
        "baseline_share": 0.0,
    }
    if neurons > 1:
        found["neuron_slopes"] = 0.4 * rng.normal(size=(neurons - 1, 3, 2))
        found["neuron_offsets"], found["neuron_weights"] = 0.4 * rng.normal(
            size=(2, neurons - 1, 3)
        )
    return found


def explicit_slacks(network, link, determinants, count):
    """Equation (37), in which the argument of F is minus the index."""
    normals = np.random.default_rng(0).normal(size=(count, 4))
    effects = network.effect_scales * (
        np.sqrt(0.3) * normals[:, :1] + np.sqrt(0.7) * normals[:, 1:]
    )
    arguments = -(network.intercepts + network.slopes @ determinants) - effects[:, None]
    return -np.log((network.mixing * CDFS[link](arguments)).sum(axis=1))


def one_unit(link, neurons):
    drawn, determinants = parameters(1, neurons), np.array([0.5, -1.0])
    levels = {"mean_slack": np.zeros(3), "noise_scale": 0.1}
    error = process(link).error(drawn | levels, SHARES, determinants, 0.0)
    network = jax.device_get(error.slacks.network)
    return error, explicit_slacks(network, link, determinants, 400_000)


@pytest.mark.parametrize("link", LINKS)
@given(seed=st.integers(0, 1000))
def test_parameters_mean_about_what_their_names_say(link, seed):
    drawn, w = parameters(seed), np.random.default_rng(0).normal(size=(4000, 2))
    sample = np.tile(SHARES, (len(w), 1)), w, 0.0, np.full(len(w), 1 / len(w))
    error = jax.jit(NeuralProcess.error)(process(link), drawn, *sample)
    slacks = np.asarray(error.slacks.expansion.mean)
    slopes = np.linalg.lstsq(np.column_stack([w, np.ones(len(w))]), slacks)[0][:2].T
    assert (slacks > 0).all()
    np.testing.assert_allclose(slopes, drawn["effects"], atol=0.006)
    assert error.marginal.variance.mean() == pytest.approx(0.12**2, rel=0.01)
    assert error.slack_variance.mean() == pytest.approx(0.6 * 0.12**2, rel=0.3)


@pytest.mark.parametrize(("link", "neurons"), [("logistic", 1), ("logistic", 3), ("normal", 2)])
def test_the_marginal_is_close_to_that_of_explicit_random_effects(link, neurons):
    error, slacks = one_unit(link, neurons)
    np.testing.assert_allclose(error.slacks.expansion.mean, slacks.mean(axis=0), rtol=0.01)
    assert error.slack_variance == pytest.approx((slacks @ SHARES).var(), rel=0.04)
    grid, noise = np.linspace(-0.4, 1.5, 200), np.sqrt(error.noise_variance)
    exact = stats.norm.pdf(grid[:, None], slacks[:20_000] @ SHARES, noise).mean(axis=1)
    assert np.abs(np.exp(error.log_prob(grid)) - exact).sum() * (grid[1] - grid[0]) / 2 < 0.03


@pytest.mark.parametrize("surprise", [-0.1, 0.05, 0.2])
def test_slacks_given_the_distance_match_importance_sampling(surprise):
    error, slacks = one_unit("logistic", 2)
    value = error.loc + surprise
    weights = stats.norm.pdf(value, slacks @ SHARES, np.sqrt(error.noise_variance))
    mean = np.average(slacks, axis=0, weights=weights)
    spread = np.sqrt(np.average((slacks - mean) ** 2, axis=0, weights=weights))
    drawn = jax.jit(lambda x: error.sample_slacks(jax.random.key(0), x))(np.full(20_000, value))
    assert (drawn >= 0).all()
    assert (np.abs(drawn.mean(axis=0) - mean) < 0.2 * spread).all()
    np.testing.assert_allclose(drawn.std(axis=0), spread, rtol=0.2)
