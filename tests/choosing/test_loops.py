"""`loops`: round trips of a given length."""

import pickle
from collections import Counter
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest
from oracles import triangulation
from street_oracles import KINDS, Town, city

import manyways as mw
from manyways.choosing.loops.drawing import Drawer, Request
from manyways.choosing.loops.region import Region
from manyways.scores import climb, cost, limit, longest_run, miss, peak, total, turns
from manyways.search.trip import Leg

CITY, DOOR = city(30), mw.XY(1450, 1400)
HILLS = 40 + 40 * np.sin(np.arange(70) / 6)[:, None] * np.cos(np.arange(70) / 8)
FIELD = mw.Grid(np.ones((70, 70)), attrs={"height": HILLS})
PLAIN, _, _ = triangulation(1500)
MIDDLE = int(np.abs(PLAIN.coords - 0.5).sum(axis=1).argmin())
REQUESTS = {
    "streets": (CITY, DOOR, 3000),
    "turn costs": (CITY.with_costs(cost + 30 * turns), DOOR, 3000),
    "graph": (PLAIN, MIDDLE, 1.2),
    "no coordinates": (mw.Graph(*PLAIN.edge_ends, PLAIN.costs, directed=False), MIDDLE, 1.2),
    "grid": (FIELD, (35, 35), 90),
    "4 moves": (mw.Grid(np.ones((50, 50)), moves=4, cell_size=(2, 3)), (25, 25), 200),
    "grid with turn costs": (FIELD.with_costs(cost + 2 * turns), (35, 35), 70),
}
each_request = pytest.mark.parametrize("request_", REQUESTS.values(), ids=REQUESTS)


def places_of(route):
    return [tuple(place) if isinstance(place, np.ndarray) else place for place in route.nodes]


def check(found, length, tolerance=0.02):
    """By the space's own check of a route that is given to it."""
    for loop in found:
        places = places_of(loop)
        own = loop.space.whole.route(places)
        assert (own.cost, own.length) == pytest.approx((loop.cost, loop.length))
        assert loop.length == pytest.approx(length, rel=tolerance) == length * (1 + loop.length_error)
        stops = set(loop.waypoints)
        assert all(
            one != other or between in stops
            for one, between, other in zip(places, places[1:], places[2:], strict=False)
        )
    assert all(mw.overlap(*two) <= 0.8 for two in combinations(found, 2))


@each_request
def test_loops_are_of_the_length_round_and_different(request_):
    space, start, length = request_
    found = mw.loops(*request_, seed=1)
    check(found, length)
    assert len(found) == 8 and found.shortfall is None and found.stretch.min() == 1
    for loop in found:
        places = places_of(loop)
        assert places[0] == places[-1] == space.snap(start).place
        assert max(Counter(map(frozenset, pairwise(places))).values()) == 1 and loop.repeated <= 0.03
    summary = found.summary()
    assert summary["worst_length_error"] <= 0.02 and summary["mean_overlap"] < 0.4
    assert summary["median_roundness"] > 0.45 if space.is_located else "median_roundness" not in summary
    assert list(mw.loops(*request_, seed=found.seed)) == list(pickle.loads(pickle.dumps(found)))


