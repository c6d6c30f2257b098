"""Matrices and batches between spots equal each trip alone."""

from collections import Counter
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from street_oracles import KINDS, Town, city, each_town

import manyways as mw
from manyways.sampling.simulation import metrics
from manyways.scores import cost, total, turns

each_kind = pytest.mark.parametrize("kind", KINDS)


def places_in(town):
    return [*town.spots(3), *town.spots(3), *town.spots(2), 0, 4]


def alone(space, starts, goals, measure=lambda route: route.cost):
    def one(start, goal):
        try:
            return measure(mw.shortest(space, start, goal))
        except mw.NoRouteError:
            return np.inf

    return np.array([[one(start, goal) for goal in goals] for start in starts])


@each_town
def test_a_matrix_equals_the_oracle_and_each_route(kind, seed, every_search):
    town = Town(kind, seed)
    graph, places = town.graph, places_in(town)
    least = np.array([[town.least([start, goal]) for goal in places] for start in places])
    assert mw.matrix(graph, places) == pytest.approx(least)
    assert mw.matrix(graph, places, places[:3]) == pytest.approx(least[:, :3])
    assert not np.diag(mw.matrix(graph, places)).any()
    for of, measure in (("length", lambda route: route.length), (-town.toll, total(-town.toll))):
        expected = alone(graph, places, places, measure)
        assert mw.matrix(graph, places, of=of) == pytest.approx(expected)
        assert mw.matrix(graph, places, places[:3], of=of) == pytest.approx(expected[:, :3])


@pytest.mark.parametrize("costs", [None, "time", cost + 30 * turns], ids=str)
def test_times_include_turns_whatever_the_costs(costs, tmp_path, every_search):
    town = Town("everything", 1)
    tails, heads, bends, *_ = zip(*town.edges, strict=True)
    rules = {"turn_times": town.turn_costs, "banned_turns": town.bans, "local_edges": town.is_local}
    graph = mw.Graph(
        tails, heads, town.costs, coords=town.xy, shapes=bends, attrs={"time": 9 * town.toll}, streets=True, **rules
    )
    graph, places = graph if costs is None else graph.with_costs(costs), places_in(town)
    expected = alone(graph, places, places, lambda route: route.duration)
    assert mw.matrix(graph, places, of="time") == pytest.approx(expected)
    assert mw.matrix(graph, places, places[:3], of="time") == pytest.approx(expected[:, :3])
    lengths = alone(graph, places, places, lambda route: route.length)
    for size in (1, 100):  # each pair alone, and by shared trees
        pairs = list(product(places, places))
        rows = mw.batch(graph, pairs, tmp_path / str(size), method="shortest", chunk_size=size).routes()
        assert rows.duration.tolist() == pytest.approx(expected[expected < np.inf])
        assert rows.length.tolist() == pytest.approx(lengths[expected < np.inf])


@pytest.mark.parametrize("formula", [cost, cost + 3 * turns], ids=str)
def test_totals_on_a_grid(formula):
    costs, shade = np.random.default_rng(0).uniform(1, 5, (2, 12, 12))
    costs[:, 9] = np.inf
    grid = mw.Grid(costs, cell_size=30, attrs={"shade": shade}).with_costs(formula)
    cells = [(0, 0), (11, 8), (5, 5), (3, 11), (9, 1)]
    for of, measure in (("length", lambda route: route.length), ("shade", total("shade"))):
        for goals in (cells, cells[:2]):
            assert mw.matrix(grid, cells, goals, of=of) == pytest.approx(alone(grid, cells, goals, measure))
    for of, words in (("time", "knows no times"), ("shad", "no attribute"), ([1, 2], "shaped like")):
        with pytest.raises(mw.InputError, match=words):
            mw.matrix(grid, cells, of=of)


