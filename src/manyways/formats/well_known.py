"""The OGC's well-known text and binary forms of a layer's shapes."""

import struct

from manyways.arrays import Floats
from manyways.formats.layer import Layer

_LITTLE_ENDIAN, _POINT, _LINE = 1, 1, 2


def line_as_text(xy: Floats) -> str:
    return f"LINESTRING ({', '.join(f'{x!r} {y!r}' for x, y in xy.tolist())})"


def shapes_as_binary(layer: Layer) -> list[bytes]:
    def header(xy: Floats) -> bytes:
        if layer.geometry_type == "Point":
            return struct.pack("<BI", _LITTLE_ENDIAN, _POINT)
        return struct.pack("<BII", _LITTLE_ENDIAN, _LINE, len(xy))

    return [header(xy) + xy.astype("<f8").tobytes() for xy in layer.shapes()]
