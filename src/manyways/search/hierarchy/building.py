"""Contract a network's vertices, the least important first, until only a small core is left."""

import math
from typing import Any

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.arrays import Floats, Ids, frozen, offsets_of, ranges
from manyways.core.heap import new_heap
from manyways.core.threads import check_stop
from manyways.search.hierarchy.contraction_kernels import (
    ARC,
    ARCS,
    BEGIN,
    ENTRIES,
    HOPS,
    IN,
    MOST_PAIRS,
    OTHER,
    OUT,
    ROOM,
    SIZE,
    TURN,
    WORK,
    Overlay,
    Witnesses,
    contract,
    load_arcs,
    place_arcs,
    write_steps,
)
from manyways.search.hierarchy.kernels import HierarchyArrays
from manyways.search.trees import tree_from
from manyways.spaces.graph.kernels import GraphArrays
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.topology import Topology

MOST_WORK_PER_ARC, _SPARE_WORK = 10_000, 10**8  # arcs that are looked at
MOST_IN_CORE, _CORE_PER_ROOT = 4096, 3.0  # the second is times the root of the number of vertices
_MOST_DEGREE = 60  # the mean, among the vertices that are left
_MOST_STEPS_PER_ARC = 64
_SHARE = 0.2  # of the vertices that are left, those that are tried in a round


def hierarchy_of(arcs: GraphArrays) -> HierarchyArrays | None:
    """`None` if too many vertices are left once the effort is spent."""
    count = len(arcs.first_arc) - 1
    graph, search = _loaded(arcs), _new_witnesses(count)
    left, most_work = np.arange(count, dtype=np.uint32), MOST_WORK_PER_ARC * len(arcs.cost) + _SPARE_WORK
    work_per_vertex = 0.0
    while len(left) > min(_CORE_PER_ROOT * math.sqrt(count), MOST_IN_CORE):
        priorities = graph.level[left] + graph.quotient[left].astype(np.float64)
        highest = float(np.quantile(priorities, _SHARE, method="higher"))
        is_dense = graph.lists[left, OUT, SIZE].mean() > _MOST_DEGREE
        # Vertices only get harder to contract, so the last round shows whether the rest could be done.
        least_work = graph.counts.item(WORK) + work_per_vertex * max(len(left) - MOST_IN_CORE, 0)
        if is_dense or highest > MOST_PAIRS or least_work >= most_work:
            break
        graph.counts[TURN], outcome, before = 0, None, graph.counts.item(WORK)
        while outcome != FINISHED and graph.counts[WORK] < most_work:
            outcome = contract(graph, search, left, highest, graph.counts.item(WORK) + 4 * WORK_LIMIT)
            graph = _with_more_room(graph) if outcome == NEEDS_ROOM else graph
            check_stop()
        tried, left = np.count_nonzero(priorities <= highest), left[graph.level[left] >= 0]
        work_per_vertex = (graph.counts.item(WORK) - before) / tried
    return _laid_out(graph, len(left), len(arcs.cost)) if len(left) <= MOST_IN_CORE else None


def _loaded(arcs: GraphArrays) -> Overlay:
    count, own = len(arcs.first_arc) - 1, len(arcs.cost)
    lists = np.zeros((count, 2, 3), np.uint32)
    lists[:, OUT, ROOM], lists[:, IN, ROOM] = np.diff(arcs.first_arc), np.bincount(arcs.head, minlength=count)
    lists[..., BEGIN] = offsets_of(lists[..., ROOM].ravel())[:-1].reshape(count, 2)
    entries, counts = 4 * own + 16, np.array([2 * own, own, 0, 0])
    columns = np.empty((entries, 2), np.uint32), np.empty(entries), np.empty((2 * own + 16, 3), np.uint32)
    graph = Overlay(
        lists,
        *columns,
        np.zeros(count, np.int32),
        np.zeros(count, np.float32),
        np.arange(count, dtype=np.uint32),
        counts,
    )
    load_arcs(arcs, graph, np.full(count, np.inf))
    return graph


def _new_witnesses(count: int) -> Witnesses:
    by_vertex = np.full(count, np.inf), np.full(count, -1.0), np.empty(count + 1, np.uint32), new_heap(count)
    return Witnesses(*by_vertex, np.empty(MOST_PAIRS), np.empty((MOST_PAIRS + 1, 2), np.uint32))


def _with_more_room(graph: Overlay) -> Overlay:
    def longer(array: Any, used: int) -> Any:
        more = np.empty((3 * len(array) // 2, *array.shape[1:]), array.dtype)
        more[:used] = array[:used]
        return more

    entries, arcs = graph.counts.item(ENTRIES), graph.counts.item(ARCS)
    return graph._replace(
        entry=longer(graph.entry, entries), cost=longer(graph.cost, entries), parts=longer(graph.parts, arcs)
    )


def _laid_out(graph: Overlay, core: int, own: int) -> HierarchyArrays | None:
    """`core` and `own` count the vertices that are left and the graph's arcs. `None` if the steps are too many."""
    # Each vertex comes just before the first that needs it, as in a depth-first order, so that a climb stays in cache.
    order = np.lexsort((graph.level * (graph.level < 0), graph.first_below, graph.level < 0))
    count, rank = len(order), np.empty(len(order), np.uint32)
    rank[order] = np.arange(count)
    begins, sizes = (graph.lists[order, :, column].T.astype(np.int64) for column in (BEGIN, SIZE))
    core_sizes, sizes[:, :core] = sizes[OUT, :core].copy(), 0
    offsets, entries = ranges(np.append(begins, begins[OUT, :core]), np.append(sizes, core_sizes))
    first = np.array([offsets[: count + 1], offsets[count : 2 * count + 1]], np.uint32)

    arcs, begin = graph.entry[entries, ARC], np.full(graph.counts[ARCS], -2)
    begin[arcs] = -1
    if (length := place_arcs(graph.parts, own, begin)) > min(_MOST_STEPS_PER_ARC * own + (1 << 24), 0xFFFFFFFF):
        return None
    write_steps(graph.parts, own, begin, steps := np.empty(length, np.uint32))
    span = np.column_stack([begin[arcs].astype(np.uint32), graph.parts[arcs, HOPS]])

    upper, cost, in_core = rank[graph.entry[entries, OTHER]], graph.cost[entries], first.item(-1)
    tails = np.arange(core, dtype=np.uint32).repeat(core_sizes)
    table, last = _table(Topology(core, tails, upper[in_core:].copy(), True, tails[:0], frozenset()), cost[in_core:])
    upper[in_core:] = tails
    last += np.uint32(in_core)
    return HierarchyArrays._make(frozen(array) for array in (rank, first, upper, cost, span, steps, table, last))


def _table(core: Topology, costs: Floats) -> tuple[Floats, Ids]:
    """The least cost between each two vertices, and the last arc on the way; 0 where there is none."""
    network, shape = GraphNetwork(core, costs, None), (core.node_count,) * 2
    table, last = np.empty(shape), np.zeros(shape, np.uint32)
    for root in range(core.node_count):
        tree = tree_from(network, network.forward, np.array([root], np.uint32), math.inf)
        table[root], tree.step[root] = tree.cost, 0
        np.copyto(last[root], tree.step[:-1], where=tree.cost < np.inf)
    return table, last
