import os
from concurrent.futures import BrokenExecutor

import pytest

import hullfit as hf
from hullfit.batch.processes import Processes
from hullfit.splitting import CORES

pytestmark = pytest.mark.skipif(CORES < 2, reason="there is one core")


def test_a_process_that_dies_fails_its_own_job_and_is_replaced():
    with Processes(2) as pool:
        dying, other = pool.submit(os._exit, 1), pool.submit(abs, -2)
        assert isinstance(dying.exception(), BrokenExecutor)
        assert (other.result(), pool.submit(abs, -3).result()) == (2, 3)


def test_processes_give_the_fits_that_threads_give(models, tmp_path):
    two = dict(list(models.items())[:2])
    found = [hf.fit_many(two, tmp_path / str(n), processes=n, progress=False) for n in (1, 2)]
    assert (found[1]["status"] == "finished").all()
    assert found[1]["mean_inefficiency"].equals(found[0]["mean_inefficiency"])
