"""The subcommands that fit a Bayesian frontier."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import hullfit as hf
from hullfit.cli.command import NO_ANSWER, names, panel, shows_progress
from hullfit.cli.delivery import STANDARD_OUTPUT, Delivery, Part
from hullfit.cli.source import Source
from hullfit.data.options import choose

_model, _neural, _sampling = map(panel, ("The model", "Neural slacks", "Sampling"))


@dataclass(frozen=True)
class Fitting:
    """The options of a model and of its `fit`."""

    rts: Annotated[str, _model("Returns to scale: crs, vrs, nirs or ndrs.")] = "vrs"
    orientation: Annotated[str, _model("What moves: input, output or both.")] = "both"
    frontier: Annotated[str, _model("hull, translog or primal.")] = "hull"
    slack_process: Annotated[
        str | None, _model("truncated-normal, or neural, which --context implies.")
    ] = None
    structure: Annotated[
        str, _model("Of truncated-normal slacks: unknown, common or independent.")
    ] = "unknown"
    panel: Annotated[bool, _model("Allow for repeated units and a shifting frontier.")] = True
    neurons: Annotated[int | None, _neural("Their number. By default it is chosen.")] = None
    link: Annotated[str, _neural("logistic or normal.")] = "logistic"
    random_effects: Annotated[bool, _neural("Let slacks vary given the context.")] = True
    exogenous_mix: Annotated[str, _neural("Determinants that do not move units' mixes.")] = ""
    exogenous_size: Annotated[str, _neural("Determinants that do not move units' sizes.")] = ""
    seed: Annotated[int, _sampling("Seed of the chains.")] = 0
    sampler: Annotated[str, _sampling("fmala, fmala-exact or nuts.")] = "fmala"
    chains: Annotated[int, _sampling("Number of chains.")] = 4
    draws: Annotated[int, _sampling("Draws that each chain keeps.")] = 1000
    max_steps: Annotated[int, _sampling("Gradients a chain before giving up.")] = 100_000
    checkpoint: Annotated[Path | None, _sampling("Keep progress here, and resume.")] = None
    save: Annotated[Path | None, Option(help="Save the whole fit here, for hullfit.load.")] = None

    def model(self, data: Any) -> Any:
        """Build the model."""
        from hullfit.stochastic.frontiers import FRONTIERS

        neural = hf.NeuralSlacks(
            neurons=self.neurons,
            link=self.link,
            random_effects=self.random_effects,
            exogenous_mix=names(self.exogenous_mix) or False,
            exogenous_size=names(self.exogenous_size) or False,
        )
        truncated = hf.TruncatedNormalSlacks(structure=self.structure)
        processes = {"truncated-normal": truncated, "neural": neural}
        implied = "neural" if data.columns.context else "truncated-normal"
        process = choose("slack process", self.slack_process or implied, processes)
        if process != neural and neural != hf.NeuralSlacks():
            raise ValueError("Neurons and exogeneity need --context and neural slacks.")
        if process == neural and truncated != hf.TruncatedNormalSlacks():
            raise ValueError("--structure needs --slack-process truncated-normal.")
        return choose("frontier", self.frontier, FRONTIERS)(
            data, rts=self.rts, orientation=self.orientation, slacks=process, panel=self.panel
        )

    def fitted(self, model: Any) -> Any:
        """Fit the model, and save it if asked to. The printed summary carries any warning."""
        with warnings.catch_warnings(action="ignore", category=hf.ConvergenceWarning):
            result = model.fit(
                self.seed,
                sampler=self.sampler,
                chains=self.chains,
                draws=self.draws,
                max_steps=self.max_steps,
                checkpoint=self.checkpoint,
                progress=shows_progress(),
            )
        if self.save is not None:
            result.save(self.save)
        return result


def fit(
    source: Source,
    delivery: Delivery,
    fitting: Fitting,
    slacks: Part = None,
    ranks: Part = None,
    peers: Part = None,
    targets: Part = None,
    marginal_effects: Part = None,
    technical_change: Part = None,
) -> None:
    """Fit a Bayesian frontier. The exit status is 3 if the chains do not converge."""
    parts = {"slacks": slacks, "ranks": ranks, "peers": peers, "targets": targets}
    parts |= {"marginal_effects": marginal_effects, "technical_change": technical_change}
    delivery.prepare(source, fitting.save, fitting.checkpoint, *parts.values())
    model = fitting.model(source.data)
    if marginal_effects and model.design.determinants is None:
        raise ValueError("Marginal effects need --context and neural slacks.")
    if technical_change and model.design.periods is None:
        raise ValueError("--technical-change needs a panel: give --unit and --period.")
    delivery.deliver(result := fitting.fitted(model), parts)
    _require_convergence(result)


def report(
    source: Source,
    out: Annotated[str, Option(help="Write the HTML page here; - for standard output.")],
    fitting: Fitting,
) -> None:
    """Fit a Bayesian frontier and write its HTML report. FILE may also be a saved fit (.nc)."""
    from hullfit.report.page import report_html, require_reportable

    delivery = Delivery(out)
    delivery.prepare(source, fitting.save, fitting.checkpoint)
    if Path(out).suffix.lower() in (".csv", ".tsv", ".xlsx", ".tex"):
        raise ValueError("A report is a page: name an .html file. hullfit fit writes tables.")
    if source.file.suffix.lower() != ".nc":
        require_reportable(len(source.data))
        result = fitting.fitted(fitting.model(source.data))
    elif (source, fitting) == (Source(source.file), Fitting()):
        result = hf.load(source.file)
    else:
        raise ValueError("A saved fit has its own columns and options. Give only --out.")
    delivery.show(result)
    if out == STANDARD_OUTPUT:
        typer.echo(report_html(result).encode(), nl=False)
    else:
        result.report(out)
    _require_convergence(result)


def _require_convergence(result: Any) -> None:
    if not result.converged:
        raise typer.Exit(NO_ANSWER)
