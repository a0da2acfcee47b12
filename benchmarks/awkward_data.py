"""Samples of the kinds that break linear programming solvers."""

import numpy as np
import pandas as pd

import hullfit as hf
from benchmarks.real_data import numbered

KINDS = ("plain", "ties", "duplicates", "zeros", "sizes", "units", "near duplicates", "wild cells")


def awkward(kind, seed, units=30, inputs=2, outputs=2):
    rng = np.random.default_rng(seed)
    shape = (units, inputs + outputs)
    cells, originals = rng.lognormal(0, 0.6, shape), rng.integers(units // 2, size=units)
    zeros = rng.random(shape) < 0.3
    zeros[np.arange(units), rng.integers(inputs, size=units)] = False
    zeros[np.arange(units), inputs + rng.integers(outputs, size=units)] = False
    quantities = {
        "plain": cells,
        "ties": np.ceil(cells),
        "duplicates": cells[originals],
        "zeros": np.ceil(3 * cells) * ~zeros,
        "sizes": cells * 10 ** rng.uniform(-6, 6, (units, 1)),
        "units": cells * 10 ** rng.uniform(-10, 15, shape[1]),
        "near duplicates": cells[originals] * (1 + 1e-8 * rng.normal(size=shape)),
        "wild cells": 10 ** rng.uniform(-3, 9, shape),
    }[kind]
    names = numbered("x", inputs), numbered("y", outputs)
    return hf.Data(pd.DataFrame(quantities, columns=names[0] + names[1]), *names)
