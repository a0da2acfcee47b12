"""Samples whose slacks depend on determinants in a known way, in one period or several."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit

from hullfit.data.arrays import Floats
from hullfit.data.data import Data
from hullfit.data.options import require_count
from hullfit.data.simulation import Recipe, Simulation
from hullfit.data.validation import MAX_ROWS

_NUDGE = 1e-4
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
# The index of a slack with no determinant: with the default random effect, its mean is near 0.25.
_INTERCEPT = -1.5


@dataclass(frozen=True)
class DeterminantSimulation(Simulation):
    """A simulation with its sample's average `effects`, indexed like a fit's `marginal_effects`."""

    effects: pd.Series


def simulate_determinants(
    effects: ArrayLike,
    technology: str = "paper",
    *,
    units: int = 200,
    periods: int = 1,
    inputs: int = 3,
    outputs: int = 2,
    random_effect: float = 0.6,
    noise: float = 0.08,
    size_correlation: ArrayLike = 0.0,
    persistence: float = 0.8,
    technical_change: float = 0.0,
    seed: int = 0,
) -> DeterminantSimulation:
    """Draw slacks −log F(w′δ + ε) with logistic F, as in (A.7) of Tsionas and Zelenyuk.

    `effects` is variables × determinants: the mean effects of standard normal determinants.
    `random_effect` is the standard deviation of ε. Determinants have their `size_correlation`
    with log size. With several `periods`, everything random has the correlation `persistence`
    within a unit, and the frontier moves out by `technical_change` a period.
    """
    require_count("units", units, 1, MAX_ROWS)
    require_count("periods", periods, 1, MAX_ROWS // units)
    wanted, link = np.asarray(effects, float), np.asarray(size_correlation, float)
    if (
        wanted.ndim != 2
        or len(wanted) != inputs + outputs
        or not (np.linalg.norm(wanted, axis=1) < 1).all()
    ):
        raise ValueError("effects needs a row for each input and output, of length less than one.")
    if not (0 <= persistence <= 1 and (np.abs(link) <= 1).all() and min(random_effect, noise) >= 0):
        raise ValueError("Correlations run up to 1; persistence and the scales cannot be negative.")
    rng = np.random.default_rng(seed)
    recipe = Recipe.of(rng, technology, inputs, outputs, "both")

    def normal(columns: int) -> Floats:
        lasting = np.repeat(rng.normal(size=(units, columns)), periods, axis=0)
        return np.sqrt(persistence) * lasting + np.sqrt(1 - persistence) * rng.normal(
            size=lasting.shape
        )

    size = normal(1)
    efficient = recipe.on_frontier(size, normal(len(wanted)))
    determinants = link * size + np.sqrt(1 - link**2) * normal(wanted.shape[1])
    slopes = np.array([_slopes(row, random_effect) for row in wanted])
    intercepts = _INTERCEPT + np.linalg.norm(slopes, axis=1)
    indices = intercepts + determinants @ slopes.T + random_effect * normal(len(wanted))
    slacks, errors = np.logaddexp(0, indices), noise * normal(len(wanted))
    made = recipe.simulation(efficient, slacks, errors)

    names = [f"w{k + 1}" for k in range(wanted.shape[1])]
    period = np.tile(np.arange(periods), units)
    frame = made.data.frame * np.exp(-technical_change * period[:, None] * recipe.signs)
    frame[names], frame["unit"], frame["period"] = (
        determinants,
        np.arange(len(frame)) // periods,
        period,
    )
    labels = {"unit": "unit", "period": "period"} if periods > 1 else {}
    data = Data(frame, made.data.columns.inputs, made.data.columns.outputs, context=names, **labels)  # type: ignore[arg-type]

    changes = expit(indices)[..., None] * slopes
    noise_free = efficient + recipe.signs * slacks
    overall = [
        recipe.distance(noise_free + _NUDGE * recipe.signs * change) - made.truth["inefficiency"]
        for change in np.moveaxis(changes, -1, 0)
    ]
    table = np.vstack([np.mean(overall, axis=1) / _NUDGE, changes.mean(axis=0)])
    pairs = pd.MultiIndex.from_product(
        [["overall", *made.slacks], names], names=["variable", "determinant"]
    )
    parts = (part.set_axis(data.index) for part in (made.truth, made.slacks, made.noise))
    return DeterminantSimulation(data, *parts, made.technology, pd.Series(table.ravel(), pairs))  # type: ignore[call-arg]


def _slopes(effects: Floats, random_effect: float) -> Floats:
    """Return the slopes that give these mean effects, for independent determinants."""
    size = np.linalg.norm(effects)

    def shortfall(length: float) -> float:
        indices = _INTERCEPT + length + np.hypot(length, random_effect) * _NODES
        return length * np.average(expit(indices), weights=_WEIGHTS) - size

    return effects * brentq(shortfall, 0, 10) / size if size else effects
