"""Which nodes of a graph can reach which, over its open edges and ignoring its rules."""

from typing import Any, Literal

import numpy as np

from manyways.arrays import Array, Floats
from manyways.spaces.wiring import Wiring


def _adjacency(wiring: Wiring, costs: Floats) -> Any:
    from scipy.sparse import csr_array

    is_open = costs < np.inf
    ends = wiring.tails[is_open].astype(np.int32), wiring.heads[is_open].astype(np.int32)
    return csr_array((np.ones(len(ends[0])), ends), shape=(wiring.node_count, wiring.node_count))


def components(wiring: Wiring, costs: Floats, connection: Literal["weak", "strong"]) -> Array:
    """A component's number for each node."""
    from scipy.sparse.csgraph import connected_components

    return connected_components(_adjacency(wiring, costs), directed=wiring.directed, connection=connection)[1]


def reaches(wiring: Wiring, costs: Floats, start: int, goal: int) -> bool:
    from scipy.sparse.csgraph import breadth_first_order

    adjacency = _adjacency(wiring, costs)
    return goal in breadth_first_order(adjacency, start, directed=wiring.directed, return_predecessors=False)


def neighbor_counts(wiring: Wiring) -> Array:
    onward = _adjacency(wiring, np.where(wiring.tails == wiring.heads, np.inf, 0))
    return np.diff((onward + onward.T).tocsr().indptr)
