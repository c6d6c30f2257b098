"""Trips between spots along edges equal trips on a graph that was built with nodes there."""

import gc
import heapq
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

import manyways as mw
from manyways.scores import climb, cost, limit, longest_run, peak, total, turns

KINDS = ["undirected", "plain", "zones", "bans", "turn costs", "local", "everything"]


class Town:
    """A lattice of bent streets, some one-way, with a ring and a parallel street."""

    def __init__(self, kind, seed, side=3):
        self.random = random = np.random.default_rng(seed)
        self.xy = 100.0 * np.argwhere(np.ones((side, side))) + random.uniform(-20, 20, (side * side, 2))
        cells = np.arange(side * side).reshape(side, side)
        pairs = [*zip(cells[:-1].flat, cells[1:].flat, strict=True), (0, 1), (2, 2)]
        pairs += zip(cells[:, :-1].flat, cells[:, 1:].flat, strict=True)
        self.directed, self.edges = kind != "undirected", []
        for street, (tail, head) in enumerate(pairs):
            bends = self.xy[[tail, head]].mean(axis=0) + random.uniform(-15, 15, (2, 2))
            self.edges.append((int(tail), int(head), bends, street, False))
            if self.directed and random.random() < 0.8:
                self.edges.append((int(head), int(tail), bends[::-1], street, True))
        tails, heads, bends, streets, _ = map(list, zip(*self.edges, strict=True))
        count = len(tails)
        follows = [(one, other) for one in range(count) for other in range(count) if heads[one] == tails[other]]

        def has(name):
            return kind in (name, "everything")

        picked = [follows[at] for at in random.permutation(len(follows))[:8]] if has("bans") else []
        longer = [(*ban, int(random.choice([b for a, b in follows if a == ban[1]] or [-1]))) for ban in picked[5:]]
        self.bans = picked[:5] + [ban for ban in longer if ban[-1] >= 0]
        self.turn_costs = {turn: random.uniform(0, 40) for turn in follows} if has("turn costs") else {}
        self.zones = [4] * has("zones")
        self.is_local = np.isin(streets, random.integers(len(pairs), size=3)) & has("local")
        self.costs, self.toll = random.uniform(50, 150, count), random.uniform(0, 9, count)
        self.graph = mw.Graph(
            tails,
            heads,
            self.costs,
            directed=self.directed,
            coords=self.xy,
            shapes=bends,
            zones=self.zones,
            banned_turns=self.bans,
            turn_costs=self.turn_costs,
            local_edges=self.is_local,
            attrs={"toll": self.toll, "time": 2 * self.costs},
            streets=True,
        )

    def spots(self, count):
        """Often on one street."""
        firsts = [edge for edge, (*_, is_twin) in enumerate(self.edges) if not is_twin]
        few = self.random.choice(firsts, self.random.choice([1, 9]))
        return [mw.Spot(int(self.random.choice(few)), float(self.random.uniform(0.05, 0.95))) for _ in range(count)]

    def moves(self, spots):
        """By place: (next place, edge, share, whether it begins the edge, whether it runs backward)."""
        moves = {}
        for edge, (tail, head, _, street, is_twin) in enumerate(self.edges):
            own = [(spot.fraction, spot) for spot in spots if self.edges[spot.edge][3] == street]
            own = sorted(((1 - at if is_twin else at, spot) for at, spot in own), key=lambda cut: cut[0])
            for (begin, one), (end, other) in pairwise([(0, tail), *own, (1, head)]):
                moves.setdefault(one, []).append((other, edge, end - begin, begin == 0, False))
                if not self.directed:
                    moves.setdefault(other, []).append((one, edge, end - begin, end == 1, True))
        return moves

    def least(self, stops, prices=None):
        """Dijkstra's search over all that the rules remember."""
        prices, moves = self.costs if prices is None else prices, self.moves([s for s in stops if type(s) is mw.Spot])
        queue, done, pushed = [(0.0, 0, stops[0], 1, (), 0, True)], set(), 0
        while queue:
            so_far, _, place, stage, recent, phase, is_stop = heapq.heappop(queue)
            if place == stops[stage]:
                if stage + 1 == len(stops):
                    return so_far
                pushed += 1
                heapq.heappush(queue, (so_far, pushed, place, stage + 1, recent, 0, True))
            if (place, stage, recent, phase, is_stop) in done or (place in self.zones and not is_stop):
                continue
            done.add((place, stage, recent, phase, is_stop))
            for onward, edge, share, begins, _ in moves.get(place, []):
                goes_on = not begins and recent[-1:] == (edge,)
                turns_back = self.directed and recent and not (begins or goes_on)
                if turns_back and (not is_stop or self.edges[recent[-1]][1] != self.edges[edge][0]):
                    continue
                after = recent if goes_on else (*recent, edge)[-3:]
                is_banned = not goes_on and (after in self.bans or after[-2:] in self.bans)
                if is_banned or (phase == 2 and not self.is_local[edge]):
                    continue
                turn = 0 if goes_on or prices is not self.costs else self.turn_costs.get(after[-2:], 0)
                later = (2 if phase else 0) if self.is_local[edge] else 1
                pushed += 1
                heapq.heappush(
                    queue, (so_far + share * prices[edge] + turn, pushed, onward, stage, after, later, False)
                )
        return np.inf

    def check(self, route, stops):
        """Its cost is that of what it says it travels, and its line is that long."""
        assert route.ends == (stops[0], stops[-1])
        nodes, edges = route.nodes, route.edges.tolist()
        moves = self.moves(route.space.spots)
        for (one, other), edge, share in zip(pairwise(nodes), edges, route.shares, strict=True):
            assert any(move[:3] == (other, edge, pytest.approx(share)) for move in moves[one])
        made = [
            turn for turn, at in zip(pairwise(edges), nodes[1:], strict=False) if turn[0] != turn[1] or at in range(99)
        ]
        assert not set(made) & set(self.bans)
        delays = sum(self.turn_costs.get(turn, 0) for turn in made)
        assert route.cost == pytest.approx(self.costs[edges] @ route.shares + delays)
        assert route.cost == pytest.approx(route.step_costs.sum())
        assert total("toll")(route) == pytest.approx(self.toll[edges] @ route.shares)
        assert route["time"].sum() == pytest.approx(2 * (route.cost - delays)) == route.duration
        assert list(route["toll"]) == list(self.toll[edges])
        assert np.hypot(*np.diff(route.line, axis=0).T).sum() == pytest.approx(route.length)


