"""Every algorithm obeys banned turns."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import check_routes

import manyways as mw
from manyways.sampling.sample import SAMPLERS


@st.composite
def graphs_with_turns(draw):
    node = st.integers(0, 4)
    streets = draw(st.lists(st.tuples(node, node, st.integers(1, 3)), min_size=4, max_size=7))
    edges = streets + [(head, tail, cost) for tail, head, cost in streets]
    pairs = [(a, b) for a, first in enumerate(edges) for b, second in enumerate(edges) if first[1] == second[0]]
    triples = [(a, b, c) for a, b in pairs for other, c in pairs if other == b]
    turns = draw(st.lists(st.sampled_from(pairs) | st.sampled_from(triples), min_size=3, max_size=25))
    return mw.Graph(*zip(*edges, strict=True), nodes=range(5), banned_turns=turns)


def is_legal(graph, edges):
    banned = set(graph.banned_turns)
    return not any(tuple(edges[i : i + length]) in banned for length in (2, 3) for i in range(len(edges)))


def least_cost(graph, stops):
    """Bellman-Ford over (stops made, node, last two edges)."""
    tails, heads = graph.edge_ends

    def made(count, node):
        return made(count + 1, node) if count < len(stops) and stops[count] == node else count

    least, pending = {}, [((made(0, stops[0]), stops[0], ()), 0)]
    for state, cost in pending:
        if cost < least.get(state, math.inf):
            least[state], (count, node, recent) = cost, state
            for edge in np.flatnonzero(tails == node).tolist():
                if is_legal(graph, (*recent, edge)):
                    onward = made(count, heads[edge]), heads[edge], (*recent, edge)[-2:]
                    pending.append((onward, cost + graph.costs[edge]))
    return min((cost for (count, *_), cost in least.items() if count == len(stops)), default=math.inf)


def has_needless_loop(route):
    nodes, edges = route.nodes, route.edges.tolist()
    loops = [(i, nodes.index(node, i + 1)) for i, node in enumerate(nodes) if node in nodes[i + 1 :]]
    return any(is_legal(route.space, edges[:begin] + edges[end:]) for begin, end in loops)


@given(graphs_with_turns(), st.lists(st.integers(0, 4), max_size=2))
def test_every_route_is_legal_and_the_shortest_is_least(graph, through):
    graph, least = pickle.loads(pickle.dumps(graph)), least_cost(graph, [0, *through, 4])
    if least == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.shortest(graph, 0, 4, through=through)
        return
    assert mw.shortest(graph, 0, 4, through=through).cost == least
    options = {"through": through, "temperature": 3, "max_stretch": 4, "seed": 1}
    sets = [mw.sample(graph, 0, 4, 40, method=method, **options) for method in SAMPLERS]
    if not through:
        assert mw.distances(graph, 0)[4] == mw.distances(graph, 4, reverse=True)[0] == least
        sets += [mw.k_shortest(graph, 0, 4, 12), mw.alternatives(graph, 0, 4, max_stretch=3)]
    for routes in sets:
        check_routes(routes, 0, 4, loop_free=False)
        assert all(is_legal(graph, route.edges.tolist()) for route in routes)
        assert through or routes.method == "logit" or not any(map(has_needless_loop, routes))


def test_a_banned_turn_forces_a_loop_or_explains_the_lack_of_a_route():
    graph = mw.Graph(list("axxbc"), list("xgbcx"), [1] * 5, banned_turns=[(0, 1)])
    assert mw.shortest(graph, "a", "g").nodes == list("axbcxg")
    with pytest.raises(mw.NoRouteError, match="banned turn"):
        mw.shortest(graph.without(nodes=["b"]), "a", "g")


@pytest.mark.parametrize("turn", [(0,), (0, 7), (1, 0), 0])
def test_a_bad_turn_is_refused(turn):
    with pytest.raises(mw.InputError, match="banned turn"):
        mw.Graph([0, 1], [1, 2], [1, 1], banned_turns=[turn])


def test_a_route_follows_the_shapes_of_its_edges_either_way():
    shapes = [[(1, 1), (2, 1)], None, [(5, 2)]]
    graph = mw.Graph(
        [0, 1, 3], [1, 2, 2], [1] * 3, directed=False, coords=[(0, 0), (3, 0), (4, 0), (6, 0)], shapes=shapes
    )
    line = [[0, 0], [1, 1], [2, 1], [3, 0], [4, 0], [5, 2], [6, 0]]
    assert mw.shortest(graph, 0, 3).line.tolist() == line
    assert mw.shortest(graph, 3, 0).line.tolist() == line[::-1]
