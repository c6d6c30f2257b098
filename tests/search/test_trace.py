"""Traces against a slow and obvious search."""

import math
import pickle
from collections import Counter, deque

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import bellman_ford, graphs, grids, leaving, nodes_of, places, triangulation, trips, zones
from street_town import HOME, SHOP, TOWN, WORK

import manyways as mw

MAZE = mw.Grid.from_obstacles((4, 5), [(1, 1), (1, 2), (2, 2)], moves=4)
TRIP = MAZE, (0, 0), (3, 4)
# Sums of these costs are exact, so that the oracle and the kernel agree on which way is better.
EXACT = graphs() | grids().filter(lambda grid: grid.moves == 4)


def softmax(f, temperature):
    weights = {
        node: math.exp((1.0 if f[node] == min(f.values()) else min(f.values()) / f[node]) / temperature) for node in f
    }
    return {node: weight / sum(weights.values()) for node, weight in weights.items()}


def check(trace, start, goal, h):
    """Searches as a textbook does. Where there is a choice, it takes what the trace took."""
    space = trace.route.space
    by_tail, g, parent, still_open = leaving(space), {start: 0.0}, {start: None}, {start}
    for step in trace:
        f = {node: g[node] + h(node) for node in still_open}
        assert len(step.open) == len(f)
        for own in step.open:
            assert (own.g, own.h, own.f) == pytest.approx((g[own.node], h(own.node), f[own.node]), rel=1e-12)
            assert own.parent == parent[own.node]
        assert [own.f for own in step.open] == pytest.approx(sorted(f.values()), rel=1e-12)
        assert (step.node, step.g, step.h, step.f, step.chance, step.parent) in step.open
        if trace.temperature:
            assert {own.node: own.chance for own in step.open} == pytest.approx(softmax(f, trace.temperature))
        else:
            assert step.open[0].node == step.node
        path = [step.node]
        while parent[path[0]] is not None:
            path.insert(0, parent[path[0]])
        assert step.path == path
        assert (step.node == goal) == (step.number == len(trace) - 1)
        still_open.remove(step.node)
        for head, cost, _ in by_tail[step.node]:
            cost = g[step.node] + (1 if trace.method == "bfs" else cost)
            if cost < g.get(head, math.inf):
                g[head], parent[head] = cost, step.node
                still_open.add(head)
    assert path == nodes_of(trace.route)
    assert len(trace) == trace.route.expanded


def possible(trip):
    space, start, goal = trip
    assume(not zones(space) and bellman_ford(space, start)[goal] < math.inf)


@given(trips(EXACT), st.sampled_from(["bfs", "dijkstra"]))
def test_blind_searches(trip, method):
    possible(trip)
    route = mw.shortest(*trip, method=method, trace=True)
    check(route.trace, *trip[1:], lambda _: 0)
    assert route == mw.shortest(*trip, method=method)
    assert route.trace.indices.tolist() == route.visited_indices.tolist()


@given(trips(EXACT), st.sampled_from([None, 0.05, 1.0, 30.0]), st.data())
def test_any_heuristic_at_any_temperature(trip, temperature, data):
    """One that overestimates makes the search open nodes again."""
    possible(trip)
    h = {place: data.draw(st.sampled_from([0, 0.5, 2, 9, math.inf])) for place in places(trip[0])}.get
    if temperature is None:
        routes = [mw.shortest(*trip, heuristic=h, trace=True)]
    else:
        options = {"n": 3, "method": "softmax", "temperature": temperature, "heuristic": h, "seed": 1}
        routes = mw.sample(*trip, trace=True, **options)
        assert list(routes) == list(mw.sample(*trip, **options))
    for route in routes:
        check(route.trace, *trip[1:], h)


def test_the_default_heuristic_on_a_maze():
    route = mw.shortest(*TRIP, trace=True)
    check(route.trace, *TRIP[1:], lambda cell: 7 - sum(cell))
    assert [step.h for step in route.trace] == [7, 6, 5, 4, 3, 2, 1, 0]  # without what breaks ties


