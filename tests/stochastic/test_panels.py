import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from hullfit.data.periods import Periods
from tests.stochastic.test_storage import assert_same


def panel(frame):
    return hf.Data(frame, ["x1", "x2", "x3"], ["y1", "y2"], unit="unit", period="period")


def persistent_sample():
    """Sixty units with a lasting slack, passing noise and 2% progress, a fifth of rows missing."""
    rng, base = (
        np.random.default_rng(0),
        hf.simulate(units=60, own_slack=0, shared_slack=0.3, noise=0),
    )
    frame = base.data.quantities.join(base.truth).loc[np.repeat(range(60), 6)]
    frame = frame.reset_index(names="unit").assign(period=np.tile(range(2001, 2007), 60))
    moves = 0.15 * rng.normal(size=(360, 5)) - 0.02 * (frame[["period"]].to_numpy() - 2001)
    frame[list(base.data.quantities)] *= np.exp(base.data.signs * moves)
    return frame.sample(frac=0.8, random_state=0)


FRAME = persistent_sample()


@pytest.fixture(scope="module")
def fit():
    return hf.StochasticHull(panel(FRAME)).fit(progress=False)


def test_technical_change_and_persistence_are_recovered(fit):
    last = fit.technical_change.loc[2006]
    assert (fit.converged, fit.sampler) == (True, "fmala")
    assert list(fit.technical_change.index) == [*range(2002, 2007)]
    assert (
        last["cumulative_lower"] < 0.1 < last["cumulative_upper"] < last["cumulative_lower"] + 0.06
    )
    assert fit.draws["persistent_share"].mean() == pytest.approx(0.87, abs=0.08)
    assert "Technical change" in repr(fit)


def test_a_units_periods_sharpen_its_estimate_but_count_for_less_than_new_units(fit):
    pooled = hf.StochasticHull(panel(FRAME), panel=False).fit(progress=False)
    ours, theirs = (
        np.corrcoef(x.table["inefficiency"], FRAME["inefficiency"])[0, 1] for x in (fit, pooled)
    )
    assert 1 - ours < 0.75 * (1 - theirs)
    assert fit.draws["spread"].std() > 1.5 * pooled.draws["spread"].std()
    assert "count as independent" in " ".join(repr(pooled).split())


def test_other_rows_meet_their_own_periods_frontier(fit):
    data = panel(FRAME)
    pd.testing.assert_frame_equal(fit.score(data), fit.table)
    pd.testing.assert_series_equal(fit.distance(data), fit.table["distance"])
    first = FRAME.drop_duplicates("unit")
    early, late = (fit.distance(panel(first.assign(period=x)), draw=0) for x in (2001, 2006))
    np.testing.assert_allclose(late.to_numpy() - early, fit.draws["technical_change"][0].sum())
    average = fit.distance(hf.Data(first, data.columns.inputs, data.columns.outputs), draw=0)
    assert early.mean() < average.mean() < late.mean()
    with pytest.raises(ValueError, match="No frontier was fitted for period 2007"):
        fit.distance(panel(first.assign(period=2007)))


def test_the_summarys_trend_uses_every_period(fit):
    levels = np.append(0, fit.technical_change["cumulative"])
    trend = np.polyfit(range(6), levels, 1)[0]
    assert f"trend a period {trend:.3f}," in " ".join(repr(fit).split())


def test_a_saved_panel_comes_back_whole(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    assert_same(hf.load(tmp_path / "fit.nc"), fit)


@pytest.mark.parametrize(
    "labels",
    [
        ["t8", "t9", "t10", "T11", "t12", "t13"],
        pd.date_range("2020-11", periods=6, freq="MS"),
        pd.Categorical(list("fedcba"), list("fedcba"), ordered=True),
    ],
    ids=["text", "dates", "categories"],
)
def test_periods_are_ordered_however_they_are_written(labels):
    data = panel(FRAME.assign(period=pd.Index(labels)[FRAME["period"] - 2001]))
    np.testing.assert_array_equal(Periods.of(data).numbers, FRAME["period"] - 2001)


def test_periods_whose_order_is_unclear_are_refused():
    frame, months = FRAME.sort_index(), np.array(["Jan", "Feb", "Mar", "Apr", "May", "Jun"])
    with pytest.raises(ValueError, match=r"order of the periods in 'period'.*ordered categories"):
        hf.StochasticHull(panel(frame.assign(period=months[frame["period"] - 2001])))
