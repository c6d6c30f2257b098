"""Trees of least costs, whole or cut to what a trip can use."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from manyways.arrays import Floats, Ids, frozen
from manyways.kernels import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.kernels.buckets import Tree, new_buckets, spread, with_more_room
from manyways.kernels.frontier import REACHED, Heuristic, plant
from manyways.kernels.layout import SpaceArrays
from manyways.search.heuristics import NO_HEURISTIC, make_heuristic, table_heuristic
from manyways.search.trip import Leg
from manyways.spaces.network import Network

_MARGIN = 1 + 1e-9  # so that rounding cuts off nothing that is just within a limit
_WORTH_KEEPING = 1 << 22  # vertices: the memory of a larger tree is needed for what is built from it
_UNUSED = np.empty(0, np.uint32)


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
    plant(frontier, roots)
    tree = Tree(frontier.cost, frontier.step, frontier.reached, frontier.counts, frontier.open.slot)
    _grow(network, arrays, tree, roots, ahead, limit * _MARGIN)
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
    network, start = leg.space.network, np.array([leg.start], np.uint32)
    with (
        tree_within(network, network.forward, start, make_heuristic(leg.space, leg.goal), limit) as from_start,
        tree_to_goal(leg, limit, table_heuristic(frozen(from_start.cost.view()))) as to_goal,
    ):
        yield from_start, to_goal


def _grow(network: Network, arrays: SpaceArrays, tree: Tree, roots: Ids, ahead: Heuristic, limit: float) -> None:
    buckets = new_buckets(roots, network.bucket_width)
    while (outcome := spread(arrays, tree, ahead, limit, buckets, WORK_LIMIT)) != FINISHED:
        if outcome == NEEDS_ROOM:
            buckets = with_more_room(buckets)
