"""Shortest-path trees, whole or cut to what a trip can use."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from manyways.core import FINISHED, NEEDS_ROOM, WORK_LIMIT
from manyways.core.accessors import SpaceArrays, is_in_rows
from manyways.core.arrays import Floats, Ids, frozen
from manyways.core.frontier import NO_STEP, REACHED, Frontier, Heuristic, start_tree
from manyways.core.threads import check_stop
from manyways.core.tolerances import SLACK
from manyways.search.fastest_kernels import Potentials
from manyways.search.heuristics import NO_HEURISTIC, make_heuristic, table_heuristic
from manyways.search.hierarchy.kernels import Remaining
from manyways.search.tree_kernels import (
    BUCKETS_PER_BAND,
    IN_HEAP,
    IN_RING,
    LIMIT,
    PER_BAND,
    RING,
    Buckets,
    Capped,
    Goals,
    Tree,
    go_by_strips,
    grow_tree,
    new_buckets,
    queue_roots,
    with_more_room,
)
from manyways.search.trip import SEVERAL, Leg
from manyways.spaces.network import Network

_WORTH_KEEPING = 1 << 22  # vertices: the memory of a larger tree is needed for what is built from it
_STRIPS_FROM = 600_000  # cells
_FEWEST_STRIPS, _MOST_STRIPS, _ROWS_PER_STRIP, _FRONT_PER_STRIP = 16, 512, 24, 8
_FIRST_WORK = 8192
_FIRST_ROOM = len(with_more_room(new_buckets()).key)
_UNUSED = np.empty(0, np.uint32)
_WIDTH_WITH_GOALS = 0.5  # an estimate that is any good brings priorities closer together than costs


def least_costs(network: Network, arrays: SpaceArrays, roots: Ids, limit: float = math.inf) -> Floats:
    """The cost from the nearest of `roots` to every vertex: exact up to `limit`."""
    cost = np.full(network.vertex_count, np.inf)
    cost[roots] = 0.0
    _grow(network, arrays, Tree(cost, _UNUSED, _UNUSED, np.zeros(3, np.int64), _UNUSED), roots, NO_HEURISTIC, limit)
    return cost


def tree_from(network: Network, arrays: SpaceArrays, roots: Ids, limit: float) -> Tree:
    """With its steps, in memory of its own."""
    count = network.vertex_count
    step, reached = np.empty((2, count + 1), np.uint32)
    tree = Tree(np.full(count, np.inf), step, reached, np.zeros(3, np.int64), _UNUSED)
    tree.cost[roots], step[roots] = 0.0, NO_STEP
    _grow(network, arrays, tree, roots, NO_HEURISTIC, limit)
    return tree


@contextmanager
def tree_within(
    network: Network, arrays: SpaceArrays, roots: Ids, heuristic: Heuristic | Capped, limit: float
) -> Iterator[Tree]:
    """Exact wherever cost plus `heuristic` is within `limit`, and too high elsewhere. It costs what it touches."""
    frontier = network.borrow_frontier()
    tree = _started(frontier, roots)
    _grow(network, arrays, tree, roots, heuristic, limit * (1 + SLACK))
    yield tree
    if tree.counts[REACHED] <= _WORTH_KEEPING:
        network.give_back(frontier)


@contextmanager
def tree_to_goal(leg: Leg, limit: float, heuristic: Heuristic | None = None) -> Iterator[Tree]:
    """Costs on to the goal, for every vertex on a route that costs `limit` or less."""
    network = leg.space.network
    with tree_within(
        network, network.backward, leg.goals, heuristic or make_heuristic(leg.space, leg.start), limit
    ) as tree:
        yield tree


@contextmanager
def trees_between(leg: Leg, forward: SpaceArrays, backward: SpaceArrays, limit: float) -> Iterator[tuple[Tree, Tree]]:
    """From the start and to the goal. Both are exact at every vertex on a route that costs `limit` or less."""
    network = leg.space.network
    if not network.lists_arcs and leg.goal != SEVERAL:
        with (
            tree_within(network, forward, leg.starts, make_heuristic(leg.space, leg.goal), limit) as from_start,
            tree_within(network, backward, leg.goals, table_heuristic(frozen(from_start.cost[:])), limit) as to_goal,
        ):
            yield from_start, to_goal
    else:  # on a graph, or with several goals, straight distance says little
        with trees_from_both_ends(leg, forward, backward, limit) as trees:
            yield trees


@contextmanager
def trees_from_both_ends(
    leg: Leg, forward: SpaceArrays, backward: SpaceArrays, limit: float
) -> Iterator[tuple[Tree, Tree]]:
    """`trees_between`, for any costs: the goal's tree grows halfway, guides the start's, and then goes on."""
    network, half = leg.space.network, limit / 2
    with (
        tree_within(network, backward, leg.goals, NO_HEURISTIC, half) as to_goal,
        tree_within(network, forward, leg.starts, Capped(to_goal.cost, half), limit) as from_start,
    ):
        reached = to_goal.reached[: to_goal.counts[REACHED]]
        rim = reached[to_goal.cost.take(reached) > half]
        _grow(network, backward, to_goal, rim, Capped(from_start.cost, math.inf), limit * (1 + SLACK))
        yield from_start, to_goal


def grow_toward(leg: Leg, frontier: Frontier, heuristic: Heuristic | Potentials | Remaining, margin: float) -> None:
    """Search from the leg's starts until all within `margin` times the cheapest goal's cost is settled."""
    network, starts, goals = leg.space.network, leg.starts, leg.goals
    frontier.is_goal[goals] = True
    _grow(
        network,
        network.forward,
        _started(frontier, starts),
        starts,
        heuristic,
        math.inf,
        Goals(frontier.is_goal, margin),
    )
    frontier.is_goal[goals] = False


def grow_until(
    network: Network, arrays: SpaceArrays, frontier: Frontier, roots: Ids, enough: Callable[[], float]
) -> None:
    """Now and then it asks `enough` up to what cost the tree has to be exact. The answers never rise."""
    _grow(network, arrays, _started(frontier, roots), roots, NO_HEURISTIC, math.inf, enough=enough)


def _started(frontier: Frontier, roots: Ids) -> Tree:
    start_tree(frontier, roots)
    return Tree(frontier.cost, frontier.step, frontier.reached, frontier.counts, frontier.open.slot)


def _grow(
    network: Network,
    arrays: SpaceArrays,
    tree: Tree,
    roots: Ids,
    heuristic: Heuristic | Potentials | Remaining | Capped,
    limit: float,
    goals: Goals | None = None,
    enough: Callable[[], float] | None = None,
) -> None:
    try:
        buckets = network.workspaces.queues.pop()
    except IndexError:
        buckets = new_buckets()
    while len(buckets.key) <= len(roots):
        buckets = with_more_room(buckets)
    queue_roots(buckets, roots, tree.cost, network.bucket_width * (1.0 if goals is None else _WIDTH_WITH_GOALS), limit)
    is_large, strips = is_in_rows(arrays) and network.vertex_count >= _STRIPS_FROM, 0
    work = WORK_LIMIT if enough is None else _FIRST_WORK
    while (outcome := grow_tree(arrays, tree, heuristic, goals, buckets, work)) != FINISHED:
        check_stop()
        if enough is not None:
            buckets.scale[LIMIT], work = enough(), min(work + work // 2, WORK_LIMIT)
        if outcome == NEEDS_ROOM:
            buckets = with_more_room(buckets)
        elif is_large and (buckets.scale[PER_BAND] or not strips):  # once the buckets have narrowed, never again
            buckets, strips = _in_strips(network, buckets, strips)
    # Running out of room shifts the pauses, and so the strips and the ties. No earlier search may decide those.
    if not is_large or len(buckets.key) == _FIRST_ROOM:
        network.workspaces.queues.append(buckets._replace(first=buckets.first[:RING]) if strips else buckets)


def _in_strips(network: Network, buckets: Buckets, strips: int) -> tuple[Buckets, int]:
    """Few enough rows each that their pages stay in the TLB. But strips take time to pass over, so no more than the
    front can fill.
    """
    front = buckets.counts.item(IN_RING) + buckets.counts.item(IN_HEAP)
    wanted = min(math.isqrt(network.node_count) // _ROWS_PER_STRIP, front // _FRONT_PER_STRIP, _MOST_STRIPS)
    wanted = 1 << max(wanted, _FEWEST_STRIPS).bit_length() - 1
    if wanted <= strips < 4 * wanted:
        return buckets, strips
    go_by_strips(buckets, wanted, ((network.vertex_count - 1) // wanted).bit_length())
    return buckets._replace(first=np.zeros(max(2 * BUCKETS_PER_BAND * wanted, RING), np.uint32)), wanted
