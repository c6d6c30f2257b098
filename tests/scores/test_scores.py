"""Ready scores against slow versions, their arithmetic and their text, and choosing among given routes."""

import math
import pickle
from itertools import groupby, pairwise

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import cells_along, cells_of_step, graphs, grids, nodes_of, slope_factor, triangulation, trips

import manyways as mw
from manyways import scores
from manyways.results.dominance import undominated
from manyways.scores import arrival, climb, cost, limit, longest_run, miss, parse, peak, reliable, total, turns

INF = math.inf
# From 0 to 3: by 1, by 2, or straight.
FORK = mw.Graph(
    [0, 1, 0, 2, 0],
    [1, 3, 2, 3, 3],
    [1, 1, 1, 2, 4],
    coords=[(0, 0), (1, 1), (1, -1), (2, 0)],
    attrs={"toll": [5, 1, 2, 0, 0], "kind": ["mud", "mud", "tar", "mud", "sand"], "rush:hour": [9, 9, 1, 2, 4]},
)
THREE = mw.k_shortest(FORK, 0, 3, 3)


@st.composite
def route_sets(draw, spaces=None):
    """Some routes of a trip, which may have no steps, and a generator to make attributes with."""
    space, start, goal = draw(trips(spaces))
    assume(mw.distances(space, start).flat[space.index(goal)] < INF)
    return mw.k_shortest(space, start, goal, 12), np.random.default_rng(draw(st.integers(0, 99)))


def along(route, values, *, crossed=True):
    items = route.edges if route.edges is not None else (cells_along if crossed else list)(nodes_of(route))
    return [values[item].item() for item in items]


def steps_of(route, costs):
    """What each step would cost under these costs."""
    if route.edges is not None:
        return along(route, costs)
    found = []
    for step in pairwise(nodes_of(route)):
        length = math.hypot(*(np.subtract(*step) * route.space.cell_size))
        mean = np.mean([costs[cell] for cell in cells_of_step(*step)])
        found.append(length * mean * slope_factor(route.space, *step, length))
    return found


def agree(routes, score, slow):
    expected = [slow(route) for route in routes]
    assert routes.scores(score).tolist() == pytest.approx(expected)
    assert score(routes[-1]) == pytest.approx(expected[-1])


@given(route_sets())
def test_sums_peaks_and_limits(drawn):
    routes, random = drawn
    values = random.integers(-4, 5, routes.space.costs.shape)
    agree(routes, cost, lambda route: sum(steps_of(route, route.space.costs)))
    agree(routes, total(values), lambda route: sum(along(route, values)))
    agree(routes, peak(values), lambda route: max(along(route, values), default=0))
    agree(routes, peak("cost"), lambda route: max(along(route, route.space.costs), default=0))
    agree(
        routes,
        climb(values),
        lambda route: sum(max(b - a, 0) for a, b in pairwise(along(route, values, crossed=False))),
    )
    agree(routes, reliable(values, 1.5), lambda route: route.cost + 1.5 * math.hypot(*along(route, values)))
    agree(routes, miss(3), lambda route: abs(route.cost - 3))
    agree(routes, miss(-1, total(values)), lambda route: abs(sum(along(route, values)) + 1))
    agree(routes, limit(total(values), 3, at_least=-1), lambda r: 0 if -1 <= sum(along(r, values)) <= 3 else INF)


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ({}, bool),
        ({"equals": 0}, lambda value: value == 0),
        ({"equals": [1, 3]}, lambda value: value in (1, 3)),
        ({"above": 1}, lambda value: value > 1),
        ({"below": 2}, lambda value: value < 2),
        ({"above": 0, "below": 3}, lambda value: 0 < value < 3),
    ],
)
@settings(max_examples=25)
@given(route_sets())
def test_longest_run(condition, holds, drawn):
    routes, random = drawn
    values, lengths = (
        random.choice([0, 1, 2, 3, INF], routes.space.costs.shape),
        random.random(routes.space.costs.shape),
    )

    def longest(route, amounts):
        runs = groupby(zip(along(route, values), amounts, strict=True), lambda pair: holds(pair[0]))
        return max((sum(amount for _, amount in run) for held, run in runs if held), default=0)

    def shares(route):
        steps = steps_of(route, route.space.costs)
        if route.edges is not None:
            return steps
        by_cell = [0]
        for step, ends in zip(steps, pairwise(nodes_of(route)), strict=True):
            count = len(cells_of_step(*ends))
            by_cell += [by_cell.pop() + step / count, *[step / count] * (count - 1)]
        return by_cell

    agree(routes, longest_run(values, **condition), lambda route: longest(route, shares(route)))
    agree(routes, longest_run(values, length=lengths, **condition), lambda route: longest(route, along(route, lengths)))


