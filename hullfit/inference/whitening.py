"""Linear maps under which a posterior is as close to a standard normal as they can make it."""

from typing import Any, NamedTuple

import numpy as np

# Unconstrained parameters are on a scale of about one, so flatter directions are not trusted.
_LEAST_CURVATURE = 0.25
_SHRINKAGE = 0.02


class Whitening(NamedTuple):
    """position = root @ whitened. There the mean Hessian is diagonal, and equal to `curvature`."""

    root: Any
    inverse_root: Any
    curvature: Any


def from_hessian(hessian: Any) -> Whitening:
    """Whiten the Laplace approximation."""
    bends, axes = np.linalg.eigh(-hessian)
    root = axes / np.sqrt(np.maximum(np.abs(bends), _LEAST_CURVATURE))
    return Whitening(root, np.linalg.inv(root), -np.ones(len(root)))


def from_draws(current: Whitening, positions: Any, gradients: Any) -> Whitening:
    """Whiten by the geometric mean of the draws' covariance and the inverse mean Hessian.

    That choice minimises the Fisher divergence from a standard normal. The mean Hessian is minus
    the covariance of the gradients, which the chains have already computed.
    """
    spread = _covariance(positions @ current.inverse_root.T)
    stiffness = _covariance(gradients @ current.root)
    factor = np.linalg.cholesky(spread)
    products, axes = np.linalg.eigh(factor.T @ stiffness @ factor)
    root = current.root @ factor @ axes / products**0.25
    return Whitening(root, np.linalg.inv(root), -np.sqrt(products))


def from_moments(positions: Any, gradients: Any) -> tuple[Any, Any]:
    """Return the mean and a root of the covariance of a normal that is close to some draws.

    Gradients cancel most of the draws' sampling error: for a normal posterior, all of it.
    """
    flat = positions.reshape(-1, positions.shape[-1])
    fitted = Whitening(np.diag(flat.std(axis=0)), np.diag(1 / flat.std(axis=0)), None)
    for _ in range(2):
        fitted = from_draws(fitted, positions, gradients)
    drift = fitted.root @ (gradients.reshape(flat.shape).mean(axis=0) @ fitted.root)
    return flat.mean(axis=0) + drift, fitted.root


def _covariance(draws: Any) -> Any:
    flat = draws.reshape(-1, draws.shape[-1])
    return np.atleast_2d(np.cov(flat, rowvar=False)) + _SHRINKAGE * np.eye(flat.shape[1])
