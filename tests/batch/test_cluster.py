"""Batches on real worker processes, and what killing one of them or the driver does."""

import os
import pickle
import signal
import subprocess
import sys

import pytest
import xarray as xr
from distributed import Client, LocalCluster

import hullfit as hf
from hullfit.batch.folder import Folder

DRIVER = """
import os, pickle, signal, sys, pathlib, hullfit as hf
from distributed import Client

write, folder = pathlib.Path.write_bytes, pathlib.Path(sys.argv[2])

def die_in_the_third_write(path, content):
    if len(list(folder.glob("*.nc"))) == 2:
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    write(path, content)

pathlib.Path.write_bytes = die_in_the_third_write
hf.fit_many(pickle.load(sys.stdin.buffer), folder, Client(sys.argv[1]), progress=False)
"""


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_a_driver_killed_in_the_middle_of_a_write_loses_nothing(models, client, tmp_path):
    command = [sys.executable, "-c", DRIVER, client.scheduler.address, tmp_path]
    assert subprocess.run(command, input=pickle.dumps(models)).returncode == -signal.SIGKILL
    assert [hf.load(path).converged for path in tmp_path.rglob("*.nc")] == [True, True]
    assert len(list(tmp_path.rglob("partial"))) == 1

    summary = hf.fit_many(models, tmp_path, client, progress=False)
    assert summary["skipped"].sum() == 2
    assert (summary["status"] == "finished").all()
    assert sorted(map(str, tmp_path.rglob("*"))) == sorted(summary["file"])


def test_a_killed_workers_fits_are_done_by_another(models, client, tmp_path, monkeypatch):
    victims, keep = list(client.run(os.getpid).values())[:1], Folder.keep_fit

    def keep_then_kill(folder, name, content):
        keep(folder, name, content)
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)

    monkeypatch.setattr(Folder, "keep_fit", keep_then_kill)
    there = hf.fit_many(models, tmp_path / "there", client, progress=False)
    assert not victims
    assert (there["status"] == "finished").all()
    assert sorted(map(str, (tmp_path / "there").iterdir())) == sorted(there["file"])

    here = hf.fit_many(models, tmp_path / "here", progress=False)
    for files in zip(here["file"], there["file"], strict=True):
        xr.testing.assert_allclose(*(hf.load(x).idata["posterior"].dataset for x in files))
