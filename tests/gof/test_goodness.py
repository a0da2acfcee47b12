import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from hullfit.stochastic.price_measures import PriceMeasure, draw_efficiency

SCHOOLS = hf.datasets.schools()
PRICED = hf.Data(
    SCHOOLS.frame.assign(
        wage=np.linspace(0.5, 1.5, 70), a=1.0, b=2.0, c=0.5, arm=["A"] * 49 + ["B"] * 21
    ),
    SCHOOLS.columns.inputs,
    SCHOOLS.columns.outputs,
    context="arm",
    input_prices="wage",
    output_prices=["a", "b", "c"],
)


@pytest.fixture(scope="module")
def fit():
    # Under this structure, point estimates are means, like the measures of goodness of fit.
    slacks = hf.TruncatedNormalSlacks(structure="common")
    return hf.StochasticHull(PRICED, slacks=slacks).fit(progress=False)


def test_the_four_units_by_hand(four_units):
    """D = (6, 3) can make 5 from its input, or 3 from 10/3."""
    data = hf.Data(four_units, "x", "y", unit="name")
    by_input, by_output = (hf.goodness_of_fit(hf.dea(data, side)) for side in ("input", "output"))
    expected = {
        "debreu_farrell": 3 / 5,
        "ote": 5 / 3,
        "tgof": 5 / 9,
        "fwgof": 9 / 11,
        "fw_inefficiency": 2 / 9,
    }
    assert dict(by_input.table.loc["D"]) == pytest.approx(expected)
    assert list(by_output.table.loc["D", ["tgof", "fwgof"]]) == pytest.approx([3 / 5, 3 / 4])
    assert (by_input.table.loc[["A", "B", "C"], ["tgof", "fwgof"]] == 1).all(axis=None)
    ote = by_output.summary.loc["ote", "value"]
    assert list(ote) == pytest.approx([14 / 12, 16 / 14, (3 + 25 / 9) / 4])
    assert by_output.summary.loc[("debreu_farrell", "weighted_mean"), "value"] == pytest.approx(
        14 / 16
    )


@pytest.mark.parametrize(("measure", "column"), [("tone", "tgof"), ("fukuyama-weber", "fwgof")])
def test_slack_based_results_keep_their_own_measure(measure, column):
    result = hf.slack_based(SCHOOLS, measure=measure)
    np.testing.assert_allclose(hf.goodness_of_fit(result).table[column], result.table["efficiency"])


@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_tgof_matches_the_reference_values(real, rts):
    table = hf.goodness_of_fit(hf.slack_based(real.load("schools_five_inputs"), rts)).table
    reference = pd.read_csv(real.FOLDER / "reference" / "charnes1981.csv")
    np.testing.assert_allclose(table["tgof"], reference[f"sbm_nonoriented_{rts}"], rtol=1e-6)


def test_system_r2_of_a_cobb_douglas_regression_is_one_less_one_over_d():
    from hullfit.gof.measures import system_r2

    logs = np.log(SCHOOLS.quantities.to_numpy())
    others = np.column_stack([np.ones(70), logs[:, 1:]])
    distance = logs[:, 0] - others @ np.linalg.lstsq(others, logs[:, 0])[0]
    assert system_r2(distance[None], SCHOOLS, np.array([1.0, 0, 0, 0])) == pytest.approx(3 / 4)


def test_a_posteriors_measures_follow_its_slacks_and_its_efficiency(fit):
    table, percent = hf.goodness_of_fit(fit).table, fit.slacks_percent.to_numpy() / 100
    at_means = (1 - percent[:, 0]) / (1 + percent[:, 1:].mean(axis=1))
    # The measure is convex in the slacks, so its mean exceeds its value at their means.
    assert (table["tgof"] - at_means).between(-0.01, 0.15).all()
    assert np.corrcoef(table["tgof"], at_means)[0, 1] > 0.98
    assert (table["debreu_farrell"] - fit.efficiency("output")).between(-0.02, 0.15).all()
    bounds = fit.efficiency_interval("output")
    assert np.abs(table["debreu_farrell_lower"] - bounds["lower"]).mean() < 0.03
    assert table.eval("0 < tgof_lower < tgof < tgof_upper <= 1").all()


def test_groups_and_several_results_side_by_side(fit):
    found = hf.goodness_of_fit({"hull": fit, "<DEA>": hf.dea(PRICED, "output")}, by="arm")
    means = found.summary.xs("mean", level="statistic").xs("tgof", level="measure")
    assert list(found.means.columns) == ["hull", "<DEA>"]
    assert {"cost", "revenue", "profit", "system_r2"} <= set(found.means.index)
    assert list(means["units"]) == [49, 21, 49, 21]
    assert means.loc[("hull", "B"), "value"] == pytest.approx(
        found.table.loc["hull", "tgof"][49:].mean()
    )
    assert means.loc["hull"].eval("lower < value < upper").all()
    assert means.loc["<DEA>", "lower"].isna().all()
    assert "&lt;DEA&gt;" in found._repr_html_()
    with pytest.raises(ValueError, match="Choose from: arm"):
        hf.goodness_of_fit(fit, by="region")
    with pytest.raises(ValueError, match="takes a fit, a result"):
        hf.goodness_of_fit(fit.model)


