import numpy as np
import pandas as pd
import pytest

import hullfit as hf
from hullfit.studies import rivals


def translog_distance(data):
    return rivals.translog(rivals.signed_logs(data))


def pilot_distance(data, **options):
    return hf.StochasticHull(data, **options).placement.distance


@pytest.mark.parametrize(
    ("technology", "most"),
    [("paper", 0.017), ("ces", 0.022), ("kinked", 0.04), ("substitutes", 0.017)],
)
def test_the_pilot_is_near_the_true_frontier_and_nearer_than_a_translog(technology, most):
    samples = [hf.simulate(technology, units=400, inputs=5, outputs=5, seed=k) for k in (1, 2, 3)]

    def error(estimate):
        return np.mean([np.std(estimate(s.data) - s.truth["distance"]) for s in samples])

    assert error(pilot_distance) < min(most, 0.8 * error(translog_distance))


def test_the_order_of_rows_does_not_matter():
    data = hf.simulate(units=80).data
    backwards = hf.Data(data.quantities[::-1], data.columns.inputs, data.columns.outputs)
    np.testing.assert_allclose(pilot_distance(backwards)[::-1], pilot_distance(data), atol=1e-6)


def test_noise_in_every_variable_does_not_pull_the_shares_towards_equality():
    rng = np.random.default_rng(0)
    shares = np.array([0.7, 0.2, 0.1])
    inputs = rng.normal(size=(2000, 1)) + 0.5 * rng.normal(size=(2000, 3))
    logs = np.column_stack([inputs, inputs @ shares]) + 0.25 * rng.normal(size=(2000, 4))
    data = hf.Data(pd.DataFrame(np.exp(logs), columns=list("abcy")), list("abc"), ["y"])
    least_squares = hf.TranslogFrontier(data).placement.shares.mean(axis=0)
    assert 2 * least_squares[0] < 0.65
    found = hf.StochasticHull(data).placement.shares.mean(axis=0)
    np.testing.assert_allclose(2 * found[:3], shares, atol=0.03)


def test_the_pieces_differ_by_about_as_much_as_the_pilot_errs():
    ratios = []
    for seed, name in enumerate(["paper", "ces", "kinked", "nested", "regimes", "joint"]):
        sample = hf.simulate(name, units=400, inputs=5, outputs=5, seed=seed)
        placement = hf.StochasticHull(sample.data).placement
        doubt = np.sqrt(placement.terms.piece_steps.var(axis=1).mean())
        ratios.append(doubt / np.std(placement.distance - sample.truth["distance"]))
    assert 0.7 < np.mean(ratios) < 1.3
