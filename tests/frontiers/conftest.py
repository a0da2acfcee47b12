import pytest

from hullfit.frontiers import convex, frame
from hullfit.frontiers.engine import pivoting


@pytest.fixture(params=["numpy", "jax, frame and pools"])
def backend(request, monkeypatch):
    """Run small data down the path of large data too."""
    if request.param != "numpy":
        monkeypatch.setattr(convex, "COMPILED_FROM", 0)
        monkeypatch.setattr(convex, "FRAME_FROM", 0)
        monkeypatch.setattr(frame, "_SEED", 16)
        monkeypatch.setattr(pivoting, "POOLS_FROM", 0)
