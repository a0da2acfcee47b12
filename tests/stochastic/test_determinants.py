import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from tests.stochastic.test_storage import assert_same

EFFECTS = np.zeros((5, 2))
EFFECTS[0, 0], EFFECTS[3, 1] = 0.17, -0.12
SAMPLE = hf.simulate_determinants(EFFECTS, units=500, seed=3)


def with_context(**columns):
    frame = SAMPLE.data.quantities.assign(**columns)
    return hf.Data(frame, ["x1", "x2", "x3"], ["y1", "y2"], context=list(columns))


W1, W2 = SAMPLE.data.context["w1"], SAMPLE.data.context["w2"]
# Region "b" wastes 0.4 more, in logs, of x2, and w1 is measured in tenths.
REGION = pd.Series(np.random.default_rng(1).choice(["a", "b", "$c$"], 500)).astype(
    pd.CategoricalDtype(["unused", "a", "b", "$c$"])
)
FRAME = with_context(w1=10 * W1 + 50, w2=W2, region=REGION).frame
FRAME["x2"] *= np.exp(0.4 * (REGION == "b"))
DATA = hf.Data(FRAME, ["x1", "x2", "x3"], ["y1", "y2"], context=["w1", "w2", "region"])


@pytest.fixture(scope="module")
def declared():
    slacks = hf.NeuralSlacks(neurons=1, exogenous_mix=True, exogenous_size=True)
    return hf.StochasticHull(DATA, slacks=slacks).fit(progress=False)


def test_declared_exogeneity_puts_effects_on_their_variables_in_their_own_units(declared):
    effects = declared.marginal_effects
    assert (declared.converged, declared.sampler) == (True, "fmala")
    assert list(effects.columns) == ["mean", "sd", "z", "lower", "upper"]
    assert list(effects.loc["overall"].index) == ["w1", "w2", "region=b", "region=$c$"]
    truth = SAMPLE.effects / np.where(SAMPLE.effects.index.get_level_values(1) == "w1", 10, 1)
    assert (np.abs((effects["mean"] - truth) / effects["sd"]).dropna() < 3).all()
    largest = effects["z"].drop("overall").abs().unstack().idxmax()
    assert list(largest[["w1", "w2", "region=b"]]) == ["x1", "y1", "x2"]
    assert effects.loc[("x2", "region=b"), "mean"] == pytest.approx(0.4, abs=0.15)
    assert "rest on the declared exogeneity" in " ".join(repr(declared).split())


def test_units_effects_average_to_the_table_and_match_partial_dependence(declared):
    effects, by_unit = declared.marginal_effects, declared.unit_effects
    assert by_unit.index.equals(DATA.index)
    assert (np.abs(by_unit["mean"].mean() - effects["mean"]) < 0.25 * effects["sd"]).all()
    assert (by_unit["lower"] < by_unit["upper"]).all(axis=None)
    curve = declared.partial_dependence("w1").loc["x1", "mean"]
    slope = np.interp(FRAME["w1"], curve.index, np.gradient(curve, curve.index)).mean()
    assert slope == pytest.approx(effects.loc[("x1", "w1"), "mean"], rel=0.06)
    steps = declared.partial_dependence("region").loc["x2", "mean"]
    assert steps["b"] - steps["a"] == pytest.approx(
        effects.loc[("x2", "region=b"), "mean"], rel=0.1
    )


def test_knowing_the_determinants_sharpens_slacks(declared):
    logs = -np.log1p(-declared.slacks_percent["x1"] / 100)
    assert logs.corr(SAMPLE.slacks["x1"]) > 0.7
    pd.testing.assert_frame_equal(declared.score(DATA), declared.table)
    pd.testing.assert_series_equal(declared.distance(DATA), declared.table["distance"])
    with pytest.raises(ValueError, match="Slacks depend on w1, w2, region"):
        declared.score(hf.Data(FRAME, DATA.columns.inputs, DATA.columns.outputs))
    with pytest.raises(ValueError, match="category 'd', which the fitted data lack"):
        declared.score(with_context(w1=W1, w2=W2, region=["a", "d"] * 250))


def test_plots_are_labelled(declared):
    forest = declared.plot_effects()
    curve = declared.plot_partial_dependence("w1", "x1")
    points = declared.plot_partial_dependence("region")
    for figure in (forest, curve, points):
        figure.canvas.draw()
    assert len(forest.axes[0].get_yticks()) == len(declared.marginal_effects)
    assert "90%" in forest.axes[0].get_xlabel()
    assert (curve.axes[0].get_xlabel(), len(points.axes[0].get_xticks())) == ("w1", 3)
    plt.close("all")


