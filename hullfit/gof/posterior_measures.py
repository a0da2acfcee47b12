"""Each unit's goodness of fit under the draws of a posterior."""

import numpy as np

from hullfit.gof.measures import (
    Measured,
    priced_measures,
    radial_measures,
    slack_measures,
    system_r2,
)
from hullfit.stochastic.estimates import relative_slacks
from hullfit.stochastic.fit import Fit
from hullfit.stochastic.price_measures import PriceMeasure, draw_efficiency


def of_fit(fit: Fit) -> Measured:
    """Measure a posterior."""
    data, widened = fit.model.data, fit.model.placement.widened
    joint, scored = fit.joint_draws, data.rows(fit.model.placement.scored)
    draws = slack_measures(relative_slacks(joint.slacks, scored, fit.model.orientation), data)
    draws = {name: widened(x.T).T for name, x in draws.items()}
    if (data.free & (data.signs < 0)).any():
        draws = radial_measures(np.exp(fit.draw_one_sided_distances("output"))) | draws
    for name in priced_measures(data):
        draws[name] = draw_efficiency(fit, PriceMeasure(name, {}))
    return Measured(
        data,
        draws,
        system_r2(
            widened(joint.distance.T).T, data, data.signs * data.moving(fit.model.orientation)
        ),
    )
