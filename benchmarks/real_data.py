"""Real data sets that may not be redistributed, read from a folder beside the repository."""

import os
from pathlib import Path

import hullfit as hf

FOLDER = Path(os.environ.get("HULLFIT_SHARED", Path(__file__).parents[2] / "shared"))


def numbered(prefix, count):
    return [f"{prefix}{number + 1}" for number in range(count)]


SOURCES = {
    "schools_five_inputs": ("charnes1981", numbered("x", 5), numbered("y", 3), {}),
    "electricity": (
        "finnish_electricity",
        ["OPEX", "CAPEX"],
        ["Energy", "Length", "Customers"],
        {},
    ),
    "rice": (
        "rice_philippines",
        ["AREA", "LABOR", "NPK", "OTHER"],
        ["PROD"],
        {"unit": "FMERCODE", "period": "YEARDUM"},
    ),
    "banks": ("us_banks_1986_aly", numbered("x", 3), numbered("y", 5), {}),
    "dairy": (
        "norway_dairy",
        numbered("x", 6),
        numbered("y", 4),
        {"unit": "farmid", "period": "year"},
    ),
}
NAMES = ("schools", *SOURCES)
SOURCES["bank_panel"] = (
    "us_banks_2000_2007",
    ["TC"],
    ["Y1", "Y2"],
    {"unit": "id", "period": "year"},
)
SOURCES["oecd"] = ("oecd_ghg", ["HRSN", "CPNK"], ["VALK"], {"unit": "Country", "period": "Year"})
SOURCES["forestry"] = ("norway_forestry", ["x", "m"], ["y"], {})
CONTEXTS = {
    "electricity": ["PerUndGr"],
    "rice": ["AGE", "EDYRS", "HHSIZE", "NADULT", "BANRAT"],
    "bank_panel": ["TA", "ER", "LA", "LLP"],
}


def load(name, **roles):
    if name == "schools":
        return hf.datasets.schools()
    file, inputs, outputs, labels = SOURCES[name]
    return hf.Data.read(FOLDER / "data" / f"{file}.csv", inputs, outputs, **labels, **roles)
