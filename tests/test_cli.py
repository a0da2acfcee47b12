import io

import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import hullfit as hf
from hullfit.cli import app

ROLES = ["--inputs", "teachers", "--outputs", "reading, maths,self_esteem", "--unit", "school"]


@pytest.fixture
def file(tmp_path):
    frame = hf.datasets.schools().frame.rename(index={1: "=1+1"})
    frame.to_csv(tmp_path / "schools.csv", sep=";", decimal=",")
    return tmp_path / "schools.csv"


def fit(file, *options):
    return CliRunner().invoke(app, ["fit", str(file), "--decimal", ",", *ROLES, *map(str, options)])


def test_standard_output_holds_the_table_alone(file, schools_fit):
    result = fit(file, "--out", "-")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert result.exit_code == 0
    assert "Bayes factor" in result.stderr
    assert table["school"][0] == "'=1+1"
    assert list(table["inefficiency"]) == pytest.approx(list(schools_fit.table["inefficiency"]))


def test_a_workbook_and_a_saved_fit_are_written(file):
    book, saved = file.with_name("out.xlsx"), file.with_name("fit.nc")
    result = fit(file, "--out", book, "--save", saved)
    label, distance, *_ = openpyxl.load_workbook(book).active[2]
    assert "Bayes factor" in result.stdout
    assert (label.value, label.data_type) == ("=1+1", "s")
    assert distance.value == pytest.approx(hf.load(saved).table["distance"].iloc[0])


def test_chains_that_do_not_converge_fail_the_command(file):
    result = fit(file, "--draws", 20)
    assert result.exit_code == 3
    assert "NOT CONVERGED" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rts", "drs"], "Choose from: crs, vrs"),
        (["--inputs", "pupils"], "no column 'pupils'"),
        (["--out", "schools.csv"], "would be overwritten"),
        (["--out", "absent/out.csv"], "there is no folder"),
    ],
)
def test_bad_input_gets_one_plain_message(file, monkeypatch, options, message):
    monkeypatch.chdir(file.parent)
    before = file.read_bytes()
    result = fit(file, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert file.read_bytes() == before


def run(folder, frame, *arguments):
    frame.to_csv(folder / "units.csv", index=False)
    roles = ["--inputs", "x", "--outputs", "y", "--unit", "name", "--out", "-"]
    result = CliRunner().invoke(app, [*map(str, arguments), str(folder / "units.csv"), *roles])
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), index_col="name")


def test_dea_writes_scores_peers_and_targets(tmp_path, four_units):
    peers, targets = tmp_path / "peers.csv", tmp_path / "targets.xlsx"
    table = run(tmp_path, four_units, "dea", "--peers", peers, "--targets", targets)
    assert list(table["score"]) == pytest.approx([1, 1, 1, 5 / 9])
    assert list(pd.read_csv(peers).query("name == 'D'")["peer"]) == ["A", "B"]
    assert pd.read_excel(targets)["x"][3] == pytest.approx(10 / 3)


def test_dea_takes_a_reference_file(tmp_path, four_units):
    four_units.to_csv(tmp_path / "others.csv")
    units = pd.DataFrame({"name": ["E", "F"], "x": [3, 5], "y": [4, 7]})
    table = run(tmp_path, units, "dea", "--reference", tmp_path / "others.csv")
    assert list(table["status"]) == ["optimal", "infeasible"]
    assert table["score"]["E"] == pytest.approx(4 / 3)


@pytest.mark.parametrize(
    ("direction", "expected"), [("individual", 2 / 3), ("y=2", 1), ("0,2", 1), ("mean", 4 / 7)]
)
def test_directional_reads_directions(tmp_path, four_units, direction, expected):
    table = run(tmp_path, four_units, "directional", "--direction", direction)
    assert table["distance"]["D"] == pytest.approx(expected)


def test_local_directions_with_gaps_a_comparison_and_a_benchmark(file):
    gaps, compared = file.with_name("gaps.csv"), file.with_name("compared.csv")
    options = ["--direction", "local", "--context", "education", "--hold", "maths=0"]
    options += ["--gaps", gaps, "--compare", compared, "--benchmark", "7"]
    arguments = ["directional", file, "--decimal", ",", *ROLES, *options]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    local = hf.Local(context="education", hold={"maths": 0})
    expected = hf.directional(hf.datasets.schools(), local).gaps["reading"]
    assert result.exit_code == 0, result.output
    assert "Bandwidths" in result.stdout
    assert "Benchmarks for 7" in result.stdout
    assert list(pd.read_csv(gaps)["reading"]) == pytest.approx(list(expected))
    assert list(pd.read_csv(compared)["gap reading, local"]) == pytest.approx(list(expected))


def test_context_columns_become_determinants(file):
    context, effects = hf.datasets.schools().columns.context[0], file.with_name("effects.csv")
    options = ["--context", context, "--neurons", 1, "--frontier", "translog"]
    result = fit(file, *options, "--marginal-effects", effects)
    assert result.exit_code == 0
    assert "Translog frontier" in result.stdout
    assert list(pd.read_csv(effects).iloc[0, :2]) == ["overall", context]
    assert "need --context" in fit(file, "--marginal-effects", effects).stderr


def test_a_report_comes_from_data_or_from_a_saved_fit(file):
    first, second, saved = (file.with_name(x) for x in ("a.html", "b.html", "fit.nc"))

    def report(*arguments):
        return CliRunner().invoke(app, ["report", *map(str, arguments)])

    assert report(file, *ROLES, "--out", first, "--save", saved).exit_code == 0
    assert report(saved, "--out", second).exit_code == 0
    assert first.read_bytes() == second.read_bytes()
    assert "Give only --out" in report(saved, "--out", second, "--rts", "crs").stderr
    assert "Name the columns" in report(file, "--out", second).stderr


def test_the_other_deterministic_measures(tmp_path, four_units):
    frame, page = four_units.assign(w=1), tmp_path / "cost.html"
    tone = run(tmp_path, frame, "dea", "--measure", "slack-based")
    cost = run(tmp_path, frame, "dea", "--measure", "cost", "--input-prices", "w", "--report", page)
    corrected = run(tmp_path, frame, "bootstrap", "--replications", 50)
    assert tone["efficiency"]["D"] == pytest.approx(0.5)
    assert cost["minimum_cost"]["D"] == pytest.approx(10 / 3)
    assert "Cost efficiency" in page.read_text("utf-8")
    assert (corrected["corrected"] < corrected["score"]).all()
    panel = pd.concat([frame.assign(year=1), frame.assign(year=2, y=2 * frame["y"])])
    growth = run(tmp_path, panel, "malmquist", "--period", "year")
    assert list(growth["malmquist"]) == pytest.approx([2] * 4)
