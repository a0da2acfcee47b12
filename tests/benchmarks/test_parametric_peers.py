import numpy as np
import pandas as pd
import pytest

from benchmarks import parametric_peers as peers


@pytest.mark.parametrize("form", ["cd", "translog"])
@pytest.mark.parametrize("distribution", peers.DISTRIBUTIONS)
def test_pooled_peers_reproduce_sfar_on_rice(real, form, distribution):
    name = f"{form}_{distribution.replace('-', '')}"
    logs = np.log(real.load("rice").quantities)
    regressors = peers.build_translog_matrix(logs[["AREA", "LABOR", "NPK"]].to_numpy())
    regressors = regressors[:, : 4 if form == "cd" else None]
    estimate = peers.fit_peer(logs["PROD"].to_numpy(), regressors, distribution)
    models = pd.read_csv(real.FOLDER / "reference" / "sfa_models.csv", index_col="model")
    expected = models.loc[f"rice_{name}", "log_likelihood"]
    rows = pd.read_csv(real.FOLDER / "reference" / "sfa_rice_philippines.csv")
    assert estimate.log_likelihood == pytest.approx(expected, abs=1e-5)
    np.testing.assert_allclose(estimate.efficiency, rows[f"efficiency_{name}"], atol=1e-5)


@pytest.mark.parametrize("distribution", peers.DISTRIBUTIONS)
def test_quadrature_reduces_to_the_closed_forms(float64, distribution):
    rng = np.random.default_rng(0)
    residuals = rng.normal(0, 0.15, (20, 5)) - np.abs(rng.normal(0, 0.3, (20, 1)))
    limits = {"transient": [0.15, 0.3, 1e-6], "persistent": [0.15, 1e-4, 0.3]}
    for slack_kind, scales in limits.items():
        expected = peers.LIKELIHOODS[slack_kind](distribution, residuals, [0.15, 0.3])
        actual = peers.evaluate_both(distribution, residuals, scales)
        np.testing.assert_allclose(actual[0], expected[0], atol=0.02)
        np.testing.assert_allclose(actual[1], expected[1], atol=1e-3)