@given(route_sets(), st.sampled_from([None, 12]), st.sampled_from([-3, 0, 4.5, 30]))
def test_arrival(drawn, period, depart):
    routes, random = drawn
    times, costs = (
        [1, 4, 9],
        5 * random.random((3, *routes.space.costs.shape)) / np.max(getattr(routes.space, "cell_size", 1)),
    )

    def slow(route):
        now = depart
        for durations in zip(*(steps_of(route, at_time) for at_time in costs), strict=True):
            now += np.interp(now, times, durations, period=period)
        return now

    agree(routes, arrival(costs, times, depart=depart, period=period), slow)


@pytest.mark.parametrize("period", [None, 100])
@pytest.mark.parametrize(("depart", "expected"), [(0, 2), (9, 11), (9.5, INF), (15, INF), (25, INF), (29, 31)])
def test_a_road_that_closes_for_a_while(depart, expected, period):
    road = mw.shortest(mw.Graph([0, 1, 2], [1, 2, 3], [1, 1, 0], attrs={"shut": [1, INF, 0]}), 0, 3)
    assert arrival(["cost", "cost", "shut", "cost"], [0, 10, 20, 30], depart=depart, period=period)(road) == expected


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_scales(scale):
    route = mw.shortest(mw.Graph([0, 1], [1, 2], [3 * scale, 4 * scale]), 0, 2)
    assert reliable("cost", 1)(route) / scale == pytest.approx(12)
    assert arrival(["cost"], [0])(route) / scale == pytest.approx(7)


def slow_turns(route, degrees):
    space, nodes, on_graph = route.space, nodes_of(route), route.edges is not None
    ends = [set(pair) for pair in zip(*space.edge_ends, strict=True)] if on_graph else []

    def is_junction(node):
        return not on_graph or len({other for pair in ends if node in pair for other in pair} - {node}) >= 3

    count, heading, passed = 0, None, []
    for node, ((x, y), (to_x, to_y)) in zip(nodes, pairwise(route.xy.tolist()), strict=False):
        passed.append(node)
        if (x, y) != (to_x, to_y):
            shrink = math.cos(math.radians((y + to_y) / 2)) if on_graph and space.geographic else 1
            onward = math.degrees(math.atan2(to_y - y, (to_x - x) * shrink))
            if heading is not None and abs((onward - heading + 180) % 360 - 180) > degrees + 1e-6:
                count += any(map(is_junction, passed))
            heading, passed = onward, []
    return count


@st.composite
def crowded_graphs(draw):
    """Far north, and with many nodes on one spot."""
    graph = draw(graphs(costs=st.just(1.0)))
    spot = st.tuples(st.integers(0, 2), st.integers(70, 71))
    coords = [draw(spot) for _ in graph.nodes]
    options = {"nodes": graph.nodes, "coords": coords, "geographic": draw(st.booleans())}
    return mw.Graph(*graph.edge_ends, graph.costs, directed=False, **options)


