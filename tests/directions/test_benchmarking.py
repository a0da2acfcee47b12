import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import hullfit as hf

DATA = hf.simulate_mixes(1, units=200).data


def scored(bandwidths):
    return hf.directional(DATA, hf.Local(bandwidths=bandwidths))


@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
def test_peers_are_those_of_step_five(metric):
    result = scored([1.5, np.inf])
    near = DATA.index[(DATA.context["w1"] - DATA.context["w1"][7]).abs() <= 0.75].drop(7)
    efficient = near[result.table["distance"][near] == 0]
    mixes = DATA.outputs.div(np.linalg.norm(DATA.outputs, axis=1), axis=0)
    points = DATA.inputs.join(mixes)
    options = {"VI": np.linalg.inv(points.cov())} if metric == "mahalanobis" else {}
    expected = pd.Series(cdist(points.loc[[7]], points, metric, **options)[0])[efficient].nsmallest(
        3
    )

    found = result.benchmark(7, count=3, metric=metric)
    assert (list(found.neighbours), list(found.efficient)) == (list(near), list(efficient))
    pd.testing.assert_series_equal(found.table["distance"], expected, check_names=False)
    assert_allclose(found.table["angular_distance"], 1 - mixes.loc[expected.index] @ mixes.loc[7])
    assert_allclose(found.quantities.loc["target"], DATA.quantities.loc[7] + result.gaps.loc[7])


def test_a_new_unit_is_benchmarked_like_an_observed_one():
    result = scored([1.5, 6])
    unit = result.table["distance"].idxmax()
    new = hf.Data(DATA.frame.loc[[unit]], ["x2", "x1"], ["y2", "y1"], context=["w2", "w1"])
    pd.testing.assert_frame_equal(
        result.benchmark(new).quantities, result.benchmark(unit).quantities
    )
    against = hf.directional(new, hf.Local(bandwidths=[1.5, 6]), reference=DATA).benchmark(unit)
    pd.testing.assert_frame_equal(against.quantities, result.benchmark(unit).quantities)


def test_an_empty_neighbourhood_says_what_to_widen():
    result = scored([1e-4, np.inf])
    found = result.benchmark(7)
    width = float(
        re.search(r"is empty. Widen it to width=([\d.]+).*w1 binds", repr(found), re.S)[1]
    )
    assert found.table.empty
    assert len(result.benchmark(7, width=width).table) == 1
    assert result.benchmark(7, width=0.98 * width).table.empty
    with pytest.raises(ValueError, match=r"nothing to draw.*Widen"):
        found.plot()


def test_bad_requests_are_named():
    with pytest.raises(ValueError, match="0 rows are labelled 'Z'"):
        scored([1, 1]).benchmark("Z")
    with pytest.raises(ValueError, match="Only direction='local'"):
        hf.directional(DATA).benchmark(7)


def test_the_plots_show_the_numbers():
    result = scored([1.5, 6])
    fit, found = result.regression, result.benchmark(7, count=2)
    radar = found.plot().axes[1]
    assert_allclose(
        radar.lines[2].get_ydata()[:-1], found.quantities.iloc[3] / found.quantities.iloc[0]
    )
    assert sum(bar.get_height() for bar in fit.plot_angles().axes[0].patches) == 200
    fitted = fit.plot_partial(x="w2").axes[0].collections[1].get_offsets()
    assert_allclose(fitted, np.column_stack([DATA.context["w2"], np.degrees(fit.fitted["y1"])]))
    surface = fit.plot_surface().axes[0].collections[0].get_array()
    assert surface[:, :10].mean() < 25 < 65 < surface[:, -10:].mean()
    plt.close("all")
