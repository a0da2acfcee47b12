import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from hullfit.models import truncated_normal

pytestmark = pytest.mark.usefixtures("float64")


def test_log_cdf_and_its_slope_hold_far_into_the_tail():
    x = np.array([-300, -40, -12.01, -11.99, -3, 0, 3, 9, 50.0])
    np.testing.assert_allclose(truncated_normal.log_cdf(x), stats.norm.logcdf(x), atol=3e-7)
    slopes = jax.vmap(jax.grad(truncated_normal.log_cdf))(x)
    np.testing.assert_allclose(slopes, np.exp(stats.norm.logpdf(x) - stats.norm.logcdf(x)), 1e-6)


@pytest.mark.parametrize("location", [-4.0, -1.0, 0.0, 2.0])
def test_moments_match_scipy(location):
    expected = stats.truncnorm(-location, np.inf, location).stats()
    np.testing.assert_allclose(truncated_normal.moments(jnp.array(location)), expected, 1e-6)


@pytest.mark.parametrize("location", [-60.0, -13.0, -11.0, 0.0, 10.0])
def test_quantiles_match_scipy_however_far_the_cut(location):
    chances = np.array([0.01, 0.5, 0.99])
    expected = stats.truncnorm(-location, np.inf, location).isf(chances)
    np.testing.assert_allclose(truncated_normal.upper_quantile(location, chances), expected, 0.03)


@pytest.mark.parametrize("location", [-4.0, -1.0, 0.0, 1.5])
def test_shape_statistics_match_scipy_and_give_the_location_back(float64, location):
    mean, variance, skewness = stats.truncnorm(-location, np.inf, location).stats("mvs")
    location = jnp.asarray(location)
    ratio = truncated_normal.compute_mean_over_deviation(location)
    actual = ratio, truncated_normal.compute_skewness(location)
    np.testing.assert_allclose(actual, [mean / np.sqrt(variance), skewness], rtol=1e-6)
    np.testing.assert_allclose(truncated_normal.find_location(ratio), location, atol=1e-6)
