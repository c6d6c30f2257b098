"""`read_trips`: origin-destination pairs and their demand, from a file or a table in memory."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.core.errors import InputError, needing_extras
from manyways.process.forks import delaying_forks
from manyways.readers.files import COMPRESSIONS, as_path, file_error, open_bytes, plain_name
from manyways.readers.grids.movingai import scenario_ends
from manyways.readers.read import TABLE_EXTENSIONS
from manyways.readers.tables.columns import column_names
from manyways.readers.trips.tntp_trips import read_tntp_trips
from manyways.spaces.graph.graph import Graph
from manyways.spaces.grid.grid import Grid
from manyways.spaces.space import Space, check_space

Places: TypeAlias = Array | list[Any]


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
    check_space(space)
    return trips_in(source, space, "source")


@delaying_forks()
def trips_in(source: Any, space: Space, argument: str) -> Trips:
    """`argument` is what errors call the source."""
    graph = space if isinstance(space, Graph) else None
    if not isinstance(source, str | os.PathLike):
        return _from_table(source, space, argument)
    path = as_path(argument, source)
    with open_bytes(path):  # a missing file or a folder is the first thing to report
        extension = plain_name(path).suffix
    if extension in TABLE_EXTENSIONS:
        trips = _from_table(path, space, argument)
    elif extension == ".tntp":
        if graph is None:
            raise file_error(path, "These trips join the nodes of a graph, but the map is a grid.")
        trips = Trips(*read_tntp_trips(path))
        if str in set(map(type, graph.nodes)):
            trips = _from_table({"start": trips.starts, "goal": trips.goals, "demand": trips.demand}, space, argument)
    elif extension == ".scen":
        if graph is not None:
            raise file_error(path, "These trips join the cells of a grid, but the map is a graph.")
        ends = scenario_ends(path, cast(Grid, space))
        trips = Trips(ends[:, :2].copy(), ends[:, 2:].copy(), np.ones(len(ends)))
    else:
        known = f"{', '.join(TABLE_EXTENSIONS)}, .tntp or .scen, plain or compressed as {', '.join(COMPRESSIONS)}"
        raise file_error(path, f"Trips are read from {known}. Save or rename it as one of these.")
    if not len(trips):
        raise file_error(path, "The file has no trips.")
    return trips


def _from_table(source: Any, space: Space, argument: str) -> Trips:
    with needing_extras("Reading a table of trips"):
        from manyways.readers.tables.table import frame_table, read_table
        from manyways.readers.trips.trip_table import demand_in, ends_in

    if isinstance(source, Path):
        table = read_table(source, holding="trips")
    elif (names := column_names(source)) is None:
        raise InputError(f"{argument} must be a file or a table with named columns, not a {type(source).__name__}.")
    elif len(set(map(str, names))) < len(names):
        raise InputError(f"Two columns of {argument} have the same name. Rename one.")
    else:
        table = frame_table(argument, {str(name): source[name] for name in names})
    labels, zones = (space.nodes, space.zone_nodes) if isinstance(space, Graph) else ((), {})
    return Trips(*ends_in(table, labels, zones, space.is_located), demand_in(table))
