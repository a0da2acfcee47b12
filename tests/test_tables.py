import openpyxl
import pandas as pd
import pytest

import hullfit as hf

LABELS = ["=1+1", "[x] 50% & \\input{a}_$", "007", "#N/A"]


@pytest.fixture
def result(four_units):
    return hf.dea(hf.Data(four_units.assign(name=LABELS), "x", "y", unit="name"))


def test_csv_keeps_every_digit_and_no_formula(result, tmp_path):
    hf.export(result, tmp_path / "t.csv")
    found = pd.read_csv(tmp_path / "t.csv", na_filter=False)
    assert list(found["name"]) == ["'=1+1", *LABELS[1:]]
    assert list(found["score"]) == list(result.table["score"])


def test_a_workbook_holds_labels_as_text(result, tmp_path):
    hf.export(result.peers, tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert {(cell.value, cell.data_type) for cell in cells} == {(x, "s") for x in LABELS}


def test_latex_is_escaped(result, tmp_path):
    hf.export(result.table["score"], tmp_path / "t.tex")
    row = r"{[x] 50\% \& \textbackslash input\{a\}\_\$} & $1.000$ \\"
    assert row in (tmp_path / "t.tex").read_text().splitlines()


def test_a_long_table_is_not_cut_short_in_latex(tmp_path):
    with pd.option_context("styler.render.max_elements", 10):
        hf.export(pd.Series(range(100)), tmp_path / "t.tex")
    assert (tmp_path / "t.tex").read_text().count("\\\\") == 101


def test_headings_of_several_levels_become_one_row(schools_fit, tmp_path):
    hf.export(schools_fit.slacks_percent_interval, tmp_path / "t.tsv")
    assert list(pd.read_csv(tmp_path / "t.tsv", sep="\t"))[:2] == ["school", "lower, teachers"]


def test_a_failed_export_leaves_the_old_file(tmp_path):
    (path := tmp_path / "t.xlsx").write_text("old")
    with pytest.raises(ValueError, match="control characters"):
        hf.export(pd.Series([1], ["a\x01"]), path)
    assert path.read_text() == "old"
