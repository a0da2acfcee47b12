"""The translog and the primal form."""

import jax
import numpy as np
import pytest
from scipy import stats

import hullfit as hf
from benchmarks.alterations import with_quantities
from hullfit.studies import rivals
from tests.stochastic.test_storage import assert_same

SAMPLE = hf.simulate(units=120, inputs=2, outputs=2, own_slack=0.1, shared_slack=0.25, seed=2)
DATA = SAMPLE.data


@pytest.fixture(scope="module")
def translog():
    return hf.TranslogFrontier(DATA).fit(progress=False)


@pytest.fixture(scope="module")
def primal():
    return hf.StochasticHull(DATA, form="primal").fit(progress=False)


def test_a_translog_with_normal_errors_is_least_squares():
    held = {"inefficiency_share": 0, "outlier_rate": 0, "scale_pattern": 0}
    fit = hf.TranslogFrontier(DATA, priors=held).fit(progress=False)
    assert fit.converged
    assert np.std(fit.table["distance"] - rivals.translog(rivals.signed_logs(DATA))) < 0.012


@pytest.mark.parametrize(("side", "power"), [("input", [1, 1, 0, 0]), ("output", [0, 0, -1, -1])])
def test_translog_efficiency_takes_a_noise_free_unit_to_the_frontier(translog, side, power):
    noise = translog.table.eval("distance - inefficiency").to_numpy()[:, None]
    moves = np.exp(-noise * DATA.signs) * translog.efficiency(side).to_numpy()[:, None] ** power
    targets = with_quantities(DATA, DATA.quantities * moves)
    np.testing.assert_allclose(translog.distance(targets), 0, atol=0.01)


@pytest.mark.parametrize("orientation", ["input", "output", "both"])
def test_a_translog_under_constant_returns_ignores_scale(orientation):
    pilot = hf.TranslogFrontier(DATA, rts="crs", orientation=orientation).pilot
    points = pilot.axes.points(DATA.quantities.to_numpy())
    np.testing.assert_allclose(pilot.distance(7 * points), pilot.distance(points), atol=1e-10)
    np.testing.assert_allclose(
        pilot.distance(pilot.axes.moved(points, pilot.distance(points))), 0, atol=1e-10
    )


@pytest.mark.parametrize(("name", "least"), [("translog", 0.85), ("primal", 0.75)])
def test_each_frontier_finds_the_inefficient_units_and_is_saved_whole(
    request, name, least, tmp_path
):
    fit = request.getfixturevalue(name)
    assert (fit.converged, fit.sampler) == (True, "fmala")
    assert fit.table["inefficiency"].corr(SAMPLE.truth["inefficiency"]) > least
    assert fit.efficiency("output").corr(fit.table["inefficiency"]) < -0.8
    fit.save(tmp_path / "fit.nc")
    assert_same(hf.load(tmp_path / "fit.nc"), fit)


def test_price_measures_of_a_translog_say_that_they_use_dea(translog):
    assert translog.cost_efficiency([1, 1]).columns.name == "DEA on noise-free units"


def intensities(model, weights):
    pilot, count = model.pilot, len(model.data)
    matrix = np.zeros((count, count))
    for unit, size in enumerate(pilot.sizes):
        gamma = np.append(1, weights)[:size]
        np.add.at(
            matrix[unit],
            pilot.peers[unit, :size],
            pilot.intensities[unit, :size] * gamma[:, None] / gamma.sum(),
        )
    return matrix


@pytest.mark.parametrize("rts", ["vrs", "crs"])
def test_the_primal_system_is_the_papers(rts, float64):
    model = hf.StochasticHull(DATA, rts=rts, form="primal")
    quantities, system = DATA.quantities.to_numpy(), model.terms.equations["system"]

    def published(weights):
        matrix = intensities(model, weights)
        assert (matrix >= 0).all()
        assert not matrix.diagonal().any()
        assert np.allclose(matrix.sum(axis=1), 1) == (rts == "vrs")
        residuals = DATA.signs * np.log(quantities / (matrix @ quantities))
        distance = (model.placement.shares * residuals).sum(axis=1)
        others = residuals[:, 1:] - residuals[:, :1]
        others -= np.polyval(np.polyfit(distance, others, 1), distance[:, None])
        sizes = np.sort(np.abs(np.linalg.eigvals(np.eye(len(matrix)) - matrix)))
        return (
            4 * np.log(sizes[int(rts == "vrs") :]).sum()
            - 119 / 2 * np.linalg.slogdet(others.T @ others)[1]
        )

    def ours(weights):
        return jax.jit(system.log_density)({"weights": weights}, None, model.placement.observed)

    first, second = stats.gamma(3).rvs((2, model.pilot.sizes.max() - 1), random_state=0) / 3
    assert ours(first) - ours(second) == pytest.approx(
        published(first) - published(second), abs=0.02
    )


def test_the_primal_form_reports_its_compression_and_scores_no_others(primal):
    chosen = primal.compression
    assert chosen["phi"].between(0.1, 0.9).all()
    assert min(chosen.nunique()) > 3
    assert "for replication" in repr(primal)
    with pytest.raises(ValueError, match="no frontier to measure others"):
        primal.distance(DATA)


WITH_ZERO = with_quantities(
    DATA, DATA.quantities.mask(DATA.quantities == DATA.quantities.iat[0, 0], 0)
)


@pytest.mark.parametrize(
    ("kind", "data", "options", "message"),
    [
        (hf.TranslogFrontier, DATA, {"rts": "nirs"}, "Choose from: vrs, crs"),
        (hf.TranslogFrontier, WITH_ZERO, {}, "'x1' of row 0 is 0.0.*needs positive"),
        (hf.TranslogFrontier, hf.simulate(units=16).data, {}, "takes from 17 to"),
        (hf.StochasticHull, WITH_ZERO, {"form": "primal"}, "primal form needs positive"),
        (hf.StochasticHull, DATA, {"form": "primal", "orientation": "input"}, "every variable"),
        (hf.StochasticHull, hf.simulate(units=501).data, {"form": "primal"}, "at most 500"),
    ],
)
def test_what_a_frontier_cannot_take_is_refused(kind, data, options, message):
    with pytest.raises(ValueError, match=message):
        kind(data, **options)
