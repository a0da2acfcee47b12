"""The `hullfit` command. Heavy imports wait until a job needs them, so that help is instant."""

import typer

from hullfit.cli.batch import batch
from hullfit.cli.bayesian import fit, report
from hullfit.cli.command import as_command
from hullfit.cli.deterministic import bootstrap, dea, directional, malmquist

app = typer.Typer(
    help="Measure how efficiently units turn inputs into outputs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for job in (fit, report, dea, directional, bootstrap, malmquist, batch):
    app.command()(as_command(job))
