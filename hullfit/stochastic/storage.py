"""The saved file: ArviZ's groups, and one more with all that a fit is rebuilt from."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
import xarray as xr

from hullfit.data.archive import data_from_arrays, data_to_arrays
from hullfit.data.data import Data
from hullfit.files import replacing
from hullfit.models import prior_text
from hullfit.models.axes import Axes
from hullfit.models.hull import Hull
from hullfit.models.pieces import Pieces
from hullfit.models.pooled_pieces import PooledPieces
from hullfit.models.primal import Compression
from hullfit.models.translog import Translog
from hullfit.stochastic.placement import Frontier

FORMAT_VERSION = 3

_GROUP, _NOTE = "hullfit", "hullfit_batch"
_PILOTS = {"hull": Hull, "translog": Translog, "compression": Compression}
_NESTED = ("axes", "pieces")
_LIBRARIES = ("hullfit", "jax", "jaxlib", "numpyro", "blackjax", "numpy", "pandas", "xarray")


class Saved(NamedTuple):
    """The parts of a fit. `specification` and `run` hold JSON types only."""

    specification: Mapping[str, Any]
    run: Mapping[str, Any]
    data: Data
    pilot: Frontier
    estimates: xr.Dataset
    idata: xr.DataTree


@cache
def library_versions() -> dict[str, str]:
    """Return the versions that decide a fit's numbers."""
    return {name: version(name) for name in _LIBRARIES}


def write(path: Path, saved: Saved, note: Mapping[str, Any] | None = None) -> None:
    """Write one netCDF file, which replaces any earlier one only when it is whole."""
    layout, columns = data_to_arrays(saved.data)
    records = {"specification": saved.specification, "run": saved.run, "data": layout}
    tree = saved.idata.copy()
    tree.attrs = {"hullfit_format": FORMAT_VERSION} | ({_NOTE: json.dumps(note)} if note else {})
    tree[_GROUP] = xr.DataTree(xr.Dataset(attrs={k: json.dumps(v) for k, v in records.items()}))
    tree[f"{_GROUP}/data"] = _as_group(columns)
    kind, pilot = pilot_parts(saved.pilot)
    tree[f"{_GROUP}/{kind}"] = _as_group(pilot)
    tree[f"{_GROUP}/estimates"] = xr.DataTree(saved.estimates)
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="h5netcdf")


def read(path: Path) -> Saved:
    """Read a file into memory, and close it."""
    with path.open("rb") as file:
        try:
            tree = xr.load_datatree(file, engine="h5netcdf")
        except (OSError, ValueError) as error:
            raise ValueError(f"{path} is not a saved fit, or is damaged: {error}") from error
    found = tree.attrs.get("hullfit_format")
    if found is None:
        raise ValueError(f"{path} is a netCDF file, but not one that Fit.save wrote.")
    if found > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format {found}, and this hullfit reads up to {FORMAT_VERSION}. "
            "Upgrade hullfit."
        )
    ours = tree[_GROUP]
    records = {name: json.loads(text) for name, text in ours.attrs.items()}
    (kind,) = _PILOTS.keys() & ours.children.keys()
    pilot = _arrays(ours[kind])
    if found == 1:
        # Format 1 had one form, no neurons, no shift and no blur, and pooled every panel.
        records["specification"] |= {"panel": False, "form": "dual"}
        records["specification"]["priors"]["shift"] = prior_text.to_record(0.0)
        records["run"]["neurons"] = []
        pilot["blur"] = np.zeros(())
    if found <= 2:
        _add_format_3_options(records["specification"])
    idata = tree.drop_nodes(_GROUP)
    idata.attrs = {}
    return Saved(
        records["specification"],
        records["run"],
        data_from_arrays(records["data"], _arrays(ours["data"])),
        pilot_of(kind, pilot),
        ours["estimates"].to_dataset(),
        idata,
    )


def _add_format_3_options(specification: dict[str, Any]) -> None:
    """Describe an earlier model, whose priors had no mass on one common slack, in today's terms."""
    slacks, priors = specification["slacks"], specification["priors"]
    if slacks["process"] == "NeuralSlacks":
        added = ["baseline_share", "share_errors", "spurious_variation"]
        added += ["slack_location"] * slacks["random_effects"]
        priors |= dict.fromkeys(added, prior_text.to_record(0.0))
        return
    slacks["structure"] = "independent"
    if "own_share" in priors:
        priors["baseline_share"] = prior_text.to_record(0.0)
    if "persistent_share" in priors:
        priors["two_part_excess"] = prior_text.to_record(0.0)


def read_note(path: Path) -> dict[str, Any]:
    """Return the note that a file was written with, or nothing if it has none or cannot be read."""
    try:
        with h5py.File(path) as file:
            return json.loads(file.attrs[_NOTE])
    except (OSError, KeyError):
        return {}


def pilot_parts(pilot: Frontier) -> tuple[str, dict[str, np.ndarray]]:
    """Return a pilot's kind, and its arrays."""
    return type(pilot).__name__.lower(), _flattened(pilot)


def pilot_of(kind: str, arrays: Mapping[str, np.ndarray]) -> Frontier:
    """Rebuild what `pilot_parts` took apart."""
    return _nested(_PILOTS[kind], arrays)


def _as_group(arrays: Mapping[str, np.ndarray]) -> xr.DataTree:
    variables = {
        name: ([f"{name}_axis_{axis}" for axis in range(x.ndim)], x) for name, x in arrays.items()
    }
    return xr.DataTree(xr.Dataset(variables))


def _arrays(group: Any) -> dict[str, np.ndarray]:
    return {name: variable.to_numpy() for name, variable in group.data_vars.items()}


def _flattened(parts: Any) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for name, part in parts._asdict().items():
        arrays |= _flattened(part) if name in _NESTED else {name: part}
    return arrays


def _nested(kind: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    kinds = {"axes": Axes, "pieces": PooledPieces if "is_kink" in arrays else Pieces}
    return kind(*(_nested(kinds[x], arrays) if x in kinds else arrays[x] for x in kind._fields))
