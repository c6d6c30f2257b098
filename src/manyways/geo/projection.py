"""Between a map's own coordinates and WGS 84 longitude and latitude."""

from functools import lru_cache
from typing import Any

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.errors import InputError, needing_extras

WGS84 = "EPSG:4326"


@lru_cache(maxsize=16)
def _parsed(crs: str) -> Any:
    with needing_extras("A coordinate reference system"):
        import pyproj
    try:
        return pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise InputError(f"{crs!r} is not a coordinate reference system. Give one such as 'EPSG:32633'.") from None


@lru_cache(maxsize=16)
def _transformer(source: str, target: str) -> Any:
    ends = _parsed(source), _parsed(target)
    import pyproj

    try:
        return pyproj.Transformer.from_crs(*ends, always_xy=True)
    except pyproj.exceptions.ProjError:
        raise InputError(f"There is no way to convert coordinates from {ends[0].name} to {ends[1].name}.") from None


def as_crs(given: Any) -> str:
    """Anything that pyproj takes, as text that pickles and compares."""
    text = f"EPSG:{given}" if isinstance(given, int) else str(given)
    return WGS84 if text.upper() == WGS84 else str(_parsed(text).to_string())


def is_geographic(crs: str) -> bool:
    return crs == WGS84 or bool(_parsed(crs).is_geographic)


def metres_per_unit(crs: str) -> float | None:
    """`None` for degrees."""
    return None if is_geographic(crs) else float(_parsed(crs).axis_info[0].unit_conversion_factor)


def transformed(xy: Floats, source: str, target: str) -> Floats:
    """`(x, y)` rows, which in degrees are `(longitude, latitude)`."""
    return xy if source == target else np.column_stack(_transformer(source, target).transform(*xy.T.tolist()))
