"""A fit's marginal likelihood, by bridge sampling, Laplace's formula (34) or BIC (33)."""

import math
from dataclasses import dataclass

import jax
import numpy as np

from hullfit.data.arrays import Floats
from hullfit.data.options import require_choice
from hullfit.inference.bridge import Evidence
from hullfit.inference.posterior import Posterior
from hullfit.inference.sampling import Sampler
from hullfit.models.distance_model import OBSERVED
from hullfit.stochastic.fit import Fit
from hullfit.stochastic.model import Model
from hullfit.stochastic.run import Run

METHODS = ("bridge", "laplace", "bic")


@dataclass(frozen=True)
class MarginalLikelihood:
    """The log `value`. Bridge sampling gives a `standard_error`, and BIC one for all `draws`."""

    method: str
    value: float
    standard_error: float = math.nan
    draws: Floats | None = None

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        error = "" if math.isnan(self.standard_error) else f" ± {self.standard_error:.2f}"
        return f"log marginal likelihood {self.value:.2f}{error} ({self.method})"


def marginal_likelihood(fit: Fit, method: str = "bridge") -> MarginalLikelihood:
    """Return the log density of the distances, given the model and its pieces.

    Differences are log Bayes factors only between models that share their pieces; `compare` sees to
    that. A model with declared exogeneity is fitted again without it.
    """
    require_choice("method", method, METHODS)
    require_comparable(fit, "The fit")
    if fit.model.terms.equations:
        fit = fit.model.distance_only().fit(fit.run.seed, progress=False)
    with jax.enable_x64(True):
        posterior = Posterior(fit.model.problem, fit.chains, fit.run.plan.kernel)
        if method == "bridge":
            return MarginalLikelihood(
                method, *posterior.bridge(np.random.default_rng(fit.run.seed))
            )
        if method == "laplace":
            return MarginalLikelihood(method, posterior.laplace())
        centre = fit.model.terms.law(posterior.centre() | fit.model.held)
        at_centre = float(centre.log_prob(fit.model.placement.observed).sum())
    penalty = posterior.target.size * math.log(len(fit.model.placement.observed)) / 2
    draws = fit.idata["log_likelihood"][OBSERVED].sum("observation").to_numpy().ravel()
    return MarginalLikelihood(method, max(at_centre, draws.max()) - penalty, draws=draws - penalty)


def short_evidence(model: Model, run: Run, progress: bool, label: str = "") -> Evidence:
    """Estimate an unfitted model's marginal likelihood from a short run like another."""
    return Sampler(model.distance_only().problem, run.plan, run.seed, progress, label).evidence()


def require_comparable(fit: object, name: str) -> None:
    """Refuse what has no trustworthy density of the distances."""
    if not isinstance(fit, Fit):
        raise ValueError(
            f"{name} is a {type(fit).__name__}, not a Bayesian fit. Deterministic results have no "
            "density: set them side by side with goodness_of_fit."
        )
    if getattr(fit.model, "form", None) == "primal":
        raise ValueError(
            f"{name} has the primal form, whose likelihood is of other residuals and lacks its "
            "constant. It cannot be weighed against any model."
        )
    if not fit.converged:
        raise ValueError(f"{name} did not converge. Fit it again with more draws or max_steps.")
