"""What a default fit reports when the truth is known."""

import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from benchmarks.alterations import rank_correlation, with_outliers, with_quantities
from benchmarks.hull_stability import fitted, lower_limit_on_noise


@pytest.fixture(scope="module")
def sample():
    return hf.simulate(units=400, own_slack=0.1, shared_slack=0.2, seed=5)


@pytest.fixture(scope="module")
def fit(sample):
    return fitted(sample.data)


def test_planted_inefficiency_is_recovered(sample, fit):
    table, truth = fit.table, sample.truth["inefficiency"]
    lower, upper = np.quantile(fit.idata.posterior["mean_inefficiency"], [0.05, 0.95])
    assert np.corrcoef(table["inefficiency"], truth)[0, 1] > 0.9
    assert lower < truth.mean() < upper
    assert truth.between(table["inefficiency_lower"], table["inefficiency_upper"]).mean() > 0.8
    assert truth.rank().between(fit.ranks["rank_lower"], fit.ranks["rank_upper"]).mean() > 0.8
    assert "more than 100" in repr(fit)


def test_pure_noise_is_not_called_inefficiency():
    assert sum(lower_limit_on_noise(seed) < 0.03 for seed in range(5)) >= 4


def test_wrong_skew_is_reported(sample):
    mirrored = np.exp(-2 * np.outer(sample.truth["distance"], sample.data.signs))
    fit = fitted(with_quantities(sample.data, sample.data.quantities * mirrored))
    assert "skewed the wrong way" in repr(fit)
    assert fit.log_bayes_factor < 0
    assert np.quantile(fit.idata.posterior["mean_inefficiency"], 0.05) < 0.015


def test_outliers_are_flagged_and_leave_the_other_ranks(sample, fit):
    data, others = with_outliers(sample.data, seed=0)
    spoilt = fitted(data)
    assert rank_correlation(fit, spoilt, others) >= 0.98
    pd.testing.assert_series_equal(
        spoilt.table["outlier_probability"] > 0.9, pd.Series(~others), check_names=False
    )
