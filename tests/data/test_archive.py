import json
from datetime import date

import pandas as pd
import pytest

import hullfit as hf
from hullfit.data.archive import data_from_arrays, data_to_arrays

INDEXES = [
    pd.RangeIndex(3),
    pd.Index(["007", "NA", "Åby 東"], name="farm"),
    pd.Index([1, "1", 2.5]),
    pd.Index([7, 7, 8]),
    pd.Index([1, 2, 3], dtype="Int64"),
    pd.Index([date(2020, 1, day) for day in (1, 2, 3)]),
    pd.CategoricalIndex(list("cab"), list("zcba"), ordered=True),
    pd.date_range("2020-03-28", periods=3, tz="Europe/Oslo"),
    pd.period_range("2020Q1", periods=3, freq="Q"),
    pd.MultiIndex.from_arrays([list("aab"), pd.date_range("2020", periods=3)], names=["u", "t"]),
]


@pytest.mark.parametrize("index", INDEXES, ids=lambda index: str(index.dtype))
def test_labels_and_columns_come_back_as_they_were(index):
    columns = {0: [1 / 3, 2, 3], "a/b": [1, 2, 4], "kind": list("xyx"), "new": [True, False, True]}
    data = hf.Data(pd.DataFrame(columns, index), [0], ["a/b"], context=["kind", "new"], fixed=[0])
    layout, arrays = data_to_arrays(data)
    restored = data_from_arrays(json.loads(json.dumps(layout)), arrays)
    assert restored.columns == data.columns
    pd.testing.assert_frame_equal(restored.frame, data.frame, check_exact=True, check_freq=False)
