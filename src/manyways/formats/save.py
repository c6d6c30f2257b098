"""`save`: write a result in the format that the file's extension names."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from pathlib import Path

from manyways.errors import InputError

# Each module has `write(result, path)`, and is imported when first needed.
WRITERS = {".png": "picture", ".svg": "picture", ".pdf": "picture", ".json": "json_file"}


def save(result: object, path: str | PathLike[str]) -> None:
    """Write a `Route`, `Routes`, a list of `Routes` or a `Field`. If that fails, an older file stays whole."""
    path = check_destination(path)
    writer = import_module(f"manyways.formats.{WRITERS[path.suffix.lower()]}")
    try:
        with replacing(path) as draft:
            writer.write(result, draft)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


def check_destination(path: str | PathLike[str]) -> Path:
    """Refuse a file that `save` could not write, before any work is spent on what goes into it."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"Cannot write {path}: the name must end in one of {', '.join(WRITERS)}.")
    if not os.path.isdir(path.parent):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"Cannot write {path}: it is a folder.")
    return path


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
