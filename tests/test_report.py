from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

import hullfit as hf

TAG = '"><script>alert(1)</script>{{ 7 }}'


class Report(HTMLParser):
    """A page's tags, and the text of each table's rows under the nearest id before it."""

    def __init__(self, result, folder):
        super().__init__()
        self.tags, self.rows, self.text, self._place, self._row = [], {}, "", None, None
        result.report(folder / "report.html")
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, found := dict(attributes)))
        self._place = found.get("id", self._place)
        if tag == "tr":
            self.rows.setdefault(self._place, []).append(row := [])
            self._row = row

    def handle_endtag(self, tag):
        self._row = None if tag == "table" else self._row

    def handle_data(self, data):
        self.text += data
        if self._row is not None and data.strip():
            self._row.append(data.strip())

    def values(self, attribute):
        return [found[attribute] for _, found in self.tags if attribute in found]


def test_a_fits_report_has_every_part_and_needs_no_other_file(schools_fit, tmp_path):
    figures = plt.get_fignums()
    report = Report(schools_fit, tmp_path)
    for part in ("Assumptions", "Ranking", "Slacks", "tgof", "geweke", "Priors"):
        assert part in report.text
    heading, *rows = report.rows["ranking"]
    shown = pd.DataFrame(rows, columns=heading).set_index("school")
    expected = schools_fit.table.sort_values("inefficiency")
    assert list(shown.index) == list(map(str, expected.index))
    np.testing.assert_allclose(
        shown["upper"].iloc[:, 1].astype(float), expected["inefficiency_upper"], atol=5e-4
    )
    targets = {"data:,", "#closed", *(f"#{x}" for x in report.values("id"))}
    assert set(report.values("href")) <= targets
    assert {x[:19] for x in report.values("src")} == {"data:image/svg+xml;"}
    assert plt.get_fignums() == figures


def test_a_card_has_the_units_peers_and_radar(four_units, tmp_path):
    report = Report(hf.dea(hf.Data(four_units, "x", "y", unit="name")), tmp_path)
    assert [row[:2] for row in report.rows["ranking"][3:]] == [["C", "1"], ["D", "4"]]
    assert report.rows["unit-3"][1] == ["x", "6.000", "3.333", "0"]
    assert report.rows["unit-3"][-2:] == [["B", "0.667"], ["A", "0.333"]]
    # D has the most x, and three quarters of the y of its peer B.
    assert report.values("points")[-1] == "0 -100 65 37 0 0"


def test_text_stays_text(four_units, tmp_path):
    frame = four_units.assign(name=[TAG, "=1+1", "$x^$", "農場"]).rename(columns={"x": TAG})
    report = Report(hf.dea(hf.Data(frame, TAG, "y", unit="name")), tmp_path)
    assert "script" not in dict(report.tags)
    assert [row[0] for row in report.rows["ranking"][1:]] == list(frame["name"])


def test_units_without_a_score_or_a_label_of_their_own(four_units, tmp_path):
    units = hf.Data(pd.DataFrame({"x": [5, 3], "y": [7, 4]}, ["E", "E"]), "x", "y")
    report = Report(hf.dea(units, reference=hf.Data(four_units, "x", "y", unit="name")), tmp_path)
    assert report.rows["ranking"][-1] == ["E", "–", "–", "–", "infeasible"]
    assert report.rows["unit-1"][-1] == ["B", "1.000"]


@pytest.mark.parametrize("orientation", ["input", "output"])
def test_a_bootstrap_ranks_the_most_efficient_first(orientation, tmp_path):
    result = hf.bootstrap(hf.datasets.schools(), 20, orientation=orientation)
    assert result.ranks["rank"].corr(result.table["efficiency"]) < -0.8
    assert "lower" in Report(result, tmp_path).rows["ranking"][0]


def test_a_fit_that_did_not_converge_says_so_first(schools_fit, tmp_path):
    with pytest.warns(hf.ConvergenceWarning):
        fit = schools_fit.model.fit(draws=10, progress=False)
    text = Report(fit, tmp_path).text
    assert text.index("NOT CONVERGED") < text.index("Assumptions")
    assert "Diagnostics need at least" in text


def test_too_many_rows_are_refused(four_units, tmp_path, monkeypatch):
    monkeypatch.setattr("hullfit.report.page.MAX_ROWS", 3)
    with pytest.raises(ValueError, match="at most 3 rows"):
        hf.dea(hf.Data(four_units, "x", "y")).report(tmp_path / "report.html")
