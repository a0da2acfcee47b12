"""The regressions on determinants that neural slacks need: for priors, and for exogeneity."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from hullfit.data.arrays import Flags, Floats
from hullfit.models import controls, exogeneity, regression, translog
from hullfit.models.exogeneity import Exogeneity
from hullfit.models.neural_slacks import RoughFit
from hullfit.stochastic.determinants import Determinants

if TYPE_CHECKING:
    from hullfit.stochastic.design import Design


def rough_fit(design: Design, determinants: Determinants) -> RoughFit:
    """Regress a crude distance on the determinants, the periods and the units' places."""
    positions, crude = translog.positions(design.axes), translog.crude_distance(design.axes)
    values, distance = determinants.values * ~determinants.is_proxy, design.logs @ crude
    shifters = np.column_stack([values, design.changes])
    columns = np.column_stack([shifters, controls.place_terms(design.logs @ positions)])
    found = regression.robust_coefficients(distance, columns)
    spread = regression.spread(distance - columns @ found)
    overall, slopes = found[: values.shape[1]], found[shifters.shape[1] + 1 :]
    shares = (crude - positions @ slopes[: positions.shape[1]]) * design.data.signs
    # Nearly collinear determinants have large effects that cancel.
    limit = np.hypot(spread, np.std(values @ overall))
    overall = np.clip(overall, -limit, limit)
    variances = spread**2 * np.diag(np.linalg.pinv(columns.T @ columns))[: len(overall)]
    return RoughFit(spread, overall, shares[design.moving], np.sqrt(variances))


def declared_equations(design: Design, determinants: Determinants, scored: Flags) -> dict[str, Any]:
    """Return the equations that exogenous mixes and sizes add, by the names of their sites."""
    signs = design.data.signs
    mix, size = (columns & ~determinants.is_proxy for columns in design.exogenous.values())
    ratios, scale = exogeneity.mix_contrasts(signs), exogeneity.size_contrast(signs, design.moving)
    if (mix == size).all():
        declared = {"exogenous": (mix, np.column_stack([ratios, scale]))}
    else:
        declared = {"exogenous_mix": (mix, ratios), "exogenous_size": (size, scale)}

    def equations(columns: Flags, contrasts: Floats) -> Exogeneity:
        own, rest = (determinants.with_squares(determinants.values, x) for x in (columns, ~columns))
        others = np.column_stack([np.ones(len(scored)), design.changes, rest])
        logs, instruments, controlled = (x[scored] for x in (signs * design.logs, own, others))
        units = design.units[scored]
        return Exogeneity.of(logs, contrasts, design.moving, instruments, controlled, units)

    return {name: equations(*x) for name, x in declared.items() if x[0].any() and x[1].size}
