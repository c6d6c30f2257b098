"""`matrix`: least costs between many places, or totals along the routes that have them."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from manyways.core import WORK_LIMIT, checks
from manyways.core.arrays import Flags, Floats, Ids, Ints
from manyways.core.errors import InputError
from manyways.core.frontier import REACHED
from manyways.core.threads import check_stop, thread_pool
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.hierarchy.hierarchy import Hierarchy, hierarchy_in
from manyways.search.hierarchy.matrix import fill_matrix
from manyways.search.one_to_many.totals import (
    Measures,
    arc_measure,
    cell_measures,
    edge_amounts,
    is_the_cost,
    totals_at,
)
from manyways.search.shared.located import Locator, as_list, first_few
from manyways.search.trees import tree_within
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.streets.cutting.terminals import TerminalNetwork, Terminals
from manyways.spaces.grid.grid import Grid
from manyways.spaces.network import Network
from manyways.spaces.places import POINTS, AnyOf, Place, Snap
from manyways.spaces.space import Space, check_space

MAX_ENTRIES = 1 << 31
ON_CLOSED_STREETS = "On a closed street, and so without any route"

_WORTH_CONTRACTING = 128  # trees
_FIRST_REACH, _GROWTH = 64.0, 3.0  # in cheap steps


class _Ends(NamedTuple):
    indices: Ints
    usual: Ints  # for each place, a position in `indices`, or -1. See `Located`
    nearest: Ints
    closed: dict[int, Snap]

    @property
    def are_plain(self) -> bool:
        return len(self.indices) == len(self.usual) and bool(np.all(self.usual == np.arange(len(self.usual))))


class _Measured(NamedTuple):
    """A network, and what its steps add, if that is not their cost."""

    network: Network
    by_step: Floats | None = None
    by_cells: Measures | None = None
    hierarchy: Hierarchy | None = None


def matrix(
    space: Space,
    starts: Iterable[Place | AnyOf],
    goals: Iterable[Place | AnyOf] | None = None,
    *,
    of: str | ArrayLike | None = None,
    threads: int | None = None,
) -> Floats:
    """The least cost from each of `starts`, by row, to each of `goals`, by column; `inf` where no route leads.

    Args:
        goals: By default the starts.
        of: In place of its cost, each cheapest route's "length", its "time" (as `route.duration`), or its total of
            any attribute or array (as `scores.total`). Of equally cheap routes, any one may be measured.
        threads: At most this many; by default one for each core.

    An `AnyOf` among them has one row or column, with the least cost from or to any of its places.

    A place on a closed street has no route but to itself. A warning names it.

    Raises:
        InputError: A place is unknown, too far from the map, or a closed node or cell. The message says which.

    >>> from manyways import Graph
    >>> matrix(Graph([0, 1], [1, 2], [1, 2]), [0, 2], [1, 2])
    array([[ 1.,  3.],
           [inf,  0.]])
    """
    check_space(space)
    threads, space = checks.thread_count(threads), space.whole
    locator, starts = Locator(space), _listed(starts, "start")
    rows = _located(space, locator, starts, "start")
    columns = _located(space, locator, starts if goals is None else _listed(goals, "goal"), "goal")
    shape = len(rows.nearest), len(columns.nearest)
    if shape[0] * shape[1] > MAX_ENTRIES:
        raise InputError(f"A matrix of {shape[0]:,} × {shape[1]:,} is over the limit of {MAX_ENTRIES:,} entries.")
    sides = {"starts": rows} if goals is None else {"starts": rows, "goals": columns}
    if closed := [f"{name}[{at}]" for name, ends in sides.items() for at in ends.closed]:
        warnings.warn(f"{ON_CLOSED_STREETS}: {first_few(closed)}.", stacklevel=2)
    terminals, first = locator.terminals, locator.node_count
    areas = {-number: area.members for number, area in locator.areas.items()}
    if len(terminals.edges):
        spots = [members[members >= first] for members in areas.values()]
        leaving, arriving = (np.concatenate([ends.indices, *spots]) - first for ends in (rows, columns))
        terminals = terminals.for_trips(leaving[:, None], arriving)
    measured, values = _measured(space, terminals, of), np.empty((len(rows.indices), len(columns.indices)))
    if values.size and measured.hierarchy:
        leaves, arrives = (
            [_vertices(measured.network, areas, node, arriving) for node in side.indices.tolist()]
            for side, arriving in ((rows, False), (columns, True))
        )
        fill_matrix(
            measured.hierarchy, cast(GraphNetwork, measured.network), measured.by_step, leaves, arrives, values, threads
        )
    elif values.size and len(np.unique(rows.indices)) <= len(np.unique(columns.indices)):
        _fill(measured, values, rows.indices, columns.indices, areas, threads, backward=False)
    elif values.size:
        _fill(measured, values.T, columns.indices, rows.indices, areas, threads, backward=True)
    return values if rows.are_plain and columns.are_plain else _by_place(values, rows, columns, locator)


def _by_place(values: Floats, rows: _Ends, columns: _Ends, locator: Locator) -> Floats:
    values = np.pad(values, (0, 1), constant_values=np.inf)
    found = values[np.ix_(rows.nearest, columns.nearest)]
    island, other = (locator.islands_with_closures(np.append(at.indices, -1)[at.nearest]) for at in (rows, columns))
    may_move = (island[:, None] != other) | (other < 0)
    np.copyto(found, values[np.ix_(rows.usual, columns.usual)], where=may_move & ~(found < np.inf))
    goals_at: dict[Place, list[int]] = {}
    for column, snap in columns.closed.items():
        goals_at.setdefault(snap.place, []).append(column)
    for row, snap in rows.closed.items():
        found[row, goals_at.get(snap.place, [])] = 0
    return found


def _listed(places: Any, role: str) -> Any:
    is_file = isinstance(places, PathLike) or (isinstance(places, str) and Path(places).suffix[1:].isalpha())
    if is_file or isinstance(places, Space) or hasattr(type(places), "__geo_interface__"):
        raise InputError(
            f"{role}s must be a list of places, not a file, a raster or a layer. For patches, give a list of AnyOf, as "
            "in [mw.AnyOf(patches, label=label) for label in labels], with field= for a layer's column of labels. "
            "For points, give a list of mw.LatLon or mw.XY."
        )
    if isinstance(places, str | bytes) or not isinstance(places, Iterable):
        raise InputError(f"{role}s must be a list of places, such as [{places!r}].")
    return places if isinstance(places, np.ndarray) and places.dtype != object else list(places)


def _located(space: Space, locator: Locator, places: Any, role: str) -> _Ends:
    if isinstance(places, np.ndarray) or not any(isinstance(place, (*POINTS, AnyOf)) for place in places):
        with suppress(InputError):  # else each is looked at, to name all that are bad
            indices = space.index_each(places, role).astype(np.int64)
            return _Ends(indices, np.arange(len(indices)), np.arange(len(indices)), {})
    located = locator.locate(as_list(places), role)
    bad, closed = locator.unusable(located)
    if bad:
        first, *others = (f"{role}s[{at}]" for at in bad)
        raise InputError(f"{first}: {bad[min(bad)]}" + f" Nor can these be used: {first_few(others)}." * bool(others))
    usual, nearest = (positions.indices for positions in located)
    has_usual, is_apart = (usual >= 0) | locator.are_areas(usual), usual != nearest
    at_usual = np.where(has_usual, has_usual.cumsum() - 1, -1)
    at_nearest = np.where(is_apart, has_usual.sum() + is_apart.cumsum() - 1, at_usual)
    return _Ends(np.append(usual[has_usual], nearest[is_apart]), at_usual, at_nearest, closed)


def _measured(space: Space, terminals: Terminals, of: Any) -> _Measured:
    is_plain = is_the_cost(space, of)
    if not space.network.lists_arcs:
        return _Measured(space.network, by_cells=None if is_plain else cell_measures(cast(Grid, space), of))
    graph = cast(Graph, space)
    amounts = None if is_plain else edge_amounts(graph, of)
    network = graph.network if amounts is None else amounts.network
    hierarchy = hierarchy_in(network)
    if len(terminals.edges):
        network = TerminalNetwork(network, graph.street_index, terminals)
    by_step = None if amounts is None else network.step_amounts(amounts.by_edge, amounts.by_turn)
    return _Measured(network, by_step, hierarchy=hierarchy)


def _vertices(network: Network, areas: dict[int, Ints], node: int, arriving: bool) -> Ids:
    if node < 0:
        nodes = areas[node].astype(np.uint32)
        return network.vertices_of_any(nodes) if arriving else nodes
    return network.vertices_of(node) if arriving else np.array([node], np.uint32)


def _fill(
    measured: _Measured,
    values: Floats,
    roots: Ints,
    targets: Ints,
    areas: dict[int, Ints],
    threads: int,
    *,
    backward: bool,
) -> None:
    """One tree for each distinct root. It grows as far as the trees before it had to, and further if need be.

    A root or target below 0 stands for the nodes that `areas` has for it.
    """
    network, by_step, by_cells, _ = measured
    parts, reach = network.parts, _FIRST_REACH * network.bucket_width
    target_parts = parts[targets.clip(min=0)]
    area_parts = {area: set(parts[nodes].tolist()) for area, nodes in areas.items()}
    area_targets = np.flatnonzero(targets < 0).tolist()

    def may_be_joined(root: int) -> Flags:
        own = area_parts[root] if root < 0 else {parts.item(root)}
        joined = np.isin(target_parts, list(own)) if root < 0 else target_parts == parts[root]
        for at in area_targets:
            joined[at] = not own.isdisjoint(area_parts[targets.item(at)])
        return np.asarray(joined)

    sources = {root: _vertices(network, areas, root, backward) for root in np.unique(roots).tolist()}
    wanted = [_vertices(network, areas, node, not backward) for node in targets.tolist()]
    vertices, firsts = np.concatenate(wanted), np.cumsum([0, *map(len, wanted[:-1])])
    owners = np.arange(len(wanted)).repeat(list(map(len, wanted)))
    if len(sources) >= _WORTH_CONTRACTING and (
        smaller := network.contracted(np.concatenate([vertices, *sources.values()]), by_step)
    ):
        network, position, by_step = smaller
        vertices = position[vertices]
        sources = {root: position[own] for root, own in sources.items()}
    arrays = network.backward if backward else network.forward
    measure = by_cells and (by_cells.backward if backward else by_cells.forward)
    if by_step is not None:
        measure = arc_measure(by_step.take(arrays.twin) if backward else by_step)

    def write_row(root: int) -> None:
        nonlocal reach
        limit, may_reach = reach, may_be_joined(root)
        while True:
            with tree_within(network, arrays, sources[root], NO_HEURISTIC, limit) as tree:
                costs = tree.cost[vertices]
                row = np.minimum.reduceat(costs, firsts)
                farthest = float(row.max(where=may_reach, initial=0.0))
                pruned = 0.0 if farthest <= limit else float(tree.cost[tree.reached[: tree.counts[REACHED]]].max())
                if pruned <= limit and measure is not None:
                    best = np.flatnonzero((costs == row[owners]) & (costs < np.inf))
                    best = best[np.diff(owners[best], prepend=-1) > 0]
                    row[owners[best]] = totals_at(vertices[best], tree, arrays, measure)
            if pruned <= limit:
                break
            limit = min(farthest, max(_GROWTH * limit, pruned))
        values[roots == root], reach = row, max(reach, limit, 1.5 * farthest if farthest < np.inf else 0.0)

    def write_rows(some: list[int]) -> None:
        for root in some:
            check_stop()
            write_row(root)

    size = min(WORK_LIMIT // network.vertex_count, len(sources) // (4 * threads)) + 1
    with thread_pool(threads) as pool:
        list(pool.map(write_rows, map(np.ndarray.tolist, np.array_split(list(sources), -(-len(sources) // size)))))
