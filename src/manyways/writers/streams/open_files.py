"""Open files and buffers as the destinations of `save`."""

import codecs
import io
from collections.abc import Collection
from os import PathLike, fsdecode
from pathlib import Path
from typing import IO, Any, TypeGuard

from manyways.core.errors import InputError
from manyways.readers.files import as_path

_TEXT_FORMATS = (".geojson", ".json", ".gpx", ".csv", ".html", ".svg")


class Draft(io.BytesIO):
    """What a writer fills. Like a file, it has a name that tells its format."""

    def __init__(self, name: Path) -> None:
        super().__init__()
        self.name = str(name)


def is_stream(destination: object) -> TypeGuard[IO[Any]]:
    return hasattr(destination, "write") and not isinstance(destination, PathLike)


def format_of(destination: Any, given: object, known: Collection[str]) -> str:
    """An extension, in lower case. One that is given and one in the name must agree."""
    name = _own_name(destination) if is_stream(destination) else as_path("path", destination)
    own, choices = name.suffix.lower(), ", ".join(extension[1:] for extension in known)
    if given is None:
        if is_stream(destination) and own not in known:
            raise InputError(f"An open file or buffer whose name does not tell its format needs format=: {choices}.")
        return own
    if not isinstance(given, str) or (extension := "." + given.lower().removeprefix(".")) not in known:
        raise InputError(f"format must be one of {choices}, not {given!r}.")
    if own.replace("tiff", "tif") != extension.replace("tiff", "tif") and (own in known or not is_stream(destination)):
        raise InputError(f"Cannot write {name} with format={given!r}: the name must end in {extension}.")
    return extension


def name_of(stream: IO[Any], extension: str) -> Path:
    """For messages. It ends in the extension. Refuses a stream that cannot take the format."""
    name = _own_name(stream)
    name = name if name.suffix.lower() == extension else Path(f"<buffer>{extension}")
    if getattr(stream, "closed", False) or (isinstance(stream, io.IOBase) and not stream.writable()):
        raise InputError(f"Cannot write {name}: it is not open for writing.")
    if _takes_text(stream):
        if extension not in _TEXT_FORMATS:
            raise InputError(f"Cannot write {name}: the format is binary. Use io.BytesIO, or open the file with 'wb'.")
        if codecs.lookup(encoding := getattr(stream, "encoding", None) or "utf-8").name not in ("utf-8", "utf-8-sig"):
            raise InputError(f"Cannot write {name}: the format is UTF-8, not {encoding}. Open the file with 'wb'.")
    return name


def deliver(content: bytes, stream: IO[Any]) -> None:
    if _takes_text(stream):
        stream.write(content.decode())
    elif isinstance(stream, io.RawIOBase):  # it may take only a part at a time
        left = memoryview(content)
        while left:
            if (count := stream.write(left)) is None:
                raise InputError("it is non-blocking, and full. Save to io.BytesIO, and send that.")
            left = left[count:]
    else:
        stream.write(content)


def _own_name(stream: IO[Any]) -> Path:
    name = getattr(stream, "name", None)
    return Path(fsdecode(name) if isinstance(name, str | bytes | PathLike) else "")


def _takes_text(stream: IO[Any]) -> bool:
    """Temporary files are wrappers, of neither class."""
    return isinstance(stream, io.TextIOBase) or bool(getattr(stream, "encoding", None))
