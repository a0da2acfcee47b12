"""What a report says about each kind of result."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from hullfit.data.options import SIDES
from hullfit.display import Body, Page, page_of
from hullfit.frontiers.malmquist import MalmquistResult
from hullfit.frontiers.result import Result, Scored
from hullfit.gof.goodness import NOTES, goodness_of_fit
from hullfit.report.cards import Cards

_INTERVAL_ENDS = ["lower", "upper"]
_PEERS_NOTE = (
    "Peers come from DEA on the units without their noise. They have slack of their own, so a unit "
    "can be its own peer and still have slack."
)


class Picture(NamedTuple):
    """A figure that is yet to be drawn, and what it shows."""

    caption: str
    draw: Callable[[], Any]


type Block = Body | Picture | str
type Sections = dict[str, list[Block]]


class Contents(NamedTuple):
    """Sections before and after the table of all units, which is in the order of their ranks.

    `rows` gives the place in the data of each row of `units`.
    """

    title: str
    before: Sections
    units: pd.DataFrame
    rows: list[int]
    cards: Cards | None
    after: Sections
    warning: str = ""


def contents_of(result: Any) -> Contents:
    """Gather a result's report."""
    if isinstance(result, MalmquistResult):
        page, table = page_of(result), result.table
        return Contents(page.title, _sections(page), table, list(range(len(table))), None, {})
    return _of_scores(result) if isinstance(result, Scored) else _of_fit(result)


def _of_scores(result: Scored) -> Contents:
    page, cards = page_of(result), None
    after: Sections = {}
    before = _sections(page)
    before["Ranking"] = [Picture("Units from best to worst.", result.plot_ranking)]
    if isinstance(result, Result):
        data = result.study.data
        columns = {"observed": data.quantities, "target": result.targets, "slack": result.slacks}
        cards = Cards(data, result.study.peers, columns, result.peer_rows)
        totals = pd.DataFrame({name: x.sum(min_count=1) for name, x in columns.items()})
        counts = {"units with slack": (result.slacks.fillna(0) != 0).sum()}
        after["Slacks"] = ["Totals over the units that have them.", totals.assign(**counts)]
        after["Goodness of fit"] = _if_defined(_goodness, result)
        statuses = result.table["status"].value_counts().rename("units").to_frame()
        after["Diagnostics"] = ["An optimal score has passed a check of its optimality.", statuses]
    return Contents(page.title, before, *_ranked(result.ranks, result.table), cards, after)


def _of_fit(fit: Any) -> Contents:
    page, model = page_of(fit), fit.model
    before = {name: x for name, x in _sections(page).items() if name != "NOT CONVERGED"}
    before["Ranking"] = [
        Picture("Units from best to worst.", fit.plot_ranking),
        "Lower and upper ends are those of 90% intervals. Units whose ranks' intervals overlap "
        "widely cannot be told apart. Efficiency is Farrell's, where 1 is best.",
    ]
    table = fit.table.drop(columns="distance").assign(distance=fit.table["distance"])
    for side in SIDES[::-1]:
        if set(model.moving_variables) & set(getattr(model.data.columns, f"{side}s")):
            ends = fit.efficiency_interval(side).add_prefix(f"{side}_efficiency_")
            parts = [table.iloc[:, :3], fit.efficiency(side), ends, table.iloc[:, 3:]]
            table = pd.concat(parts, axis=1)

    observed, interval = model.data.quantities, fit.slacks_percent_interval
    columns = {"observed": observed, "without slack": fit.targets}
    columns |= {"slack, %": fit.slacks_percent} | {end: interval[end] for end in _INTERVAL_ENDS}
    cards = Cards(model.data, model.data, columns, fit.noise_free.peer_rows, _PEERS_NOTE)

    after: Sections = {"Slacks": _slacks(fit)}
    if model.design.determinants is not None:
        after["Effects"] = [
            Picture("Effects of the determinants.", fit.plot_effects),
            "The change in slack, in logs, for one unit more, with 90% intervals.",
            fit.marginal_effects,
        ]
    if model.design.periods is not None:
        picture = Picture("The frontier's outward move.", fit.plot_technical_change)
        after["Technical change"] = [picture, fit.technical_change]
    after["Goodness of fit"] = _if_defined(_goodness, fit)
    after["Diagnostics"] = _if_defined(_diagnostics, fit)
    after["Priors"] = [page_of(model).sections["Priors"]]
    after["Versions"] = [fit.run.versions]
    warning = "" if fit.converged else fit.run.verdict
    return Contents(page.title, before, *_ranked(fit.ranks, table), cards, after, warning)


def _slacks(fit: Any) -> list[Block]:
    percent = fit.slacks_percent
    table = {
        "mean, %": percent.mean(),
        "standard deviation, %": percent.std(),
        "total, in the data's units": fit.slacks.sum(),
        "share of prior variance resolved": fit.slack_information,
    }
    picture = Picture("How far inputs could fall and outputs rise.", fit.plot_slacks)
    return [picture, pd.DataFrame(table).loc[fit.model.moving_variables]]


def _goodness(result: Any) -> list[Block]:
    found = goodness_of_fit(result)
    table = found.means.set_axis(["mean"], axis=1)
    for statistic, rows in found.summary.groupby(level="statistic", sort=False):
        rows = rows.droplevel("statistic")
        if statistic in ("mean", "value"):
            table.loc[rows.index, _INTERVAL_ENDS] = rows[_INTERVAL_ENDS]
        else:
            table[statistic] = rows["value"]
    return [table.dropna(axis=1, how="all"), NOTES]


def _diagnostics(fit: Any) -> list[Block]:
    # Imported here, so that deterministic results do not wait for JAX.
    from hullfit.gof.diagnostics import diagnose

    found = diagnose(fit)
    return [
        *(block for pair in page_of(found).sections.items() for block in pair),
        Picture("How well the chains mixed.", found.plot),
        Picture("The data beside samples that the model replicates.", found.plot_predictive),
    ]


def _if_defined(blocks: Callable[[Any], list[Block]], result: Any) -> list[Block]:
    try:
        return blocks(result)
    except ValueError as error:
        return [f"Not available. {error}"]


def _sections(page: Page) -> Sections:
    """Keep a printed summary, without its excerpt of the units."""
    sections = page.sections.items()
    return {name: [body] for name, body in sections if len(body) and not name.startswith("Units")}


def _ranked(ranks: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.DataFrame, list[int]]:
    rows = ranks["rank"].reset_index(drop=True).sort_values(kind="stable").index.tolist()
    return pd.concat([ranks, table], axis=1).iloc[rows], rows
