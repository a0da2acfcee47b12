"""The two simulated examples of Daraio and Simar (2014), section 5.1."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hullfit.data.data import Data
from hullfit.data.options import require_count
from hullfit.data.validation import MAX_ROWS


@dataclass(frozen=True)
class MixSimulation:
    """Simulated data, and each unit's true `angle`, `expected_angle` and Farrell `efficiency`."""

    data: Data
    truth: pd.DataFrame


def simulate_mixes(example: int = 1, *, units: int = 100, seed: int = 0) -> MixSimulation:
    """Draw units with two inputs, two outputs and the context variables w1 and w2.

    In example 1 the angle of the output mix follows a logistic curve in w1, with noise. In example
    2 it is uniform. In both, w2 has no effect.

    >>> simulate_mixes(2, units=50).data.columns.context
    ('w1', 'w2')
    """
    require_count("example", example, 1, 2)
    require_count("units", units, 2, MAX_ROWS)
    rng = np.random.default_rng(seed)
    w1, w2 = np.log(0.975 / 0.025) * (2 * rng.beta(3, 3, units) - 1), rng.uniform(1, 10, units)
    if example == 1:
        expected = np.pi / 2 / (1 + np.exp(-w1))
        angle = np.clip(expected + rng.normal(0, 0.2, units), 0, np.pi / 2)
    else:
        expected, angle = np.full(units, np.pi / 4), rng.uniform(0, np.pi / 2, units)
    x1, x2 = rng.uniform(10, 20, (2, units))
    efficiency = np.exp(-rng.exponential(1 / 3, units))
    length = x1**0.3 * x2**0.4 * efficiency
    y1, y2 = length * np.sin(angle), length * np.sin(np.pi / 2 - angle)
    frame = pd.DataFrame({"x1": x1, "x2": x2, "y1": y1, "y2": y2, "w1": w1, "w2": w2})
    return MixSimulation(
        Data(frame, ["x1", "x2"], ["y1", "y2"], context=["w1", "w2"]),
        pd.DataFrame({"angle": angle, "expected_angle": expected, "efficiency": efficiency}),
    )
