import dataclasses

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import numpyro.distributions as dist
import pandas as pd
import pytest

import hullfit as hf
from benchmarks.alterations import with_quantities

SCHOOLS = hf.datasets.schools()


def test_the_default_fit_converges_with_fmala(schools_fit):
    summary = az.summary(schools_fit.idata, kind="diagnostics", round_to="none")
    assert (schools_fit.converged, schools_fit.sampler) == (True, "fmala")
    assert summary["r_hat"].max() == pytest.approx(schools_fit.run.rhat)
    assert summary["ess_bulk"].min() == pytest.approx(schools_fit.run.ess)
    assert schools_fit.idata.sample_stats["acceptance_rate"].mean() == pytest.approx(
        0.704, abs=0.05
    )


def test_the_table_is_labelled_and_ordered(schools_fit):
    table = schools_fit.table
    assert table.index.equals(SCHOOLS.index)
    assert (table["status"] == "optimal").all()
    assert table.eval("0 <= inefficiency_lower < inefficiency < inefficiency_upper").all()
    level = schools_fit.idata.posterior["mean_inefficiency"].median().item()
    assert table["inefficiency"].mean() == pytest.approx(level, rel=0.1)


def test_slacks_add_up_to_inefficiency(schools_fit):
    targets = SCHOOLS.quantities - SCHOOLS.signs * schools_fit.slacks
    logs = SCHOOLS.signs * np.log(SCHOOLS.quantities / targets)
    total = (schools_fit.value_shares * logs).sum(axis=1)
    np.testing.assert_allclose(total, schools_fit.table["inefficiency"], atol=0.02)
    bounds, percent = schools_fit.slacks_percent_interval, schools_fit.slacks_percent
    assert ((bounds["lower"] < percent) & (percent < bounds["upper"])).all(axis=None)
    np.testing.assert_allclose(percent, 100 * schools_fit.slacks / SCHOOLS.quantities)


@pytest.mark.parametrize(("side", "power"), [("input", [1, 0, 0, 0]), ("output", [0, -1, -1, -1])])
def test_farrell_efficiency_takes_a_noise_free_unit_to_the_frontier(schools_fit, side, power):
    table, efficiency = schools_fit.table, schools_fit.efficiency(side)
    noise = (table["distance"] - table["inefficiency"]).to_numpy()[:, None]
    moves = np.exp(-noise * SCHOOLS.signs) * efficiency.to_numpy()[:, None] ** power
    targets = with_quantities(SCHOOLS, SCHOOLS.quantities * moves)
    np.testing.assert_allclose(schools_fit.distance(targets), 0, atol=0.02)
    bounds = schools_fit.efficiency_interval(side)
    assert ((bounds["lower"] < efficiency) & (efficiency < bounds["upper"])).all()


def test_rank_intervals_hold_the_ranks_and_overlap(schools_fit):
    ranks = schools_fit.ranks
    assert sorted(ranks["rank"]) == list(range(1, 71))
    assert ranks["rank"].idxmin() == schools_fit.table["inefficiency"].idxmin()
    assert ranks.eval("1 <= rank_lower <= rank <= rank_upper <= 70").all()
    assert (ranks["rank_upper"] - ranks["rank_lower"]).median() > 10


def test_new_units_are_matched_by_name_and_scored_like_old_ones(schools_fit):
    some = hf.Data(SCHOOLS.frame[9::-3], ["teachers"], ["self_esteem", "maths", "reading"])
    pd.testing.assert_frame_equal(schools_fit.score(some), schools_fit.table[9::-3])
    worse = with_quantities(SCHOOLS, SCHOOLS.quantities * np.exp(0.3 * SCHOOLS.signs))
    np.testing.assert_allclose(schools_fit.distance(worse), schools_fit.table["distance"] + 0.3)
    with pytest.raises(ValueError, match="The outputs differ: maths against reading"):
        schools_fit.distance(hf.Data(SCHOOLS.frame, ["teachers"], ["maths"]))


def test_one_newton_step_agrees_with_exact_distances(schools_fit):
    exact = np.mean([schools_fit.distance(SCHOOLS, draw) for draw in range(0, 4000, 4)], axis=0)
    levels = schools_fit.draws["mean_inefficiency"][::4]
    exact += np.median(levels) - levels.mean()
    np.testing.assert_allclose(schools_fit.table["distance"], exact, atol=0.015)


def test_a_fit_cannot_be_changed(schools_fit):
    table, tree = schools_fit.table, schools_fit.idata
    table.loc[1, "distance"] = 99
    tree["posterior"]["extra"] = tree["posterior"]["spread"]
    assert schools_fit.table.loc[1, "distance"] != 99
    assert "extra" not in schools_fit.idata["posterior"]
    with pytest.raises(ValueError, match="read-only"):
        tree["posterior"]["spread"].to_numpy()[0, 0] = 99
    with pytest.raises(dataclasses.FrozenInstanceError):
        schools_fit.model = None


def test_the_summary_says_what_is_identified(schools_fit):
    for shown in (" ".join(repr(schools_fit).split()), schools_fit._repr_html_()):
        for phrase in ("at least", "Bayes factor", "90% interval", "prior variance resolved"):
            assert phrase in shown


def test_a_fit_that_stops_short_says_so():
    with pytest.warns(hf.ConvergenceWarning, match="did not converge.*Keep more draws"):
        fit = hf.StochasticHull(SCHOOLS).fit(draws=50, chains=2, progress=False)
    assert not fit.converged
    assert repr(fit).splitlines()[2] == "NOT CONVERGED"
    assert fit.idata.posterior["spread"].shape == (2, 50)


def test_arviz_compares_priors(schools_fit):
    narrow = hf.StochasticHull(SCHOOLS, priors={"spread": dist.LogNormal(-3.0, 0.05)})
    fits = {"narrow": narrow.fit(progress=False).idata, "default": schools_fit.idata}
    assert list(az.compare(fits).index) == ["default", "narrow"]
    assert list(az.loo(schools_fit.idata, pointwise=True).elpd_i["observation"]) == [*range(1, 71)]
    assert az.psense_summary(fits["narrow"], var_names=["spread"])["prior"].item() > 0.05


def test_arviz_groups_add_up_to_what_numpyro_computes(schools_fit, float64):
    from numpyro.infer.util import log_density

    draw = schools_fit.idata.isel(chain=2, draw=7)
    values = {name: draw.posterior[name].to_numpy() for name in draw.log_prior}
    expected, _ = log_density(schools_fit.model.numpyro_model, (), {}, values)
    total = draw.log_likelihood["pilot_distance"].sum() + sum(draw.log_prior.values())
    assert total.item() == pytest.approx(expected)
    assert list(draw.posterior["quantity"]) == list(SCHOOLS.quantities)


@pytest.mark.parametrize("plot", ["plot_trace", "plot_dist", "plot_forest", "plot_rank"])
def test_arviz_plots_draw(schools_fit, plot):
    getattr(az, plot)(schools_fit.idata, var_names=["mean_inefficiency", "mean_slack"])
    assert any(axes.has_data() for axes in plt.gcf().axes)
    plt.close("all")
