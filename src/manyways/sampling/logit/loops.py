"""Take the routes with a needless loop out of the logit law, and keep it exact.

The table of choices knows only where a route is. Between two visits to one node, which few junctions allow, its
positions are copied, so that each copy also knows where the route has been.
"""

from collections import defaultdict
from itertools import combinations

import numpy as np

from manyways.core.arrays import Ids, ranges
from manyways.sampling.logit.kernels import Choices, mark_reachable
from manyways.search.loops import LoopDetector, Vertices
from manyways.search.trip import Leg

_State = tuple[int, Vertices, Vertices]  # a position, the route's shortcuts, and the vertices that it may come back to
_NONE: Vertices = frozenset()


def without_looping_choices(leg: Leg, choices: Choices, order: Ids) -> tuple[Choices, list[int]]:
    """The new table, and those of its choices that take an edge for a second time.

    `order` has the vertex at each position, the start last. The choices' chances are still their bare weights.
    """
    loops, count = LoopDetector(leg), len(order)
    ahead = _returns_ahead(loops, choices, order)
    if not ahead:
        return choices, []

    def own(position: int) -> Vertices:
        return ahead.get(position, _NONE) & {order.item(position)}

    # A position stands for itself as long as the route knows nothing more than that it is there.
    pending: list[tuple[int, _State]] = [(at, (at, _NONE, own(at))) for at in ahead if own(at)]
    numbers: dict[_State, int] = {}
    changes: dict[tuple[int, int], int | None] = {}  # by state and choice: where it leads, if it is allowed
    repeats = []
    for number, (position, shortcuts, visited) in pending:  # grows as it is walked
        for offset, choice in enumerate(range(choices.first.item(position), choices.first.item(position + 1))):
            onward, arc, target = choices.leads_to.item(choice), choices.step.item(choice), None
            if loops.is_repeat(arc, visited):
                repeats.append((number, offset))
            if (after := loops.after(shortcuts, arc, visited)) is not None:
                state = onward, after, visited & ahead.get(onward, _NONE) | own(onward)
                if state[1:] != (_NONE, own(onward)) and state not in numbers:
                    numbers[state] = count + len(numbers)
                    pending.append((numbers[state], state))
                target = numbers.get(state, onward)
            changes[number, offset] = target

    # Copies stand just before their originals, so that every choice still leads to an earlier position.
    original = np.array([*range(count), *(position for position, *_ in numbers)])
    sequence = np.lexsort((-np.arange(len(original)), original))
    renumbered, sizes = np.argsort(sequence), np.diff(choices.first)[original[sequence]].astype(np.int64)
    first, taken = ranges(choices.first[original[sequence]], sizes)
    leads_to, log_chance = renumbered[choices.leads_to[taken]].astype(np.uint32), choices.log_chance[taken]
    for (number, offset), target in changes.items():
        if target is None:
            log_chance[first[renumbered[number]] + offset] = -np.inf
        else:
            leads_to[first[renumbered[number]] + offset] = renumbered[target]
    table = Choices(first.astype(np.uint32), leads_to, choices.step[taken], log_chance, np.empty(len(taken)))
    return table, [first[renumbered[number]] + offset for number, offset in repeats]


def _returns_ahead(loops: LoopDetector, choices: Choices, order: Ids) -> dict[int, Vertices]:
    """By position, the vertices to whose node the choices can come back by way of it."""
    is_reachable = np.arange(len(order)) == len(order) - 1
    mark_reachable(choices, is_reachable)
    reachable = np.flatnonzero(is_reachable)
    owners, positions = loops.topology.owner[order[reachable]], defaultdict[int, list[int]](list)
    for at in np.flatnonzero(np.bincount(owners)[owners] > 1).tolist():
        positions[owners.item(at)].append(reachable.item(at))
    ahead = defaultdict[int, Vertices](frozenset)
    for later, earlier in (pair for same_node in positions.values() for pair in combinations(same_node, 2)):
        for position in _between(choices, earlier, later):
            ahead[position] |= {order.item(earlier)}
    return dict(ahead)


def _between(choices: Choices, begin: int, end: int) -> list[int]:
    """The positions on the ways from one to another, without the last."""
    onward, pending = {}, [begin]
    while pending:
        if (position := pending.pop()) > end and position not in onward:
            onward[position] = choices.leads_to[choices.first[position] : choices.first[position + 1]].tolist()
            pending += onward[position]
    leading = {end}
    for position in sorted(onward):
        if not leading.isdisjoint(onward[position]):
            leading.add(position)
    return list(leading - {end})