each_town = pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for kind in KINDS for seed in range(3)])


def trips(town, count, waypoints=0):
    for _ in range(count):
        stops = town.spots(2 + waypoints)
        stops = [int(town.random.integers(9)) if town.random.random() < 0.15 else spot for spot in stops]
        if len(set(stops)) == len(stops):
            if (least := town.least(stops)) < np.inf:
                yield stops, least
            else:
                with pytest.raises(mw.NoRouteError):
                    mw.shortest(town.graph, stops[0], stops[-1], through=stops[1:-1])


@each_town
@pytest.mark.parametrize("waypoints", [0, 2])
def test_the_shortest_route(kind, seed, waypoints):
    town = Town(kind, seed)
    for (start, *through, goal), least in trips(town, 25, waypoints):
        for method in ("auto", "astar", "dijkstra"):
            route = mw.shortest(town.graph, start, goal, through=through, method=method)
            assert route.cost == pytest.approx(least)
            town.check(route, [start, goal])


@each_town
def test_every_way_to_get_many_routes(kind, seed):
    town = Town(kind, seed)
    for stops, least in trips(town, 6):
        trip = town.graph, *stops
        every = mw.k_shortest(*trip, 30)
        assert every.costs[0] == pytest.approx(least) and len(set(every)) == len(every)
        drawn = [mw.sample(*trip, 20, method=method, seed=1) for method in ("corridor", "logit", "softmax")]
        for routes in (every, mw.alternatives(*trip), *drawn):
            assert routes.shortest.cost == pytest.approx(least)
            for route in routes.unique():
                town.check(route, stops)
                assert route in every or route.cost >= every.costs[-1] * (1 - 1e-9)
                assert stops[0] not in route.nodes[1:] or kind in KINDS[3:]
            if not town.turn_costs and kind in KINDS[:3]:
                assert routes.heat() @ town.costs == pytest.approx(routes.costs.mean())
            assert routes.summary()["routes"] == len(routes)
        assert mw.corridor(*trip).min() == 1


@each_town
def test_distances_from_and_to_a_spot(kind, seed):
    town = Town(kind, seed)
    (spot,) = town.spots(1)
    assert mw.distances(town.graph, spot) == pytest.approx([town.least([spot, node]) for node in range(9)])
    assert mw.distances(town.graph, spot, reverse=True) == pytest.approx([town.least([at, spot]) for at in range(9)])


