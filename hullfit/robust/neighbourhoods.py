"""Which reference units count for each unit, and how much, given their contexts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from hullfit.data.arrays import Floats, Indices
from hullfit.data.columns import Names
from hullfit.directions.context import CONTINUOUS, Variable, checked_bandwidths, context_variables
from hullfit.frontiers.moving import move
from hullfit.frontiers.study import Study

if TYPE_CHECKING:
    from hullfit.directions.smoothing import Kernels


@dataclass(frozen=True, kw_only=True)
class Conditional:
    """Measure each unit only against those in a similar context.

    `context` names context columns, by default all. `kernel` is "quartic", "epanechnikov" or
    "gaussian". `bandwidths`, one for each context variable, replace cross-validation.
    """

    context: Names | None = None
    kernel: str = "quartic"
    bandwidths: Any = None


class Neighbourhoods(NamedTuple):
    """The contexts of the scored and the reference units, as variables × units."""

    kernels: Kernels
    variables: tuple[Variable, ...]
    bandwidths: Floats
    own: Floats
    theirs: Floats

    @classmethod
    def of(cls, study: Study, orientation: str, conditional: Conditional | bool) -> Neighbourhoods:
        """Choose the bandwidths that best predict the reference units' ranks by efficiency."""
        # Imported here, so that unconditional measures do not wait for JAX.
        from hullfit.directions.selection import select_bandwidths
        from hullfit.directions.smoothing import Kernels, Sample

        options = Conditional() if conditional is True else conditional
        if not isinstance(options, Conditional):
            raise ValueError(f"conditional must be True or Conditional(...), not {options!r}.")
        variables = context_variables(study.peers, options.context)
        kernels = Kernels.of(options.kernel, variables)
        own, theirs = (
            np.array([v.values_in(data) for v in variables]) for data in (study.data, study.peers)
        )
        if options.bandwidths is not None:
            (bandwidths,) = checked_bandwidths(options.bandwidths, variables, [""])
        else:
            # Ranks as angles of up to a radian, where the angular loss is all but a squared error.
            ranks = _ranks(study, orientation)
            sample = Sample.of(theirs, np.nan_to_num(ranks), np.isfinite(ranks))
            bandwidths = select_bandwidths(options.kernel, variables, sample, cautious=True)
        return cls(kernels, variables, bandwidths, own, theirs)

    @property
    def options(self) -> dict[str, str]:
        """The context and its bandwidths, in words."""
        pairs = zip(self.variables, self.bandwidths, strict=True)
        listed = (
            f"{v.name} ({'irrelevant' if v.is_irrelevant(x) else f'bandwidth {x:.4g}'})"
            for v, x in pairs
        )
        return {"conditional on": ", ".join(listed), "kernel": self.kernels.name}

    @property
    def labelled_bandwidths(self) -> pd.Series:
        """The bandwidths by context variable."""
        return pd.Series(self.bandwidths, [v.name for v in self.variables], name="bandwidth")

    def bounded(self) -> Neighbourhoods:
        """Let far units have no weight at all, since a full frontier knows only in or out."""
        if self.kernels.name == "gaussian":
            raise ValueError(
                "The gaussian kernel gives every unit some weight, so a full frontier would ignore "
                'the context. Choose "quartic" or "epanechnikov".'
            )
        pairs = zip(self.variables, self.bandwidths, strict=True)
        kept = [x if v.kind == CONTINUOUS else float(v.is_irrelevant(x)) for v, x in pairs]
        return self._replace(bandwidths=np.array(kept))

    def weights(self, units: Indices) -> Floats:
        """Return some units × all reference units."""
        from hullfit.directions.smoothing import pair_weights

        return pair_weights(self.kernels, self.theirs, self.bandwidths, self.own[:, units])


def _ranks(study: Study, orientation: str) -> Floats:
    own = replace(study, data=study.peers, reference=None, rts="vrs")
    directions = np.abs(own.units.points) * own.data.moving(orientation)[:, None]
    distance = move(own, directions).answer.objective
    return rankdata(distance.round(9), nan_policy="omit") / len(distance)
