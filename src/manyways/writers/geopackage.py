"""A layer of a GeoPackage, in the map's own reference system. All else in an existing file stays.

GDAL writes to a copy. SQLite's backup makes that copy and puts it back in one transaction, so that both heed the locks
and the -wal file of a program that has the file open.
"""

import re
import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyogrio import errors, get_gdal_config_option, raw, set_gdal_config_options

from manyways.core.errors import InputError
from manyways.results.route import OF_LOOPS
from manyways.writers.arrow import batches, stream_without_nul
from manyways.writers.columns.measures import MEASURES, SNAPS
from manyways.writers.layer import FRACTIONS, Layer, layer_of
from manyways.writers.save import replacing

_SECONDS_TO_WAIT = 5  # for another program's lock
_PAGES_AT_ONCE = 4096
# GDAL builds the spatial index in memory up to this size, some 3 million rows, and then on disk, which is slower.
# With a thread for that, rows would pile up in a queue.
_GDAL_OPTIONS = {"OGR_GPKG_MAX_RAM_USAGE_RTREE": 125_000_000, "OGR_GPKG_ALLOW_THREADED_RTREE": False}
_RESERVED = ("gpkg", "sqlite_", "rtree_", "layer_styles")
_NOT_A_GEOPACKAGE = "it exists, and is not a GeoPackage. Choose another name, or delete it."
_OPTIONAL = {
    *OF_LOOPS,
    "fid",
    "geometry",
    "set",
    "temperature",
    "score",
    "second_score",
    "probability",
    "via",
}  # of our layers
_OPTIONAL_IN = {"routes": {*MEASURES, *SNAPS}, "pairs": set(MEASURES), "heat": set(FRACTIONS)}


def write(result: object, path: Path) -> None:
    """Unlike other writers, this is given the file itself, not a draft."""
    layer = layer_of(result)
    if not layer.space.is_located:
        raise InputError("This graph has no coordinates. Make or read it with coords=, or save as .csv or .json.")
    path = path.resolve()
    try:
        with TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            (_update if path.exists() and path.stat().st_size else _create)(layer, path, Path(folder, "copy.gpkg"))
    except (sqlite3.Error, errors.DataSourceError, errors.DataLayerError) as error:
        is_foreign = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB
        raise InputError(_NOT_A_GEOPACKAGE if is_foreign else f"{error}.") from error


def _create(layer: Layer, path: Path, copy: Path) -> None:
    _add_layer(layer, copy)
    if path.exists() and path.stat().st_size:  # another program was quicker
        _update(layer, path, copy.with_stem("second"))
        return
    with replacing(path) as draft:
        shutil.copymode(draft, copy)
        copy.replace(draft)
        for ending in ("-wal", "-shm", "-journal"):  # those of a deleted file would be applied to this one
            Path(f"{path}{ending}").unlink(missing_ok=True)


def _update(layer: Layer, path: Path, copy: Path) -> None:
    with closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT)) as original:
        if "gpkg_contents" not in _names_in(original):
            raise InputError(_NOT_A_GEOPACKAGE)
        version = original.execute("PRAGMA data_version").fetchone()
        with closing(sqlite3.connect(copy)) as database:
            original.backup(database, pages=_PAGES_AT_ONCE, progress=_refuse_a_lock)
        _add_layer(layer, copy)
        if original.execute("PRAGMA data_version").fetchone() != version:
            raise InputError("another program changed it meanwhile. It is as that program left it: save again.")
        with closing(sqlite3.connect(copy)) as database:
            database.backup(original, pages=_PAGES_AT_ONCE, progress=_refuse_a_lock)


def _refuse_a_lock(status: int, _remaining: int, _total: int) -> None:
    """Or a backup would wait for ever."""
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise InputError("another program has locked it. Finish editing there, or choose another name.")


def _add_layer(layer: Layer, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        name, before = _name_for(layer, database), _tables_in(database)
    rows = _write_rows(layer, path, name)
    # GDAL can miss a full disk, and pyogrio starts afresh if it cannot open a file.
    with closing(sqlite3.connect(path)) as database:
        if lost := before - _tables_in(database):
            raise InputError(f"GDAL cannot add to it without losing {min(lost)!r}. Choose another name.")
        for table in (name, f"rtree_{name}_geometry_rowid"):
            if database.execute(f'SELECT count(*) FROM "{table}"').fetchone() != (rows,):
                raise InputError("not all of the layer was written. The disk may be full.")


def _write_rows(layer: Layer, path: Path, name: str) -> int:
    rows = 0
    failures: list[BaseException] = []

    def counted() -> Iterator[Any]:
        nonlocal rows
        try:
            for batch in batches(layer, with_lists=False):
                rows += len(batch)
                yield batch
        except BaseException as failure:  # GDAL would turn it, even Ctrl-C, into an error of its own
            failures.append(failure)

    options = {"geometry_name": "geometry", "geometry_type": layer.geometry_type, "crs": layer.space.crs}
    earlier = {option: get_gdal_config_option(option) for option in _GDAL_OPTIONS}
    try:
        set_gdal_config_options(_GDAL_OPTIONS)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            warnings.filterwarnings("ignore", category=RuntimeWarning)  # GDAL's remarks on what else the file holds
            stream = stream_without_nul(counted())
            raw.write_arrow(stream, path, name, "GPKG", layer_options={"GEOMETRY_NAME": "geometry"}, **options)
    finally:
        set_gdal_config_options(earlier)
        if failures:
            raise failures[0]
    return rows


def _name_for(layer: Layer, database: sqlite3.Connection) -> str:
    """That of our earlier layer with the same columns, if there is one, or else one that is free."""
    base = re.sub(r"\W+", "_", layer.name).strip("_") or "values"
    base = "values_" * base.lower().startswith(_RESERVED) + base
    optional = _OPTIONAL | _OPTIONAL_IN.get(layer.name, set())
    ours, taken = set(next(layer.blocks()).columns) - optional, _names_in(database)
    for name in sorted(_tables_in(database)):
        if re.fullmatch(rf"{base}(_manyways)*|values", name):  # the first release called every Field "values"
            columns = {column for (column,) in database.execute("SELECT name FROM pragma_table_info(?)", [name])}
            is_the_map = ours <= layer.space.attrs.keys()
            if columns - optional == ours and not is_the_map:
                return name
    if "gpkg_contents" in taken:
        taken |= {str(title).lower() for (title,) in database.execute("SELECT identifier FROM gpkg_contents")}
    return next(name for repeats in count() if (name := base + "_manyways" * repeats).lower() not in taken)


def _tables_in(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _names_in(database: sqlite3.Connection) -> set[str]:
    return {name.lower() for (name,) in database.execute("SELECT name FROM sqlite_master")}
