"""`distances`, the cost from one place to all others, and `corridor`, the cost of going by way of each."""

import math
from typing import cast

import numpy as np

from manyways.core import checks
from manyways.core.accessors import SpaceArrays
from manyways.core.arrays import Floats, Ids
from manyways.core.frontier import new_frontier
from manyways.results.route import stretch_of
from manyways.search.classic import run_breadth_first
from manyways.search.fastest import find_shortest
from manyways.search.hierarchy.hierarchy import hierarchy_in
from manyways.search.snapping import Snapped, snapping
from manyways.search.trees import least_costs
from manyways.search.trip import Leg
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.network import Network
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space, check_space

METHODS = ("auto", "dijkstra", "bfs")


def distances(
    space: Space, start: Place | AnyOf, *, method: str = "auto", reverse: bool = False, max_cost: float = math.inf
) -> Floats:
    """The least cost from `start` to everywhere, shaped like the grid or ordered like `graph.nodes`.

    With `AnyOf`, it is the cost from the nearest. It is `inf` where blocked or out of reach.

    Args:
        method: "auto" or "dijkstra" for costs, "bfs" to count steps.
        reverse: Give the costs *to* the place, which differ where edges are one-way.
        max_cost: Search no further than this; beyond it the result is `inf`.

    >>> from manyways import Grid
    >>> distances(Grid([[1, 1, 5]]), (0, 0))
    array([[0., 1., 4.]])
    """
    check_space(space)
    checks.one_of("method", method, METHODS)
    max_cost = checks.number("max_cost", max_cost, least=0)
    space, (start,), *_ = Snapped.of(space, [start], ["goal" if reverse else "start"])
    nodes, network = space.indices(start, "start"), space.network
    with network:
        sources = network.vertices_of_any(nodes) if reverse else nodes
        if method == "bfs":
            cost = _count_steps(network, network.backward if reverse else network.forward, sources)
        else:
            cost = _least_costs(network, sources, reverse=reverse, limit=max_cost)
    by_node = cost[: np.prod(space.shape)] if reverse else network.least_by_node(cost)
    if max_cost < math.inf:
        by_node[by_node > max_cost] = np.inf
    return by_node.reshape(space.shape)


def _least_costs(network: Network, roots: Ids, *, reverse: bool = False, limit: float = math.inf) -> Floats:
    """With a limit, a plain search touches less than a sweep of the hierarchy."""
    hierarchy = hierarchy_in(network) if limit == math.inf else None
    if hierarchy and (costs := hierarchy.least_costs(cast(GraphNetwork, network), roots, reverse=reverse)) is not None:
        return costs
    return least_costs(network, network.backward if reverse else network.forward, roots, limit)


def _count_steps(network: Network, arrays: SpaceArrays, sources: Ids) -> Floats:
    frontier = new_frontier(np.full(network.vertex_count, np.inf))
    run_breadth_first(arrays, frontier, sources)
    return frontier.cost


@snapping
def corridor(space: Space, start: Place | AnyOf, goal: Place | AnyOf) -> Floats:
    """For each cell or edge id: the cheapest way to it plus the cheapest way on, over the shortest cost.

    It is 1 along every shortest route, and `inf` where no way leads. `corridor(...) <= 1.05` is the land that a
    route at most 5% more expensive than the best could use.

    >>> from manyways import Graph
    >>> corridor(Graph([0, 1, 0], [1, 2, 2], [1, 1, 3]), 0, 2)
    array([1. , 1. , 1.5])
    """
    leg, network = Leg.between(space, start, goal), space.network
    from_start = least_costs(network, network.forward, leg.starts)
    optimum = float(from_start[leg.goals].min())
    if optimum == np.inf:
        find_shortest(leg)  # raises, saying why
    to_goal = least_costs(network, network.backward, leg.goals)
    return stretch_of(network.least_by_item(from_start, to_goal), optimum).reshape(space.costs.shape)
