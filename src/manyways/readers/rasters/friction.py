"""A raster of friction, laid on the cells of an elevation model."""

from pathlib import Path
from typing import Any

import numpy as np
from rasterio import Affine
from rasterio.warp import Resampling, reproject

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.georeference import Transform
from manyways.geo.projection import as_crs, transformed
from manyways.readers.files import open_bytes, plain_name
from manyways.readers.rasters.raster import VOIDS, Band, crs_beside, opened_band, values_of
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.terrain.inputs import as_friction

_ANY_PLANE = "EPSG:3857"  # for two rasters that name no reference system
_SAMPLES, _MARGIN = 33, 0.1  # points a side that stand for the heights, and the share of their span to add
_SLIVER = 1e-6  # of a cell


def read_friction(path: Path, shape: tuple[int, ...], transform: Transform | None, crs: Any) -> Floats:
    """Each cell gets the mean of the friction within it. It is blocked if any part is, or if the raster ends short."""
    with open_bytes(path):
        if plain_name(path).suffix not in (".tif", ".tiff", ".asc"):
            raise InputError("friction takes a GeoTIFF (.tif), an ASCII grid (.asc) or a NumPy array (.npy).")
    with opened_band(path, 1) as band:
        if band.others:
            raise InputError(f"It has {band.others + 1} bands. Copy the friction alone, with gdal_translate -b.")
        if band.transform is None or transform is None:
            if band.shape != shape:
                raise InputError(
                    f"It has shape {band.shape} and the heights {shape}, and one does not say where its cells are."
                )
            return _friction_in(band)
        own_crs = band.crs or crs_beside(path) or crs or _ANY_PLANE
        source, target = Affine(*band.transform), Affine(*transform)
        is_same_crs = crs is None or as_crs(own_crs) == as_crs(crs)
        if is_same_crs and band.shape == shape and np.allclose(source, target, rtol=1e-12, atol=0):
            return _friction_in(band)
        cols, rows = np.meshgrid(*np.linspace(0, shape[::-1], _SAMPLES).T)
        xy = _applied(target, np.column_stack([cols.ravel(), rows.ravel()]))
        band, source = _part_round(band, source, xy if is_same_crs else transformed(xy, as_crs(crs), as_crs(own_crs)))
        friction = _friction_in(band)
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


def _part_round(band: Band, source: Affine, xy: Floats) -> tuple[Band, Affine]:
    """So that a country's land cover is not read for one valley. It is all, unless the points lie within it."""
    with np.errstate(invalid="ignore"):
        cells = _applied(~source, xy)[:, ::-1]
    if not np.all((cells >= 0) & (cells <= band.shape)):
        return band, source
    margin = _MARGIN * np.ptp(cells, axis=0) + 2
    corners = np.clip([cells.min(axis=0) - margin, cells.max(axis=0) + margin], 0, band.shape)
    (top, left), (bottom, right) = corners.astype(np.int64).tolist()
    part = band.read(np.s_[top:bottom, left:right])
    x, y = _applied(source, np.array([left, top]))
    return band._replace(read=part.__getitem__, shape=part.shape), Affine(*source[:2], x, *source[3:5], y)


def _applied(transform: Affine, points: Array) -> Floats:
    """Versions of `Affine` disagree on the operator for this."""
    matrix = np.reshape(transform[:6], (2, 3))
    return np.asarray(points @ matrix[:, :2].T + matrix[:, 2])


def _friction_in(band: Band) -> Floats:
    return Grid(as_friction(values_of(band, VOIDS), np.zeros(band.shape, np.bool_))).costs
