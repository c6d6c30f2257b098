"""A space with a formula for its costs is a space like any other."""

import math
import pickle
import re
from collections import Counter
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import cells_along, nodes_of
from price_oracles import Case, cases, random_graph
from pytest import approx

import manyways as mw
from manyways.core.paths import Paths
from manyways.sampling.sample import SAMPLERS
from manyways.scores import climb, cost, left_turns, peak, right_turns, total, turns, u_turns

on_both = pytest.mark.parametrize("kind", ["graph", "grid"])
fewer = settings(max_examples=25)


def joined_case(data, kind, **options):
    case = data.draw(cases(kind, **options))
    assume(case.least(case.start, case.goal) < math.inf)
    return case


def use_of(case, route):
    used = np.zeros(case.space.costs.size)
    used[route.edges if case.is_graph else list(map(case.space.index, cells_along(nodes_of(route))))] = 1
    return used.reshape(case.space.costs.shape)


@on_both
@fewer
@given(st.data())
def test_every_least_cost_is_the_oracles(every_search, kind, data):
    case = data.draw(cases(kind))
    space, places = pickle.loads(pickle.dumps(case.space)), case.places
    least = np.array([[case.least(start, goal) for goal in places] for start in places])
    indices = [space.index(place) for place in places]
    assert mw.matrix(space, places, threads=1) == approx(least)
    assert mw.matrix(space, places, places[:1], threads=1) == approx(least[:, :1])
    assert mw.distances(space, places[0]).flat[indices] == approx(least[0])
    assert mw.distances(space, places[0], reverse=True).flat[indices] == approx(least[:, 0])
    assert mw.distances(space, mw.AnyOf(places[:2])).flat[indices] == approx(least[:2].min(axis=0))
    for reverse in (False, True):
        steps = [mw.distances(one, places[0], method="bfs", reverse=reverse) for one in (space, case.plain)]
        assert np.array_equal(*steps)
    for goal, expected in zip(places, least[0], strict=True):
        for method in ("auto", "astar", "dijkstra", "bfs"):
            if expected == math.inf:
                with pytest.raises(mw.NoRouteError):
                    mw.shortest(space, places[0], goal, method=method)
                continue
            route = mw.shortest(space, places[0], goal, method=method)
            case.check([route], places[0], goal)
            assert route.shortest.cost == approx(expected)
    if (nearest := least[:2, -2:].min()) < math.inf:
        assert mw.shortest(space, mw.AnyOf(places[:2]), mw.AnyOf(places[-2:])).cost == approx(nearest)


@on_both
@given(st.data())
def test_a_route_costs_what_it_would_have_scored(kind, data):
    case = joined_case(data, kind)
    for route in mw.sample(case.plain, case.start, case.goal, 9, method="softmax", seed=1):
        if case.is_graph and not case.plain.directed and len(route.edges) == 1:
            continue  # one edge does not say which way
        same = case.space.route(edges=route.edges) if case.is_graph else case.space.route(route.nodes)
        assert same == route
        assert same.cost == approx(case.formula(route))


@on_both
@given(st.data())
def test_the_corridor_is_the_oracles(kind, data):
    case = joined_case(data, kind)
    least, found = case.least(case.start, case.goal), mw.corridor(case.space, case.start, case.goal)
    assume(least)
    for item in range(len(found)) if case.is_graph else case.places[1:]:
        assert found[item] * least == approx(case.least(case.start, case.goal, by_way_of=item))


@on_both
@given(st.data())
def test_turns_at_waypoints_are_charged(kind, data):
    case = data.draw(cases(kind))
    through = data.draw(st.lists(st.sampled_from(case.places), min_size=1, max_size=2))
    stops, trip = (case.start, *through, case.goal), (case.space, case.start, case.goal)
    if (least := case.least(*stops)) == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.shortest(*trip, through=through)
        return
    for method in ("auto", "astar"):
        route = mw.shortest(*trip, through=through, method=method)
        case.check([route], *stops)
        assert route.cost == approx(least)
    for space in (case.space, case.plain):  # the same moves, in a copy of the map
        moves = case.space.network.moves_of(Paths.single(route.steps, route.cost), route.goal_index)
        same = space.network.followed(
            space.index(case.start), np.array([0, len(moves)]), moves, [*map(space.index, through)]
        )
        same = mw.Route(space, same.steps, route.goal_index, same.costs.item())
        assert (same.cost if space is case.space else case.formula(same)) == approx(least)
    for method in SAMPLERS:
        case.check(mw.sample(*trip, 8, through=through, method=method, temperature=3, max_stretch=4, seed=1), *stops)
    routes = mw.alternatives(*trip, 4, through=through, max_stretch=3)
    case.check(routes, *stops)
    assert routes[0] == mw.shortest(*trip, through=through)
    assert routes.stretch.max() <= 3


