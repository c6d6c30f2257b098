"""`corridor`: what it costs to pass through each place."""

import numpy as np

from manyways.arrays import Floats
from manyways.results.route import stretch_of
from manyways.search.fastest import find_shortest
from manyways.search.trees import least_costs
from manyways.search.trip import Leg
from manyways.spaces.graph import Graph
from manyways.spaces.places import Place
from manyways.spaces.space import Space


def corridor(space: Space, start: Place, goal: Place) -> Floats:
    """For each cell or edge id: the cheapest way to it plus the cheapest way on, over the shortest cost.

    It is 1 along every shortest route, and `inf` where no way leads. `corridor(...) <= 1.05` is the land that a
    route at most 5% dearer than the best could use.

    >>> corridor(Graph([0, 1, 0], [1, 2, 2], [1, 1, 3]), 0, 2)
    array([1. , 1. , 1.5])
    """
    leg, network = Leg.between(space, start, goal), space.network
    from_start = least_costs(network, network.forward, leg.starts)
    optimum = float(from_start[leg.goals].min())
    if optimum == np.inf:
        find_shortest(leg)  # raises, saying why
    to_goal = least_costs(network, network.backward, leg.goals)
    if not isinstance(space, Graph):
        return stretch_of(from_start + to_goal, optimum).reshape(space.shape)
    arcs, by_edge = space.network.forward, np.full(len(space.costs), np.inf)
    np.minimum.at(by_edge, space.network.wiring.forward.edge, from_start[arcs.tail] + arcs.cost + to_goal[arcs.head])
    return stretch_of(by_edge, optimum)
