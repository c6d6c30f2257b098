"""Grids drawn with one character for each cell."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from manyways.core.arrays import Flags
from manyways.readers.files import file_error

Drawing = Mapping[int, str]  # the rows, by their line numbers


def check_characters(path: Path, rows: Drawing, allowed: str, legend: str) -> None:
    stranger = re.compile(f"[^{re.escape(allowed)}]")
    for line, row in rows.items():
        if found := stranger.search(row):
            raise file_error(path, f"Unknown character {found[0]!r} in column {found.start() + 1}. {legend}", line)


def free_cells(path: Path, rows: Drawing, width: int, free: str) -> Flags:
    """Where the checked rows, which must all be `width` long, hold one of the `free` characters."""
    for line, row in rows.items():
        if len(row) != width:
            raise file_error(path, f"This row has {len(row):,} cells, but the map is {width:,} wide.", line)
    codes = np.frombuffer("".join(rows.values()).encode(), np.uint8).reshape(len(rows), width)
    return np.isin(np.arange(128), list(free.encode()))[codes]
