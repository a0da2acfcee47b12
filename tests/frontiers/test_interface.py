import dataclasses
import pickle

import cvxpy as cp
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hullfit as hf
from benchmarks.awkward_data import awkward

DATA = awkward("plain", 0, units=6)
PRICES = {"input_prices": [1, 1], "output_prices": [1, 1]}


@pytest.mark.parametrize(
    ("measure", "options", "message"),
    [
        (hf.directional, {"direction": "own"}, "Choose from: individual, mean, local, egalitarian"),
        (hf.directional, {"direction": [1, 2, 3]}, "one number for each of x1, x2, y1, y2"),
        (hf.directional, {"direction": [-1, 0, 1, 1]}, "'x1' of row 0 is -1.0 in direction"),
        (hf.directional, {"direction": {"z": 1}}, "Unknown variable in direction 'z'"),
        (hf.directional, {"direction": DATA.quantities[1:]}, "not labelled like the data"),
        (hf.directional, {"bad_outputs": "x1"}, "Unknown bad output 'x1'. Choose from: y1, y2"),
        (hf.directional, {"bad_outputs": "y1", "rts": "fdh"}, "need a convex technology"),
        (hf.dea, {"reference": DATA, "super_efficiency": True}, "cannot be combined"),
        (hf.dea, {"reference": DATA.frame}, "Expected hullfit.Data"),
        (hf.dea, {"reference": hf.Data(DATA.frame, "x1", "y1")}, "The inputs differ"),
        (hf.dea, {"constraints": lambda p, _: [p["x1"] / p["x2"] <= 2]}, "must be linear"),
        (hf.dea, {"constraints": lambda p, _: [p["x1"] <= cp.Variable()]}, "must be linear"),
        (hf.dea, {"constraints": lambda p, _: [p["z"] <= 1]}, "Unknown variable 'z'"),
        (hf.dea, {"constraints": lambda p, _: [p["x1"] <= 1], "rts": "fdh"}, "no shadow prices"),
        (hf.slack_based, {"weights": [1, 1, 1, 1]}, "belongs to measure='additive'"),
        (hf.cost_efficiency, {}, "There are no input prices"),
        (hf.cost_efficiency, {"input_prices": {"x1": 1}}, "no value for x2"),
        (hf.revenue_efficiency, {"output_prices": [1, np.nan]}, "is nan in output_prices"),
        (hf.profit_efficiency, {"bounds": {"x1": 3}, **PRICES}, r"must be \(lower, upper\)"),
        (hf.profit_efficiency, {"bounds": {"x1": (3, 2)}, **PRICES}, "the lower one first"),
    ],
)
def test_bad_options_are_named(measure, options, message):
    with pytest.raises(ValueError, match=message):
        measure(DATA, **options)


def test_a_direction_may_be_written_in_many_ways():
    def distance(*arguments, **options):
        return hf.directional(DATA, *arguments, **options).table["distance"]

    expected = distance([0, 0, 3, 4])
    assert expected.max() > 0
    assert_allclose(distance({"y2": 4, "y1": 3}), expected)
    assert_allclose(distance([3, 4], "output"), expected)
    assert_allclose(distance([9, 9, 3, 4], "output"), expected)
    assert_allclose(distance([0, 0, 3, 4], normalize=True), 5 * expected)
    assert_allclose(distance(DATA.outputs[::-1]), distance())
    assert_allclose(distance(), hf.dea(DATA, "output").table["score"] - 1, atol=1e-12)


def test_a_result_cannot_be_changed_but_can_be_pickled():
    result = hf.dea(DATA)
    copy = pickle.loads(pickle.dumps(result))
    for part in ("table", "slacks", "targets", "peers", "shadow_prices", "shadow_profit"):
        before, handed_out = getattr(result, part).copy(), getattr(result, part)
        handed_out.iloc[0] = np.nan
        assert getattr(result, part).equals(before)
        assert getattr(copy, part).equals(before)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.table = None


@pytest.mark.parametrize(
    ("rts", "heights"),
    [("vrs", [2.5, 5]), ("crs", [3, 6]), ("nirs", [3, 5]), ("ndrs", [2.5, 6])],
)
def test_the_plot_draws_the_frontier(four_units, rts, heights):
    result = hf.dea(hf.Data(four_units, "x", "y", unit="name"), rts=rts)
    figure, ax = plt.subplots()
    assert result.plot(ax=ax) is figure
    assert_allclose(np.interp([3, 6], *ax.lines[0].get_data()), heights)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x", "y")
    assert sum(len(points.get_offsets()) for points in ax.collections) == 4
    plt.close(figure)


def test_the_plot_takes_zeros_and_labels_that_look_like_mathematics():
    frame = pd.DataFrame({"$a^$": [0, 1, 2], "b": [1, 1, 1], "y": [1, 2, 2]}, ["$^$", "B", "C"])
    for rts in ("crs", "vrs", "fdh"):
        figure = hf.dea(hf.Data(frame, ["$a^$", "b"], "y"), rts=rts).plot()
        figure.canvas.draw()
        assert figure.axes[0].get_xlabel() == "$a^$"
        plt.close(figure)
