"""Directional distances, along given directions or those that the data choose."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.columns import Names, as_names
from hullfit.data.data import Data
from hullfit.data.options import ORIENTATIONS, require_choice
from hullfit.directions.benchmarking import Benchmark, Subject, find_benchmarks
from hullfit.directions.choices import Egalitarian, EgalitarianFit, Local
from hullfit.frontiers.directions import NAMED_DIRECTIONS, read_directions
from hullfit.frontiers.moving import CONTRADICTORY, move
from hullfit.frontiers.restrictions import Constraints
from hullfit.frontiers.result import DistanceResult, Measure
from hullfit.frontiers.study import Study

_FROM_MIXES: dict[str, Any] = {"local": Local(), "egalitarian": Egalitarian()}
_DESCRIPTIONS = {Local: "the mean mix in each unit's context", Egalitarian: "the mean mix of all"}


@dataclass(frozen=True, eq=False, repr=False)
class DirectionalResult(DistanceResult):
    """The result of `directional`."""

    _directions: Floats
    _fit: Any
    _constraints: Constraints | None

    @property
    def directions(self) -> pd.DataFrame:
        """Each unit's direction."""
        return self._by_variable(self._directions)

    @property
    def gaps(self) -> pd.DataFrame:
        """The distance times the direction: each variable's way to the frontier, before slacks."""
        return self._by_variable(self._directions * self._reached.answer.objective + 0.0)

    @property
    def gaps_percent(self) -> pd.DataFrame:
        """The gaps in percent of the unit's quantities; NaN for a gap in a quantity of zero."""
        gaps, sizes = self.gaps, self._study.data.quantities.abs().to_numpy()
        return (100 * gaps / np.where(sizes > 0, sizes, np.nan)).mask(gaps == 0, 0.0)

    @property
    def regression(self) -> Any:
        """The regression behind local directions, with its bandwidths, quality and plots."""
        if self._fit is None or isinstance(self._fit, EgalitarianFit):
            raise ValueError("Only direction='local' has a regression, and so a neighbourhood.")
        return self._fit

    def benchmark(
        self, unit: Any, count: int = 4, metric: str = "euclidean", width: float = 0.5
    ) -> Benchmark:
        """Find the efficient units nearest to one unit, among those in a similar context.

        `unit` is a row's label, or `Data` with one new row. Neighbours lie within `width`
        bandwidths in every context variable. `metric` is "euclidean" or "mahalanobis".
        """
        fit, study = self.regression, self._study
        if isinstance(unit, Data):
            if len(unit) != 1:
                raise ValueError(f"Benchmark one unit at a time; these data have {len(unit)} rows.")
            subject = Subject(unit, 0, self._moves(unit).iloc[0], None)
        else:
            row = _position(study.data.index, unit)
            moves = -study.signs[:, 0] * self.gaps.iloc[row]
            subject = Subject(study.data, row, moves, row if study.reference is None else None)
        return find_benchmarks(fit, self._efficient_peers, subject, count, metric, width)

    @cached_property
    def _efficient_peers(self) -> Flags:
        if self._study.reference is None:
            return self._measure.on_frontier
        study = replace(self._study, data=self._study.reference, reference=None)
        return self._distances(study, self._fit.predict(study.data)) <= 0

    def _moves(self, new: Data) -> pd.DataFrame:
        """Return the changes that take new units to the frontier."""
        peers, directions = self._study.peers, self._fit.predict(new)
        like = Data(new.quantities_like(peers), peers.columns.inputs, peers.columns.outputs)
        study = replace(self._study, data=like, reference=peers)
        return -study.signs[:, 0] * directions * self._distances(study, directions)[:, None]

    def _distances(self, study: Study, directions: pd.DataFrame) -> Floats:
        return move(study, directions.to_numpy().T, False, self._constraints).answer.objective


