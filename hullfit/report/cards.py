"""Each unit's card in a report: its quantities, its peers, and a radar of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.data import Data

_LISTED_PEERS, _DRAWN_PEERS = 8, 3
_RADIUS, _LABEL_RADIUS = 100, 112


class Card(NamedTuple):
    """`peers` has each one's row and numbers. `outlines` are of the unit, its target and peers."""

    row: int
    label: Any
    quantities: list[list[float]]
    peers: list[tuple[int, list[float]]]
    more_peers: int
    outlines: list[str]


@dataclass(frozen=True, eq=False)
class Cards:
    """`columns` are tables of units × variables, of which the radar draws the first two.

    `peer_rows` is indexed by places in `data` and in `reference`, and has a `weight`.
    """

    data: Data
    reference: Data
    columns: Mapping[str, pd.DataFrame]
    peer_rows: pd.DataFrame
    note: str = ""

    def __iter__(self) -> Iterator[Card]:
        quantities = np.stack([x.to_numpy() for x in self.columns.values()], axis=-1)
        pool = self.reference.quantities_like(self.data).to_numpy()
        pairs = self.peer_rows.sort_values("weight", ascending=False, kind="stable")
        places, numbers = pairs.groupby(level=0).indices, pairs.to_numpy()
        peers = pairs.index.get_level_values(1).to_numpy()
        for row, label in enumerate(self.data.index):
            own = places.get(row, np.zeros(0, int))
            listed = [(peers[k], numbers[k].tolist()) for k in own[:_LISTED_PEERS]]
            outlines = self._outlines(
                np.vstack([quantities[row].T[:2], pool[peers[own[:_DRAWN_PEERS]]]])
            )
            yield Card(
                row, label, quantities[row].tolist(), listed, len(own) - len(listed), outlines
            )

    @cached_property
    def peer_labels(self) -> list[Any]:
        """The labels of the reference units."""
        return list(self.reference.index)

    @property
    def spokes(self) -> list[tuple[Any, ...]]:
        """Each variable's name, the end of its spoke, and the place of its label."""
        places = np.hstack([_RADIUS * self._ways, _LABEL_RADIUS * self._ways]).round()
        return [(name, *x) for name, x in zip(self.data.columns.variables, places, strict=True)]

    @cached_property
    def _ways(self) -> Floats:
        count = len(self.data.signs)
        angles = 2 * np.pi * np.arange(count) / max(count, 3)
        return np.column_stack([np.sin(angles), -np.cos(angles)])

    def _outlines(self, quantities: Floats) -> list[str]:
        """Scale each spoke to its largest value, so that zeros and large peers can be drawn."""
        low, high = np.fmin.reduce(quantities, initial=0.0), np.fmax.reduce(quantities, initial=0.0)
        lengths = _RADIUS * (quantities - low) / np.where(high > low, high - low, 1)
        # Two corners alone would give a line.
        centre = " 0 0" * (len(self._ways) < 3)
        return [
            " ".join(f"{x:.0f}" for x in corners.flat) + centre
            if np.isfinite(corners).all()
            else ""
            for corners in lengths[..., None] * self._ways
        ]
