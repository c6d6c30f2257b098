import math
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from oracles import arcs, trips

import manyways as mw


@pytest.mark.parametrize(
    ("tails", "heads", "nodes"),
    [
        ([30, -4], [7, 2**40], (-4, 7, 30, 2**40)),
        ([2**70, 1], [1, 0], (0, 1, 2**70)),
        (np.array([3.0, 1.0]), np.array([1.0, 2.0]), (1, 2, 3)),
        (["b", "c"], ["a", "b"], ("b", "a", "c")),
        (np.array(["007", "NA"]), np.array(["NA", "7"]), ("007", "NA", "7")),
        ([(0, 1), (0, 0)], [(0, 0), (5, 5)], ((0, 1), (0, 0), (5, 5))),
        ([2, "2"], ["2", None], (2, "2", None)),
    ],
)
def test_labels_keep_their_kind_and_order(tails, heads, nodes):
    graph = mw.Graph(tails, heads, [1, 1])
    assert graph.nodes == nodes
    assert [graph.index(node) for node in nodes] == list(range(len(nodes)))
    assert mw.shortest(graph, tails[1], heads[1]).nodes == [tails[1], heads[1]]


def test_nodes_fix_the_order_and_add_isolated_ones():
    graph = mw.Graph([5], [1], [2], nodes=[9, 5, 1], coords=[(0, 0), (1, 1), (2, 2)])
    assert mw.distances(graph, 5).tolist() == [math.inf, 0, 2]
    assert mw.shortest(graph, 5, 1).xy.tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"heads": [2]}, "2 tails but 1 heads"),
        ({"costs": [1]}, "one number for each of the 2 edges"),
        ({"costs": ["a", "b"]}, "real numbers"),
        ({"nodes": [1, 2]}, r"heads\[1\] is 3"),
        ({"nodes": [1, 2, 3, 2]}, "2 more than once"),
        ({"tails": [[1], [2]]}, "hashable"),
        ({"tails": [1, math.nan]}, "NaN"),
        ({"coords": np.zeros((3, 2))}, "needs nodes="),
        ({"coords": {1: (0, 0), 2: (0, 0)}}, "no position for node 3"),
        ({"coords": {1: (0, 0), 2: (0, 0), 3: (0, math.nan)}}, "Node 3"),
        ({"coords": {1: (0, 0), 2: (0, 0), 3: (33, 151)}, "geographic": True}, "longitude, latitude"),
        ({"attrs": {"lanes": [1]}}, "'lanes'"),
        ({"zones": [4]}, r"zones\[0\] is 4"),
    ],
)
def test_a_bad_graph_is_refused(arguments, message):
    with pytest.raises(mw.InputError, match=message):
        mw.Graph(**{"tails": [1, 2], "heads": [2, 3], "costs": [1, 1]} | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"costs": [1, 2]}, "2-D"),
        ({"costs": np.ones((0, 3))}, "at least one cell"),
        ({"costs": [[1, 2], [3]]}, "same length"),
        ({"costs": [["#", "."]]}, "real numbers"),
        ({"costs": [[1j]]}, "complex"),
        ({"costs": np.broadcast_to(1.0, (10**5, 10**5))}, "over the limit"),
        ({"moves": 6}, "4, 8 or 16"),
        ({"cell_size": 0}, "cell_size"),
        ({"cell_size": (1, 2, 3)}, "cell_size"),
        ({"attrs": {"height": [1, 2]}}, "'height'"),
    ],
)
def test_a_bad_grid_is_refused(arguments, message):
    with pytest.raises(mw.InputError, match=message):
        mw.Grid(**{"costs": [[1, 2]]} | arguments)


def test_a_space_keeps_no_view_of_its_input():
    costs, lanes, xy = np.array([1.0, 2.0]), np.array([1, 2]), np.zeros((3, 2))
    graph = mw.Graph([0, 1], [1, 2], costs, attrs={"lanes": lanes}, coords=xy)
    grid = mw.Grid(costs[None], attrs={"lanes": lanes[None]})
    costs[:], lanes[:], xy[:] = 7, 7, 7
    for space in (graph, grid, *pickle.loads(pickle.dumps([graph, grid], protocol=4))):
        assert space.costs.ravel().tolist() == space.attrs["lanes"].ravel().tolist() == [1, 2]
        assert not space.costs.flags.writeable
        assert not space.attrs["lanes"].flags.writeable
    assert not graph.coords.any()


@given(trips())
def test_a_used_space_pickles(trip):
    space, start, _ = trip
    before = mw.distances(space, start)
    mw.shortest(space, start, start)
    assert np.array_equal(mw.distances(pickle.loads(pickle.dumps(space)), start), before)


def test_any_layout_and_type_of_array_gives_the_same_grid():
    costs = np.arange(1, 13).reshape(3, 4)
    expected = mw.distances(mw.Grid(costs), (0, 0))
    for variant in (np.asfortranarray(costs), costs.astype(">f4"), np.repeat(costs, 2, 1)[:, ::2], costs.tolist()):
        assert np.array_equal(mw.distances(mw.Grid(variant), (0, 0)), expected)


