"""`distances`: the cost from one place to all others."""

import math

import numpy as np

from manyways import checks
from manyways.arrays import Floats, Ids
from manyways.kernels.frontier import new_frontier
from manyways.kernels.layout import SpaceArrays
from manyways.search.classic import run_breadth_first
from manyways.search.trees import least_costs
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
    nodes, network = space.indices(start, "start"), space.network
    arrays = network.backward if reverse else network.forward
    sources = network.vertices_of_any(nodes) if reverse else nodes
    cost = (
        _count_steps(network, arrays, sources) if method == "bfs" else least_costs(network, arrays, sources, max_cost)
    )
    by_node = cost[: np.prod(space.shape)] if reverse else network.least_by_node(cost)
    if max_cost < math.inf:
        by_node[by_node > max_cost] = np.inf
    return by_node.reshape(space.shape)


def _count_steps(network: Network, arrays: SpaceArrays, sources: Ids) -> Floats:
    frontier = new_frontier(network.vertex_count)
    run_breadth_first(arrays, frontier, sources)
    return frontier.cost