def test_the_order_of_dijkstra_without_ties():
    graph, start, goal = triangulation(60)
    least = bellman_ford(graph, start)
    order = sorted(least, key=least.get)
    trace = mw.shortest(graph, start, goal, method="dijkstra", trace=True).trace
    assert [step.node for step in trace] == order[: order.index(goal) + 1]


def test_the_queue_of_bfs_with_dead_ends():
    edges = {"s": "abc", "a": "", "b": "", "c": "de", "d": "", "e": "g"}
    graph = mw.Graph(*zip(*((tail, head, 1) for tail in edges for head in edges[tail]), strict=True))
    queue = deque("s")
    for step in mw.shortest(graph, "s", "g", method="bfs", trace=True).trace:
        assert [own.node for own in step.open] == list(queue)
        queue.extend(edges.get(queue.popleft(), ""))
    assert not queue


@pytest.mark.parametrize("temperature", [0.08, 1.0])
def test_nodes_are_taken_as_often_as_their_chances_say(temperature):
    """By place in the open set, over all the steps of many draws."""
    seen, expected, variance = Counter(), Counter(), Counter()
    for route in mw.sample(MAZE, (2, 1), (2, 3), 250, method="softmax", temperature=temperature, seed=2, trace=True):
        for step in route.trace:
            assert sum(own.chance for own in step.open) == pytest.approx(1)
            for rank, own in enumerate(step.open):
                seen[rank] += own.node == step.node
                expected[rank] += own.chance
                variance[rank] += own.chance * (1 - own.chance)
    assert seen[1] > 20
    assert max(abs(seen[rank] - expected[rank]) / math.sqrt(variance[rank] + 0.5) for rank in expected) < 4


def test_each_route_keeps_the_trace_of_its_own_draw():
    grid = mw.Grid(np.ones((5, 5)))
    options = {"method": "softmax", "temperature": 3, "unique": True, "max_stretch": 1.15, "seed": 3, "trace": True}
    routes = mw.sample(grid, (0, 0), (4, 3), 6, **options)
    assert routes[-1].draw > 5
    for route in [*routes[::-1], routes.best(mw.scores.turns), pickle.loads(pickle.dumps(routes))[2]]:
        assert route.trace[-1].path == nodes_of(route)
        assert len(route.visited) == route.expanded


def test_at_temperature_0_the_least_f_is_certain():
    (route,) = mw.sample(*TRIP, method="softmax", temperature=0, trace=True)
    check(route.trace, *TRIP[1:], lambda cell: 7 - sum(cell))
    assert [own.chance for own in route.trace[1].open] == [1, 0]


def test_with_turn_costs_a_node_is_open_once_for_each_way_in():
    graph = mw.Graph(list("ssabx"), list("abxxg"), [1, 1, 1, 2, 1]).with_turn_costs({(2, 4): 10})
    trace = mw.shortest(graph, "s", "g", method="dijkstra", trace=True).trace
    assert [(own.node, own.parent, own.g) for own in trace[3].open] == [("x", "a", 2), ("x", "b", 3)]
    assert [(own.node, own.g) for own in trace[4].open] == [("x", 3), ("g", 13)]
    assert (trace[-1].path, trace[-1].g) == (list("sbxg"), 4)


@pytest.mark.parametrize("method", ["bfs", "astar", "softmax"])
@pytest.mark.parametrize("turn", [0, 30])
@pytest.mark.parametrize("trip", [(TOWN, HOME, WORK, SHOP), (*TRIP, (3, 0))], ids=["spots", "cells"])
def test_each_leg_has_a_search_of_its_own(trip, turn, method):
    space, start, goal, waypoint = trip
    space = space.with_costs(mw.scores.cost + turn * mw.scores.turns) if turn else space
    if method == "softmax":
        (route,) = mw.sample(space, start, goal, method=method, through=[waypoint], seed=1, trace=True)
    else:
        route = mw.shortest(space, start, goal, method=method, through=[waypoint], trace=True)
    for trace in (pickle.loads(pickle.dumps(route)).trace, route.trace):
        first, second = ([step for step in trace if step.leg == leg] for leg in (0, 1))
        assert first[-1].path + second[-1].path[1:] == nodes_of(route)
        assert [(own.node, own.g) for own in second[0].open] == [(route.waypoints[0], 0)]
        assert len(trace) == route.expanded
        assert trace.indices.tolist() == route.visited_indices.tolist()


