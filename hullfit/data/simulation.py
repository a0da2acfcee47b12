"""Samples whose frontier, slacks and noise are known."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hullfit.data.arrays import Floats
from hullfit.data.columns import MAX_VARIABLES
from hullfit.data.data import Data
from hullfit.data.options import ORIENTATIONS, choose, require_count
from hullfit.data.technologies import TECHNOLOGIES, Technology
from hullfit.data.validation import MAX_ROWS

_MIX_SPREAD = 0.5


@dataclass(frozen=True)
class Simulation:
    """Simulated data, and the truth behind them.

    `truth` has each unit's `distance` from the true frontier, and its `inefficiency`, the
    distance without noise. `slacks` and `noise` are in logs; both push inputs up and outputs down.
    """

    data: Data
    truth: pd.DataFrame
    slacks: pd.DataFrame
    noise: pd.DataFrame
    technology: Technology


class Recipe(NamedTuple):
    """A technology with its number of inputs, each variable's sign, and the sides that move."""

    technology: Technology
    inputs: int
    signs: Floats
    sides: tuple[float, float]

    @classmethod
    def of(
        cls, rng: np.random.Generator, technology: str, inputs: int, outputs: int, orientation: str
    ) -> Self:
        """Draw a technology's coefficients."""
        require_count("inputs", inputs, 1, MAX_VARIABLES)
        require_count("outputs", outputs, 1, MAX_VARIABLES)
        sides = choose("orientation", orientation, ORIENTATIONS)[1:]
        drawn = choose("technology", technology, TECHNOLOGIES)(rng, inputs, outputs)
        return cls(drawn, inputs, np.repeat([1.0, -1.0], [inputs, outputs]), sides)

    def distance(self, logs: Floats) -> Floats:
        """Return the distances of units given in logs."""
        inputs, outputs = np.split(np.exp(logs), [self.inputs], axis=1)
        return self.technology.distance(inputs, outputs, self.sides)

    def on_frontier(self, sizes: Floats, mixes: Floats) -> Floats:
        """Return efficient units in logs, from standard normal sizes and mixes."""
        logs = sizes + _MIX_SPREAD * mixes
        return logs - self._replace(sides=(1.0, 1.0)).distance(logs)[:, None] * self.signs

    def simulation(self, efficient: Floats, slacks: Floats, noise: Floats) -> Simulation:
        """Move efficient units by slacks and noise, all in logs."""
        noise_free = efficient + self.signs * slacks
        observed = noise_free + self.signs * noise
        inputs = [f"x{j + 1}" for j in range(self.inputs)]
        outputs = [f"y{j + 1}" for j in range(len(self.signs) - self.inputs)]
        truth = {"distance": self.distance(observed), "inefficiency": self.distance(noise_free)}
        frame, *parts = (
            pd.DataFrame(x, columns=inputs + outputs) for x in (np.exp(observed), slacks, noise)
        )
        return Simulation(
            Data(frame, inputs, outputs), pd.DataFrame(truth), *parts, self.technology
        )  # type: ignore[call-arg]


def simulate(
    technology: str = "paper",
    *,
    units: int = 200,
    inputs: int = 3,
    outputs: int = 2,
    own_slack: float = 0.25,
    shared_slack: float = 0.0,
    noise: float = 0.08,
    orientation: str = "both",
    seed: int = 0,
) -> Simulation:
    """Draw units on a random frontier, and move them by half-normal slacks and normal noise.

    `technology` is "paper", "ces", "kinked" or another that the page on data lists. `own_slack`,
    `shared_slack` and `noise` are scales in logs, on the variables that `orientation` moves.

    >>> simulate("ces", units=50, noise=0.0).truth.eval("distance - inefficiency").abs().max() == 0
    np.True_
    """
    require_count("units", units, 1, MAX_ROWS)
    if not min(own_slack, shared_slack, noise) >= 0:
        raise ValueError("own_slack, shared_slack and noise are scales, and cannot be negative.")
    rng = np.random.default_rng(seed)
    recipe = Recipe.of(rng, technology, inputs, outputs, orientation)
    moving, shape = np.where(recipe.signs > 0, *recipe.sides), (units, inputs + outputs)
    efficient = recipe.on_frontier(rng.normal(size=(units, 1)), rng.normal(size=shape))
    own, shared = np.abs(rng.normal(size=shape)), np.abs(rng.normal(size=(units, 1)))
    slacks = moving * (own_slack * own + shared_slack * shared)
    return recipe.simulation(efficient, slacks, moving * noise * rng.normal(size=shape))
