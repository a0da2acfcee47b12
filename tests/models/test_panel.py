"""The filter against the multivariate normal, to which it reduces without skew and outliers."""

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hullfit.models.composed_error import ComposedError, ErrorScales
from hullfit.models.panel import Histories, PanelError

pytestmark = pytest.mark.usefixtures("float64")

UNITS, PERIODS = np.array([1, 0, 1, 2, 0, 1, 1]), np.array([5, 3, 0, 2, 1, 1, 2])
SHARES = np.random.default_rng(0).dirichlet([3, 3], len(UNITS))
# Far from its cut, a truncated normal is normal.
NORMAL = ErrorScales(0.1, np.array([0.2, 0.1]), np.array([0.1, 0.2]), location=np.array(30.0))
FRACTIONS = st.floats(0.05, 0.95)


def panel(scales, share=0.6, persistence=0.8, tilt=2.0):
    drawn = {"persistent_share": share, "persistence": persistence, "persistence_tilt": tilt}
    error = ComposedError(SHARES, scales)
    return PanelError(error, Histories.of(UNITS, PERIODS), drawn | {"inefficiency_share": 0.5})


def covariances(law):
    """Return that of the errors, and that of each slack with the errors."""
    slack, noise = np.array(law.error.slack_variance), np.array(law.error.noise_variance)
    loads = np.sqrt(law.slack_share * slack + law.noise_share * noise)
    linked = (UNITS[:, None] == UNITS) * law.persistence ** np.abs(PERIODS[:, None] - PERIODS)
    linked -= np.eye(len(UNITS))
    errors = linked * np.outer(loads, loads) + np.diag(slack + noise)
    return errors, linked * np.outer(law.slack_share * slack / loads, loads) + np.diag(slack)


@given(FRACTIONS, FRACTIONS, st.floats(-4, 4))
def test_the_density_and_the_smoother_are_the_multivariate_normals(share, persistence, tilt):
    @jax.jit
    def run(*drawn):
        law = panel(NORMAL, *drawn)
        return law.log_prob(values).sum(), law.elsewhere(values)

    values = 0.04 * np.random.default_rng(1).normal(size=len(UNITS))
    law, (density, reading) = panel(NORMAL, share, persistence, tilt), run(share, persistence, tilt)
    errors, cross = covariances(law)
    assert (law.slack_share + law.noise_share) / 2 == pytest.approx(share)
    assert density == pytest.approx(stats.multivariate_normal(cov=errors).logpdf(values), abs=2e-3)
    slack, noise = law.error.slack_variance, law.error.noise_variance
    precision = 1 / slack + 1 / noise + reading.precision
    mean = (values / noise + reading.weighted_value) / precision
    np.testing.assert_allclose(mean, cross @ np.linalg.solve(errors, values), atol=1e-4)
    np.testing.assert_allclose(
        1 / precision, slack - np.diag(cross @ np.linalg.solve(errors, cross.T))
    )


def test_skewed_draws_have_the_stated_covariance_and_the_stated_density():
    law = panel(NORMAL._replace(location=None))
    draws = np.asarray(jax.jit(lambda key: law.sample(key, (40_000,)))(jax.random.key(0)))
    errors, _ = covariances(law)
    np.testing.assert_allclose(np.cov(draws.T), errors, atol=0.03 * errors.max())
    assert stats.skew(draws).min() > 0.02
    # If the draws follow the density, these weights average one.
    narrower = stats.multivariate_normal(cov=0.7 * errors).logpdf(draws)
    weights = np.exp(narrower - jax.jit(jax.vmap(law.log_prob))(draws).sum(axis=1))
    assert weights.mean() == pytest.approx(1, abs=0.02)