@settings(max_examples=150)
@given(route_sets(grids() | graphs().filter(lambda graph: graph.coords is not None) | crowded_graphs()))
def test_turns(drawn):
    routes, _ = drawn
    agree(routes, turns, lambda route: slow_turns(route, 30))
    for degrees in (0, 45, 90):
        agree(routes, scores.turns_over(degrees), lambda route, degrees=degrees: slow_turns(route, degrees))


def street(points, junction=1, **options):
    """A two-way street through the points, with a side street at one of them."""
    last = len(points) - 1
    edges = [*range(last), junction], [*range(1, last + 1), last + 1]
    graph = mw.Graph(*edges, [1] * (last + 1), directed=False, coords=[*points, (9, 9)], **options)
    return [turns(mw.shortest(graph, *ends)) for ends in ((0, last), (last, 0))]


def test_turns_are_measured_on_the_ground():
    bend = [(0, 70), (0, 70.01), (0.01, 70.02)]  # 45° on paper, 19° on the ground
    assert (street(bend), street(bend, geographic=True)) == ([1, 1], [0, 0])
    assert street([(179.98, 0), (179.99, 0), (-179.99, 0)], geographic=True) == [0, 0]
    costs, transform = [[1, INF], [1, INF], [INF, 1]], (0.01, 0, 0, 0, -0.01, 70)
    for crs, expected in ((None, 1), ("EPSG:4326", 0)):
        grid = mw.Grid(costs, cut_corners=True, transform=transform, crs=crs)
        assert turns(mw.shortest(grid, (0, 0), (2, 1))) == expected


def test_only_a_bend_at_a_junction_is_a_turn():
    corner = [(0, 0), (1, 0), (1, 1)]
    assert (street(corner), street(corner, junction=0)) == ([1, 1], [0, 0])
    for junction in (1, 2, 3):
        assert street([(0, 0), *[(1, 0)] * 3, (1, 1)], junction) == [1, 1]
        assert street([(0, 0), *[(1, 0)] * 3, (2, 0)], junction) == [0, 0]


def test_turning_back_counts_anywhere():
    coords = {"a": (0, 0), "x": (1, 0), "g": (-1, 0), "c": (5, 0)}
    graph = mw.Graph(list("axxc"), list("xgcx"), [1] * 4, coords=coords, banned_turns=[(0, 1)])
    assert turns(mw.shortest(graph, "a", "g")) == 1


@pytest.mark.parametrize("repeats", [0, 1, 2])
def test_turns_follow_the_shapes_of_edges(repeats):
    def shapes(bend):
        return [[(0, 0)] * repeats + [bend] + [(2, 0)] * repeats, None, None]

    assert street([(0, 0), (2, 0), (4, 0)], shapes=shapes((2, 1))) == [1, 1]
    assert street([(0, 0), (2, 0), (2, -2)], shapes=shapes((2, 1))) == [0, 0]


def test_words_as_attributes():
    assert THREE.scores(longest_run("kind", equals="mud")).tolist() == [2, 2, 0]
    assert THREE.scores(longest_run("kind", equals=["tar", "sand"])).tolist() == [0, 1, 4]