def test_roundness_is_that_of_the_line():
    shapely = pytest.importorskip("shapely")
    for loop in mw.loops(CITY, DOOR, 3000, seed=1):
        ring = shapely.Polygon(loop.line)
        assert loop.roundness == pytest.approx(4 * np.pi * ring.area / ring.length**2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_loops_obey_the_rules_where_their_legs_meet(kind, seed):
    town, count = Town(kind, seed, side=5), 0
    for start in (*town.spots(4), 12):
        try:
            found = mw.loops(town.graph, start, 1300, tolerance=0.1, seed=seed)
        except mw.NoRouteError:
            continue
        count += len(found)
        for loop in found:
            town.check(loop, [start, start])
            assert abs(loop.length - 1300) <= 130
            local = "".join("LP"[not is_local] for is_local in town.is_local[loop.edges])
            assert "L" not in local.strip("L") and not set(town.zones) & set(loop.nodes[1:-1])
    assert count


def test_a_house_on_a_dead_end_repeats_only_that():
    lattice = nx.grid_2d_graph(12, 12)
    nx.add_path(lattice, [(5, 5), "lane", "gate", "house"])
    found = mw.loops(mw.Graph.from_networkx(lattice, cost=None), "house", 30, seed=1)
    check(found, 30)
    assert [loop.repeated for loop in found] == pytest.approx([3 / 30] * 8)


def test_the_other_pavement_is_no_other_street():
    """Each street of a lattice is two pavements, 10 m apart."""
    lattice = nx.grid_2d_graph(24, 24)
    xy = {node: tuple(150 * (at // 2) + 10 * (at % 2) for at in node) for node in lattice}
    nx.set_node_attributes(lattice, xy, "pos")
    nx.set_edge_attributes(
        lattice, {edge: np.hypot(*np.subtract(*map(xy.get, edge))) for edge in lattice.edges}, "weight"
    )
    for loop in mw.loops(mw.Graph.from_networkx(lattice, streets=True), (12, 12), 2400, seed=1):
        corners = [(row // 2, col // 2) for row, col in loop.nodes]
        assert max(Counter(frozenset(two) for two in pairwise(corners) if two[0] != two[1]).values()) == 1


@each_request
def test_a_route_of_a_length_to_a_goal(request_):
    space, start, length = request_
    goal = places_of(mw.loops(*request_, 1, seed=1)[0])[7]
    found = mw.loops(*request_, goal=goal, seed=1)
    check(found, length)
    assert len(found) == 8 and all(places_of(route)[-1] == goal for route in found)
    assert found.shortest.cost == pytest.approx(mw.shortest(space, start, goal).cost)


@each_request
def test_waypoints_are_called_at_in_order(request_):
    places = places_of(mw.loops(*request_, 1, seed=1)[0])
    through = [places[len(places) // 5], places[len(places) // 2]]
    found = mw.loops(*request_, 4, through=through, seed=2)
    check(found, request_[2])
    for loop in found:
        first, second = map(places_of(loop).index, through)
        assert first < second and loop.repeated < 0.05


def test_a_waypoint_on_a_dead_end_is_reached():
    lattice = nx.grid_2d_graph(12, 12)
    nx.add_path(lattice, [(8, 8), "lane", "view"])
    found = mw.loops(mw.Graph.from_networkx(lattice, cost=None), (4, 4), 30, through=["view"], seed=1)
    check(found, 30)
    assert len(found) == 8 and all("view" in loop.nodes for loop in found)


@pytest.mark.parametrize(("heading", "way"), [(90, (1, 0)), ("SW", (-1, -1)), ("north", (0, 1))])
def test_a_heading(heading, way):
    for request_, up in ((REQUESTS["streets"], 1), (REQUESTS["grid"], -1)):  # a grid's first row is on top
        for loop in mw.loops(*request_, heading=heading, seed=1):
            middle = (loop.line - loop.line[0]).mean(axis=0) * (1, up)
            assert middle @ way > 0.4 * np.hypot(*middle) * np.hypot(*way)


def scored_city():
    x, y = CITY.coords[CITY.edge_ends[0]].T / 300
    height = 20 * np.sin(x) * np.cos(y)
    return CITY.with_attrs(height=height, green=100.0 * (np.cos(1.3 * x) * np.sin(y) > 0.3))


@pytest.mark.parametrize(
    "score",
    [climb("height"), -total("green"), turns, peak("height"), longest_run("green", below=1), miss(60, climb("height"))],
    ids=str,
)
@pytest.mark.parametrize("is_hidden", [False, True], ids=["ready", "function"])
def test_a_score_steers(score, is_hidden):
    request_, steered, unsteered = (scored_city(), DOOR, 4000), [], []
    for seed in range(3):
        found = mw.loops(*request_, score=(lambda loop: score(loop)) if is_hidden else score, seed=seed)
        check(found, 4000)
        assert [loop.score for loop in found] == pytest.approx(sorted(found.scores(score)))
        steered.append(found[0].score)
        unsteered.append(mw.loops(*request_, 64, seed=seed).scores(score).min())
    assert np.mean(steered) <= np.mean(unsteered) + 0.2 * isinstance(score, miss)


def test_a_score_steers_on_a_grid():
    flat = mw.loops(FIELD, (35, 35), 90, score=climb("height"), seed=1)
    check(flat, 90)
    assert flat[0].score < mw.loops(FIELD, (35, 35), 90, 64, seed=1).scores(climb("height")).min()


def test_ready_limits_hold_and_cost_no_calls():
    town, seen = scored_city(), []
    limits = limit(turns, 6) + limit(peak("height"), 15) + limit(total("green"), at_least=500)
    found = mw.loops(town, DOOR, 3000, score=limits + (lambda loop: seen.append(loop) or loop.cost), seed=1)
    assert len(found) and not any(limits(loop) for loop in [*found, *seen])
    with pytest.raises(mw.NoRouteError, match=r"score rejected .* nearest to limit\(turns, 2\) has [34]\."):
        mw.loops(town, DOOR, 3000, score=limit(turns, 2), seed=1)


def ring(count):
    return mw.Graph(range(count), [*range(1, count), 0], np.full(count, 10), directed=False)


def two_rings(lengths, costs):
    """Streets round a square on each side of node 0. The second begins and ends on one street, of a tenth each way."""
    first, second = (length / share for length, share in zip(lengths, (4, 5), strict=True))
    corners = [(0, 0), (1, 0), (1, 1), (0, 1), (-0.5, 0), (-1.5, 0), (-1.5, -1), (-0.5, -1)]
    xy = np.array(corners) * np.repeat([first, second], 4)[:, None]
    tails, heads = [0, 1, 2, 3, 0, 4, 5, 6, 7], [1, 2, 3, 0, 4, 5, 6, 7, 4]
    sides = np.hypot(*(xy[tails] - xy[heads]).T)
    attrs = {"second": np.arange(9) > 3}
    return mw.Graph(
        tails, heads, sides * np.repeat(costs, (4, 5)), directed=False, coords=xy, streets=True, attrs=attrs
    )


def test_a_wider_tolerance_takes_no_loop_away():
    town = two_rings((4800, 4000), (1, 1))
    assert mw.loops(town, 0, 4000).lengths == pytest.approx([4000])
    assert sorted(mw.loops(town, 0, 4000, tolerance=0.25).lengths) == pytest.approx([4000, 4800])


def test_a_wider_tolerance_still_prefers_a_near_length():
    assert np.abs(mw.loops(CITY, DOOR, 3000, tolerance=0.3, seed=1).lengths / 3000 - 1).max() < 0.1


def test_a_score_does_not_lead_onto_ways_that_are_shunned():
    (loop,) = mw.loops(two_rings((4000, 4000), (5, 1)), 0, 4000, score=total("second"))
    assert loop.cost == pytest.approx(4000)


def test_a_loop_takes_a_ferry_only_if_it_must():
    town = two_rings((4000, 4000), (1, 1))
    town = town.with_attrs(highway=np.where(np.arange(9) == 1, "ferry", "path"))
    for score in (None, total("second")):
        (loop,) = mw.loops(town, 0, 4000, score=score)
        assert "ferry" not in loop["highway"]
    assert "ferry" in mw.loops(town.without(edges=[4]), 0, 4000)[0]["highway"]


def test_a_run_follows_no_expressway(data):
    krems = mw.read(data / "osm/krems.osm.gz", profile="walk")
    runs = mw.loops(krems, mw.LatLon(48.4105, 15.6010), 10_000, n=3, seed=1)
    assert len(runs) >= 2 and all(run["length"][run["ref"] == "S5"].sum() <= 100 for run in runs)


def test_a_loop_follows_an_expressway_only_if_it_must():
    town, is_fast = two_rings((4000, 4000), (1, 1)), np.arange(9) == 1
    lengths = town.costs
    town = town.with_attrs(
        highway=np.where(is_fast, "trunk", "path"), length=lengths, perceived_length=lengths * (1 + 4 * is_fast)
    )
    for score in (None, total("second")):
        (loop,) = mw.loops(town, 0, 4000, score=score)
        assert "trunk" not in loop["highway"]
    assert "trunk" in mw.loops(town.without(edges=[4]), 0, 4000)[0]["highway"]


@pytest.mark.parametrize("score", [climb(), total("climb")], ids=str)
def test_climb_without_heights_says_where_to_get_them(score):
    with pytest.raises(mw.InputError, match="--elevation"):
        mw.loops(CITY, DOOR, 3000, score=score)


def test_too_few_loops_and_what_could_be_had():
    found = mw.loops(ring(40), 0, 400)
    assert len(found) == 1 and found.shortfall.startswith("Found 1 of the 8")
    for length in (15, 250, 3000):
        with pytest.raises(mw.NoRouteError, match="One of 400 can be had"):
            mw.loops(ring(40), 0, length)
    with pytest.raises(mw.NoRouteError, match="dead ends"):
        mw.loops(ring(40).without(edges=[20]), 0, 200)
    with pytest.raises(mw.NoRouteError, match="One of 200 can be had"):
        mw.loops(ring(40), 0, 50, goal=20)


@pytest.mark.parametrize(
    "wrong",
    [{"length": length} for length in (0, -5, np.nan, np.inf, 1e9, "5km")]
    + [{"n": 0}, {"tolerance": -1}, {"heading": "up"}, {"heading": 0}, {"score": "turns"}, {"goal": mw.AnyOf([1, 2])}],
    ids=str,
)
def test_wrong_input(wrong):
    with pytest.raises(mw.InputError):
        mw.loops(ring(40), 0, **{"length": 400} | wrong)


def test_optimize_points_to_loops():
    with pytest.raises(mw.InputError, match=r"mw\.loops"):
        mw.optimize(CITY, DOOR, DOOR, miss(3000))


def test_a_door_on_a_one_way_stub_moves_to_where_a_loop_can_start_and_end():
    tails, heads = (np.append(ends, more) for ends, more in zip(CITY.edge_ends, (465, 900), strict=True))
    xy = np.vstack([CITY.coords, (1540, 1540)])
    town = mw.Graph(tails, heads, np.append(CITY.costs, 60), coords=xy, streets=True)
    found = mw.loops(town, mw.XY(1530, 1535), 2000, seed=1)
    assert len(found) == 8 and all(loop.ends[0] == loop.ends[1] and loop.snap_distances == (30, 30) for loop in found)


@pytest.mark.parametrize("count", [3, 4, 39, 40])
def test_the_only_loop_is_found_with_no_tolerance(count):
    assert [loop.length for loop in mw.loops(ring(count), 0, 10 * count, tolerance=0)] == [10 * count]


@pytest.mark.parametrize("score", [None, turns], ids=str)
def test_no_spur_makes_up_the_length(score):
    """Beside each junction hangs a small ring on a stalk, which could make up any length."""
    town = nx.grid_2d_graph(14, 14)
    nx.set_edge_attributes(town, 100, "weight")
    xy = {node: 100.0 * np.array(node) for node in town}
    for node in list(town):
        ring = [(node, corner) for corner in ((10, 10), (70, 10), (70, 70), (10, 70))]
        xy |= {place: xy[node] + place[1] for place in ring}
        nx.add_cycle(town, ring, weight=60)
        town.add_edge(node, ring[0], weight=14)
    nx.set_node_attributes(town, xy, "pos")
    found = mw.loops(mw.Graph.from_networkx(town, streets=True), (7, 7), 3000, tolerance=0.03, score=score, seed=1)
    assert len(found) == 8 and all(isinstance(node[0], int) for loop in found for node in loop.nodes)


def lattice(costs=1.0, **attrs):
    tails, heads = np.array(nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12)).edges).T
    attrs = {name: np.resize(values, len(tails)) for name, values in {"length": 1.0, **attrs}.items()}
    xy = np.column_stack(np.divmod(np.arange(144.0), 12))
    return mw.Graph(tails, heads, np.resize(costs, len(tails)), directed=False, coords=xy, attrs=attrs)


@pytest.mark.parametrize("score", [None, turns], ids=str)
@pytest.mark.parametrize(
    "request_",
    [
        (lattice(0.0), 66, 20),
        (lattice([0.0, 0.0, 1.0]), 66, 20),
        (CITY.with_costs(turns), DOOR, 3000),
        (FIELD.with_costs(climb("height")), (35, 35), 60),
    ],
    ids=["all free", "most free", "only turns", "only climb"],
)
def test_ways_that_cost_nothing_are_not_repeated(request_, score):
    found = mw.loops(*request_, score=score, seed=1)
    check(found, request_[2])
    assert len(found) == 8 and max(loop.repeated for loop in found) <= 0.03


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("toll", [np.inf, 1e200])
def test_a_total_that_is_huge_steers(toll):
    town = lattice(toll=[toll, *[1.0] * 16])
    assert mw.loops(town, 66, 20, score=total("toll"), seed=1)[0].score == 20
    assert len(mw.loops(town, 66, 20, score=limit(-total("toll"), 0) - total("toll"), seed=1)) == 8


def test_advice_names_the_cause():
    with pytest.raises(mw.NoRouteError, match="limit on a peak"):
        mw.loops(lattice(height=5.0), 66, 20, score=limit(peak("height"), 1), seed=1)
    with pytest.raises(mw.NoRouteError, match="One of 4 can be had"):
        mw.loops(lattice(), 66, 1e-9, seed=1)
    with pytest.raises(mw.NoRouteError, match=r"One of 2[02] can be had"):
        mw.loops(lattice(), 66, 21, seed=1)


def test_a_failure_does_not_search_the_whole_map():
    with pytest.raises(mw.NoRouteError, match=r"up to 160 was found either: try another heading"):
        mw.loops(mw.Grid(np.ones((400, 400))), (0, 200), 40, heading="north", seed=1)


def test_a_limit_on_a_peak_on_a_grid():
    found = mw.loops(FIELD, (35, 35), 60, score=limit(peak("height"), 60), seed=1)
    check(found, 60)
    assert len(found) == 8 and found.scores(peak("height")).max() <= 60


@pytest.mark.parametrize("name", ["streets", "graph", "grid"])
def test_loops_are_drawn_on_a_guide_with_more_vertices_than_the_map(name):
    space, start, length = REQUESTS[name]
    node = 465 if name == "streets" else start
    request = Request(length, 0.02, [], None)
    region = Region(Leg.between(space, node, node), 1.02 * length)
    assert len(Drawer(region, space.with_costs(cost + 0.01 * turns), request, np.random.default_rng(1)).anew(8, 3)) >= 8


def test_a_score_loses_no_loop_where_there_are_few(data):
    monaco = mw.read(data / "osm/monaco.osm.pbf", profile="walk")
    door = mw.Spot(1944, 0.3)
    assert 0 < len(mw.loops(monaco, door, 4000, seed=1)) < 8
    check(mw.loops(monaco, door, 4000, score=turns, seed=1), 4000)
