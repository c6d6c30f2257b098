"""Areas as the ends of a trip, against SciPy with a super-source and against lists of every route."""

import math
from collections import Counter

import numpy as np
import pytest
import shapely
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import (
    all_routes,
    cells_along,
    check_routes,
    graphs,
    grids,
    key_of,
    nodes_of,
    places,
    super_source,
    triangulation,
)
from price_oracles import cases
from pytest import approx
from turn_oracles import direct_routes, graphs_with_turns

import manyways as mw
from manyways import scores

METHODS = "corridor", "logit", "softmax"


@st.composite
def area_trips(draw, spaces, *, apart=False):
    """A space, some starts and some goals, which may overlap unless they are `apart`."""
    space = draw(spaces)
    order = draw(st.permutations(places(space)))
    starts, goals = (draw(st.integers(1, 3)) for _ in range(2))
    assume(not apart or len(order) >= starts + goals)
    return space, order[:starts], order[-goals:]


def least(space, starts, goals):
    costs = super_source(space, starts)
    return min(costs[goal] for goal in goals)


def check_between(routes, starts, goals, **options):
    for route in routes:
        nodes = nodes_of(route)
        assert [node in starts for node in nodes] == [True] + [False] * (len(nodes) - 1)
        assert [node in goals for node in nodes] == [False] * (len(nodes) - 1) + [True]
        check_routes([route], nodes[0], nodes[-1], **options)


def listed(space, starts, goals):
    """The cost of every route between the areas, by its key."""
    return {
        key: cost
        for start in starts
        for goal in goals
        for key, cost in all_routes(space, start, goal).items()
        if not set(key[0][1:]) & set(starts) and not set(key[0][:-1]) & set(goals)
    }


def discs(size=60):
    rows, cols = np.indices((size, size))
    return [np.hypot(rows - size / 2, cols - centre * size) < size / 7 for centre in (0.18, 0.82)]


def cells(mask):
    return set(map(tuple, np.argwhere(mask).tolist()))


@given(area_trips(graphs() | grids()))
def test_every_function_keeps_to_the_edges_of_the_areas(every_search, trip):
    space, starts, goals = trip
    ends, optimum = (space, mw.AnyOf(starts), mw.AnyOf(goals)), least(*trip)
    if optimum == math.inf:
        for function in (mw.shortest, mw.sample, mw.alternatives, mw.corridor):
            with pytest.raises(mw.NoRouteError):
                function(*ends)
        return
    sets = [mw.sample(*ends, 20, method=method, seed=1, temperature=2) for method in METHODS]
    sets += [mw.alternatives(*ends, max_stretch=3), mw.k_shortest(*ends, 6)]
    sets += [mw.optimize(*ends, lambda route: -len(route.nodes), budget=30, max_stretch=3, seed=1).routes]
    for routes in sets:
        assert routes.shortest.cost == approx(optimum)
        check_between([routes.shortest, *routes], starts, goals)
        assert not optimum or routes.stretch == approx(routes.costs / optimum)
        used = Counter(item for route in routes for item in set(route.walk().items.tolist()))
        assert routes.heat().ravel() * len(routes) == approx([used[item] for item in range(space.costs.size)])
        assert len(routes.unique()) == len(set(map(key_of, routes)))


@given(area_trips(grids()))
def test_the_corridor_is_the_sum_of_two_surfaces(trip):
    grid, starts, goals = trip
    assume(0 < (optimum := least(*trip)) < math.inf)
    found = mw.corridor(grid, mw.AnyOf(starts), mw.AnyOf(goals))
    there, back = super_source(grid, starts), {cell: least(grid, [cell], goals) for cell in places(grid)}
    assert {cell: found[cell] for cell in there} == approx(
        {cell: (there[cell] + back[cell]) / optimum for cell in there}
    )


@given(area_trips(graphs(6) | grids(3), apart=True))
def test_k_shortest_lists_every_route(trip):
    assume(expected := listed(*trip))
    found = mw.k_shortest(trip[0], *map(mw.AnyOf, trip[1:]), 10_000)
    assert len(found) == len(expected)
    assert {key_of(route): route.cost for route in found} == approx(expected)


