"""Bandwidth selection against statsmodels' KernelReg, which the `benchmarks` extra installs."""

import resource
import warnings

import numpy as np
import pandas as pd
from statsmodels.nonparametric.kernel_regression import KernelReg

import hullfit as hf
from benchmarks import real_data
from benchmarks.direction_quality import excess_over_grid
from benchmarks.frontier_speed import in_fresh_process, timed


def select(data, kernel="quartic"):
    return hf.Local(kernel=kernel).fit(data).bandwidths


def side_by_side(data):
    first, _ = timed(select, data)
    warm = np.median([timed(select, data)[0] for _ in range(9)])
    select(data, "gaussian")
    gaussian = np.median([timed(select, data, "gaussian")[0] for _ in range(9)])
    angles, contexts = hf.Local().fit(data).angles, data.context.to_numpy()
    with warnings.catch_warnings(action="ignore"):
        theirs = sum(timed(KernelReg, angles[a], contexts, "cc", "lc", "cv_ls")[0] for a in angles)
    ratios = {"ratio": theirs / warm, "ratio, gaussian": theirs / gaussian}
    over_grid = {"over grid": max(excess_over_grid(data))}
    return {"first": first, "warm": warm, "statsmodels": theirs} | ratios | over_grid


def whole_job(units):
    """Time local distances from a fresh process: bandwidths, fit and programmes."""
    seconds, result = timed(hf.directional, hf.simulate_mixes(1, units=units).data, "local")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"seconds": seconds, "peak GB": peak, **result.regression.quality.iloc[0]}


if __name__ == "__main__":
    sizes = {units: in_fresh_process(whole_job, units) for units in (100, 1000, 20_000)}
    print(pd.DataFrame(sizes).T.to_string(float_format="{:.3g}".format), flush=True)
    sets = {f"example {k}": hf.simulate_mixes(k, units=322, seed=100).data for k in (1, 2)}
    if real_data.FOLDER.is_dir():
        frame = real_data.load("banks").frame
        frame = frame.assign(
            size=np.log(frame["x3"]), loans=frame["y1"] / frame.filter(like="y").sum(axis=1)
        )
        sets["banks"] = hf.Data(frame, "x3", ["y2", "y3"], context=["size", "loans"])
    table = pd.DataFrame({name: side_by_side(data) for name, data in sets.items()})
    print(table.T.to_string(float_format="{:.3g}".format))
