"""Every Python example in the docs runs, and so does every example of the command."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import hullfit as hf
from hullfit.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda p: p.name,
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for line in code.splitlines():
            program, *arguments = shlex.split(line)
            result = CliRunner().invoke(app, arguments)
            assert (program, result.exit_code) == ("hullfit", 0), result.output


def test_the_first_command_shows_a_converged_fit(capsys):
    exec(re.search(r'python -c "(.*)"', PAGES[0].read_text("utf-8"))[1], {})
    assert "converged: R-hat" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = (page.parent / file if file else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", target.lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]


def test_the_reference_is_that_of_the_docstrings():
    generator = runpy.run_path(ROOT / "docs" / "reference.py")
    assert generator["PAGE"].read_text("utf-8") == generator["text"](), "Run docs/reference.py."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_names_in_the_text_exist(page):
    for owner, name in re.findall(r"`(hf|fit)\.(\w+)", page.read_text("utf-8")):
        assert hasattr(hf if owner == "hf" else hf.Fit, name) or name in hf.Fit.__dataclass_fields__
