"""SRTM tiles: a square of big-endian heights, which only the file's name places."""

import io
import math
import re
import zipfile
from pathlib import Path

import numpy as np

from manyways.core.arrays import Array, Flags
from manyways.core.errors import InputError
from manyways.geo.georeference import Transform
from manyways.readers.files import open_bytes, plain_name

_CORNER = re.compile(r"([ns])(\d\d)([ew])(\d\d\d)")
_VOID, _MOST_BYTES = -32768, 2 * 7201**2
_LEAST_SEA = 1e-4  # of a tile: about a square kilometre


def read_srtm(path: Path) -> tuple[Array, Transform]:
    """The heights of a .hgt file, or of the one in a .zip, masked where there are none, and where they lie."""
    name = plain_name(path).name
    with open_bytes(path) as stream:
        name, content = _unzipped(stream.read()) if name.endswith(".zip") else (name, stream.read(_MOST_BYTES + 1))
    if not (corner := _CORNER.search(name)):
        raise InputError("An SRTM tile must be named after its south-west corner, as N42E001.hgt is.")
    side = math.isqrt(len(content) // 2)
    if side < 2 or len(content) != 2 * side**2:
        raise InputError("It is cut short, or no SRTM tile: those are a square of 16-bit heights, such as 1201 × 1201.")
    south, west = int(corner[2]) * (-1 if corner[1] == "s" else 1), int(corner[4]) * (-1 if corner[3] == "w" else 1)
    heights, cell = np.frombuffer(content, ">i2").reshape(side, side), 1 / (side - 1)
    return np.ma.masked_equal(heights, _VOID), (cell, 0.0, west - cell / 2, 0.0, -cell, south + 1 + cell / 2)


def sea_in(heights: Array) -> Flags:
    """SRTM flattens the sea to exactly 0. Land at 0 comes in specks, or lies inland."""
    from scipy.ndimage import label

    parts = label(np.ma.filled(heights == 0, False), np.ones((3, 3)))[0]
    at_edge = np.setdiff1d(np.append(parts[[0, -1]], parts[:, [0, -1]]), 0)
    sizes = np.bincount(parts.ravel())
    return np.isin(parts, at_edge[sizes[at_edge] >= _LEAST_SEA * parts.size])


def _unzipped(content: bytes) -> tuple[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = [name for name in archive.namelist() if re.search(r"(?i)(^|/)[^./][^/]*\.hgt$", name)]
            if len(names) != 1:
                raise InputError(f"It holds {len(names)} .hgt files, not one. Unpack it, and give the rasters in it.")
            with archive.open(names[0]) as member:
                return Path(names[0]).name.lower(), member.read(_MOST_BYTES + 1)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"It cannot be unpacked: {error}.") from None
