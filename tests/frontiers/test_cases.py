"""Small awkward inputs whose answers are known by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hullfit as hf

NAN = np.nan


def data_of(x, y, **roles):
    x, y = (np.array(side, float).reshape(len(side), -1) for side in (x, y))
    names = [
        [f"{side}{k + 1}" if v.shape[1] > 1 else side for k in range(v.shape[1])]
        for side, v in (("x", x), ("y", y))
    ]
    index = pd.Index(list("ABCDEFGH"[: len(x)]), name="name")
    return hf.Data(pd.DataFrame(np.hstack([x, y]), index, names[0] + names[1]), *names, **roles)


X, Y = np.array([2.0, 4, 8, 6]), np.array([1.0, 4, 6, 3])
T = data_of(X, Y)
SCORES = {
    "crs": [0.5, 1, 0.75, 0.5],
    "vrs": [1, 1, 1, 5 / 9],
    "nirs": [0.5, 1, 1, 0.5],
    "ndrs": [1, 1, 0.75, 5 / 9],
    "fdh": [1, 1, 1, 2 / 3],
}

pytestmark = pytest.mark.usefixtures("backend")


@pytest.mark.parametrize("rts", SCORES)
@pytest.mark.parametrize("factors", np.array([(1, 1), (1e15, 1), (1e-10, 1), (1, 1e-10)]))
def test_returns_to_scale_in_any_units(rts, factors):
    result, plain = hf.dea(data_of(X * factors[0], Y * factors[1]), rts=rts), hf.dea(T, rts=rts)
    assert_allclose(result.table["score"], SCORES[rts])
    assert_allclose(result.slacks, plain.slacks * factors)
    assert_allclose(result.targets, plain.targets * factors)
    assert_allclose(result.shadow_prices.loc["D"] * factors, plain.shadow_prices.loc["D"])


def test_scale_efficiency():
    result = hf.dea(T)
    assert_allclose(result.scale_efficiency, [0.5, 1, 0.75, 0.9])
    assert list(result.scale["returns"]) == ["increasing", "constant", "decreasing", "increasing"]


def test_output_scores_are_at_least_one_and_efficiencies_at_most_one():
    table = hf.dea(T, "output").table
    assert_allclose(table[["score", "efficiency"]].loc["D"], [5 / 3, 3 / 5])


@pytest.mark.parametrize("rts", SCORES)
def test_a_difference_beyond_single_precision_counts(rts):
    scores = hf.dea(data_of([16777216, 16777217], [1, 1]), rts=rts).table["score"]
    assert scores["A"] == 1
    assert 1 - scores["B"] == pytest.approx(1 / 16777217, rel=1e-6)


def test_peers_targets_and_shadow_prices():
    result = hf.dea(T)
    assert result.peers.loc["D", "weight"].to_dict() == pytest.approx({"A": 1 / 3, "B": 2 / 3})
    assert result.peers.loc["B", "weight"].to_dict() == {"B": 1}
    assert_allclose(result.targets.loc["D"], [10 / 3, 3])
    assert_allclose(result.shadow_prices.loc["D"], [1 / 6, 1 / 9])
    assert result.shadow_profit["D"] == pytest.approx(-2 / 9)


def test_labels_follow_shuffled_rows():
    result = hf.dea(hf.Data(T.frame.loc[list("CDAB")], "x", "y"), rts="fdh")
    assert list(result.peers.loc["D"].index) == ["B"]
    assert result.table.loc["D", "score"] == pytest.approx(2 / 3)
    assert_allclose(result.slacks.loc["D"], [0, 1])


def test_a_panel_names_its_peers_by_unit_and_period():
    frame = T.frame.assign(farm=list("aabb"), year=[1, 2, 1, 2])
    peers = hf.dea(hf.Data(frame, "x", "y", unit="farm", period="year")).peers
    assert peers.index.names == ["farm", "year", "peer", "peer_year"]
    assert peers.loc[("b", 2, "a", 2), "weight"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("rts", SCORES)
def test_weak_efficiency(rts):
    result = hf.dea(data_of(np.array([[1, 2], [2, 1], [1, 3]]) * 1e9, [1, 1, 1]), rts=rts)
    assert list(result.table["score"]) == [1, 1, 1]
    assert_allclose(result.slacks, [[0, 0, 0], [0, 0, 0], [0, 1e9, 0]])


def test_slack_in_a_tiny_variable_is_found_beside_a_huge_one():
    result = hf.dea(data_of([[1e15, 2e-9], [1e15, 3e-9], [1e15, 1e-9]], [1, 1, 1]))
    assert_allclose(result.slacks["x2"], [1e-9, 2e-9, 0])


def test_slack_based_measures():
    assert_allclose(hf.slack_based(T).table["efficiency"], [1, 1, 1, 0.5])
    assert_allclose(hf.slack_based(T, "fdh").table["efficiency"], [1, 1, 1, 0.5])
    assert_allclose(hf.slack_based(T, measure="additive").table["inefficiency"], [0, 0, 0, 3])
    found = hf.slack_based(T, measure="fukuyama-weber").table.loc["D"]
    assert_allclose([found["inefficiency"], found["efficiency"]], [1 / 3, 3 / 4])


def test_super_efficiency():
    result = hf.dea(T, super_efficiency=True)
    assert_allclose(result.table["score"], [2, 1.4, NAN, 5 / 9])
    assert result.table.loc["C", "status"] == "infeasible"
    assert "Left out: 1 infeasible" in repr(result)
    assert list(result.peers.index) == [("A", "B"), ("B", "A"), ("B", "C"), ("D", "A"), ("D", "B")]
    assert_allclose(result.slacks.loc[["A", "C"]], [[0, 3], [NAN, NAN]])
    assert_allclose(hf.dea(T, rts="fdh", super_efficiency=True).table["score"], [2, 2, NAN, 2 / 3])


@pytest.mark.parametrize("rts", ["vrs", "fdh"])
def test_another_reference_set(rts):
    others = data_of([3, 5], [4, 7])
    table = hf.dea(others, rts=rts, reference=T).table
    assert_allclose(table["score"], [4 / 3, NAN])
    assert list(table["status"]) == ["optimal", "infeasible"]
    costs = hf.cost_efficiency(others, rts, input_prices=1, reference=T)
    assert_allclose(costs.table["minimum_cost"], [4, NAN])
    assert_allclose(costs.targets.loc["A"], [4, 4])


def test_negative_output():
    data = data_of(X, [-1, 4, 6, 3])
    with pytest.raises(ValueError, match=r"Column 'y' of name 'A' is -1.*'crs'"):
        hf.dea(data, rts="crs")
    with pytest.raises(ValueError, match=r"Column 'y' of name 'A' is -1.*directional"):
        hf.dea(data, "output")
    assert_allclose(hf.dea(data).table["score"], [1, 1, 1, 0.6])
    assert_allclose(hf.directional(data, {"y": 1}).table["distance"], [0, 0, 0, 2])


def test_output_from_nothing():
    with pytest.raises(ValueError, match="Every input of name 'A' is zero"):
        hf.dea(data_of([0, 4, 8, 6], Y), rts="crs")
    scores = hf.dea(data_of([[0, 2], [0, 4], [1, 1]], [1, 1, 1]), rts="crs").table["score"]
    assert_allclose(scores, [1, 0.5, 1])


@pytest.mark.parametrize("rts", ["vrs", "fdh"])
def test_a_zero_direction_is_unbounded(rts):
    result = hf.directional(T, [[0, 0], [1, 0], [1, 0], [0, 1]], rts=rts)
    assert list(result.table["status"]) == ["unbounded", *3 * ["optimal"]]
    assert_allclose(result.table["distance"], [NAN, 0, 0, 2 if rts == "vrs" else 1])
    assert "A" not in result.peers.index


def test_misspelt_options():
    with pytest.raises(ValueError, match=r"'intput'. Choose from: input, output"):
        hf.dea(T, "intput")
    with pytest.raises(ValueError, match="Choose from: crs, vrs, nirs, ndrs, fdh"):
        hf.slack_based(T, "drs")


def test_too_many_variables():
    result = hf.dea(data_of(2 - np.eye(4), [1, 1, 1, 1]))
    assert list(result.table["score"]) == [1, 1, 1, 1]
    assert "too small to tell units apart" in repr(result)
    assert "too small" not in repr(hf.dea(hf.datasets.schools()))


def test_zero_or_negative_profit():
    prices = {"input_prices": [1], "output_prices": [1.5]}
    assert_allclose(hf.profit_efficiency(T, **prices).table["gap"], [2.5, 0, 1, 3.5])
    with pytest.warns(UserWarning, match="no maximum profit.*bounds="):
        result = hf.profit_efficiency(T, rts="crs", **prices)
    assert set(result.table["status"]) == {"unbounded"}
    assert result.table.drop(columns="status").isna().all(axis=None)
    assert "bounds=" in repr(result)
    for bounds in ({"x": (None, 10)}, {"y": (0, 10)}):
        bounded = hf.profit_efficiency(T, rts="crs", bounds=bounds, **prices)
        assert_allclose(bounded.table["maximum_profit"], 5)
        assert_allclose(bounded.targets, 10)


def test_the_profit_decomposition_by_hand():
    prices = {"input_prices": 1, "output_prices": 1.5}
    parts = ["score", "technical", "allocative", "residual", "technical_gap", "residual_gap"]
    outwards, inwards = (
        hf.profit_efficiency(T, side, **prices).table for side in ("output", "input")
    )
    assert_allclose(outwards.loc["D", parts].astype(float), [16 / 9, 5 / 3, 1, 16 / 15, 3, 0.5])
    assert_allclose(inwards.loc["D", parts].astype(float), [5 / 12, 5 / 9, 1, 3 / 4, 8 / 3, 5 / 6])


def test_a_fixed_input_neither_shrinks_nor_has_slack():
    x = [[2, 5], [4, 9], [4, 1]]
    result = hf.dea(data_of(x, [1, 1, 1], fixed=["x2"]))
    assert_allclose(result.table["score"], [1, 0.5, 1])
    assert_allclose(result.targets.loc["B"], [2, 9, 1])
    assert not result.slacks.any(axis=None)


def test_a_bad_output_falls_only_with_the_good_one():
    data = data_of([1, 1, 1], [[4, 2], [2, 2], [1, 4]])
    result = hf.directional(data, {"y2": 1}, bad_outputs="y2")
    assert_allclose(result.table["distance"], [0, 1, 3.5])
    assert_allclose(result.targets.loc["B"], [1, 2, 1])
    assert result.peers.loc["B", "weight"].sum() == pytest.approx(1)
    assert hf.directional(data, {"y1": 1}, bad_outputs="y2").table.loc["C", "distance"] == 0


@pytest.mark.parametrize("tiny", [1e-6, 1e-12, 1e-16, 1e-40])
def test_a_tiny_move_in_a_quantity_of_zero(tiny):
    data = data_of([1, 1, 1], [[1, 0], [2, 0], [1, 1]])
    assert_allclose(hf.directional(data, [0, 1, tiny]).table["distance"], [1 / (1 + tiny), 0, 0])
