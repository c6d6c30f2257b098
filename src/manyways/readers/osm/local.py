"""The public streets that lie behind local-only ones."""

import numpy as np

from manyways.core.arrays import Flags
from manyways.readers.osm.edges import Edges
from manyways.readers.osm.turns import Turn
from manyways.spaces.graph.connectivity import adjacency
from manyways.spaces.graph.topology import Topology


def with_streets_behind(is_local: Flags, edges: Edges, is_barrier: Flags, bans: set[Turn]) -> Flags:
    """Adds each edge that the public network reaches, or is reached from, only by way of local-only ones.

    No public edge may follow those that end a trip, so a trip could otherwise not get there.
    """
    if not is_local.any():
        return is_local
    from scipy.sparse.csgraph import connected_components, dijkstra

    tails, heads, zones = (ids.astype(np.uint32) for ids in (edges.tails, edges.heads, np.flatnonzero(is_barrier)))
    topology = Topology(len(is_barrier), tails, heads, True, zones, frozenset(bans))
    arcs, count = topology.forward, topology.vertex_count

    # In each part of the map, the public network is the largest strong component of the public edges.
    is_public = ~is_local[arcs.edge]
    component = connected_components(adjacency(count, arcs.tail[is_public], arcs.head[is_public]), True, "strong")[1]
    by_size = np.argsort(-np.bincount(component)[component], kind="stable")
    roots = by_size[np.unique(topology.parts[topology.owner[by_size]], return_index=True)[1]]

    def linked(is_open: Flags) -> Flags:
        """By edge: whether the public network leads to it, and whether it leads there."""
        found = np.zeros((2, len(is_local)), np.bool_)
        for row, (near, far) in enumerate(((arcs.tail, arcs.head), (arcs.head, arcs.tail))):
            steps = dijkstra(adjacency(count, near[is_open], far[is_open]), indices=roots, min_only=True)
            found[row, arcs.edge[steps[near] < np.inf]] = True
        return found

    at_all = linked(np.ones_like(is_public))
    while (is_behind := (at_all != linked(~is_local[arcs.edge])).any(axis=0) & ~is_local).any():
        is_local = is_local | is_behind
    return is_local
