"""`save`: write a result to a path or an open file."""

import os
import secrets
import shutil
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import IO, Any, BinaryIO

from manyways.core.errors import InputError, needing_extras
from manyways.process.forks import delaying_forks
from manyways.readers.files import FilePath, as_path
from manyways.results.choice import Choice
from manyways.results.field import Field
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.results.trace.trace import Trace
from manyways.results.trace.traced import is_traced
from manyways.spaces.places import area_files
from manyways.writers.layer import heat_layer, sets_in
from manyways.writers.streams.open_files import Draft, deliver, format_of, is_stream, name_of

# Each module has `write(result, binary file)`, and is imported when first needed.
_LAYER_WRITERS = {
    ".geojson": "geojson",
    ".gpx": "gpx",
    ".gpkg": "geopackage",
    ".csv": "csv_file",
    ".parquet": "parquet",
}
WRITERS = {
    **dict.fromkeys((".png", ".svg", ".pdf"), "picture"),
    ".html": "html_file",
    ".json": "json_file",
    **_LAYER_WRITERS,
    **dict.fromkeys((".tif", ".tiff"), "geotiff"),
}
TRACE_WRITERS = {".gif": "traces.gif_file", ".html": "traces.html_file"}
# The others lean on global state: Matplotlib's parser and fonts, GDAL's options, and the filters of warnings.
_TEXT_WRITERS = ("geojson", "gpx", "csv_file", "json_file")
_ONE_AT_A_TIME = threading.RLock()


def save(result: object, path: str | PathLike[str] | IO[Any], *, format: str | None = None, heat: bool = False) -> None:
    """Write a `Route`, `Routes`, a list of `Routes`, a `Choice` or a `Field`. If that fails, an older file stays whole.

    After `trace=True`, a `.gif` or an `.html` plays the search. A format that keeps nothing of it gives a warning.

    Args:
        path: A file's name, or an open file or buffer. That is left open, and gets nothing unless the writer succeeds.
        format: An extension such as "geojson", for an open file whose name has none.
        heat: Write the edges or cells that the routes use, with their shares, in place of the routes. Of a `Choice`,
            that of all the routes scored. JSON and the web page hold both. A `Route` or a `Field` is refused.
    """
    traced = is_traced(result) and not heat
    extension = format_of(path, format, WRITERS | TRACE_WRITERS)
    stream = path if is_stream(path) else None
    if stream is None:
        path = check_destination(path, traced=traced)  # type: ignore[arg-type]
    else:
        path = name_of(stream, extension)
        _check_format(path, traced)
    if traced and path.suffix.lower() not in TRACE_WRITERS:
        _note_lost_trace(result, path)
    if stream is None and extension != ".gpkg":  # which only gains a layer
        check_is_no_input(path, _sources_of(result))
    with needing_extras(f"Writing {path}"):
        try:
            if heat:
                result = _as_heat(result, extension)
            if stream is not None:
                deliver(_content(result, path, traced), stream)
            elif extension == ".gpkg":
                _write(result, path, traced, path)
            else:
                with replacing(path) as draft, draft.open("wb") as file:
                    _write(result, path, traced, file)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
        except InputError as error:
            raise InputError(f"Cannot write {path}: {error}") from None


def _write(result: object, path: Path, traced: bool, target: BinaryIO | Path) -> None:
    writer = _writer_for(path, traced)
    if _writers(traced)[path.suffix.lower()] in _TEXT_WRITERS:
        writer.write(result, target)
    else:
        with delaying_forks(), _ONE_AT_A_TIME:
            writer.write(result, target)


def _content(result: object, name: Path, traced: bool) -> bytes:
    if name.suffix.lower() == ".gpkg":  # SQLite needs a real file
        with TemporaryDirectory() as folder:
            _write(result, name, traced, path := Path(folder, "layer.gpkg"))
            return path.read_bytes()
    _write(result, name, traced, draft := Draft(name))
    return draft.getvalue()


def _note_lost_trace(result: object, path: Path) -> None:
    """A lone route's picture and JSON have the order of expansion."""
    advice = f"Save the search as {' or '.join(TRACE_WRITERS)}."
    if any(isinstance(part, Trace) for part in (result if isinstance(result, list | tuple) else [result])):
        raise InputError(f"Cannot write {path}: it cannot hold a trace. {advice}")
    has_order = isinstance(result, Route) and result.visited_indices is not None
    if not (has_order and WRITERS[path.suffix.lower()] in ("picture", "json_file")):
        warnings.warn(f"{path} holds what was found, but not the trace. {advice}", stacklevel=3)


def _sources_of(result: object) -> set[Path]:
    result = result.route if isinstance(result, Trace) else result
    if isinstance(result, list | tuple):
        return set().union(*map(_sources_of, result))
    result = result.routes if isinstance(result, Choice) else result
    route = result.shortest if isinstance(result, Routes) else result
    ends = (result.start, result.goal) if isinstance(result, Field) else getattr(route, "areas", ())
    return {*getattr(getattr(result, "space", None), "sources", ()), *area_files(ends)}


def check_is_no_input(path: FilePath, inputs: Iterable[FilePath]) -> None:
    """Under any spelling, and through any link."""
    for source in inputs:
        with suppress(OSError):  # either does not exist
            if as_path("path", path).samefile(as_path("path", source)):
                raise InputError(f"Cannot write {path}: it is one of the inputs, {source}. Choose another name.")


def check_destination(path: str | PathLike[str], *, new_folder: Path | None = None, traced: bool = False) -> Path:
    """Refuse a file that `save` could not write, before any work is spent on what goes into it."""
    path = as_path("path", path)
    _check_format(path, traced)
    check_folder(path, new_folder)
    _writer_for(path, traced)
    return path


def _check_format(path: Path, traced: bool) -> None:
    if path.suffix.lower() == ".mwmap":
        raise InputError(f"Cannot write {path}: a .mwmap holds a map alone. Use space.save, or `manyways prepare`.")
    if path.suffix.lower() == ".gif" and not traced:
        raise InputError(
            f"Cannot write {path}: a GIF plays a search, so it is for routes that were found with trace=True "
            "(--trace), and not for their heat. For a still picture, use .png."
        )
    if path.suffix.lower() not in (writers := _writers(traced)):
        raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(writers)}.")


def check_folder(path: Path, new_folder: Path | None = None) -> None:
    if path.parent != new_folder and not os.path.isdir(path.parent):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"Cannot write {path}: it is a folder.")


def _as_heat(result: object, extension: str) -> object:
    if isinstance(result, Field):
        raise InputError("heat=True is for routes. A Field is saved as it is, without that option.")
    sets = sets_in(result)
    if extension in _LAYER_WRITERS:
        return heat_layer(sets)
    if WRITERS[extension] == "picture":
        return sets  # as panels, since a few Routes alone would be drawn as lines
    return result.routes if isinstance(result, Choice) else result


def _writers(traced: bool) -> dict[str, str]:
    return WRITERS | TRACE_WRITERS if traced else WRITERS


def _writer_for(path: Path, traced: bool) -> ModuleType:
    with needing_extras(f"Writing {path}"):
        return import_module(f"{__package__}.{_writers(traced)[path.suffix.lower()]}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, with its extension, that takes its place only if the block succeeds."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}{path.suffix.lower()}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
