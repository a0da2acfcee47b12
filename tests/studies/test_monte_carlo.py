import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import hullfit as hf
from hullfit.data.technologies import TECHNOLOGIES
from hullfit.studies import rivals
from hullfit.studies.designs import checked_designs

LOGS = rivals.signed_logs(hf.simulate(units=40, inputs=2, outputs=1).data)


@pytest.mark.parametrize("name", TECHNOLOGIES)
def test_every_technology_is_convex_and_monotone(name):
    sample = hf.simulate(name, units=2000, own_slack=0, noise=0, seed=1)
    inputs, outputs = sample.data.inputs.to_numpy(), sample.data.outputs.to_numpy()
    assert sample.truth["distance"].abs().max() < 1e-9
    margin = sample.technology.margin
    assert margin((inputs + inputs[::-1]) / 2, (outputs + outputs[::-1]) / 2).min() > -1e-9
    assert margin(inputs * [1, 1.1, 1], outputs).min() > -1e-9
    assert margin(inputs, outputs * [0.9, 1]).min() > -1e-9


def test_stoned_matches_the_programme_with_all_its_constraints():
    distance, shares = cp.Variable(40), cp.Variable((40, 3), nonneg=True)
    planes = [(LOGS - LOGS[i]) @ shares[i] >= distance - distance[i] for i in range(40)]
    cp.Problem(cp.Minimize(cp.sum_squares(distance)), [*planes, shares.sum(axis=1) == 1]).solve()
    np.testing.assert_allclose(rivals.stoned(LOGS), distance.value, atol=1e-3)


def test_dea_in_logs_matches_a_linear_programme():
    rows, total = np.column_stack([np.ones(3), LOGS.T]), [np.append(0, np.ones(40))]
    expected = [-linprog(-np.eye(41)[0], rows, unit, total, [1]).fun for unit in LOGS]
    np.testing.assert_allclose(rivals.dea(LOGS), expected, atol=1e-7)


def test_the_method_of_moments_recovers_a_half_normal():
    rng = np.random.default_rng(0)
    slack = 0.3 * np.abs(rng.normal(size=50_000))
    found = rivals.by_moments(slack + 0.1 * rng.normal(size=50_000) + 7)
    np.testing.assert_allclose(np.polyfit(found, slack, 1), [1, 0], atol=0.02)


def test_a_study_tabulates_the_errors_of_its_fits_and_resumes(tmp_path):
    designs = pd.DataFrame({"technology": ["ces", "kinked"], "shared_slack": 0.3, "own_slack": 0.1})
    study = hf.monte_carlo(designs, 2, directory=tmp_path, progress=False)
    design, errors = checked_designs(designs)[0], []
    for replication in range(2):
        fit = hf.load(tmp_path / f"hull_{design.name(replication)}.nc")
        errors.append(fit.table["inefficiency"] - design.sample(replication, 0).truth.inefficiency)
    errors, row = np.concatenate(errors), study.table.loc[(*design, "hull")]
    expected = [errors.mean(), errors.std(), np.sqrt(np.mean(errors**2)), 2]
    np.testing.assert_allclose(row[["bias", "sd", "rmse", "replications"]], expected)
    assert 0.7 < row["coverage"] <= 1
    assert (study.error_ratios < 1).all(axis=None)
    correlations = study.runs.groupby("estimator")["correlation"].mean()
    assert correlations["true frontier"] > correlations["hull"] > correlations["dea"]
    assert "geometric mean" in repr(study)

    written = [path.stat().st_mtime_ns for path in tmp_path.iterdir()]
    again = hf.monte_carlo(designs, 2, directory=tmp_path, progress=False)
    pd.testing.assert_frame_equal(again.runs, study.runs)
    assert written == [path.stat().st_mtime_ns for path in tmp_path.iterdir()]


def test_estimators_out_of_their_reach_give_no_number():
    designs = hf.monte_carlo_designs("table 7").query("units == 800 and inputs == 1")
    study = hf.monte_carlo(designs, 1, ["stoned", "primal", "translog"], progress=False)
    assert study.table["replications"].tolist() == [0, 0, 1, 1] * 2
    assert "stoned: 2 too large" in repr(study)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["table 8"], "Choose from: technologies, table 6, table 7"),
        ([pd.DataFrame({"n": [50]})], "'n'. Choose from: technology, units"),
        ([pd.DataFrame({"technology": ["paper", "leontief"]})], "Unknown technology 'leontief'"),
        (["table 6", 0], "replications must be"),
        (["table 6", 1, ["sfa"]], "Choose from: hull, primal, translog, dea, stoned"),
    ],
)
def test_bad_studies_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        hf.monte_carlo(*arguments)
