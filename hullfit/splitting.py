"""Splitting work among the cores, and into batches of one shape that compile once."""

import math
import os

import numpy as np

# Clusters grant a job fewer cores than its machine has.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def padded_ranges(count: int, size: int) -> np.ndarray:
    """Split range(count) into rows of one size. The last row wraps around to the start."""
    return np.resize(np.arange(count), (math.ceil(count / size), size))


def padded_rows(count: int) -> np.ndarray:
    """Repeat range(count) up to one of a few sizes, which samples of about that size share.

    >>> [len(padded_rows(count)) for count in (70, 200, 2397)]
    [96, 224, 2560]
    """
    step = max(2 ** (int(count).bit_length() - 4), 32)
    return padded_ranges(count, step).ravel()