@on_both
@pytest.mark.parametrize("method", SAMPLERS)
@fewer
@given(st.data())
def test_samplers_obey_it(kind, method, data):
    case = joined_case(data, kind)
    trip = case.space, case.start, case.goal
    routes = mw.sample(*trip, 400, method=method, temperature=3, max_stretch=None if method == "logit" else 4, seed=1)
    case.check(routes.unique(), *trip[1:])
    assert len(routes.unique()) == len(set(routes))
    assert routes.heat() == approx(np.mean([use_of(case, route) for route in routes], axis=0))
    assert mw.sample(*trip, 1, method=method, temperature=0).costs == approx([case.least(*trip[1:])])
    if method == "logit":
        unseen = 1 - sum(route.probability for route in routes.unique())
        seen = sum(route.probability * use_of(case, route) for route in routes.unique())
        assert -1e-9 < unseen < 0.6
        assert np.all(routes.expected_heat() >= seen - 1e-9)
        assert getattr(case.space, "moves", 0) == 16 or np.all(routes.expected_heat() <= seen + unseen + 1e-9)


@on_both
@given(st.data())
def test_k_shortest_misses_none(kind, data):
    case = joined_case(data, kind, most_cells=6)
    routes = mw.k_shortest(case.space, case.start, case.goal, 8)
    case.check(routes, case.start, case.goal)
    found = {case.named(route)[1] for route in routes}
    assert len(found) == len(routes)
    assert routes.costs.tolist() == sorted(routes.costs)
    assert set(case.direct_routes(math.inf if routes.shortfall else routes.costs[-1] - 1e-6, 6)) <= found


@on_both
@fewer
@given(st.data())
def test_alternatives_and_a_black_box_obey_it(kind, data):
    case = joined_case(data, kind)
    trip = case.space, case.start, case.goal
    case.check(mw.alternatives(*trip, 4, max_stretch=3), *trip[1:])
    choice = mw.optimize(*trip, lambda route: -route["toll"].sum(), budget=30, max_stretch=3, seed=1)
    case.check(choice.routes, *trip[1:])


@on_both
@settings(max_examples=10)
@given(st.data())
def test_a_batch_obeys_it(every_search, kind, data):
    case = joined_case(data, kind)
    with TemporaryDirectory() as folder:
        study = mw.batch(case.space, [(case.start, case.goal, 6)], folder + "/study", n=5, temperature=3, seed=1)
        flows = np.zeros(case.space.costs.shape)
        for row in study.routes().itertuples():
            items = row.edges.tolist() if case.is_graph else [tuple(cell) for cell in row.cells]
            if getattr(case.space, "moves", 0) != 16:  # or crossed cells are among them
                assert row.cost == approx(case.price(case.start, items if case.is_graph else items[1:]))
            for item in items:
                flows[item] += 6 * row.share
        assert study.flows == approx(flows)


@on_both
@given(st.data())
def test_closing_and_pricing_go_in_either_order(kind, data):
    case = data.draw(cases(kind))
    closed = {"edges": [0, 2]} if case.is_graph else {"cells": case.places[1:2]}
    one, other = case.space.without(**closed), case.plain.without(**closed).with_costs(case.formula)
    expected, oracle = mw.distances(other, case.start), Case(case.plain.without(**closed), case.table, case.weights)
    assert [expected[place] for place in oracle.places] == approx([oracle.least(case.start, p) for p in oracle.places])
    assert mw.distances(one, case.start) == approx(expected)
    assert mw.distances(one.with_costs(2 * cost), case.start) == approx(2 * expected)
    more = case.plain.without(**closed).with_costs(case.formula + turns + total("toll"))
    assert mw.distances(one.with_costs(cost + turns + total("toll")), case.start) == approx(
        mw.distances(more, case.start)
    )


