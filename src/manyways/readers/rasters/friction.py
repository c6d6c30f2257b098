"""A raster of friction, laid on the cells of an elevation model."""

from pathlib import Path
from typing import Any

import numpy as np
from rasterio import Affine
from rasterio.warp import Resampling, reproject

from manyways.core.arrays import Floats
from manyways.core.errors import InputError
from manyways.geo.georeference import Transform
from manyways.geo.projection import as_crs
from manyways.readers.files import open_bytes, plain_name
from manyways.readers.rasters.raster import VOIDS, Band, crs_beside, opened_band, values_of
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.terrain.inputs import as_friction

_ANY_PLANE = "EPSG:3857"  # for two rasters that name no reference system
_SLIVER = 1e-6  # of a cell


def read_friction(path: Path, shape: tuple[int, ...], transform: Transform | None, crs: Any) -> Floats:
    """Each cell gets the mean of the friction within it. It is blocked if any part is, or if the raster ends short."""
    with open_bytes(path):
        if plain_name(path).suffix not in (".tif", ".tiff", ".asc"):
            raise InputError("friction takes a GeoTIFF (.tif), an ASCII grid (.asc) or a NumPy array (.npy).")
    with opened_band(path, 1) as band:
        if band.others:
            raise InputError(f"It has {band.others + 1} bands. Copy the friction alone, with gdal_translate -b.")
        friction = _friction_in(band)
    if band.transform is None or transform is None:
        if friction.shape != shape:
            raise InputError(
                f"It has shape {friction.shape} and the heights {shape}, and one does not say where its cells are."
            )
        return friction
    own_crs = band.crs or crs_beside(path) or crs or _ANY_PLANE
    source, target = Affine(*band.transform), Affine(*transform)
    is_same_crs = crs is None or as_crs(own_crs) == as_crs(crs)
    if is_same_crs and friction.shape == shape and np.allclose(source, target, rtol=1e-12, atol=0):
        return friction
    is_blocked, means = friction == np.inf, np.full((2, *shape), np.nan)
    reproject(
        np.array([np.where(is_blocked, 0, friction), is_blocked]),
        means,
        src_transform=source,
        src_crs=own_crs,
        dst_transform=target,
        dst_crs=crs or own_crs,
        dst_nodata=np.nan,
        resampling=Resampling.average,
    )
    if np.isnan(means[0]).all():
        raise InputError("It lies nowhere on the heights. Check the reference systems of both.")
    return np.where(means[1] < _SLIVER, means[0], np.inf)


def _friction_in(band: Band) -> Floats:
    return Grid(as_friction(values_of(band, VOIDS), np.zeros(band.shape, np.bool_))).costs
