"""Yen's spurs under turn rules: the cheapest that makes no needless loop, by decremental state-space relaxation.

It is A* over labels that know a few of the vertices behind them. If the route that it finds still has a needless loop,
the nodes that it repeats join those that labels remember, and it searches again.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.core.paths import Paths
from manyways.search.loops import LoopDetector, Shortcuts, has_needless_loop
from manyways.search.trip import Leg


class _Label(NamedTuple):
    vertex: int
    cost: float
    shortcuts: Shortcuts
    remembered: Shortcuts  # vertices, each with the cost since
    step: int
    parent: "_Label | None"


def _dominates(cheaper: _Label, label: _Label) -> bool:
    """Whether any loop that is needless after the one is so after the other, which saves at least as much."""
    return all(
        any(at == own and saving <= more for own, more in theirs)
        for ours, theirs in ((cheaper.shortcuts, label.shortcuts), (cheaper.remembered, label.remembered))
        for at, saving in ours
    )


def direct_spur(
    leg: Leg, loops: LoopDetector, root: Ids, used: Sequence[tuple[int, int]], to_goal: Floats
) -> Generator[float, None, Paths | None]:
    """The best route, if any, that begins with `root` and then takes no `used` (step, head).

    It yields rising lower bounds on that cost, so that the caller need search no further than is of use.
    """
    critical: set[int] = set()
    network, spur = leg.space.network, leg.space.network.nodes_left(np.array([used[0][0]], np.uint32)).item()
    moves = network.moves_of(Paths.single(root, 0.0), spur)
    while label := (yield from _cheapest(leg, loops, moves, used, to_goal, critical)):
        cost, goal, backward = label.cost, network.node_of(label.vertex), []
        while label.parent is not None:
            backward.append(label.step)
            label = label.parent
        steps = np.append(root, backward[::-1]).astype(np.uint32)
        if not has_needless_loop(leg, path := Paths.single(steps, cost, goal)):
            return path
        critical.update(node for node, times in Counter(network.nodes_left(steps).tolist()).items() if times > 1)
    return None


def _cheapest(
    leg: Leg, loops: LoopDetector, root: Ids, used: Collection[tuple[int, int]], to_goal: Floats, critical: set[int]
) -> Generator[float, None, _Label | None]:
    on_root = defaultdict[int, list[tuple[int, float]]](list)  # by node: vertices, each with the cost up to it

    def extended(label: _Label, move: int, parent: _Label | None) -> _Label | None:
        step, head, cost = loops.moves(label.vertex)[move]
        node, shortcuts = loops.node_of(head), label.shortcuts
        visited = [*((at, label.cost - before) for at, before in on_root.get(node, ())), *label.remembered]
        after = loops.after(shortcuts, label.vertex, move, visited) if shortcuts or visited else shortcuts
        remembered = {(at, loops.capped(since + cost)) for at, since in label.remembered}
        if node in critical and parent is not None:
            remembered.add((head, 0.0))
        return None if after is None else _Label(head, label.cost + cost, after, frozenset(remembered), step, parent)

    first = _Label(leg.start, 0.0, frozenset(), frozenset(), 0, None)
    on_root[loops.node_of(leg.start)].append((leg.start, 0.0))
    for move in root.tolist():
        if (following := extended(first, move, None)) is None:
            return None
        first = following
        on_root[loops.node_of(first.vertex)].append((first.vertex, first.cost))

    tickets, settled = count(0, -1), defaultdict[int, list[_Label]](list)
    queue = [(0.0, next(tickets), first)]
    while queue:
        bound, _, label = heapq.heappop(queue)
        others = settled[label.vertex]
        if any(_dominates(other, label) for other in others):
            continue
        others.append(label)
        yield bound
        if label.vertex in loops.goals:
            return label
        for move, (step, head, cost) in loops.moves(label.vertex).items():
            bound = label.cost + cost + to_goal.item(head)
            is_open = bound < math.inf and not (label is first and (step, head) in used)
            if is_open and (following := extended(label, move, label)):
                heapq.heappush(queue, (bound, next(tickets), following))
    return None
