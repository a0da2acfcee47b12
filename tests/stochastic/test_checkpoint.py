import pytest
import xarray as xr

import hullfit as hf
from hullfit.inference import chains
from hullfit.stochastic import checkpoint, frontiers


def test_an_interrupted_fit_resumes_to_the_same_draws(schools_fit, tmp_path, monkeypatch):
    path, steps, run = tmp_path / "progress", [], chains._run

    def counted(kernel, chunk, starts):
        steps.extend([chunk] * (not chunk.is_probing))
        if len(steps) == 30 and not chunk.is_probing:
            raise KeyboardInterrupt
        return run(kernel, chunk, starts)

    monkeypatch.setattr(chains, "_run", counted)
    monkeypatch.setattr(checkpoint, "FILE_SECONDS", 0.0)
    with pytest.raises(KeyboardInterrupt):
        hf.StochasticHull(schools_fit.model.data).fit(progress=False, checkpoint=path)
    with pytest.raises(ValueError, match="not a checkpoint of this model"):
        hf.StochasticHull(schools_fit.model.data).fit(seed=1, checkpoint=path)

    monkeypatch.setattr(checkpoint, "FILE_SECONDS", 60.0)
    monkeypatch.delattr(frontiers, "choose_hull")
    resumed = hf.StochasticHull(schools_fit.model.data).fit(progress=False, checkpoint=path)
    xr.testing.assert_equal(resumed.idata["posterior"], schools_fit.idata["posterior"])
    assert not path.exists()
    left = len(steps) - 30
    schools_fit.model.fit(progress=False)
    assert len(steps) - 30 - left >= left + 28
