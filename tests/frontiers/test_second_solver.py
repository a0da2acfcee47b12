"""Options that the reference files do not cover, against independent statements."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import hullfit as hf
from benchmarks.awkward_data import awkward
from tests.frontiers.oracles import envelope, exact_input_score, maximum, rows

EVERY_RTS = ("crs", "vrs", "nirs", "ndrs", "fdh")
DATA = awkward("plain", 0, units=14)
PRICES = np.random.default_rng(0).uniform(0.5, 2, (14, 4))


@pytest.mark.parametrize("kind", ["sizes", "units", "zeros", "near duplicates", "wild cells"])
def test_scores_match_exact_fractions(kind):
    data = awkward(kind, 1, units=8, outputs=1)
    expected = [exact_input_score(data, unit) for unit in range(8)]
    assert_allclose(hf.dea(data).table["score"], expected, rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("rts", EVERY_RTS)
def test_given_directions_against_another_sample(rts, backend):
    others, directions = awkward("plain", 1, units=14), PRICES * (PRICES > 0.9)
    beta = cp.Variable()
    expected = [
        maximum(beta, envelope(DATA, rts, x - beta * g[:2], y + beta * g[2:]))
        for (x, y), g in zip(rows(others), directions, strict=True)
    ]
    found = hf.directional(others, directions, rts=rts, reference=DATA).table["distance"]
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("rts", ["vrs", "fdh"])
def test_negative_data(rts):
    shifted = hf.Data(DATA.frame - DATA.frame.iloc[3], DATA.columns.inputs, DATA.columns.outputs)
    for measure in (
        lambda data: hf.directional(data, [1, 0, 2, 1], rts=rts).table["distance"],
        lambda data: hf.directional(data, [1, 0, 2, 1], rts=rts).slacks.sum(axis=1),
        lambda data: hf.slack_based(data, rts, measure="additive").table["inefficiency"],
    ):
        assert_allclose(measure(shifted), measure(DATA), atol=1e-9)


@pytest.mark.parametrize("rts", EVERY_RTS)
def test_weighted_slacks(rts):
    slacks = cp.Variable(4, nonneg=True)

    def most(weights):
        return [
            maximum(w @ slacks, envelope(DATA, rts, x - slacks[:2], y + slacks[2:]))
            for (x, y), w in zip(rows(DATA), weights, strict=True)
        ]

    additive = hf.slack_based(DATA, rts, measure="additive", weights=PRICES)
    assert_allclose(additive.table["inefficiency"], most(PRICES), atol=1e-6)
    assert_allclose(
        (additive.slacks * PRICES).sum(axis=1), additive.table["inefficiency"], atol=1e-9
    )
    directional = hf.slack_based(DATA, rts, measure="fukuyama-weber", direction=PRICES)
    assert_allclose(directional.table["inefficiency"], most(1 / PRICES / 4), atol=1e-6)


@pytest.mark.parametrize("rts", EVERY_RTS)
def test_profit_within_bounds_with_a_fixed_input(rts, backend):
    data = hf.Data(DATA.frame, DATA.columns.inputs, DATA.columns.outputs, fixed=["x2"])
    tops = np.linspace(0.2, 3, 14)
    q = cp.Variable(3)
    expected = [
        maximum(
            p[2:] @ q[1:] - p[0] * q[0],
            [
                *envelope(DATA, rts, cp.hstack([q[0], x[1]]), q[1:]),
                q[0] >= 0.9,
                q[1] <= top,
                q[2] >= 1.2,
            ],
        )
        for (x, _), p, top in zip(rows(DATA), PRICES, tops, strict=True)
    ]
    bounds = {"x1": (0.9, None), "y1": (None, tops), "y2": (1.2, None)}
    prices = {"input_prices": PRICES[:, :2], "output_prices": PRICES[:, 2:]}
    result = hf.profit_efficiency(data, rts=rts, bounds=bounds, **prices)
    assert_allclose(result.table["maximum_profit"], expected, atol=1e-6)
    assert_allclose((result.targets * PRICES) @ [-1, 0, 1, 1], expected, atol=1e-6)


@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_weak_disposability_is_kuosmanens_technology(rts, backend):
    x, (good, bad) = DATA.inputs.to_numpy(), DATA.outputs.to_numpy().T
    active, idle, beta = cp.Variable(14, nonneg=True), cp.Variable(14, nonneg=True), cp.Variable()
    scale = [cp.sum(active + idle) == 1] if rts == "vrs" else []
    expected = [
        maximum(
            beta,
            [
                x.T @ (active + idle) <= x[k],
                good @ active >= good[k] * (1 + beta),
                bad @ active == bad[k] * (1 - beta),
                *scale,
            ],
        )
        for k in range(14)
    ]
    result = hf.directional(DATA, rts=rts, bad_outputs=["y2"])
    assert_allclose(result.table["distance"], expected, atol=1e-7)
    assert_allclose(result.targets["y2"], bad * (1 - np.array(expected)), atol=1e-7)


def restrictions(prices, values):
    return [
        prices["x1"] >= 2 * prices["x2"],
        values["y1"] == 0.3 * (values["y1"] + values["y2"]),
        cp.hstack([prices["x2"], prices["y2"]]) >= [0.01, 0.02],
    ]


@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_weight_restrictions_match_the_multiplier_form(rts, backend):
    w, profit = cp.Variable(4, nonneg=True), cp.Variable() if rts == "vrs" else 0
    expected = []
    for q in DATA.quantities.to_numpy():
        named = [dict(zip(DATA.quantities, part, strict=True)) for part in (w, cp.multiply(w, q))]
        supports = (DATA.quantities.to_numpy() * -DATA.signs) @ w <= profit
        expected.append(
            maximum(q[2:] @ w[2:] - profit, [q[:2] @ w[:2] == 1, supports, *restrictions(*named)])
        )
    result = hf.dea(DATA, rts=rts, constraints=restrictions)
    assert_allclose(result.table["score"], expected, atol=1e-7)
    assert result.shadow_prices.eval("x1 >= 2 * x2 - 1e-9").all()
    targets = hf.Data(result.targets, DATA.columns.inputs, DATA.columns.outputs)
    assert_allclose(hf.slack_based(targets, rts, reference=DATA).table["efficiency"], 1)


def test_weight_restrictions_hold_in_any_units():
    def scores(factor):
        data = hf.Data(DATA.frame * [factor, 1, 1, 1], DATA.columns.inputs, DATA.columns.outputs)
        return hf.dea(data, constraints=lambda p, _: factor * p["x1"] >= 2 * p["x2"]).table["score"]

    assert_allclose(scores(1e14), scores(1))
    assert (scores(1) < hf.dea(DATA).table["score"] - 0.01).any()


def test_contradictory_restrictions_are_a_status():
    result = hf.dea(DATA, constraints=lambda _, values: [values["x1"] >= 0.6, values["x2"] >= 0.6])
    assert set(result.table["status"]) == {"infeasible"}
    assert "no shadow prices meet the constraints" in " ".join(repr(result).split())
