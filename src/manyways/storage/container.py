"""An uncompressed zip of aligned .npy arrays and one JSON document, with a checksum of the whole file at its end."""

import io
import json
import math
import mmap
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_STORED, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from manyways.core.arrays import Array
from manyways.core.errors import InputError
from manyways.readers.files import open_bytes

DOCUMENT = "map.json"
_SEAL, _DIGITS = b"manyways crc32=", 8  # the zip's comment
_ALIGNMENT, _ALIGNMENT_FIELD = 64, 0xA11E
_LOCAL_HEADER, _ZIP64_FIELD = struct.Struct("<26xHH"), 20  # the first ends with the lengths of the name and the fields
_NPY_START = struct.Struct("<8sH")
_BLOCK = 1 << 20


class DamageError(Exception):
    """What a file holds is no map. It names the part."""


def require(is_sound: Any, part: str) -> None:
    if not is_sound:
        raise DamageError(part)


class Writer:
    """Gathers arrays, and gives the names by which the document refers to them."""

    def __init__(self) -> None:
        self._arrays: dict[str, Array] = {}
        self._names: dict[Any, str] = {}

    def add(self, name: str, array: Array) -> str:
        """An array that has been added before keeps its first name, and so comes back as one object."""
        array = np.ascontiguousarray(array)
        name = self._names.setdefault((array.ctypes.data, array.dtype, array.shape) if array.size else name, name)
        self._arrays.setdefault(name, array)
        return name

    def write(self, document: dict[str, Any], path: Path) -> None:
        text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        with path.open("wb") as stream, ZipFile(stream, "w") as archive:
            with _aligned_member(archive, DOCUMENT, stream.tell()) as member:
                member.write(text.encode("utf-8", "surrogatepass"))
            for name, array in self._arrays.items():
                with _aligned_member(archive, f"{name}.npy", stream.tell()) as member:
                    npy.write_array(member, array, (1, 0), allow_pickle=False)
            archive.comment = _SEAL + bytes(_DIGITS)
        seal(path)


@contextmanager
def _aligned_member(archive: ZipFile, name: str, position: int) -> Iterator[IO[bytes]]:
    info, field = ZipInfo(name), struct.Struct("<HHH")
    padding = -(position + _LOCAL_HEADER.size + len(name) + field.size + _ZIP64_FIELD) % _ALIGNMENT
    info.extra = field.pack(_ALIGNMENT_FIELD, 2 + padding, _ALIGNMENT) + bytes(padding)
    with archive.open(info, "w", force_zip64=True) as member:
        yield member


def seal(path: Path) -> None:
    """A zip's own checksums leave out its headers, so one more covers every byte."""
    checksum, end = 0, path.stat().st_size - _DIGITS
    with path.open("rb+") as stream:
        while block := stream.read(min(_BLOCK, end - stream.tell())):
            checksum = zlib.crc32(block, checksum)
        stream.write(b"%08x" % checksum)


class Reader:
    """A file whose checksum is right. Its arrays are read-only views of it."""

    def __init__(self, path: Path) -> None:
        content = _content_of(path)
        self._bytes = memoryview(content)
        if self._bytes[-_DIGITS - len(_SEAL) : -_DIGITS] != _SEAL:
            raise InputError("It is cut short, or is no saved map. Those come from space.save or `manyways prepare`.")
        if self._bytes[-_DIGITS:] != b"%08x" % zlib.crc32(self._bytes[:-_DIGITS]):
            raise InputError("It has been altered or damaged since it was saved: its checksum is wrong. Save it again.")
        with ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
            self._spans = {info.filename: self._span_of(info) for info in archive.infolist()}
        edges = [0, *(edge for span in sorted(self._spans.values()) for edge in span), len(content)]
        require(all(one <= other for one, other in pairwise(edges)), "the sizes of its members")
        self._arrays: dict[str, Array] = {}
        self._headers: dict[bytes, Any] = {}  # most repeat, and parsing one takes longer than the rest of its work
        self.document = json.loads(bytes(self._member(DOCUMENT)))

    def array(self, name: str, dtype: Any = None, shape: tuple[int | None, ...] | None = None) -> Array:
        """In `shape`, `None` is any length."""
        if name not in self._arrays:
            self._arrays[name] = self._mapped(name)
        array = self._arrays[name]
        require(dtype is None or array.dtype == dtype, f"the type of {name}")
        if shape is not None:
            fits = (wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))
            require(len(shape) == array.ndim and all(fits), f"the shape of {name}")
        return array

    def ids(self, name: str, count: int, shape: tuple[int | None, ...] = (None,)) -> Array:
        """Positions among `count` things."""
        ids = self.array(name, np.uint32, shape)
        require(not ids.size or ids.max() < count, name)
        return ids

    def claim(self, name: str) -> None:
        """For an array that is expanded in memory: were it named again and again, a small file could fill that."""
        del self._spans[f"{name}.npy"], self._arrays[name]

    def _span_of(self, info: ZipInfo) -> tuple[int, int]:
        require(info.compress_type == ZIP_STORED and info.header_offset >= 0, "the packing of its members")
        begin = (
            info.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack_from(self._bytes, info.header_offset))
        )
        return begin, begin + info.file_size

    def _member(self, name: str) -> memoryview:
        require(name in self._spans, f"the missing member {name}")
        return self._bytes[slice(*self._spans[name])]

    def _mapped(self, name: str) -> Array:
        member = self._member(f"{name}.npy")
        magic, length = _NPY_START.unpack_from(member)
        require(magic == npy.magic(1, 0), f"the header of {name}")
        header, data = bytes(member[len(magic) : _NPY_START.size + length]), member[_NPY_START.size + length :]
        if header not in self._headers:
            self._headers[header] = npy.read_array_header_1_0(io.BytesIO(header))
        shape, is_by_columns, dtype = self._headers[header]
        require(not (is_by_columns or dtype.hasobject) and shape and min(shape) >= 0, f"the header of {name}")
        require(math.prod(shape) * dtype.itemsize == len(data), f"the size of {name}")
        array = np.frombuffer(data, dtype).reshape(shape)
        require(array.flags.aligned and _has_legal_bits(array), name)
        return array


def _content_of(path: Path) -> Any:
    """A compressed file, or one on a file system that maps none, is read into memory."""
    with open_bytes(path) as stream:
        if isinstance(stream, io.BufferedReader):
            try:
                return mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
            except (OSError, ValueError):  # the second for an empty file
                pass
        return stream.read()


def _has_legal_bits(array: Array) -> bool:
    """Not every pattern is a boolean, or a character."""
    if array.dtype.kind == "U":
        return bool(array.view(f"{array.dtype.str[0]}u4").max(initial=0) <= 0x10FFFF)
    return array.dtype.kind != "b" or bool(array.view(np.uint8).max(initial=0) <= 1)
