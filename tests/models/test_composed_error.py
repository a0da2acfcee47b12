import jax
import numpy as np
import pytest
from scipy import stats

from benchmarks.marginal_error import GRID, exact_density, total_variation
from hullfit.models.composed_error import ComposedError, ErrorScales

pytestmark = pytest.mark.usefixtures("float64")

SHARES = np.array([0.5, 0.3, 0.2])
MIXED = ErrorScales(0.1, np.array([0.3, 0.2, 0.1]), np.array([0.1, 0.05, 0.2]))


def test_one_slack_gives_the_skew_normal():
    law = ComposedError(SHARES, MIXED._replace(own=np.zeros(3)))
    noise = np.linalg.norm(SHARES * MIXED.noise)
    expected = stats.skewnorm(0.1 / noise, 0, np.hypot(0.1, noise))
    values = np.linspace(-0.4, 0.6, 11)
    np.testing.assert_allclose(law.log_prob(values), expected.logpdf(law.distance(values)), 1e-6)


@pytest.mark.parametrize("location", [None, -1.0, 1.0])
def test_the_marginal_is_close_to_the_convolution_of_explicit_slacks(location):
    assert total_variation(SHARES, MIXED._replace(location=location)) < 0.015


def test_the_convolution_is_exact_for_one_truncated_normal():
    assert total_variation(SHARES, MIXED._replace(own=np.zeros(3), location=0.7)) < 1e-3


def test_draws_follow_the_explicit_law():
    law = ComposedError(SHARES, MIXED, loc=0.3)
    draws = law.distance(law.sample(jax.random.key(0), (20_000,)))
    cdf = exact_density(SHARES, MIXED).cumsum() * (GRID[1] - GRID[0])
    assert stats.kstest(draws, lambda x: np.interp(x, GRID, cdf)).pvalue > 0.01


def test_outliers_are_drawn_as_the_density_says():
    law = ComposedError(SHARES, MIXED._replace(own=np.zeros(3), outlier_rate=0.3))
    grid = np.linspace(-30, 30, 200_001)
    cdf = np.exp(law.log_prob(grid)).cumsum() * (grid[1] - grid[0])
    draws = law.sample(jax.random.key(1), (20_000,))
    assert cdf[-1] == pytest.approx(1, abs=1e-4)
    assert stats.kstest(draws, lambda x: np.interp(x, grid, cdf)).pvalue > 0.01


@pytest.mark.parametrize("noise_factor", [1.0, 0.2])
@pytest.mark.parametrize("distance", [0.1, 0.25, 0.55])
def test_slacks_given_the_distance_match_importance_sampling(distance, noise_factor):
    scales = MIXED._replace(noise=noise_factor * MIXED.noise)
    rng = np.random.default_rng(0)
    parts = np.abs(rng.normal(size=(1_000_000, 4)))
    prior = scales.shared * parts[:, :1] + scales.own * parts[:, 1:]
    weights = stats.norm.pdf(distance, prior @ SHARES, np.linalg.norm(SHARES * scales.noise))
    mean = np.average(prior, axis=0, weights=weights)
    spread = np.sqrt(np.average((prior - mean) ** 2, axis=0, weights=weights))

    values = np.full(20_000, distance - SHARES @ scales.mean_slacks)
    drawn = jax.jit(ComposedError.sample_slacks)(
        ComposedError(SHARES, scales), jax.random.key(0), values
    )
    assert (np.abs(drawn.mean(axis=0) - mean) < 0.1 * spread).all()
    np.testing.assert_allclose(drawn.std(axis=0), spread, rtol=0.1)


@pytest.mark.parametrize("value", [-1e3, 1e3])
def test_slacks_stay_finite_and_positive_for_wild_units(value):
    law = ComposedError(SHARES, MIXED._replace(outlier_rate=0.02))
    slacks = law.sample_slacks(jax.random.key(0), np.full(100, value))
    assert np.isfinite(slacks).all()
    assert (slacks >= 0).all()
    assert law.outlier_probability(value) == pytest.approx(1)
