"""Softmax A*: A* that draws the next open vertex with weight exp((min(f) / f) / temperature).

Every weight depends on min(f), so no table of sums can be kept up to date. Rejection needs none and is exact:
pick an open vertex uniformly, and accept it with its weight over the greatest weight. When it is so cold that
nearly every pick fails, few vertices have any weight at all, and they are listed from the top of the heap.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED
from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, step_along
from manyways.core.arrays import Array, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import (
    EXPANDED,
    OPEN,
    Frontier,
    Heuristic,
    clear,
    improve,
    open_start,
    route_length,
    write_route,
)
from manyways.core.heap import ARITY, Heap, remove
from manyways.core.random import stream, uniform
from manyways.sampling.draw_kernels import Draws, finish_draw, steps_used

_NEGLIGIBLE = -50.0  # a log weight that a 53-bit random number cannot tell from nothing
_LEAST_PATIENCE = 4
UNDER_WAY, PATIENCE = range(2)


class Search(NamedTuple):
    """What a block of softmax draws keeps beside its routes."""

    expanded: Ints  # by draw
    contenders: Ids  # room for the open set
    random: Array  # one uint64: the state of the draw under way
    counts: Ints  # UNDER_WAY, PATIENCE


@helper
def _log_weight(heap: Heap, slot: Any, inverse_temperature: float) -> Any:
    least, key = heap.key[0], heap.key[slot]
    return 0.0 if key == least else (least / key - 1.0) * inverse_temperature


@helper
def _draw_among_contenders(
    heap: Heap, size: int, inverse_temperature: float, contenders: Ids, chance: float
) -> tuple[int, int]:
    """Returns the slot drawn and the number that contended. A heap's weights only fall toward its leaves."""
    contenders[0] = 0
    count, position, total = 1, 0, 1.0
    while position < count:
        first_child = ARITY * int(contenders[position]) + 1
        position += 1
        for child in range(first_child, min(first_child + ARITY, size)):
            log_weight = _log_weight(heap, np.uint32(child), inverse_temperature)
            if log_weight > _NEGLIGIBLE:
                contenders[count] = child
                count += 1
                total += math.exp(log_weight)
    left = chance * total
    for position in range(count):
        left -= math.exp(_log_weight(heap, contenders[position], inverse_temperature))
        if left < 0.0:
            break
    return int(contenders[position]), count


@helper
def _search(
    space: SpaceArrays, heuristic: Heuristic, frontier: Frontier, inverse_temperature: float, search: Search, work: int
) -> tuple[int, int]:
    """Go on with the draw under way. Returns the goal vertex or PAUSED, and the work that is left."""
    heap, size = frontier.open, frontier.counts[OPEN]
    random, patience = search.random[0], search.counts[PATIENCE]
    outcome = PAUSED
    while work > 0:
        for _ in range(patience):
            work -= 1
            random, pick = uniform(random)
            random, chance = uniform(random)
            slot = int(pick * size)
            log_weight = _log_weight(heap, np.uint32(slot), inverse_temperature)
            if chance < 1.0 + log_weight or chance < math.exp(log_weight):  # the first test saves an exp
                break
        else:
            random, chance = uniform(random)
            slot, contended = _draw_among_contenders(heap, size, inverse_temperature, search.contenders, chance)
            patience = _LEAST_PATIENCE + contended  # try for about as long as a listing takes
            work -= contended
        tail = remove(heap, size, slot)
        size -= 1
        frontier.counts[EXPANDED] += 1
        if frontier.is_goal[tail]:
            outcome = int(tail)
            break
        so_far = frontier.cost[tail]
        for arc in arcs_from(space, tail):
            work -= 1
            head = arc_head(space, tail, arc)
            cost = so_far + arc_cost(space, tail, arc, head)
            if cost < frontier.cost[head]:
                size = improve(space, heuristic, frontier, size, head, cost, step_along(space, tail, arc))
    frontier.counts[OPEN] = size
    search.random[0], search.counts[PATIENCE] = random, patience
    return outcome, work


@kernel
def draw_softmax(
    space: SpaceArrays,
    heuristic: Heuristic,
    frontier: Frontier,
    starts: Ids,
    inverse_temperature: float,
    search: Search,
    draws: Draws,
    work: int,
) -> int:
    """Fill `draws`, at temperature 1 / `inverse_temperature`. A goal must be within reach.

    Returns FINISHED, PAUSED, or NEEDS_ROOM for more steps.
    """
    counts = search.counts
    for draw in range(draws.done[0], len(draws.costs)):
        if not counts[UNDER_WAY]:
            clear(frontier)
            for start in starts:
                open_start(space, heuristic, frontier, start)
            search.random[0] = stream(draws.key, draws.first + draw)
            counts[UNDER_WAY], counts[PATIENCE] = 1, _LEAST_PATIENCE
        room = draws.steps[steps_used(draws) :]
        if len(room) < len(frontier.cost):  # no route has more steps
            return NEEDS_ROOM
        end, work = _search(space, heuristic, frontier, inverse_temperature, search, work)
        if end == PAUSED:
            return PAUSED
        length = route_length(space, frontier, end)
        search.expanded[draw], counts[UNDER_WAY] = frontier.counts[EXPANDED], 0
        finish_draw(draws, length, write_route(space, frontier, end, room[:length]), end)
    return FINISHED
