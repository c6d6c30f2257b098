"""`matrix`: least costs between many places."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from manyways.core import WORK_LIMIT, checks
from manyways.core.arrays import Floats, Ids
from manyways.core.errors import InputError
from manyways.core.frontier import REACHED
from manyways.core.threads import check_stop, thread_pool
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.trees import tree_within
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_space

MAX_ENTRIES = 1 << 31

_WORTH_CONTRACTING = 128  # trees
_FIRST_REACH, _GROWTH = 64.0, 3.0  # in cheap steps


def matrix(
    space: Space, starts: Iterable[Place], goals: Iterable[Place] | None = None, *, threads: int | None = None
) -> Floats:
    """The least cost from each of `starts`, by row, to each of `goals`, by column; `inf` where no route leads.

    Args:
        goals: By default the starts.
        threads: At most this many; by default one for each core.

    >>> from manyways import Graph
    >>> matrix(Graph([0, 1], [1, 2], [1, 2]), [0, 2], [1, 2])
    array([[ 1.,  3.],
           [inf,  0.]])
    """
    check_space(space)
    threads = checks.thread_count(threads)
    rows = _indices(space, starts, "start")
    columns = rows if goals is None else _indices(space, goals, "goal")
    if len(rows) * len(columns) > MAX_ENTRIES:
        raise InputError(f"A matrix of {len(rows):,} × {len(columns):,} is over the limit of {MAX_ENTRIES:,} entries.")
    costs = np.empty((len(rows), len(columns)))
    if not costs.size:
        return costs
    if len(np.unique(rows)) <= len(np.unique(columns)):
        _fill(space, costs, rows, columns, threads, backward=False)
    else:
        _fill(space, costs.T, columns, rows, threads, backward=True)
    return costs


def _indices(space: Space, places: Any, role: str) -> Ids:
    if isinstance(places, str | bytes) or not isinstance(places, Iterable):
        raise InputError(f"{role}s must be a list of places, such as [{places!r}].")
    return space.index_each(places, role)


def _fill(space: Space, costs: Floats, roots: Ids, targets: Ids, threads: int, *, backward: bool) -> None:
    """One tree for each distinct root. It grows as far as the trees before it had to, and further if need be."""
    network, target_parts = space.network, space.network.parts[targets]
    reach = _FIRST_REACH * network.bucket_width

    def ends(node: int, arriving: bool) -> Ids:
        return network.vertices_of(node) if arriving else np.array([node], np.uint32)

    sources = {root: ends(root, arriving=backward) for root in np.unique(roots).tolist()}
    wanted = [ends(node, arriving=not backward) for node in targets.tolist()]
    vertices, firsts = np.concatenate(wanted), np.cumsum([0, *map(len, wanted[:-1])])
    if len(sources) >= _WORTH_CONTRACTING and (
        smaller := network.contracted(np.concatenate([vertices, *sources.values()]))
    ):
        network, position = smaller
        vertices = position[vertices]
        sources = {root: position[own] for root, own in sources.items()}
    arrays = network.backward if backward else network.forward

    def write_row(root: int) -> None:
        nonlocal reach
        limit, may_reach = reach, target_parts == space.network.parts[root]
        while True:
            with tree_within(network, arrays, sources[root], NO_HEURISTIC, limit) as tree:
                row = np.minimum.reduceat(tree.cost[vertices], firsts)
                farthest = float(row.max(where=may_reach, initial=0.0))
                pruned = 0.0 if farthest <= limit else float(tree.cost[tree.reached[: tree.counts[REACHED]]].max())
            if pruned <= limit:
                break
            limit = min(farthest, max(_GROWTH * limit, pruned))
        costs[roots == root], reach = row, max(reach, limit, 1.5 * farthest if farthest < np.inf else 0.0)

    def write_rows(some: list[int]) -> None:
        for root in some:
            check_stop()
            write_row(root)

    size = min(WORK_LIMIT // network.vertex_count, len(sources) // (4 * threads)) + 1
    with thread_pool(threads) as pool:
        list(pool.map(write_rows, map(np.ndarray.tolist, np.array_split(list(sources), -(-len(sources) // size)))))
