"""Each angle regressed on the context: steps [2] and [3] of Daraio and Simar."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from hullfit.data.arrays import Flags, Floats
from hullfit.data.data import Data, require_data
from hullfit.directions import plots, smoothing
from hullfit.directions.context import Variable, checked_bandwidths, context_variables
from hullfit.directions.mixes import Mixes
from hullfit.directions.selection import select_bandwidths
from hullfit.directions.smoothing import Kernels, Sample
from hullfit.display import Displayed, Page

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from hullfit.directions.choices import Local


@dataclass(frozen=True, eq=False, repr=False)
class LocalFit(Displayed):
    """Local directions. Angles are in radians, each named for the variable that it favours."""

    data: Data
    mixes: Mixes
    variables: tuple[Variable, ...]
    kernel: str
    cautious: bool
    _given: Floats | None

    @classmethod
    def of(cls, data: Data, mixes: Mixes, options: Local) -> Self:
        """Check the options. Bandwidths are chosen when first needed."""
        variables, given = context_variables(data, options.context), options.bandwidths
        kernel = Kernels.of(options.kernel, variables).name
        given = None if given is None else checked_bandwidths(given, variables, mixes.angle_names)
        return cls(data, mixes, variables, kernel, options.cautious, given)

    @property
    def bandwidths(self) -> pd.DataFrame:
        """A row for each angle and a column for each context variable; infinity ignores one."""
        return pd.DataFrame(self._bandwidths, self._angle_index, [v.name for v in self.variables])

    @property
    def irrelevant(self) -> pd.DataFrame:
        """Whether each bandwidth is so wide that its variable has no effect on the angle."""
        table = self.bandwidths
        return pd.DataFrame({v.name: table[v.name].map(v.is_irrelevant) for v in self.variables})

    @property
    def angles(self) -> pd.DataFrame:
        """Each unit's own angles; NaN where the quantities that would form one are all zero."""
        angles, defined = self.mixes.angles(self.data.quantities)
        return pd.DataFrame(np.where(defined, angles, np.nan), self.data.index, self._angle_index)

    @property
    def fitted(self) -> pd.DataFrame:
        """Each unit's local mean angles."""
        return pd.DataFrame(self._own_prediction[0], self.data.index, self._angle_index)

    @property
    def quality(self) -> pd.DataFrame:
        """Each angle's quality of fit (4.2), where 0 is perfect, and its R²."""
        angles, fitted = self.angles, self.fitted
        own, local = angles - angles.mean(), fitted - angles.mean()
        spreads = (own**2).sum() * (local.where(own.notna()) ** 2).sum()
        r_squared = ((own * local).sum() ** 2 / spreads).where(
            fitted.std() > 1e-9 * angles.std(), 0
        )
        risk = (2 * np.sin((fitted - angles) / 2) ** 2).mean()
        return pd.DataFrame({"quality_of_fit": risk, "r_squared": r_squared})

    def predict(self, other: Data) -> pd.DataFrame:
        """Return units' directions in the data's units. With no neighbours, it is the mean mix."""
        return self.mixes.directions(other.quantities_like(self.data), self._prediction(other)[0])

    def notes(self, other: Data) -> list[str]:
        """Return what a user of these directions should know."""
        notes = self.mixes.swamped_notes(self.data.quantities)
        if not self.mixes.angle_names:
            return ["One variable moves on each side, so there is no mix for the context to shape."]
        if len(idle := self.irrelevant.all().loc[lambda flags: flags].index):
            notes.append(f"Irrelevant to every angle: {', '.join(map(str, idle))}.")
        if other is not self.data and (count := self._prediction(other)[1].sum()):
            notes.append(f"Units with no neighbour in context, given the mean mix: {count:,}.")
        return notes

    def contexts(self, other: Data) -> Floats:
        """Return context variables × units, with categories as their positions."""
        require_data(other)
        return np.array([v.values_in(other) for v in self.variables])

    def at(self, angle: int, contexts: Floats) -> tuple[Floats, Flags]:
        """Return one angle's local mean at some contexts, and whether each has no neighbour."""
        kernels = Kernels.of(self.kernel, self.variables)
        return smoothing.predict(kernels, self._samples[angle], self._bandwidths[angle], contexts)

    def plot_angles(self, ax: Axes | None = None) -> Figure:
        """Draw a histogram of each angle."""
        return plots.histograms(self, ax)

    def plot_surface(
        self,
        angle: str | None = None,
        x: str | None = None,
        y: str | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Map a fitted angle over two context variables, with any others at their medians."""
        return plots.surface(self, angle, x, y, ax)

    def plot_partial(
        self, angle: str | None = None, x: str | None = None, ax: Axes | None = None
    ) -> Figure:
        """Draw the units' own and fitted angles against one context variable."""
        return plots.partial_view(self, angle, x, ax)

    @property
    def _angle_index(self) -> pd.Index:
        return pd.Index(self.mixes.angle_names, name="angle")

    @cached_property
    def _samples(self) -> list[Sample]:
        contexts, (angles, defined) = (
            self.contexts(self.data),
            self.mixes.angles(self.data.quantities),
        )
        return [Sample.of(contexts, *pair) for pair in zip(angles.T, defined.T, strict=True)]

    @cached_property
    def _bandwidths(self) -> Floats:
        if self._given is not None:
            return self._given
        chosen = [
            select_bandwidths(self.kernel, self.variables, s, self.cautious) for s in self._samples
        ]
        return np.reshape(chosen, (-1, len(self.variables)))

    @cached_property
    def _own_prediction(self) -> tuple[Floats, Flags]:
        return self._predicted(self.contexts(self.data))

    def _prediction(self, other: Data) -> tuple[Floats, Flags]:
        return self._own_prediction if other is self.data else self._predicted(self.contexts(other))

    def _predicted(self, contexts: Floats) -> tuple[Floats, Flags]:
        found = [self.at(angle, contexts) for angle in range(len(self._samples))]
        angles, isolated = (
            np.reshape([x[k] for x in found], (-1, contexts.shape[1])) for k in (0, 1)
        )
        return angles.T.astype(float), np.any(isolated, axis=0)

    def _page(self) -> Page:
        context = ", ".join(f"{v.name} ({v.kind})" for v in self.variables)
        chosen = "by leave-one-out cross-validation" if self._given is None else "given"
        facts = {"context": context, "kernel": self.kernel, "bandwidths": chosen}
        marked = self.bandwidths.map("{:.4g}".format) + self.irrelevant.map(lambda x: " *" * x)
        sections: dict[str, Any] = {
            "Assumptions": self.data.variable_roles | facts,
            "Bandwidths (* irrelevant)": marked,
            "Fit": self.quality.map("{:.3g}".format),
            "Notes": self.notes(self.data),
        }
        return Page(f"Local directions from {len(self.data):,} observations", sections)
