"""Effective draws a second, warm-up included, beside NumPyro's NUTS with its defaults.

Compilation is left out for all. NUTS runs its chains in turn, and is credited with using every
core perfectly. The effective sample size is the least over the parameters.
"""

import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.infer import MCMC, NUTS

import hullfit as hf
from hullfit.inference.convergence import bulk_ess
from hullfit.models import priors
from hullfit.splitting import CORES

SHARED = {"own_slack": 0.1, "shared_slack": 0.2}
LARGE = {"units": 2397, "inputs": 5, "outputs": 5}
CASES = {"200": {}, "200, shared": SHARED, "2,397": LARGE, "2,397, shared": LARGE | SHARED}
CHAINS = 4


def explicit_slacks(model):
    """Return the model with a latent variable for every slack, and without outliers."""
    observed, shares = model.placement.observed, model.placement.shares

    def explicit():
        law = model.terms.error(priors.sample(model.shaped_priors))
        shape = (len(shares), shares.shape[1] + 1)
        parts = numpyro.sample("parts", dist.HalfNormal().expand(shape))
        slacks = law.scales.shared * parts[:, :1] + law.scales.own * parts[:, 1:]
        inefficiency = numpyro.deterministic("inefficiency", (shares * slacks).sum(axis=1))
        noise = jnp.sqrt(law.noise_variance)
        numpyro.factor("noise", dist.Normal(inefficiency, noise).log_prob(law.distance(observed)))

    return explicit


def least_ess(model, chains):
    return min(bulk_ess(chains[name]) for name in model.priors if name in chains)


def ours(model):
    model.fit(progress=False)
    start = time.perf_counter()
    fits = [model.fit(seed, progress=False) for seed in (1, 2, 3)]
    seconds = time.perf_counter() - start
    return sum(least_ess(model, fit.chains) for fit in fits) / seconds


def nuts(model, statement):
    with jax.enable_x64(True):
        mcmc = MCMC(NUTS(statement), num_warmup=1000, num_samples=1000, progress_bar=False)

        def chain(seed):
            mcmc.run(jax.random.key(seed))
            return jax.device_get(mcmc.get_samples())

        chain(CHAINS)
        start = time.perf_counter()
        chains = jax.tree.map(lambda *x: np.stack(x), *map(chain, range(CHAINS)))
    return least_ess(model, chains) / ((time.perf_counter() - start) / min(CORES, CHAINS))


def measure(options):
    model = hf.StochasticHull(hf.simulate("ces", seed=100, **options).data)
    rates = {"hullfit": ours(model), "NUTS": nuts(model, model.numpyro_model)}
    if len(model.data) <= 200:
        rates["NUTS, explicit slacks"] = nuts(model, explicit_slacks(model))
    return rates


if __name__ == "__main__":
    for name, options in CASES.items():
        rates = ", ".join(f"{who} {rate:.1f}" for who, rate in measure(options).items())
        print(f"{name}: {rates}", flush=True)
