"""The shapes in a table: GeoParquet's, with their reference system, or a column of WKT or WKB."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from manyways.geo.projection import WGS84, as_crs
from manyways.readers.files import file_error, naming_file, open_bytes, plain_name
from manyways.readers.lines.features import Features, checked_features, features_of
from manyways.readers.tables.cells import is_text, matching
from manyways.readers.tables.columns import usual_columns
from manyways.readers.tables.table import Table


class GeometryColumn(NamedTuple):
    table: Table
    name: str
    encoding: str  # WKT, WKB, or one of GeoArrow's, such as "linestring"
    crs: str | None
    declared: bool  # by GeoParquet

    def geometries(self) -> Any:
        """Shapely's, with `None` where a row has none."""
        import shapely

        if self.encoding not in ("WKT", "WKB"):
            return _from_geoarrow(self.table.columns[self.name].combine_chunks(), self.encoding)
        given = self.table.values(self.name)
        found = (shapely.from_wkt if self.encoding == "WKT" else shapely.from_wkb)(given, on_invalid="ignore")
        valid = ~shapely.is_missing(found) | ~given.astype(np.bool_)
        self.table.require(valid, self.name, "is {}, not a shape in WKT or WKB.")
        return found

    def features(self, kind: str) -> Features:
        others = {name: column for name, column in self.table.columns.items() if name != self.name}
        return checked_features(
            features_of(replace(self.table, columns=others), self.geometries(), kind, self.crs), kind
        )


def find_geometry(table: Table, kind: str) -> GeometryColumn | None:
    """The column of shapes, if it may have some that are a `kind`, "LineString" or "Point"."""
    if plain_name(table.path).suffix == ".parquet" and (declared := _geoparquet(table)):
        return declared
    for name in usual_columns(table.names, "geometry"):
        column = table.columns[name]
        if "binary" in str(column.type):
            return GeometryColumn(table, name, "WKB", None, False)
        if is_text(column) and any(matching(chunk, f"(?i)^(multi)?{kind}").any() for chunk in column.chunks):
            return GeometryColumn(table, name, "WKT", None, False)
    return None


def _geoparquet(table: Table) -> GeometryColumn | None:
    from pyarrow.parquet import read_metadata

    with open_bytes(table.path) as stream:
        text = (read_metadata(stream).metadata or {}).get(b"geo")
    if text is None:
        return None
    try:
        geo = json.loads(text)
        name = geo["primary_column"]
        encoding, crs = geo["columns"][name]["encoding"], geo["columns"][name].get("crs", WGS84)
    except (ValueError, TypeError, KeyError):
        raise file_error(table.path, "Its GeoParquet metadata is damaged. Save the file again.") from None
    if name not in table.columns:  # a tool that knows nothing of GeoParquet dropped it
        return None
    with naming_file(table.path):
        crs = crs and as_crs(crs if isinstance(crs, str) else json.dumps(crs))
    return GeometryColumn(table, name, encoding, WGS84 if crs == "OGC:CRS84" else crs, True)


def _from_geoarrow(cells: Any, encoding: str) -> Any:
    import shapely

    missing = np.asarray(cells.is_null())
    offsets: list[Any] = []
    while not pa.types.is_struct(cells.type):
        offsets.insert(0, np.asarray(cells.offsets))
        cells = cells.values
    xy = np.column_stack([np.asarray(cells.field(axis)) for axis in "xy"])
    return np.where(
        missing, None, shapely.from_ragged_array(shapely.GeometryType[encoding.upper()], xy, offsets or None)
    )
