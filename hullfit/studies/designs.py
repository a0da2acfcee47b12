"""Grids of simulated designs, one to a row, and the samples drawn from them."""

import hashlib
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hullfit.data.options import choose, require_choice
from hullfit.data.simulated_determinants import simulate_determinants
from hullfit.data.simulation import Simulation, simulate
from hullfit.data.technologies import TECHNOLOGIES

NO_DETERMINANTS = "none"

_RANDOM_EFFECTS = {"deterministic": 0.0, "stochastic": 0.6}
# The paper's two uniform determinants, with uniform coefficients, have effects of about this size.
_DETERMINANTS, _LARGEST_EFFECT = 2, 0.12

_PAPER_UNITS = (50, 100, 200, 400, 800, 1000, 1500, 2000)
_PAPER_NOISES = (0.05, 0.10, 0.15, 0.20, 0.25, 0.50)
_PAPER_VARIABLES = ((1, 1), (2, 1), (3, 1), (3, 2), (3, 3), (4, 4))
_SIZES = ((200, 2, 1), (200, 3, 2), (400, 5, 5), (2000, 5, 5))
_SLACKS, _NOISES = ((0.25, 0.0), (0.1, 0.2)), (0.08, 0.15)


class Design(NamedTuple):
    """The arguments of `simulate`. Determinants, if any, take the place of the slacks' scales."""

    technology: str = "paper"
    units: int = 200
    inputs: int = 3
    outputs: int = 2
    own_slack: float = 0.25
    shared_slack: float = 0.0
    noise: float = 0.08
    determinants: str = NO_DETERMINANTS

    def name(self, replication: int) -> str:
        """Name one sample."""
        return "_".join(map(str, (*self, replication)))

    def sample(self, replication: int, seed: int) -> Simulation:
        """Draw a sample, which no other design or replication of a study affects."""
        require_choice("determinants", self.determinants, (NO_DETERMINANTS, *_RANDOM_EFFECTS))
        own_seed = int.from_bytes(
            hashlib.sha256(f"{seed} {self.name(replication)}".encode()).digest()
        )
        options: dict[str, Any] = self._asdict() | {"seed": own_seed}
        if options.pop("determinants") == NO_DETERMINANTS:
            return simulate(**options)
        del options["own_slack"], options["shared_slack"]
        shape = (self.inputs + self.outputs, _DETERMINANTS)
        effects = np.random.default_rng(own_seed + 1).uniform(0, _LARGEST_EFFECT, shape)
        random_effect = _RANDOM_EFFECTS[self.determinants]
        return simulate_determinants(effects, random_effect=random_effect, **options)


_GRIDS = {
    "technologies": [
        Design(technology, *size, *slacks, noise)
        for size, technology, slacks, noise in product(_SIZES, TECHNOLOGIES, _SLACKS, _NOISES)
    ],
    "table 6": [Design(units=n, noise=noise) for n, noise in product(_PAPER_UNITS, _PAPER_NOISES)],
    "table 7": [
        Design("paper", units, *variables, 0.0, 0.0, _PAPER_NOISES[0], kind)
        for kind, variables, units in product(_RANDOM_EFFECTS, _PAPER_VARIABLES, _PAPER_UNITS)
    ],
}


def monte_carlo_designs(grid: str = "technologies") -> pd.DataFrame:
    """Return a grid of designs for `monte_carlo`, to filter or to add to.

    "technologies" crosses every simulated technology with four sizes and four kinds of error.
    "table 6" and "table 7" are those of Tsionas and Zelenyuk, without and with determinants.

    >>> monte_carlo_designs("table 6").shape
    (48, 8)
    """
    return pd.DataFrame(choose("grid", grid, _GRIDS))


def checked_designs(designs: pd.DataFrame | str) -> list[Design]:
    """Read a table's distinct rows. Columns that it lacks take their defaults."""
    table = monte_carlo_designs(designs) if isinstance(designs, str) else designs
    if not isinstance(table, pd.DataFrame) or table.empty:
        raise ValueError("designs is a grid's name, or a DataFrame with a row for each design.")
    for column in table:
        require_choice("column of a design", column, Design._fields)
    return list(dict.fromkeys(Design(**row) for row in table.to_dict("records")))
