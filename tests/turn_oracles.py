"""Small random graphs with banned turns, and what is legal on them."""

import math
from itertools import combinations

from hypothesis import strategies as st

import manyways as mw


@st.composite
def graphs_with_turns(draw, costs=(0, 1, 1, 2, 3), most_streets=7):
    """With ties, free and closed edges, one-way streets, parallel edges, self-loops, and sometimes a zone."""
    node = st.integers(0, 4)
    streets = draw(st.lists(st.tuples(node, node, st.sampled_from(costs)), min_size=4, max_size=most_streets))
    edges = streets + [(head, tail, cost) for tail, head, cost in streets[draw(st.integers(0, 2)) :]]
    pairs = [(a, b) for a, first in enumerate(edges) for b, second in enumerate(edges) if first[1] == second[0]]
    triples = [(a, b, c) for a, b in pairs for other, c in pairs if other == b]
    turns = draw(st.lists(st.sampled_from(pairs) | st.sampled_from(triples), min_size=3, max_size=25))
    graph = mw.Graph(
        *zip(*edges, strict=True), nodes=range(5), banned_turns=turns, zones=draw(st.sets(node, max_size=1))
    )
    return graph.without(edges=draw(st.sets(st.integers(0, len(edges) - 1), max_size=1)))


def is_legal(graph, edges):
    banned = set(graph.banned_turns)
    return not any(tuple(edges[i : i + length]) in banned for length in (2, 3) for i in range(len(edges)))


def has_needless_loop(route):
    return can_be_cut(route.space, route.nodes, route.edges.tolist())


def can_be_cut(graph, nodes, edges):
    loops = [(i, j) for i, j in combinations(range(len(nodes)), 2) if nodes[i] == nodes[j]]
    return any(is_legal(graph, edges[:begin] + edges[end:]) for begin, end in loops)


def direct_routes(graph, start, goal):
    """The cost of every legal route without a needless loop, by its edges."""
    tails, heads = (ends.tolist() for ends in graph.edge_ends)
    found, pending = {}, [([start], [])]
    while pending:
        nodes, edges = pending.pop()
        if nodes[-1] == goal:
            if not can_be_cut(graph, nodes, edges):
                found[tuple(edges)] = graph.costs[edges].sum()
            continue
        # No ban has over three edges, so a loop that is still needless two edges later stays so.
        settled = [(i, j) for i, j in combinations(range(len(nodes) - 2), 2) if nodes[i] == nodes[j]]
        if (edges and nodes[-1] in graph.zones) or any(is_legal(graph, edges[:i] + edges[j:]) for i, j in settled):
            continue
        for edge, tail in enumerate(tails):
            if tail == nodes[-1] and graph.costs[edge] < math.inf and is_legal(graph, [*edges[-2:], edge]):
                pending.append(([*nodes, heads[edge]], [*edges, edge]))
    return found
