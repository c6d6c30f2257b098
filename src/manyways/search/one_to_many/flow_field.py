"""`flow_field`: the next step toward a goal from everywhere, by one search back from the goal."""

import math

import numpy as np

from manyways.core import checks
from manyways.results.flow_field import FlowField
from manyways.search.trees import tree_from
from manyways.spaces.next_steps import NextSteps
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
    kind = NextSteps.kind_for(space)
    tree = tree_from(network, network.backward, network.vertices_of_any(goals), max_cost)
    costs = tree.cost[:count]
    if max_cost < math.inf:
        costs[costs > max_cost] = np.inf
    has_step = costs < np.inf
    has_step[goals] = False
    marked = goal if isinstance(goal, AnyOf) else space.place_at(goals[0])
    steps = kind(space, tree.step, has_step, goals)
    return FlowField(space, costs.reshape(space.shape), goal=marked, per_edge=False, steps=steps)