def crossroads(**options):
    """Edge 0 arrives from the south. 1 leaves to the west, 2 to the north, 3 to the east, and 4 goes back."""
    places = {"s": (0, -1), "x": (0, 0), "w": (-1, 0), "n": (0, 1), "e": (1, 0)}
    attrs = {"toll": [0, 1, 2, 3, 4]}
    return mw.Graph(list("sxxxx"), list("xwnes"), [1] * 5, coords=places, attrs=attrs, **options)


SIDES = 10 * left_turns + 100 * right_turns + 1000 * u_turns


def test_left_is_left_on_a_graph():
    assert [crossroads().with_costs(SIDES).route(edges=[0, edge]).cost for edge in (1, 2, 3, 4)] == [10, 0, 100, 1000]


@pytest.mark.parametrize(
    ("options", "price"),
    [
        ({}, 10),
        ({"transform": (30, 0, 0, 0, -30, 0)}, 10),
        ({"transform": (0.1, 0, 170, 0, -0.1, -40), "crs": 4326}, 10),
        ({"transform": (30, 0, 0, 0, 30, 0)}, 100),  # the first row is the southernmost
    ],
)
def test_left_is_left_on_a_grid(options, price):
    grid, up_then_left = mw.Grid(np.ones((3, 3)), **options), [(2, 1), (1, 1), (1, 0)]
    assert grid.with_costs(SIDES).route(up_then_left).cost == SIDES(grid.route(up_then_left)) == price


@pytest.mark.parametrize(("goal", "price"), [("w", 17), ("n", 2), ("e", 103)])
def test_a_turn_at_a_waypoint_in_a_zone_is_charged(goal, price):
    formula, table = cost + SIDES, {(0, 1): 5, (0, 3): 1}
    space = crossroads(zones=["x"], turn_costs=table).with_costs(formula)
    routes = [mw.shortest(space, "s", goal, through=["x"]), *mw.sample(space, "s", goal, 1, through=["x"])]
    assert [route.cost for route in routes] == [price] * 2
    assert formula(mw.shortest(crossroads(zones=["x"], turn_costs=table), "s", goal, through=["x"])) == price
    with pytest.raises(mw.NoRouteError, match="zone"):
        mw.shortest(space, "s", goal)


@pytest.mark.parametrize("rule", [{"banned_turns": [(0, 1)]}, {"turn_costs": {(0, 1): math.inf}}])
def test_a_ban_at_a_waypoint_in_a_zone_is_obeyed(rule):
    space = crossroads(zones=["x"], **rule)
    assert mw.shortest(space, "s", "e", through=["x"]).edges.tolist() == [0, 3]
    with pytest.raises(mw.NoRouteError, match="banned turn"):
        mw.shortest(space, "s", "w", through=["x"])


@pytest.mark.parametrize("method", ["auto", "astar"])
def test_a_free_loop_never_wins_a_tie(method):
    for seed in range(100):
        case = Case(*random_graph(np.random.default_rng(seed)), Counter(left=1))
        for goal in np.flatnonzero(mw.distances(case.space, 0) < math.inf).tolist():
            case.check([mw.shortest(case.space, 0, goal, method=method)], 0, goal)


def test_going_back_to_a_start_with_a_toll_is_needless():
    grid = mw.Grid(np.ones((2, 2)), moves=4).with_costs(cost + total(np.array([[30, 0], [1, 0]])))
    assert mw.k_shortest(grid, (0, 0), (1, 1), 8).costs.tolist() == [32, 33]


def test_three_rights_make_a_left():
    grid = mw.Grid(np.array([[0, 0, 1, 1], [1, 1, 1, 1], [0, 0, 1, 0]], bool), moves=4)
    route = mw.shortest(grid.with_costs(cost + 9 * (left_turns + u_turns)), (2, 2), (1, 0))
    assert route.nodes.tolist() == [[2, 2], [1, 2], [0, 2], [0, 3], [1, 3], [1, 2], [1, 1], [1, 0]]


