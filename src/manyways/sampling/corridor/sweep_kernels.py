"""Shortest paths in a corridor's acyclic graph, for many draws in one sweep: each has a SIMD lane in float32 rows.

A link's cost in a draw is its weight, times its region's factor, times its step's own factor. Random numbers are
read from fixed tables, at a place that depends on the draw's group, so that a group's lie side by side.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM
from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Array, Ids
from manyways.core.compiler import brief_kernel, helper, kernel
from manyways.core.frontier import NO_STEP, turn_round
from manyways.core.random import stream
from manyways.sampling.corridor.links_kernels import Links
from manyways.sampling.corridor.noise_kernels import Bumps
from manyways.sampling.draw_kernels import Draws, finish_draw, steps_used

GROUP = 64
_KINDS = 4  # of draw, which take turns in every table
TABLE_BITS = 12
_BUMP_STREAMS = 1 << 32  # above those of the steps
_STREAMS = 1 << 33  # of one group
_TIE = np.float32(1 + 2.0**-21)


class Noise(NamedTuple):
    """The tables are float32, and 2 ** TABLE_BITS + 2 * GROUP long."""

    region: Array  # uint16 by visit
    bumps: Bumps
    normal: Array
    strength: Array  # the standard deviation of a draw's log region factors
    key: Ids  # by link: links along one edge share their own factors
    crowding: Array  # uint8 by link
    step_factor: Array  # a table for each level of crowding


class Lanes(NamedTuple):
    """The draws of one group, from `offset` on."""

    key: Any  # the seed's, a uint64
    group: int
    offset: int
    factor: Array  # float32 (regions, lanes)
    label: Array  # float32 (visits, lanes): the least noisy cost from the start


@helper
def _place(lanes: Lanes, number: int) -> Any:
    """Where in a table the lanes' numbers for one step or bump begin."""
    bits = stream(lanes.key, lanes.group * _STREAMS + int(np.int64(number)))
    anywhere = np.int64(bits >> np.uint64(64 - TABLE_BITS))
    return np.uint32((anywhere & -_KINDS) + lanes.offset)


@brief_kernel
def draw_region_factors(noise: Noise, lanes: Lanes) -> None:
    """Fill in each region's factor."""
    bumps, count = noise.bumps, lanes.factor.shape[1]
    for region in range(len(lanes.factor)):
        factor = lanes.factor[region]
        for lane in range(count):
            factor[lane] = 0.0
    for bump in range(len(bumps.first) - 1):
        heights = noise.normal[_place(lanes, _BUMP_STREAMS + 1 + bump) :]
        for position in range(bumps.first[bump], bumps.first[bump + 1]):
            factor, weight = lanes.factor[bumps.region[position]], bumps.weight[position]
            for lane in range(count):
                factor[lane] += weight * heights[lane]
    strength = noise.strength[_place(lanes, _BUMP_STREAMS) :]
    for region in range(len(lanes.factor)):
        factor = lanes.factor[region]
        for lane in range(count):
            factor[lane] = _soft_exp(strength[lane] * factor[lane])


@helper
def _soft_exp(x: Any) -> Any:
    """Like exp near 0, and with f(-x) = 1 / f(x), but it vectorises and has milder tails."""
    half = np.float32(0.5) * x
    root = half + np.sqrt(np.float32(1) + half * half)
    return root * root


@kernel
def relax(links: Links, noise: Noise, lanes: Lanes, begin: int, end: int) -> None:
    """Label the visits from `begin`, which is 1 or more, up to `end`."""
    count = lanes.label.shape[1]
    for visit in range(begin, end):
        label, factor = lanes.label[visit], lanes.factor[noise.region[visit]]
        for link in range(links.first[visit], links.first[visit + 1]):
            before, weight = lanes.label[links.source[link]], links.weight[link]
            own = noise.step_factor[noise.crowding[link], _place(lanes, noise.key[link]) :]
            if link == links.first[visit]:
                for lane in range(count):
                    label[lane] = _cost_via(before, weight, factor, own, lane)
            else:
                for lane in range(count):
                    label[lane] = min(label[lane], _cost_via(before, weight, factor, own, lane))


@helper
def _cost_via(before: Array, weight: Any, factor: Array, own: Array, lane: int) -> Any:
    return before[lane] + weight * factor[lane] * own[lane]


@helper
def _cheapest_link(links: Links, noise: Noise, lanes: Lanes, lane: int, visit: Any, straight_on: int) -> Any:
    """Among ties, the step `straight_on`: rounding would otherwise make a grid's routes jitter."""
    best = links.first[visit]
    if links.first[visit + 1] > best + 1:
        factor, least = lanes.factor[noise.region[visit]], np.float32(math.inf)
        for link in range(links.first[visit], links.first[visit + 1]):
            own = noise.step_factor[noise.crowding[link], _place(lanes, noise.key[link]) :]
            cost = _cost_via(lanes.label[links.source[link]], links.weight[link], factor, own, lane)
            cost *= np.float32(1) if links.step[link] == straight_on else _TIE
            best, least = (link if cost < least else best), min(cost, least)
    return best


@kernel
def trace_lanes(
    space: SpaceArrays, links: Links, noise: Noise, lanes: Lanes, ends: Ids, goal: int, stop: int, draws: Draws
) -> int:
    """Read off each lane's route, until `stop` draws are done. Returns FINISHED, or NEEDS_ROOM for more steps."""
    while draws.done[0] < stop:
        lane = (draws.first + draws.done[0]) % GROUP - lanes.offset
        visit = ends[0]
        for end in ends:
            visit = end if lanes.label[end, lane] < lanes.label[visit, lane] else visit
        steps, length, last, straight_on = draws.steps[steps_used(draws) :], 0, np.int64(goal), np.int64(-1)
        while visit != 0:
            link = _cheapest_link(links, noise, lanes, lane, visit, int(straight_on))
            visit, step = links.source[link], links.step[link]
            if step != NO_STEP:
                if length == len(steps):
                    return NEEDS_ROOM
                steps[length] = step
                length += 1
                last, straight_on = np.int64(step), 2 * np.int64(step) - last
        finish_draw(draws, length, turn_round(space, steps[:length], goal))
    return FINISHED
