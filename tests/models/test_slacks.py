import jax
import numpy as np
import numpyro
import numpyro.distributions as dist
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hullfit.inference.target import make_target
from hullfit.models import slacks
from hullfit.models.composed_error import ComposedError
from hullfit.models.share_maps import AnchoredMap, SharesMap

FRACTIONS = st.floats(0.01, 0.99)


@given(FRACTIONS, FRACTIONS, st.integers(0, 1000))
def test_parameters_mean_what_their_names_say(inefficiency_share, own_share, seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.ones(4), size=30)
    average = slacks.AverageShares.of(shares)
    parameters = {
        "spread": 0.2,
        "inefficiency_share": inefficiency_share,
        "own_share": own_share,
        "outlier_rate": 0.0,
        "scale_pattern": rng.normal(size=4),
        "slack_pattern": rng.normal(size=4),
    }
    with jax.enable_x64(True):
        scales = jax.device_get(slacks.error_scales(parameters, average))
        levels = jax.device_get(
            slacks.TruncatedProcess(average).levels(ComposedError(shares, scales))
        )
    own = (shares @ scales.own).mean()
    assert ComposedError(shares, scales).marginal.variance.mean() == pytest.approx(0.2**2)
    assert (shares**2 @ scales.noise**2).mean() == pytest.approx(0.2**2 * (1 - inefficiency_share))
    assert own / (own + scales.shared) == pytest.approx(own_share)
    assert levels["mean_inefficiency"] == pytest.approx((own + scales.shared) * np.sqrt(2 / np.pi))
    assert levels["least_inefficiency"] <= levels["mean_inefficiency"]


@pytest.mark.parametrize("is_common", [False, True])
@pytest.mark.parametrize(
    ("kind", "arguments"),
    [(SharesMap, (0.2, 0.04, True)), (SharesMap, (0.2, 0.04, False)), (AnchoredMap, (0.2,))],
)
def test_the_samplers_coordinates_leave_the_prior_as_it_is(kind, arguments, is_common):
    pair = kind(("own_share", "inefficiency_share"), is_common, *arguments)
    beta, uniform = stats.beta(2, 0.7), stats.uniform(0.1, 0.8)

    def model():
        numpyro.sample(pair.names[0], dist.Beta(2.0, 0.7), infer={"pair": pair})
        numpyro.sample(pair.names[1], dist.Uniform(0.1, 0.9), infer={"pair": pair})

    grid = np.linspace(-6, 6, 240)
    positions = np.stack(np.meshgrid(grid, grid), axis=-1).reshape(-1, 2)
    with jax.enable_x64(True):
        guess = dict(zip(pair.names, (0.3, 0.6), strict=True))
        target, start = make_target(model, (), guess)
        assert jax.device_get(target.values(start)) == pytest.approx(guess)
        masses = np.exp(jax.jit(jax.vmap(target))(positions)) * (grid[1] - grid[0]) ** 2
        values = jax.device_get(jax.jit(jax.vmap(target.values))(positions))
    found = [masses.sum(), *(masses @ values[name] for name in pair.names)]
    np.testing.assert_allclose(found, [1, beta.mean(), uniform.mean()], atol=2e-3)
