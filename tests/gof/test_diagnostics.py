import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import numpyro.distributions as dist
import pytest
from scipy import signal, stats

import hullfit as hf
from hullfit.gof.diagnostics import geweke


def test_the_table_agrees_with_arviz(schools_fit):
    table = hf.diagnose(schools_fit).table
    summary = az.summary(schools_fit.idata, kind="diagnostics", round_to="none")
    np.testing.assert_allclose(
        table[["r_hat", "ess_bulk"]], summary.loc[table.index, ["r_hat", "ess_bulk"]]
    )
    assert set(table.index) == set(summary.index)
    assert table["rne"].corr(table["autocorrelation"]) < -0.5


def test_gewekes_z_is_standard_normal_for_stationary_chains_and_sees_a_drift():
    chains = signal.lfilter(
        [1], [1, -0.6], np.random.default_rng(0).normal(size=(4, 1000, 300)), axis=1
    )
    assert stats.kstest(geweke(chains), stats.norm.cdf).pvalue > 0.01
    assert geweke(chains + np.linspace(1, 0, 1000)[:, None]).mean() > 4


def test_predictive_checks_pass_the_right_model_and_catch_a_missing_skew():
    data = hf.simulate(
        inputs=1, outputs=1, units=300, own_slack=0, shared_slack=0.3, noise=0.03
    ).data
    right, wrong = (
        hf.diagnose(hf.TranslogFrontier(data, priors=held).fit(progress=False))
        for held in ({}, {"inefficiency_share": 0, "outlier_rate": 0})
    )
    assert right.checks["p_value"].between(0.02, 0.98).all()
    assert wrong.checks["p_value"]["skewness"] == 0


def test_figures_and_pages(schools_fit):
    found = hf.diagnose(schools_fit)
    assert all(ax.get_xlabel() and ax.has_data() for ax in found.plot().axes)
    assert found.plot_predictive().axes[0].has_data()
    az.plot_ppc_dist(found.predictive)
    assert "Geweke" in repr(found)
    with pytest.raises(ValueError, match="must hold 3 Axes"):
        found.plot(plt.gca())
    plt.close("all")


def test_prior_sensitivity_matches_fits_with_those_priors(schools_fit):
    found = hf.prior_sensitivity(
        schools_fit, ["weights", "scale_pattern"], values=200, progress=False
    )
    table, fitted = found.table, schools_fit.draws["mean_slack"]
    assert (table["pareto_k"] <= 0.7).all()
    assert (table["source"].loc[8:12] == 10).all()
    assert 1 < table["source"].nunique() < 16
    for q in table.index[[0, 100]]:
        priors = {"weights": dist.HalfNormal(q / 10), "scale_pattern": dist.Normal(0.0, 0.035 * q)}
        again = schools_fit.model.variant(priors=priors).fit(progress=False).draws["mean_slack"]
        change = found.mean_changes.loc[q].filter(like="mean_slack")
        assert (np.abs(change - (again.mean(0) - fitted.mean(0))) < 0.3 * again.std(0)).all()
    assert "mean_inefficiency" in found.power_scaling.index
    assert all(ax.get_xlabel() for ax in found.plot().axes)
    assert "refits" in repr(found)
    plt.close("all")
    with pytest.raises(ValueError, match=r"'spread'\. Choose from: weights"):
        hf.prior_sensitivity(schools_fit, "spread")
