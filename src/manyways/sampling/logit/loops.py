"""Take the routes with a needless loop out of the logit law, and keep it exact.

The table of choices knows only where a route is. Between two visits to one node, which few junctions allow, its
positions are copied, so that each copy also knows where the route has been.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from manyways.core.arrays import Floats, Ids, Ints, ranges
from manyways.results.route import Route
from manyways.sampling.logit.kernels import Choices, mark_reachable
from manyways.search.loops import LoopDetector, Shortcuts, vertices_along
from manyways.search.trip import Leg


class _State(NamedTuple):
    position: int
    shortcuts: Shortcuts = frozenset()
    visited: frozenset[tuple[int, float, int]] = frozenset()  # a vertex, the cost since, and the item that came next


def without_looping_choices(
    leg: Leg, shortest: Route, choices: Choices, order: Ids, level: Floats, starts: Ids
) -> tuple[Choices, list[int], Ints]:
    """The new table; its choices that take an edge or cell for a second time; and where each position was before.

    `order` has the vertex at each position, and `level` its cost on to the goal. `starts` are positions. The choices'
    chances are still their bare weights.
    """
    network, loops, count = leg.space.network, LoopDetector(leg), len(order)
    if network.highest_turn_cost:
        _drop_steps_that_only_turn(leg, shortest, choices, order, level)
    ahead = _returns_ahead(choices, order, network.nodes_of(order), level, starts)
    pending = [(at, _State(at)) for at, vertices in ahead.items() if order.item(at) in vertices]
    if not pending:
        return choices, [], np.arange(count)
    numbers: dict[_State, int] = {}
    changes: dict[tuple[int, int], int | None] = {}  # by state and choice: where it leads, if it is allowed
    repeats = []
    for number, (position, shortcuts, visited) in pending:  # grows as it is walked
        tail, own = order.item(position), slice(*choices.first[position : position + 2])
        moves = {(step, head): (move, cost) for move, (step, head, cost) in loops.moves(tail).items()}
        steps, items = choices.step[own].tolist(), network.pieces_of(choices.step[own]).tolist()
        for offset, (onward, step, item) in enumerate(zip(choices.leads_to[own].tolist(), steps, items, strict=True)):
            move, cost = moves[step, order.item(onward)]
            if any(item == earlier for *_, earlier in visited):
                repeats.append((number, offset))
            known = [*visited, (tail, 0.0, item)]
            changes[number, offset] = None
            if (after := loops.after(shortcuts, tail, move, [visit[:2] for visit in known])) is not None:
                kept = [
                    (at, loops.capped(since + cost), then) for at, since, then in known if at in ahead.get(onward, ())
                ]
                state = _State(onward, after, frozenset(kept))
                if state != _State(onward) and state not in numbers:
                    numbers[state] = count + len(numbers)
                    pending.append((numbers[state], state))
                changes[number, offset] = numbers.get(state, onward)

    # Copies stand just before their originals, so that every choice still leads to an earlier position.
    original = np.array([*range(count), *(state.position for state in numbers)])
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
    return table, [first[renumbered[number]] + offset for number, offset in repeats], original[sequence]


def _lowest(groups: Ids, level: Floats) -> Floats:
    """For each position, the least level in its group."""
    least = np.empty(groups.max() + 1)
    least[groups[::-1]] = level[::-1]
    return np.asarray(least[groups])


def _drop_steps_that_only_turn(leg: Leg, shortest: Route, choices: Choices, order: Ids, level: Floats) -> None:
    """A step must near the goal from its best heading too, unless the shortest route takes it.

    Otherwise a route could circle any junction at which a turn is expensive, at a lower level with every step.
    """
    made, along = slice(choices.first[-1]), vertices_along(leg, shortest.path).astype(np.int64)
    tails, heads = np.arange(len(order)).repeat(np.diff(choices.first)), choices.leads_to[made]
    lowest = _lowest(leg.space.network.states_of(order), level)
    is_free = (lowest[heads] == lowest[tails]) & (choices.log_chance[made] == 0)
    rising = np.flatnonzero((lowest[heads] >= lowest[tails]) & ~is_free)
    arcs = order[tails[rising]].astype(np.int64) << 32 | order[heads[rising]]
    choices.log_chance[rising[~np.isin(arcs, along[:-1] << 32 | along[1:])]] = -np.inf


def _returns_ahead(choices: Choices, order: Ids, nodes: Ids, level: Floats, starts: Ids) -> dict[int, set[int]]:
    """By position, the vertices to whose node the choices can come back by way of it.

    Every loop has a step to a node that is no nearer the goal, and from there goes back without passing below it.
    """
    is_reachable, lowest = np.zeros(len(order), np.bool_), _lowest(nodes, level)
    is_reachable[starts] = True
    mark_reachable(choices, is_reachable)
    reachable = np.flatnonzero(is_reachable)
    counts = np.diff(choices.first)[reachable].astype(np.int64)
    tails, made = reachable.repeat(counts), ranges(choices.first[reachable], counts)[1]
    rising = (lowest[choices.leads_to[made]] >= lowest[tails]) & (choices.log_chance[made] > -np.inf)

    @cache
    def onward(position: int) -> list[int]:
        own = slice(*choices.first[position : position + 2])
        return list(choices.leads_to[own][choices.log_chance[own] > -np.inf].tolist())

    returns: set[int] = set()
    for floor, head in sorted(
        zip(lowest[tails[rising]].tolist(), choices.leads_to[made[rising]].tolist(), strict=True)
    ):
        _explore(head, onward, lambda at, floor=floor: lowest.item(at) >= floor, returns)
    by_node = defaultdict[int, list[int]](list)
    for position in returns:
        by_node[nodes.item(position)].append(position)
    ahead = defaultdict[int, set[int]](set)
    for earlier in reachable[np.isin(nodes[reachable], list(by_node))].tolist():
        if later := {at for at in by_node[nodes.item(earlier)] if at < earlier}:
            leading = set(later)
            for position in sorted(_explore(earlier, onward, min(later).__le__, set())):
                if not leading.isdisjoint(onward(position)):
                    leading.add(position)
            for position in leading if earlier in leading else ():
                ahead[position].add(order.item(earlier))
    return dict(ahead)


def _explore(
    begin: int, onward: Callable[[int], list[int]], is_within: Callable[..., bool], seen: set[int]
) -> set[int]:
    pending = [begin]
    while pending:
        if (position := pending.pop()) not in seen and is_within(position):
            seen.add(position)
            pending += onward(position)
    return seen
