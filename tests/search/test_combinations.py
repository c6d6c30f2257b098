"""Spots, turn costs, slopes, 16 moves, areas, `Each`, waypoints and hierarchies, together in every function.

Each call gives what a slow search does, or is refused in words that the reference lists.
"""

import math
from collections import Counter
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from oracles import nodes_of, on_slopes
from price_oracles import Case
from street_oracles import Town

import manyways as mw
from manyways import scores

REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
TOLL = scores.total("toll")
SHAPES = [(1, 1, 0), (1, 1, 1), (3, 1, 0), (1, 3, 0), (3, 1, 1), (2, 2, 0), (2, 2, 1)]  # starts, goals and waypoints


class Streets:
    def __init__(self, seed, kind, is_prepared):
        self.town, self.has_turn_rules = Town(kind, seed), kind not in ("undirected", "plain")
        self.space = self.town.graph.prepared() if is_prepared else self.town.graph
        self.nodes, self.least, self.loop_length = list(range(9)), cache(lambda *stops: self.town.least(stops)), 500

    def places(self, count):
        pool = [*self.town.spots(8), *self.town.random.permutation(9)[:3].tolist()]
        return [pool[at] for at in self.town.random.permutation(len(pool))[:count]]

    def area(self, places):
        return mw.AnyOf(places)

    def check(self, route, stops):
        self.town.check(route, stops)
        assert set(self.town.zones) & set(route.nodes[1:-1]) <= set(stops[1:-1])


class Terrain:
    def __init__(self, seed, moves, has_slopes, has_turns):
        self.random, self.has_turn_rules, self.loop_length = np.random.default_rng(seed), has_turns, 10
        costs, (toll, heights) = self.random.uniform(1, 3, (4, 5)), self.random.uniform(0, 0.4, (2, 4, 5))
        costs[1, 2], options = math.inf, {"moves": moves, "attrs": {"toll": toll, "height": heights}}
        plain = on_slopes(costs, heights, max_slope=0.3, **options) if has_slopes else mw.Grid(costs, **options)
        self.case = Case(plain, {}, Counter(cost=1, turns=0.7, left=0.4) if has_turns else Counter(cost=1))
        self.space, self.nodes = self.case.space if has_turns else plain, self.case.places
        self.least = cache(self.case.least)

    def places(self, count):
        return [self.nodes[at] for at in self.random.permutation(len(self.nodes))[:count]]

    def area(self, places):
        mask = np.zeros(self.space.shape, bool)
        mask[tuple(np.transpose(places))] = True
        return mw.AnyOf(mask)

    def check(self, route, stops):
        self.case.check([route], *stops, direct=False)


class Trip:
    def __init__(self, world, starts, goals, waypoints):
        places, self.world = world.places(starts + goals + waypoints), world
        self.starts, self.goals, self.via = places[:starts], places[starts:][:goals], places[starts + goals :]
        self.ends = [own[0] if len(own) == 1 else world.area(own) for own in (self.starts, self.goals)]
        self.least = min(world.least(start, *self.via, goal) for start, goal in product(self.starts, self.goals))

    def __repr__(self):
        return f"Trip({self.starts}, {self.via}, {self.goals})"

    def ask(self, function, *arguments, **options):
        """Checked routes; none just if there is none."""
        call = partial(function, self.world.space, *self.ends, *arguments, **options)
        call = partial(call, through=self.via) if self.via else call
        if self.least == math.inf:
            with pytest.raises(mw.NoRouteError):
                call()
            return []
        found = call()
        routes = [found] if isinstance(found, mw.Route) else [found.route] if isinstance(found, mw.Choice) else found
        assert len(routes)
        for route in routes:
            check(self.world, route, self.starts, self.via, self.goals)
            assert route.stretch == pytest.approx(route.cost / self.least)
        return list(routes)


def check(world, route, starts, via, goals):
    start, goal = route.ends
    assert (start in starts, goal in goals, route.waypoints) == (True, True, tuple(via))
    remaining = iter(nodes_of(route))
    assert all(stop in remaining for stop in via)
    world.check(route, [start, *via, goal])
    assert route.cost >= world.least(start, *via, goal) * (1 - 1e-9)


def refused(words):
    assert words in REFERENCE.partition("## What cannot be combined")[2]
    return pytest.raises(mw.InputError, match=words)


KINDS = ["undirected", "plain", "turn costs", "everything"]
WORLDS = [(Streets, *own) for own in product(KINDS, (False, True))]
WORLDS += [(Terrain, *own) for own in product((8, 16), (False, True), (False, True))]


