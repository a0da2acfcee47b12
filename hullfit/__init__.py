"""Efficiency measurement with Bayesian stochastic hulls.

Names are imported when first used, so that `import hullfit` loads neither JAX nor ArviZ.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hullfit.batch.grid import model_grid as model_grid
    from hullfit.batch.many import fit_many as fit_many
    from hullfit.data import datasets as datasets
    from hullfit.data.data import Data as Data
    from hullfit.data.mix_examples import simulate_mixes as simulate_mixes
    from hullfit.data.simulated_determinants import simulate_determinants as simulate_determinants
    from hullfit.data.simulation import simulate as simulate
    from hullfit.directions.choices import Egalitarian as Egalitarian
    from hullfit.directions.choices import Local as Local
    from hullfit.directions.distance import compare_directions as compare_directions
    from hullfit.directions.distance import directional as directional
    from hullfit.directions.polar import from_polar as from_polar
    from hullfit.directions.polar import to_polar as to_polar
    from hullfit.frontiers.economic import cost_efficiency as cost_efficiency
    from hullfit.frontiers.economic import profit_efficiency as profit_efficiency
    from hullfit.frontiers.economic import revenue_efficiency as revenue_efficiency
    from hullfit.frontiers.malmquist import malmquist as malmquist
    from hullfit.frontiers.radial import dea as dea
    from hullfit.frontiers.slack_based import slack_based as slack_based
    from hullfit.gof.comparison import compare as compare
    from hullfit.gof.diagnostics import diagnose as diagnose
    from hullfit.gof.goodness import goodness_of_fit as goodness_of_fit
    from hullfit.gof.marginal import marginal_likelihood as marginal_likelihood
    from hullfit.gof.sensitivity import prior_sensitivity as prior_sensitivity
    from hullfit.inference import fmala as fmala
    from hullfit.models.neural_slacks import NeuralSlacks as NeuralSlacks
    from hullfit.models.slacks import TruncatedNormalSlacks as TruncatedNormalSlacks
    from hullfit.robust.bootstrap import bootstrap as bootstrap
    from hullfit.robust.conditional import conditional_dea as conditional_dea
    from hullfit.robust.hypotheses import group_test as group_test
    from hullfit.robust.hypotheses import returns_to_scale_test as returns_to_scale_test
    from hullfit.robust.neighbourhoods import Conditional as Conditional
    from hullfit.robust.outliers import screen_outliers as screen_outliers
    from hullfit.robust.partial import order_alpha as order_alpha
    from hullfit.robust.partial import order_m as order_m
    from hullfit.stochastic.fit import Fit as Fit
    from hullfit.stochastic.frontiers import StochasticHull as StochasticHull
    from hullfit.stochastic.frontiers import TranslogFrontier as TranslogFrontier
    from hullfit.stochastic.frontiers import load as load
    from hullfit.stochastic.model import ConvergenceWarning as ConvergenceWarning
    from hullfit.studies.designs import monte_carlo_designs as monte_carlo_designs
    from hullfit.studies.monte_carlo import monte_carlo as monte_carlo
    from hullfit.tables import export as export

_HOMES = {
    "Conditional": "robust.neighbourhoods:Conditional",
    "ConvergenceWarning": "stochastic.model:ConvergenceWarning",
    "Data": "data.data:Data",
    "Egalitarian": "directions.choices:Egalitarian",
    "Fit": "stochastic.fit:Fit",
    "Local": "directions.choices:Local",
    "NeuralSlacks": "models.neural_slacks:NeuralSlacks",
    "StochasticHull": "stochastic.frontiers:StochasticHull",
    "TranslogFrontier": "stochastic.frontiers:TranslogFrontier",
    "TruncatedNormalSlacks": "models.slacks:TruncatedNormalSlacks",
    "bootstrap": "robust.bootstrap:bootstrap",
    "compare": "gof.comparison:compare",
    "compare_directions": "directions.distance:compare_directions",
    "conditional_dea": "robust.conditional:conditional_dea",
    "cost_efficiency": "frontiers.economic:cost_efficiency",
    "datasets": "data.datasets",
    "dea": "frontiers.radial:dea",
    "diagnose": "gof.diagnostics:diagnose",
    "directional": "directions.distance:directional",
    "export": "tables:export",
    "fit_many": "batch.many:fit_many",
    "fmala": "inference.fmala",
    "from_polar": "directions.polar:from_polar",
    "goodness_of_fit": "gof.goodness:goodness_of_fit",
    "group_test": "robust.hypotheses:group_test",
    "load": "stochastic.frontiers:load",
    "malmquist": "frontiers.malmquist:malmquist",
    "marginal_likelihood": "gof.marginal:marginal_likelihood",
    "model_grid": "batch.grid:model_grid",
    "monte_carlo": "studies.monte_carlo:monte_carlo",
    "monte_carlo_designs": "studies.designs:monte_carlo_designs",
    "order_alpha": "robust.partial:order_alpha",
    "order_m": "robust.partial:order_m",
    "prior_sensitivity": "gof.sensitivity:prior_sensitivity",
    "profit_efficiency": "frontiers.economic:profit_efficiency",
    "returns_to_scale_test": "robust.hypotheses:returns_to_scale_test",
    "revenue_efficiency": "frontiers.economic:revenue_efficiency",
    "screen_outliers": "robust.outliers:screen_outliers",
    "simulate": "data.simulation:simulate",
    "simulate_determinants": "data.simulated_determinants:simulate_determinants",
    "simulate_mixes": "data.mix_examples:simulate_mixes",
    "slack_based": "frontiers.slack_based:slack_based",
    "to_polar": "directions.polar:to_polar",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("pkgutil").resolve_name(f"{__name__}.{_HOMES[name]}")


def __dir__() -> list[str]:
    return __all__
