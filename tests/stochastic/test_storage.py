from pathlib import Path

import arviz as az
import numpyro.distributions as dist
import pandas as pd
import pytest
import xarray as xr

import hullfit as hf

PARTS = ("table", "ranks", "slacks", "slacks_percent_interval", "value_shares")


def assert_same(first, second):
    for part in PARTS:
        pd.testing.assert_frame_equal(getattr(first, part), getattr(second, part), check_exact=True)
    pd.testing.assert_frame_equal(first.model.data.frame, second.model.data.frame)
    pd.testing.assert_series_equal(first.efficiency("input"), second.efficiency("input"))
    xr.testing.assert_equal(first.idata, second.idata)
    assert (first.run, first.model.specification) == (second.run, second.model.specification)
    assert repr(first) == repr(second)


@pytest.fixture
def path(schools_fit, tmp_path):
    schools_fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def test_a_fit_comes_back_whole_and_can_be_saved_over_itself(schools_fit, path):
    hf.load(path).save(path)
    loaded = hf.load(str(path))
    assert_same(loaded, schools_fit)
    pd.testing.assert_frame_equal(loaded.score(loaded.model.data), schools_fit.table)
    assert {"hullfit", "jax", "numpyro"} <= set(loaded.run.versions)
    assert [file.name for file in path.parent.iterdir()] == ["fit.nc"]


def test_arviz_opens_the_file_itself(schools_fit, path):
    assert az.loo(az.from_netcdf(path)).elpd == az.loo(schools_fit.idata).elpd


def test_a_file_of_format_one_opens_and_can_be_saved_again(tmp_path):
    hf.load(Path(__file__).with_name("format_1.nc")).save(tmp_path / "again.nc")
    fit = hf.load(tmp_path / "again.nc")
    expected = pd.read_csv(Path(__file__).with_name("format_1.csv"), index_col=["farm", "year"])
    pd.testing.assert_frame_equal(fit.table, expected)
    pd.testing.assert_series_equal(fit.distance(fit.model.data), expected["distance"])
    assert "Gamma(2, 10)" in repr(fit.model)


def test_a_file_of_format_two_opens():
    fit = hf.load(Path(__file__).with_name("format_2.nc"))
    expected = pd.read_csv(Path(__file__).with_name("format_2.csv"), index_col=["unit", "period"])
    found = fit.table.assign(
        distance=fit.distance(fit.model.data),
        effect=fit.unit_effects["mean", "overall", "w1"],
        last_draw=fit.distance(fit.model.data, draw=39),
    )
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("name", ["format_2_panel", "format_3"])
def test_a_saved_panel_keeps_its_numbers_when_opened_and_saved_again(name, tmp_path):
    hf.load(Path(__file__).with_name(f"{name}.nc")).save(tmp_path / "again.nc")
    fit = hf.load(tmp_path / "again.nc")
    expected = pd.read_csv(Path(__file__).with_name(f"{name}.csv"), index_col=["unit", "period"])
    actual = fit.score(fit.model.data).assign(
        efficiency=fit.efficiency("output"),
        slack=fit.slacks["x1"],
        last_draw=fit.distance(fit.model.data, draw=39),
    )
    pd.testing.assert_frame_equal(actual, expected)
    assert "Technical change" in repr(fit)


def test_a_failed_write_leaves_the_old_file(schools_fit, path, monkeypatch):
    before = path.read_bytes()

    def fail_halfway(_, target, **options):
        target.write_bytes(b"half")
        raise OSError("No space left on device")

    monkeypatch.setattr(xr.DataTree, "to_netcdf", fail_halfway)
    with pytest.raises(OSError, match="No space"):
        schools_fit.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_other_files_are_refused_by_cause(path):
    tree = xr.load_datatree(path)
    tree.attrs["hullfit_format"] = 99
    tree.to_netcdf(path)
    with pytest.raises(ValueError, match=r"format 99.*Upgrade hullfit"):
        hf.load(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ValueError, match="not a saved fit, or is damaged"):
        hf.load(path)
    xr.Dataset({"x": 1}).to_netcdf(path)
    with pytest.raises(ValueError, match=r"not one that Fit\.save wrote"):
        hf.load(path)


class OwnPrior(dist.HalfNormal):
    pass


def test_own_prior_classes_fixed_values_and_locations_survive(tmp_path):
    model = hf.StochasticHull(
        hf.datasets.schools(),
        slacks=hf.TruncatedNormalSlacks(estimate_location=True),
        priors={"spread": OwnPrior(0.5), "own_share": 0},
    )
    fit = model.fit(progress=False)
    fit.save(tmp_path / "fit.nc")
    loaded = hf.load(tmp_path / "fit.nc")
    assert fit.converged
    assert "slack_location" in fit.idata.posterior
    assert_same(loaded, fit)
    with pytest.raises(ValueError, match=r"OwnPrior.*build a new model"):
        loaded.model.fit()