@pytest.mark.parametrize(
    "plain", [crossroads(), mw.Grid(np.ones((2, 2)), attrs={"toll": [[0, 1], [2, 3]]})], ids=["graph", "grid"]
)
def test_a_fingerprint_tells_formulas_apart(plain):
    extras = turns, 2 * turns, left_turns, right_turns, u_turns, total("toll"), climb("toll"), 2 * climb("toll")
    spaces = [plain, *(plain.with_costs(cost + extra) for extra in extras)]
    prints = [space.fingerprint(scored=False) for space in spaces]
    assert len(set(prints)) == len(spaces)
    assert [pickle.loads(pickle.dumps(space)).fingerprint(scored=False) for space in spaces] == prints


@on_both
def test_a_batch_is_resumed_under_its_own_formula_alone(tmp_path, kind):
    plain, *ends = (crossroads(), "s", "w") if kind == "graph" else (mw.Grid(np.ones((3, 3))), (0, 0), (1, 2))

    def run(space):
        return mw.batch(space, [(*ends, 1)], tmp_path / "study", n=3, seed=1).flows.tolist()

    assert run(plain.with_costs(cost + turns)) == run(plain.with_costs(cost + turns))
    for other in (plain, plain.with_costs(cost + 2 * turns), plain.with_costs(cost + left_turns)):
        with pytest.raises(mw.InputError, match="map"):
            run(other)


def test_a_table_replaces_the_one_before():
    first = crossroads(turn_costs={(0, 1): 5, (0, 2): math.inf}, banned_turns=[(0, 3)])
    second = first.with_turn_costs([(0, 1, 7)])
    assert mw.matrix(first, ["s"], list("wne")).tolist() == [[7, math.inf, math.inf]]
    assert mw.matrix(second, ["s"], list("wne")).tolist() == [[9, 2, math.inf]]
    assert second.fingerprint(scored=False) != first.with_turn_costs([(0, 1, 8)]).fingerprint(scored=False)
    assert mw.shortest(second.with_costs(np.zeros(5)), "s", "w").cost == 7


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({(0, 9): 1}, "edge ids from 0 to 4"),
        ({(1, 2): 1}, "must begin where"),
        ({(0, 1): -1}, "cost from 0"),
        ({(0, 1): math.nan}, "cost from 0"),
        ([(0, 1, 1), (0, 1, 2)], "another cost"),
        ([(0, 1)], "rows of"),
        ({0: 1}, "rows of"),
        ({(390000001, 390000002): 1}, r"edge 390000001 to edge 390000002.*\(from, via, to\)"),
        ({("s", "x"): 1}, r"\(from, via, to\)"),
        ({("s", "x", "q"): 1}, "'q' is not a node"),
        ({("s", "w", "x"): 1}, "no edge leads from 's' to 'w'"),
        ("turns.csv", "reads no file"),
        (5, "cannot take 5"),
    ],
)
def test_a_bad_table_is_refused(table, message):
    with pytest.raises(mw.InputError, match=message):
        crossroads(turn_costs=table)


@pytest.mark.parametrize("formula", [cost - turns, cost + 1, cost * turns, peak("toll"), len, total(-np.ones(5))])
def test_what_no_search_can_add_up_is_refused(formula):
    with pytest.raises(mw.InputError, match=r"optimize|negative"):
        crossroads().with_costs(formula)


@pytest.mark.parametrize(
    ("suffix", "heat"), [("gpx", False), *product(["csv", "geojson", "png", "html"], [False, True])]
)
@on_both
def test_files_and_pictures_are_those_of_the_plain_space(tmp_path, kind, suffix, heat):
    grid = mw.Grid([[1, 1, math.inf], [math.inf, 1, 1]], transform=(0.1, 0, 10, 0, -0.1, 50), crs=4326)
    plain, *ends = (crossroads(geographic=True), "s", "w") if kind == "graph" else (grid, (0, 0), (1, 2))
    for name, space in (("plain", plain), ("priced", plain.with_costs(cost + u_turns))):
        (tmp_path / name).mkdir()
        mw.save(mw.sample(space, *ends, 2, seed=1), tmp_path / name / f"routes.{suffix}", heat=heat)
    bokeh_ids = re.compile(rb"\bp\d{4,}\b|\b\w{8}(-\w{4}){3}-\w{12}\b")
    one, other = (bokeh_ids.sub(b"", path.read_bytes()) for path in tmp_path.glob("*/*"))
    assert one == other


