"""Real data, with parts of the panels. The benchmarks fit those whole."""

import pytest

import hullfit as hf
from benchmarks.alterations import in_other_units, rank_correlation
from benchmarks.hull_stability import fitted


def first_units(data, count):
    return data.rows(data.index.get_level_values(0).factorize()[0] < count)


@pytest.mark.parametrize("name", ["schools", "electricity", "banks"])
def test_ranks_converge_and_depend_on_neither_seeds_nor_units(real, name):
    data = real.load(name)
    fits = [fitted(data), fitted(data, seed=1), fitted(in_other_units(data, seed=0))]
    assert all(fit.converged and fit.sampler == "fmala" for fit in fits)
    assert min(rank_correlation(fits[0], fit) for fit in fits[1:]) >= 0.97


def test_the_dairy_panel_converges(real):
    fit = fitted(first_units(real.load("dairy"), 60))
    assert (fit.converged, fit.sampler) == (True, "fmala")
    assert fit.table.index.names == ["farmid", "year"]
    assert fit.idata.observed_data["observation"][0] == "1307, 1998"


def test_determinants_converge_on_the_bank_panel_and_its_size_measures_are_set_aside(real):
    data = first_units(real.load("bank_panel", context=real.CONTEXTS["bank_panel"]), 60)
    fit = hf.StochasticHull(data, slacks=hf.NeuralSlacks(neurons=1)).fit(progress=False)
    assert (fit.converged, fit.sampler) == (True, "fmala")
    assert "all but fix TA, LA" in " ".join(repr(fit).split())
    assert fit.table["inefficiency"].mean() < 0.5
