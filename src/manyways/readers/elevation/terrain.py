"""The height of the ground at many points, from one raster or several."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates, wrapped
from manyways.geo.georeference import Transform
from manyways.geo.projection import WGS84, metres_per_unit, transformed
from manyways.readers.files import file_error, naming_file, open_bytes, plain_name
from manyways.readers.rasters.raster import SRTM_EXTENSIONS, Band, crs_beside, metres_per_height, opened_band

_EXTENSIONS = (".tif", ".tiff", ".asc", *SRTM_EXTENSIONS)
_LOWEST, _HIGHEST = -500.0, 9000.0  # metres: any other value is a void that the file does not declare
_BLOCK, _WIDEST_MARGIN, _LEAST_MARGIN = 2048, 512, 6  # cells
_VOID_REACH = 1000.0  # metres from the nearest height, between heights
_RIM_REACH = 2.0  # cells from the nearest height, beyond the last
_WHOLE = 1 - 1e-6
_FOURTH_DIFFERENCE = np.array([1, -4, 6, -4, 1]) / 70**0.5  # it keeps the variance of white noise


class Tile(NamedTuple):
    band: Band
    transform: Transform
    crs: str
    metres: float  # in one of its values
    cell: float  # metres


class Ground(NamedTuple):
    """For each point. Heights are NaN where no raster has one."""

    heights: Floats
    noise: Floats  # metres: how far the cells around it are from any smooth surface
    cells: Floats  # metres


def opened_tiles(paths: Sequence[Path], map_crs: str, near: Floats) -> Generator[Tile, None, None]:
    """Each is open until the next is asked for. One that names no reference system has the map's."""
    for path in paths:
        with open_bytes(path):
            if plain_name(path).suffix not in _EXTENSIONS:
                raise file_error(path, "elevation= takes a GeoTIFF (.tif), an ASCII grid (.asc), .hgt or .hgt.zip.")
        with naming_file(path), opened_band(path, 1) as band:
            if band.transform is None:
                raise InputError("The file does not say where its cells are. It lacks a .tfw.")
            if band.others:
                raise InputError(f"It has {band.others + 1} bands. Copy the heights alone, with gdal_translate -b.")
            crs = band.crs or crs_beside(path) or map_crs
            metres = metres_per_height(band, crs, path)
            yield Tile(band, band.transform, crs, metres, _cell_size(band.transform, crs, near, map_crs))


def _cell_size(transform: Transform, crs: str, near: Floats, map_crs: str) -> float:
    a, b, _, d, e, _ = transform
    sides = np.array([(0, 0), (a, d), (b, e)])
    globe = Coordinates(transformed(transformed(near, map_crs, crs) + sides, crs, WGS84), True)
    with np.errstate(invalid="ignore"):  # the map may lie outside its reference system
        return float(np.fmax(globe.distance(globe.points[1:], globe.points[0]).mean(), 0.01))


def ground_at(tiles: Iterable[Tile], xy: Floats, crs: str) -> Ground:
    """Bilinear, also across the seams of tiles. The first raster that has all four cells round a point serves it.

    A point in a void gets the nearest height, with as much noise as steep ground could put between them.
    """
    found = np.zeros((4, len(xy)))  # the weight of the cells that have a height, and times that each field of `Ground`
    nearest = np.full((3, len(xy)), np.nan)
    for tile in tiles:
        lacking = np.flatnonzero(found[0] < _WHOLE)
        for points, heights, cells in _blocks(tile, transformed(xy[lacking], crs, tile.crs)):
            points, own = lacking[points], _bilinear(heights, cells, tile.cell)
            found[:, points] = np.where(own[0] < _WHOLE, found[:, points] + own, own)
            if (is_void := (own[0] < _WHOLE) & np.isnan(nearest[0, points])).any():
                nearest[:, points[is_void]] = _nearest(heights, cells[:, is_void], tile.cell)
    return Ground(*np.where(found[0] < _WHOLE, nearest, found[1:] / np.maximum(found[0], _WHOLE)))


def _blocks(tile: Tile, xy: Floats) -> Iterator[tuple[Array, Array, Floats]]:
    """Some of the points; the window of heights round them; and their rows and columns in it, whole at the centres."""
    (a, b, c, d, e, f), shape = tile.transform, np.array(tile.band.shape)[:, None]
    x, y = np.nan_to_num(xy, posinf=1e30, neginf=-1e30).T
    if metres_per_unit(tile.crs) is None:  # longitudes may run from -180 or from 0
        x = wrapped(x, c + a * shape[1] / 2 - 180)
    cells = np.linalg.solve([[b, a], [e, d]], [x - c, y - f]) - 0.5
    inside = np.flatnonzero(((cells > -1) & (cells < shape)).all(axis=0))
    blocks = (cells[:, inside].T // _BLOCK) @ (1 << 24, 1)
    order, margin = blocks.argsort(), int(np.clip(2 * _VOID_REACH / tile.cell, _LEAST_MARGIN, _WIDEST_MARGIN))
    for points in np.split(inside[order], 1 + np.flatnonzero(np.diff(blocks[order]))) if len(inside) else ():
        own = cells[:, points]
        low = np.maximum(own.min(axis=1, keepdims=True).astype(int) - margin, 0)
        high = np.minimum(own.max(axis=1, keepdims=True).astype(int) + margin, shape)
        stored = tile.band.read(tuple(map(slice, low.ravel().tolist(), high.ravel().tolist())))
        with np.errstate(over="ignore"):
            heights = (np.ma.filled(stored.astype(float), np.nan) * tile.band.scale + tile.band.offset) * tile.metres
        heights[(heights < _LOWEST) | (heights > _HIGHEST)] = np.nan
        yield points, heights, own - low


def _bilinear(heights: Floats, cells: Floats, cell: float) -> Floats:
    def at(values: Array, mode: str = "grid-constant") -> Array:
        return ndimage.map_coordinates(values, cells, np.float64, order=1, mode=mode)  # type: ignore[call-overload,no-any-return]

    bumps = (ndimage.correlate1d(heights, _FOURTH_DIFFERENCE, axis, mode="constant", cval=np.nan) for axis in (0, 1))
    squares = np.fmax(*map(np.square, bumps))
    sums, counts = (
        at(ndimage.uniform_filter(values, 5, np.float64), "nearest")
        for values in (np.nan_to_num(squares), np.isfinite(squares))
    )
    weights, noise = at(np.isfinite(heights)), np.sqrt(np.abs(sums) / np.maximum(counts, 0.01))
    return np.array([weights, at(np.nan_to_num(heights)), weights * noise, weights * cell])


def _nearest(heights: Floats, cells: Floats, cell: float) -> Floats:
    """The fields of `Ground`. NaN far from any height, and beyond the last, as where a raster is cut to a border."""
    is_known = np.isfinite(heights)
    at = tuple(np.rint(cells).astype(int).clip(0, np.array(heights.shape)[:, None] - 1))
    sources = ndimage.distance_transform_edt(~is_known, return_distances=False, return_indices=True)[:, *at]
    gaps, is_between = np.hypot(*(sources - cells)), np.zeros(cells.shape[1], np.bool_)
    for axis in (0, 1):
        before = is_known.cumsum(axis, np.int32)
        is_between |= (before[at] > 0) & (before[at] < before.take(-1, axis)[at[1 - axis]])
    is_near = (gaps <= _RIM_REACH) | (is_between & (gaps * cell <= _VOID_REACH))
    return np.array([np.where(is_near, heights[*sources], np.nan), gaps * cell / 4, np.full(len(gaps), cell)])