def with_an_island():
    """A ladder, and beside it a street that nothing leads to."""
    xy = [(100 * (node // 2), 100 * (node % 2)) for node in range(40)] + [(110, -10), (190, -10)]
    streets = [(node, node + 2) for node in range(38)] + [(node, node + 1) for node in range(0, 42, 2)]
    tails, heads = np.array(streets + [ends[::-1] for ends in streets]).T
    return mw.Graph(tails, heads, np.linspace(100, 130, len(tails)), coords=xy, streets=True)


def test_a_point_leaves_a_street_that_is_cut_off_only_if_its_trip_needs_it(tmp_path):
    graph, points = with_an_island(), [mw.XY(120, -9), mw.XY(170, -8), mw.XY(850, 103), mw.XY(30, 1)]
    expected = alone(graph, points, points)
    assert expected.max() < np.inf
    assert mw.matrix(graph, points) == pytest.approx(expected)
    rows = mw.batch(graph, list(product(points, points)), tmp_path).pairs()
    assert rows.shortest_cost.tolist() == pytest.approx(expected.ravel())
    distances = rows[["start_snap_distance", "goal_snap_distance"]].to_numpy()
    assert distances[1:3] == pytest.approx(np.array([[1, 2], [9, 3]]))
    assert distances == pytest.approx(alone(graph, points, points, lambda route: route.snap_distances).reshape(-1, 2))


@pytest.mark.parametrize("words", ["is closed", "over the limit"])
def test_a_trip_within_an_island_needs_no_main_street(tmp_path, words):
    graph, points = with_an_island(), [mw.XY(120, -9), mw.XY(170, -8), mw.XY(850, 103)]
    main = graph.edges_between(2, 4) + graph.edges_between(4, 2)
    graph = graph.without(edges=main) if words == "is closed" else graph.with_max_snap(5)
    expected = np.where(np.eye(3), 0, np.inf)
    expected[:2, :2] = alone(graph, points[:2], points[:2])
    assert mw.matrix(graph, points) == pytest.approx(expected)
    rows = mw.batch(graph, [*product(points, points), (points[0], "home")], tmp_path).pairs()
    assert rows.shortest_cost.fillna(np.inf).tolist()[:9] == pytest.approx(expected.ravel())
    assert words in rows.problem[2] and "'home'" in rows.problem[9]
    assert rows.goal[1] == "75% along edge 58"


def test_a_closure_on_an_island_moves_no_trip_to_the_main_network(tmp_path):
    xy = [(100 * (node // 2), 100 * (node % 2)) for node in range(40)] + [(x, -10) for x in (110, 140, 160, 190)]
    streets = [(node, node + 2) for node in range(38)] + [(node, node + 1) for node in (*range(0, 44, 2), 41)]
    tails, heads = np.array(streets + [ends[::-1] for ends in streets]).T
    graph = mw.Graph(tails, heads, np.ones(len(tails)), coords=xy, streets=True)
    graph = graph.without(edges=graph.edges_between(41, 42) + graph.edges_between(42, 41))
    points = [mw.XY(120, -9), mw.XY(170, -8), mw.XY(850, 103)]
    with pytest.raises(mw.NoRouteError, match="Closed edges separate them"):
        mw.shortest(graph, *points[:2])
    expected = alone(graph, points, points)
    assert np.argwhere(expected == np.inf).tolist() == [[0, 1], [1, 0]]
    assert mw.matrix(graph, points) == pytest.approx(expected)
    rows = mw.batch(graph, list(product(points, points)), tmp_path).pairs()
    assert rows.shortest_cost.fillna(np.inf).tolist() == pytest.approx(expected.ravel())


def test_a_bad_place_stops_a_matrix_but_only_its_own_pairs(tmp_path):
    graph, good, closed, far = city(4), mw.XY(130, 2), mw.XY(250, 301), mw.XY(150, 160)
    graph = graph.without(edges=graph.edges_between(11, 15) + graph.edges_between(15, 11)).with_max_snap(20)
    with pytest.raises(mw.InputError, match=r"goals\[2\]: .* 40.0 from .* used: goals\[3\], goals\[4\]\.$"):
        mw.matrix(graph, [good], [good, closed, far, "home", far])
    with pytest.raises(mw.InputError, match=r"starts\[1\]: .* used: starts\[2\]\.$"):
        mw.matrix(graph, [0, "home", "work"])
    with pytest.warns(UserWarning, match=r"closed street.*: starts\[0\], starts\[2\]\.$"):
        found = mw.matrix(graph, [closed, good, mw.XY(260, 301), 5])
    expected = np.where(np.eye(4), 0, np.inf)
    expected[1::2, 1::2] = alone(graph, [good, 5], [good, 5])
    assert found == pytest.approx(expected)
    with pytest.warns(UserWarning, match=r"starts\[0\], goals\[1\]"):
        assert mw.matrix(graph, [closed], [good, closed]).tolist() == [[np.inf, 0]]
    pairs = [(good, 5), (closed, good), (good, far), (mw.Spot(999, 0.5), good), (good, "home"), (good, good)]
    rows = mw.batch(graph, pairs, tmp_path, method="shortest").pairs()
    assert rows.routes.tolist() == [1, 0, 0, 0, 0, 1]
    for problem, words in zip(rows.problem[1:], ["is closed", "40.0 from", "edge id", "'home'"], strict=False):
        assert words in problem
    assert rows.start_snap_distance.fillna(-1).tolist() == pytest.approx([2, -1, 2, -1, 2, 2])


def test_snap_distances_on_a_grid_and_to_nodes(tmp_path):
    spaces = mw.Grid(np.ones((3, 3))), mw.Graph([0], [1], [1], coords=[(0, 0), (2, 2)])
    for number, space in enumerate(spaces):
        trip, folder = (mw.XY(0.2, 0.1), mw.XY(1.7, 2)), tmp_path / str(number)
        rows = mw.batch(space, [trip], folder).pairs()
        assert (*rows.start_snap_distance, *rows.goal_snap_distance) == mw.shortest(space, *trip).snap_distances
        with pytest.raises(mw.InputError, match="different job"):
            mw.batch(space, [(mw.XY(0.2, 0.2), trip[1])], folder)


def parts_of(row):
    parts = np.ones(len(row.edges))
    parts[:1], parts[-1:] = row.first_part, row.last_part
    return parts


OPTIONS = [{"method": name} for name in ("simulation", "shortest", "corridor", "logit", "softmax", "alternatives")]


@each_kind
@pytest.mark.parametrize("options", [*OPTIONS, {"score": total("toll")}], ids=str)
def test_rows_and_flows_count_what_is_travelled(tmp_path, kind, options):
    town = Town(kind, 2)
    places = places_in(town)[2:-1]
    pairs = [(*ends, 1 + number) for number, ends in enumerate(product(places[::2], places))]
    study = mw.batch(town.graph, pairs, tmp_path / "rows", seed=1, **options)
    least = [town.least(pair[:2]) for pair in pairs]
    assert study.pairs().shortest_cost.fillna(np.inf).tolist() == pytest.approx(least)
    assert study.pairs().problem.notna().tolist() == np.isinf(least).tolist()
    flows, using, busiest = *np.zeros((2, len(town.costs))), study.flows.argmax()
    for row in study.routes().itertuples():
        edges, loads = tuple(row.edges), row.share * pairs[row.pair][2] * parts_of(row)
        made = [edges[at : at + size] for size in (2, 3) for at in range(len(edges))]
        delays = sum(town.turn_costs.get(turn, 0) for turn in pairwise(edges))
        assert row.cost == pytest.approx(town.costs[row.edges] @ parts_of(row) + delays)
        assert not set(made) & set(town.bans)
        assert town.is_local[row.edges].tobytes().strip(b"\1").count(1) == 0
        np.add.at(flows, row.edges, loads)
        np.add.at(using, row.edges, loads * (busiest in edges))
    assert study.flows == pytest.approx(flows) and study.flows_using(busiest) == pytest.approx(using)
    only = mw.batch(town.graph, pairs, tmp_path / "flows", seed=1, flows_only=True, **options)
    assert only.flows.tolist() == study.flows.tolist()


@pytest.mark.parametrize("method", ["simulation", "corridor"])
def test_two_ways_from_a_spot_do_not_overlap(tmp_path, method):
    xy = [(0, 0), (100, 0), (50, 90)]
    ring = mw.Graph([0, 1, 2], [1, 2, 0], [100, 60, 30], directed=False, coords=xy, streets=True)
    options = {"method": method, "theta": 0, "seed": 1, "temperature": 2}
    study = mw.batch(ring, [(mw.Spot(0, 0.625), 2, 8)], tmp_path, **options)
    assert study.routes().share.tolist() == [0.5, 0.5]
    assert study.flows.tolist() == [4 * 0.625 + 4 * 0.375, 4, 4]


def rows_by_ends(study, pairs):
    routes, rows = study.routes(), study.pairs().drop(columns="pair").astype(str).to_numpy().tolist()
    routes["edges"] = routes.edges.map(tuple)
    own = {pair: table.drop(columns="pair").to_numpy().tolist() for pair, table in routes.groupby("pair")}
    return {ends: (rows[pair], own.get(pair)) for pair, ends in enumerate(pairs)}


@pytest.mark.parametrize("method", ["simulation", "shortest"])
@pytest.mark.parametrize("kind", [*KINDS, "ties", "ties with turns"])
def test_a_pair_does_not_depend_on_the_others(tmp_path, monkeypatch, kind, method):
    if kind in KINDS:
        town = Town(kind, 0)
        graph, places = town.graph, list(dict.fromkeys(places_in(town)))
    else:
        monkeypatch.setattr(metrics, "_EDGES", 0.0)
        monkeypatch.setattr(metrics, "_CELLS", 0.0)
        graph = city(6).with_costs(np.ones(120))
        graph = graph.with_costs(cost + turns) if "turns" in kind else graph
        places = [*(mw.Spot(edge, 0.5) for edge in range(0, 60, 7)), mw.Spot(7, 0.25), 35]
    pairs, options = list(product(places, places)), {"method": method, "seed": 3}
    whole = mw.batch(graph, pairs, tmp_path / "whole", chunk_size=len(pairs), **options)
    singly = mw.batch(graph, pairs, tmp_path / "singly", chunk_size=1, threads=2, **options)
    pd.testing.assert_frame_equal(whole.routes(), singly.routes(), check_exact=True)
    assert whole.flows.tolist() == singly.flows.tolist()
    expected = rows_by_ends(whole, pairs)
    for name, some in (("to one", pairs[1 :: len(places)]), ("to a node", pairs[len(places) - 1 :: len(places)][::-1])):
        study = mw.batch(graph, some, tmp_path / name, chunk_size=len(some), **options)
        assert rows_by_ends(study, some).items() <= expected.items()
    assert max(Counter(whole.routes().pair).values()) > 1 or method == "shortest"


def test_few_spots_on_a_large_map_share_one_network_also_on_a_cluster(tmp_path):
    graph, points = city(12), [mw.XY(*xy) for xy in np.random.default_rng(0).uniform(0, 1100, (6, 2))]
    pairs = list(product(points, points))
    with Client(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0") as client:
        whole = mw.batch(graph, pairs, tmp_path / "whole", seed=1, client=client, chunk_size=7)
    one = mw.batch(graph, pairs[8:9], tmp_path / "one", seed=1)
    assert rows_by_ends(one, pairs[8:9]).items() <= rows_by_ends(whole, pairs).items()
    assert whole.pairs().shortest_cost.tolist() == alone(graph, points, points).ravel().tolist()


@pytest.mark.parametrize("in_formula", [False, True])
def test_a_score_sees_its_pairs_snap_distances(tmp_path, in_formula):
    def walked(route):
        return 1000 * route.snap_distances[0] + 100 * route.snap_distances[1]

    pairs = [(mw.XY(130, 2), mw.XY(250, 301)), (0, mw.XY(130, 3)), (0, 5)]
    study = mw.batch(city(4), pairs, tmp_path, score=cost + walked if in_formula else walked, budget=4, chunk_size=2)
    routes = study.routes()
    assert (routes.score - in_formula * routes.cost).tolist() == pytest.approx([2100, 300, 0])