def test_a_saved_fit_keeps_its_effects(declared, tmp_path):
    declared.save(tmp_path / "fit.nc")
    loaded = hf.load(tmp_path / "fit.nc")
    assert_same(loaded, declared)
    pd.testing.assert_frame_equal(loaded.marginal_effects, declared.marginal_effects)


def test_without_assumptions_cobb_douglas_leaves_the_split_open_and_one_neuron_is_enough():
    fit = hf.StochasticHull(SAMPLE.data, slacks=hf.NeuralSlacks()).fit(progress=False)
    effects = fit.marginal_effects.xs("w1", level="determinant")
    assert fit.converged
    assert abs(effects["mean"]["overall"] - SAMPLE.effects["overall", "w1"]) < 0.012
    assert effects["sd"]["overall"] < 0.009 < 0.04 < effects["sd"][["x1", "x2", "x3"]].min()
    assert list(fit.neurons.index) == [1, 2]
    assert fit.neurons["probability"].sum() == pytest.approx(1)
    assert fit.neurons["probability"].idxmax() == fit.model.neurons == 1


def test_a_second_neuron_is_chosen_for_a_slack_that_falls_and_rises():
    rng = np.random.default_rng(0)
    w, x = rng.uniform(-1, 1, 300), np.exp(rng.normal(size=300))
    slack = 0.1 + 0.4 * w**2
    frame = pd.DataFrame({"x": x * np.exp(slack + 0.05 * rng.normal(size=300)), "y": x, "w": w})
    slacks = hf.NeuralSlacks(neurons=[1, 2], link="normal", random_effects=False)
    data = hf.Data(frame, "x", "y", context="w")
    fit = hf.TranslogFrontier(data, orientation="input", slacks=slacks).fit(progress=False)
    curve = fit.partial_dependence("w").loc["x", "mean"]
    assert fit.converged
    assert fit.neurons["probability"][2] > 0.99
    np.testing.assert_allclose(curve, 0.4 * (curve.index**2 - np.mean(w**2)), atol=0.08)
    assert fit.table["inefficiency"].corr(pd.Series(slack)) > 0.98


def test_variables_can_have_their_own_determinants_and_a_proxy_for_size_explains_nothing():
    assets = SAMPLE.data.quantities["y1"] + SAMPLE.data.quantities["y2"]
    slacks = hf.NeuralSlacks({"x1": ["w1", "assets"], "y1": "w2"}, neurons=1)
    fit = hf.StochasticHull(with_context(w1=W1, w2=W2, assets=assets), slacks=slacks).fit(
        progress=False
    )
    effects = fit.marginal_effects
    assert fit.converged
    assert list(effects.drop("overall").index) == [("x1", "w1"), ("x1", "assets"), ("y1", "w2")]
    assert effects.loc[("x1", "w1"), "mean"] == pytest.approx(0.17, abs=0.06)
    assert abs(effects.loc[("overall", "assets"), "z"]) < 0.3
    assert "all but fix assets" in " ".join(repr(fit).split())


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (with_context(), {}, r"from 1 to 50 determinants.*there are 0.*Data\(context="),
        (with_context(id=[f"a{k}" for k in range(500)]), {}, "there are 499"),
        (with_context(a=W1, b=W2, c=2 * W1), {}, "determinants a, c follows from the others"),
        (DATA, {"determinants": "w3"}, "'w3'. Choose from: w1, w2, region"),
        (DATA, {"determinants": {"x9": "w1"}}, "'x9'. Choose from: x1"),
        (
            DATA,
            {"determinants": "w1", "exogenous_mix": ["w2"]},
            "exogenous_mix 'w2'. Choose from: w1",
        ),
        (DATA, {"link": "tanh"}, "Choose from: logistic, normal"),
        (DATA, {"neurons": 0}, "neurons must be a whole number from 1 to 5"),
    ],
)
def test_bad_determinants_are_refused(data, options, message):
    with pytest.raises(ValueError, match=message):
        hf.StochasticHull(data, slacks=hf.NeuralSlacks(**options))


def test_a_fit_without_determinants_says_how_to_get_effects(schools_fit):
    with pytest.raises(ValueError, match=r"slacks=NeuralSlacks\(\)"):
        _ = schools_fit.marginal_effects


def test_a_model_runs_when_arviz_was_imported_first():
    script = """
import arviz, numpyro.distributions, hullfit as hf
from numpyro.handlers import seed
slacks = hf.NeuralSlacks(exogenous_mix=True)
seed(hf.TranslogFrontier(hf.datasets.schools(), slacks=slacks).numpyro_model, 0)()
seed(numpyro.factor, 0)("as NumPyro's own samplers do", 0.0)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
