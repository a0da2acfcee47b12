"""Identities that hold on any data: ties, duplicates, zeros, and twelve orders of magnitude."""

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import hullfit as hf
from benchmarks.alterations import with_quantities
from benchmarks.awkward_data import awkward

SEEDS = st.integers(0, 10**6)
KINDS = st.sampled_from(["plain", "ties", "duplicates", "zeros", "sizes", "units"])
SAMPLES = st.builds(awkward, KINDS, SEEDS)
RTS = st.sampled_from(["crs", "vrs", "nirs", "ndrs", "fdh"])
SIDES = st.sampled_from(["input", "output"])

pytestmark = pytest.mark.usefixtures("backend")
many = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])


def scores(data, side, rts):
    return np.column_stack(
        [
            hf.dea(data, side, rts).table["efficiency"],
            hf.dea(data, side, rts, super_efficiency=True).table["efficiency"],
            1 / (1 + hf.directional(data, "individual", "both", rts).table["distance"]),
            hf.slack_based(data, rts).table["efficiency"],
        ]
    )


@many
@given(SAMPLES, SIDES, RTS, SEEDS)
def test_scores_depend_on_neither_units_nor_row_order(data, side, rts, seed):
    rng = np.random.default_rng(seed)
    order, factors = rng.permutation(len(data)), 10 ** rng.uniform(-9, 9, 4)
    changed = with_quantities(data, data.quantities.iloc[order] * factors)
    expected = scores(data, side, rts)
    assert np.isfinite(np.delete(expected, 1, axis=1)).all()
    assert_allclose(scores(changed, side, rts), expected[order], rtol=1e-7, atol=1e-9)


@many
@example(awkward("sizes", 1266), "output", "vrs", "dea")
@given(SAMPLES, SIDES, RTS, st.sampled_from(["dea", "directional", "slack_based"]))
def test_a_target_is_its_peers_sum_and_efficient(data, side, rts, measure):
    result = getattr(hf, measure)(data, orientation=side, rts=rts)
    weights = result.peers["weight"].unstack(fill_value=0)
    assert_allclose(weights @ data.quantities.loc[weights.columns], result.targets, rtol=1e-8)
    rescored = hf.dea(with_quantities(data, result.targets), side, rts, reference=data)
    assert_allclose(rescored.table["score"], 1, rtol=1e-7)
    assert_allclose(rescored.targets, result.targets, rtol=1e-6)


@many
@given(SAMPLES, SIDES)
def test_smaller_technologies_give_higher_efficiency(data, side):
    crs, nirs, ndrs, vrs, fdh = (
        scores(data, side, rts) for rts in ("crs", "nirs", "ndrs", "vrs", "fdh")
    )
    for lower, higher in ((crs, nirs), (crs, ndrs), (nirs, vrs), (ndrs, vrs), (vrs, fdh)):
        assert not (lower > higher * (1 + 1e-8) + 1e-9).any()
    assert_allclose(np.minimum(nirs, ndrs)[:, 0], crs[:, 0], rtol=1e-8)
    assert (fdh[:, 0] <= 1).all()


@many
@given(SAMPLES, SIDES, st.sampled_from(["crs", "vrs", "nirs", "ndrs"]))
def test_shadow_prices_support_the_frontier_at_the_target(data, side, rts):
    result, points = hf.dea(data, side, rts), data.quantities.to_numpy()
    prices, most = result.shadow_prices.to_numpy(), result.shadow_profit.to_numpy()
    assert (prices >= 0).all()
    assert_allclose((prices * points) @ data.moving(side), 1)
    assert (
        (points * -data.signs) @ prices.T - most <= 1e-8 * (points @ prices.T + abs(most))
    ).all()
    values = prices * result.targets.to_numpy()
    assert (abs(values @ -data.signs - most) <= 1e-8 * (1 + values.sum(axis=1))).all()


@many
@given(SAMPLES, SIDES, st.sampled_from(["vrs", "nirs", "fdh"]), SEEDS)
def test_the_decompositions_multiply_out(data, side, rts, seed):
    prices = (
        np.random.default_rng(seed).uniform(0.5, 2, (len(data), 4))
        / data.quantities.mean().to_numpy()
    )
    given_prices = {"input_prices": prices[:, :2], "output_prices": prices[:, 2:]}
    table = hf.profit_efficiency(data, side, rts, **given_prices).table
    measure = hf.cost_efficiency if side == "input" else hf.revenue_efficiency
    partial = measure(data, rts, **{f"{side}_prices": given_prices[f"{side}_prices"]}).table

    assert_allclose(table.eval("technical * allocative * residual"), table["score"])
    assert_allclose(table.eval("technical * allocative"), partial["score"])
    assert_allclose(table["technical"], hf.dea(data, side, rts).table["score"])
    parts = table[["technical_gap", "allocative_gap", "residual_gap"]]
    size = (prices * data.quantities).sum(axis=1) + table["gap"]
    assert_allclose(parts.sum(axis=1) / size, table["gap"] / size, atol=1e-12)
    assert (parts.min(axis=1) >= -1e-8 * size).all()
    best = ((prices * -data.signs) @ data.quantities.T.to_numpy()).max(axis=1)
    best = np.maximum(best, 0) if rts == "nirs" else best
    assert_allclose(table["maximum_profit"] / size, best / size, atol=1e-9)