def test_targets_are_units_without_their_slack(fit):
    targets, bounds = fit.targets, fit.targets_interval
    pd.testing.assert_frame_equal(targets, PRICED.quantities - PRICED.signs * fit.slacks)
    assert ((bounds["lower"] <= targets) & (targets <= bounds["upper"])).all(axis=None)
    for table in (targets, bounds["lower"], bounds["upper"]):
        assert (PRICED.signs * (PRICED.quantities - table) >= 0).all(axis=None)


def test_peers_weights_sum_to_one(fit):
    peers = fit.peers
    assert peers.columns.name == "DEA on noise-free units"
    np.testing.assert_allclose(peers["weight"].groupby(level=0).sum(), 1)
    assert peers.eval("0 < weight <= probability + 1e-9 and probability <= 1").all()
    popularity = peers["weight"].groupby(level="peer").sum()
    assert (
        fit.table["inefficiency"][popularity.nlargest(5).index].mean()
        < fit.table["inefficiency"].mean()
    )


def test_one_draw_is_dea_on_its_noise_free_units(fit):
    noise = fit.noise_free.noise[:1]
    quiet = dataclasses.replace(fit.noise_free, noise=noise, shifts=0 * noise)
    data = PRICED.with_quantities(PRICED.quantities * np.exp(-noise.T * PRICED.signs))
    dea = hf.directional(data, orientation="both")
    assert quiet.peers["weight"].sub(dea.peers["weight"], fill_value=0).abs().max() < 1e-6
    scores = quiet.table_of(hf.revenue_efficiency, ["score"])["score"]
    pd.testing.assert_series_equal(scores, hf.revenue_efficiency(data).table["score"])


def test_noise_free_units_lie_their_inefficiency_inside_the_frontier(fit):
    moved = [fit.distance(data) for data in itertools.islice(fit.noise_free.samples(), 20)]
    shifts = (fit.joint_draws.distance - fit.joint_draws.inefficiency)[:20]
    np.testing.assert_allclose(moved, fit.table["distance"].to_numpy() - shifts, atol=1e-5)


def test_price_based_posteriors_decompose_on_the_fits_own_frontier(fit):
    profit, revenue, cost = fit.profit_efficiency(), fit.revenue_efficiency(), fit.cost_efficiency()
    assert revenue.columns.name == "posterior frontier"
    for suffix in ("", "_lower", "_upper"):
        assert revenue.eval(f"1 <= technical{suffix} <= score{suffix}").all()
        assert (profit[f"score{suffix}"] >= revenue[f"score{suffix}"]).all()
    assert revenue.eval("efficiency_lower < efficiency < efficiency_upper").all()
    np.testing.assert_allclose(profit["score"], profit.eval("technical * allocative * residual"))
    np.testing.assert_allclose(1 / revenue["technical"], fit.efficiency("output"))
    np.testing.assert_allclose(profit["technical"], revenue["technical"])
    np.testing.assert_allclose(cost["score"], fit.efficiency("input"))
    np.testing.assert_allclose(
        cost[["score_lower", "score_upper"]], fit.efficiency_interval("input")
    )


def test_revenue_efficiency_is_at_most_technical_efficiency_in_every_draw(fit):
    revenue = draw_efficiency(fit, PriceMeasure("revenue", {}))
    assert (revenue <= np.exp(-fit.draw_one_sided_distances("output")) + 1e-12).all()


def test_allocative_efficiency_recovers_that_of_a_planted_cobb_douglas_panel():
    rng, weights, prices = np.random.default_rng(0), np.array([0.6, 0.4]), np.array([1.0, 30.0])
    inputs = np.exp(rng.normal(0, 0.6, (90, 2))) * [100, 2]
    units, periods = np.divmod(np.arange(90), 3)
    capacity = np.prod(inputs**weights, axis=1)
    output = capacity * np.exp(0.2 * periods - np.abs(rng.normal(0, 0.03, 90)))
    frame = pd.DataFrame(inputs, columns=["a", "b"]).assign(y=output, unit=units, period=periods)
    data = hf.Data(frame, ["a", "b"], "y", unit="unit", period="period")
    fit = hf.StochasticHull(data, rts="crs").fit(progress=False)
    unit_cost = np.prod((prices / weights) ** weights)
    expected = unit_cost * capacity / (inputs @ prices)
    np.testing.assert_allclose(fit.cost_efficiency(prices)["allocative"], expected, atol=0.02)

    # At this price, production loses money in the first period and is profitable in the last.
    options = {"input_prices": prices, "output_prices": [0.82 * unit_cost]}
    with pytest.warns(UserWarning, match="no maximum profit"):
        scores = fit.profit_efficiency(**options)["score"]
    assert scores[periods == 2].isna().all()
    assert scores[periods == 0].notna().all()
    bounded = fit.profit_efficiency(bounds={"y": (None, 60)}, **options)["score"][periods == 2]
    maximum = 60 * unit_cost * (0.82 - np.exp(-0.4))
    expected = (maximum + inputs @ prices) / (0.82 * unit_cost * output)
    np.testing.assert_allclose(bounded, expected[periods == 2], rtol=0.05)
