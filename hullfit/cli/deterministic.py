"""The subcommands for deterministic frontiers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

import hullfit as hf
from hullfit.cli.command import NO_ANSWER, names, panel, shows_progress
from hullfit.cli.delivery import Delivery, Part
from hullfit.cli.source import Source
from hullfit.data.options import require_choice

Rts = Annotated[str, Option(help="Returns to scale: crs, vrs, nirs, ndrs or fdh.")]
Side = Annotated[str, Option(help="What moves: input or output.")]
Reference = Annotated[Path | None, Option(help="File of other units that make the frontier.")]
Super = Annotated[bool, Option("--super-efficiency", help="Leave each unit out of its frontier.")]

_mixes = panel("Data-driven directions")
_MEASURES = {
    "radial": "dea",
    "slack-based": "slack_based",
    "cost": "cost_efficiency",
    "revenue": "revenue_efficiency",
    "profit": "profit_efficiency",
}


def dea(
    source: Source,
    delivery: Delivery,
    measure: Annotated[str, Option(help=f"{', '.join(_MEASURES)}.")] = "radial",
    orientation: Annotated[
        str | None, Option(help="What moves: input or output. Radial scores default to input.")
    ] = None,
    rts: Rts = "vrs",
    reference: Reference = None,
    super_efficiency: Super = False,
    peers: Part = None,
    slacks: Part = None,
    targets: Part = None,
    shadow_prices: Part = None,
) -> None:
    """Score efficiency by data envelopment analysis."""
    require_choice("measure", measure, _MEASURES)
    if measure != "radial" and (super_efficiency or shadow_prices):
        raise ValueError("--super-efficiency and --shadow-prices belong to the radial measure.")
    if orientation and measure in ("cost", "revenue"):
        raise ValueError(f"The {measure} measure takes no --orientation.")
    parts = {"peers": peers, "slacks": slacks, "targets": targets, "shadow_prices": shadow_prices}
    delivery.prepare(source, *parts.values(), reference=reference)
    options = {"rts": rts, "orientation": orientation, "super_efficiency": super_efficiency}
    chosen = partial(getattr(hf, _MEASURES[measure]), **{k: x for k, x in options.items() if x})
    _require_answers(_score(source, delivery, chosen, reference, parts))


def bootstrap(
    source: Source,
    delivery: Delivery,
    orientation: Side = "input",
    rts: Rts = "vrs",
    replications: Annotated[int, Option(help="Number of pseudo-samples.")] = 2000,
    method: Annotated[str, Option(help="combined, smoothed or subsampling.")] = "combined",
    level: Annotated[float, Option(help="Level of the intervals.")] = 0.95,
    seed: Annotated[int, Option(help="Seed of the pseudo-samples.")] = 0,
) -> None:
    """Correct radial DEA scores for their bias, and give confidence intervals."""
    delivery.prepare(source)
    options = {"orientation": orientation, "rts": rts, "method": method, "level": level}
    result = hf.bootstrap(source.data, replications, seed, progress=shows_progress(), **options)  # type: ignore[arg-type]
    delivery.deliver(result, {})
    _require_answers(result)


def malmquist(
    source: Source,
    delivery: Delivery,
    orientation: Side = "output",
    rts: Annotated[str, Option(help="The decomposition's returns to scale: crs or vrs.")] = "crs",
    by_period: Part = None,
) -> None:
    """Measure productivity change in a panel, which --unit and --period name."""
    delivery.prepare(source, by_period)
    result = hf.malmquist(source.data, orientation, rts, progress=shows_progress())
    delivery.deliver(result, {"by_period": by_period})
    _require_answers(result)


def directional(
    source: Source,
    delivery: Delivery,
    direction: Annotated[
        str, Option(help="individual, local, egalitarian, mean, or amounts such as land=1,milk=2.")
    ] = "individual",
    orientation: Annotated[
        str | None, Option(help="input, output or both. By default output, or all your amounts.")
    ] = None,
    normalize: Annotated[bool, Option("--normalize", help="Give directions length one.")] = False,
    bad_outputs: Annotated[str, Option(help="Those of the outputs that should fall.")] = "",
    rts: Rts = "vrs",
    reference: Reference = None,
    super_efficiency: Super = False,
    peers: Part = None,
    slacks: Part = None,
    targets: Part = None,
    shadow_prices: Part = None,
    gaps: Part = None,
    kernel: Annotated[str, _mixes("quartic, epanechnikov or gaussian.")] = "quartic",
    scaled: Annotated[bool, _mixes("Divide variables by their means first.", "--scaled")] = False,
    hold: Annotated[str, _mixes("Components to set, such as land=0.")] = "",
    compare: Annotated[Path | None, _mixes("Write the three directions side by side.")] = None,
    benchmark: Annotated[str | None, _mixes("Show this unit's comparable peers.")] = None,
    width: Annotated[float, _mixes("Their neighbourhood, in bandwidths.")] = 0.5,
) -> None:
    """Measure directional distances."""
    local = hf.Local(kernel=kernel, scaled=scaled, hold=_amounts(hold))
    from_mixes = {"local": local, "egalitarian": hf.Egalitarian(scaled=scaled, hold=local.hold)}
    if direction not in from_mixes and compare is None and local != hf.Local():
        raise ValueError("--kernel, --scaled and --hold need --direction local or egalitarian.")
    if compare is not None and (reference or bad_outputs or super_efficiency):
        raise ValueError("--compare takes no --reference, --bad-outputs or --super-efficiency.")
    if benchmark is not None and direction != "local":
        raise ValueError("--benchmark needs --direction local.")
    unit = None if benchmark is None else _label(source.data.index, benchmark)
    parts = {"peers": peers, "slacks": slacks, "targets": targets, "shadow_prices": shadow_prices}
    delivery.prepare(source, compare, gaps, *parts.values(), reference=reference)

    chosen = from_mixes.get(direction) or (
        direction if direction.isalpha() else _amounts(direction)
    )
    options: dict[str, Any] = {"orientation": orientation, "rts": rts, "normalize": normalize}
    options |= {"super_efficiency": super_efficiency, "bad_outputs": names(bad_outputs)}
    measure = partial(hf.directional, direction=chosen, **options)
    result = _score(source, delivery, measure, reference, parts | {"gaps": gaps})
    if direction == "local":
        delivery.show(result.regression)
    if benchmark is not None:
        delivery.show(result.benchmark(unit, width=width))
    if compare is not None:
        table = hf.compare_directions(
            source.data, orientation or "output", rts, normalize, local=local
        )
        hf.export(table, compare)
    _require_answers(result)


def _amounts(text: str) -> Any:
    """Read amounts in order, or by name."""
    if "=" in text or not text:
        pairs = (item.rpartition("=") for item in names(text))
        return {name.strip(): amount for name, _, amount in pairs}
    return names(text)


def _label(index: Any, typed: str) -> Any:
    from hullfit.display import label_text

    for label in index:
        if names(label_text(label)) == names(typed):
            return label
    raise ValueError(f"No row is labelled {typed!r}. The first is {label_text(index[0])!r}.")


def _score(
    source: Source,
    delivery: Delivery,
    measure: Callable[..., Any],
    reference: Path | None,
    parts: dict[str, Path | None],
) -> Any:
    peers = None if reference is None else source.read(reference)
    result = measure(source.data, reference=peers, progress=shows_progress())
    delivery.deliver(result, parts)
    return result


def _require_answers(result: Any) -> None:
    if (result.table["status"] == "failed").any():
        raise typer.Exit(NO_ANSWER)
