"""Whether chains agree, and have enough independent information."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from arviz_stats.base import array_stats

MAX_RHAT = 1.01
MIN_ESS = 400


class Convergence(NamedTuple):
    """The worst rank-normalised R-hat and bulk effective sample size, and whose they are."""

    rhat: float
    rhat_of: str
    ess: float
    ess_of: str

    @property
    def reached(self) -> bool:
        """Whether both meet their thresholds."""
        return self.rhat <= MAX_RHAT and self.ess >= MIN_ESS


def bulk_ess(draws: Any) -> float:
    """Return the least effective sample size in chains × draws × anything; zero if one is stuck."""
    if not np.ptp(draws, axis=(0, 1)).all():
        return 0.0
    sizes = array_stats.ess(draws, chain_axis=0, draw_axis=1, method="bulk")
    return float(np.nan_to_num(sizes).min())


def assess(values: Mapping[str, Any]) -> Convergence:
    """Judge named arrays of chains × draws × anything."""
    rhats = {name: _rhat(draws) for name, draws in values.items()}
    sizes = {name: bulk_ess(draws) for name, draws in values.items()}
    rhat_of, ess_of = max(rhats, key=rhats.__getitem__), min(sizes, key=sizes.__getitem__)
    return Convergence(rhats[rhat_of], rhat_of, sizes[ess_of], ess_of)


def _rhat(draws: Any) -> float:
    if len(draws) == 1:
        # ArviZ compares chains only; a lone chain's halves stand in for two.
        half = draws.shape[1] // 2
        draws = np.concatenate([draws[:, :half], draws[:, half : 2 * half]])
    with np.errstate(all="ignore"):
        rhats = array_stats.rhat(draws, chain_axis=0, draw_axis=1)
    return float(np.max(np.where(np.isnan(rhats), np.inf, rhats)))
