"""What hullfit does to the process that imports it."""

import subprocess
import sys


def printed(code):
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    return result.stdout.strip()


def test_importing_and_small_dea_jobs_need_neither_jax_nor_arviz():
    code = """
import sys, hullfit, hullfit.cli
hullfit.goodness_of_fit(hullfit.dea(hullfit.datasets.schools())).summary
print([name for name in sys.modules if name.startswith(("jax", "arviz", "cvxpy", "matplotlib"))])
"""
    assert printed(code) == "[]"


def test_a_caller_in_float32_is_left_as_it_was():
    code = """
import jax, jax.numpy as jnp, hullfit as hf
mine, before = jnp.ones(3), dict(jax.config.values)
fit = hf.StochasticHull(hf.datasets.schools()).fit(progress=False)
spread = fit.idata.posterior["spread"].to_numpy()
print(fit.converged, len(set(spread[:, -1])), spread.dtype, (spread.astype("f4") != spread).all())
print(mine.dtype, (mine + 1.0).dtype, jnp.zeros(1).dtype, jax.config.values == before)
"""
    assert printed(code) == "True 4 float64 True\nfloat32 float32 float32 True"