def test_several_starts_are_open_at_once():
    trace = mw.shortest(MAZE, mw.AnyOf([(0, 0), (3, 0)]), mw.AnyOf([(3, 4), (0, 3)]), trace=True).trace
    assert {own.node for own in trace[0].open} == {(0, 0), (3, 0)}
    assert trace[-1].path == [(0, 0), (0, 1), (0, 2), (0, 3)]


def test_a_trace_is_a_readable_sequence():
    trace = mw.shortest(*TRIP, trace=True).trace
    assert repr(trace) == "<Trace of A*, from (0, 0) to (3, 4): 8 expansions>"
    assert repr(trace[0]) == "<Expansion 0: takes (0, 0) of 1 open, g=0, h=7, f=7>"
    assert repr(trace[0].open) == "[<OpenNode (0, 0): g=0, h=7, f=7>]"
    assert [step.number for step in trace[-3::2]] == [5, 7]
    with pytest.raises(IndexError, match="no expansion 8"):
        trace[8]


def test_nothing_is_traced_unless_asked():
    for route in (mw.shortest(*TRIP, method="astar"), mw.sample(*TRIP, 1, method="softmax")[0]):
        assert route.trace is route.visited is None


def test_memory_does_not_grow_with_the_open_set():
    trace = mw.shortest(mw.Grid(np.ones((40, 40)), moves=4), (0, 0), (39, 39), method="bfs", trace=True).trace
    assert len(trace.entries) == len(trace) == 1600


def test_a_long_search_keeps_its_order_but_has_no_trace():
    route = mw.shortest(mw.Grid(np.ones((1, 20_001))), (0, 0), (0, 20_000), trace=True)
    assert len(route.visited) == 20_001
    with pytest.raises(mw.InputError, match="took 20,001 expansions, and a trace holds at most 20,000"):
        _ = route.trace
    assert len(mw.shortest(route.space, (0, 1), (0, 20_000), trace=True).trace) == 20_000


def test_a_huge_open_set_is_refused(monkeypatch):
    monkeypatch.setattr("manyways.results.trace.recorder.MAX_ENTRIES", 5)
    route = mw.shortest(*TRIP, trace=True)
    with pytest.raises(mw.InputError, match="open set over 5 times"):
        _ = route.trace
    assert mw.shortest(MAZE, (3, 3), (0, 0), method="bfs").cost == 6  # no goal is left marked


@pytest.mark.parametrize(
    ("start", "method", "message"),
    [((0, 0), "corridor", "Use method='softmax'"), (mw.Each([(0, 0), (1, 0)]), "softmax", "Each")],
)
def test_what_cannot_be_traced(start, method, message):
    with pytest.raises(mw.InputError, match=message):
        mw.sample(MAZE, start, (3, 4), method=method, trace=True)


def test_a_mapping_is_a_heuristic_and_the_title_says_when_there_is_none():
    trip, estimates = (mw.Graph(list("aab"), list("bxc"), [2, 1, 2]), "a", "c"), {"a": 4, "b": 2, "c": 0, "x": 9}
    assert mw.shortest(*trip, trace=True).trace.title == "A* with no heuristic (h = 0)"
    guided = mw.shortest(*trip, heuristic=estimates, trace=True).trace
    assert (guided.title, [(each.node, each.h) for each in guided]) == ("A*", [("a", 4), ("b", 2), ("c", 0)])
    assert mw.sample(*trip, method="softmax", heuristic=estimates, trace=True)[0].trace[0].h == 4
    with pytest.raises(mw.InputError, match="no estimate for 'x'"):
        mw.shortest(*trip, heuristic={"a": 4, "b": 2, "c": 0})
