"""How far the integrated likelihood lies from the model with explicit latent slacks."""

import jax
import numpy as np
from scipy import signal, stats

from hullfit.models.composed_error import ComposedError, ErrorScales

GRID = np.linspace(-3, 3, 12_001)


def exact_density(shares, scales):
    """Convolve the noise with each slack on a grid of distances."""
    step = GRID[1] - GRID[0]
    edges = np.append(GRID - step / 2, GRID[-1] + step / 2)
    density = stats.norm.pdf(GRID, scale=np.linalg.norm(shares * scales.noise))
    for load in filter(None, [scales.shared, *(shares * scales.own)]):
        slack = stats.truncnorm(-scales.centre, np.inf, scales.centre * load, load)
        density = signal.fftconvolve(density, np.diff(slack.cdf(edges)), mode="same")
    return density


def total_variation(shares, scales):
    law = ComposedError(shares, scales, loc=shares @ scales.mean_slacks)
    gap = np.abs(np.exp(law.log_prob(GRID)) - exact_density(shares, scales))
    return gap.sum() * (GRID[1] - GRID[0]) / 2


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for noise in (0.15, 0.08, 0.01):
        with jax.enable_x64(True):
            errors = [
                total_variation(
                    rng.dirichlet(np.full(count, 6.0)),
                    ErrorScales(shared, np.full(count, own), np.full(count, noise)),
                )
                for count in (3, 5, 10)
                for own, shared in ((0.25, 0.0), (0.1, 0.2))
                for _ in range(5)
            ]
        print(f"noise {noise}: total variation {np.mean(errors):.4f}, at most {max(errors):.4f}")
