"""Rendering a report. The page has no script, and its policy forbids any, and any request."""

import base64
import io
import math
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib import pyplot as plt

from hullfit.display import label_text
from hullfit.files import require_destination, write_bytes
from hullfit.plotting import COLOURS
from hullfit.report.contents import Picture, contents_of

MAX_ROWS = 50_000


def write_report(result: Any, path: Path) -> None:
    """Write the page whole or not at all."""
    require_destination(path)
    write_bytes(path, report_html(result).encode(errors="replace"))


def report_html(result: Any) -> str:
    """Return the page."""
    require_reportable(len(result.table))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"cell": cell_text, "label": label_text, "drawn": _drawn}
    environment.tests |= {
        "table": lambda x: isinstance(x, pd.DataFrame),
        "facts": lambda x: isinstance(x, Mapping),
        "picture": lambda x: isinstance(x, Picture),
    }
    template = environment.get_template("page.html.jinja")
    return template.render(report=contents_of(result), colours=COLOURS, version=version("hullfit"))


def require_reportable(rows: int) -> None:
    """Refuse a page that no browser could open."""
    if rows > MAX_ROWS:
        raise ValueError(f"A report holds at most {MAX_ROWS:,} rows. Export the tables instead.")


def cell_text(value: Any) -> str:
    """Write a number to three decimals, or as many as its size calls for. None is a dash.

    >>> [cell_text(x) for x in (0.12345, 12.345, 1234567.8, 0.0001234, 0.0, math.nan, 2001)]
    ['0.123', '12.3', '1,234,568', '0.000123', '0', '–', '2001']
    """
    if pd.isna(value) is True:
        return "–"
    if isinstance(value, Integral) or not isinstance(value, Real):
        return label_text(value)
    size = math.fabs(value)
    if size < 0.001 or size >= 1e15:
        return f"{float(value) + 0.0:.3g}"
    return f"{value:,.{3 if size < 10 else 1 if size < 1000 else 0}f}"


def _drawn(picture: Picture) -> str:
    """Return an SVG image as a URL. Its text is left to the browser, which has more fonts."""
    file = io.BytesIO()
    style = {"svg.fonttype": "none", "svg.hashsalt": "hullfit", "figure.figsize": (8, 3.6)}
    with plt.ioff(), plt.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = picture.draw()
        figure.savefig(file, format="svg", dpi=200, metadata={"Date": None, "Creator": None})
        plt.close(figure)
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
