"""Simulation-based calibration (Talts and others 2018) of the posterior, for given pieces.

Parameters are drawn from the prior, and distances from explicit slacks and noise. If the
likelihood and the sampler are right, each true value's rank among its posterior draws is uniform.
"""

import numpy as np
import pandas as pd
from scipy import stats

import hullfit as hf
from hullfit.inference.sampling import Sampler
from hullfit.models.distance_model import OBSERVED
from hullfit.splitting import padded_rows
from hullfit.stochastic.run import checked_plan


def quantiles(model, replications):
    """Return replications × quantities of the posterior probabilities below the truths."""
    simulated, problem, rows = model.prior_predictive(replications), model.problem, []
    truths = {name: x.to_numpy()[0] for name, x in simulated.prior.data_vars.items()}
    for seed, distances in enumerate(simulated.prior_predictive[OBSERVED].to_numpy()[0]):
        arguments = (*problem.arguments[:2], distances[padded_rows(len(distances))])
        guess = problem.guess | {"spread": distances.std(), "shift": -distances.mean()}
        again = problem._replace(arguments=arguments, guess=guess)
        draws = Sampler(again, checked_plan(), seed, progress=False).brief_values()
        # own_share has mass at zero, so ties take a uniform rank.
        tie_share = np.random.default_rng(seed).random()
        below = {
            name: np.heaviside(truths[name][seed] - x, tie_share).mean(axis=(0, 1))
            for name, x in draws.items()
        }
        rows.append({name: x.ravel()[0] for name, x in below.items()})
    return pd.DataFrame(rows)


def summary(found):
    covered = ((found > 0.05) & (found < 0.95)).mean()
    uniform = found.apply(lambda x: stats.kstest(x, "uniform").pvalue)
    return pd.DataFrame({"covered by 90%": covered, "p-value of uniformity": uniform})


if __name__ == "__main__":
    print(summary(quantiles(hf.StochasticHull(hf.simulate("ces", seed=100).data), 300)).round(3))