def test_an_infinite_height_rejects_only_the_routes_that_climb_it():
    assert THREE.scores(climb([1, INF, INF, INF, INF])).tolist() == [INF, 0, 0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: total("slope"), "no attribute 'slope'.*'toll'"),
        (lambda: total("kind"), "kind must be an array of real numbers"),
        (lambda: total([1, 2]), r"shape \(2,\)"),
        (lambda: peak([1, 1, math.nan, 1, 1]), "missing .* edge 2"),
        (lambda: total(np.ma.masked_equal([1, 1, 1, -9, 1], -9)), "missing .* edge 3"),
        (lambda: scores.turns_over(200), "degrees"),
        (lambda: longest_run("toll", equals=1, above=0), "not both"),
        (lambda: longest_run("toll", above=3, below=1), "No value"),
        (lambda: limit(cost, 1, at_least=2), "No score"),
        (lambda: limit("toll", 1), "parse"),
        (lambda: miss(math.nan), "target"),
        (lambda: arrival(["toll", "toll"], [2, 1]), "rising times"),
        (lambda: arrival(["toll", "toll"], [0, INF]), "finite"),
        (lambda: arrival(["toll", "toll"], [0, 24], period=24), "period"),
        (lambda: arrival([[1, -1, 1, 1, 1]], [0]), "negative at edge 1"),
        (lambda: cost + "toll", "function from a Route"),
        (lambda: (cost - cost) / 0, "returned nan"),
        (lambda: (cost - (lambda route: route.cost)) / 0, "returned nan"),
        (lambda: cost + (lambda route: None), "returned None"),
        (lambda: lambda route: 10**400, "Return one number"),
        (lambda: mw.batched(lambda routes: 1.0), "given 3 routes"),
        (lambda: mw.batched(lambda routes: [1, math.nan, 2]), "returned nan .* cost 3"),
        (lambda: mw.batched(lambda routes: np.ma.masked_equal(routes.costs, 3)), "returned nan .* cost 3"),
        (lambda: mw.batched(list), "real numbers"),
        (lambda: lambda route: cost(THREE), "takes one Route"),
    ],
)
def test_a_bad_score_is_explained(make, message):
    with pytest.raises(mw.InputError, match=message):
        THREE.scores(make())


def test_turns_need_coordinates():
    with pytest.raises(mw.InputError, match="no coordinates"):
        turns(mw.shortest(mw.Graph([0, 1], [1, 2], [1, 1]), 0, 2))


def toll(route):
    return route["toll"].sum()


@pytest.mark.parametrize("paid", [toll, total("toll")], ids=["plain", "ready"])
def test_arithmetic(paid):
    for formula in (
        lambda a, b: a + b,
        lambda a, b: b - a,
        lambda a, b: 1 + 2 * a * b,
        lambda a, b: b / a - 6 / a,
        lambda a, b: np.float64(3) * -(a - b) / 2,
        lambda a, b: sum([a, b, b]),
    ):
        agree(THREE, formula(cost, paid), lambda route, formula=formula: formula(route.cost, toll(route)))
    assert THREE.scores(miss(3, paid)).tolist() == [3, 1, 3]
    assert THREE[:0].scores(cost + paid).tolist() == []


@pytest.mark.parametrize("gate", [limit(toll, 2), limit(total("toll"), 2), lambda route: INF if toll(route) > 2 else 0])
def test_a_rejected_route_stays_rejected(gate):
    for score in (cost + gate, cost - gate, 0 * cost * gate, cost / (cost + gate), -(cost + gate), miss(1, gate)):
        assert np.isposinf(THREE.scores(score)).tolist() == [True, False, False]
    assert THREE.scores(limit(gate, INF)).tolist() == [INF, 0, 0]
    assert THREE.best(cost + gate) == THREE[1]


def test_a_batched_score_gets_each_distinct_route_once_and_all_together():
    batches, calls = [], []

    @mw.batched
    def model(routes):
        batches.append(list(routes))
        walk = routes.walk()
        return walk.total(walk.item_routes, FORK.attrs["toll"].take(walk.items))[:, None]

    repeated = THREE[[2, 0, 2, 1, 0]]
    assert repeated.scores(model).tolist() == [0, 6, 0, 2, 6]
    assert repeated.scores(2 * model + (lambda route: calls.append(route) or 1)).tolist() == [1, 13, 1, 5, 13]
    assert batches == [calls, calls] == [list(THREE[[2, 0, 1]])] * 2
    assert (model(THREE[0]), repr(model)) == (6, "model")