@given(area_trips(graphs_with_turns(), apart=True))
def test_banned_turns(trip):
    graph, starts, goals = trip
    tails, heads = (ends.tolist() for ends in graph.edge_ends)
    expected = {
        edges: cost
        for start in starts
        for goal in goals
        for edges, cost in direct_routes(graph, start, goal).items()
        if not any(heads[edge] in starts or tails[edge] in goals for edge in edges)
    }
    assume(expected)
    ends = graph, mw.AnyOf(starts), mw.AnyOf(goals)
    assert {tuple(route.edges.tolist()): route.cost for route in mw.k_shortest(*ends, 10_000)} == expected
    for method in METHODS:
        for route in mw.sample(*ends, 30, method=method, temperature=3, seed=2):
            assert expected[tuple(route.edges.tolist())] == route.cost


@pytest.mark.parametrize("kind", ["graph", "grid"])
@given(data=st.data())
def test_turn_costs(kind, data):
    case = data.draw(cases(kind))
    space, starts, goals = data.draw(area_trips(st.just(case.space), apart=True))
    assume((optimum := min(case.least(start, goal) for start in starts for goal in goals)) < math.inf)
    ends = space, mw.AnyOf(starts), mw.AnyOf(goals)
    sets = [mw.sample(*ends, 12, method=method, temperature=2, seed=1) for method in METHODS]
    sets += [mw.alternatives(*ends), mw.k_shortest(*ends, 5)]
    sets += [mw.optimize(*ends, lambda route: -route.cost, budget=24, max_stretch=2, seed=1).routes]
    for routes in sets:
        assert routes.shortest.cost == approx(optimum)
        for route in routes:
            nodes = nodes_of(route)
            assert [node for node in nodes if node in starts] == nodes[:1]
            assert [node for node in nodes if node in goals] == nodes[-1:]
            own = space.route(nodes) if kind == "grid" else None
            assert route.cost == approx(route.step_costs.sum() if own is None else own.cost)
    best = mw.optimize(case.plain, *ends[1:], case.formula)
    assert (best.score, best.proven) == (approx(optimum), True)
    assert mw.matrix(space, ends[1:2], ends[2:]).item() == approx(optimum)


@given(area_trips(graphs(6) | grids(3), apart=True), st.integers(0, 10_000))
def test_exact_scores_and_fronts(trip, seed):
    space, starts, goals = trip
    assume(listed(*trip))
    random, ends = np.random.default_rng(seed), (space, mw.AnyOf(starts), mw.AnyOf(goals))
    toll, risk = random.choice([0.0, 0, 1, 4], (2, *space.costs.shape))
    everything = mw.k_shortest(*ends, 10_000)
    limit = scores.limit(scores.total(toll), float(np.median(everything.scores(scores.total(toll)))))
    for score in (
        scores.total(toll),
        scores.cost + 3 * scores.peak(risk),
        scores.peak(risk),
        scores.cost + limit,
        scores.cost + 2 * scores.longest_run(risk > 0),
        scores.reliable(risk, 2),
    ):
        choice = mw.optimize(*ends, score)
        assert (choice.score, choice.proven) == (approx(everything.scores(score).min()), True)
        check_between(choice.routes, starts, goals)
    both = scores.total(risk), scores.total(toll)
    front = mw.pareto(*ends, *both)
    check_between(front, starts, goals)
    assert [(route.score, route.second_score) for route in front] == [
        tuple(score(route) for score in both) for route in everything.pareto(*both)
    ]


@given(area_trips(graphs() | grids()), st.data())
def test_waypoints(trip, data):
    space, starts, goals = trip
    stop = data.draw(st.sampled_from(places(space)))
    assume((optimum := least(space, starts, [stop]) + least(space, [stop], goals)) < math.inf)
    ends = space, mw.AnyOf(starts), mw.AnyOf(goals)
    sets = [mw.sample(*ends, 8, method=method, through=[stop], seed=1) for method in METHODS]
    sets += [mw.alternatives(*ends, through=[stop])]
    sets += [mw.optimize(*ends, lambda route: -route.cost, through=[stop], budget=20, seed=1).routes]
    for routes in sets:
        assert routes.shortest.cost == approx(optimum)
        for route in routes:
            nodes = nodes_of(route)
            assert nodes[0] in starts and stop in nodes and nodes[-1] in goals
            check_routes([route], nodes[0], nodes[-1], loop_free=False)
    score = scores.cost + scores.peak(np.ones(space.costs.shape))
    best = mw.optimize(*ends, score, through=[stop])
    assert best.proven and best.route.cost == approx(optimum)


