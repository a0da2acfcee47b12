import logging

import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
import xarray as xr

import hullfit as hf
from hullfit.batch.many import seed_of


def fit_many(models, directory, **options):
    return hf.fit_many(models, directory, progress=False, **options)


def posterior(path):
    return hf.load(path).idata["posterior"]


def some(models, *numbers):
    return {f"sample {k}": models[f"sample {k}"] for k in numbers}


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


class BrokenPrior(dist.HalfNormal):
    def log_prob(self, value):
        raise ArithmeticError("no density")


def test_each_fit_is_the_one_that_its_name_seeds(models, tmp_path):
    summary = fit_many(some(models, 1, 0), tmp_path / "new" / "folder", seed=3)
    assert list(summary.index) == ["sample 1", "sample 0"]
    assert (summary["status"] == "finished").all()
    assert listing(tmp_path / "new" / "folder") == ["sample 0.nc", "sample 1.nc"]
    assert "pilot" not in vars(models["sample 1"])
    alone = models["sample 0"].variant().fit(seed_of("sample 0", 3), progress=False)
    saved = hf.load(summary.loc["sample 0", "file"])
    pd.testing.assert_frame_equal(saved.table, alone.table, check_exact=True)
    assert summary.loc["sample 0", "mean_inefficiency"] == alone.draws["mean_inefficiency"].mean()


def test_a_rerun_refits_only_what_changed_or_is_damaged(models, tmp_path):
    first = fit_many(some(models, 0, 1, 2, 3), tmp_path)
    again = fit_many(some(models, 0, 1, 2, 3), tmp_path)
    pd.testing.assert_frame_equal(again, first.assign(skipped=True))

    changed, data = some(models, 0, 1, 2, 3), models["sample 1"].data
    nudged = data.quantities.to_numpy() * (1 + 1e-9 * np.eye(len(data), 2))
    changed["sample 1"] = models["sample 1"].variant(data.with_quantities(nudged))
    changed["sample 2"] = models["sample 2"].variant(priors={"outlier_rate": dist.Beta(1, 31)})
    damaged = tmp_path / "sample 3.nc"
    damaged.write_bytes(damaged.read_bytes()[:-1000])
    assert fit_many(changed, tmp_path)["skipped"].tolist() == [True, False, False, False]
    assert "Beta(1, 31)" in repr(hf.load(tmp_path / "sample 2.nc").model)
    assert not fit_many(some(models, 0), tmp_path, draws=900)["skipped"].any()


def test_failures_are_recorded_and_stop_nothing(models, tmp_path, caplog):
    fit_many(some(models, 0), tmp_path)
    broken = {"sample 0": models["sample 0"].variant(priors={"spread": BrokenPrior()})}
    with caplog.at_level(logging.INFO, "hullfit"):
        summary = fit_many(broken | some(models, 1), tmp_path)
    assert summary["status"].tolist() == ["failed", "finished"]
    assert summary.loc["sample 0", "cause"] == "ArithmeticError: no density"
    assert summary.loc["sample 0", ["mean_inefficiency", "file"]].isna().all()
    assert "no density" in (tmp_path / "sample 0.failed").read_text()
    assert "no density" in caplog.text
    assert listing(tmp_path) == ["sample 0.failed", "sample 0.nc.old", "sample 1.nc"]
    fit_many(some(models, 0), tmp_path)
    assert listing(tmp_path) == ["sample 0.nc", "sample 0.nc.old", "sample 1.nc"]


def test_chains_that_disagree_give_no_number(models, tmp_path):
    for _ in range(2):
        row = fit_many(some(models, 0), tmp_path, draws=10).iloc[0]
        assert row["status"] == "not converged"
        assert "Keep more draws" in row["cause"]
        assert np.isnan(row["mean_inefficiency"])


def test_no_name_leaves_the_directory_or_overwrites_another_file(models, tmp_path):
    names = [
        "../up",
        str(tmp_path / "absolute"),
        "..",
        "a\\b\0",
        "é" * 300,
        ("Spain", 2020),
        "mine",
    ]
    folder = tmp_path / "fits"
    folder.mkdir()
    (folder / "mine.nc").write_text("a user's own")
    summary = fit_many(dict.fromkeys(names, models["sample 0"]), folder, draws=10)
    assert list(summary.index) == names
    assert listing(tmp_path) == ["fits"]
    assert sorted(summary["file"]) == sorted(map(str, folder.glob("*.nc")))
    assert len({hf.load(file).run.seed for file in summary["file"]}) == len(names)
    assert (folder / "mine.nc.old").read_text() == "a user's own"


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["Spain", "spain"], {}, "would share a file"),
        ([""], {}, "is empty"),
        (["a"], {"drwas": 5}, "'drwas'. Choose from: sampler"),
        (["a"], {"chains": 0}, "chains must be"),
        (["a"], {"lanes": 0}, "lanes must be"),
        (["a"], {"client": "localhost"}, "Dask Client"),
    ],
)
def test_bad_requests_are_refused_before_any_work(models, tmp_path, names, options, message):
    with pytest.raises(ValueError, match=message):
        fit_many(dict.fromkeys(names, models["sample 0"]), tmp_path / "fits", **options)
    assert listing(tmp_path) == []


def test_a_vectorised_posterior_does_not_depend_on_its_companions(tmp_path):
    samples = {k: hf.simulate(units=40 + 5 * k, inputs=2, outputs=1, seed=k) for k in range(4)}
    hulls = {k: hf.StochasticHull(sample.data) for k, sample in samples.items()}
    fit_many(hulls, tmp_path / "all", lanes=3)
    fit_many({2: hulls[2]}, tmp_path / "alone", lanes=3)
    xr.testing.assert_equal(posterior(tmp_path / "all/2.nc"), posterior(tmp_path / "alone/2.nc"))
    for k, sample in samples.items():
        fit = hf.load(tmp_path / f"all/{k}.nc")
        assert fit.converged
        assert fit.table["distance"].corr(sample.truth["distance"]) > 0.85


def test_pausing_for_checkpoints_changes_nothing(models, tmp_path, monkeypatch):
    kept, keep = [], hf.batch.folder.Folder.keep_checkpoint
    fit_many(some(models, 0), tmp_path / "whole", draws=200)

    def keep_then_die(folder, name, content):
        keep(folder, name, content)
        kept.append(len(content))
        if len(kept) == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(hf.batch.folder.Folder, "keep_checkpoint", keep_then_die)
    with pytest.raises(KeyboardInterrupt):
        fit_many(some(models, 0), tmp_path / "cut", draws=200, checkpoint_seconds=0)
    assert listing(tmp_path / "cut") == ["sample 0.checkpoint"]
    fit_many(some(models, 0), tmp_path / "cut", draws=200, checkpoint_seconds=0.02)
    assert kept[5] > kept[4]
    assert listing(tmp_path / "cut") == ["sample 0.nc"]
    xr.testing.assert_equal(*(posterior(tmp_path / x / "sample 0.nc") for x in ("whole", "cut")))
