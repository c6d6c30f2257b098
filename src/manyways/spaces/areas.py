"""From the areas that users give to the edges or cells of a map: which coordinates are meant, and why one misses."""

from contextlib import suppress
from typing import Any

import numpy as np
import shapely

from manyways.core.arrays import Array, Flags, Floats
from manyways.core.errors import InputError
from manyways.geo.areas import Area, areas_in
from manyways.geo.coordinates import wrapped
from manyways.geo.georeference import Georeference
from manyways.geo.overlay import cells_covered, lines_touched
from manyways.geo.projection import WGS84, is_geographic
from manyways.geo.shapes import Lines
from manyways.spaces.grid.grid import Grid
from manyways.spaces.snapping import likely_cause
from manyways.spaces.space import Space


class OffTheMapError(InputError):
    pass


def edges_in(area: Any, lines: Lines, crs: str | None) -> Flags:
    if not len(lines.xy):
        raise InputError("This graph has no edges for an area to close.")
    if crs is not None and is_geographic(crs) and np.ptp(lines.xy[:, 0]) > 180:
        # An edge across the 180th meridian goes the short way.
        x, first = lines.xy[:, 0], lines.xy[lines.offsets[:-1], 0].repeat(np.diff(lines.offsets))
        lines = Lines(lines.offsets, np.column_stack([wrapped(x, first - 180), lines.xy[:, 1]]))
    bounds = np.array([(axis.min(), axis.max()) for axis in lines.xy.T]).T
    return lines_touched(polygons_on(area, crs, bounds), lines)


def cells_in(area: Any, where: Georeference, *, partly: bool = True) -> Flags:
    return cells_covered(polygons_on(area, where.crs, where.bounds()), where, partly=partly)


def places_in(area: Any, space: Space) -> Flags:
    """The nodes in or on an area, or the cells whose centre is in it. If that is no cell, those that it touches."""
    if isinstance(space, Grid):
        inside = cells_in(area, space.georeference, partly=False)
        return inside if inside.any() else cells_in(area, space.georeference)
    xy = space.xy_at(np.arange(space.shape[0], dtype=np.uint32))
    inside = np.zeros(len(xy), np.bool_)
    for polygon in polygons_on(area, space.crs, np.array([xy.min(axis=0), xy.max(axis=0)])):
        near = np.flatnonzero(np.all((xy >= polygon.bounds[:2]) & (xy <= polygon.bounds[2:]), axis=1))
        inside[near] |= shapely.intersects_xy(polygon, *xy[near].T)
    return inside


def polygons_on(given: Any, crs: str | None, bounds: Floats) -> Array:
    """Those of its polygons that lie within a map's bounds, in the map's coordinates."""
    areas = areas_in(given)
    polygons = np.concatenate([np.empty(0, object), *(_placed(area, crs, bounds) for area in areas)])
    if areas and not len(polygons):
        raise OffTheMapError(
            f"The area misses the map. It spans {_span(areas[0].bounds, areas[0].crs)}, and the map "
            f"{_span(bounds, crs)}. {_cause(areas[0], crs, bounds)}"
        )
    return polygons


def _readings(area: Area, crs: str | None, bounds: Floats) -> list[Array]:
    """Its polygons on the map, for each system in which it could be and has some there."""
    readings = [area.on_map(area.crs or crs, crs, bounds)]
    if area.crs is None and crs is not None and not is_geographic(crs):
        with suppress(InputError):  # a site's own plan has no place on the Earth
            readings.append(area.on_map(WGS84, crs, bounds))
    return [polygons for polygons in readings if len(polygons)]


def _placed(area: Area, crs: str | None, bounds: Floats) -> Array:
    if crs is None and area.crs is not None:
        raise InputError(
            f"The area is in {area.crs:.60}, but this map is not placed on the Earth. Make or read the map with crs=, "
            "or give the area without one, in the map's own coordinates."
        )
    readings = _readings(area, crs, bounds)
    if len(readings) > 1:
        raise InputError(
            f"The area lies on the map both as degrees and in the map's own {crs:.60}. Say which: give a GeoDataFrame "
            'with a crs, or add "crs": "EPSG:4326" or the like to the GeoJSON.'
        )
    return readings[0] if readings else area.polygons[:0]


def _cause(area: Area, crs: str | None, bounds: Floats) -> str:
    like_degrees = bool(np.abs(area.bounds).max() <= 360)
    if _readings(area.swapped(), crs, bounds):
        return f"Its coordinates look swapped: give {'longitude' if crs and like_degrees else 'x'} first."
    if crs is None:
        advice = "Give it in the map's own coordinates, or make or read the map with crs=."
        return f"{likely_cause(area.bounds, bounds, False, False)} {advice}".lstrip()
    if area.crs is not None and _readings(Area(area.polygons), crs, bounds):
        return "The crs that it states looks wrong, since it would fit without."
    if not like_degrees and is_geographic(area.crs or crs):
        return "Its coordinates are not degrees. Say what they are: give a GeoDataFrame, or a file, with their crs."
    return "Check that it is for this place, and in the reference system that you mean."


def _span(bounds: Floats, crs: str | None) -> str:
    (west, south), (east, north) = bounds
    return f"x {west:.8g} to {east:.8g} and y {south:.8g} to {north:.8g}" + (f" in {crs:.60}" if crs else "")
