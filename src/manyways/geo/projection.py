"""Between a map's own coordinates and WGS 84 longitude and latitude."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.errors import InputError, needing_extras
from manyways.geo.coordinates import Coordinates
from manyways.process.forks import delaying_forks

WGS84 = "EPSG:4326"
_WGS84_ELLIPSOID = 6_378_137.0, 1 / 298.257223563  # the semi-major axis in metres, and the flattening


@lru_cache(maxsize=16)
@delaying_forks()
def _parsed(crs: str) -> Any:
    with needing_extras("A coordinate reference system"):
        import pyproj
    try:
        return pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f"{crs!r} is not a coordinate reference system. Give one such as 'EPSG:32633'.") from None


@lru_cache(maxsize=16)
@delaying_forks()
def _transformer(source: str, target: str) -> Any:
    ends = _parsed(source), _parsed(target)
    import pyproj

    try:
        return pyproj.Transformer.from_crs(*ends, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(f"There is no way to convert coordinates from {ends[0].name} to {ends[1].name}.") from None


class _Facts(NamedTuple):
    """Kept apart from pyproj's object, which opens PROJ's database again in each thread that asks it."""

    is_geographic: bool
    is_projected: bool
    unit: float
    ellipsoid: Any


@lru_cache(maxsize=16)
@delaying_forks()
def _facts(crs: str) -> _Facts:
    system = _parsed(crs)
    unit = float(system.axis_info[0].unit_conversion_factor) if system.axis_info else 1.0
    return _Facts(bool(system.is_geographic), bool(system.is_projected), unit, system.get_geod())


@delaying_forks()
def as_crs(given: Any) -> str:
    """Anything that pyproj takes, as text that pickles and compares."""
    text = f"EPSG:{given}" if isinstance(given, int) else str(given)
    return WGS84 if text.upper() == WGS84 else str(_parsed(text).to_string())


def crs_named_in(geojson: Mapping[str, Any]) -> str | None:
    """RFC 7946 has only WGS 84, but older files name another. A link is never followed, so is not a valid one."""
    match geojson.get("crs"):
        case None:
            return None
        case {"properties": {"name": str(name)}} | str(name):
            return WGS84 if name.endswith(("CRS84", ":4326")) else name
        case {"properties": {"code": code}}:
            return f"EPSG:{code}"
    return "The file's crs member"


def is_geographic(crs: str) -> bool:
    return crs == WGS84 or _facts(crs).is_geographic


def metres_per_unit(crs: str) -> float | None:
    """`None` for degrees."""
    return None if is_geographic(crs) else _facts(crs).unit


def transformed(xy: Floats, source: str, target: str) -> Floats:
    """`(x, y)` rows, which in degrees are `(longitude, latitude)`."""
    if source == target:
        return xy
    with delaying_forks():
        return np.column_stack(_transformer(source, target).transform(*xy.T.tolist()))


@delaying_forks()
def transformed_bounds(bounds: Floats, source: str, target: str) -> Floats:
    """The least and the greatest `(x, y)`, into degrees. Across the 180th meridian, east runs on beyond 180."""
    if source == target:
        return bounds
    west, south, east, north = _transformer(source, target).transform_bounds(*bounds.ravel().tolist())
    found = np.array([(west, south), (east + 360 * (east < west), north)])
    return found if np.isfinite(found).all() else np.array([(-180.0, -90.0), (180.0, 90.0)])


def on_the_ground(xy: Floats, crs: str | None) -> Floats:
    """Points in three dimensions, whose straight distances are metres on the ground, or without a `crs` the map's."""
    if crs is not None and not is_geographic(crs) and _facts(crs).is_projected:
        xy, crs = transformed(xy, crs, WGS84), WGS84
    if crs is None or not is_geographic(crs):
        return np.column_stack([xy * ((crs and metres_per_unit(crs)) or 1.0), np.zeros(len(xy))])
    (lon, lat), axis, flattening = np.radians(xy).T, *_WGS84_ELLIPSOID
    if crs != WGS84:
        axis, flattening = (ellipsoid := _facts(crs).ellipsoid).a, ellipsoid.f
    squashed, sine = (1 - flattening) ** 2, np.sin(lat)
    normal = axis / np.sqrt(1 - (1 - squashed) * sine**2)
    ring = normal * np.cos(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), normal * squashed * sine])


@lru_cache(maxsize=16)
def ground_scale(crs: str, x: float, y: float) -> float:
    """Metres on the ground for a unit, at a point of a flat map: 0.3 in feet, and 0.5 at 60° in Web Mercator."""
    system = _facts(crs)
    if system.is_projected:
        ends = transformed(np.array([(x, y), (x + 1, y)]), crs, WGS84)
        if np.isfinite(ends).all():
            globe = Coordinates(ends, geographic=True)
            return float(globe.distance(*globe.points))
    return system.unit
