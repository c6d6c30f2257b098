"""`Area`: polygons from any GeoJSON-like object, and their place on a map."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import shapely

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError
from manyways.geo.coordinates import is_on_earth
from manyways.geo.projection import as_crs, crs_named_in, is_geographic, transformed, transformed_bounds

# A side is straight in its own system and bends in another, by about a centimetre over these lengths.
_STRAIGHT_DEGREES, _STRAIGHT_METRES = 0.005, 500.0
_MOST_POINTS = 20_000  # that are added to a polygon's sides
_MARGIN = 0.02  # of a map's extent


class Area(NamedTuple):
    """Valid Shapely polygons, which may overlap, and the reference system that they state."""

    polygons: Array
    crs: str | None = None

    @classmethod
    def of(cls, geometries: Any, crs: Any = None) -> "Area":
        """From Shapely geometries, of which some may be `None`."""
        parts = single_parts(np.asarray(geometries, object))[0]
        parts = parts[~shapely.is_empty(parts) & ~shapely.is_missing(parts)]
        if len(others := parts[shapely.get_type_id(parts) != shapely.GeometryType.POLYGON]):
            raise InputError(
                f"An area is made of polygons, but this has a {others[0].geom_type}. "
                "Give it a width first, as with buffer() in Shapely or GeoPandas, or leave it out."
            )
        if not np.isfinite(shapely.get_coordinates(parts)).all():
            raise InputError("The area has a coordinate that is not a finite number.")
        broken = ~shapely.is_valid(parts)  # such as an outline that crosses itself
        parts[broken] = shapely.make_valid(parts[broken], method="structure", keep_collapsed=False)
        if shapely.is_empty(parts).any():
            raise InputError("The area has a polygon without width: its corners lie on one line.")
        return cls(single_parts(parts)[0], None if crs is None else as_crs(crs))

    @property
    def bounds(self) -> Floats:
        """The least and the greatest `(x, y)`."""
        return np.asarray(shapely.total_bounds(self.polygons).reshape(2, 2))

    def swapped(self) -> "Area":
        return Area(shapely.transform(self.polygons, lambda xy: xy[:, ::-1]), self.crs)

    def on_map(self, source: str | None, target: str | None, bounds: Floats) -> Array:
        """Its polygons, taken to be in `source`, in the system `target` of a map. Only those within `bounds`."""
        polygons, in_degrees = self.polygons, source is not None and is_geographic(source)
        if in_degrees:
            if not is_on_earth(*self.bounds.T).all():
                return polygons[:0]
            near = transformed_bounds(bounds, str(target), str(source))
            # Longitudes may run from -180 or from 0.
            polygons = np.concatenate([_moved(polygons, turn, near) for turn in (-360, 0, 360)])
            if source != target:  # a projection may fail far from its map
                polygons = _clipped(polygons, near)
        if source != target:
            longest = _STRAIGHT_DEGREES if in_degrees else _STRAIGHT_METRES
            polygons = shapely.segmentize(polygons, np.maximum(shapely.length(polygons) / _MOST_POINTS, longest))
            xy, owners = shapely.get_coordinates(polygons, return_index=True)
            xy = transformed(xy, str(source), str(target)).reshape(-1, 2)
            is_lost = np.asarray(~np.isfinite(xy).all(axis=1))
            polygons = np.delete(shapely.set_coordinates(polygons, np.where(is_lost[:, None], 0, xy)), owners[is_lost])
            if target is not None and is_geographic(target):
                return Area(polygons).on_map(target, target, bounds) if len(polygons) else polygons
        return _moved(polygons, 0, bounds)


def areas_in(given: Any) -> list[Area]:
    """One for each reference system that is stated in it, and one for all that state none. None is empty."""
    by_crs: dict[Any, list[Any]] = {}
    for geometry, crs in _geometries_in(given, None):
        by_crs.setdefault(crs, []).append(geometry)
    areas = (Area.of(geometries, crs) for crs, geometries in by_crs.items())
    return [area for area in areas if len(area.polygons)]


def features_of(layer: Any) -> tuple[list[Any], dict[str, list[Any]]]:
    """The areas of each feature of a GeoDataFrame, of GeoJSON or of a list, and their properties by name."""
    if hasattr(layer, "geometry") and hasattr(layer, "crs"):
        columns = {str(name): layer[name].tolist() for name in getattr(layer, "columns", ())}
        return [Area.of([shape], layer.crs) for shape in layer.geometry], columns
    layer = getattr(layer, "__geo_interface__", layer)
    features, stated = layer, {}
    if isinstance(layer, Mapping):
        features, stated = layer.get("features", [layer]), {"crs": layer.get("crs")}
    shapes = [areas_in(stated | {"features": [feature]}) for feature in features]
    records = [
        dict(own.get("properties") or {}) | _id_unless_a_property(own)
        for own in (feature if isinstance(feature, Mapping) else {} for feature in features)
    ]
    return shapes, {name: [record.get(name) for record in records] for name in dict.fromkeys(chain(*records))}


def _id_unless_a_property(feature: Mapping[str, Any]) -> dict[str, Any]:
    """Writers number features by themselves, so an `ID` among the properties is the user's."""
    is_property = any(str(name).lower() == "id" for name in feature.get("properties") or {})
    return {"id": feature["id"]} if "id" in feature and not is_property else {}


