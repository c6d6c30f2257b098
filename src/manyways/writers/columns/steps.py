"""The nodes and edges of routes on a graph, as files list them."""

import numpy as np

from manyways.core.arrays import Array, Floats, offsets_of
from manyways.core.lists import Lists
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.walk import GraphWalk


def nodes_of(walk: GraphWalk) -> Lists:
    """The positions of each route's nodes. Spots are left out, so that a list of labels keeps one type."""
    offsets, nodes = walk.node_offsets, walk.nodes
    if walk.space.spots:
        is_node = nodes < walk.space.shape[0]
        offsets, nodes = offsets_of(is_node)[offsets], nodes[is_node]
    return Lists.of(offsets, nodes)


def fractions_of(walk: GraphWalk) -> Lists:
    """For each step, how far along its edge it begins and ends. A step against an undirected edge counts down."""

    def travelled(arcs: Array) -> Floats:
        spans = np.column_stack(walk.space.spans_of(arcs // 2))
        return np.where(arcs[:, None] % 2, spans[:, ::-1], spans)

    return Lists.of(walk.item_offsets, 2 * walk.pieces + walk.are_backward, travelled)


def along_edges(graph: Graph, pieces: Array) -> Array:
    """These pieces, by edge id and then from tail to head."""
    return pieces[np.lexsort((graph.spans_of(pieces)[0], graph.edges_of(pieces)))] if graph.spots else pieces
