"""Returns to scale, orientations, fixed variables and zeros, in the posterior's own draws."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hullfit as hf
from benchmarks.alterations import with_quantities

SAMPLE = hf.simulate("ces", units=120, inputs=2, outputs=2, seed=3).data
WITH_ZEROS = SAMPLE.quantities.copy()
WITH_ZEROS.loc[:5, "y2"] = WITH_ZEROS.loc[6:9, "x2"] = 0
OPTIONS = {"crs": "input", "vrs": "both", "nirs": "output", "ndrs": "both"}


@cache
def fitted(rts):
    fixed = ["x1"] if rts == "ndrs" else None
    data = hf.Data(WITH_ZEROS, ["x1", "x2"], ["y1", "y2"], fixed=fixed)
    return hf.StochasticHull(data, rts=rts, orientation=OPTIONS[rts]).fit(progress=False)


@pytest.mark.parametrize("rts", OPTIONS)
@given(draw=st.integers(0, 3999), seed=st.integers(0, 1000))
def test_every_draw_is_convex_and_monotone_with_its_returns_to_scale(rts, draw, seed):
    fit, rng = fitted(rts), np.random.default_rng(seed)

    def distance(points):
        data = with_quantities(SAMPLE, pd.DataFrame(points, columns=WITH_ZEROS.columns))
        return fit.distance(data, draw).to_numpy()

    points = WITH_ZEROS.to_numpy() * np.exp(rng.normal(0, 0.3, WITH_ZEROS.shape))
    direction = SAMPLE.signs * fit.model.data.moving(OPTIONS[rts])
    frontier = points * np.exp(-distance(points)[:, None] * direction)
    frontier = frontier[np.isfinite(frontier).all(axis=1)]
    weight, factor = rng.random((2, len(frontier), 1))
    feasible = [
        weight * frontier + (1 - weight) * frontier[::-1],
        frontier * np.exp(SAMPLE.signs * rng.exponential(0.1, frontier.shape)),
        frontier * (factor if rts in ("crs", "nirs") else 1),
        frontier / (factor if rts in ("crs", "ndrs") else 1),
    ]
    assert len(frontier) > 100
    np.testing.assert_allclose(distance(frontier), 0, atol=1e-7)
    assert all(distance(points).min() > -1e-7 for points in feasible)


@pytest.mark.parametrize("rts", OPTIONS)
def test_only_positive_moving_variables_have_slack(rts):
    fit = fitted(rts)
    expected = (WITH_ZEROS > 0) & fit.model.data.moving(OPTIONS[rts])
    assert fit.converged
    pd.testing.assert_frame_equal(fit.slacks_percent > 0, expected)


def test_under_constant_returns_both_farrell_measures_are_the_inefficiency():
    fit = fitted("crs")
    for side in ("input", "output"):
        np.testing.assert_allclose(fit.efficiency(side), np.exp(-fit.table["inefficiency"]))


def test_a_unit_that_cannot_reach_the_frontier_gets_a_status(tmp_path):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(2, 10, 80), 0.2)
    y = np.append((x[:-1] - 1.5) * np.exp(0.02 * rng.normal(size=80)), 0.5)
    data = hf.Data(pd.DataFrame({"x": x, "y": y}), "x", "y")
    fit = hf.StochasticHull(data, orientation="output").fit(progress=False)
    fit.save(tmp_path / "fit.nc")
    for result in (fit, hf.load(tmp_path / "fit.nc")):
        assert list(result.table["status"]) == 80 * ["optimal"] + ["infeasible"]
        numbers = [result.table.drop(columns="status"), result.slacks, result.ranks]
        missing = pd.concat([*numbers, result.efficiency("output")], axis=1).isna()
        assert missing.iloc[-1].all()
        assert not missing.iloc[:-1].any(axis=None)
        assert "1 infeasible" in repr(result)
    alone = hf.Data(data.frame[-1:], "x", "y")
    assert fit.score(alone)["status"].item() == "infeasible"