@given(area_trips(graphs() | grids()), st.sampled_from(METHODS))
def test_each_on_the_other_end(trip, method):
    space, starts, goals = trip
    for ends, trips in (
        ((mw.Each(starts), mw.AnyOf(goals)), [([start], goals) for start in starts]),
        ((mw.AnyOf(starts), mw.Each(goals)), [(starts, [goal]) for goal in goals]),
    ):
        if max(least(space, *own) for own in trips) < math.inf:
            for route in mw.sample(space, *ends, 12, method=method, seed=1):
                check_between([route], *trips[route.trip])
                assert route.shortest.cost == approx(least(space, *trips[route.trip]))


@given(area_trips(graphs() | grids()))
def test_matrix(every_search, trip):
    space, *groups = trip
    groups.append(groups[0][:1])
    ends = [*map(mw.AnyOf, groups[:2]), groups[2][0]]
    expected = np.array([[least(space, one, other) for other in groups] for one in groups])
    assert mw.matrix(space, ends) == approx(expected)
    assert mw.matrix(space, ends, ends[1:2]) == approx(expected[:, 1:2])  # by trees from the goal


def test_a_matrix_of_lengths():
    grid, (west, east) = mw.Grid(np.full((60, 60), 3.0)), map(mw.AnyOf, discs())
    length = mw.shortest(grid, west, east).length
    assert mw.matrix(grid, [west, east], of="length") == approx(np.array([[0, length], [length, 0]]))


@given(area_trips(graphs(6, st.sampled_from([1.0, 2.0, 2.5])) | grids(3), apart=True))
def test_the_logit_law_spans_the_starts(trip):
    space, starts, goals = trip
    assume(0 < least(*trip) < math.inf and space.costs.min() > 0)
    routes = mw.sample(space, mw.AnyOf(starts), mw.AnyOf(goals), 300, method="logit", temperature=2, seed=1)
    to_go = {place: least(space, [place], goals) for place in places(space)}
    unit = 2 * routes.shortest.cost / len(routes.shortest.steps)
    weights = {
        key: math.exp((routes.shortest.cost - cost) / unit)
        for key, cost in listed(*trip).items()
        if np.all(np.diff([to_go[node] for node in key[0]]) < -1e-9)
    }
    assume(not getattr(space, "zones", None))
    total, heat = sum(weights.values()), np.zeros(space.costs.shape)
    for route in routes.unique():
        assert route.probability == approx(weights[key_of(route)] / total)
    for (nodes, edges), weight in weights.items():
        for item in cells_along(nodes) if edges[0] is None else edges:
            heat[item] += weight / total
    assert routes.expected_heat() == approx(heat.clip(max=1))  # with 16 moves, a cell may be crossed twice


@pytest.mark.parametrize("method", METHODS)
def test_draws_spread_over_both_edges(method):
    west, east = discs()
    ends = mw.Grid(np.ones((60, 60))), mw.AnyOf(west), mw.AnyOf(east)
    routes = mw.sample(*ends, 200, method=method, seed=1, threads=2)
    check_between(routes[:20], cells(west), cells(east))
    for side in zip(*(route.ends for route in routes), strict=True):
        assert len(set(side)) >= 5 and max(Counter(side).values()) < 80
    assert list(routes[:50]) == list(mw.sample(*ends, 50, method=method, seed=1, threads=1))


def test_a_thinned_corridor(monkeypatch):
    monkeypatch.setattr("manyways.sampling.corridor.corridor._MOST_VERTICES", 100)
    west, east = discs()
    grid = mw.Grid(np.random.default_rng(1).uniform(1, 2, (60, 60)))
    routes = mw.sample(grid, mw.AnyOf(west), mw.AnyOf(east), 100, seed=1)
    check_between(routes[::10], cells(west), cells(east))
    assert len({route.ends for route in routes}) > 20


def test_alternatives_take_other_ends():
    grid = mw.Grid(np.ones((30, 12)))
    banks = [mw.AnyOf(np.indices(grid.shape)[1] == col) for col in (0, 11)]
    routes = mw.alternatives(grid, *banks, 4, max_overlap=0)
    assert routes.costs.tolist() == [11] * 4
    assert len({route.ends[0] for route in routes}) == len({route.ends[1] for route in routes}) == 4