@each_town
@pytest.mark.parametrize("waypoints", [0, 1])
def test_optimize_counts_what_is_travelled(kind, seed, waypoints):
    town = Town(kind, seed)
    for stops, _ in trips(town, 4, waypoints):
        trip, through = (town.graph, stops[0], stops[-1]), {"through": stops[1:-1]}
        choice = mw.optimize(*trip, total("toll"), **through)
        assert choice.proven and choice.score == pytest.approx(town.least(stops, town.toll))
        drawn = mw.sample(*trip, 64, seed=1, **through)
        run = longest_run("toll", above=3, length="time")
        for score in (cost + 30 * turns, cost + 9 * peak("toll") + climb("toll"), cost + run, cost + limit(turns, 99)):
            choice = mw.optimize(*trip, score, **through)
            town.check(choice.route, stops)
            assert choice.proven and choice.score <= drawn.scores(score).min() + 1e-9
        town.check(mw.optimize(*trip, lambda route: total("toll")(route), budget=40, seed=1, **through).route, stops)
        assert mw.pareto(*trip, cost, total("toll"), **through)[-1].second_score == pytest.approx(
            town.least(stops, town.toll)
        )
        priced = mw.shortest(town.graph.with_costs(cost + 30 * turns), *trip[1:], **through)
        assert mw.Choice.among([drawn[0], priced], cost + 30 * turns).score == pytest.approx(priced.cost)


@each_town
def test_each_and_any_of_many_spots(kind, seed):
    town = Town(kind, seed)
    goal, *starts = (spot for _ in range(30) for spot in town.spots(3))
    least = {start: cost for start in starts[::8] if (cost := town.least([start, goal])) < np.inf}
    if least:
        assert mw.shortest(town.graph, mw.AnyOf(least), goal).cost == pytest.approx(min(least.values()))
        others = np.array([mw.distances(town.graph, start)[0] for start in starts])
        assert mw.distances(town.graph, mw.AnyOf(starts))[0] == pytest.approx(others.min())
        for route, start in zip(mw.sample(town.graph, mw.Each(least), goal, seed=1), least, strict=False):
            town.check(route, [start, goal])
            assert route.shortest.cost == pytest.approx(least[start])
            assert route.shortest == mw.shortest(town.graph, start, goal)


@each_town
def test_a_route_can_be_given_back_and_pickled(kind, seed):
    town = Town(kind, seed)
    for (start, *through, goal), _ in trips(town, 5, 1):
        if not isinstance(through[0], mw.Spot):  # a list of nodes cannot tell of a stop
            continue
        route = mw.shortest(town.graph, start, goal, through=through)
        assert town.graph.route(route.nodes).cost == pytest.approx(route.cost)
        copy = pickle.loads(pickle.dumps(route))
        assert copy == route and copy.length == route.length and mw.overlap(copy, route) == 1


def city(side, **options):
    random, cells = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    ones, others = np.r_[cells[:-1].ravel(), cells[:, :-1].ravel()], np.r_[cells[1:].ravel(), cells[:, 1:].ravel()]
    costs, xy = random.uniform(100, 200, 2 * len(ones)), 100.0 * np.argwhere(cells >= 0)
    return mw.Graph(np.r_[ones, others], np.r_[others, ones], costs, coords=xy, streets=True, **options)


@pytest.mark.parametrize("formula", [cost, cost + 20 * turns], ids=str)
def test_landmarks_and_threads_change_no_route(formula):
    graph = city(66).with_costs(formula)
    ends = [[mw.XY(*xy) for xy in two] for two in np.random.default_rng(1).uniform(0, 6500, (150, 2, 2))]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda two: mw.shortest(graph, *two), ends))
    plain = [mw.shortest(graph, *two, method="dijkstra") for two in ends]
    assert found == plain
    assert sum(route.expanded for route in found[-50:]) < sum(route.expanded for route in plain[-50:]) / 3


def test_routes_hold_no_copy_of_the_map():
    graph, trip = city(100), (mw.XY(130, 100), mw.XY(900, 770))
    mw.sample(graph, *trip), mw.shortest(graph, *trip, method="bfs").stretch
    tracemalloc.start()
    kept = [(mw.sample(graph, *trip, 4), mw.shortest(graph, *trip, method="bfs")) for _ in range(10)]
    assert all(routes.heat().any() and route.stretch >= 1 and route.length for routes, route in kept)
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 3 * graph.costs.nbytes
