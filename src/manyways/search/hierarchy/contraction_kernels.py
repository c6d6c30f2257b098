"""Contract vertices: take each out of the graph, and add the shortcuts that keep the costs among the others.

A shortcut is not needed if a **witness** search finds a way round that costs no more. A vertex's **priority** is its
level, plus the arcs that contracting it would add over those that it would remove, plus the same for their hops, as in
RoutingKit. Priorities are brought up to date lazily, when a vertex's turn comes.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED
from manyways.core.arrays import Array, Floats, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.heap import Heap, remove, sift_up
from manyways.spaces.graph.kernels import GraphArrays

OUT, IN = range(2)
BEGIN, SIZE, ROOM = range(3)
OTHER, ARC = range(2)
FIRST, SECOND, HOPS = range(3)
ENTRIES, ARCS, TURN, WORK = range(4)
MOST_PAIRS = 1 << 14  # of an arc in and an arc out, at a vertex that is contracted
_MOST_SETTLED = 100  # by a witness search
_WEIGHT = 3.0  # of the quotients, against the level
_ROUNDING = 1 + 2.0**-50


class Overlay(NamedTuple):
    """The graph that is left. A contracted vertex keeps the lists that it had: they are its arcs in the hierarchy."""

    lists: Ids  # by vertex and OUT or IN: the BEGIN, SIZE and ROOM of its entries
    entry: Ids  # the OTHER end of an arc, and the ARC's number
    cost: Floats  # by entry
    parts: Ids  # by arc: the FIRST and SECOND that a shortcut joins, and its HOPS. The graph's own arcs come first
    level: Array  # int32 by vertex; -1 less its level once it is contracted
    quotient: Array  # float32 by vertex: its priority, less its level
    first_below: Ids  # by vertex: the least number of any that can climb to it
    counts: Ints  # ENTRIES and ARCS used, whose TURN it is, and the WORK so far


class Witnesses(NamedTuple):
    cost: Floats  # by vertex, inf between searches
    to_beat: Floats  # by vertex: what the way by the contracted one costs, or -1 if no witness is wanted
    reached: Ids
    queue: Heap
    last_arc: Floats  # by entry out of the contracted vertex: the cheapest other arc into its head
    needed: Ids  # rows of an entry in and an entry out, which need a shortcut


@helper
def _entries(graph: Overlay, vertex: Any, side: Any) -> range:
    begin = graph.lists[vertex, side, BEGIN]
    return range(begin, np.uint32(begin + graph.lists[vertex, side, SIZE]))


@helper
def _put(graph: Overlay, at: Any, other: Any, arc: Any, cost: float) -> None:
    graph.entry[at, OTHER], graph.entry[at, ARC], graph.cost[at] = other, arc, cost


@helper
def _append(graph: Overlay, vertex: Any, side: Any, other: Any, arc: Any, cost: float) -> None:
    """A full list moves to the end of the entries."""
    own = graph.lists[vertex, side]
    if own[SIZE] == own[ROOM]:
        moved = graph.counts[ENTRIES]
        for at in _entries(graph, vertex, side):
            _put(
                graph, np.uint32(moved + at - own[BEGIN]), graph.entry[at, OTHER], graph.entry[at, ARC], graph.cost[at]
            )
        own[BEGIN], own[ROOM] = moved, 2 * own[SIZE] + 2
        graph.counts[ENTRIES] += own[ROOM]
    _put(graph, np.uint32(own[BEGIN] + own[SIZE]), other, arc, cost)
    own[SIZE] += 1


@helper
def _find(graph: Overlay, vertex: Any, side: Any, other: Any) -> Any:
    """The entry, or -1."""
    graph.counts[WORK] += graph.lists[vertex, side, SIZE]
    for at in _entries(graph, vertex, side):
        if graph.entry[at, OTHER] == other:
            return np.int64(at)
    return -1


@kernel
def load_arcs(arcs: GraphArrays, graph: Overlay, least: Floats) -> None:
    """Into lists that have room, but for loops, closed arcs, and all but the cheapest of parallel ones.

    `least` is by vertex, and stays `inf`.
    """
    for tail in range(np.uint32(len(graph.lists))):
        for arc in range(arcs.first_arc[tail], arcs.end_arc[tail]):
            least[arcs.head[arc]] = min(least[arcs.head[arc]], arcs.cost[arc])
        for arc in range(arcs.first_arc[tail], arcs.end_arc[tail]):
            head, cost = arcs.head[arc], arcs.cost[arc]
            graph.parts[arc, HOPS] = 1
            if cost == least[head] < math.inf:
                least[head] = math.inf
                if head != tail:
                    _append(graph, tail, OUT, head, arc, cost)
                    _append(graph, head, IN, tail, arc, cost)


@helper
def _reach(graph: Overlay, search: Witnesses, vertex: Any) -> float:
    """The cost up to which a witness search must settle vertices: -inf once it has found all that it can."""
    reach, first = -math.inf, graph.lists[vertex, OUT, BEGIN]
    for out in _entries(graph, vertex, OUT):
        if search.to_beat[graph.entry[out, OTHER]] >= 0:
            reach = max(reach, search.to_beat[graph.entry[out, OTHER]] - search.last_arc[np.uint32(out - first)])
    return reach


@helper
def _seek_witnesses(graph: Overlay, search: Witnesses, vertex: Any, source: Any) -> None:
    """Dijkstra's search round `vertex`. It unsets `to_beat` wherever it finds a witness."""
    cost, reach, queued, reached = search.cost, _reach(graph, search, vertex), 0, 1
    tail, so_far = source, 0.0
    cost[source], cost[vertex], search.reached[0] = 0.0, -1.0, source
    for _ in range(_MOST_SETTLED):
        if so_far > reach:
            break
        graph.counts[WORK] += 1 + graph.lists[tail, OUT, SIZE]
        for out in _entries(graph, tail, OUT):
            head, lower = graph.entry[out, OTHER], so_far + graph.cost[out]
            if lower < cost[head]:
                if lower <= search.to_beat[head]:
                    search.to_beat[head] = -1.0
                    reach = _reach(graph, search, vertex)
                if lower <= reach:
                    is_new = cost[head] == math.inf
                    sift_up(search.queue, queued if is_new else int(search.queue.slot[head]), lower, head)
                    cost[head], search.reached[np.uint32(reached)] = lower, head
                    queued, reached = queued + is_new, reached + is_new
        if not queued:
            break
        so_far, tail = search.queue.key[0], remove(search.queue, queued, 0)
        queued -= 1
    cost[vertex] = math.inf
    for other in search.reached[:reached]:
        cost[other] = math.inf


