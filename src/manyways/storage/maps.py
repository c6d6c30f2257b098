"""`Space.save`, and the reader of what it writes."""

from pathlib import Path
from typing import Any

import numpy as np

from manyways import __version__
from manyways.core.errors import InputError
from manyways.readers.files import FilePath, as_path
from manyways.readers.nodes import in_steps
from manyways.spaces.space import Space
from manyways.storage import graph, grid
from manyways.storage.container import DamageError, Reader, Writer, require

EXTENSION, VERSION = ".mwmap", 1
_FORMAT = "manyways map"
_KINDS: dict[str, Any] = {"graph": graph, "grid": grid}


def save_space(space: Space, path: FilePath) -> None:
    from manyways.writers.save import WRITERS, replacing, save  # which opening a map has no need to load

    if WRITERS.get(as_path("path", path).suffix.lower()) == "picture":
        return save(space, path)
    path, writer, kind = checked_destination(space, path), Writer(), space.describe()["kind"]
    try:
        heading = {"format": _FORMAT, "version": VERSION, "written_by": __version__, "kind": kind}
        document = heading | _KINDS[kind].store(writer, space)
        with replacing(path) as draft:
            return writer.write(document, draft)
    except (OSError, InputError) as error:
        raise InputError(f"Cannot write {path}: {getattr(error, 'strerror', None) or error}") from None


def checked_destination(space: Space, given: FilePath) -> Path:
    """A saved map may replace the one that it was opened from, but no other input."""
    from manyways.writers.save import check_folder, check_is_no_input

    path = as_path("path", given)
    if path.suffix.lower() != EXTENSION:
        raise InputError(f"Cannot write {path}: the name of a saved map must end in {EXTENSION}.")
    check_folder(path)
    check_is_no_input(path, [source for source in space.sources if source.suffix.lower() != EXTENSION])
    return path


def read_saved(path: Path, *, cost: str | None = None) -> Space:
    try:
        with np.errstate(all="ignore"):  # the checks may meet any number
            space = _restored(Reader(path))
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:  # the parsers of zip, JSON, .npy, times and shapes each have errors of their own
        part = str(error) if isinstance(error, DamageError) else f"{type(error).__name__}: {error}"
        raise InputError(f"It does not hold a sound map. The fault is in {part!r:.200}. Save it again.") from error
    return space if cost is None else _with_cost(space, cost)


def _restored(reader: Reader) -> Space:
    stored = reader.document
    require(stored["format"] == _FORMAT and type(stored["version"]) is int and stored["version"] >= 1, "format")
    if stored["version"] > VERSION:
        raise InputError(
            f"It is a saved map of format {stored['version']}, and manyways {__version__} reads formats up to "
            f"{VERSION}. Upgrade manyways to {stored.get('written_by')!r:.40} or later."
        )
    space: Space = _KINDS[stored["kind"]].restore(reader, stored)
    return space


def _with_cost(space: Any, cost: str) -> Any:
    """As other readers take it: an attribute's name in any letter case, or "steps"."""
    if not isinstance(cost, str):
        raise InputError(f"cost takes the name of an attribute, not {cost!r}. For other costs, use with_costs.")
    names = [cost] if cost in space.attrs else [name for name in space.attrs if str(name).casefold() == cost.casefold()]
    if names or cost != "steps" or not hasattr(space, "edge_ends"):
        name = next(iter(names), cost)
        return space.with_costs(name).described(unit=space._attr_units.get(name))
    return in_steps(space._changed(_extras=None, _table=None))
