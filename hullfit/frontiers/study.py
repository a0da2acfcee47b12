"""Data checked and set against a technology: where every deterministic measure starts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullfit.data import validation
from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data, require_data
from hullfit.data.options import RETURNS_TO_SCALE, require_choice
from hullfit.frontiers.convex import ConvexTechnology
from hullfit.frontiers.engine.programmes import NOBODY
from hullfit.frontiers.free_disposal import FreeDisposalHull
from hullfit.frontiers.technology import Report, Technology, Units
from hullfit.progress import late_progress_bar

FDH = "fdh"


@dataclass(frozen=True, eq=False)
class Study:
    """The units to score, and the reference units and assumptions that make the technology."""

    data: Data
    rts: str
    reference: Data | None = None
    bad_outputs: tuple[str, ...] = ()
    progress: bool = True

    def __post_init__(self) -> None:
        require_choice("rts", self.rts, [*RETURNS_TO_SCALE, FDH])
        require_data(self.data)
        require_data(self.peers)
        for name in self.bad_outputs:
            require_choice("bad output", name, self.data.columns.outputs)
        if self.bad_outputs and self.rts == FDH:
            raise ValueError("Bad outputs need a convex technology. Choose another rts than 'fdh'.")
        if self.bad_outputs:
            self.require_non_negative(~self.is_input, "Weak disposability")
        # Only a hull whose weights sum to one is indifferent to where zero lies.
        if self.rts not in ("vrs", FDH):
            self.require_non_negative(
                np.ones_like(self.is_input), f"rts={self.rts!r}, unlike 'vrs',"
            )
        if self.rts in ("crs", "ndrs"):
            for sample in (self.data, self.peers):
                validation.require_activity(sample.inputs, "input")

    @property
    def peers(self) -> Data:
        """The reference units."""
        return self.data if self.reference is None else self.reference

    @property
    def is_input(self) -> Flags:
        """Flag the inputs among the variables."""
        return self.data.signs > 0

    @property
    def is_bad(self) -> Flags:
        """Flag the bad outputs."""
        return np.array([name in self.bad_outputs for name in self.data.columns.variables])

    @property
    def signs(self) -> Floats:
        """A column of +1 where less is better, and -1 where more is."""
        return np.where(self.is_input | self.is_bad, 1.0, -1.0)[:, None]

    @cached_property
    def units(self) -> Units:
        """The scored units in signed coordinates."""
        count = len(self.data)
        inside = np.full(count, self.reference is None)
        return Units(self._points(self.data), inside, np.full(count, NOBODY))

    @cached_property
    def reference_points(self) -> Floats:
        """The reference units in signed coordinates."""
        return self._points(self.peers)

    @cached_property
    def technology(self) -> Technology:
        """The hull of the reference units."""
        reference = self.reference_points
        if self.rts == FDH:
            return FreeDisposalHull(reference)
        returns = RETURNS_TO_SCALE[self.rts]
        return ConvexTechnology(reference, self.is_input, ~self.is_bad, returns, len(self.data))

    @property
    def assumptions(self) -> dict[str, str]:
        """The data's roles and the technology, in words."""
        facts = self.data.variable_roles
        if self.bad_outputs:
            facts["bad outputs"] = f"{', '.join(map(str, self.bad_outputs))}; weakly disposable"
        facts["technology"] = (
            "free disposal hull"
            if self.rts == FDH
            else f"convex, with {RETURNS_TO_SCALE[self.rts].description} returns to scale"
        )
        if self.reference is not None:
            facts["reference"] = f"{len(self.reference):,} observations of other data"
        return facts

    def require_non_negative(self, variables: Flags, measure: str) -> None:
        """Refuse negative values of some variables, in the scored and the reference units."""
        for sample in dict.fromkeys([self.data, self.peers]):
            quantities = sample.quantities_like(self.data)
            validation.require_non_negative(quantities.loc[:, variables], measure)

    @contextmanager
    def reporting(self, job: str, count: int | None = None) -> Iterator[Report]:
        """Count solved units, in a progress bar that appears only if the job turns out long."""
        with late_progress_bar(job, count or len(self.data), self.progress, unit=" units") as bar:
            yield bar.update

    def _points(self, sample: Data) -> Floats:
        return np.ascontiguousarray(self.signs * sample.quantities_like(self.data).to_numpy().T)