@helper
def _list_shortcuts(graph: Overlay, search: Witnesses, vertex: Any) -> int:
    """Fill `needed`. Returns how many there are."""
    first, count = graph.lists[vertex, OUT, BEGIN], 0
    for out in _entries(graph, vertex, OUT):
        least, head = math.inf, graph.entry[out, OTHER]
        for into in _entries(graph, head, IN):
            least = min(least, graph.cost[into] if graph.entry[into, OTHER] != vertex else math.inf)
        search.last_arc[np.uint32(out - first)] = least
        graph.counts[WORK] += graph.lists[head, IN, SIZE]
    for into in _entries(graph, vertex, IN):
        source = graph.entry[into, OTHER]
        for out in _entries(graph, vertex, OUT):
            search.to_beat[graph.entry[out, OTHER]] = (graph.cost[into] + graph.cost[out]) * _ROUNDING
        search.to_beat[source] = -1.0
        _seek_witnesses(graph, search, vertex, source)
        for out in _entries(graph, vertex, OUT):
            search.needed[count, 0], search.needed[count, 1] = into, out
            count += search.to_beat[graph.entry[out, OTHER]] >= 0
            search.to_beat[graph.entry[out, OTHER]] = -1.0
    return count


@helper
def _hops(graph: Overlay, entry: Any) -> Any:
    return np.int64(graph.parts[graph.entry[entry, ARC], HOPS])


@helper
def _quotient(graph: Overlay, search: Witnesses, vertex: Any, count: int) -> float:
    arcs, hops, added = 1, 1, 0
    for side in range(2):
        for entry in _entries(graph, vertex, side):
            arcs, hops = arcs + 1, hops + _hops(graph, entry)
    for shortcut in range(count):
        added += _hops(graph, search.needed[shortcut, 0]) + _hops(graph, search.needed[shortcut, 1])
    return _WEIGHT * (2 * count / arcs + added / hops)


