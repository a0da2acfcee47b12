"""Default fits on the literature's data, with all error on one output."""

import numpy as np
import numpyro.distributions as dist
import pytest

import hullfit as hf
from benchmarks.standard_accuracy import score_estimate, score_peers
from benchmarks.standard_designs import CROSS_SECTION, Cell, draw_sample

CELL = Cell("output", "half-normal", CROSS_SECTION, 300)
SAMPLE = draw_sample(CELL, 0.75, seed=0)


@pytest.fixture(scope="module")
def fit():
    return hf.StochasticHull(SAMPLE.data).fit(progress=False)


@pytest.mark.parametrize("structure", [CROSS_SECTION, "transient, little"])
def test_efficiency_is_about_as_accurate_as_by_maximum_likelihood(fit, structure):
    cell = CELL._replace(structure=structure)
    sample = draw_sample(cell, 0.75, seed=0)
    fit = fit if cell == CELL else hf.StochasticHull(sample.data).fit(progress=False)
    scores = score_estimate(fit.efficiency("output").to_numpy(), sample.efficiency)
    peer = score_peers(cell, sample)
    lower, upper = fit.efficiency_interval("output").to_numpy().T
    # These bounds are for one sample, whose level has a standard error of about 0.03.
    assert abs(scores["bias"]) < 0.06
    assert scores["rmse"] < 1.2 * peer["half-normal_rmse"]
    assert scores["rank"] > peer["half-normal_rank"] - 0.02
    assert np.mean((lower <= sample.efficiency) & (sample.efficiency <= upper)) > 0.8


def test_the_mixture_agrees_with_separate_fits_and_their_marginal_likelihoods(fit):
    is_common, log_evidence = fit.draws["own_share"] == 0, {}
    np.testing.assert_array_equal(is_common, fit.draws["structure_score"] < 0)
    for structure, selected in {"common": is_common, "independent": ~is_common}.items():
        slacks = hf.TruncatedNormalSlacks(structure=structure)
        separate = fit.model.variant(slacks=slacks, pilot=fit.model.pilot).fit(progress=False)
        expected = np.quantile(separate.draws["mean_inefficiency"], [0.25, 0.5, 0.75])
        actual = np.quantile(fit.draws["mean_inefficiency"][selected], [0.25, 0.5, 0.75])
        np.testing.assert_allclose(actual, expected, rtol=0.07)
        log_evidence[structure] = hf.marginal_likelihood(separate).value
        assert ("posterior mean" in repr(separate)) == (structure == "common")
    prior_odds = 0.7257 / 0.2743
    odds = prior_odds * np.exp(log_evidence["common"] - log_evidence["independent"])
    assert is_common.mean() == pytest.approx(odds / (1 + odds), abs=0.05)


def test_the_summary_reports_each_structure_and_the_width_of_rank_intervals(fit):
    summary, ranks = " ".join(repr(fit).split()), fit.ranks
    probability = (fit.draws["own_share"] == 0).mean()
    assert "if slacks are common" in summary
    assert f"probability {probability:.0%} if slacks are independent" in summary
    assert f"spans {(ranks['rank_upper'] - ranks['rank_lower'] + 1).median():.0f} of 300" in summary


def test_default_prior_sensitivity_moves_the_level_in_the_direction_of_the_factor(fit):
    sensitivity = hf.prior_sensitivity(fit, values=100, progress=False)
    changes = sensitivity.mean_changes["mean_inefficiency"]
    assert "own_share" in repr(sensitivity)
    assert changes.iloc[0] < 0 < 0.5 * fit.draws["mean_inefficiency"].std() < changes.iloc[-1]


@pytest.mark.parametrize("prior", [0.5, dist.Beta(2.0, 2.0)])
def test_a_prior_given_for_own_share_has_no_mass_at_zero_added(prior):
    priors = hf.StochasticHull(SAMPLE.data, priors={"own_share": prior}).priors
    assert priors["own_share"] is prior
    assert "structure_score" not in priors


def test_invalid_structures_raise_value_error():
    with pytest.raises(ValueError, match=r"'shared'\. Choose from: unknown, common, independent"):
        hf.TruncatedNormalSlacks(structure="shared")
    common = hf.TruncatedNormalSlacks(structure="common")
    with pytest.raises(ValueError, match="structure='common' fixes own_share at 0"):
        hf.StochasticHull(SAMPLE.data, slacks=common, priors={"own_share": 0.5})
