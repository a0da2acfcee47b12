import numpy as np
import pytest

import hullfit as hf
from hullfit.data.technologies import TECHNOLOGIES


@pytest.mark.parametrize("technology", TECHNOLOGIES)
@pytest.mark.parametrize("orientation", ["both", "input", "output"])
def test_a_shared_slack_alone_is_the_true_distance(technology, orientation):
    sample = hf.simulate(
        technology, own_slack=0, shared_slack=0.2, noise=0, orientation=orientation
    )
    np.testing.assert_allclose(sample.truth["distance"], sample.slacks.max(axis=1), atol=1e-9)


@pytest.mark.parametrize("technology", TECHNOLOGIES)
def test_technologies_are_convex(technology):
    sample = hf.simulate(technology, own_slack=0, noise=0)
    sides = (sample.data.inputs.to_numpy(), sample.data.outputs.to_numpy())
    assert sample.technology.distance(*((x + x[::-1]) / 2 for x in sides)).min() > -1e-9


def test_slacks_and_noise_have_their_stated_scales():
    sample = hf.simulate(units=5000, own_slack=0.25, noise=0.08)
    assert np.sqrt((sample.slacks.to_numpy() ** 2).mean()) == pytest.approx(0.25, rel=0.02)
    assert sample.noise.to_numpy().std() == pytest.approx(0.08, rel=0.02)
