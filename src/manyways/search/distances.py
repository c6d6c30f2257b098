"""`distances`: the cost from one place to all others."""

import math

import numpy as np

from manyways import checks
from manyways.arrays import Floats, Ids
from manyways.kernels import FINISHED, WORK_LIMIT
from manyways.kernels.breadth_first import breadth_first
from manyways.kernels.frontier import REACHED
from manyways.kernels.layout import SpaceArrays
from manyways.search.trees import least_costs
from manyways.spaces.places import Place
from manyways.spaces.space import Space, check_space

METHODS = ("auto", "dijkstra", "bfs")


def distances(
    space: Space, start: Place, *, method: str = "auto", reverse: bool = False, max_cost: float = math.inf
) -> Floats:
    """The least cost from `start` to everywhere, shaped like the grid or ordered like `graph.nodes`.

    It is `inf` where blocked or out of reach.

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
    node, network = space.index(start, "start"), space.network
    arrays = network.backward if reverse else network.forward
    sources = network.vertices_of(node) if reverse else np.array([node], np.uint32)
    cost = (
        _count_steps(arrays, sources, network.vertex_count)
        if method == "bfs"
        else least_costs(network, arrays, sources, max_cost)
    )
    by_node = cost[: np.prod(space.shape)] if reverse else network.least_by_node(cost)
    if max_cost < math.inf:
        by_node[by_node > max_cost] = np.inf
    return by_node.reshape(space.shape)


def _count_steps(arrays: SpaceArrays, sources: Ids, vertex_count: int) -> Floats:
    depth = np.full(vertex_count, np.inf)
    depth[sources] = 0.0
    step, queue = np.empty((2, len(depth)), np.uint32)
    no_goals, counts = np.zeros(len(depth), np.bool_), np.zeros(3, np.int64)
    queue[: len(sources)], counts[REACHED] = sources, len(sources)
    while breadth_first(arrays, depth, step, no_goals, queue, counts, WORK_LIMIT) != FINISHED:
        pass
    return depth
