"""No option is silently ignored, and public members take what users would give them."""

import numpy as np
import pytest
from oracles import triangulation

import manyways as mw

LINE = [0, 1], [1, 2], [1, 1]
POINTS = [(0, 0), (1, 0), (1, 1)]
OPEN = mw.Grid(np.ones((2, 2)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mw.sample(OPEN, (0, 0), (1, 1), temperature=0.5, mean_stretch=1.1), "not both"),
        (lambda: mw.Graph(*LINE, crs="EPSG:32633"), "crs= needs"),
        (lambda: mw.Graph(*LINE, geographic=True), "geographic= needs"),
        (lambda: mw.Graph(*LINE, shapes=[None, [(1, 1)]]), "shapes= needs"),
        (lambda: mw.Graph(*LINE, coords=POINTS, geographic=True, crs="EPSG:32633"), "projected"),
        (lambda: mw.overlap(*[mw.shortest(mw.Graph(*LINE), 0, 2)] * 2, radius=3), "radius"),
        (lambda: OPEN.with_costs([[0, 1], [1, 1]]), r"with_costs\(a == 0\)"),
        (lambda: OPEN.without(cells=[(0, 1)]).with_costs([[0, 1], [1, 1]]), "only 0 and 1"),
        (lambda: mw.Graph(*LINE, coords=POINTS).lines([2]), "ids from 0 to 1"),
    ],
)
def test_refused(call, message):
    with pytest.raises(mw.InputError, match=message):
        call()


def test_corners_cannot_be_cut_with_4_moves():
    with pytest.warns(UserWarning, match="no effect"):
        mw.Grid(np.ones((2, 2)), moves=4, cut_corners=True)


def test_zeros_and_ones_that_are_costs_or_walls():
    assert OPEN.with_costs([[0, 1], [1, 1]], nodata=np.nan).costs.tolist() == [[0, 1], [1, 1]]
    assert OPEN.with_costs([[0, 1], [1, 1]], nodata=0).costs.tolist() == [[np.inf, 1], [1, 1]]


def test_lists_do_for_arrays():
    graph = mw.Graph(*LINE, coords=POINTS, geographic=True)
    assert graph.lines([0, 1]).xy.tolist() == [[0, 0], [1, 0], [1, 0], [1, 1]]
    assert graph.to_lonlat([[1, 2]]).tolist() == [[1, 2]]


def test_networkx_nodes_keep_their_places_in_another_order():
    import networkx as nx

    source = nx.path_graph(3)
    nx.set_node_attributes(source, dict(enumerate(POINTS)), "pos")
    assert mw.Graph.from_networkx(source, nodes=[2, 1, 0]).coords.tolist() == [[1, 1], [1, 0], [0, 0]]


def test_overlap_across_copies_of_a_map():
    edges = list("axxbca"), list("xgbcxg"), [1, 1, 1, 1, 1, 9]
    plain, banned = mw.Graph(*edges), mw.Graph(*edges, banned_turns=[(0, 1)], zones=["a"])
    direct, round_the_block = mw.shortest(plain, "a", "g"), mw.shortest(banned, "a", "g")
    assert mw.overlap(direct, round_the_block) == mw.overlap(round_the_block, direct) == 1
    assert mw.overlap(round_the_block, mw.k_shortest(plain, "a", "g", 2)[1]) == 0
    walled = mw.Grid.from_obstacles((3, 5), [(0, 2)])
    one, other = (mw.shortest(grid, (0, 0), (0, 4)) for grid in (mw.Grid(np.ones((3, 5))), walled))
    assert mw.overlap(one, other) == 1


@pytest.mark.parametrize("max_stretch", [6, np.inf])
def test_optimize_searches_as_far_as_it_may(max_stretch):
    """Beside a town with endless routes of its own lies a ring road, five times as long as the shortest."""
    town, start, goal = triangulation(300)
    (tails, heads), far = town.edge_ends, 2.5 * mw.shortest(town, start, goal).cost
    graph = mw.Graph([*tails, start, 300], [*heads, 300, goal], [*town.costs, far, far], directed=False)
    choice = mw.optimize(graph, start, goal, lambda route: len(route.edges), max_stretch=max_stretch, seed=1)
    assert choice.route.nodes == [start, 300, goal]
