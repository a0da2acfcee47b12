import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import hullfit as hf
from hullfit.directions.polar import has_angle

COMPONENTS = st.sampled_from([0.0, -0.0]) | st.floats(1e-3, 1e3) | st.floats(-1e3, -1e-3)


@given(st.lists(COMPONENTS, min_size=2, max_size=7))
def test_points_in_any_orthant_come_back_with_their_zeros(point):
    length, angles = hf.to_polar(point)
    assert_allclose(hf.from_polar(length, angles), point, rtol=1e-8)
    assert_allclose(length, np.linalg.norm(point))
    assert (np.abs(angles[:-1]) <= np.pi / 2).all()
    assert -np.pi < angles[-1] <= np.pi


def test_angles_worked_by_hand():
    points = np.array([[2**0.5, 1, 1], [0, -1, -1], [-3, 0, 0], [0, 0, 0]])
    assert_allclose(np.degrees(hf.to_polar(points)[1]), [[45, 45], [0, -135], [-90, 0], [0, 0]])
    assert has_angle(points).tolist() == [[True, True], [True, True], [True, False], [False, False]]
