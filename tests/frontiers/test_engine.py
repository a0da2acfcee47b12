import numpy as np
import pytest
from numpy.testing import assert_allclose

import hullfit as hf
from benchmarks import highs_baseline
from benchmarks.awkward_data import awkward
from benchmarks.frontier_speed import cobb_douglas
from hullfit.frontiers.engine import fallback, simplex, solver
from hullfit.frontiers.engine.programmes import Status

DATA = awkward("plain", 2, units=12)


def every_status():
    directions = DATA.quantities.to_numpy() * (np.arange(12) > 0)[:, None]
    result = hf.directional(DATA, directions, "input", super_efficiency=True)
    return result.table.join(result.slacks.sum(axis=1, skipna=False).rename("slack"))


def test_the_fallback_alone_gives_the_same_certified_answers(monkeypatch):
    expected = every_status()
    monkeypatch.setattr(simplex, "_MOST_PIVOTS_PER_ROW", -1)
    found = every_status()
    assert set(expected["status"]) == {"optimal", "infeasible", "unbounded"}
    assert list(found["status"]) == list(expected["status"])
    assert_allclose(found[["distance", "slack"]], expected[["distance", "slack"]], atol=1e-8)


def with_point(claim, **changes):
    return claim._replace(point=claim.point._replace(**changes))


FORGERIES = {
    "an overstated gain": lambda c: with_point(c, extras=c.point.extras * 1.000001),
    "an understated gain": lambda c: with_point(c, extras=c.point.extras * 0.999999),
    "a gain hidden in huge opposite moves": lambda c: with_point(
        c, extras=c.point.extras * 1.001 + 1e9
    ),
    "other peers": lambda c: with_point(c, peers=(c.point.peers + 1) % 12),
    "other duals": lambda c: c._replace(duals=c.duals * np.array([[1], [1], [1.01], [1], [1]])),
    "a false infeasibility": lambda c: c._replace(status=0 * c.status + Status.INFEASIBLE),
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_a_wrong_answer_from_any_solver_never_becomes_a_number(monkeypatch, forge):
    honest = hf.dea(DATA)
    affected = (honest.table["score"] < 1) & (honest.shadow_prices["y1"] > 0)
    for module, name in ((solver, "read_claim"), (fallback, "claim_by_cvxpy")):
        claim = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *arguments, claim=claim: forge(claim(*arguments)))
    result = hf.dea(DATA)
    assert affected.any()
    assert set(result.table["status"][affected]) == {"failed"}
    assert result.table["score"][affected].isna().all()
    assert "failed, as no solver's answer passed" in repr(result)


def test_a_search_that_stops_early_is_not_certified(monkeypatch):
    expected = hf.dea(DATA).table["score"]
    monkeypatch.setattr(simplex, "_GAIN_TOLERANCE", 1e14)
    assert_allclose(hf.dea(DATA).table["score"], expected, rtol=1e-8)


@pytest.mark.parametrize("kind", ["near duplicates", "wild cells"])
@pytest.mark.parametrize("rts", ["crs", "vrs"])
def test_ill_conditioned_data_get_scores_and_targets(kind, rts, backend):
    for seed in range(3):
        result = hf.dea(awkward(kind, seed, units=80), rts=rts)
        assert result.table["score"].between(0, 1).all()
        assert result.targets.notna().all(axis=None)


def test_a_large_job_on_its_default_path_matches_the_baselines():
    data, some = cobb_douglas(5000, 3, 2), np.arange(0, 5000, 40)
    sample = (data.inputs.to_numpy(), data.outputs.to_numpy(), some)
    pairs = [
        (hf.dea(data, super_efficiency=True).table["score"], highs_baseline.scores(*sample, True)),
        (hf.dea(data, rts="fdh").table["score"], highs_baseline.free_disposal(*sample)),
        (hf.slack_based(data).table["efficiency"], highs_baseline.tone(*sample)),
    ]
    for found, expected in pairs:
        assert_allclose(found.iloc[some], expected, rtol=1e-6)


def test_only_long_jobs_show_progress(monkeypatch, capsys):
    hf.dea(DATA)
    assert not capsys.readouterr().err
    monkeypatch.setattr("hullfit.progress._PATIENCE_SECONDS", 0)
    hf.dea(DATA, progress=False)
    assert not capsys.readouterr().err
    hf.dea(DATA)
    assert "Scores" in capsys.readouterr().err


def test_a_singular_basis_does_not_pass():
    scores = hf.dea(awkward("sizes", 125), "output", super_efficiency=True).table["score"]
    assert not (scores[hf.dea(awkward("sizes", 125), "output").table["score"] == 1] > 1).any()