@on_both
@fewer
@given(data=st.data())
def test_a_spaces_own_array_changes_nothing(kind, data):
    case = data.draw(cases(kind))
    again = case.space.with_costs(case.space.costs.copy())
    assert np.array_equal(mw.distances(again, case.start), mw.distances(case.space, case.start))


def test_an_array_keeps_turn_costs_and_a_name_drops_them_on_a_graph():
    space = crossroads(turn_costs={(0, 1): 5, (0, 2): math.inf}).with_costs(cost + SIDES)
    toll = space.attrs["toll"]
    west, east = toll[0] + toll[1], toll[0] + toll[3]
    assert mw.matrix(space.with_costs(toll), ["s"], list("wne")).tolist() == [[west + 15, math.inf, east + 100]]
    for whole in ("toll", total("toll")):
        assert mw.matrix(space.with_costs(whole), ["s"], list("wne")).tolist() == [[west, math.inf, east]]
        assert space.with_costs(whole).turn_costs == {(0, 2): math.inf}
    assert space.with_costs(2 * cost).turn_costs == {(0, 1): 10, (0, 2): math.inf}
    assert mw.shortest(space.with_turn_costs({(0, 1): 1}), "s", "w").cost == 2 + 10 + 1


def test_an_array_keeps_turn_costs_and_a_name_drops_them_on_a_grid():
    plain = mw.Grid(np.ones((2, 2)), moves=4, nodata=0, attrs={"mud": np.full((2, 2), 3)})
    space = plain.with_costs(cost + 10 * turns)
    copies = space.with_costs(space.attrs["mud"]), space.with_costs("mud"), space.with_costs(cost + 10 * turns)
    assert [mw.shortest(copy, (0, 0), (1, 1)).cost for copy in copies] == [16, 6, 22]
    free = plain.with_costs(turns)  # its cells cost 0, which was nodata
    assert mw.shortest(free.with_costs(free.costs), (0, 0), (1, 1)).cost == 1


def test_an_array_cannot_open_what_a_formula_did_not_read():
    space = mw.Grid([[1, math.inf]]).with_costs(cost + climb([[0, 5]]))
    with pytest.raises(mw.InputError, match=r"opens cell \(0, 1\)"):
        space.with_costs([[1, 1]])


def test_a_table_by_nodes_covers_parallel_edges():
    graph = mw.Graph(list("aabbb"), list("bbccd"), [1, 2, 1, 2, 1])
    expected = {(0, 2): 5, (0, 3): 5, (1, 2): 5, (1, 3): 5, (0, 4): math.inf}
    for table in ({("a", "b", "c"): 5, (0, 4): math.inf}, [("a", "b", "c", 5), (0, 4, math.inf)], expected):
        space = graph.with_turn_costs(table)
        assert space.turn_costs == expected
        assert mw.matrix(space, ["a"], ["c", "d"]).tolist() == [[7, 3]]
    assert graph.turn_costs == {}
    numbered = mw.Graph([7, 8], [8, 390000001], [1, 1], turn_costs=np.array([[7, 8, 390000001, 0.5]]))
    assert numbered.turn_costs == {(0, 1): 0.5}


@pytest.mark.parametrize(("name", "least"), [("length", 4), ("busy_length", 4), ("time", 2.5), ("toll", 2)])
def test_a_named_cost_brings_its_own_turn_costs(name, least):
    tables = {"turn_times": {(0, 1): 0.5}, "turn_lengths": {(0, 1): 5}}
    graph = mw.Graph(list("aba"), list("bcc"), [1, 1, 1], attrs={name: [1, 1, 4]}, **tables)
    assert mw.shortest(graph.with_costs(name), "a", "c").cost == least