def directional(
    data: Data,
    direction: Any = "individual",
    orientation: str | None = None,
    rts: str = "vrs",
    normalize: bool = False,
    *,
    reference: Data | None = None,
    super_efficiency: bool = False,
    bad_outputs: Names | None = None,
    constraints: Constraints | None = None,
    progress: bool = True,
) -> DirectionalResult:
    """Find how many times its direction each unit's inputs could fall and its outputs rise.

    `direction` is "individual", "local", "egalitarian" or "mean"; `Local(...)` or
    `Egalitarian(...)` with options; or amounts of zero or more, in order or by name, once or for
    each unit. `orientation` keeps its "input" part, its "output" part or "both"; by default that is
    the outputs, or the whole of your own amounts. `normalize` gives each direction length one.
    `bad_outputs` names outputs that should fall, and are weakly disposable. The other options are
    those of `dea`.

    >>> farms = Data(pd.DataFrame({"land": [2, 4], "milk": [1, 4]}), ["land"], ["milk"])
    >>> directional(farms, {"milk": 1}, rts="crs").table["distance"].tolist()
    [1.0, 0.0]
    """
    study = Study(data, rts, reference, as_names(bad_outputs), progress)
    chosen = choose_directions(study, direction, orientation, normalize)
    reached = move(study, chosen.directions, super_efficiency, constraints)
    distance = reached.answer.objective
    measure = Measure(
        "Directional distance",
        chosen.options,
        {"distance": distance},
        "distance",
        distance <= 0,
        None if constraints is None else CONTRADICTORY,
        chosen.notes,
    )
    return DirectionalResult(study, measure, reached, chosen.directions, chosen.fit, constraints)


class ChosenDirections(NamedTuple):
    """Variables × units of directions, the fit that gave them if any, and their description."""

    directions: Floats
    fit: Any
    options: dict[str, str]
    notes: tuple[str, ...]


def choose_directions(
    study: Study, direction: Any, orientation: str | None, normalize: bool
) -> ChosenDirections:
    """Read the options of `directional`."""
    if isinstance(direction, str):
        require_choice("direction", direction, [*NAMED_DIRECTIONS, *_FROM_MIXES])
        direction = _FROM_MIXES.get(direction, direction)
    is_from_mixes = isinstance(direction, (Local, Egalitarian))
    if orientation is None:
        orientation = "output" if is_from_mixes or isinstance(direction, str) else "both"
    fit = direction.fit(study.peers, orientation) if is_from_mixes else None
    amounts = direction if fit is None else fit.predict(study.data)
    directions, described = read_directions(study, amounts, orientation)
    if normalize:
        lengths = np.linalg.norm(directions, axis=0)
        directions = directions / np.where(lengths > 0, lengths, 1.0)
    options = {
        "direction": _DESCRIPTIONS.get(type(direction), described) + ", at length one" * normalize,
        "orientation": ORIENTATIONS[orientation].description,
    }
    notes = () if fit is None else tuple(fit.notes(study.data))
    return ChosenDirections(directions, fit, options, notes)


def compare_directions(
    data: Data,
    orientation: str = "output",
    rts: str = "vrs",
    normalize: bool = False,
    *,
    local: Local | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Set individual, local and egalitarian directions side by side, a row for each unit.

    Columns are (measure, direction): the "distance", and each moving variable's "gap" in the data's
    units and in percent. The `scaled` and `hold` options of `local` apply to all three.
    """
    local = Local() if local is None else local
    directions = {
        "individual": dict(data.quantities.abs().items()) | dict(local.hold),
        "local": local,
        "egalitarian": Egalitarian(scaled=local.scaled, hold=local.hold),
    }
    moving, tables = data.moving(orientation), {}
    for name, direction in directions.items():
        result = directional(data, direction, orientation, rts, normalize, progress=progress)
        gaps = result.gaps.loc[:, moving].add_prefix("gap ")
        percent = result.gaps_percent.loc[:, moving].add_prefix("gap % ")
        tables[name] = pd.concat([result.table[["distance"]], gaps, percent], axis=1)
    table = pd.concat(tables, axis=1, names=["direction", "measure"]).swaplevel(axis=1)
    return table[tables["local"].columns]


def _position(index: pd.Index, label: Any) -> int:
    found = [row for row, own in enumerate(index) if own == label]
    if len(found) != 1:
        raise ValueError(
            f"{len(found)} rows are labelled {label!r}. Give one row's label, such as {index[0]}."
        )
    return found[0]