def single_parts(geometries: Array) -> tuple[Array, Array]:
    """The members of any collections, and the position of the geometry that each comes from."""
    parts, owners = geometries, np.arange(len(geometries))
    while np.any(shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT):
        parts, whole = shapely.get_parts(parts, return_index=True)
        owners = owners[whole]
    return parts, owners


def _geometries_in(given: Any, crs: str | None) -> Iterator[tuple[Any, str | None]]:
    if (stated := crs_named_in(given) if isinstance(given, Mapping) else getattr(given, "crs", None)) is not None:
        crs = as_crs(stated)
    members: Any
    match given:
        case shapely.Geometry():
            yield given, crs
            return
        case Mapping() if "coordinates" in given:
            yield _shape_of(given), crs
            return
        case Area():
            members = given.polygons
        case {"features": list() | tuple() as members} | {"geometries": list() | tuple() as members}:
            pass
        case {"geometry": geometry}:
            members = [geometry]
        case _ if hasattr(given, "geometry") and hasattr(given, "crs"):  # GeoPandas, without its other columns
            members = given.geometry
        case _ if hasattr(given, "__geo_interface__"):
            members = [given.__geo_interface__]
        case Iterable() if not isinstance(given, str | bytes | Mapping):
            members = given
        case _:
            advice = "For corners, write shapely.Polygon(corners), or shapely.box(west, south, east, north)."
            if isinstance(given, str | PathLike):
                advice = "For a file, give geopandas.read_file(path), or in a command --avoid FILE."
            raise InputError(
                "An area must be a GeoJSON mapping, an object with __geo_interface__, or a list of these, "
                f"but this has {given!r:.60}. {advice}"
            )
    for member in members:
        if member is not None:
            yield from _geometries_in(member, crs)


def _shape_of(geometry: Mapping[str, Any]) -> Any:
    try:
        with np.errstate(invalid="ignore"):
            return shapely.geometry.shape(geometry)
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError, shapely.errors.ShapelyError) as error:
        raise InputError(
            f"The area is not valid GeoJSON ({error}). A Polygon's coordinates are a list of rings, each a list of "
            "[x, y] corners."
        ) from None


def _moved(polygons: Array, east: float, bounds: Floats) -> Array:
    """Those that are then within the bounds."""
    meeting = polygons[shapely.intersects(polygons, shapely.envelope(shapely.multipoints(bounds - (east, 0))))]
    return np.asarray(shapely.transform(meeting, lambda xy: np.add(xy, (east, 0))) if east else meeting)


def _clipped(polygons: Array, bounds: Floats) -> Array:
    margin = _MARGIN * np.ptp(bounds, axis=0).max() + _STRAIGHT_DEGREES
    return polygons_within(polygons, np.array([bounds[0] - margin, bounds[1] + margin]))


def polygons_within(polygons: Array, bounds: Floats) -> Array:
    """Cut off at the least and the greatest `(x, y)`."""
    box, parts = shapely.box(*bounds.ravel()), polygons.copy()
    sticks_out = ~shapely.contains(box, shapely.envelope(parts))
    parts[sticks_out] = shapely.intersection(shapely.make_valid(parts[sticks_out]), box)
    parts = single_parts(parts)[0]
    return np.asarray(parts[shapely.area(parts) > 0])
