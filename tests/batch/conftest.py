import pytest

import hullfit as hf


@pytest.fixture(scope="session")
def models():
    """Translogs compile fastest, and these sizes are all padded to one."""
    samples = {f"sample {k}": hf.simulate(units=40 + 3 * k, inputs=1, outputs=1) for k in range(6)}
    return {name: hf.TranslogFrontier(x.data, orientation="output") for name, x in samples.items()}
