"""`matrix`: least costs between many places, or totals along the routes that have them."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from manyways.core import WORK_LIMIT, checks
from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.errors import InputError
from manyways.core.frontier import REACHED
from manyways.core.threads import check_stop, thread_pool
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.one_to_many.totals import Measure, arc_measure, cell_measure, edge_amounts, is_the_cost, totals_at
from manyways.search.shared.located import Locator
from manyways.search.trees import tree_within
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.streets.cutting.terminals import TerminalNetwork, Terminals
from manyways.spaces.grid.grid import Grid
from manyways.spaces.network import Network
from manyways.spaces.places import POINTS, Place
from manyways.spaces.space import Space, check_space

MAX_ENTRIES = 1 << 31

_WORTH_CONTRACTING = 128  # trees
_FIRST_REACH, _GROWTH = 64.0, 3.0  # in cheap steps


class _Ends(NamedTuple):
    indices: Ints  # of each place, and then of the nearest spot to each that is `moved`
    moved: Ints  # the places that passed over a street which is cut off

    @property
    def nearest(self) -> Ints:
        """For each place, a position in `indices`."""
        positions = np.arange(len(self.indices) - len(self.moved))
        positions[self.moved] = np.arange(len(positions), len(self.indices))
        return positions


class _Measured(NamedTuple):
    """A network, and what its steps add, if that is not their cost."""

    network: Network
    by_step: Floats | None = None
    by_cells: Measure | None = None


def matrix(
    space: Space,
    starts: Iterable[Place],
    goals: Iterable[Place] | None = None,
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

    Raises:
        InputError: A place is unknown, too far from the map, or closed. The message says which.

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
    terminals, first = locator.terminals, locator.node_count
    if len(terminals.edges):
        terminals = terminals.for_trips(rows.indices[:, None] - first, columns.indices - first)
    measured, values = _measured(space, terminals, of), np.empty((len(rows.indices), len(columns.indices)))
    if not values.size:
        return np.empty(shape)
    if len(np.unique(rows.indices)) <= len(np.unique(columns.indices)):
        _fill(measured, values, rows.indices, columns.indices, threads, backward=False)
    else:
        _fill(measured, values.T, columns.indices, rows.indices, threads, backward=True)
    if values.shape == shape:
        return values
    nearest = values[np.ix_(rows.nearest, columns.nearest)]
    return np.where(nearest < np.inf, nearest, values[: shape[0], : shape[1]])


def _listed(places: Any, role: str) -> Any:
    if isinstance(places, str | bytes) or not isinstance(places, Iterable):
        raise InputError(f"{role}s must be a list of places, such as [{places!r}].")
    return places if isinstance(places, np.ndarray) and places.dtype != object else list(places)


def _located(space: Space, locator: Locator, places: Any, role: str) -> _Ends:
    if isinstance(places, np.ndarray) or not any(isinstance(place, POINTS) for place in places):
        return _Ends(space.index_each(places, role).astype(np.int64), np.empty(0, np.int64))
    usual, nearest = (positions.indices for positions in locator.locate(places, role))
    if len(bad := np.flatnonzero(usual < 0)):
        others = f" Of the {role}s, {len(bad):,} cannot be used." * (len(bad) > 1)
        raise InputError(f"{role}s[{bad[0]}]: {locator.problems[-usual.item(bad[0])].reason}{others}")
    moved = np.flatnonzero(usual != nearest)
    return _Ends(np.append(usual, nearest[moved]), moved)


def _measured(space: Space, terminals: Terminals, of: Any) -> _Measured:
    is_plain = is_the_cost(space, of)
    if not space.network.lists_arcs:
        return _Measured(space.network, by_cells=None if is_plain else cell_measure(cast(Grid, space), of))
    graph = cast(Graph, space)
    amounts = None if is_plain else edge_amounts(graph, of)
    network = graph.network if amounts is None else amounts.network
    if len(terminals.edges):
        network = TerminalNetwork(network, graph.street_index, terminals)
    return _Measured(network, None if amounts is None else network.step_amounts(amounts.by_edge, amounts.by_turn))


def _fill(measured: _Measured, values: Floats, roots: Ints, targets: Ints, threads: int, *, backward: bool) -> None:
    """One tree for each distinct root. It grows as far as the trees before it had to, and further if need be."""
    network, by_step, measure = measured
    parts, reach = network.parts, _FIRST_REACH * network.bucket_width
    target_parts = parts[targets]

    def ends(node: int, arriving: bool) -> Ids:
        return network.vertices_of(node) if arriving else np.array([node], np.uint32)

    sources = {root: ends(root, arriving=backward) for root in np.unique(roots).tolist()}
    wanted = [ends(node, arriving=not backward) for node in targets.tolist()]
    vertices, firsts = np.concatenate(wanted), np.cumsum([0, *map(len, wanted[:-1])])
    owners = np.arange(len(wanted)).repeat(list(map(len, wanted)))
    if len(sources) >= _WORTH_CONTRACTING and (
        smaller := network.contracted(np.concatenate([vertices, *sources.values()]), by_step)
    ):
        network, position, by_step = smaller
        vertices = position[vertices]
        sources = {root: position[own] for root, own in sources.items()}
    arrays = network.backward if backward else network.forward
    if by_step is not None:
        measure = arc_measure(by_step.take(arrays.twin) if backward else by_step)

    def write_row(root: int) -> None:
        nonlocal reach
        limit, may_reach = reach, target_parts == parts[root]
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
