"""The posterior against other samplers, and against other statements of the model."""

import arviz as az
import jax
import numpy as np
import numpyro.distributions as dist
import pytest
from numpyro.infer import MCMC, NUTS
from numpyro.infer.util import log_density
from scipy.special import logsumexp
from scipy.stats import beta

import hullfit as hf
from benchmarks import calibration
from benchmarks.sampler_speed import explicit_slacks

SCHOOLS = hf.datasets.schools()
HALF_NORMAL = hf.TruncatedNormalSlacks(estimate_location=False)


def numpyro_draws(model, acceptance=0.9):
    with jax.enable_x64(True):
        kernel = NUTS(model, target_accept_prob=acceptance)
        mcmc = MCMC(kernel, num_warmup=1000, num_samples=6000)
        mcmc.progress_bar = False
        mcmc.run(jax.random.key(0))
        return jax.device_get(mcmc.get_samples())


def assert_same_posterior(fit, draws, tolerance):
    ours = az.extract(fit.idata, keep_dataset=True).transpose("sample", ...)
    for name in set(ours) & set(draws):
        mine, theirs = ours[name].to_numpy(), draws[name]
        assert (np.abs(mine.mean(0) - theirs.mean(0)) < tolerance * theirs.std(0)).all(), name
        np.testing.assert_allclose(mine.std(0), theirs.std(0), rtol=1.5 * tolerance, err_msg=name)


def test_numpyro_nuts_agrees_on_the_public_model(schools_fit):
    # A change of structure is a jump in the density, which no step size makes acceptable.
    assert_same_posterior(schools_fit, numpyro_draws(schools_fit.model.numpyro_model, 0.6), 0.15)


@pytest.mark.parametrize("options", [{"sampler": "nuts"}, {"steps": "student-t"}], ids=str)
def test_the_other_samplers_agree(schools_fit, options):
    fit = schools_fit.model.fit(progress=False, **options)
    draws = az.extract(fit.idata, keep_dataset=True).transpose("sample", ...)
    assert fit.converged
    assert fit.sampler == options.get("sampler", "fmala")
    assert_same_posterior(schools_fit, {name: draws[name].to_numpy() for name in draws}, 0.15)


def test_explicit_latent_slacks_give_the_same_posterior():
    # Latent slacks make a funnel as the noise vanishes, which NUTS cannot enter. With them it
    # also takes hundreds of steps to move between own and shared slacks.
    swapped = {"outlier_rate": 0, "inefficiency_share": dist.Uniform(0.0, 0.9), "own_share": 0.5}
    swapped["baseline_share"] = 0
    model = hf.StochasticHull(SCHOOLS, slacks=HALF_NORMAL, priors=swapped)
    fit, draws = model.fit(progress=False), numpyro_draws(explicit_slacks(model))
    assert_same_posterior(fit, draws, 0.2)
    np.testing.assert_allclose(fit.table["inefficiency"], draws["inefficiency"].mean(0), 0.02, 0.01)
    upper = np.quantile(draws["inefficiency"], 0.95, axis=0)
    np.testing.assert_allclose(fit.table["inefficiency_upper"], upper, rtol=0.1)


def test_the_bayes_factor_matches_quadrature(float64):
    held = {"weights": 1.0, "shift": 0, "outlier_rate": 0, "spread": 0.25}
    model = hf.StochasticHull(SCHOOLS, orientation="input", slacks=HALF_NORMAL, priors=held)

    def log_likelihood(share):
        values = {"inefficiency_share": share}
        prior = model.priors["inefficiency_share"].log_prob(share)
        return log_density(model.numpyro_model, (), {}, values)[0] - prior

    prior_quantiles = beta(0.75, 0.75).ppf((np.arange(2000) + 0.5) / 2000)
    curve = jax.jit(jax.vmap(log_likelihood))(prior_quantiles)
    expected = logsumexp(curve - curve[0]) - np.log(2000)
    assert model.fit(progress=False).log_bayes_factor == pytest.approx(expected, abs=0.02)


def test_true_parameters_rank_uniformly_among_their_posterior_draws(schools_fit):
    found = calibration.summary(calibration.quantiles(schools_fit.model, 30))
    assert found["p-value of uniformity"].min() > 0.002
    assert 0.84 < found["covered by 90%"].mean() < 0.96


def test_another_seed_prior_or_sample_of_about_that_size_compiles_nothing(schools_fit, caplog):
    assert len(schools_fit.model.variant().fit(progress=False).table) == 70
    model = hf.StochasticHull(
        SCHOOLS.rows(np.arange(70) > 2),
        priors={"inefficiency_share": dist.Uniform(0.1, 1), "spread": dist.Gamma(2, 8)},
    )
    with caplog.at_level("DEBUG", "jax"):
        assert len(model.fit(seed=5, progress=False).table) == 67
        assert "Compiling" not in caplog.text
        jax.jit(lambda x: x + 1)(0.0)
        assert "Compiling" in caplog.text
