"""Moving AI's benchmark maps (.map) and their scenarios (.scen)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from manyways.readers.files import (
    FilePath,
    as_path,
    blaming,
    file_error,
    filled_lines,
    find_beside,
    plain_name,
    unexpected,
)
from manyways.readers.grids.characters import check_characters, free_cells
from manyways.readers.read import GRID_OPTIONS, check_options
from manyways.spaces.grid.grid import Cell, Grid, check_grid_shape

_FREE, _BLOCKED = ".GS", "@OTW"
_HEADER_LINE = re.compile(r"type\s+\w+|(?P<side>height|width)\s+(?P<size>\d{1,30})", re.IGNORECASE)
_TRIP_LINE = re.compile(r"\d+\s+(\S.*?)" + r"\s+(\d{1,30})" * 6 + r"\s+(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)")


class Trip(NamedTuple):
    """Two `(row, col)` cells, and the published length: for 8 moves, cells of size 1 and no cut corners."""

    start: Cell
    goal: Cell
    length: float


@dataclass(frozen=True)
class Scenario:
    """A benchmark's map and its trips."""

    grid: Grid
    trips: tuple[Trip, ...]

    def __repr__(self) -> str:
        return f"<Scenario: {len(self.trips):,} trips on {self.grid!r}>"


def read_map(path: Path, **options: Any) -> Grid:
    lines = filled_lines(path)
    height, width = _read_shape(path, lines)
    rows = dict(lines)
    check_characters(path, rows, _FREE + _BLOCKED, f"Free cells are {_FREE!r} and blocked ones {_BLOCKED!r}.")
    if len(rows) != height:
        raise file_error(path, f"The header gives a height of {height:,}, but {len(rows):,} rows follow.")
    free = free_cells(path, rows, width, _FREE)
    with blaming(path):
        return Grid(free, **options)


def read_scenario(path: FilePath, **options: Any) -> Scenario:
    """A Moving AI scenario (.scen), with its map, which must lie in the same folder.

    The options are `Grid`'s: `moves`, `cut_corners` and `cell_size`.
    """
    file = as_path("path", path)
    check_options(file, options, GRID_OPTIONS)
    lines = filled_lines(file)
    line, text = next(lines)
    if not text.lower().startswith("version"):
        raise unexpected(file, line, "a Moving AI scenario's first line, 'version 1'", text)
    grid, first_map, trips = None, "", []
    for line, text in lines:
        fields = _TRIP_LINE.fullmatch(text)
        if fields is None:
            raise unexpected(file, line, "bucket, map, width, height, start x and y, goal x and y, length", text)
        map_name = fields[1]
        width, height, start_x, start_y, goal_x, goal_y = map(int, fields.groups()[1:-1])
        if grid is None:
            grid, first_map = read_map(_find_map(file, map_name), **options), map_name
        if map_name != first_map:
            raise file_error(file, f"This trip is on {map_name}, but the first is on {first_map}.", line)
        if (height, width) != grid.shape:
            sizes = f"{width} wide and {height} high, but the one here is {grid.shape[1]} and {grid.shape[0]}"
            raise file_error(file, f"This trip is for a map {sizes}.", line)
        if max(start_x, goal_x) >= width or max(start_y, goal_y) >= height:
            raise file_error(file, "This trip starts or ends outside the map.", line)
        trips.append(Trip((start_y, start_x), (goal_y, goal_x), float(fields[8])))
    if grid is None:
        raise file_error(file, "The scenario has no trips.")
    return Scenario(grid, tuple(trips))


def read_scenario_grid(path: Path, **options: Any) -> Grid:
    return read_scenario(path, **options).grid


def _read_shape(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[int, int]:
    """Consume the header, up to the line that says `map`."""
    sizes: dict[str, int] = {}
    for line, text in lines:
        if text.lower() == "map" and len(sizes) == 2:
            shape = sizes["height"], sizes["width"]
            with blaming(path):
                check_grid_shape(shape)
            return shape
        field = _HEADER_LINE.fullmatch(text)
        if field is None:
            raise unexpected(path, line, "a Moving AI header: 'type octile', 'height H', 'width W', 'map'", text)
        if field["side"]:
            sizes[field["side"].lower()] = int(field["size"])
    raise file_error(path, "The file ends within its header.")


def _find_map(scenario: Path, listed: str) -> Path:
    # The listed folder is ignored: in the published sets it may hold another map of the same name.
    name = PureWindowsPath(listed).name
    found = find_beside(scenario, name, Path(plain_name(scenario).stem).stem + ".map")
    if found is None:
        raise file_error(scenario, f"Its map, {name}, is not in the same folder. Put it there.")
    return found
