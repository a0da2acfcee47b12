"""The subcommand that runs a study file."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hullfit.cli.command import NO_ANSWER, shows_progress
from hullfit.cli.delivery import Delivery, Out


def batch(
    study: Annotated[Path, Argument(help="A TOML file that names the data and the models.")],
    out: Out = None,
    job_script: Annotated[
        bool, Option("--job-script", help="Print each SLURM worker's script, and fit nothing.")
    ] = False,
) -> None:
    """Fit many models, skipping finished ones. The exit status is 3 if any has no result."""
    from hullfit.batch.many import logger
    from hullfit.batch.study_file import StudyFile
    from hullfit.batch.work import FINISHED

    described = StudyFile.read(study)
    if job_script:
        if described.slurm is None:
            raise ValueError(f"{study} has no [slurm] table, so it runs here.")
        typer.echo(described.slurm.job_script())
        return
    delivery = Delivery(out)
    delivery.require_free((study, described.source))
    lines = logging.NullHandler() if shows_progress() else logging.StreamHandler()
    lines.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.setLevel(logging.INFO)
    logger.addHandler(lines)
    try:
        summary = described.run(progress=shows_progress())
    finally:
        logger.removeHandler(lines)
    counts = ", ".join(f"{n:,} {x}" for x, n in summary["status"].value_counts().items())
    causes = "".join(f"\n{name}: {cause}" for name, cause in summary["cause"].dropna().items())
    delivery.show(f"{counts}; {summary['skipped'].sum():,} were done before{causes}")
    delivery.deliver_table(summary)
    if (summary["status"] != FINISHED).any():
        raise typer.Exit(NO_ANSWER)
