"""`flow_field`: the next step toward a goal from everywhere, by one search back from the goal."""

import math
from typing import cast

import numpy as np

from manyways.core import checks
from manyways.core.arrays import frozen
from manyways.core.errors import InputError
from manyways.results.flow_field import NO_WAY, FlowField
from manyways.search.trees import tree_from
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.places import AnyOf, Place
from manyways.spaces.space import Space, check_space


def flow_field(space: Space, goal: Place | AnyOf, *, max_cost: float = math.inf) -> FlowField:
    """For every cell or node, the first step of a cheapest route to `goal`, or to the nearest of an `AnyOf`.

    To follow the steps from anywhere gives a cheapest route, which never comes back to a place. On a street map, a
    point or a spot stands for the nearer end of its edge.

    Args:
        max_cost: Search no further than this; beyond it there is no way.

    Raises:
        InputError: The space has turn costs, banned turns or local-only edges.

    >>> from manyways import Grid
    >>> flow_field(Grid([[1, 1, 5]]), (0, 1)).direction.tolist()
    [[[0, 1], [0, 0], [0, -1]]]
    """
    check_space(space)
    max_cost, space = checks.number("max_cost", max_cost, least=0), space.whole
    goals, network, count = space.indices(goal, "goal"), space.network, math.prod(space.shape)
    if network.repeats_nodes if isinstance(network, GraphNetwork) else space.prices.turns:
        raise InputError(
            f"A flow field has one next step for each {space.place_kind}, but here that depends on how a route "
            "arrives: this map has turn costs, banned turns or local-only edges. Use a map without them, "
            "or mw.shortest for each unit."
        )
    tree = tree_from(network, network.backward, network.vertices_of_any(goals), max_cost)
    costs = tree.cost[:count]
    if max_cost < math.inf:
        costs[costs > max_cost] = np.inf
    has_step = costs < np.inf
    has_step[goals] = False
    if isinstance(network, GraphNetwork):
        steps = network.backward.twin[tree.step[:count][has_step]]
        following, edges = np.full((2, count), NO_WAY, np.int32)
        following[has_step], edges[has_step] = network.nodes_of(network.forward.head[steps]), network.items_of(steps)
    else:
        # Where a cell has one vertex to start from and one to pass through, only the second kind form a tree.
        passing = network.nodes_of(tree.step[network.vertex_count - count : network.vertex_count])
        following, edges = np.where(has_step, passing.view(np.int32), np.int32(NO_WAY)), None
    following[goals] = goals
    return FlowField(
        space,
        costs.reshape(space.shape),
        goal=cast(Place, goal if isinstance(goal, AnyOf) else space.place_at(goals[0])),
        per_edge=False,
        next_indices=frozen(following),
        edges=None if edges is None else frozen(edges),
    )
