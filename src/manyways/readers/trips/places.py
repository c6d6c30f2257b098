"""`read_places`: a list of places with their names, from a table or a layer of points."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from manyways.geo.coordinates import is_on_earth
from manyways.geo.projection import WGS84, transformed
from manyways.readers.files import file_error, open_bytes, plain_name
from manyways.readers.lines.features import LAYER_EXTENSIONS, read_features
from manyways.readers.read import TABLE_EXTENSIONS
from manyways.readers.tables.columns import quoted, usual_columns
from manyways.readers.tables.table import Table, read_table
from manyways.readers.trips.trip_table import FORMS, places_in
from manyways.spaces.places import XY, LatLon
from manyways.spaces.space import Space


class PlaceList(NamedTuple):
    names: list[str]  # failing any in the file, a node's own label, or else the place's number from 1
    places: list[Any]
    table: Table  # whose errors name a place's line


def read_places(path: Path, space: Space) -> PlaceList:
    with open_bytes(path):  # a missing file or a folder is the first thing to report
        extension = plain_name(path).suffix
    own: list[str] = []
    if extension in LAYER_EXTENSIONS:
        table, places = _points(path, space)
    elif extension in TABLE_EXTENSIONS:
        table = read_table(path, holding="places")
        if not len(table):
            raise file_error(path, "The file has no places.")
        form, own = _place_columns(table, space.is_located)
        found = places_in(table, form, own, getattr(space, "nodes", ()), {})
        is_cells = isinstance(found, np.ndarray) and found.ndim == 2
        places = list(map(tuple, np.asarray(found).tolist())) if is_cells else np.fromiter(found, object).tolist()
        for row, place in enumerate(places if form != "name" else ()):
            if isinstance(place, str):
                cells = " and ".join(f"{name} {table.text(name)[row].as_py()!r}" for name in own)
                raise table.error(row, f"There is no place with {cells}. Mend or delete the row.")
    else:
        known = ", ".join([*TABLE_EXTENSIONS, *LAYER_EXTENSIONS])
        raise file_error(path, f"Places are read from {known}. Save or rename it as one of these.")
    return PlaceList(_names(table, own, len(places)), places, table)


def _place_columns(table: Table, is_located: bool) -> tuple[str, list[str]]:
    """The one form in which the table gives places, and its columns. An id is a node only if nothing else is."""
    given = {
        form: [str(table.column_for(part.strip())) for part in parts]
        for form, parts in FORMS.items()
        if form != "name" and all(usual_columns(table.names, part.strip()) for part in parts)
    }
    given = given if is_located else {}
    if usual_columns(table.names, "place"):
        given["name"] = [str(table.column_for("place"))]
    if len(given) > 1:
        ways = " or by ".join(" and ".join(map(repr, names)) for names in given.values())
        raise file_error(table.path, f"A place could be given by {ways}. Drop or rename all but one of these.")
    if given:
        return given.popitem()
    axes = usual_columns(table.names, "latitude", "longitude", "x", "y", "row", "column")
    if not axes and (node := table.column_for("node")):
        return "name", [node]
    forms = "node, or row and col, or lat and lon, or x and y" if is_located else "node: this map has no coordinates"
    raise file_error(
        table.path, f"No column looks like the place. Call it {forms}. The columns are: {quoted(table.names)}."
    )


def _names(table: Table, own: list[str], count: int) -> list[str]:
    """The first column of names or ids that tells all the places apart. `own` are the columns that give the places."""
    columns = [name for role in ("name", "place name", "node") for name in usual_columns(table.names, role)]
    columns = [name for name in columns if name not in own]
    texts = list(filter(any, (table.ids(name).to_pylist() for name in columns)))
    for names in texts:
        if all(names) and len(set(names)) == count:
            return list(names)
    if texts:  # a number keeps repeated and missing names apart
        return [f"{name} ({number})".lstrip() for number, name in enumerate(texts[0], 1)]
    return list(table.ids(own[0]).to_pylist()) if len(own) == 1 else [str(row + 1) for row in range(count)]


def _points(path: Path, space: Space) -> tuple[Table, list[Any]]:
    table, total, parts, owners, crs = read_features(path, "Point")
    counts, xy = np.bincount(owners, minlength=total), parts.xy
    if np.any(counts != 1):
        feature = int(np.argmax(counts != 1))
        raise table.error(feature, f"A place is one point, but this feature has {counts[feature]}.")
    if crs == WGS84 and not (fits := is_on_earth(*xy.T)).all():
        if space.crs is not None:
            raise table.error(int(fits.argmin()), "This is no longitude and latitude. Save the layer with its CRS.")
    elif crs == WGS84 and space.crs is not None:
        return table, [LatLon(lat, lon) for lon, lat in xy.tolist()]
    elif crs is not None and space.crs not in (None, crs):
        xy = transformed(xy, crs, str(space.crs))
    return table, [XY(x, y) for x, y in xy.tolist()]