@pytest.mark.parametrize(
    ("name", "score"),
    [
        ("cost + 30 * turns", cost + 30 * turns),
        ("cost / (2 * cost) - (turns - 1)", cost / (2 * cost) - (turns - 1)),
        ("-1 * (cost + 1234567.5)", -(cost + 1234567.5)),
        ("2 * limit(cost + turns, 3)", 2 * limit(cost + turns, 3)),
        ("limit(peak(toll), at_least=1)", limit(peak("toll"), at_least=1)),
        ("longest_run(kind, equals='mud', length=toll)", longest_run("kind", equals="mud", length="toll")),
        ("longest_run(toll, equals=[0, 2])", longest_run("toll", equals=[0, 2])),
        ("longest_run(toll, above=0, below=4.5)", longest_run("toll", above=0, below=4.5)),
        ("miss(3, climb(toll)) * reliable(toll, 2)", miss(3, climb("toll")) * reliable("toll")),
        ("turns_over(60) + total('rush:hour')", scores.turns_over(60) + total("rush:hour")),
        (
            "arrival([cost, 'rush:hour'], [0, 5], depart=1, period=24)",
            arrival(["cost", "rush:hour"], [0, 5], depart=1, period=24),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_name_is_the_formula_that_makes_the_score(name, score):
    assert repr(score) == repr(parse(name)) == name
    assert THREE.scores(parse(name)).tolist() == THREE.scores(score).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" Cost+2*toll ", [14, 7, 4]),
        ("-toll", [-6, -2, 0]),
        ("limit(cost, 6/2)", [0, 0, INF]),
        ("longest_run(kind, equals=sand)", [0, 0, 4]),
        ("longest_run(toll, equals=false)", [0, 2, 4]),
    ],
)
def test_formulas(text, expected):
    assert THREE.scores(parse(text)).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "cost +", "3", "2 * 3", "cost + 1/0", "cost ** 2", "cost < 3", "'cost'", "peak", "peak()", "cost\0"),
        *("peak(toll, 2)", "limit(cost, most=3)", "total(*toll)", "-" * 999 + "1", "cost + " * 200 + "cost"),
        "open('ran', 'w')",
        "cost + total(open('ran', 'w'))",
        "limit(cost, at_most=[open('ran', 'w')])",
        "__import__('pathlib').Path('ran').touch()",
        "cost.of_all",
        "(lambda: open('ran', 'w'))()",
    ],
    ids=lambda text: ascii(text[:40]),
)
def test_other_text_is_refused_and_never_run(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(mw.InputError):
        parse(text)
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def sampled():
    return mw.sample(*triangulation(60), 40, method="logit", temperature=2, seed=1)


@given(seed=st.integers(0, 999), count=st.integers(1, 3))
def test_pareto_against_all_pairs(sampled, seed, count):
    random = np.random.default_rng(seed)
    marks = {
        route: tuple(random.choice([-INF, 0, 1, 2, 3, 4, INF], count, p=[0.02, *[0.14] * 5, 0.28])) for route in sampled
    }
    firsts = {mark: route for route, mark in reversed(marks.items()) if INF not in mark}
    front = [
        mark for mark in firsts if not any(other != mark and np.all(np.less_equal(other, mark)) for other in firsts)
    ]
    found = sampled.pareto(*(lambda route, k=k: marks[route][k] for k in range(count)))
    assert list(found) == [firsts[mark] for mark in sorted(front)]


def test_pareto_of_nothing():
    assert len(THREE[:0].pareto(cost, toll)) == len(THREE.pareto(cost, limit(cost, 0))) == 0
    with pytest.raises(mw.InputError, match="needs the scores"):
        THREE.pareto()


def test_a_choice_among_routes_begins_with_the_shortest(sampled):
    choice = mw.Choice.among(THREE[[2, 1, 2]], toll)
    assert list(choice.routes) == list(THREE[[0, 2, 1]])
    assert (choice.scores.tolist(), choice.history.tolist()) == ([6, 0, 2], [6, 0, 0])
    assert (choice.route, choice.score, choice.route.score) == (THREE[2], 0, 0)
    assert mw.Choice.among(THREE[:0], toll).route == THREE[0]
    rescored = mw.Choice.among(sampled.scored(cost), -cost)
    assert (rescored.score, rescored.seed) == (-sampled.costs.max(), 1)
    with pytest.raises(mw.NoRouteError, match="rejected all 3"):
        _ = mw.Choice.among(THREE, limit(cost, 0)).route


def test_ready_scores_are_the_same_in_blocks(monkeypatch):
    routes = mw.sample(mw.Grid(np.ones((9, 9))), (0, 0), (8, 5), 40, seed=1)
    at_once = routes.scores(mw.scores.turns)
    monkeypatch.setattr("manyways.scores.ready._STEPS_AT_A_TIME", 30)
    assert np.array_equal(routes.scores(mw.scores.turns), at_once)


@pytest.mark.parametrize("columns", [3, 4, 5])
@pytest.mark.parametrize("levels", [6, 1000])
def test_a_large_front_against_all_pairs(columns, levels):
    random = np.random.default_rng(columns)
    table = random.integers(0, levels, (1500, columns)).astype(float)
    table[:, -1] = random.integers(0, 3, len(table)) - table[:, :-1].sum(axis=1)  # so that many are on the front
    distinct, firsts = np.unique(table, axis=0, return_index=True)
    is_beaten = np.all(distinct[None] <= distinct[:, None], axis=2).sum(axis=1) > 1
    assert undominated(table).tolist() == firsts[~is_beaten].tolist()


def test_a_score_of_one_route_sees_what_it_would_among_many():
    stretch, optimum = mw.batched(lambda routes: routes.stretch), mw.batched(lambda routes: [routes.shortest.cost])
    assert [stretch(route) for route in THREE] == THREE.stretch.tolist() == [1, 1.5, 2]
    assert optimum(THREE[2]) == 2
    line = mw.Grid([[9, 1, 1, 1]])
    fewest_steps = mw.shortest(line, (0, 1), mw.AnyOf([(0, 0), (0, 3)]), method="bfs")
    assert (stretch(fewest_steps), peak("cost")(fewest_steps)) == (2.5, 9)


def test_a_score_is_a_tree():
    score = cost + 30 * turns - limit(total("toll"), 2) / 4
    assert score.parts == (cost + 30 * turns, limit(total("toll"), 2) / 4)
    assert score.terms() == [(1, cost), (30, turns), (-0.25, limit(total("toll"), 2))]
    assert (cost * turns).terms() == [(1, cost * turns)]
    assert {score, parse("cost + 30*turns - limit(toll, 2)/4"), pickle.loads(pickle.dumps(score))} == {score}
    assert total([1, 2]) == total(np.array([1, 2])) != total([1, 3])
    assert score.is_ready and not (score + toll).is_ready and cost + toll == cost + toll != cost + len


def test_a_choice_among_a_list_of_routes():
    mine, cheap = FORK.route([0, 3]), mw.shortest(FORK.with_costs(cost + 9 * total("toll") + turns), 0, 3, through=[2])
    choice = mw.Choice.among([mine, cheap, mine], total("toll"))
    assert [route.nodes for route in choice.routes] == [[0, 1, 3], [0, 3], [0, 2, 3]]
    assert (choice.routes.costs.tolist(), choice.scores.tolist(), choice.route) == ([2, 4, 3], [6, 0, 2], mine)


def test_listed_routes_take_the_costs_of_the_first_ones_grid():
    plain = mw.Grid(np.ones((2, 3)), moves=4)
    priced, zigzag = plain.with_costs(cost + 10 * turns + total(np.ones((2, 3)))), [(0, 0), (0, 1), (1, 1), (1, 2)]
    assert mw.Choice.among([mw.shortest(priced, (0, 0), (1, 2)), plain.route(zigzag)], cost).scores.tolist() == [17, 27]
    assert mw.Choice.among([mw.shortest(plain, (0, 0), (1, 2)), priced.route(zigzag)], cost).scores.max() == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mw.Choice.among([], cost), "one or more"),
        (lambda: mw.Choice.among(THREE[0], cost), "a list"),
        (lambda: mw.Choice.among([THREE[0], THREE], cost), "single routes"),
        (lambda: mw.Choice.among([THREE[0], FORK.route([0, 1])], cost), "same ends"),
        (lambda: mw.Choice.among([THREE[0], mw.Graph([0], [3], [1]).route([0, 3])], cost), "same map"),
        (lambda: mw.Choice.among([FORK.without(edges=[0]).route([0, 3]), THREE[0]], cost), "Route 1 is closed"),
        (lambda: limit(turns), "needs a bound"),
        (lambda: parse("cost + limit(turns)"), "needs a bound"),
        (lambda: mw.optimize(FORK, 0, 3, parse("cost + left_turn")), "mean the score left_turns"),
        (lambda: FORK.with_costs(parse("cost + left_turn")), "mean the score left_turns"),
        (lambda: FORK.with_costs("cost + 3*turns"), r"mw\.scores\.parse"),
        (lambda: mw.Grid([[1]]).with_costs("cost + 3*turns"), r"mw\.scores\.parse"),
        (lambda: turns <= 3, r"limit\(turns, 3\)"),
        (lambda: cost + turns > 3, "at_least"),
        (lambda: parse("turns <= 3"), r"limit\(turns, 3\)"),
        (lambda: limit("toll", 2000), r"total\('toll'\)"),
        (lambda: parse("limit('toll', 2000)"), r"total\('toll'\)"),
        (lambda: mw.optimize(mw.Grid([[1, 1]]), (0, 0), (0, 1), cost, through=(0, 1)), r"places, such as \[\(0, 1\)\]"),
        (lambda: mw.shortest(FORK, 0, 3, through=mw.XY(1, 1)), "list of places"),
        (lambda: mw.optimize(mw.Graph([0], [1], [1], attrs={"v": [math.nan]}), 0, 1, peak("v")), r"num\(space.attrs"),
        (lambda: FORK.with_costs(total([math.nan] * 5)), "nan_to_num"),
    ],
)
def test_a_mistake_is_told_the_next_step(call, message):
    with pytest.raises(mw.InputError, match=message):
        call()


