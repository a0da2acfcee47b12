"""Each unit's goodness of fit, as draws: many for a posterior, one for DEA."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.frontiers import economic
from hullfit.frontiers.radial import dea
from hullfit.frontiers.result import Result


class Measured(NamedTuple):
    """Draws × units of each measure, and each draw's system R²."""

    data: Data
    draws: dict[str, Floats]
    system_r2: Floats


def of_result(result: Result) -> Measured:
    """Measure a deterministic result. Slacks run to its targets; the rest use its technology."""
    study, quantities = result.study, result.study.data.quantities.to_numpy()
    data, options = study.data, {"rts": study.rts, "reference": study.reference, "progress": False}
    if study.bad_outputs:
        raise ValueError("These measures of goodness of fit are not defined with bad outputs.")
    study.require_non_negative(np.ones_like(data.free), "Goodness of fit")
    gaps = data.signs * (quantities - result.targets.to_numpy())
    relative = gaps / np.where(quantities > 0, quantities, np.inf)
    side = "output" if (data.free & (data.signs < 0)).any() else "input"
    radial = dea(data, side, **options).table["efficiency"].to_numpy()[None]  # type: ignore[arg-type]
    draws = (radial_measures(1 / radial) if side == "output" else {}) | slack_measures(
        relative[None], data
    )
    for name, measure in priced_measures(data).items():
        draws[name] = measure(data, **options).table["efficiency"].to_numpy()[None]
    with np.errstate(divide="ignore"):
        return Measured(
            data, draws, system_r2(-np.log(radial), data, data.signs * data.moving(side))
        )


def slack_measures(relative: Floats, data: Data) -> dict[str, Floats]:
    """Return (30) to (32), from slacks over quantities. Fixed variables are left out."""
    sides = (data.free & (data.signs == sign) for sign in (1, -1))
    saved, gained = (
        relative[..., side].sum(axis=-1, dtype=float) / max(side.sum(), 1) for side in sides
    )
    mean = (saved + gained) / len(np.unique(data.signs[data.free]))
    return {"tgof": (1 - saved) / (1 + gained), "fwgof": 1 / (1 + mean), "fw_inefficiency": mean}


def system_r2(distances: Floats, data: Data, direction: Floats) -> Floats:
    """Return 1 − Var(D) g′S⁻¹g / d for each draw, over the units that have logs and a distance."""
    quantities = data.quantities.to_numpy()
    kept = (quantities > 0).all(axis=1) & np.isfinite(distances).all(axis=0)
    if kept.sum() <= len(direction):
        return np.full(len(distances), np.nan)
    precision = np.linalg.pinv(np.cov(np.log(quantities[kept]), rowvar=False), hermitian=True)
    variance = distances[:, kept].var(axis=1, ddof=1, dtype=float)
    return 1 - variance * (direction @ precision @ direction) / len(direction)


def radial_measures(ote: Floats) -> dict[str, Floats]:
    """Return (7), and its reciprocal."""
    return {"debreu_farrell": 1 / ote, "ote": ote}


def priced_measures(data: Data) -> dict[str, Callable[..., Result]]:
    """Return the measures that the data have prices for."""
    costs, revenues = (
        bool(prices) and (data.free & (data.signs == sign)).any()
        for prices, sign in ((data.columns.input_prices, 1), (data.columns.output_prices, -1))
    )
    offered = {
        "cost": (costs, economic.cost_efficiency),
        "revenue": (revenues, economic.revenue_efficiency),
        "profit": (costs and revenues, partial(economic.profit_efficiency, orientation="output")),
    }
    return {name: measure for name, (is_possible, measure) in offered.items() if is_possible}  # type: ignore[misc]
