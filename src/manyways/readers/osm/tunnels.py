"""How much one who has no lane or pavement dislikes a main road's tunnel: the longer it is, the more by the metre."""

import numpy as np

from manyways.core.arrays import Array, Floats
from manyways.readers.osm.edges import Edges
from manyways.readers.osm.roads import OPEN_AIR, UNDERGROUND

_LONGEST_ARCHWAY = 100.0  # metres. A longer roof makes a tunnel.
_LEAST_FACTOR, _METRES_PER_FACTOR = 5.0, 50.0


def tunnel_factors(edges: Edges, cover: Array) -> Floats:
    """Both are by edge."""
    factors, covered = np.ones(len(cover)), np.flatnonzero(cover != OPEN_AIR)
    if len(covered):
        lengths = _end_to_end(edges.tails[covered], edges.heads[covered], edges.length[covered])
        is_tunnel = (cover[covered] == UNDERGROUND) | (lengths > _LONGEST_ARCHWAY)
        factors[covered[is_tunnel]] = np.maximum(lengths[is_tunnel] / _METRES_PER_FACTOR, _LEAST_FACTOR)
    return factors


def _end_to_end(tails: Array, heads: Array, lengths: Floats) -> Floats:
    """The diameter of each edge's component, by a double sweep. A sum would count both tubes, and every branch."""
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import connected_components, dijkstra

    nodes, ends = np.unique(np.r_[tails, heads], return_inverse=True)
    pairs, once = np.unique(ends.reshape(2, -1), axis=1, return_index=True)  # a matrix would add up parallel edges
    links = csr_matrix((lengths[once], tuple(pairs)), shape=(len(nodes), len(nodes)))
    component = connected_components(links, directed=False)[1]
    lasts, distances = np.bincount(component).cumsum() - 1, np.zeros(len(nodes))
    for _ in range(2):
        farthest = np.lexsort((distances, component))[lasts]
        distances = dijkstra(links, directed=False, indices=farthest, min_only=True)
    return np.asarray(distances[np.lexsort((distances, component))[lasts]][component[ends[: len(tails)]]])
