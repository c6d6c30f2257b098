"""The lines or points of a GeoJSON, GeoPackage or Shapefile layer, with their properties.

GDAL follows links in GeoJSON, and picks a driver by content. So GeoJSON never reaches it, and it sees the other two
only as local copies under plain names, once their first bytes have ruled out every other driver.
"""

import json
import shutil
import struct
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from manyways.core import checks
from manyways.core.arrays import Ints
from manyways.geo.projection import WGS84, as_crs, crs_named_in
from manyways.geo.shapes import Lines
from manyways.process.forks import delaying_forks
from manyways.readers.files import file_error, find_beside, naming_file, open_bytes, open_text, plain_name, read_bytes
from manyways.readers.nodes import lines_of
from manyways.readers.tables.columns import quoted
from manyways.readers.tables.table import Table, named_columns

BINARY = {  # a format's name, its first bytes, and the files that go with it
    ".gpkg": ("GeoPackage", b"SQLite format 3\0", (".gpkg-wal",)),
    ".shp": ("Shapefile", b"\0\0\x27\x0a", (".shx", ".dbf", ".prj", ".cpg")),
}
_RESULT_COLUMNS = ({"route", "cost", "stretch"}, {"edge", "tail", "head"})  # of the layers that `save` adds
LAYER_EXTENSIONS = (".geojson", ".json", *BINARY)


class Features(NamedTuple):
    properties: Table
    total: int  # of features, whatever their geometry
    parts: Lines  # each line or point
    owners: Ints  # the feature of each part
    crs: str | None


@delaying_forks()
def read_features(path: Path, kind: str, layer: str | None = None, crs: str | None = None) -> Features:
    """The parts that are a `kind`, "LineString" or "Point". `crs` overrides the file's own."""
    extension = plain_name(path).suffix
    if layer is not None and extension != ".gpkg":
        raise file_error(path, "Only a GeoPackage has layers to choose from. Leave out layer=.")
    found = _read_binary(path, extension, kind, layer) if extension in BINARY else _read_geojson(path, kind)
    with naming_file(path):
        crs = crs or (found.crs and as_crs(found.crs))
    return checked_features(found._replace(crs=crs), kind)


def checked_features(found: Features, kind: str) -> Features:
    if not len(found.owners):
        raise file_error(found.properties.path, f"There is no {kind} among its {found.total:,} features.")
    finite = np.isfinite(found.parts.xy).all(axis=1)
    if not finite.all():
        part = found.parts.offsets.searchsorted(finite.argmin(), "right") - 1
        raise found.properties.error(found.owners[part], "A coordinate is not a finite number.")
    return found


def _properties(path: Path, names: list[str], columns: list[Any]) -> Table:
    return Table(path, named_columns(path, names, columns), lambda row: f"feature {row + 1}")


def read_json(path: Path) -> Any:
    with open_text(path) as text:
        content = text.read()
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        problem = f"This is not valid JSON ({getattr(error, 'msg', error)}). Is the file cut short, or edited?"
        raise file_error(path, problem, getattr(error, "lineno", None)) from None


def _read_geojson(path: Path, kind: str) -> Features:
    features = features_in(path, root := read_json(path))
    parts, owners, records = [], [], []
    for number, feature in enumerate(features):
        try:
            own_id = {"id": feature["id"]} if "id" in feature else {}
            records.append(own_id | (feature.get("properties") or {}))
            for points in _parts_in(feature["geometry"], kind):
                parts.append(np.array([point[:2] for point in points], np.float64).reshape(len(points), 2))
                owners.append(number)
        except (TypeError, ValueError, KeyError, OverflowError):
            problem = "Expected a GeoJSON feature, with a geometry whose positions are [x, y] numbers."
            raise _properties(path, [], []).error(number, problem) from None
    names = list(dict.fromkeys(chain.from_iterable(records)))
    table = _properties(path, names, [_column([record.get(name) for record in records]) for name in names])
    return Features(table, len(features), Lines.of(parts), np.array(owners, np.int64), crs_named_in(root) or WGS84)


def features_in(path: Path, root: Any) -> list[Any]:
    match root:
        case {"features": list(features)}:
            return features
        case {"type": "Feature"}:
            return [root]
        case {"coordinates": _} | {"geometries": _}:
            return [{"geometry": root}]
    raise file_error(path, "This JSON is not GeoJSON: expected a FeatureCollection.")


def _parts_in(geometry: Any, kind: str) -> Iterator[Any]:
    if geometry is None:
        return
    if geometry["type"] == "GeometryCollection":
        for member in geometry["geometries"]:
            yield from _parts_in(member, kind)
    elif geometry["type"] in (kind, f"Multi{kind}"):
        parts = [geometry["coordinates"]] if geometry["type"] == kind else geometry["coordinates"]
        yield from ([part] if kind == "Point" else part for part in parts if part)


