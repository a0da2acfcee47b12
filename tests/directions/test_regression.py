import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hullfit as hf
from benchmarks.direction_quality import direct_fit, direct_risk, grid_minimum, recovery
from hullfit.directions import selection

EXAMPLE = hf.simulate_mixes(1, seed=1).data


def with_context(data, **columns):
    roles = (data.columns.inputs, data.columns.outputs)
    return hf.Data(data.quantities.assign(**columns), *roles, context=list(columns))


@pytest.mark.parametrize("kernel", ["quartic", "epanechnikov", "gaussian"])
def test_the_fit_is_the_formula_and_the_bandwidths_beat_a_grid(kernel):
    fit = hf.Local(kernel=kernel).fit(EXAMPLE)
    arguments = (EXAMPLE.context.to_numpy(), fit.angles["y1"].to_numpy())
    bandwidths = fit.bandwidths.loc["y1"].to_numpy()
    assert_allclose(fit.fitted["y1"], direct_fit(*arguments, bandwidths, kernel), atol=1e-9)
    assert direct_risk(*arguments, bandwidths, kernel) <= grid_minimum(*arguments, kernel, 40)


def test_discrete_kernels_are_racine_and_lis():
    rng = np.random.default_rng(0)
    kind, grade = rng.integers(3, size=100), rng.integers(4, size=100)
    ordered = pd.Categorical.from_codes(grade, ["low", "mid", "high", "top"], ordered=True)
    data = with_context(EXAMPLE, kind=np.array(list("abc"))[kind], grade=ordered)
    fit = hf.Local(bandwidths={"grade": 0.5, "kind": 0.2}).fit(data)
    weights = np.where(kind == kind[:, None], 1, 0.2) * 0.5 ** np.abs(grade - grade[:, None])
    assert_allclose(fit.fitted["y1"], np.angle(weights @ np.exp(1j * fit.angles["y1"].to_numpy())))


def test_relevant_variables_are_found_among_several_kinds():
    rng = np.random.default_rng(0)
    soil, w = rng.choice(["clay", "sand"], 300), rng.uniform(size=(3, 300))
    angle = 0.3 + 0.5 * (soil == "clay") + 0.5 * w[2] + 0.03 * rng.normal(size=300)
    frame = pd.DataFrame({"x": 1.0, "y1": np.sin(angle), "y2": np.cos(angle)})
    data = with_context(
        hf.Data(frame, "x", ["y1", "y2"]), a=w[0], coin=w[1] > 0.5, soil=soil, b=w[2]
    )
    fit = hf.Local().fit(data)
    chosen = fit.bandwidths.loc["y1"]
    assert chosen["soil"] < 0.02
    assert chosen["b"] < 0.2 < min(chosen["a"], chosen["coin"])
    assert fit.quality.loc["y1", "r_squared"] > 0.98


def test_one_context_variable_matches_a_fine_search():
    fit = hf.Local(context="w1").fit(EXAMPLE)
    arguments = (EXAMPLE.context[["w1"]].to_numpy(), fit.angles["y1"].to_numpy())
    least = min(direct_risk(*arguments, np.array([h])) for h in np.geomspace(0.15, 6, 300))
    assert direct_risk(*arguments, fit.bandwidths.to_numpy()[0]) <= least * (1 + 1e-5)


def test_an_isolated_unit_keeps_its_own_mix_and_widens_nothing():
    far = with_context(EXAMPLE, w1=np.append(EXAMPLE.context["w1"][:-1], 1e4))
    fit, rest = hf.Local().fit(far), hf.Local().fit(hf.Data(far.frame[:-1], **vars(far.columns)))
    assert_allclose(fit.bandwidths, rest.bandwidths, rtol=0.02)
    assert fit.fitted["y1"].iloc[-1] == pytest.approx(fit.angles["y1"].iloc[-1])


def test_new_units_get_their_contexts_mix_or_else_the_mean():
    new = with_context(
        hf.Data(EXAMPLE.frame[:3], **vars(EXAMPLE.columns)), w1=[-2, 2, 99], w2=[5, 5, 6]
    )
    result = hf.directional(new, "local", reference=EXAMPLE)
    lengths, angles = hf.to_polar(result.directions[["y1", "y2"]])
    mean = np.angle(np.exp(1j * result.regression.angles["y1"].to_numpy()).sum())
    assert_allclose(angles[:2, 0], np.pi / 2 / (1 + np.exp([2, -2])), atol=0.12)
    assert angles[2, 0] == pytest.approx(mean)
    assert_allclose(lengths, np.linalg.norm(new.outputs, axis=1))
    assert "no neighbour in context, given the mean mix: 1" in repr(result)


def test_the_two_examples_over_many_seeds():
    first, second = (pd.DataFrame(recovery(k, seed) for seed in range(20)).median() for k in (1, 2))
    assert first["r_squared"] == pytest.approx(0.86, abs=0.04)
    assert first["error"] < 0.07
    assert first["w1 over range"] < 0.25 < 0.6 < first["w2 over range"]
    assert second["from egalitarian"] < 0.01
    assert np.mean([recovery(2, seed)["egalitarian"] for seed in range(20, 60)]) >= 0.75


def test_a_sample_of_judged_units_finds_much_the_same_fit(monkeypatch):
    data = hf.simulate_mixes(1, units=1500).data
    exact = hf.Local().fit(data).fitted
    monkeypatch.setattr(selection, "MOST_PAIRS", 600_000)
    assert (hf.Local().fit(data).fitted - exact)["y1"].std() < 0.03


def test_units_without_an_angle_do_not_pull_the_others():
    frame = pd.DataFrame(
        {"x": 1, "a": [1, 1, 1, 1], "b": [1, 2, 0, 0], "c": [1, 2, 0, 0], "w": range(4)}
    )
    data = hf.Data(frame, "x", ["a", "b", "c"], context="w")
    assert_allclose(hf.Local().fit(data).fitted["b"], np.pi / 4)
    assert_allclose(hf.Egalitarian().fit(data).predict(data).eval("b - c"), 0, atol=1e-12)


@pytest.mark.parametrize(
    ("local", "data", "message"),
    [
        (hf.Local(), hf.simulate().data, "need from 1 to 12 context variables, not 0"),
        (hf.Local(kernel="box"), EXAMPLE, "Choose from: quartic, epanechnikov, gaussian"),
        (hf.Local(context="z"), EXAMPLE, "Unknown context variable 'z'. Choose from: x1"),
        (hf.Local(bandwidths=[1, 0]), EXAMPLE, "a number for each of w1, w2"),
        (hf.Local(hold={"x1": 0}), EXAMPLE, "Unknown held variable 'x1'. Choose from: y1, y2"),
        (hf.Local(), with_context(EXAMPLE, w=[*range(99), "?"]), r"numbers as text, such as '\?'"),
    ],
)
def test_bad_options_are_named(local, data, message):
    with pytest.raises(ValueError, match=message):
        local.fit(data)