@helper
def _has_room(graph: Overlay, vertex: Any, count: int) -> bool:
    entries = graph.counts[ENTRIES]
    for side in range(2):
        for entry in _entries(graph, vertex, side):
            longest = graph.lists[graph.entry[entry, OTHER], 1 - side, SIZE] + graph.lists[vertex, 1 - side, SIZE]
            entries += 4 * np.int64(longest + 2)
    return bool(entries <= len(graph.cost) and graph.counts[ARCS] + count <= len(graph.parts))


@helper
def _bypass(graph: Overlay, search: Witnesses, vertex: Any, count: int) -> None:
    for side in range(2):
        for entry in _entries(graph, vertex, side):
            other = graph.entry[entry, OTHER]
            at, theirs = _find(graph, other, 1 - side, vertex), graph.lists[other, 1 - side]
            theirs[SIZE] -= 1
            last = np.uint32(theirs[BEGIN] + theirs[SIZE])
            _put(graph, at, graph.entry[last, OTHER], graph.entry[last, ARC], graph.cost[last])
            graph.level[other] = max(graph.level[other], graph.level[vertex] + 1)
            graph.first_below[other] = min(graph.first_below[other], graph.first_below[vertex])
    graph.level[vertex] = -1 - graph.level[vertex]
    for shortcut in range(count):
        into, out, arc = search.needed[shortcut, 0], search.needed[shortcut, 1], graph.counts[ARCS]
        tail, head, cost = graph.entry[into, OTHER], graph.entry[out, OTHER], graph.cost[into] + graph.cost[out]
        graph.parts[arc, FIRST], graph.parts[arc, SECOND] = graph.entry[into, ARC], graph.entry[out, ARC]
        graph.parts[arc, HOPS] = min(_hops(graph, into) + _hops(graph, out), 0xFFFFFFFF)
        graph.counts[ARCS] += 1
        dearer = _find(graph, tail, OUT, head)
        if dearer < 0:
            _append(graph, tail, OUT, head, arc, cost)
            _append(graph, head, IN, tail, arc, cost)
        elif cost < graph.cost[dearer]:
            _put(graph, dearer, head, arc, cost)
            _put(graph, _find(graph, head, IN, tail), tail, arc, cost)


@kernel
def contract(graph: Overlay, search: Witnesses, vertices: Ids, highest: float, until: int) -> int:
    """From the one whose TURN it is, those whose priority is at most `highest`.

    Returns FINISHED, NEEDS_ROOM, or PAUSED once the WORK has reached `until`.
    """
    for turn in range(graph.counts[TURN], len(vertices)):
        vertex, graph.counts[TURN] = vertices[turn], turn
        if graph.counts[WORK] >= until:
            return PAUSED
        graph.counts[WORK] += 1
        if graph.level[vertex] + graph.quotient[vertex] <= highest:
            ins, outs = int(np.int64(graph.lists[vertex, IN, SIZE])), int(np.int64(graph.lists[vertex, OUT, SIZE]))
            if max(ins, 1) * outs > MOST_PAIRS:
                graph.quotient[vertex] = max(ins, 1) * outs
                continue
            count = _list_shortcuts(graph, search, vertex)
            if not _has_room(graph, vertex, count):
                return NEEDS_ROOM
            graph.quotient[vertex] = _quotient(graph, search, vertex, count)
            if graph.level[vertex] + graph.quotient[vertex] <= highest:
                _bypass(graph, search, vertex, count)
    return FINISHED


@kernel
def place_arcs(parts: Ids, own: int, begin: Ints) -> int:
    """Where each arc's steps begin in one list, of which the result is the length. `own` arcs are the graph's.

    `begin` starts at -1 for the arcs that are needed, and -2 for others. A shortcut's parts lie within its steps.
    """
    length = 0
    for arc in range(len(begin) - 1, -1, -1):
        if begin[arc] == -1:
            begin[arc], length = length, length + parts[arc, HOPS]
        if begin[arc] >= 0 and arc >= own:
            first, second = parts[arc, FIRST], parts[arc, SECOND]
            begin[first], begin[second] = begin[arc], begin[arc] + parts[first, HOPS]
    return length


@kernel
def write_steps(parts: Ids, own: int, begin: Ints, steps: Ids) -> None:
    for arc in range(len(begin)):
        at = begin[arc]
        if at >= 0 and arc < own:
            steps[at] = arc
        elif at >= 0:
            for part in (parts[arc, FIRST], parts[arc, SECOND]):
                if begin[part] != at:
                    for hop in range(parts[part, HOPS]):
                        steps[at + hop] = steps[begin[part] + hop]
                at += parts[part, HOPS]
