"""The stochastic-frontier literature's simulated data, made without hullfit's simulator.

Three inputs have a common N(0, 0.8²) log size and N(0, 0.5²) log mixes. The one output follows a
CES or Cobb-Douglas frontier. Errors are scaled so that, to first order, noise moves log output by
0.12 and slack gives the requested mean output efficiency, wherever they lie.
"""

import zlib
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

import hullfit as hf

INPUTS = ["x1", "x2", "x3"]
SIZE_SCALE = 0.8
MIX_SCALE = 0.5
NOISE_SCALE = 0.12
PERIOD_COUNT = 5
MEAN_EFFICIENCY_RANGE = (0.6, 0.95)
CES_POWERS = (-1.0, -0.5, 1e-6, 0.5)
TECHNICAL_CHANGES = (0.0, 0.02)
GAMMA_SHAPE = 2.0

ERROR_LOCATIONS = ("output", "input", "common", "independent", "mixed")
SLACK_SAMPLERS = {
    "half-normal": lambda rng, shape: np.abs(rng.normal(size=shape)),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "gamma": lambda rng, shape: rng.gamma(GAMMA_SHAPE, size=shape),
}
# The standard deviation of log inputs within a unit.
INPUT_MOVEMENTS = {"little": 0.1, "much": 0.4}
CROSS_SECTION = "cross-section"
STRUCTURES = (
    CROSS_SECTION,
    *map(", ".join, product(("transient", "persistent", "both"), INPUT_MOVEMENTS)),
)
ROW_COUNTS = (100, 300, 1000)


class Cell(NamedTuple):
    location: str
    distribution: str
    structure: str
    row_count: int

    @property
    def period_count(self):
        return 1 if self.structure == CROSS_SECTION else PERIOD_COUNT

    @property
    def slack_kind(self):
        return "transient" if self.structure == CROSS_SECTION else self.structure.split(", ")[0]

    @property
    def input_movement(self):
        return INPUT_MOVEMENTS.get(self.structure.split(", ")[-1], 0.0)


CELLS = [Cell(*x) for x in product(ERROR_LOCATIONS, SLACK_SAMPLERS, STRUCTURES, ROW_COUNTS)]


class StandardSample(NamedTuple):
    """`efficiency` is each noise-free unit's output over the most that its inputs allow."""

    data: hf.Data
    efficiency: np.ndarray


def draw_sample(cell, mean_efficiency, seed, returns_to_scale=0.9):
    """Draw one sample. Rows run through each unit's periods."""
    rng = np.random.default_rng([seed, zlib.crc32(repr(cell).encode())])
    unit_count = cell.row_count // cell.period_count
    units, periods = np.divmod(np.arange(cell.row_count), cell.period_count)
    weights = np.sort(rng.dirichlet([6.0] * len(INPUTS)))[::-1]
    power = rng.choice(CES_POWERS)
    trend = rng.choice(TECHNICAL_CHANGES) * periods

    def compute_frontier(log_inputs):
        return returns_to_scale * np.log(np.exp(power * log_inputs) @ weights) / power + trend

    def draw_slack(column_count):
        draw = SLACK_SAMPLERS[cell.distribution]
        transient = draw(rng, (cell.row_count, column_count))
        persistent = draw(rng, (unit_count, column_count))[units]
        kinds = {"transient": transient, "persistent": persistent, "both": transient + persistent}
        return kinds[cell.slack_kind]

    log_inputs = SIZE_SCALE * rng.normal(size=(unit_count, 1))
    log_inputs = (log_inputs + MIX_SCALE * rng.normal(size=(unit_count, len(INPUTS))))[units]
    log_inputs += cell.input_movement * rng.normal(size=log_inputs.shape)
    efficient = np.column_stack([log_inputs, compute_frontier(log_inputs)])

    elasticities = np.append(returns_to_scale * weights, 1.0)
    signs = np.append(np.ones(len(INPUTS)), -1.0)
    carriers = {"output": np.eye(4)[3], "input": np.eye(4)[0]}.get(cell.location, np.ones(4))
    own_share = {"independent": 1.0, "mixed": 0.5}.get(cell.location, 0.0)
    slacks = carriers * ((1 - own_share) * draw_slack(1) + own_share * draw_slack(4))
    loss = slacks @ elasticities
    slacks *= brentq(lambda scale: np.exp(-scale * loss).mean() - mean_efficiency, 0, 100)
    noise = NOISE_SCALE * carriers / np.linalg.norm(carriers * elasticities)

    noise_free = efficient + signs * slacks
    observed = noise_free + noise * rng.normal(size=efficient.shape)
    frame = pd.DataFrame(np.exp(observed), columns=[*INPUTS, "y"])
    labels = {"unit": "unit", "period": "period"} if cell.period_count > 1 else {}
    data = hf.Data(frame.assign(unit=units, period=periods), INPUTS, ["y"], **labels)
    return StandardSample(data, np.exp(noise_free[:, -1] - compute_frontier(noise_free[:, :-1])))


def get_mean_efficiency(sample_index):
    """Spread any run of consecutive samples evenly over the range, by the golden ratio."""
    position = (0.5 + sample_index * (np.sqrt(5) - 1) / 2) % 1
    return float(np.interp(position, (0, 1), MEAN_EFFICIENCY_RANGE))
