"""Dial's logit model, over the routes whose every step comes nearer the goal, as a table of choices.

Vertices stand in order of their cost on to the goal, and every choice leads to an earlier one. Weights are kept as
logarithms of the cost above the least, so they neither overflow nor vanish.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, PAUSED
from manyways.core.accessors import SpaceArrays, arc_cost, arc_head, arcs_from, step_along
from manyways.core.arrays import Flags, Floats, Ids
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP, route_cost
from manyways.core.random import stream, uniform
from manyways.core.tolerances import TIE
from manyways.sampling.draw_kernels import Draws, finish_draw, steps_used
from manyways.search.tree_kernels import Tree

_HAS_WAY_ON = 1 << 31
_PLACED = 0xFFFFFFFF


class Choices(NamedTuple):
    """The choices at position p are `first[p]` up to `first[p + 1]`. A goal has none."""

    first: Ids
    leads_to: Ids  # a position
    step: Ids  # NO_STEP for the choice of one of several starts
    log_chance: Floats
    cumulative: Floats  # the chance of this choice or an earlier one


@helper
def _is_free(space: SpaceArrays, tree: Tree, tail: int, arc: int, head: int) -> Any:
    level = tree.cost[tail]
    return head != tail and tree.cost[head] == level and level + arc_cost(space, tail, arc, head) == level


@helper
def _order_level(
    forward: SpaceArrays, backward: SpaceArrays, tree: Tree, start: int, level: Ids, ready: Ids, able: Ids
) -> None:
    """Sort equally distant vertices so that free steps lead to earlier ones.

    A vertex waits for all that its free steps lead to. If all wait, a cycle is to blame, and the one goes first that
    has been able to for longest, unless it is the start, to which no step need lead. Its mark counts what it waits for.
    """
    ready_count = able_count = 0
    for tail in level:
        is_goal = tree.step[tail] == NO_STEP
        waits, has_way_on = 0, is_goal
        for arc in arcs_from(forward, tail):
            head = arc_head(forward, tail, arc)
            waits += _is_free(forward, tree, tail, arc, head) and not is_goal
            has_way_on |= tree.cost[head] < tree.cost[tail] == tree.cost[head] + arc_cost(forward, tail, arc, head)
        tree.mark[tail] = waits + _HAS_WAY_ON * has_way_on
        ready[ready_count], able[able_count] = tail, tail
        ready_count, able_count = ready_count + (waits == 0), able_count + has_way_on
    next_ready = next_able = 0
    for position in range(len(level)):
        if next_ready < ready_count:
            head, next_ready = ready[next_ready], next_ready + 1
        else:
            while tree.mark[able[next_able]] == _PLACED or (able[next_able] == start and next_able + 1 < able_count):
                if able[next_able] == start and tree.mark[start] != _PLACED:
                    able[next_able], able[next_able + 1] = able[next_able + 1], able[next_able]
                next_able += tree.mark[able[next_able]] == _PLACED
            head = able[next_able]
        level[position], tree.mark[head] = head, _PLACED
        for arc in arcs_from(backward, head):
            tail = arc_head(backward, head, arc)
            if _is_free(backward, tree, head, arc, tail) and tree.mark[tail] != _PLACED and tree.step[tail] != NO_STEP:
                ready[ready_count], able[able_count] = tail, tail
                able_count += tree.mark[tail] < _HAS_WAY_ON
                tree.mark[tail] = (tree.mark[tail] | _HAS_WAY_ON) - 1
                ready_count += tree.mark[tail] == _HAS_WAY_ON


@kernel
def order_levels(
    forward: SpaceArrays, backward: SpaceArrays, tree: Tree, start: int, order: Ids, ready: Ids, able: Ids
) -> None:
    """Finish an order that is sorted by cost, and mark each vertex with its position."""
    begin = 0
    for end in range(1, len(order) + 1):
        if end == len(order) or tree.cost[order[end]] != tree.cost[order[begin]]:
            if end - begin > 1:
                _order_level(forward, backward, tree, start, order[begin:end], ready, able)
            for position in range(begin, end):
                tree.mark[order[position]] = position
            begin = end


@kernel
def list_choices(
    space: SpaceArrays, tree: Tree, order: Ids, span: tuple[int, int], scale: tuple[float, float], choices: Choices
) -> None:
    """Those at a span of positions, with their bare weights. `scale` is a step's usual cost and the temperature."""
    for position in range(span[0], span[1]):
        tail, end = order[position], np.int64(choices.first[position])
        level = tree.cost[tail]
        for arc in arcs_from(space, tail):
            head = arc_head(space, tail, arc)
            excess = tree.cost[head] + arc_cost(space, tail, arc, head) - level
            nearer = tree.cost[head] < level * (1 - TIE) or excess == 0.0
            if nearer and excess < math.inf and tree.mark[head] < position and tree.step[tail] != NO_STEP:
                choices.leads_to[end], choices.step[end] = tree.mark[head], step_along(space, tail, arc)
                choices.log_chance[end] = -excess / scale[0] / scale[1]
                end += 1
        choices.first[position + 1] = end


