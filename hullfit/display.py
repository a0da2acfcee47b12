"""One description of an object, shown as text in a terminal and as HTML in Jupyter."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from html import escape
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import pandas as pd

_WIDTH = 100
_ROWS = 10
_NUMBER = "{:.3f}".format

type Body = Mapping[str, str] | Sequence[str] | pd.DataFrame


class Page(NamedTuple):
    """A title over named sections. Each holds labelled facts, sentences or a table."""

    title: str
    sections: Mapping[str, Body]

    def text(self) -> str:
        """Lay the page out for a terminal."""
        blocks = (
            f"{heading}\n{textwrap.indent(_text(body), '  ')}"
            for heading, body in self.sections.items()
            if len(body)
        )
        return "\n\n".join([self.title, *blocks])

    def html(self) -> str:
        """Lay the page out for a notebook, with every label escaped."""
        blocks = (
            f"<h4>{escape(heading)}</h4>{_html(body)}"
            for heading, body in self.sections.items()
            if len(body)
        )
        # The classes keep Jupyter from reading dollar signs in labels as mathematics.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}<h3>{escape(self.title)}</h3>{''.join(blocks)}</div>"


class Displayed(ABC):
    """An object that prints as its page."""

    @abstractmethod
    def _page(self) -> Page: ...

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()


class Reported(Displayed):
    """A result that can also be written up in full."""

    def report(self, path: str | PathLike[str]) -> None:
        """Write one self-contained HTML page, with every unit and all that the result shows."""
        # The one import that points upwards: a report draws on every layer.
        from hullfit.report.page import write_report

        write_report(self, Path(path))


def page_of(shown: Displayed) -> Page:
    """Return what an object prints."""
    return shown._page()


def label_text(label: object) -> str:
    """Write a row's label, with a comma between a unit and its period."""
    return ", ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _text(body: Body) -> str:
    if isinstance(body, pd.DataFrame):
        return body.to_string(max_rows=_ROWS, float_format=_NUMBER)
    if isinstance(body, Mapping):
        width = max(map(len, body)) + 2
        return "\n".join(_hanging(name.ljust(width), fact) for name, fact in body.items())
    return "\n".join(_hanging("- ", sentence) for sentence in body)


def _hanging(lead: str, text: str) -> str:
    return textwrap.fill(text, _WIDTH - 2, initial_indent=lead, subsequent_indent=" " * len(lead))


def _html(body: Body) -> str:
    if isinstance(body, pd.DataFrame):
        return body.to_html(max_rows=_ROWS, float_format=_NUMBER, border=0)
    if isinstance(body, Mapping):
        left = 'style="text-align: left"'
        rows = (
            f"<tr><th {left}>{escape(name)}</th><td {left}>{escape(fact)}</td></tr>"
            for name, fact in body.items()
        )
        return f"<table>{''.join(rows)}</table>"
    return f"<ul>{''.join(f'<li>{escape(sentence)}</li>' for sentence in body)}</ul>"
