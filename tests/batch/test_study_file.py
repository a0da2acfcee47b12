import io

import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest
from typer.testing import CliRunner

import hullfit as hf
from hullfit.cli import app

STUDY = """
[data]
file = "farms.csv"
inputs = ["x1"]
outputs = ["y1"]

[model]
by = "country"
frontier = "translog"
orientation = "output"

[priors]
outlier_rate = ["Beta(1, 30)", "Beta(1, 10)"]
"""
SLURM = """
[slurm]
workers = 8
cores = 6
memory = "16GiB"
walltime = "02:30:00"
gpu = "a100"
queue = "gpus"
account = "energy"
prologue = ["module load cuda"]
directives = ["--qos=long"]
"""


@pytest.fixture
def farms():
    frame = hf.simulate(units=92, inputs=1, outputs=1).data.frame
    return frame.assign(country=np.repeat(["Spain", "=Peru/Chile", "Malta"], [45, 45, 2]))


@pytest.fixture
def batch(farms, tmp_path):
    farms.to_csv(tmp_path / "farms.csv", index=False)

    def run(text, *arguments):
        (tmp_path / "study.toml").write_text(text, "utf-8")
        return CliRunner().invoke(app, ["batch", str(tmp_path / "study.toml"), *arguments])

    return run


def test_a_grid_crosses_groups_options_and_priors(farms):
    data = hf.Data(farms, "x1", "y1", context="country")
    priors = {"spread": [dist.Gamma(2.0, 8.0), 0.1], "outlier_rate": 0}
    models = hf.model_grid(data, "country", rts=["vrs", "crs"], orientation="input", priors=priors)
    assert len(models) == 12
    model = models["country=Spain, rts=crs, spread=0.1"]
    pd.testing.assert_frame_equal(model.data.frame, farms[:45].drop(columns="country"))
    assert (model.rts, model.orientation) == ("crs", "input")
    assert model.swapped_priors == {"spread": 0.1, "outlier_rate": 0}
    assert "there are 2" in str(models["country=Malta, rts=vrs, spread=Gamma(2, 8)"])
    with pytest.raises(ValueError, match="Unknown rts 'csr'"):
        hf.model_grid(data, "country", rts="csr")


def test_a_panel_can_be_split_by_period():
    data = hf.simulate_determinants(np.zeros((5, 1)), units=20, periods=3).data
    models = hf.model_grid(data, by="period")
    assert {name: len(x.data) for name, x in models.items()} == {
        f"period={k}": 20 for k in range(3)
    }


def test_the_command_logs_each_fit_and_fails_if_one_did(batch, farms, tmp_path):
    result = batch(STUDY, "--out", "-")
    summary = pd.read_csv(io.StringIO(result.stdout), index_col="name")
    assert result.exit_code == 3
    assert summary["status"].value_counts().to_dict() == {"finished": 4, "failed": 2}
    assert "6 of 6" in result.stderr
    fit = hf.load(tmp_path / "study" / "country=Spain, outlier_rate=Beta(1, 10).nc")
    assert "Beta(1, 10)" in repr(fit.model)

    farms[:-2].to_csv(tmp_path / "farms.csv", index=False)
    result = batch(STUDY)
    assert (result.exit_code, result.stdout.strip()) == (0, "4 finished; 4 were done before")


def test_the_job_script_asks_for_what_the_study_says(batch):
    lines = batch(STUDY + SLURM, "--job-script").stdout.splitlines()
    asked = ["-p gpus", "-A energy", "--cpus-per-task=6", "--mem=16G", "-t 02:30:00"]
    for option in [*asked, "--gres=gpu:a100:1", "--qos=long"]:
        assert f"#SBATCH {option}" in lines
    (worker,) = (k for k, line in enumerate(lines) if "dask_worker" in line)
    assert lines.index("module load cuda") < worker
    assert "--nthreads 64" in lines[worker]
    assert "gres" not in batch(STUDY + SLURM.replace('"a100"', "false"), "--job-script").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[model]", "[modle]", "'modle'. Choose from: directory, data, model"),
        ("frontier =", "frontiers =", "key of [model] 'frontiers'"),
        ('inputs = ["x1"]', "", "[data] needs the key inputs"),
        ('"country"', "country", "not valid TOML"),
        ("Beta(1, 30)", "__import__('os').getcwd()", "Cannot read the prior"),
        ("Beta(1, 30)", "Beta(-1, 30)", "Cannot read the prior"),
        ("farms.csv", "frams.csv", "frams.csv"),
        ('"gpus"', '"gpus\\necho"', "must be one line"),
        ("workers = 8", "", "[slurm] needs the key workers"),
    ],
)
def test_mistakes_in_a_study_are_named(batch, tmp_path, old, new, message):
    result = batch((STUDY + SLURM).replace(old, new))
    assert result.exit_code == 2
    assert message in result.stderr
    assert not (tmp_path / "study").exists()
