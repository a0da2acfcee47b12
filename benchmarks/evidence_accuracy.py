"""Marginal likelihoods against tempered SMC, and how often Bayes factors and rankings are right.

Usage: python -m benchmarks.evidence_accuracy [smc] [bayes_factors] [rankings]
"""

import sys
import warnings
from itertools import cycle

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from blackjax.smc import extend_params, resampling
from numpyro.distributions import Distribution, biject_to

import hullfit as hf
from benchmarks.real_data import load
from hullfit.data.simulation import Recipe
from hullfit.data.technologies import TECHNOLOGIES, Technology

FIRST_SEED, CLEAR_RATIO = 100, 1.25


def smc_evidence(model, particles=2000, seed=0):
    """Temper from the prior with BlackJAX's SMC and random walks, in NumPyro's own coordinates."""
    priors = {k: x for k, x in model.shaped_priors.items() if isinstance(x, Distribution)}
    maps, held = {name: biject_to(x.support) for name, x in priors.items()}, model.held

    def draw(key):
        keys = zip(priors, jax.random.split(key, len(priors)), strict=True)
        return {name: maps[name].inv(priors[name].sample(k)) for name, k in keys}

    unravel = jax.flatten_util.ravel_pytree(draw(jax.random.key(0)))[1]

    def log_prior(position):
        parts = ((priors[k], maps[k], x) for k, x in unravel(position).items())
        return sum(p.log_prob(f(x)) + f.log_abs_det_jacobian(x, f(x)).sum() for p, f, x in parts)

    def log_likelihood(position):
        values = {name: maps[name](x) for name, x in unravel(position).items()}
        total = model.terms.law(values | held).log_prob(model.placement.observed).sum()
        return jnp.where(jnp.isfinite(total), total, -1e10)

    walk = blackjax.additive_step_random_walk.build_kernel()

    def move(key, state, density, root):
        return walk(key, state, density, lambda k, x: root @ jax.random.normal(k, x.shape))

    @jax.jit
    def temper(key, state):
        size = state.particles.shape[1]
        root = 2.0 / np.sqrt(size) * jnp.linalg.cholesky(jnp.cov(state.particles.T))
        kernel = (move, blackjax.additive_step_random_walk.init, extend_params({"root": root}))
        smc = blackjax.adaptive_tempered_smc(
            log_prior, log_likelihood, *kernel, resampling.systematic, 0.8, num_mcmc_steps=60
        )
        return smc.step(key, state)

    key, total = jax.random.key(seed), 0.0
    start = jax.vmap(lambda k: jax.flatten_util.ravel_pytree(draw(k))[0])
    state = blackjax.adaptive_tempered_smc.init(start(jax.random.split(key, particles)))
    while state.tempering_param < 1:
        key, step_key = jax.random.split(jax.random.fold_in(key, 1))
        state, info = temper(step_key, state)
        total += float(info.log_likelihood_increment)
    return total


def smc():
    for name in ("schools", "electricity"):
        fit = hf.StochasticHull(load(name)).fit(progress=False)
        with jax.enable_x64(True):
            tempered = [round(smc_evidence(fit.model, seed=seed), 2) for seed in range(2)]
        found = [hf.marginal_likelihood(fit, method) for method in ("bridge", "laplace", "bic")]
        print(name, *found, f"tempered SMC {tempered}", sep="\n  ", flush=True)


def bayes_factors(samples=300):
    designs = {"none": (0.0, 0.15, samples), "strong and shared": (0.3, 0.08, samples // 10)}
    for name, (shared, noise, count) in designs.items():
        logs = []
        for seed, technology in zip(range(FIRST_SEED, FIRST_SEED + count), cycle(TECHNOLOGIES)):
            sample = hf.simulate(
                technology, own_slack=0, shared_slack=shared, noise=noise, seed=seed
            )
            logs.append(hf.StochasticHull(sample.data).fit(progress=False).log_bayes_factor)
        above = (np.array(logs) > np.log(10)).sum()
        print(f"{name}: a Bayes factor above 10 in {above} of {count}", flush=True)


def bent_sample(seed):
    """Draw from a translog that is not convex, which a hull cannot follow."""
    rng = np.random.default_rng(seed)
    bend, signs = rng.uniform(0.05, 0.15), np.repeat([1.0, -1.0], [3, 2])

    def margin(x, y):
        return (
            np.log(x).mean(axis=1)
            - np.log(y).mean(axis=1)
            - bend * np.log(x[:, 0] / x[:, 1]) ** 2
            + bend * np.log(y[:, 0] / y[:, 1]) ** 2
        )

    recipe, shape = Recipe(Technology(margin), 3, signs, (1.0, 1.0)), (2200, 5)
    efficient = recipe.on_frontier(rng.normal(size=(2200, 1)), rng.normal(size=shape))
    return recipe.simulation(
        efficient, 0.1 * np.abs(rng.normal(size=shape)), 0.04 * rng.normal(size=shape)
    )


def ranking(technology, seed):
    errors = {"own_slack": 0.1, "shared_slack": 0.05, "noise": 0.04}
    is_bent = technology is None
    sample = (
        bent_sample(seed) if is_bent else hf.simulate(technology, units=2200, seed=seed, **errors)
    )
    is_fitted = np.arange(2200) < 200
    data, fresh = sample.data.rows(is_fitted), sample.data.rows(~is_fitted)
    models = {"hull": hf.StochasticHull(data), "translog": hf.TranslogFrontier(data)}
    fits = {name: model.fit(progress=False) for name, model in models.items()}
    errors = {k: (x.distance(fresh) - sample.truth["distance"]).std() for k, x in fits.items()}
    with warnings.catch_warnings(action="ignore", category=hf.ConvergenceWarning):
        table = hf.compare(fits, baselines=False, progress=False)
    best = min(errors, key=errors.get)
    return {
        "best": best,
        "is_clear": max(errors.values()) > CLEAR_RATIO * min(errors.values()),
        "prediction_agrees": table.index[0] == best,
        "partial_factor_agrees": table["partial_log_bayes_factor"].idxmax() == best,
    }


def rankings(samples=20):
    designs = zip(cycle([None] * 4 + [*TECHNOLOGIES]), range(FIRST_SEED, FIRST_SEED + samples))
    runs = pd.DataFrame([ranking(*design) for design in designs])
    print(runs.groupby(["is_clear", "best"]).agg(["sum", "count"]).to_string(), flush=True)


if __name__ == "__main__":
    for study in sys.argv[1:] or ["smc", "bayes_factors", "rankings"]:
        {"smc": smc, "bayes_factors": bayes_factors, "rankings": rankings}[study]()
