"""GeoTIFF: a result on a grid, cell for cell over the raster that it was read from."""

import warnings
from typing import BinaryIO

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

from manyways.core.arrays import Floats
from manyways.core.errors import InputError
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.flow_field import FlowField
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.grid.grid import Grid
from manyways.spaces.space import check_same_map
from manyways.writers.blocks import heat_of
from manyways.writers.columns.measures import measures_of
from manyways.writers.text import printable


def write(result: object, target: BinaryIO) -> None:
    """A band for each layer, with NaN as nodata. In float64, so that a threshold picks the same cells in a GIS."""
    bands = _bands(result)
    grid = bands[0].space
    if not isinstance(grid, Grid):
        raise InputError("A GeoTIFF holds cells, but this result is on a graph. Save it as .geojson or .gpkg.")
    check_same_map((band.space for band in bands), "The bands of a GeoTIFF", placed=True)
    layout = {
        "height": grid.shape[0],
        "width": grid.shape[1],
        "count": len(bands),
        "dtype": "float64",
        "nodata": np.nan,
    }
    packing = {"compress": "deflate", "tiled": True, "interleave": "band", "bigtiff": "if_safer"}
    transform = grid.transform and rasterio.Affine(*grid.transform)
    # Made in memory: GDAL can miss a full disk, and would leave files of its own beside the draft.
    with rasterio.MemoryFile() as memory, warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        with memory.open(driver="GTiff", crs=grid.crs, transform=transform, **layout, **packing) as tiff:
            for index, band in enumerate(bands, 1):
                tiff.write(np.where(np.isfinite(band.values), band.values, np.nan), index)
                tiff.set_band_description(index, printable(band.name))
            if isinstance(route := result.route if isinstance(result, Choice) else result, Route):
                tiff.update_tags(**measures_of(route))
        target.write(memory.getbuffer())


def _bands(result: object) -> list[Field]:
    match result:
        case FlowField(space=Grid() as grid):
            steps, has_way = result.steps.columns(np.arange(grid.costs.size)).items(), result.values < np.inf
            bands = (Field(grid, np.where(has_way, step.reshape(grid.shape), np.inf), name) for name, step in steps)
            return [result, *bands]
        case Field():
            return [_over_free_cells(result, result.values, result.name) if result.is_use else result]
        case Routes():
            warmth = "" if result.temperature is None else f", temperature {result.temperature:g}"
            return [_over_free_cells(result, heat_of(result), f"share of routes ({result.method}{warmth})")]
        case Route():
            cells = np.zeros(result.space.costs.shape)
            np.put(cells, result.walk().items, 1)
            return [_over_free_cells(result, cells, "route")]
        case Choice():
            return _bands(result.route)
        case list() | tuple() if result:
            return [band for part in result for band in _bands(part)]
    raise InputError(f"There is no GeoTIFF of this {type(result).__name__}. Give a Route, Routes, a Field or a list.")


def _over_free_cells(result: Route | Routes | Field, values: Floats, name: str) -> Field:
    return Field(result.space, np.where(result.space.costs < np.inf, values, np.inf), name, per_edge=True)