@pytest.mark.parametrize("kind", ["grid", "graph"])
def test_a_learned_score_moves_both_ends(kind):
    if kind == "grid":
        space = mw.Grid(np.ones((40, 30)))
        x, y = np.indices(space.shape)[::-1] / np.array([29, 39])[:, None, None]
    else:
        space = triangulation(900)[0]
        x, y = ((space.coords - space.coords.min(axis=0)) / np.ptp(space.coords, axis=0)).T
    west, east = x < 0.15, x > 0.85

    def far_from_the_middle(route):
        return route.cost * (1 + 5 * np.abs(y.flat[route.indices] - 0.7).mean())

    ends = space, mw.AnyOf(west), mw.AnyOf(east)
    choice = mw.optimize(*ends, far_from_the_middle, seed=1, budget=300)
    assert y.flat[choice.route.indices[[0, -1]]] == approx(0.7, abs=0.1)
    assert len(set(choice.routes)) == len(choice.routes) == 300
    for route in choice.routes:
        assert west.flat[route.indices].sum() == east.flat[route.indices].sum() == 1
    assert len(mw.optimize(*ends, far_from_the_middle, budget=5, resume=choice).routes) == 305
    front = mw.pareto(*ends, scores.cost, far_from_the_middle, seed=1, budget=100)
    assert front[0].cost == approx(choice.routes.shortest.cost) and front[-1].second_score < choice.scores[0]
    with pytest.raises(mw.InputError, match="same places"):
        mw.optimize(space, mw.AnyOf(west & (x > 0.02)), ends[2], far_from_the_middle, resume=choice)


def test_areas_that_touch_or_overlap():
    grid, cols = mw.Grid(np.ones((8, 8)), moves=4), np.indices((8, 8))[1]
    touching = mw.sample(grid, mw.AnyOf(cols < 4), mw.AnyOf(cols >= 4), seed=1)
    assert set(touching.costs) == {1} and len(touching.unique()) > 3
    overlapping = mw.sample(grid, mw.AnyOf(cols <= 4), mw.AnyOf(cols >= 4), 3, seed=1)
    assert [route.nodes.tolist() for route in overlapping] == [[[0, 4]]] * 3


def test_routes_that_differ_in_their_last_cell_alone():
    grid = mw.Grid(np.ones((3, 2)), attrs={"toll": [[0, 5], [0, 5], [0, 1]]})
    ends = grid, (1, 0), mw.AnyOf([(0, 1), (1, 1), (2, 1)])
    routes = mw.k_shortest(*ends, 3)
    assert len(routes.unique()) == 3 and routes.heat()[:, 1] == approx(1 / 3)
    assert mw.overlap(routes[1], routes[2], radius=0) < 1
    assert mw.optimize(*ends, scores.cost + scores.total("toll")).route.ends[1] == (2, 1)
    assert mw.Choice.among(list(routes), scores.total("toll")).route.ends[1] == (2, 1)


def test_each_route_knows_how_far_its_own_ends_were_snapped():
    grid = mw.Grid(np.ones((9, 9)))
    routes = mw.sample(grid, mw.AnyOf([mw.XY(0, 3.1), mw.XY(0, 5.3)]), (4, 8), seed=1)
    assert {(route.ends[0], round(route.snap_distances[0], 6)) for route in routes} == {((3, 0), 0.1), ((5, 0), 0.3)}


