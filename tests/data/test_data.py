import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from hullfit.data import validation


def make(frame, **roles):
    return hf.Data(frame, **{"inputs": ["x"], "outputs": ["y"], "unit": "name"} | roles)


def with_cell(frame, value):
    frame = frame.astype({"x": object})
    frame.loc[1, "x"] = value
    return frame


def test_rows_keep_their_order_and_labels(four_units):
    data = make(four_units[::-1])
    assert list(data.index) == list("DCBA")
    assert data.quantities.to_numpy().tolist() == [[6, 3], [8, 6], [4, 4], [2, 1]]
    assert list(make(four_units[::-1], unit=None).index) == [3, 2, 1, 0]


def test_labels_may_come_from_the_index(four_units):
    panel = four_units.assign(year=[1, 1, 2, 2]).set_index(["name", "year"])
    assert make(panel, period="year").index.equals(panel.index)


def test_later_changes_to_either_frame_do_not_reach_the_data(four_units):
    data = make(four_units)
    four_units.loc[0, "x"] = 99
    handed_out = data.quantities
    handed_out.iloc[0, 0] = 99
    assert data.inputs.loc["A", "x"] == 2


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("?", r"Column 'x' of name 'B' is '\?', which is not a number"),
        (None, "Column 'x' of name 'B' is empty.*drop_missing=True"),
        ("  ", "Column 'x' of name 'B' is empty.*drop_missing=True"),
        (np.inf, "Column 'x' of name 'B' is inf"),
    ],
)
def test_a_bad_cell_is_named(four_units, cell, message):
    with pytest.raises(ValueError, match=message):
        make(with_cell(four_units, cell))


def test_drop_missing_drops_only_rows_with_gaps_in_used_columns(four_units):
    data = make(with_cell(four_units, None).assign(unused=np.nan), drop_missing=True)
    assert list(data.index) == list("ACD")


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"inputs": ["z"]}, "no column 'z'. Columns: name, x, y"),
        ({"inputs": []}, "at least one input"),
        ({"outputs": ["x"]}, "'x' is named twice"),
        ({"fixed": ["flat"]}, "'flat' is neither an input nor an output"),
        ({"context": ["flat"]}, "Context column 'flat' has one value"),
        ({"unit": "flat"}, "More than one row is labelled flat 1.*period="),
        ({"unit": None, "period": "flat"}, "needs a unit"),
        ({"input_prices": ["flat", "debt"]}, "2 columns for 1 inputs"),
        ({"input_prices": ["debt"]}, "Prices cannot be negative"),
        ({"inputs": ["day"]}, "'day' holds datetime"),
    ],
)
def test_bad_roles_are_named(four_units, roles, message):
    frame = four_units.assign(flat=1, debt=-1, day=pd.Timestamp("2020-01-01"))
    with pytest.raises(ValueError, match=message):
        make(frame, **roles)


def test_rows_past_the_limit_are_refused(four_units, monkeypatch):
    monkeypatch.setattr(validation, "MAX_ROWS", 3)
    with pytest.raises(ValueError, match="more than 3 rows"):
        make(four_units)


def test_orientation_and_fixed_variables_decide_what_moves(four_units):
    data = make(four_units.assign(land=1), inputs=["x", "land"], fixed=["land", "y"])
    assert data.moving("both").tolist() == data.moving("input").tolist() == [True, False, False]
    with pytest.raises(ValueError, match="Nothing can move"):
        data.moving("output")


def test_the_schools_are_those_of_the_other_published_copy(real):
    theirs = real.load("schools_five_inputs").quantities
    ours = hf.datasets.schools().frame
    np.testing.assert_array_equal(ours, theirs[["x5", "y1", "y2", "y3", "x1", "x2", "x3", "x4"]])
