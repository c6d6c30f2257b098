"""Shortest paths on a corridor's line graph, for many sets of prices at once; and crossover between routes.

The line graph's vertices are the corridor's links, in order, and its arcs are the turns from one to the next. Link 0 is
the start, and takes no step. Each set of prices has a lane in float32 rows.
"""

from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM
from manyways.core.accessors import SpaceArrays, step_tail
from manyways.core.arrays import Array, Flags, Ids, Ints
from manyways.core.compiler import helper, kernel
from manyways.core.frontier import NO_STEP, turn_round
from manyways.sampling.corridor.links_kernels import Links
from manyways.sampling.draw_kernels import Draws, finish_draw, steps_used


class Turns(NamedTuple):
    """Link s may follow `before[first[s]:first[s + 1]]`: each such pair is a turn."""

    first: Ints
    before: Ids
    step: Ids
    last: Ids  # those that reach a goal
    goal: Ids  # and the node of each


class LinkPrices(NamedTuple):
    """What each link from 1 on costs, in float32. `regions`, `edges` and `noise` have a column for each lane."""

    fixed: Array
    cost: Array  # times its row of `regions`
    region: Array
    regions: Array
    size: Array  # times its rows of `edges` and of `noise`
    edge: Ids
    noise_row: Ids
    edges: Array
    noise: Array


@kernel
def list_arrivals(links: Links, usable: Flags, is_start: Flags, first: Ints, arrivals: Ids, original: Ids) -> int:
    """Renumber the usable links that the start reaches, and list those that arrive at each visit.

    `usable` is by step, and `is_start` by visit. Returns how many there are.
    """
    first[0], kept = 0, 1
    for visit in range(len(first) - 1):
        count = first[visit]
        if is_start[visit]:
            arrivals[count], first[visit + 1] = 0, count + 1
            continue
        for link in range(links.first[visit], links.first[visit + 1]):
            source = links.source[link]
            if links.step[link] == NO_STEP:
                for earlier in arrivals[first[source] : first[source + 1]]:
                    arrivals[count] = earlier
                    count += 1
            elif usable[links.step[link]] and first[source + 1] > first[source]:
                arrivals[count], original[kept] = kept, link
                count, kept = count + 1, kept + 1
        first[visit + 1] = count
    return kept


@kernel
def sweep(turns: Turns, link_prices: LinkPrices, turn_price: Array, label: Array) -> None:
    """Fill `label` from row 1 on with the least price, in each lane, from the start to the end of each link."""
    lanes = label.shape[1]
    for link in range(1, len(label)):
        own = label[link]
        for lane in range(lanes):
            own[lane] = np.inf
        for turn in range(turns.first[link], turns.first[link + 1]):
            before, price = label[turns.before[turn]], turn_price[turn]
            for lane in range(lanes):
                own[lane] = min(own[lane], before[lane] + price)
        row = link - 1
        fixed, cost, size = link_prices.fixed[row], link_prices.cost[row], link_prices.size[row]
        region, edge, noise = (
            link_prices.regions[link_prices.region[row]],
            link_prices.edges[link_prices.edge[row]],
            link_prices.noise[link_prices.noise_row[row]],
        )
        for lane in range(lanes):
            own[lane] += fixed + cost * region[lane] + size * (edge[lane] + noise[lane])


@kernel
def trace_links(space: SpaceArrays, turns: Turns, turn_price: Array, label: Array, seen: Ids, draws: Draws) -> int:
    """Read off each lane's route. One with a loop, which prices below 0 can make, gets the cost `inf`.

    `seen` is by vertex, and may hold anything. Returns FINISHED, or NEEDS_ROOM for more steps.
    """
    for lane in range(draws.done[0], len(draws.costs)):
        end = 0
        for other in range(len(turns.last)):
            end = other if label[turns.last[other], lane] < label[turns.last[end], lane] else end
        link, goal = turns.last[end], turns.goal[end]
        steps, length, has_loop = draws.steps[steps_used(draws) :], 0, False
        while link != 0:
            if length == len(steps):
                return NEEDS_ROOM
            steps[length], vertex = turns.step[link], step_tail(space, turns.step[link])
            has_loop |= seen[vertex] < length and step_tail(space, steps[seen[vertex]]) == vertex
            seen[vertex], length = length, length + 1
            best = turns.first[link]
            for turn in range(best + 1, turns.first[link + 1]):
                offer = label[turns.before[turn], lane] + turn_price[turn]
                best = turn if offer < label[turns.before[best], lane] + turn_price[best] else best
            link = turns.before[best]
        cost = turn_round(space, steps[:length], goal)
        finish_draw(draws, length, np.inf if has_loop else cost, goal)
    return FINISHED


@helper
def _position_on(space: SpaceArrays, base: Ids, position: Ids, vertex: Any) -> Any:
    known = position[vertex]
    return np.int64(known) if known < len(base) and step_tail(space, base[known]) == vertex else -1


@kernel
def list_splices(space: SpaceArrays, base: Ids, offsets: Ints, steps: Ids, position: Ids, splices: Ints) -> int:
    """Rows of (begin, end) in `base` and (begin, end) in `steps`, for each section in which a donor differs from it.

    A section meets the base only at its ends, so the result has no loop. `position` is by vertex, and may hold
    anything. Returns how many rows there are.
    """
    for index in range(len(base)):
        position[step_tail(space, base[index])] = index
    count = 0
    for donor in range(len(offsets) - 1):
        left_base, left_donor = 0, offsets[donor]
        for index in range(offsets[donor] + 1, offsets[donor + 1] + 1):
            at_goal = index == offsets[donor + 1]
            meets = len(base) if at_goal else _position_on(space, base, position, step_tail(space, steps[index]))
            if meets < 0:
                continue
            if meets > left_base and (
                index - left_donor + meets - left_base > 2 or steps[left_donor] != base[left_base]
            ):
                splices[count, 0], splices[count, 1], splices[count, 2], splices[count, 3] = (
                    left_base,
                    meets,
                    left_donor,
                    index,
                )
                count += 1
            left_base, left_donor = meets, index
    return count
