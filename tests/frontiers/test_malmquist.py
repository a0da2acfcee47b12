import numpy as np
import pandas as pd
import pytest

import hullfit as hf

PAIRS = {
    "before": "obs0_tech0",
    "before_on_new_frontier": "obs0_tech1",
    "after_on_old_frontier": "obs1_tech0",
    "after": "obs1_tech1",
}


def panel(rows):
    frame = pd.DataFrame(rows, columns=["name", "year", "x", "y"])
    return hf.Data(frame, "x", "y", unit="name", period="year")


@pytest.mark.parametrize("orientation", ["input", "output"])
def test_the_rice_farms_match_the_reference(real, orientation):
    file = real.FOLDER / "reference" / "rice_philippines_malmquist.csv"
    results = {rts: hf.malmquist(real.load("rice"), orientation, rts) for rts in ("crs", "vrs")}
    table = results["crs"].table
    expected = pd.read_csv(file, dtype={"FMERCODE": table.index.dtypes.iloc[0]})
    keys = [expected["FMERCODE"], expected["period_to"].astype(table.index.dtypes.iloc[1])]
    expected = expected.set_index(keys).loc[table.index].replace([np.inf, -np.inf], np.nan)
    assert len(table) == 301
    for name in ("malmquist", "efficiency_change", "technical_change"):
        np.testing.assert_allclose(table[name], expected[f"{name}_crs"], rtol=1e-7)
    for (rts, pair), scores in results["vrs"].scores.items():
        np.testing.assert_allclose(
            scores, expected[f"{orientation}_{rts}_{PAIRS[pair]}"], rtol=1e-7
        )

    variable, is_whole = results["vrs"].table, results["vrs"].scores.notna().all(axis=1)
    assert (variable["status"] == np.where(is_whole, "optimal", "infeasible")).all()
    assert variable["technical_change"].notna().equals(is_whole)
    parts = variable[["efficiency_change", "technical_change", "scale_change"]].prod(axis=1)
    np.testing.assert_allclose(parts[is_whole], table["malmquist"][is_whole])
    parts = table[["pure_efficiency_change", "scale_change"]].prod(axis=1)
    np.testing.assert_allclose(parts, table["efficiency_change"])


def test_units_are_matched_by_label_and_not_by_position():
    result = hf.malmquist(panel([("A", 0, 2, 2), ("B", 0, 4, 2), ("B", 1, 4, 4), ("A", 1, 2, 3)]))
    assert result.table["malmquist"].to_dict() == pytest.approx({("B", 1): 2, ("A", 1): 1.5})
    assert result.by_period.loc[1, "technical_change"] == pytest.approx(1.5)
    assert "Geometric means" in repr(result)


def test_units_that_enter_or_leave_shape_the_frontiers_but_get_no_index():
    rows = [("A", "t9", 2, 2), ("A", "t10", 2, 2), ("new", "t10", 1, 4), ("gap", "t9", 1, 1)]
    table = hf.malmquist(panel([*rows, ("gap", "t11", 1, 1)])).table
    assert table.index.tolist() == [("A", "t10")]
    assert table.iloc[0][["malmquist", "technical_change", "since"]].tolist() == [1, 4, "t9"]


def test_a_unit_that_makes_nothing_has_no_index():
    data = panel([("A", 0, 2, 0), ("B", 0, 4, 2), ("A", 1, 2, 3), ("B", 1, 4, 4)])
    for orientation in ("input", "output"):
        table = hf.malmquist(data, orientation).table
        assert table["status"].tolist() == ["unbounded", "optimal"]
        assert table["malmquist"].isna().tolist() == [True, False]


def test_data_without_changes_are_refused():
    with pytest.raises(ValueError, match="needs a panel"):
        hf.malmquist(hf.datasets.schools())
    with pytest.raises(ValueError, match="two adjacent periods"):
        hf.malmquist(panel([("A", 0, 2, 2), ("B", 1, 4, 2)]))
