"""Whether coordinates are longitude and latitude: by the user's options, or else judged from their values."""

from pathlib import Path
from typing import Any

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import Coordinates
from manyways.geo.projection import WGS84, as_crs, is_geographic
from manyways.readers.files import file_error
from manyways.spaces.grid.grid import Grid

_CITY_DEGREES = 2.0
_STREET_DEGREES = 0.05  # about 5 km: few street segments are longer, and few lines of a flat drawing shorter
_METRES_IN = (0.3048, 1.0, 1000.0, 1609.344)  # a foot, a metre, a kilometre and a mile
_FLAT_REACH = 10.0  # degrees from (0, 0), which is at sea; also covers UTM metres taken for millionths of a degree


def asked_crs(geographic: bool | None, crs: Any) -> str | None:
    """The option `crs`, with which `geographic` must agree."""
    if not isinstance(geographic, bool | np.bool_ | None):
        raise InputError(f"geographic must be True or False, not {geographic!r}.")
    if crs is None:
        return None
    crs = as_crs(crs)
    if geographic is not None and geographic != is_geographic(crs):
        kind = "projected" if geographic else "in degrees"
        raise InputError(f"geographic={geographic} contradicts crs=, which is {kind}. Give only one of them.")
    return str(crs)


def overruled_crs(stated: str | None, geographic: bool | None) -> str | None:
    """The file's reference system, unless the option `geographic` says otherwise."""
    if geographic is None or geographic == bool(stated and is_geographic(stated)):
        return stated
    return WGS84 if geographic else None


def fits_degrees(xy: Floats) -> bool:
    return len(xy) > 0 and all(np.abs(axis).max() <= limit for axis, limit in zip(xy.T, (180, 90), strict=True))


def could_be_degrees(xy: Floats) -> bool:
    """Whether points fit longitude and latitude, and their box keeps clear of (0, 0), as flat maps seldom do."""
    return fits_degrees(xy) and _clearance(xy) > _FLAT_REACH


def judged_crs(path: Path, xy: Floats, starts: Floats, ends: Floats, lengths: list[Array]) -> str | None:
    """WGS 84 or `None`, for points `xy` in no stated system, which segments with these stated `lengths` join."""
    if not fits_degrees(xy) or np.array_equal(xy, np.rint(xy)):
        return None
    flat = np.hypot(*(ends - starts).T)
    apart = flat > 0
    if not apart.any():
        return None
    short = np.median(flat[apart]) <= _STREET_DEGREES
    # Long flat links can pass for kilometres or miles by chance, so lengths settle nothing near (0, 0).
    off_centre = could_be_degrees(xy) or (short and _clearance(xy) > np.ptp(xy, axis=0).max())
    worldwide = xy[:, 0].min() < -100 and xy[:, 0].max() > 100
    if not off_centre and not worldwide:
        return None
    if (short and could_be_degrees(xy)) or _agree_on_the_earth(lengths, starts, ends):
        return WGS84
    if _agree(lengths, flat):
        return None
    raise file_error(
        path,
        f"Coordinates such as {tuple(xy[0].tolist())} could be longitude and latitude, or flat, and the file names "
        "no reference system. Say which with geographic=True or geographic=False, or name the system with crs=.",
    )


def links_look_like_degrees(xy: Floats, starts: Floats, ends: Floats, lengths: list[Array]) -> bool:
    """Whether, as degrees, the nodes would span one city, or lie as far apart as the links are long."""
    if not could_be_degrees(xy):
        return False
    return bool(np.ptp(xy, axis=0).max() <= _CITY_DEGREES) or _agree_on_the_earth(lengths, starts, ends)


def raster_looks_like_degrees(grid: Grid) -> bool:
    """Within their range, with cells too fine for lengths, or fine and away from the origin, or all round the globe."""
    bounds, cell = grid.georeference.bounds(), max(grid.cell_size)
    if grid.transform is None or np.any(np.abs(bounds) > (361, 91)):
        return False
    at_origin = np.isclose(bounds, 0).any(axis=0).all()
    is_global = np.isclose(np.ptp(bounds[:, 0]), 360) and bounds[0, 1] < 0
    return bool(cell < (0.1 if at_origin else 1) or is_global)


def _agree_on_the_earth(lengths: list[Array], starts: Floats, ends: Floats) -> bool:
    globe = Coordinates(starts[:0], geographic=True)
    metres = globe.distance(globe.embed(starts), globe.embed(ends))
    return any(_agree(lengths, metres / unit) for unit in _METRES_IN)


def _agree(lengths: list[Array], distances: Floats) -> bool:
    """Whether some column of stated lengths is about the straight distances."""
    apart = distances > 0
    ratios = [given[apart] / distances[apart] for given in lengths if given.dtype.kind in "iuf"]
    return any(len(known := ratio[ratio > 0]) and 0.8 <= np.median(known) <= 1.6 for ratio in ratios)


def _clearance(xy: Floats) -> float:
    """How far the points' box keeps from (0, 0), on the axis where that is most."""
    return float(max(max(axis.min(), -axis.max()) for axis in xy.T))
