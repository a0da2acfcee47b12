import jax
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import stats

import hullfit as hf
from benchmarks.evidence_accuracy import smc_evidence
from hullfit.gof.comparison import DEA, NO_INEFFICIENCY
from hullfit.gof.folds import draw_folds

SAMPLE = hf.simulate(
    "ces", units=120, inputs=2, outputs=1, own_slack=0, shared_slack=0.2, noise=0.03
)
DATA = SAMPLE.data
SPREAD = 0.12


@pytest.fixture(scope="module")
def regression():
    """A translog with known normal noise is a conjugate linear regression."""
    held = {"inefficiency_share": 0, "outlier_rate": 0, "slack_location": 0, "spread": SPREAD}
    return hf.TranslogFrontier(DATA, orientation="output", priors=held).fit(progress=False)


def regression_data(fit):
    terms = fit.model.placement.terms
    return terms.terms, fit.model.placement.observed + terms.terms @ terms.pilot


@pytest.mark.parametrize("method", ["bridge", "laplace"])
def test_marginal_likelihoods_match_the_closed_form(regression, method):
    columns, values = regression_data(regression)
    covariance = columns @ columns.T + SPREAD**2 * np.eye(len(values))
    expected = stats.multivariate_normal(cov=covariance).logpdf(values)
    assert float(hf.marginal_likelihood(regression, method)) == pytest.approx(expected, abs=0.1)


def test_bic_matches_least_squares_and_its_draws_fall_short_by_half_a_chi_square(regression):
    columns, values = regression_data(regression)
    residuals = values - columns @ np.linalg.lstsq(columns, values)[0]
    expected = stats.norm(0, SPREAD).logpdf(residuals).sum() - 6 * np.log(120) / 2
    found = hf.marginal_likelihood(regression, "bic")
    assert found.value == pytest.approx(expected, abs=0.03)
    assert found.draws.mean() == pytest.approx(expected - 6 / 2, abs=0.2)


def test_bridge_sampling_matches_tempered_smc_on_a_hull(schools_fit):
    found = hf.marginal_likelihood(schools_fit)
    with jax.enable_x64(True):
        assert found.value == pytest.approx(smc_evidence(schools_fit.model, 1000), abs=0.3)
    assert found.standard_error < 0.1


def test_the_bayes_factor_against_no_inefficiency_agrees_with_the_fits_own(schools_fit):
    factors = hf.compare({"hull": schools_fit}, folds=0, progress=False)["log_bayes_factor"]
    assert factors[DEA] == 0
    assert factors["hull"] - factors[NO_INEFFICIENCY] == pytest.approx(
        schools_fit.log_bayes_factor, abs=0.2
    )


def test_frontiers_are_ranked_on_held_out_units_and_get_only_partial_bayes_factors():
    hull = hf.StochasticHull(DATA).fit(progress=False)
    flat = {"coefficients": dist.Normal(0.0, np.array([1, 1, 1, 1e-3, 1e-3, 1e-3]))}
    fits = {
        "Cobb-Douglas": hf.TranslogFrontier(DATA, priors=flat).fit(progress=False),
        "hull": hull,
    }
    table = hf.compare(fits, folds=2, progress=False)
    assert table["elpd"].is_monotonic_decreasing
    assert set(table.index[:2]) == {"hull", DEA}
    assert table["log_bayes_factor"].isna().to_dict() == {
        x: x == "Cobb-Douglas" for x in table.index
    }
    assert table["partial_log_bayes_factor"].idxmin() == table.index[-1]
    assert table["log_bayes_factor"]["hull"] > table["log_bayes_factor"][NO_INEFFICIENCY] + 3
    assert table["held_out_distance"]["hull"] == pytest.approx(
        SAMPLE.truth["distance"].std(), rel=0.15
    )
    with pytest.raises(ValueError, match="only held-out units can rank them"):
        hf.compare(fits, folds=0)


def test_folds_hold_out_every_unit_once_and_whole():
    units = np.random.default_rng(0).integers(11, size=60)
    folds = draw_folds(units, 4, seed=0)
    assert (sum(fold.held_out for fold in folds) == 1).all()
    assert not any(set(units[fold.training]) & set(units[fold.held_out]) for fold in folds)
    assert {fold.training.sum() for fold in draw_folds(np.arange(70), 4, seed=0)} == {52}


def test_what_cannot_be_compared_is_refused(regression, schools_fit):
    def refitted(data, **options):
        return hf.Fit(regression.model.variant(data, **options), regression.run, regression.idata)

    others = {
        "variables": schools_fit,
        "rows": refitted(DATA.rows(np.arange(120) > 0)),
        "orientations": refitted(DATA, orientation="input"),
        "not a Bayesian fit": hf.dea(DATA),
        "primal form": hf.Fit(
            hf.StochasticHull(DATA, form="primal"), regression.run, regression.idata
        ),
    }
    for cause, other in others.items():
        with pytest.raises(ValueError, match=cause):
            hf.compare({"first": regression, "other": other})
