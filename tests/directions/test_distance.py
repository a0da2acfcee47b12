import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hullfit as hf
from benchmarks.direction_quality import direct_risk, grid_minimum

SCHOOLS = hf.datasets.schools()
CONTEXT = ["education", "parental_visits"]
PAPER = hf.Data(SCHOOLS.frame.drop([44, 59]), "teachers", SCHOOLS.columns.outputs, context=CONTEXT)
BACKSOLVED = [[21.02, 20.58], [22.98, 17.83]]


def table_three(direction):
    distance = hf.directional(PAPER, direction, normalize=True).table["distance"]
    groups = distance.loc[:49], distance.loc[50:]
    return [distance.mean(), *(x for group in groups for x in (group.mean(), group.sem()))]


def test_table_three():
    assert_allclose(
        table_three("individual"), [20.9507, 17.0682, 2.2046, 30.2687, 3.6993], atol=1e-4
    )
    local = table_three(hf.Local(bandwidths=BACKSOLVED))
    assert_allclose(local, [22.0725, 18.1488, 2.3952, 31.4894, 3.8283], atol=1e-4)
    assert table_three("egalitarian")[0] == pytest.approx(22.0785, abs=1e-4)
    assert table_three("local")[0] == pytest.approx(22.0725, abs=0.02)


def test_the_papers_quality_of_fit():
    quality = hf.Local(bandwidths=BACKSOLVED).fit(PAPER).quality
    assert_allclose(quality["r_squared"], [0.36, 0.23], atol=0.005)
    assert_allclose(quality["quality_of_fit"], [0.0012, 0.0032], atol=5e-5)


def test_each_school_matches_the_reference(real):
    reference = pd.read_csv(real.FOLDER / "reference" / "daraio_simar_schools.csv")
    local = hf.Local(bandwidths=BACKSOLVED)
    table = hf.compare_directions(PAPER, normalize=True, local=local)["distance"]
    expected = reference[["ddf_individual", "ddf_local_backsolved", "ddf_egalitarian"]]
    assert_allclose(table, expected, atol=1e-6)
    assert_allclose(local.fit(PAPER).fitted, reference.filter(regex="theta._local_back"), atol=1e-8)


def test_all_seventy_schools_work_with_much_the_same_mixes():
    result = hf.directional(SCHOOLS, hf.Local(context=CONTEXT))
    assert set(result.table["status"]) == {"optimal"}
    contexts, fit = SCHOOLS.context[CONTEXT].to_numpy(), result.regression
    for name, angles in fit.angles.items():
        risk = direct_risk(contexts, angles.to_numpy(), fit.bandwidths.loc[name])
        assert risk <= grid_minimum(contexts, angles.to_numpy())
    without = hf.Local().fit(PAPER)
    # School 59 would have a neighbour only at an education bandwidth above 53.
    assert (result.regression.bandwidths < 25).all(axis=None)
    assert ((result.regression.fitted - without.fitted).std() < 0.02).all()


@pytest.mark.parametrize("rts", ["vrs", "fdh"])
@pytest.mark.parametrize("orientation", ["input", "output", "both"])
def test_gaps_lead_to_the_frontier_and_narrow_bandwidths_are_individual(orientation, rts):
    data = hf.simulate_mixes(1, units=60).data
    result = hf.directional(data, hf.Local(context=["w1", "x1"]), orientation, rts)
    reached = hf.Data(
        data.quantities - data.signs * result.gaps * (1 - 1e-12), ["x1", "x2"], ["y1", "y2"]
    )
    again = hf.directional(reached, result.directions, rts=rts, reference=data)
    assert_allclose(again.table["distance"], 0, atol=1e-9)
    assert ((result.directions > 0).any() == data.moving(orientation)).all()
    assert_allclose((result.gaps_percent * data.quantities / 100).fillna(result.gaps), result.gaps)

    narrow = hf.Local(bandwidths=[1e-9, 1e-9])
    table = hf.compare_directions(data, orientation, rts, local=narrow)
    assert_allclose(table["distance", "local"], table["distance", "individual"], atol=1e-9)


def test_held_components_stay_and_the_rest_form_the_mix():
    result = hf.directional(PAPER, hf.Local(hold={"maths": 2.5, "teachers": 0}), "both")
    assert_allclose(result.directions[["teachers", "maths"]], [[0, 2.5]] * 68)
    assert list(result.regression.bandwidths.index) == ["reading"]
    rest = ["reading", "self_esteem"]
    assert_allclose(*(np.linalg.norm(x[rest], axis=1) for x in (result.directions, PAPER.frame)))


@pytest.mark.parametrize("choice", [hf.Local, hf.Egalitarian])
def test_a_swamped_angle_is_reported_and_scaling_frees_it_from_units(choice):
    changed = hf.Data(PAPER.frame * [1, 1, 1, 1e-4, 1, 1], **vars(PAPER.columns))
    assert "angle of maths is swamped" in repr(hf.directional(changed, choice()))
    assert "swamped" not in repr(hf.directional(PAPER, choice()))
    scaled = [hf.directional(data, choice(scaled=True)) for data in (PAPER, changed)]
    assert_allclose(*(result.table["distance"] for result in scaled), atol=1e-8)
    assert "swamped" not in repr(scaled[1])


def test_a_lone_moving_variable_has_no_mix():
    result = hf.directional(PAPER, "local", "input")
    assert_allclose(result.table["distance"], 1 - hf.dea(PAPER).table["score"], atol=1e-12)
    assert "no mix" in repr(result.regression)
