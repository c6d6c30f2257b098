"""Moving AI's benchmark maps (.map) and their scenarios (.scen)."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from manyways.core.arrays import Ints
from manyways.readers.files import (
    FilePath,
    as_path,
    file_error,
    filled_lines,
    find_beside,
    naming_file,
    plain_name,
    unexpected,
)
from manyways.readers.grids.characters import check_characters, free_cells
from manyways.readers.read import GRID_OPTIONS, check_options
from manyways.spaces.grid.cells import Cell, check_grid_shape
from manyways.spaces.grid.grid import Grid

_FREE, _BLOCKED = ".GS", "@OTW"
_HEADER_LINE = re.compile(r"type\s+\w+|(?P<side>height|width)\s+(?P<size>\d{1,30})", re.IGNORECASE)
_TRIP_LINE = re.compile(r"\d+\s+(\S.*?)" + r"\s+(\d{1,18})" * 6 + r"\s+(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)")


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
    return Grid(free, **options)


def read_scenario(path: FilePath, **options: Any) -> Scenario:
    """A Moving AI scenario (.scen), with its map, which must lie in the same folder.

    The options are `Grid`'s: `moves`, `cut_corners` and `cell_size`.
    """
    file = as_path("path", path)
    check_options(file, options, GRID_OPTIONS)
    listed = list(_listed_trips(file))
    if not listed:
        raise file_error(file, "The scenario has no trips.")
    first_map = listed[0][1]
    with naming_file(map_path := _find_map(file, first_map)):
        grid = read_map(map_path, **options)
    for line, map_name, shape, (start, goal, _) in listed:
        if map_name != first_map:
            raise file_error(file, f"This trip is on {map_name}, but the first is on {first_map}.", line)
        _check_shape(file, line, shape, grid.shape)
        if max(start[0], goal[0]) >= shape[0] or max(start[1], goal[1]) >= shape[1]:
            raise file_error(file, "This trip starts or ends outside the map.", line)
    return Scenario(grid, tuple(trip for *_, trip in listed))


def scenario_ends(path: Path, grid: Grid) -> Ints:
    """The start's and goal's row and column in each trip. Unlike `read_scenario`, this needs no map beside the file."""
    ends = []
    for line, _, shape, trip in _listed_trips(path):
        _check_shape(path, line, shape, grid.shape)
        ends.append(trip.start + trip.goal)
    return np.array(ends, np.int64).reshape(-1, 4)


def read_scenario_grid(path: Path, **options: Any) -> Grid:
    return read_scenario(path, **options).grid


def _listed_trips(path: Path) -> Iterator[tuple[int, str, tuple[int, int], Trip]]:
    """Each trip's line, the name and shape of its map, and the trip."""
    lines = filled_lines(path)
    line, text = next(lines)
    if not text.lower().startswith("version"):
        raise unexpected(path, line, "a Moving AI scenario's first line, 'version 1'", text)
    for line, text in lines:
        if not (fields := _TRIP_LINE.fullmatch(text)):
            raise unexpected(path, line, "bucket, map, width, height, start x and y, goal x and y, length", text)
        width, height, start_x, start_y, goal_x, goal_y = map(int, fields.groups()[1:-1])
        yield line, fields[1], (height, width), Trip((start_y, start_x), (goal_y, goal_x), float(fields[8]))


def _check_shape(path: Path, line: int, listed: tuple[int, int], actual: tuple[int, ...]) -> None:
    if listed != actual:
        sizes = f"{listed[1]} wide and {listed[0]} high, but the one here is {actual[1]} and {actual[0]}"
        raise file_error(path, f"This trip is for a map {sizes}.", line)


def _read_shape(path: Path, lines: Iterator[tuple[int, str]]) -> tuple[int, int]:
    """Consume the header, up to the line that says `map`."""
    sizes: dict[str, int] = {}
    for line, text in lines:
        if text.lower() == "map" and len(sizes) == 2:
            shape = sizes["height"], sizes["width"]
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
