"""A GeoPackage with one layer, in the map's own reference system."""

import io
import warnings
from pathlib import Path

import numpy as np
from pyogrio import raw

from manyways.errors import InputError
from manyways.formats.layer import layer_of
from manyways.formats.well_known import shapes_as_binary


def write(result: object, path: Path) -> None:
    layer = layer_of(result)
    if not layer.located:
        raise InputError("This graph has no coordinates. Make or read it with coords=, or save as .csv or .json.")
    package = io.BytesIO()  # GDAL would replace the draft, and its permissions with it
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        raw.write(
            package,
            np.array(shapes_as_binary(layer), object),
            list(layer.columns.values()),
            list(layer.columns),
            layer=layer.name,
            driver="GPKG",
            geometry_type=layer.geometry_type,
            crs=layer.space.crs,
            layer_options={"GEOMETRY_NAME": "geometry"},
        )
    path.write_bytes(package.getbuffer())
