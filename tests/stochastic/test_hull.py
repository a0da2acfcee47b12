import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from scipy import stats

import hullfit as hf

SCHOOLS = hf.datasets.schools()


def altered(frame, **columns):
    return hf.Data(frame.assign(**columns), ["x"], ["y"], unit="name")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [-1, 4, 6, 3]}, "Column 'y' of name 'A' is -1.*zero or more"),
        ({"x": [0, 4, 8, 6]}, r"Every input of name 'A' is zero \(x\)"),
        ({"y": [1, 0, 6, 3]}, r"Every output of name 'B' is zero \(y\)"),
        ({"x": [1e-30, 4, 8, 6]}, "'x' spans more than.*name 'A'"),
    ],
)
def test_quantities_that_logs_cannot_move_are_refused(four_units, columns, message):
    with pytest.raises(ValueError, match=message):
        hf.StochasticHull(altered(four_units, **columns), rts="crs")


def test_sample_sizes_beyond_the_limits_are_refused(four_units):
    with pytest.raises(ValueError, match=r"from 4 to 100,000 observations, and there are 3\b"):
        hf.StochasticHull(altered(four_units[:3]))
    with pytest.raises(ValueError, match="there are 100,001"):
        hf.StochasticHull(hf.Data(pd.DataFrame(1.0, range(100_001), ["x", "y"]), "x", "y"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"orientation": "intput"}, "'intput'. Choose from: input, output, both"),
        ({"rts": "fdh"}, "Choose from: crs, vrs, nirs, ndrs"),
        ({"priors": {"sigma": dist.HalfNormal()}}, "'sigma'. Choose from: weights, shift, spread"),
        ({"slacks": "half-normal"}, "TruncatedNormalSlacks"),
        ({"form": "dea"}, "Choose from: dual, primal"),
        ({"data": SCHOOLS.frame}, "Expected hullfit.Data, not DataFrame"),
    ],
)
def test_misspelt_options_list_the_valid_ones(options, message):
    with pytest.raises(ValueError, match=message):
        hf.StochasticHull(**{"data": SCHOOLS} | options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sampler": "gibbs"}, "Choose from: fmala, fmala-exact, nuts"),
        ({"steps": "cauchy"}, "Choose from: gaussian, student-t"),
        ({"chains": 0}, "chains must be a whole number from 1"),
        ({"draws": 10**7}, "draws must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
    ],
)
def test_bad_sampling_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        hf.StochasticHull(SCHOOLS).fit(**options)


def test_printing_lists_default_and_swapped_priors():
    model = hf.StochasticHull(SCHOOLS, priors={"spread": dist.Gamma(2.0, 8.0), "outlier_rate": 0})
    for shown in (repr(model), model._repr_html_()):
        assert all(name in shown for name in model.priors)
        assert "Gamma(2, 8)" in shown
        assert "Beta(0.75, 0.75)" in shown


def test_prior_predictive_follows_swapped_priors():
    priors = {"spread": dist.Uniform(0.3, 0.31), "weights": 1.0, "shift": 0, "outlier_rate": 0}
    tree = hf.StochasticHull(SCHOOLS, priors=priors).prior_predictive(draws=1000)
    distances = tree.prior_predictive["pilot_distance"]
    assert distances.shape == (1, 1000, 70)
    assert distances.std() == pytest.approx(0.305, rel=0.02)
    assert np.abs(distances.mean()) < 0.005
    shares = tree.prior["inefficiency_share"].to_numpy().ravel()
    assert stats.kstest(shares, stats.beta(0.75, 0.75).cdf).pvalue > 0.01


def test_identical_units_are_refused(four_units):
    with pytest.raises(ValueError, match="no slack or noise to estimate"):
        hf.StochasticHull(altered(four_units, x=1, y=2)).fit()
