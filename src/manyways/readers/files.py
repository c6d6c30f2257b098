"""Finding and opening files, plain or compressed, and errors that say where in them."""

import bz2
import gzip
import io
import lzma
import operator
import os
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeAlias

from manyways.core.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_QUOTED_LENGTH = 80
_EMPTY = ["".encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")]  # byte-order marks alone
_opened: ContextVar[dict[Path, None]] = ContextVar("opened")


def as_path(name: str, given: FilePath) -> Path:
    try:
        return Path(os.path.expanduser(given))  # noqa: PTH111  Path.expanduser raises on an unknown user
    except TypeError:
        raise InputError(f"{name} must be the path of a file, not a {type(given).__name__}.") from None


def plain_name(path: Path) -> Path:
    """The file's name in lower case, without the ending that compression added."""
    return Path((path.stem if path.suffix.lower() in COMPRESSIONS else path.name).lower())


def find_beside(path: Path, *names: str) -> Path | None:
    """The file in `path`'s folder with the first of these names that exists, in any case, compressed or not."""
    files = sorted(path.parent.glob("*"))
    for name in names:
        if found := [file for file in files if plain_name(file).name == name.lower()]:
            # A folder may hold both A.co and a.co: take the one that is spelled most like `path`.
            return max(found, key=lambda file: sum(map(operator.eq, file.name, path.name)))
    return None


@contextmanager
def noting_files() -> Iterator[Collection[Path]]:
    """The files that are opened within the block."""
    token = _opened.set({})
    try:
        yield _opened.get()
    finally:
        _opened.reset(token)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """The decompressed content. Any failure to read it becomes an `InputError`."""
    try:
        with COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb") as stream:
            _opened.get({})[path.resolve()] = None
            yield stream
    except UnicodeDecodeError:
        raise file_error(path, "This is not UTF-8 text. Check its extension, or save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        reason = getattr(error, "strerror", None) or f"It is cut short, damaged or misnamed: {error}"
        raise file_error(path, f"{reason}.") from None


def read_bytes(path: Path, most: int = -1) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(most)


def read_filled(path: Path) -> bytes:
    if (content := read_bytes(path)) in _EMPTY:
        raise file_error(path, "The file is empty.")
    return content


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        yield text


def filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number. A file without any is an error."""
    empty = True
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if not line.isspace():
                empty = False
                yield number, line.strip()
    if empty:
        raise file_error(path, "The file is empty.")


def file_error(path: Path, problem: str, line: int | str | None = None) -> InputError:
    """`line` is a number, or a place in words, such as "row 7"."""
    place = "" if line is None else f", {line}" if isinstance(line, str) else f", line {line}"
    error = InputError(f"{path}{place}: {problem}")
    error.names_file = True
    return error


def unexpected(path: Path, line: int, expected: str, found: str, *, advice: str = "") -> InputError:
    shown = found.strip().replace("\t", " ")
    more = "..." if len(shown) > _QUOTED_LENGTH else ""
    return file_error(path, f"Expected {expected}, not {shown[:_QUOTED_LENGTH]!r}{more}. {advice}".rstrip(), line)


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Name the file in the errors that name none yet. `read` does so round every reader."""
    try:
        yield
    except InputError as error:
        if error.names_file:
            raise
        raise file_error(path, str(error)) from None
