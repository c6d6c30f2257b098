"""`read_trips`: origin-destination pairs and their demand, from a file or a table in memory."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError, needing_extras
from manyways.readers.files import COMPRESSIONS, as_path, file_error, filled_lines, open_bytes, plain_name, unexpected
from manyways.readers.read import TABLE_EXTENSIONS
from manyways.readers.rows import Rows
from manyways.readers.tables.columns import column_names
from manyways.readers.trips.tntp_trips import read_tntp_trips
from manyways.spaces.graph.graph import Graph
from manyways.spaces.space import Space

Places: TypeAlias = Array | list[Any]

_LAST_SEVEN = re.compile(r"^[ \t]*\d+[ \t]+\S.*?(?=(?:[ \t]++\S++){7}[ \t]*$)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Trips:
    """`starts` and `goals` are each an array of node labels, an `(N, 2)` array of cells, or a list of places.

    A place need not be on the map, and one that could not be understood is its text.
    """

    starts: Places
    goals: Places
    demand: Floats

    def __len__(self) -> int:
        return len(self.demand)


def read_trips(source: Any, space: Space) -> Trips:
    """The trips in a table, saved or in memory, a TNTP trips file or a Moving AI scenario, in order.

    Labels get the type that they have in `space`. Zone ids become nodes by the map's node table, if it has them.
    Demand is 1 without a column for it, and 0 in an empty cell; TNTP's zeros are left out.

    Raises:
        InputError: The file is damaged or has no trips, the columns are unclear, or a demand is not 0 or more.
    """
    if not isinstance(source, str | os.PathLike):
        return _from_table(source, space)
    path = as_path("pairs", source)
    with open_bytes(path):  # a missing file or a folder is the first thing to report
        extension = plain_name(path).suffix
    if extension in TABLE_EXTENSIONS:
        trips = _from_table(path, space)
    elif extension == ".tntp":
        trips = _from_tntp(path, space)
    elif extension == ".scen":
        trips = _from_scenario(path, space)
    else:
        known = f"{', '.join(TABLE_EXTENSIONS)}, .tntp or .scen, plain or compressed as {', '.join(COMPRESSIONS)}"
        raise file_error(path, f"Trips are read from {known}. Save or rename it as one of these.")
    if not len(trips):
        raise file_error(path, "The file has no trips.")
    return trips


def _from_table(source: Any, space: Space) -> Trips:
    with needing_extras("Reading a table of trips"):
        from manyways.readers.tables.table import frame_table, read_table
        from manyways.readers.trips.trip_table import demand_in, ends_in

    if isinstance(source, Path):
        table = read_table(source, holding="trips")
    elif (names := column_names(source)) is None:
        raise InputError(f"pairs must be a file or a table with named columns, not a {type(source).__name__}.")
    elif len(set(map(str, names))) < len(names):
        raise InputError("Two columns of pairs have the same name. Rename one.")
    else:
        table = frame_table("pairs", {str(name): source[name] for name in names})
    return Trips(*ends_in(table, space), demand_in(table))


def _from_tntp(path: Path, space: Space) -> Trips:
    if not isinstance(space, Graph):
        raise file_error(path, "These trips join the nodes of a graph, but the map is a grid.")
    starts, goals, demand = read_tntp_trips(path)
    if str in set(map(type, space.nodes)):
        return _from_table({"start": starts, "goal": goals, "demand": demand}, space)
    return Trips(starts, goals, demand)


def _from_scenario(path: Path, space: Space) -> Trips:
    """Unlike `read_scenario`, this needs no map beside the file."""
    line, text = next(filled_lines(path))
    if not text.lower().startswith("version"):
        raise unexpected(path, line, "a Moving AI scenario's first line, 'version 1'", text)
    if isinstance(space, Graph):
        raise file_error(path, "These trips join the cells of a grid, but the map is a graph.")
    expected = "bucket, map, width, height, start x and y, goal x and y, length"
    rows = Rows(path, line, 7, expected, lambda text: _LAST_SEVEN.sub("", text))
    for column, (side, size) in enumerate(zip(("wide", "high"), space.shape[::-1], strict=True)):
        problem = f"This trip is for a map {{}} cells {side}, but the one given is {size}."
        rows.require(rows.numbers[:, column] == size, column, problem)
    start_x, start_y, goal_x, goal_y = map(rows.node_ids, range(2, 6))
    return Trips(np.column_stack([start_y, start_x]), np.column_stack([goal_y, goal_x]), np.ones(len(start_x)))
