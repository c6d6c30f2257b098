"""Yen's spurs under banned turns: the cheapest that makes no needless loop, by decremental state-space relaxation.

It is A* over labels that know a few of the vertices behind them. If the route that it finds still has a needless loop,
the nodes that it repeats join those that labels remember, and it searches again.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Generator
from itertools import count
from typing import NamedTuple, cast

import numpy as np

from manyways.core.arrays import Floats, Ids
from manyways.core.paths import Paths
from manyways.search.loops import LoopDetector, Vertices, has_needless_loop
from manyways.search.trip import Leg
from manyways.spaces.graph.kernels import GraphArrays


class _Label(NamedTuple):
    vertex: int
    cost: float
    shortcuts: Vertices
    remembered: Vertices
    arc: int
    parent: "_Label | None"


def direct_spur(
    leg: Leg, loops: LoopDetector, root: Ids, used: Collection[int], to_goal: Floats
) -> Generator[float, None, tuple[Ids, float] | None]:
    """The steps and cost of the best route that begins with `root` and then takes no `used` arc, if there is one.

    It yields rising lower bounds on that cost, so that the caller need search no further than is of use.
    """
    critical: set[int] = set()
    while label := (yield from _cheapest(leg, loops, root, used, to_goal, critical)):
        cost, backward = label.cost, []
        while label.parent is not None:
            backward.append(label.arc)
            label = label.parent
        steps = np.append(root, backward[::-1]).astype(np.uint32)
        if not has_needless_loop(leg, Paths.single(steps, cost)):
            return steps, cost
        critical.update(
            node for node, times in Counter(leg.space.network.nodes_left(steps).tolist()).items() if times > 1
        )
    return None


def _cheapest(
    leg: Leg, loops: LoopDetector, root: Ids, used: Collection[int], to_goal: Floats, critical: set[int]
) -> Generator[float, None, _Label | None]:
    graph, owner = cast(GraphArrays, leg.space.network.forward), loops.topology.owner
    on_root: dict[int, list[int]] = defaultdict(list, {owner.item(leg.start): [leg.start]})
    first = _Label(leg.start, 0.0, frozenset(), frozenset(), 0, None)
    for arc, head, cost in zip(root.tolist(), graph.head[root].tolist(), graph.cost[root].tolist(), strict=True):
        visited = on_root[owner.item(head)]
        shortcuts = loops.after(first.shortcuts, arc, visited) if first.shortcuts or visited else first.shortcuts
        first = _Label(head, first.cost + cost, shortcuts or frozenset(), first.remembered, 0, None)
        visited.append(head)

    tickets, settled = count(0, -1), defaultdict[int, list[_Label]](list)
    queue = [(0.0, next(tickets), first)]
    while queue:
        bound, _, label = heapq.heappop(queue)
        others = settled[label.vertex]
        if any(other.shortcuts <= label.shortcuts and other.remembered <= label.remembered for other in others):
            continue
        others.append(label)
        yield bound
        if label.vertex in loops.goals:
            return label
        for arc in range(graph.first_arc.item(label.vertex), graph.first_arc.item(label.vertex + 1)):
            head, cost = graph.head.item(arc), label.cost + graph.cost.item(arc)
            node, bound = owner.item(head), cost + to_goal.item(head)
            if bound == math.inf or (label is first and arc in used):
                continue
            visited = [*on_root.get(node, ()), *label.remembered]
            shortcuts = loops.after(label.shortcuts, arc, visited) if label.shortcuts or visited else label.shortcuts
            if shortcuts is not None:
                remembered = label.remembered | {head} if node in critical else label.remembered
                heapq.heappush(queue, (bound, next(tickets), _Label(head, cost, shortcuts, remembered, arc, label)))
    return None
