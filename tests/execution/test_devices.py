"""The programs that an accelerator runs, against those of the CPU.

Without a GPU they run on the CPU in its place, which checks their logic and not the hardware.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest

import hullfit as hf
from hullfit.execution import device, lanes
from hullfit.execution.program import Program


@pytest.fixture(params=["imitated", pytest.param("real", marks=pytest.mark.gpu)])
def on_both(request, monkeypatch):
    def run(job):
        with jax.default_device("cpu"):
            plain = job()
        if request.param == "imitated":
            monkeypatch.setattr(device, "memory", lambda: 2**32)
        return plain, job()

    return run


def test_a_fit_agrees_within_monte_carlo_error(on_both):
    data = hf.datasets.schools()
    plain, other = on_both(lambda: hf.StochasticHull(data).fit(progress=False))
    assert other.converged
    assert other.draws["spread"].dtype == other.model.pilot.pieces.levels.dtype == np.float64
    assert (plain.table["distance"] - other.table["distance"]).std() < 0.015
    levels = [fit.draws["mean_inefficiency"] for fit in (plain, other)]
    assert abs(levels[0].mean() - levels[1].mean()) < 0.25 * levels[0].std()


def test_dea_agrees(on_both):
    data = hf.simulate(units=3200, seed=1).data
    plain, other = on_both(lambda: hf.dea(data, progress=False).table["score"])
    np.testing.assert_allclose(other, plain, atol=1e-8)


def test_local_directions_agree(on_both):
    data = hf.datasets.schools()
    plain, other = on_both(lambda: hf.directional(data, "local", progress=False).table["distance"])
    np.testing.assert_allclose(other, plain, rtol=1e-3, atol=1e-6)


def test_threads_in_lanes_share_one_call_and_get_their_own_results():
    calls, ready = [], threading.Barrier(3)

    def scaled(_, factor, value):
        jax.debug.callback(lambda: calls.append(1))
        return factor * value

    program = Program(scaled, {})

    def job(factor):
        with lanes.joined(3):
            ready.wait()
            return program(None, np.float64(factor), np.arange(5.0))

    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_array_equal(list(pool.map(job, range(3))), np.outer(range(3), range(5)))
    assert len(calls) == 1
