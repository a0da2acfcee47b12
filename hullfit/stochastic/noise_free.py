"""Peers and price-based efficiency by DEA on each draw's units without their noise."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data
from hullfit.data.options import QUANTILES
from hullfit.frontiers.moving import move
from hullfit.frontiers.projection import ROUNDING
from hullfit.frontiers.result import Result, labelled_pairs
from hullfit.frontiers.study import Study

DEA_FRONTIER = "DEA on noise-free units"


@dataclass(frozen=True, eq=False)
class NoiseFree:
    """The scored rows of some data, with draws × units of their noise and their frontier's shift.

    The data see noise only through the distance, so it is removed along the model's direction.
    Units of a panel are compared at the average frontier.
    """

    data: Data
    rts: str
    moving: Flags
    scored: Flags
    noise: Floats
    shifts: Floats

    @property
    def peers(self) -> pd.DataFrame:
        """The `probability` that each peer is among a unit's, and its mean `weight`."""
        peers = labelled_pairs(self.peer_rows, self.data.index, self.data.index)
        return peers.rename_axis(columns=DEA_FRONTIER)

    @property
    def peer_rows(self) -> pd.DataFrame:
        """The same, indexed by the rows' places in the data."""
        totals, rows = self._peer_totals / len(self.noise), np.flatnonzero(self.scored)
        pairs = np.divmod(totals.index.to_numpy(), len(rows))
        return totals.set_axis(pd.MultiIndex.from_arrays([rows[side] for side in pairs]))

    def draws_of(self, measure: Callable[..., Result], columns: list[str]) -> Floats:
        """Return draws × all units × some columns of a deterministic measure's table."""
        draws = np.full((len(self.noise), len(self.data), len(columns)), np.nan)
        for draw, data in zip(draws, self.samples(), strict=True):
            draw[self.scored] = measure(data, rts=self.rts, progress=False).table[columns]
        return draws

    def table_of(self, measure: Callable[..., Result], columns: list[str]) -> pd.DataFrame:
        """Return each column's posterior mean, and the ends of its interval."""
        draws = self.draws_of(measure, columns)
        parts = zip(
            ("", "_lower", "_upper"),
            (draws.mean(axis=0), *np.quantile(draws, QUANTILES, axis=0)),
            strict=True,
        )
        table = {name + end: x[:, k] for end, x in parts for k, name in enumerate(columns)}
        return pd.DataFrame(table, self.data.index)

    @property
    def _direction(self) -> Floats:
        return self.data.signs * self.moving

    def samples(self) -> Iterator[Data]:
        """Yield each draw's units."""
        rows = self.data.rows(self.scored)
        quantities = rows.quantities.to_numpy()
        for moves in self.shifts - self.noise:
            yield rows.with_quantities(quantities * np.exp(moves[:, None] * self._direction))

    @cached_property
    def _peer_totals(self) -> pd.DataFrame:
        totals = pd.DataFrame({"probability": [], "weight": []}, pd.Index([], int))
        units = np.arange(self.noise.shape[1])
        for data in self.samples():
            study = Study(data, self.rts, progress=False)
            answer = move(study, np.abs(study.units.points) * self.moving[:, None]).answer
            peers, weights = (
                np.vstack([answer.peers, units]),
                np.vstack([answer.intensities, answer.anchor]),
            )
            used = weights > ROUNDING
            found = pd.Series(weights[used]).groupby((units * len(units) + peers)[used]).sum()
            totals = totals.add(pd.DataFrame({"probability": 1.0, "weight": found}), fill_value=0)
        return totals
