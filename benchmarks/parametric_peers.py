"""Stochastic frontiers by maximum likelihood, which share no code with hullfit's model.

The model is y = Xβ + v − u with normal noise v. The inefficiency u is half-normal (Aigner, Lovell
and Schmidt 1977) or exponential (Meeusen and van den Broeck 1977). It is new in each row
("transient"), constant within a unit ("persistent", Pitt and Lee 1981), or the sum of "both".
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import log_ndtr, logsumexp
from jax.scipy.stats import norm
from scipy.optimize import minimize

DISTRIBUTIONS = ("half-normal", "exponential")
# Mean and standard deviation of each distribution at unit scale.
MOMENTS = {"half-normal": (np.sqrt(2 / np.pi), np.sqrt(1 - 2 / np.pi)), "exponential": (1.0, 1.0)}
# The likelihood has a local maximum at no inefficiency, so the search starts on both sides.
INITIAL_INEFFICIENCY_SHARES = (0.2, 0.8)
LOG_SCALE_BOUNDS = (-9.0, 3.0)
# Gauss-Legendre nodes for the persistent part, up to this many scales.
NODE_COUNT = 64
MAX_PERSISTENT_SCALES = {"half-normal": 4.5, "exponential": 8.0}


class PeerEstimate(NamedTuple):
    """`scales` are σv and then each σu. `efficiency` is E[exp(−u) | residuals]."""

    coefficients: np.ndarray
    scales: np.ndarray
    log_likelihood: float
    efficiency: np.ndarray


def build_translog_matrix(log_inputs):
    """Return a constant, the columns, their squares halved, and their products."""
    first, second = np.triu_indices(log_inputs.shape[1])
    products = log_inputs[:, first] * log_inputs[:, second] / np.where(first == second, 2, 1)
    return np.column_stack([np.ones(len(log_inputs)), log_inputs, products])


def evaluate_composed_error(distribution, residual, noise_scale, slack_scale):
    """Return the log density of v − u at `residual`, and E[exp(−u) | residual]."""
    if distribution == "half-normal":
        total_scale = jnp.hypot(noise_scale, slack_scale)
        location = -residual * (slack_scale / total_scale) ** 2
        scale = noise_scale * slack_scale / total_scale
        log_kernel = jnp.log(2) + norm.logpdf(residual, scale=total_scale)
    else:
        location = -residual - noise_scale**2 / slack_scale
        scale = noise_scale
        log_kernel = (residual + noise_scale**2 / slack_scale / 2) / slack_scale
        log_kernel -= jnp.log(slack_scale)
    log_mass = log_ndtr(location / scale)
    log_efficiency = scale**2 / 2 - location + log_ndtr(location / scale - scale) - log_mass
    return log_kernel + log_mass, jnp.exp(log_efficiency)


def evaluate_transient(distribution, residuals, scales):
    log_density, efficiency = evaluate_composed_error(distribution, residuals, *scales)
    return log_density.sum(), efficiency


def evaluate_persistent(distribution, residuals, scales):
    """Treat a unit's mean residual as a composed error, and deviations from it as pure noise."""
    period_count = residuals.shape[1]
    means = residuals.mean(axis=1, keepdims=True)
    mean_noise_scale = scales[0] / np.sqrt(period_count)
    log_density, efficiency = evaluate_composed_error(
        distribution, means, mean_noise_scale, scales[1]
    )
    within = norm.logpdf(residuals - means, scale=scales[0]).sum()
    within -= len(means) * norm.logpdf(0.0, scale=mean_noise_scale)
    return log_density.sum() + within, jnp.broadcast_to(efficiency, residuals.shape)


def evaluate_both(distribution, residuals, scales):
    """Integrate the persistent part out by quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(NODE_COUNT)
    nodes = (nodes + 1) / 2 * MAX_PERSISTENT_SCALES[distribution]
    weights = weights * np.exp(-(nodes**2) / 2 if distribution == "half-normal" else -nodes)
    persistent = scales[2] * nodes[:, None, None]
    log_density, efficiency = evaluate_composed_error(
        distribution, residuals + persistent, *scales[:2]
    )
    log_joint = log_density.sum(axis=2) + np.log(weights / weights.sum())[:, None]
    posterior = jax.nn.softmax(log_joint, axis=0)[..., None]
    return logsumexp(log_joint, axis=0).sum(), (posterior * efficiency / jnp.exp(persistent)).sum(0)


LIKELIHOODS = {
    "transient": evaluate_transient,
    "persistent": evaluate_persistent,
    "both": evaluate_both,
}


@partial(jax.jit, static_argnums=(3, 4))
@partial(jax.value_and_grad, has_aux=True)
def evaluate_objective(parameters, basis, response, distribution, slack_kind):
    coefficients, log_scales = jnp.split(parameters, [basis.shape[1]])
    residuals = response - (basis @ coefficients).reshape(response.shape)
    log_likelihood, efficiency = LIKELIHOODS[slack_kind](
        distribution, residuals, jnp.exp(log_scales)
    )
    return -log_likelihood / response.size, efficiency.ravel()


def fit_peer(response, regressors, distribution, slack_kind="transient", period_count=1):
    """Maximise the likelihood. Rows run through each unit's periods; column 0 is the constant."""
    # Orthogonal regressors on the residuals' scale make the Hessian nearly the identity.
    residual_scale = np.std(response - regressors @ np.linalg.lstsq(regressors, response)[0])
    basis = np.linalg.qr(regressors)[0] * np.sqrt(len(response)) * residual_scale
    arguments = basis, response.reshape(-1, period_count), distribution, slack_kind
    part_count = 2 if slack_kind == "both" else 1
    mean, deviation = MOMENTS[distribution]

    def evaluate(parameters):
        (value, _), gradient = evaluate_objective(parameters, *arguments)
        return float(value), np.asarray(gradient)

    def search_from(share):
        slack_scale = residual_scale * np.sqrt(share / part_count) / deviation
        frontier = np.linalg.lstsq(basis, response + part_count * mean * slack_scale)[0]
        scales = [residual_scale * np.sqrt(1 - share), *[slack_scale] * part_count]
        return minimize(
            evaluate,
            np.append(frontier, np.log(scales)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(None, None)] * len(frontier) + [LOG_SCALE_BOUNDS] * len(scales),
            options={"ftol": 1e-14, "gtol": 1e-8},
        )

    with jax.enable_x64(True):
        best = min(map(search_from, INITIAL_INEFFICIENCY_SHARES), key=lambda result: result.fun)
        (_, efficiency), _ = evaluate_objective(best.x, *arguments)
    frontier, log_scales = np.split(best.x, [basis.shape[1]])
    return PeerEstimate(
        np.linalg.lstsq(regressors, basis @ frontier)[0],
        np.exp(log_scales),
        -best.fun * len(response),
        np.asarray(efficiency),
    )