@kernel
def mark_reachable(choices: Choices, is_reachable: Flags) -> None:
    """Only the starts are marked at first."""
    for position in range(len(is_reachable) - 1, -1, -1):
        if is_reachable[position]:
            for choice in range(choices.first[position], choices.first[position + 1]):
                is_reachable[choices.leads_to[choice]] |= choices.log_chance[choice] > -math.inf


@kernel
def weigh_choices(choices: Choices, span: tuple[int, int], log_total: Floats) -> None:
    """Turn weights into chances, given `log_total`: by earlier position, the weight of all the routes on from it."""
    for position in range(span[0], span[1]):
        begin, end, greatest = choices.first[position], choices.first[position + 1], -math.inf
        for choice in range(begin, end):
            choices.log_chance[choice] += log_total[choices.leads_to[choice]]
            greatest = max(greatest, choices.log_chance[choice])
        if greatest == -math.inf:  # a goal, or a position that no route may take
            log_total[position] = greatest if end > begin else 0.0
            continue
        total = 0.0
        for choice in range(begin, end):
            total += math.exp(choices.log_chance[choice] - greatest)
            choices.cumulative[choice] = total
        log_total[position] = greatest + math.log(total)
        for choice in range(begin, end):
            choices.cumulative[choice] /= total
            choices.log_chance[choice] -= log_total[position]


@kernel
def draw_logit(
    space: SpaceArrays, choices: Choices, start: int, nodes: Ids, log_probability: Floats, draws: Draws, work: int
) -> int:
    """Fill `draws`, from position `start`. `nodes` is by position.

    Returns FINISHED, PAUSED, or NEEDS_ROOM for more steps.
    """
    for draw in range(draws.done[0], len(draws.costs)):
        if work < 0:
            return PAUSED
        steps, random = draws.steps[steps_used(draws) :], stream(draws.key, draws.first + draw)
        position, length, log_chance = np.uint32(start), 0, 0.0
        while choices.first[position] < choices.first[position + 1]:
            if length == len(steps):
                return NEEDS_ROOM
            choice = choices.first[position]
            random, chance = uniform(random)
            while choices.cumulative[choice] <= chance:
                choice = np.uint32(choice + 1)
            steps[length], position = choices.step[choice], choices.leads_to[choice]
            length, log_chance = length + (steps[length] != NO_STEP), log_chance + choices.log_chance[choice]
        log_probability[draw] = log_chance
        finish_draw(draws, length, route_cost(space, steps[:length], nodes[position]), nodes[position])
        work -= length + 1
    return FINISHED


@kernel
def expect_use(choices: Choices, start: int, visits: Floats, use: Floats) -> None:
    """The chance that a route makes each choice. `visits` and `use` start at 0."""
    visits[start] = 1.0
    for position in range(start, -1, -1):
        if visits[position]:
            for choice in range(choices.first[position], choices.first[position + 1]):
                use[choice] = visits[position] * math.exp(choices.log_chance[choice])
                visits[choices.leads_to[choice]] += use[choice]
