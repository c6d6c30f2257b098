"""`Each`: routes for several starts or goals."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import bellman_ford, check_routes, graphs, grids, places, triangulation
from turn_oracles import direct_routes, graphs_with_turns, is_legal

import manyways as mw
from manyways.sampling.sample import SAMPLERS

FREE = np.ones((30, 44), bool)
FREE[8:22, 20:23] = False
LEVEL, BASE = mw.Grid(FREE), (15, 40)
SQUAD = [(2, 2), (15, 3), (15, 4), (27, 1), (14, 30), (15, 39), (3, 18)]
TEMPERATURES = st.sampled_from([0, 1e-9, 0.5, 0.5, 3, 1e9])


def draw_ends(data, space, is_joined):
    """A start, a goal, and their trips, all of which have a route."""
    everywhere = places(space)
    pairs = [(start, goal) for start in everywhere for goal in everywhere if is_joined(start, goal)]
    (start, goal), side = data.draw(st.sampled_from(pairs)), data.draw(st.sampled_from([0, 1, None]))
    usable = [pair for pair in pairs if side is None or pair[side] == (start, goal)[side]]
    trips = data.draw(st.permutations(usable))[:8] + data.draw(st.lists(st.sampled_from(usable), max_size=2))
    starts, goals = map(mw.Each, zip(*trips, strict=True))
    return start if side == 0 else starts, goal if side == 1 else goals, trips


def check_trips(routes, trips, n, least):
    assert routes.shortfall or [route.trip for route in routes] == [number % len(trips) for number in range(n)]
    for route, stretch in zip(routes, routes.stretch, strict=True):
        optimum = least(*trips[route.trip])
        assert route.ends == route.shortest.ends == trips[route.trip]
        assert route.shortest.cost == pytest.approx(optimum)
        assert stretch == route.stretch == pytest.approx(route.cost / optimum if route.cost else 1)


@pytest.mark.parametrize("method", SAMPLERS)
@given(space=graphs() | grids(), data=st.data(), n=st.integers(1, 40), temperature=TEMPERATURES, unique=st.booleans())
def test_every_route_is_real_and_joins_its_own_ends(method, space, data, n, temperature, unique):
    least = {start: bellman_ford(space, start) for start in places(space)}
    start, goal, trips = draw_ends(data, space, lambda start, goal: least[start][goal] < math.inf)
    routes = mw.sample(space, start, goal, n, method=method, temperature=temperature, unique=unique, seed=1)
    check_trips(routes, trips, n, lambda start, goal: least[start][goal])
    for number, trip in enumerate(trips):
        check_routes([route for route in routes if route.trip == number], *trip)
    assert len(routes.unique()) == len(set(routes))
    assert not unique or len(set(routes)) == len(routes)
    assert unique or temperature > 0.5 or len(routes) == n


@given(graph=graphs_with_turns(), data=st.data(), temperature=TEMPERATURES)
def test_banned_turns(graph, data, temperature):
    legal = {(start, goal): direct_routes(graph, start, goal) for start in graph.nodes for goal in graph.nodes}
    start, goal, trips = draw_ends(data, graph, lambda *trip: legal[trip])
    routes = mw.sample(graph, start, goal, 40, temperature=temperature, seed=1)
    check_trips(routes, trips, 40, lambda *trip: min(legal[trip].values()))
    assert temperature > 0.5 or len(routes) == 40
    for route in routes:
        assert route.cost == legal[route.ends][tuple(route.edges.tolist())]


@given(graph=graphs_with_turns(), data=st.data(), temperature=TEMPERATURES)
def test_a_table_of_turn_costs_among_bans_and_free_edges(graph, data, temperature):
    tails, heads = graph.edge_ends
    turns = st.sampled_from([tuple(pair) for pair in np.argwhere(heads[:, None] == tails).tolist()])
    table = data.draw(st.dictionaries(turns, st.sampled_from([0.5, 2, 9]), max_size=12))
    space = graph.with_turn_costs(table)
    least = mw.matrix(space, space.nodes)
    start, goal, trips = draw_ends(data, space, lambda *trip: least[trip] < math.inf)
    routes = mw.sample(space, start, goal, 40, temperature=temperature, seed=1)
    check_trips(routes, trips, 40, lambda *trip: least[trip])
    assert temperature > 0.5 or len(routes) == 40
    for route in routes:
        edges = route.edges.tolist()
        assert is_legal(graph, edges)
        assert route.cost == graph.costs[edges].sum() + sum(table.get(turn, 0) for turn in pairwise(edges))


@pytest.mark.parametrize("on_grid", [True, False])
@pytest.mark.parametrize("outward", [True, False])
def test_turn_costs(on_grid, outward):
    plain, hub, others = (LEVEL, BASE, [*SQUAD, BASE]) if on_grid else (triangulation(150)[0], 0, range(40))
    score = mw.scores.cost + (3 if on_grid else 0.05) * mw.scores.turns
    space, trips = plain.with_costs(score), [(hub, other) if outward else (other, hub) for other in others]
    routes = mw.sample(space, *((hub, mw.Each(others)) if outward else (mw.Each(others), hub)), 80, seed=1)
    assert len(routes) == 80
    check_trips(routes, trips, 80, lambda *trip: mw.shortest(space, *trip).cost)
    assert routes.costs == pytest.approx([score(plain.route(route.nodes)) for route in routes])


@pytest.mark.parametrize("outward", [True, False])
def test_units_in_single_file_pass_through_each_other(outward):
    lane, units = mw.Grid(np.ones((1, 30))), [(0, col) for col in range(30)]
    ends = ((0, 29), mw.Each(units)) if outward else (mw.Each(units), (0, 29))
    assert mw.sample(lane, *ends, 30, seed=1).costs.tolist() == list(range(29, -1, -1))


@pytest.mark.parametrize("outward", [True, False])
def test_scattered_units_get_routes_as_good_and_varied_as_their_own(outward):
    units = [tuple(cell) for cell in np.random.default_rng(0).permutation(np.argwhere(FREE))[:40].tolist()]
    trips = [(BASE, unit) if outward else (unit, BASE) for unit in units]
    routes = mw.sample(LEVEL, *((BASE, mw.Each(units)) if outward else (mw.Each(units), BASE)), 40 * 16, seed=1)
    alone = [mw.sample(LEVEL, *trip, 16, seed=seed) for seed, trip in enumerate(trips)]
    for number, trip in enumerate(trips):
        check_routes(routes[number::40], *trip)
    assert routes.stretch.mean() == pytest.approx(np.mean([own.stretch for own in alone]), abs=0.03)
    assert len(routes.unique()) > 0.8 * sum(len(own.unique()) for own in alone)


def test_lists_arrays_masks_and_points_name_the_same_places():
    units, mask = sorted(SQUAD), np.zeros(FREE.shape, bool)
    mask[tuple(np.transpose(units))] = True
    forms = units, iter(units), np.array(units), mask, [mw.XY(col, row) for row, col in units]
    first, *others = (list(mw.sample(LEVEL, mw.Each(form), BASE, 10, seed=1)) for form in forms)
    assert others == [first] * 4
    town = mw.Graph(
        ["a", "b"], ["b", "c"], [1, 1], coords={"a": (25, 60), "b": (25.01, 60), "c": (25.02, 60)}, geographic=True
    )
    routes = mw.sample(town, mw.Each([mw.LatLon(60, 25.011), "a"]), "c", 2)
    assert [route.nodes for route in routes] == [["b", "c"], ["a", "b", "c"]]


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("unique", [False, True])
def test_threads_change_nothing_and_a_larger_n_only_adds(method, unique):
    def draw(n, **options):
        squad = mw.Each([*SQUAD[:4], SQUAD[0]])
        return list(mw.sample(LEVEL, squad, BASE, n, **{"method": method, "unique": unique, "seed": 1} | options))

    many = draw(100, threads=1)
    assert draw(100, threads=3) == many != draw(100, seed=2)
    for n in (1, 4, 5, 6, 33):
        assert draw(n) == many[:n]


def test_units_on_one_node_share_out_its_distinct_routes():
    graph = mw.Graph([0, 0, 0, 2], [1, 1, 1, 1], [10, 10, 10, 10])
    routes = mw.sample(graph, mw.Each([0, 0, 2, 0, 0]), 1, 5, unique=True, seed=1)
    assert sorted(route.edges.item() for route in routes) == [0, 1, 2, 3]
    assert [route.trip for route in routes] == [0, 1, 2, 3]
    assert "Found 4 of the 5 routes asked for: for trip 4, of 80 draws, 77 were repeats." in routes.shortfall


@pytest.mark.parametrize("max_stretch", [1.02, 1.25])
def test_max_stretch_holds_for_each_unit(max_stretch):
    routes = mw.sample(LEVEL, mw.Each(SQUAD), BASE, 210, max_stretch=max_stretch, seed=1)
    assert len(routes) == 210
    assert 1 < max(route.cost / mw.shortest(LEVEL, *route.ends).cost for route in routes) <= max_stretch


def test_temperature_zero_gives_each_its_shortest_route():
    routes = mw.sample(LEVEL, mw.Each(SQUAD), BASE, 14, temperature=0)
    assert list(routes) == [mw.shortest(LEVEL, unit, BASE) for unit in SQUAD] * 2


def test_mean_stretch_is_over_all_the_units():
    squad = mw.Each([BASE] * 260 + SQUAD[:4] * 65)
    routes = mw.sample(LEVEL, squad, BASE, 520, mean_stretch=1.02, seed=1)
    assert routes.shortfall is None
    assert routes.stretch.mean() == pytest.approx(1.02, abs=0.004)


def test_every_place_gets_a_route_or_is_named():
    army = mw.Each(np.argwhere(FREE)[:200])
    routes = mw.sample(LEVEL, army, BASE, seed=1)
    assert [route.trip for route in routes] == list(range(200)) and routes.shortfall is None
    assert "trips 128 to 199 get no route" in mw.sample(LEVEL, army, BASE, 128, seed=1).shortfall
    assert "trip 6 gets no route" in mw.sample(LEVEL, mw.Each(SQUAD), BASE, 6, seed=1).shortfall
    assert len(mw.sample(LEVEL, mw.Each(SQUAD), BASE, seed=1)) == 128


def test_waypoints():
    through = [(28, 21)]
    routes = mw.sample(LEVEL, mw.Each(SQUAD), BASE, 14, through=through, seed=1)
    through.clear()
    check_trips(
        routes, [(unit, BASE) for unit in SQUAD], 14, lambda *trip: mw.shortest(LEVEL, *trip, through=[(28, 21)]).cost
    )
    assert routes.heat()[28, 21] == 1


@pytest.mark.parametrize("options", [{}, {"method": "logit"}, {"temperature": 0}])
def test_the_error_names_the_place_without_a_route(options):
    graph = mw.Graph(["a", "b", "island"], ["b", "c", "rock"], [1, 1, 1])
    for ends in ((mw.Each(["a", "island", "b"]), "c"), ("a", mw.Each(["c", "island"]))):
        with pytest.raises(mw.NoRouteError, match="island"):
            mw.sample(graph, *ends, **options)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: mw.sample(LEVEL, mw.Each([]), BASE), "at least one start"),
        (lambda: mw.sample(LEVEL, mw.Each([(0, 0), (10, 21)]), BASE), r"\(10, 21\)"),
        (lambda: mw.sample(LEVEL, mw.Each(np.ones_like(FREE)), BASE), r"start \(8, 20\) is a blocked cell"),
        (lambda: mw.sample(LEVEL, SQUAD, BASE), r"mw.Each\(cells\) to sample"),
        (lambda: mw.sample(mw.Graph([0, 1], [2, 2], [1, 1]), [0, 1], 2), r"mw.Each\(nodes\) to sample"),
        (lambda: mw.sample(LEVEL, (0, 0), BASE, through=mw.Each(SQUAD)), "Each is only for a start or a goal"),
        (lambda: mw.shortest(LEVEL, (0, 0), BASE, through=mw.AnyOf(SQUAD)), "AnyOf is only for a start or a goal"),
        (lambda: mw.sample(LEVEL, mw.Each(FREE[1:]), BASE), "shape"),
        (lambda: mw.sample(LEVEL, mw.Each(SQUAD), mw.Each(SQUAD[:2])), "7 and 2"),
        (lambda: mw.sample(LEVEL, BASE, mw.Each(SQUAD), method="softmax", heuristic=np.zeros(FREE.shape)), "one goal"),
        (lambda: mw.sample(LEVEL, mw.Each(SQUAD), BASE, method="logit").expected_heat(), "one trip"),
        (lambda: mw.Choice.among(mw.sample(LEVEL, mw.Each(SQUAD), BASE), mw.scores.cost), "several trips"),
        (lambda: mw.shortest(LEVEL, mw.Each(SQUAD), BASE), "Only sample takes Each"),
        (lambda: mw.Each((0, 0), (1, 1)), "list of places"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(mw.InputError, match=cause):
        call()


@pytest.mark.parametrize("others", ["near", "far"])
def test_a_trip_on_a_graph_is_as_varied_among_others_as_alone(others):
    graph, start, goal = triangulation(3000)
    from_start, to_goal = mw.distances(graph, start), mw.distances(graph, goal)
    like_far = np.flatnonzero(np.abs(to_goal / to_goal[start] - 0.85) < 0.1)
    chosen = np.argsort(from_start)[1:4] if others == "near" else like_far[np.argsort(-from_start[like_far])[:3]]
    alone = mw.sample(graph, start, goal, 2048, seed=1)
    among = mw.sample(graph, mw.Each([start, *chosen.tolist()]), goal, 4 * 2048, seed=1)[::4]
    assert among.stretch.mean() == pytest.approx(alone.stretch.mean(), abs=0.015)
    assert np.abs(among.heat() - alone.heat()).max() < 0.12