@pytest.fixture(scope="module", params=WORLDS, ids=lambda own: "-".join(map(str, own[1:])))
def world(request):
    kind, *options = request.param
    world = kind(100 + WORLDS.index(request.param), *options)
    world.trips = [Trip(world, *shape) for shape in SHAPES]
    world.direct = [trip for trip in world.trips if not trip.via]
    return world


def test_cheapest_routes(world, every_search):
    for trip in world.trips:
        for method in ("auto", "astar", "dijkstra"):
            assert all(route.cost == pytest.approx(trip.least) for route in trip.ask(mw.shortest, method=method))
    for trip in world.direct:
        routes = trip.ask(mw.k_shortest, 4)
        costs = np.array([route.cost for route in routes])
        assert len(set(routes)) == len(routes)
        assert not routes or (costs[0] == pytest.approx(trip.least) and np.all(np.diff(costs) > -1e-9))


def test_fields(world):
    space, nodes = world.space, world.nodes[::3]
    at = [space.index(node) for node in nodes]
    for trip in world.direct:
        (start, goal), found = trip.ends, mw.distances(space, trip.ends[0]).ravel()[at]
        assert found == pytest.approx([min(world.least(own, node) for own in trip.starts) for node in nodes])
        found = mw.distances(space, goal, reverse=True).ravel()[at]
        assert found == pytest.approx([min(world.least(node, own) for own in trip.goals) for node in nodes])
        for route in trip.ask(mw.shortest):
            stretch = mw.corridor(space, start, goal)
            assert stretch.min() >= 1
            assert stretch[tuple(route.nodes.T) if route.edges is None else route.edges] == pytest.approx(1)
        if world.has_turn_rules:
            with refused("one next step"):
                mw.flow_field(space, goal)
        else:  # where a spot stands for the nearer end of its edge
            goals, field = [space.place_at(space.index(own)) for own in trip.goals], mw.flow_field(space, goal)
            assert field.values.ravel()[at] == pytest.approx([min(world.least(n, g) for g in goals) for n in nodes])


def test_matrix(world):
    starts, goals = zip(*(trip.ends for trip in world.direct), strict=True)
    costs, tolls = (mw.matrix(world.space, starts, goals, of=of) for of in (None, "toll"))
    for (row, one), (column, other) in product(enumerate(world.direct), repeat=2):
        least = min(world.least(*ends) for ends in product(one.starts, other.goals))
        assert costs[row, column] == pytest.approx(least)
        if 0 < least < math.inf:
            assert tolls[row, column] == pytest.approx(TOLL(mw.shortest(world.space, starts[row], goals[column])))


