from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hullfit as hf

SCHOOLS = hf.datasets.schools()
MEASURES = [
    ("input", None),
    ("output", None),
    ("both", "individual"),
    ("both", "mean"),
    ("output", "egalitarian"),
]


def small(seed):
    """Whole numbers, so that units tie."""
    values = np.random.default_rng(seed).integers(1, 5, (5, 5))
    return hf.Data(pd.DataFrame(values, columns=list("abcdw")), ["a", "b"], ["c", "d"], context="w")


def full(data, orientation, direction, **options):
    if direction is None:
        return hf.dea(data, orientation, **options).table["score"]
    return hf.directional(data, direction, orientation, **options).table["distance"]


def by_peer(data, orientation, direction):
    """Return units × peers of the measure against that one peer, with NaN if not comparable."""
    if direction is not None:
        direction = hf.directional(data, direction, orientation).directions
    alone = (data.rows(np.arange(len(data)) == k) for k in range(len(data)))
    return np.column_stack(
        [full(data, orientation, direction, rts="fdh", reference=x) for x in alone]
    )


@given(st.integers(0, 1000), st.sampled_from(MEASURES), st.integers(1, 3), st.booleans())
def test_order_m_is_the_mean_over_every_possible_draw(seed, measure, m, is_conditional):
    data, best = small(seed), min if measure[0] == "input" else max
    context = data.context["w"].to_numpy()
    weights = np.maximum(1 - ((context[:, None] - context) / 2.5) ** 2, 0) ** is_conditional
    expected = []
    for values, weight in zip(by_peer(data, *measure), weights, strict=True):
        draws = list(map(list, product(np.flatnonzero(np.isfinite(values)), repeat=m)))
        chances = [weight[draw].prod() for draw in draws]
        expected.append(np.average([best(values[draw]) for draw in draws], weights=chances))
    conditional = is_conditional and hf.Conditional(kernel="epanechnikov", bandwidths=[2.5])
    found = hf.order_m(data, m, *measure, conditional=conditional).table
    np.testing.assert_allclose(found.iloc[:, 0], expected, atol=1e-12)


@given(st.integers(0, 1000), st.sampled_from(MEASURES), st.sampled_from([20, 50, 60, 75, 80, 99]))
def test_order_alpha_is_the_farthest_point_that_enough_peers_dominate(seed, measure, percent):
    data, sign = small(seed), -1 if measure[0] == "input" else 1
    expected = []
    for values in sign * by_peer(data, *measure):
        values = values[np.isfinite(values)]
        enough = [x for x in values if 100 * (values >= x).sum() > (100 - percent) * len(values)]
        expected.append(sign * max(enough))
    found = hf.order_alpha(data, percent / 100, *measure).table
    np.testing.assert_allclose(found.iloc[:, 0], expected, atol=1e-12)


@pytest.mark.parametrize("measure", [*MEASURES, ("output", "local")], ids=str)
def test_both_reach_fdh_in_the_limit(measure):
    expected = full(SCHOOLS, *measure, rts="fdh")
    for found in (hf.order_m(SCHOOLS, 10**5, *measure), hf.order_alpha(SCHOOLS, 1, *measure)):
        np.testing.assert_allclose(found.table.iloc[:, 0], expected, atol=1e-10)
        assert found.table.index.equals(SCHOOLS.index)
        assert "Order-" in repr(found)


def test_a_unit_without_comparable_peers_or_a_direction_has_a_status(four_units):
    data = hf.Data(four_units, "x", "y")
    table = hf.order_m(data, reference=data.rows(np.arange(4) < 2)).table
    assert table["status"].tolist() == ["optimal", "optimal", "infeasible", "optimal"]
    assert table.iloc[2, :-1].isna().all()
    assert (hf.order_alpha(data, direction=[0, 0]).table["status"] == "unbounded").all()


@pytest.mark.parametrize("rts", ["vrs", "crs", "fdh"])
@pytest.mark.parametrize("measure", MEASURES[1:3], ids=str)
def test_conditional_dea_is_dea_among_each_units_neighbours(rts, measure):
    frame = SCHOOLS.frame.assign(half=np.where(np.arange(70) % 2, "odd", "even"))
    data = hf.Data(frame, "teachers", SCHOOLS.columns.outputs, context=["education", "half"])
    options = hf.Conditional(bandwidths=[15, 0.5])
    table = hf.conditional_dea(data, measure[0], rts, measure[1], conditional=options).table
    for row in range(0, 70, 5):
        gaps = (frame["education"] - frame["education"].iloc[row]).abs()
        near = ((gaps < 15) & (frame["half"] == frame["half"].iloc[row])).to_numpy()
        expected = full(data, *measure, rts=rts, reference=data.rows(near)).iloc[row]
        assert table.iloc[row, 0] == pytest.approx(expected, abs=1e-9)
        assert table["neighbours"].iloc[row] == near.sum()
    np.testing.assert_allclose(table["unconditional"], full(data, *measure, rts=rts))


def test_conditioning_removes_a_planted_handicap_and_ignores_an_idle_variable():
    rng = np.random.default_rng(0)
    land, climate, idle = rng.uniform(1, 2, (3, 400))
    truth = np.exp(-np.abs(rng.normal(0, 0.15, 400)))
    frame = pd.DataFrame({"land": land, "climate": climate, "idle": idle})
    frame["milk"] = land**0.5 * climate**2 * truth
    result = hf.conditional_dea(
        hf.Data(frame, "land", "milk", context=["climate", "idle"]), "output"
    )
    assert np.corrcoef(result.table["efficiency"], truth)[0, 1] > 0.8
    assert np.corrcoef(1 / result.table["unconditional"], truth)[0, 1] < 0.4
    assert result.bandwidths["idle"] > 3 * result.bandwidths["climate"]


def test_the_screen_flags_schools_44_and_59_and_few_others():
    flagged = hf.screen_outliers(SCHOOLS).query("flagged").index
    assert {44, 59} <= set(flagged)
    assert len(flagged) <= 4


def test_the_screen_finds_outliers_that_hide_each_other():
    frame = hf.simulate(units=100, inputs=1, outputs=1, noise=0).data.frame
    frame.iloc[:2] = [1.0, 6.0]
    table = hf.screen_outliers(hf.Data(frame, "x1", "y1"))
    assert table["fdh"].iloc[:2].tolist() == [0, 0]
    assert table["flagged"].iloc[:2].all()
    assert table["flagged"].sum() <= 6


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        (hf.order_m, {"m": 0}, "m must be a number of at least 1"),
        (hf.order_alpha, {"alpha": 95}, "alpha must be above 0 and at most 1"),
        (hf.order_m, {"orientation": "both"}, "Choose from: input, output"),
        (hf.order_m, {"conditional": "education"}, "True or Conditional"),
        (hf.conditional_dea, {"conditional": hf.Conditional(kernel="gaussian")}, "every unit some"),
        (hf.conditional_dea, {"conditional": hf.Conditional(bandwidths=[1])}, "a number for each"),
    ],
)
def test_bad_options_are_refused(measure, options, message):
    with pytest.raises(ValueError, match=message):
        measure(SCHOOLS, **options)