def _column(values: list[Any]) -> Any:
    try:
        return pa.chunked_array([pa.array(values)])
    except (pa.ArrowException, OverflowError, UnicodeError):  # a mixture of types, which only text can hold
        texts = [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
        return pa.chunked_array([[text and text.encode(errors="replace") for text in texts]], pa.string())


def _read_binary(path: Path, extension: str, kind: str, layer: str | None) -> Features:
    table, geometries, crs = read_layer(path, extension, kind, layer)
    return features_of(_properties(path, table.column_names, table.columns), geometries, kind, crs)


def read_layer(
    path: Path, extension: str, kind: str, layer: str | None, *, with_key: bool = False
) -> tuple[Any, Any, str | None]:
    """The Arrow table, Shapely geometries and crs of a GeoPackage or a Shapefile. Its key is the feature id."""
    import pyogrio
    import shapely
    from pyogrio.errors import DataLayerError, DataSourceError

    with TemporaryDirectory() as folder:
        copy = _copied(path, extension, Path(folder))
        try:
            layer = _choose_layer(path, copy, kind, layer)
            about, table = pyogrio.read_arrow(copy, layer=layer, return_fids=with_key)
            table.validate(full=True)
            geometry = about["geometry_name"] or "wkb_geometry"
            geometries = shapely.from_wkb(np.asarray(table[geometry]))
        except (DataSourceError, DataLayerError, OSError, pa.ArrowException, shapely.errors.ShapelyError) as error:
            reason = str(error).replace(str(copy.with_suffix("")), plain_name(path).stem)
            raise file_error(path, f"The {BINARY[extension][0]} is cut short or damaged: {reason}") from None
        except NotImplementedError:
            raise file_error(path, "The layer has curves. Convert them to straight segments.") from None
    table = table.drop_columns(geometry)
    crs = None if "undefined" in str(about["crs"])[:40].lower() else about["crs"]  # GeoPackage's stand-ins for none
    return table, geometries, crs


def features_of(properties: Table, geometries: Any, kind: str, crs: str | None) -> Features:
    import shapely

    from manyways.geo.areas import single_parts

    parts, owners = single_parts(geometries)
    wanted = (shapely.get_type_id(parts) == shapely.GeometryType[kind.upper()]) & ~shapely.is_empty(parts)
    return Features(properties, len(geometries), lines_of(parts[wanted]), owners[wanted], crs)


def _copied(path: Path, extension: str, folder: Path) -> Path:
    name, signature, companions = BINARY[extension]
    start = read_bytes(path, 100)
    if not start.startswith(signature):
        raise file_error(path, f"This is not a {name}. Check its extension.")
    sources = {extension: path} | {end: find_beside(path, plain_name(path).stem + end) for end in companions}
    for end, source in sources.items():
        if source is not None:
            with open_bytes(source) as stream, (folder / f"layer{end}").open("wb") as target:
                shutil.copyfileobj(stream, target)
        elif end in (".shx", ".dbf"):
            raise file_error(path, f"Its {end} file is missing. Keep a Shapefile's files in one folder.")
    copy = folder / f"layer{extension}"
    if extension == ".shp":
        _check_shapefile(path, copy)
    return copy


def _check_shapefile(path: Path, copy: Path) -> None:
    """GDAL would pass off the shapes of a cut file as empty, and do without a table that it cannot read."""
    for end in ".shp", ".shx", ".dbf":
        header = read_bytes(copy.with_suffix(end), 32)
        declared = 2 * int.from_bytes(header[24:28])  # in 16-bit words
        if end == ".dbf":
            rows, header_size, row_size = struct.unpack_from("<4xIHH", header.ljust(32))
            declared = header_size + rows * row_size
        if copy.with_suffix(end).stat().st_size < max(declared, 32):
            raise file_error(path, f"Its {end} file is shorter than its header declares. Is it cut short?")


def _choose_layer(path: Path, copy: Path, kind: str, given: str | None) -> str:
    import pyogrio

    kinds = {str(name): geometry for name, geometry in pyogrio.list_layers(copy) if geometry}
    if given is not None:
        return checks.one_of("layer", given, kinds)
    fitting = [name for name in kinds if kind in kinds[name] or kinds[name] == "Unknown"] or list(kinds)[:1]
    if len(fitting) > 1:
        fields = {name: set(pyogrio.read_info(copy, layer=name)["fields"]) for name in fitting}
        fitting = [name for name in fitting if not any(map(fields[name].issuperset, _RESULT_COLUMNS))] or fitting
    if len(fitting) != 1:
        own = "nodes" if kind == "Point" else "areas"
        choice = "Choose one with layer=." if kind == "LineString" else f"Save the {own} in a file of their own."
        raise file_error(
            path, f"The layer could be any of {quoted(fitting)}. {choice}" if fitting else "It has no map."
        )
    return fitting[0]
