"""Changes to data that should leave the order of units as it was."""

import numpy as np

import hullfit as hf


def with_quantities(data, quantities):
    """Make plain data of any rows with the same variables."""
    return hf.Data(quantities, data.columns.inputs, data.columns.outputs)


def in_other_units(data, seed):
    factors = 10 ** np.random.default_rng(seed).uniform(-6, 6, len(data.signs))
    return data.with_quantities(data.quantities * factors)


def with_outliers(data, seed, distance=1.5):
    """Move 2% of the units outwards by a distance in logs, and flag the others."""
    moved = np.random.default_rng(seed).permutation(len(data)) < round(0.02 * len(data))
    factors = np.exp(-distance * np.outer(moved, data.signs))
    return data.with_quantities(data.quantities * factors), ~moved


def rank_correlation(first, second, among=slice(None)):
    first, second = (fit.table["inefficiency"].iloc[among] for fit in (first, second))
    return first.corr(second, method="spearman")
