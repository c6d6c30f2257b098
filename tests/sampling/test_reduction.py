"""The corridor sampler's reduced graph holds every route of a trip, and little else."""

import networkx as nx
import numpy as np
import pytest

import manyways as mw
from manyways.core.frontier import NO_STEP
from manyways.sampling.corridor.reduction import reduced_for
from manyways.search.trip import Leg


def sparse_graph(seed):
    """With dead ends, long streets, rings, one-way and parallel edges, closed ones and a zone."""
    random, count = np.random.default_rng(seed), 12
    pairs = [(node, random.integers(max(node - 2, 0), node)) for node in range(1, count)]
    pairs += random.integers(count, size=(random.integers(5), 2)).tolist()
    pairs += [pair[::-1] for pair in pairs if random.random() < 0.85]
    costs = random.choice([0, 1, 2, 3, np.inf], len(pairs), p=[0.1, 0.3, 0.3, 0.25, 0.05])
    return mw.Graph(*zip(*pairs, strict=True), costs, zones=[0] * (seed % 2))


def routes_in(leg, arcs, inner=()):
    """Every route without a loop, as the arcs of the whole graph."""
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(leg.space.network.vertex_count))
    for head, tail, step, cost in zip(arcs.tail, arcs.head, arcs.twin, arcs.cost, strict=True):
        steps = [step] if step < len(arcs.head) else list(inner[step - len(arcs.head) :])
        if cost < np.inf:
            graph.add_edge(tail, head, tuple(steps[: [*steps, NO_STEP].index(NO_STEP)]), cost=cost)
    return {
        (sum((edge[2] for edge in path), ()), sum(graph.edges[edge]["cost"] for edge in path))
        for goal in leg.goals.tolist()
        for path in nx.all_simple_edge_paths(graph, leg.start, goal)
    }


@pytest.mark.parametrize("seed", range(40))
def test_a_reduced_graph_has_the_same_routes_for_every_trip(seed):
    graph = sparse_graph(seed)
    for start, goal in np.random.default_rng(seed).integers(12, size=(25, 2)).tolist():
        leg = Leg.between(graph, start, goal)
        with reduced_for(leg) as (forward, backward, inner):
            assert routes_in(leg, backward, inner) == routes_in(leg, graph.network.backward)
            ahead, back = (
                sorted(map(tuple, np.column_stack([*ends, arcs.cost])[arcs.cost < np.inf].tolist()))
                for arcs, ends in ((forward, (forward.tail, forward.head)), (backward, (backward.head, backward.tail)))
            )
            assert ahead == back


def test_long_streets_and_dead_ends_are_not_searched():
    whole = nx.grid_2d_graph(4, 4)
    for number, (one, other) in enumerate(list(whole.edges)):
        whole.remove_edge(one, other)
        nx.add_path(whole, [one, *(f"{number}.{at}" for at in range(5)), other])
        nx.add_path(whole, [f"{number}.2", f"{number}.drive", f"{number}.door"])
    graph = mw.Graph.from_networkx(whole, cost=None)
    with reduced_for(Leg.between(graph, (1, 1), (2, 2))) as arcs:
        assert len(np.unique(arcs.forward.head[arcs.forward.cost < np.inf])) == 12  # corners are no junctions
    routes = mw.sample(graph, "5.door", "20.door", 200, seed=1, max_stretch=2)
    assert {route.nodes[3] for route in routes} == {"5.1", "5.3"}
    assert all(nx.is_simple_path(whole, route.nodes) and route.cost == len(route.edges) for route in routes)