@pytest.mark.parametrize("use", [THREE.scores, lambda score: mw.optimize(FORK, 0, 3, cost + limit(score, 1))])
def test_a_misspelt_text_warns_once(use, recwarn):
    score = longest_run("kind", equals=["sandd", "mud", "gravel"])
    use(score)
    use(score)
    assert [str(warning.message) for warning in recwarn if warning.category is UserWarning] == [
        "The attribute kind is nowhere 'sandd' on this map. Did you mean 'sand'?"
    ]


def test_the_total_time_includes_turn_times():
    scores = mw.scores
    town = mw.Graph(list("aba"), list("bcc"), [1, 1, 4], attrs={"time": [10, 10, 30]}, turn_times={(0, 1): 15})
    assert scores.total("time")(mw.shortest(town, "a", "c")) == 35
    assert mw.optimize(town, "a", "c", scores.total("time")).score == 30
    assert mw.shortest(town.with_costs(scores.total("time") + 4 * scores.cost), "a", "c").cost == 43


def test_a_limit_on_a_peak_closes_ways_in_a_cost():
    scores, steep = mw.scores, np.array([[0, 9, 0], [0, 8, 0]])
    gentle = scores.cost + scores.limit(scores.peak("slope"), 8)
    town = mw.Graph(list("aba"), list("bcc"), [1, 1, 4], attrs={"slope": [9, 0, 8]})
    assert mw.shortest(town.with_costs(gentle), "a", "c").cost == 4
    assert (
        mw.shortest(mw.Grid(np.ones((2, 3)), moves=4, attrs={"slope": steep}).with_costs(gentle), (0, 0), (0, 2)).cost
        == 4
    )
    with pytest.raises(mw.InputError, match="limit"):
        town.with_costs(scores.limit(scores.total("slope"), 8))