@pytest.mark.parametrize("options", [{}, {"method": "shortest"}, {"method": "alternatives"}, {"score": scores.cost}])
@pytest.mark.parametrize("kind", ["grid", "graph"])
def test_batch(tmp_path, kind, options):
    space = mw.Grid(np.random.default_rng(0).uniform(1, 3, (12, 12))) if kind == "grid" else triangulation(144)[0]
    all_places = places(space) if kind == "grid" else np.argsort(space.coords[:, 0]).tolist()
    west, east, middle = all_places[:20], all_places[-20:], all_places[70]
    nowhere = mw.AnyOf(np.zeros(space.shape, bool))

    def pairs(west):
        return [
            (mw.AnyOf(west), mw.AnyOf(east), 2),
            (middle, mw.AnyOf(east), 1),
            (nowhere, middle, 1),
            (middle, east[0], 1),
        ]

    study = mw.batch(space, pairs(west), tmp_path, seed=1, chunk_size=3, **options)
    rows = mw.Study.open(tmp_path).pairs()
    expected = [least(space, west, east), least(space, [middle], east), math.nan, least(space, [middle], east[:1])]
    assert rows.shortest_cost.tolist() == approx(expected, nan_ok=True)
    assert rows.start[0] == "any of 20 places" and "at least one start" in rows.problem[2]
    flows, demand = np.zeros(space.costs.shape), [2, 1, 1, 1]
    for row in study.routes().itertuples():
        route = space.route(np.stack(row.cells)) if kind == "grid" else None
        for item in map(tuple, row.cells) if kind == "grid" else row.edges:
            flows[item] += row.share * demand[row.pair]
        if route is not None and row.pair == 0:
            check_between([route], west, east)
            assert route.cost == approx(row.cost)
    assert study.flows == approx(flows)
    assert mw.batch(space, pairs(west), tmp_path, **options).flows == approx(flows)
    with pytest.raises(mw.InputError, match="different job"):
        mw.batch(space, pairs(all_places[1:21]), tmp_path, **options)


def test_what_takes_no_area(tmp_path):
    graph, area = triangulation(30)[0], mw.AnyOf([1, 2])
    with pytest.raises(mw.InputError, match="'simulation' takes no AnyOf"):
        mw.batch(graph, [(area, 5)], tmp_path, method="simulation")
    with pytest.raises(mw.InputError, match="loops takes no AnyOf"):
        mw.loops(graph, area, 1)


def test_areas_and_points_on_streets(data):
    city = mw.read(data / "osm" / "Helsinki.osm.pbf")
    district, door = shapely.Point(24.939, 60.166).buffer(0.002), mw.LatLon(60.175, 24.95)
    ends, nodes = (city, mw.AnyOf(district), door), np.flatnonzero(shapely.intersects_xy(district, *city.coords.T))
    optimum = mw.matrix(city, [city.place_at(node) for node in nodes], [door]).min()
    assert mw.matrix(city, ends[1:2], [door]).item() == approx(optimum)
    sets = [mw.sample(*ends, method=method, seed=1) for method in METHODS] + [mw.k_shortest(*ends, 30)]
    sets += [mw.optimize(*ends, scores.cost + 30 * scores.turns + (lambda route: len(route.nodes)), seed=1).routes]
    for routes in sets:
        assert routes.shortest.cost == approx(optimum)
        assert all(np.flatnonzero(np.isin(route.indices, nodes)).tolist() == [0] for route in routes)


def estimates(space, start, goal):
    return {step.node: step.h for step in mw.sample(space, start, goal, method="softmax", seed=1, trace=True)[0].trace}


@pytest.mark.parametrize("kind", ["4", "8", "16", "slopes", "degrees", "turns", "graph", "globe"])
def test_the_heuristic_is_that_of_the_nearest_goal(kind):
    random, start, goals = np.random.default_rng(0), (0, 0), [(5, 1), (1, 6), (4, 5)]
    costs = random.uniform(2, 3, (6, 7))
    if kind in ("graph", "globe"):
        tails, heads = np.indices((20, 20)).reshape(2, -1)
        xy, crs = random.uniform(0, 60, (20, 2)), 4326 if kind == "globe" else None
        space = mw.Graph(tails, heads, 1.0 + np.abs(tails - heads) ** 2, coords=xy, crs=crs)
        start, goals = 0, [12, 15, 19]
    elif kind == "slopes":
        space = mw.Grid.from_elevation(costs, cell_size=(10, 20))
    elif kind == "degrees":
        space = mw.Grid(costs, transform=(2, 0, 0, 0, -2, 70), crs=4326)
    elif kind == "turns":
        space = mw.Grid(costs).with_costs(scores.cost + scores.turns)
    else:
        space = mw.Grid(costs, moves=int(kind), cell_size=(1, 2))
    area = mw.AnyOf(goals)
    traced = mw.shortest(space, start, area, trace=True)
    assert traced.cost == approx(mw.shortest(space, start, area).cost)
    for found in (estimates(space, start, area), {step.node: step.h for step in traced.trace}):
        assert found[start] > 0
        for place, h in found.items():
            assert h == approx(min(mw.shortest(space, place, goal, trace=True).trace[0].h for goal in goals))
    assert mw.sample(space, start, area, 1, method="softmax", temperature=0)[0] == mw.shortest(space, start, area)