def test_changed_copies_of_a_graph():
    graph = mw.Graph([0, 1, 0], [1, 2, 2], [1, 1, 5], attrs={"toll": [9, 9, 1]})
    assert mw.shortest(graph, 0, 2).edges.tolist() == [0, 1]
    for changed in (graph.with_costs("toll"), graph.without(nodes=[1]), graph.without(edges=[1])):
        assert mw.shortest(changed, 0, 2).edges.tolist() == [2]
    assert graph.without(edges=[2]).with_costs("toll").costs.tolist() == [9, 9, math.inf]
    assert graph.costs.tolist() == [1, 1, 5]
    with pytest.raises(mw.InputError, match="'toll'"):
        graph.with_costs("time")
    with pytest.raises(mw.InputError, match="ids from 0 to 2"):
        graph.without(edges=[-1])


def test_changed_copies_of_a_grid():
    grid = mw.Grid.from_obstacles((2, 3), [(0, 1)], attrs={"mud": np.full((2, 3), 2)})
    assert mw.shortest(grid, (0, 0), (0, 2)).cost == 4
    assert mw.shortest(grid.with_costs("mud"), (0, 0), (0, 2)).cost == 8
    assert mw.shortest(grid.with_costs(np.ones((2, 3), bool)), (0, 0), (0, 2)).cost == 2
    with pytest.raises(mw.NoRouteError):
        mw.shortest(grid.without(cells=[(1, 1)]).with_costs("mud"), (0, 0), (0, 2))
    assert mw.shortest(grid, (0, 0), (0, 2)).cost == 4
    with pytest.raises(mw.InputError, match="outside"):
        grid.without(cells=np.array([[-1, 0]]))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_from_networkx(kind):
    peer = kind([("a", "b", {"weight": 5, "name": "High"}), ("a", "b", {"weight": 3}), ("c", "b", {"weight": 1})])
    peer.add_node("alone")
    nx.set_node_attributes(peer, {node: (i, 0) for i, node in enumerate(peer)}, "pos")
    graph = mw.Graph.from_networkx(peer)
    lengths = nx.single_source_dijkstra_path_length(peer, "a")
    assert mw.distances(graph, "a").tolist() == [lengths.get(node, math.inf) for node in peer]
    assert graph.attrs["name"].tolist() == [name for *_, name in peer.edges(data="name")]
    assert graph.coords[:, 0].tolist() == [0, 1, 2, 3]


def test_from_frame():
    frame = pd.DataFrame({"Source": ["a", "b"], "Target": ["b", "c"], "length": [4, 5], "time": [1, 2]})
    graph = mw.Graph.from_frame(frame, cost="time")
    assert arcs(graph) == [("a", "b", 1, 0), ("b", "c", 2, 1)]
    assert mw.shortest(graph, "a", "c")["length"].tolist() == [4, 5]
    with pytest.raises(mw.InputError, match="any of 'length', 'time'"):
        mw.Graph.from_frame(frame)
    with pytest.raises(mw.InputError, match="'Target' is empty in row 1"):
        mw.Graph.from_frame(frame.assign(Target=["b", None]), cost="time")


def test_a_hex_map_has_coordinates():
    def around(at):
        steps = [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]
        return [(q, r) for q, r in (np.add(at, steps)).tolist() if max(abs(q), abs(r), abs(q + r)) <= 6]

    def centre(at):
        return at[0] + at[1] / 2, at[1] * 0.75**0.5

    plain = mw.Graph.from_successors((0, 0), around, limit=127)
    for coords in (centre, {at: centre(at) for at in plain.nodes}):
        hexes = mw.Graph.from_successors((0, 0), around, limit=127, coords=coords)
        guided, blind = (mw.shortest(graph, (-3, 0), (3, 0), method="astar") for graph in (hexes, plain))
        assert guided.xy.tolist() == [[x, 0] for x in range(-3, 4)]
        assert guided.expanded < blind.expanded / 5
        assert mw.shortest(hexes.with_costs(mw.scores.cost + 10 * mw.scores.turns), (0, 0), (3, 2)).cost == 15
    for coords, message in (({}, "no position"), ([(0, 0)] * 127, "function or a mapping"), (sum, r"one \(x, y\)")):
        with pytest.raises(mw.InputError, match=message):
            mw.Graph.from_successors((0, 0), around, limit=127, coords=coords)


def test_from_successors():
    def moves(number):
        return {following: cost for following, cost in ((number + 1, 1), (number * 2, 1.5)) if following <= 20}

    assert mw.shortest(mw.Graph.from_successors(1, moves, limit=20), 1, 20).cost == 7
    assert mw.shortest(mw.Graph.from_successors(1, lambda n: list(moves(n)), limit=20), 1, 20).cost == 5
    with pytest.raises(mw.InputError, match="limit=100"):
        mw.Graph.from_successors(0, lambda number: [number + 1], limit=100)


def test_mirrored_entries_are_one_undirected_edge():
    matrix = scipy.sparse.csr_array([[0, 1, 5], [1, 0, 2], [4, 0, 0]])
    assert mw.Graph.from_scipy(matrix, directed=False).costs.tolist() == [1, 5, 2, 4]


def test_a_grid_contains_its_free_cells():
    grid = mw.Grid([[True, False]])
    assert [cell in grid for cell in ((0, 0), (0, 1), (0, -1), "a")] == [True, False, False, False]
    assert mw.distances(grid, mw.AnyOf(np.ones((1, 2), bool)))[0, 0] == 0


def test_a_mask_of_nodes_is_not_read_as_labels():
    chain = mw.Graph([0, 1, 2], [1, 2, 3], [1, 1, 1])
    for mask in ([False, False, False, True], np.arange(4) == 3):
        assert chain.without(nodes=mask).costs.tolist() == [1, 1, math.inf]
    with pytest.raises(mw.InputError, match="mask"):
        chain.without(nodes=[True])
