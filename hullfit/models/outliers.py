"""The law of outlying units, shared by the choice of pieces and the composed error."""

import math
from typing import Any

DEGREES_OF_FREEDOM = 4.0
# Outliers' scale, in standard deviations of the ordinary error.
WIDTH = 3.0
# Their share, where it is not estimated.
USUAL_RATE = 0.02

_LOG_NORMALISER = (
    math.lgamma((DEGREES_OF_FREEDOM + 1) / 2)
    - math.lgamma(DEGREES_OF_FREEDOM / 2)
    - math.log(DEGREES_OF_FREEDOM * math.pi) / 2
)


def log_density(standardised: Any) -> Any:
    """Return the Student-t log density, for NumPy or JAX arrays."""
    xp = standardised.__array_namespace__()
    tail = (DEGREES_OF_FREEDOM + 1) / 2 * xp.log(1 + standardised**2 / DEGREES_OF_FREEDOM)
    return _LOG_NORMALISER - tail