@pytest.mark.parametrize("method", ["corridor", "logit", "softmax"])
def test_samplers(world, method):
    options = {"method": method, "seed": 1, "threads": 1}
    for trip in world.trips:
        assert all(route.stretch <= 2 + 1e-9 for route in trip.ask(mw.sample, 4, max_stretch=2, **options))
        if len(trip.starts) == 1 == len(trip.goals):
            continue
        in_turn = len(trip.starts) > 1
        ends = (mw.Each(trip.starts), trip.ends[1]) if in_turn else (trip.ends[0], mw.Each(trip.goals))
        own = [([at], trip.goals) if in_turn else (trip.starts, [at]) for at in ends[not in_turn].places]
        optima = [min(world.least(start, *trip.via, goal) for start, goal in product(*pair)) for pair in own]
        draw = partial(mw.sample, world.space, *ends, 6, through=trip.via or None, **options)
        if math.inf in optima:
            with pytest.raises(mw.NoRouteError):
                draw()
            continue
        routes = draw()
        assert [route.trip for route in routes] == [*range(len(own))] * (6 // len(own))
        for route in routes:
            check(world, route, own[route.trip][0], trip.via, own[route.trip][1])
            assert route.stretch == pytest.approx(route.cost / optima[route.trip])


@pytest.mark.parametrize("apart", [False, True])
def test_alternatives(world, apart):
    near = {"min_separation": world.loop_length / 20} if apart else {}
    for trip in world.trips:
        routes = trip.ask(mw.alternatives, 3, max_stretch=2, max_overlap=0.6, **near)
        assert not routes or routes[0].cost == pytest.approx(trip.least)
        assert all(route.stretch <= 2 + 1e-9 for route in routes)
        assert all(mw.overlap(routes[0], route, **near) <= 0.6 + 1e-9 for route in routes[1:])


def test_optimize_and_pareto(world):
    for trip in (trip for trip in world.trips if trip.least < math.inf):
        known, score = trip.ask(mw.sample, 4, seed=1, threads=1), scores.cost + 20 * TOLL
        (best,), front = trip.ask(mw.optimize, score, seed=1), trip.ask(mw.pareto, scores.cost, TOLL, seed=1)
        assert score(best) <= min(map(score, known)) * (1 + 1e-9)
        assert score(best) == pytest.approx(min(map(score, front)))
        assert front[0].cost == pytest.approx(trip.least)
        (learned,) = trip.ask(mw.optimize, lambda route, score=score: score(route), budget=8, seed=1)
        assert score(best) * (1 - 1e-9) <= score(learned)


def test_loops(world):
    found = 0
    for trip in world.trips:
        (start, goal), via = trip.ends, trip.via
        if isinstance(start, mw.AnyOf) or isinstance(goal, mw.AnyOf):
            with refused("takes no AnyOf"):
                mw.loops(world.space, start, world.loop_length, goal=goal, through=via)
            continue
        for end in (start, goal):
            try:
                loops = mw.loops(world.space, start, world.loop_length, 2, goal=end, through=via, tolerance=0.5, seed=1)
            except mw.NoRouteError:
                continue
            for loop in loops:
                check(world, loop, [start], via, [end])
                assert loop.length == pytest.approx(world.loop_length, 0.5)
                found += 1
    assert found


@pytest.mark.parametrize("method", ["shortest", "simulation", "corridor", "alternatives", "optimize"])
def test_batch(world, method, tmp_path):
    options = {"score": scores.cost} if method == "optimize" else {"method": method}
    trips, run = world.direct, partial(mw.batch, world.space, out=tmp_path / "out", seed=1, threads=1, **options)
    if method == "simulation":
        with refused("is for graphs" if isinstance(world, Terrain) else "takes no AnyOf"):
            run([tuple(trip.ends) for trip in trips])
        if isinstance(world, Terrain):
            return
        trips = [Trip(world, 1, 1, 0) for _ in range(4)]
    routes = run([tuple(trip.ends) for trip in trips]).routes()
    optima = np.array([trip.least for trip in trips])
    assert set(routes["pair"]) == set(np.flatnonzero(optima < math.inf))
    assert (routes["cost"] / routes["stretch"]).tolist() == pytest.approx(optima[routes["pair"]])
    assert routes.groupby("pair")["share"].sum().tolist() == pytest.approx([1] * routes["pair"].nunique())


@pytest.mark.parametrize("kind", KINDS)
def test_a_hierarchy_changes_no_route_where_none_tie(kind):
    world = Streets(1, kind, is_prepared=True)
    calls = [partial(mw.sample, n=4, method=method, seed=1) for method in ("corridor", "logit", "softmax")]
    calls += [mw.alternatives, partial(mw.pareto, first=scores.cost, second=TOLL)]
    for trip, call in product([Trip(world, *shape) for shape in SHAPES], calls):
        if trip.least < math.inf:
            assert trip.ask(call) == list(call(world.town.graph, *trip.ends, through=trip.via or None))


def test_other_refusals(world, tmp_path):
    space, (one, other, last) = world.space, world.places(3)
    each = mw.Each([one, other])
    for function, *rest in (
        (mw.shortest, last),
        (mw.distances,),
        (mw.flow_field,),
        (mw.corridor, last),
        (mw.alternatives, last),
        (mw.k_shortest, last, 2),
        (mw.optimize, last, TOLL),
        (mw.pareto, last, TOLL, scores.cost),
        (mw.loops, world.loop_length),
        (lambda space, each: mw.matrix(space, [each]),),
    ):
        with refused("Only sample takes Each"):
            function(space, each, *rest)
    assert "Only sample takes Each" in mw.batch(space, [(each, last)], tmp_path / "out").summary()["first_problem"]
    for several in (each, mw.AnyOf([one, other])):
        with refused("is only for a start or a goal"):
            mw.sample(space, one, last, through=several)
        with refused("must be one place"):
            mw.sample(space, one, last, through=[several])
    with refused("cannot be used with Each"):
        mw.sample(space, each, last, method="softmax", trace=True)
    with refused("estimates the cost to one goal"):
        mw.sample(space, last, each, method="softmax", heuristic=np.zeros(space.shape))
    with refused("estimates the cost to one goal"):
        mw.shortest(space, one, last, through=[other], heuristic=np.zeros(space.shape))
    with refused("does not apply to a batch"):
        mw.batch(space, [(one, last)], tmp_path / "via", through=[other])
