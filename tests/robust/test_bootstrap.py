import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from benchmarks.bootstrap_accuracy import covered, sample
from hullfit.frontiers import convex
from hullfit.frontiers.engine import solver
from hullfit.frontiers.study import Study
from hullfit.robust import replications
from hullfit.robust.gauge import Gauge
from hullfit.robust.replications import Smoothed, Subsampled

SCHOOLS = hf.datasets.schools()


def generators():
    return np.random.default_rng(0).spawn(3)


def measured(orientation, rts, data=SCHOOLS):
    gauge = Gauge.of(Study(data, rts), orientation)
    return gauge, gauge.inefficiency(gauge.estimates().distance)


@pytest.fixture(params=[0, 10**12], ids=["numpy", "jax"])
def workload(request):
    return request.param


@pytest.mark.parametrize(
    ("orientation", "rts"), [("input", "vrs"), ("output", "vrs"), ("output", "fdh")]
)
def test_replications_solved_together_match_dea_one_sample_at_a_time(orientation, rts, workload):
    gauge, inefficiency = measured(orientation, rts)

    def error_against(reference):
        table = hf.dea(SCHOOLS, orientation, rts, reference).table
        return -np.log(table["efficiency"].to_numpy()) - inefficiency

    smoothed, direction = (
        Smoothed.of(gauge, inefficiency),
        SCHOOLS.signs * SCHOOLS.moving(orientation),
    )
    found = smoothed.errors(generators(), workload)
    for drawn, errors in zip(smoothed.draws(generators()), found, strict=True):
        moved = SCHOOLS.quantities * np.exp(np.outer(drawn - inefficiency, direction))
        np.testing.assert_allclose(errors, error_against(SCHOOLS.with_quantities(moved)), atol=1e-8)

    found = Subsampled(gauge, inefficiency, 14).errors(generators(), workload)
    for rng, errors in zip(generators(), found, strict=True):
        subsample = SCHOOLS.rows(np.isin(np.arange(70), rng.integers(70, size=14)))
        rate = 1 / 4 if rts == "fdh" else 2 / 5
        np.testing.assert_allclose(errors, 0.2**rate * error_against(subsample), atol=1e-8)


def test_a_failed_programme_is_mended_within_its_own_sample(monkeypatch):
    smoothed = Smoothed.of(*measured("input", "vrs"))
    expected = smoothed.errors(generators(), 0)
    monkeypatch.setattr(solver, "_FIRST", solver._Attempt(0.1, 1e-14))
    np.testing.assert_allclose(smoothed.errors(generators(), 0), expected, atol=1e-8)


@pytest.mark.parametrize("method", [None, "smoothed"])
def test_corrected_input_scores_and_their_limits_stay_in_range(method):
    frame = pd.DataFrame({"x": [1, 1.1, 1.2, 30, 50], "y": [1, 1.01, 1.02, 1.03, 1]})
    table = hf.bootstrap(hf.Data(frame, "x", "y"), method=method).table
    ordered = table[["lower", "corrected", "upper", "score"]].to_numpy()
    assert (ordered > 0).all()
    assert (np.diff(ordered) >= 0).all()
    assert (ordered <= 1).all()


def test_the_seed_alone_decides_the_result(monkeypatch):
    first = hf.bootstrap(SCHOOLS, 50, orientation="output").table
    assert (first["corrected"] >= first["score"]).all()
    assert not first.equals(hf.bootstrap(SCHOOLS, 50, 1, orientation="output").table)
    monkeypatch.setattr(replications, "_SCORES_AT_ONCE", 1000)
    monkeypatch.setattr(convex, "COMPILED_FROM", 10**15)
    rescaled = SCHOOLS.with_quantities(SCHOOLS.quantities * [1e6, 1, 1e-3, 5])
    again = hf.bootstrap(rescaled, 50, orientation="output").table
    pd.testing.assert_frame_equal(again, first, rtol=1e-5)


@pytest.mark.parametrize("method", ["combined", "directional"])
def test_intervals_cover_a_planted_truth(method):
    runs = pd.DataFrame(covered(sample("ces", 60, 2, 1, seed), method) for seed in range(3)).mean()
    assert runs["covered"] > 0.88
    assert runs["error ratio"] < 1


def test_units_that_subsamples_seldom_reach_have_no_interval():
    result = hf.bootstrap(SCHOOLS, 100, method="subsampling")
    assert result.table.loc[59, "status"] == "infeasible"
    assert result.table.loc[59].iloc[:-1].isna().all()
    assert "most subsamples" in repr(result)


def test_a_unit_that_makes_nothing_keeps_its_score_of_zero(four_units):
    table = hf.bootstrap(hf.Data(four_units.assign(y=[0, 4, 6, 3]), "x", "y"), 50, rts="crs").table
    assert table.iloc[0][["score", "corrected", "lower", "upper"]].tolist() == [0] * 4
    assert (table["corrected"][1:] > 0).all()


def test_the_test_of_returns_tells_constant_from_falling_ones():
    constant, falling = (sample(name, 100, 1, 1, seed=1).data for name in ("paper", "ces"))
    assert hf.returns_to_scale_test(constant, replications=99).p_value > 0.05
    assert hf.returns_to_scale_test(falling, "nirs", replications=99).p_value > 0.05
    found = hf.returns_to_scale_test(falling, replications=99)
    assert found.p_value == 0.01
    assert found.statistic == pytest.approx(-np.log(hf.dea(falling).scale_efficiency).mean())
    assert "constant returns" in repr(found)


def test_the_test_of_groups_finds_a_planted_difference_and_no_other():
    data, groups = sample("ces", 99, 1, 1, seed=1).data, pd.Series(list("abc") * 33, name="owner")
    assert hf.group_test(data, groups, replications=99).p_value > 0.05
    worse = data.with_quantities(
        data.quantities.assign(x1=lambda x: x.x1 * (1 + (groups == "b") / 3))
    )
    found = hf.group_test(worse, groups, replications=99)
    assert found.p_value == 0.01
    assert found.table["efficiency"].idxmin() == "b"
    assert found.table["units"].tolist() == [33] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replications": 10**8}, "replications must be a whole number from 1 to 1,428,571"),
        ({"level": 95}, "between 0 and 1"),
        ({"method": "naive"}, "Choose from: combined, smoothed, subsampling"),
        ({"method": "smoothed", "direction": "mean"}, 'needs method="subsampling"'),
        ({"subsample": 70}, "from 1 to 69"),
        ({"data": SCHOOLS.rows(np.arange(70) < 1)}, "Every unit is on the frontier"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        hf.bootstrap(**{"data": SCHOOLS} | options)
