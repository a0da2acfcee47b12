import jax
import matplotlib
import pandas as pd
import pytest
from hypothesis import settings

import hullfit as hf
from benchmarks import real_data

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and jax.default_backend() != "gpu":
        pytest.skip("JAX has no GPU")


@pytest.fixture
def float64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def four_units():
    return pd.DataFrame({"name": list("ABCD"), "x": [2, 4, 8, 6], "y": [1, 4, 6, 3]})


@pytest.fixture(scope="session")
def real():
    if not real_data.FOLDER.is_dir():
        pytest.skip("the folder of real data is absent")
    return real_data


@pytest.fixture(scope="session")
def schools_fit():
    return hf.StochasticHull(hf.datasets.schools()).fit(progress=False)
