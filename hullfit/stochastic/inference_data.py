"""Arrays of draws as ArviZ's labelled groups."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hullfit.display import label_text
from hullfit.models.distance_model import OBSERVED

_SAMPLE = ("chain", "draw")


class Labels(NamedTuple):
    """The dimensions that each site runs along, and each dimension's labels."""

    dimensions: Mapping[str, tuple[str, ...]]
    coordinates: Mapping[str, Any]

    def shape_of(self, site: str) -> tuple[int, ...]:
        """Return the shape of one draw of a site."""
        return tuple(len(self.coordinates[dimension]) for dimension in self.dimensions[site])

    def draws(self, values: Mapping[str, Any]) -> xr.Dataset:
        """Label arrays of chains × draws, or of chains × draws × their site's dimensions."""
        dataset = xr.Dataset(
            {
                name: ((*_SAMPLE, *self.dimensions.get(name, ()))[: x.ndim], x)
                for name, x in values.items()
            },
            attrs={"inference_library": "hullfit", "sample_dims": list(_SAMPLE)},
        )
        return self._labelled(dataset)

    def observed(self, pilot_distance: Any) -> xr.Dataset:
        """Label the observed distances."""
        return self._labelled(xr.Dataset({OBSERVED: ("observation", pilot_distance)}))

    def _labelled(self, dataset: xr.Dataset) -> xr.Dataset:
        sizes = {str(name): size for name, size in dataset.sizes.items()}
        return dataset.assign_coords(
            {name: self.coordinates.get(name, np.arange(size)) for name, size in sizes.items()}
        )


def observation_labels(index: pd.Index) -> np.ndarray:
    """Return one plain, distinct label a row, as ArviZ and netCDF need; failing that, numbers."""
    labels = np.array(index.tolist() if index.dtype.kind in "iuf" else list(map(label_text, index)))
    return labels if pd.Index(labels).is_unique else np.arange(len(index))
