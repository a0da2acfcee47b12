import blackjax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import special, stats

from hullfit import fmala

pytestmark = pytest.mark.usefixtures("float64")

KERNEL = fmala.build_kernel()
COVARIANCE = np.array([[4.0, 1.5, 0], [1.5, 1, 0.1], [0, 0.1, 0.25]])


def log_gamma(shape):
    return lambda x: jnp.sum(shape * x - jnp.exp(x))


def log_gamma_curvature(_, position, root):
    """The exact curvature of a product target, which is diagonal."""
    return -(root**2) * jnp.exp(position), -(root**3) * jnp.exp(position)


def coupled(x):
    return log_gamma(3.0)(x) - jnp.logaddexp(x[0] * x[1], x[2])


def one_step_from_each(positions, logdensity, step_size, **options):
    def step(key, position):
        return KERNEL(key, fmala.init(position, logdensity), logdensity, step_size, **options)

    return jax.vmap(step)(jax.random.split(jax.random.key(0), len(positions)), positions)


def chain(sampler, start, length):
    def step(state, key):
        state, info = sampler.step(key, state)
        return state, (state.position, info.acceptance_rate)

    return jax.lax.scan(step, sampler.init(start), jax.random.split(jax.random.key(1), length))[1]


def without_third_order(*arguments):
    return fmala.exact(*arguments)[0], 0.0


@pytest.mark.parametrize(("curvature", "order"), [(fmala.exact, 2.5), (without_third_order, 1.5)])
def test_the_order_of_the_log_acceptance_ratio(curvature, order):
    starts = np.random.default_rng(0).normal(0.8, 0.5, size=(200, 3))

    @jax.jit
    def size(step_size):
        _, info = one_step_from_each(starts, coupled, step_size, curvature=curvature)
        return jnp.abs(info.log_ratio).mean()

    assert np.log10(size(1e-3) / size(1e-4)) == pytest.approx(order, abs=0.03)


@pytest.mark.parametrize(
    ("dimension", "curvature", "acceptance"),
    [(10, fmala.exact, 0.80), (10, log_gamma_curvature, 0.80), (1000, log_gamma_curvature, 0.71)],
)
def test_acceptance_on_a_log_gamma_product(dimension, curvature, acceptance):
    starts = np.log(np.random.default_rng(0).gamma(4.0, size=(4000, dimension)))
    h = 1.6 * dimension ** (-1 / 5)
    options = {"curvature": curvature, "inverse_mass_matrix": np.full(dimension, 1 / 4)}
    _, info = jax.jit(lambda x: one_step_from_each(x, log_gamma(4.0), h, **options))(starts)
    assert info.acceptance_rate.mean() == pytest.approx(acceptance, abs=0.02)


def test_the_ratio_matches_a_calculation_by_hand():
    h, precision = 0.7, np.linalg.inv(COVARIANCE)
    mass = np.array([[2.0, 0.5, 0], [0.5, 1, 0], [0, 0, 0.3]])
    target, bend = stats.multivariate_normal(cov=COVARIANCE), -mass @ precision

    def proposal(x):
        scale = np.sqrt(h) * np.eye(3) + h**1.5 / 12 * bend
        mean = x + h / 2 * bend @ x - h**2 / 24 * bend @ bend @ x
        return stats.multivariate_normal(mean, scale @ mass @ scale.T)

    starts = target.rvs(20, random_state=0)
    for curvature in (fmala.exact, fmala.frozen(-precision)):
        options = {"inverse_mass_matrix": mass, "curvature": curvature}
        state, info = one_step_from_each(starts, lambda x: -x @ precision @ x / 2, h, **options)
        moved = np.asarray(info.is_accepted)
        expected = [
            target.logpdf(y) + proposal(y).logpdf(x) - target.logpdf(x) - proposal(x).logpdf(y)
            for x, y in zip(starts[moved], np.asarray(state.position)[moved], strict=True)
        ]
        assert moved.sum() > 3
        np.testing.assert_allclose(info.log_ratio[moved], expected, atol=1e-9)


@pytest.mark.parametrize("degrees_of_freedom", [None, 5.0])
@pytest.mark.parametrize("curvature", [fmala.exact, fmala.frozen()], ids=["exact", "frozen"])
def test_a_skewed_target_is_recovered(curvature, degrees_of_freedom):
    options = {"curvature": curvature, "degrees_of_freedom": degrees_of_freedom}
    sampler = fmala.as_top_level_api(log_gamma(4.0), 1.0, jnp.full(3, 0.25), **options)
    draws, _ = chain(sampler, jnp.ones(3), 40_000)
    np.testing.assert_allclose(draws.mean(axis=0), special.digamma(4), atol=0.02)
    np.testing.assert_allclose(draws.var(axis=0), special.polygamma(1, 4), rtol=0.07)


def test_blackjax_tunes_it_on_a_tree_of_parameters():
    def logdensity(tree):
        x = jnp.append(tree["pair"], tree["single"])
        return jax.scipy.stats.multivariate_normal.logpdf(x, jnp.zeros(3), COVARIANCE)

    adaptation = blackjax.window_adaptation(
        fmala, logdensity, is_mass_matrix_diagonal=False, target_acceptance_rate=0.704
    )
    (state, tuned), _ = adaptation.run(
        jax.random.key(0), {"pair": jnp.ones(2), "single": 0.0}, 3000
    )
    draws, rates = chain(fmala.as_top_level_api(logdensity, **tuned), state.position, 30_000)
    covariance = np.cov(np.column_stack([draws["pair"], draws["single"]]).T)
    np.testing.assert_allclose(covariance, COVARIANCE, rtol=0.06, atol=0.03)
    assert 0.6 < rates.mean() < 0.9


def test_points_outside_the_support_are_rejected():
    sampler = fmala.as_top_level_api(lambda x: jnp.sum(2 * jnp.log(x) - x), 2.0)
    draws, _ = chain(sampler, jnp.ones(1), 30_000)
    assert draws.min() > 0
    assert draws.mean() == pytest.approx(3, abs=0.1)


def test_exact_curvature_refuses_a_thousand_dimensions():
    with pytest.raises(ValueError, match="limited to 500 dimensions, not 1000"):
        one_step_from_each(np.zeros((1, 1000)), log_gamma(1.0), 0.1, curvature=fmala.exact)
