"""Trees of least costs, whole or cut to what a trip can use."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.accessors import GridArrays, SpaceArrays
from manyways.core.arrays import Floats, Ids, frozen
from manyways.core.frontier import REACHED, Frontier, Heuristic, plant
from manyways.core.threads import check_stop
from manyways.search.fastest_kernels import Heights
from manyways.search.heuristics import NO_HEURISTIC, make_heuristic, table_heuristic
from manyways.search.tree_kernels import (
    STRIPS,
    Aim,
    Buckets,
    Tree,
    go_by_strips,
    new_buckets,
    sow,
    spread,
    with_more_room,
)
from manyways.search.trip import Leg
from manyways.spaces.network import Network

MARGIN = 1 + 1e-9  # so that rounding cuts off nothing that is just within a limit
_WORTH_KEEPING = 1 << 22  # vertices: the memory of a larger tree is needed for what is built from it
_STRIPS_FROM = 600_000  # cells
_UNUSED = np.empty(0, np.uint32)
_AIMED_WIDTH = 0.5  # an estimate that is any good brings priorities closer together than costs
_spare_buckets: list[Buckets] = []


def least_costs(network: Network, arrays: SpaceArrays, roots: Ids, limit: float = math.inf) -> Floats:
    """The cost from the nearest of `roots` to every vertex: exact up to `limit`."""
    cost = np.full(network.vertex_count, np.inf)
    cost[roots] = 0.0
    _grow(network, arrays, Tree(cost, _UNUSED, _UNUSED, np.zeros(3, np.int64), _UNUSED), roots, NO_HEURISTIC, limit)
    return cost


@contextmanager
def tree_within(network: Network, arrays: SpaceArrays, roots: Ids, ahead: Heuristic, limit: float) -> Iterator[Tree]:
    """Exact wherever cost plus `ahead` is within `limit`, and too high elsewhere. It costs what it touches."""
    frontier = network.borrow_frontier()
    tree = _planted(frontier, roots)
    _grow(network, arrays, tree, roots, ahead, limit * MARGIN)
    yield tree
    if tree.counts[REACHED] <= _WORTH_KEEPING:
        network.give_back(frontier)


@contextmanager
def tree_to_goal(leg: Leg, limit: float, ahead: Heuristic | None = None) -> Iterator[Tree]:
    """Costs on to the goal, for every vertex on a route that costs `limit` or less."""
    network = leg.space.network
    with tree_within(
        network, network.backward, leg.goals, ahead or make_heuristic(leg.space, leg.start), limit
    ) as tree:
        yield tree


@contextmanager
def both_trees(leg: Leg, limit: float) -> Iterator[tuple[Tree, Tree]]:
    """Costs from the start and on to the goal, for every vertex on a route that costs `limit` or less."""
    network = leg.space.network
    with (
        tree_within(network, network.forward, leg.starts, make_heuristic(leg.space, leg.goal), limit) as from_start,
        tree_to_goal(leg, limit, table_heuristic(frozen(from_start.cost.view()))) as to_goal,
    ):
        yield from_start, to_goal


def grow_toward(leg: Leg, frontier: Frontier, ahead: Heuristic | Heights, aim: Aim) -> None:
    """Search from the leg's starts until no cheaper goal can be found."""
    network, starts, goals = leg.space.network, leg.starts, leg.goals
    frontier.is_goal[goals] = True
    _grow(network, network.forward, _planted(frontier, starts), starts, ahead, math.inf, aim)
    frontier.is_goal[goals] = False


def grow_whole(network: Network, frontier: Frontier, start: int) -> None:
    roots = np.array([start], np.uint32)
    _grow(network, network.forward, _planted(frontier, roots), roots, NO_HEURISTIC, math.inf)


def _planted(frontier: Frontier, roots: Ids) -> Tree:
    plant(frontier, roots)
    return Tree(frontier.cost, frontier.step, frontier.reached, frontier.counts, frontier.open.slot)


def _grow(
    network: Network,
    arrays: SpaceArrays,
    tree: Tree,
    roots: Ids,
    ahead: Heuristic | Heights,
    limit: float,
    aim: Aim | None = None,
) -> None:
    try:
        buckets = _spare_buckets.pop()
    except IndexError:
        buckets = new_buckets()
    while len(buckets.key) <= len(roots):
        buckets = with_more_room(buckets)
    sow(buckets, roots, network.bucket_width * (1.0 if aim is None else _AIMED_WIDTH), limit)
    is_striped = not (isinstance(arrays, GridArrays) and network.vertex_count >= _STRIPS_FROM)
    while (outcome := spread(arrays, tree, ahead, aim, buckets, WORK_LIMIT)) != FINISHED:
        check_stop()
        if outcome == NEEDS_ROOM:
            buckets = with_more_room(buckets)
        elif not is_striped:
            go_by_strips(buckets, ((network.vertex_count - 1) // STRIPS).bit_length())
            is_striped = True
    _spare_buckets.append(buckets)
