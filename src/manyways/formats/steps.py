"""`cost="steps"`: the best route is the one with the fewest edges."""

import numpy as np

from manyways.spaces.graph import Graph


def in_steps(graph: Graph) -> Graph:
    """Each edge costs 1, unless it is closed."""
    return graph.with_costs(np.where(graph.costs < np.inf, 1, np.inf)).described(unit="steps")
