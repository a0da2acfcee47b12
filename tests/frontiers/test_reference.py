"""Every column that R's Benchmarking and deaR give for four real data sets."""

import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from benchmarks.real_data import FOLDER, SOURCES

SETS = ("schools_five_inputs", "electricity", "rice", "banks")
LABELS = {"row", "firm", "bank", "FMERCODE", "YEARDUM"}
PRICES = {
    "rice": {"input_prices": ["AREAP", "LABORP", "NPKP", "OTHERP"], "output_prices": ["PRICE"]},
    "banks": {"input_prices": ["w1", "w2", "w3"]},
}
MONEY = {
    "cost": {"observed": "cost", "min": "minimum_cost", "efficiency": "efficiency"},
    "revenue": {"observed": "revenue", "max": "maximum_revenue", "efficiency": "efficiency"},
    "profit": {"observed": "profit", "max": "maximum_profit", "inefficiency": "nerlovian"},
}


def compute(data, column):
    """Return hullfit's values for a column of the reference, and the size to judge them by."""
    match column.split("_"):
        case [("radial" | "super") as kind, side, rts]:
            return hf.dea(data, side, rts, super_efficiency=kind == "super").table["score"], 1
        case ["slack", "sum", side, rts]:
            return hf.dea(data, side, rts).slacks.sum(axis=1), data.quantities.sum(axis=1)
        case ["ddf", along, rts]:
            direction = "individual" if along == "own" else data.quantities.mean()
            return hf.directional(data, direction, "both", rts).table["distance"], 1
        case ["sbm", side, rts]:
            orientation = side.replace("nonoriented", "both")
            return hf.slack_based(data, rts, orientation).table["efficiency"], 1
        case [measure, part, *rest]:
            per_tonne = (
                {}
                if measure == "cost"
                else {"output_prices": 1000 * data.frame[["PRICE"]].to_numpy()}
            )
            result = getattr(hf, f"{measure}_efficiency")(
                data, rts=(rest or ["vrs"])[-1], **per_tonne
            )
            return result.table[MONEY[measure][part]], 1


@pytest.mark.parametrize("name", SETS)
def test_every_reference_column(real, name, backend):
    data = real.load(name, **PRICES.get(name, {}))
    reference = pd.read_csv(FOLDER / "reference" / f"{SOURCES[name][0]}.csv")
    columns = [column for column in reference if column not in LABELS]
    assert len(columns) >= 30
    for column in columns:
        expected = reference[column].to_numpy()
        found, size = map(np.asarray, compute(data, column))
        given = np.isfinite(expected)
        errors = np.abs(found - expected) / np.maximum(size, np.abs(np.where(given, expected, 0)))
        assert errors[given].max() < 1e-7, column
        assert (np.isnan(found) == np.isinf(expected)).all(), column
