"""Where a subcommand's summary, tables and report go."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import hullfit as hf
from hullfit.cli.command import panel
from hullfit.cli.source import Source
from hullfit.files import require_destination

STANDARD_OUTPUT = "-"

Out = Annotated[
    str | None, Option(help="Write the table here: .csv, .xlsx or .tex; - for standard output.")
]
Part = Annotated[Path | None, panel("More tables")("Write these here.")]


@dataclass(frozen=True)
class Delivery:
    """The destinations of the main table and of the report."""

    out: Out = None
    report: Annotated[Path | None, Option(help="Write an HTML report here.")] = None

    def require_free(self, read: Iterable[Path | None], *destinations: Path | None) -> None:
        """Before any work is done, refuse to write where it would fail or lose something."""
        table = None if self.out in (None, STANDARD_OUTPUT) else Path(str(self.out))
        taken = {path.resolve() for path in read if path}
        for path in filter(None, (table, self.report, *destinations)):
            require_destination(path)
            if path.resolve() in taken:
                raise ValueError(f"{path} is named twice, and would be overwritten. Rename one.")
            taken.add(path.resolve())

    def prepare(
        self, source: Source, *destinations: Path | None, reference: Path | None = None
    ) -> None:
        """Check the destinations, and that a report could hold the data."""
        self.require_free((source.file, reference), *destinations)
        if self.report is not None:
            from hullfit.report.page import require_reportable

            require_reportable(len(source.data))

    def deliver(self, result: Any, parts: Mapping[str, Path | None]) -> None:
        """Print a result, and write its table, its report and any other parts that have a path."""
        self.show(result)
        for part, path in parts.items():
            if path is not None:
                hf.export(getattr(result, part), path)
        self.deliver_table(result.table)
        if self.report is not None:
            result.report(self.report)

    def deliver_table(self, table: Any) -> None:
        """Write the main table, if it was asked for."""
        from hullfit.tables import csv_text

        if self.out == STANDARD_OUTPUT:
            typer.echo(csv_text(table).encode(), nl=False)
        elif self.out is not None:
            hf.export(table, self.out)

    def show(self, summary: Any) -> None:
        """Print a summary where it does not mix with a table."""
        typer.echo(f"{summary}\n", err=self.out == STANDARD_OUTPUT)
