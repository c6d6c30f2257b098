"""What `optimize` and `manyways best` promise, whatever the score."""

import json
import math
import sys
import zlib

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import all_routes, check_routes, graphs, grids, key_of, triangulation, trips
from turn_oracles import graphs_with_turns, has_needless_loop, is_legal

import manyways as mw
from manyways.cli import main
from manyways.scores import cost, limit, total, turns

INF = math.inf
TOWN = triangulation(200)
FIELD = mw.Grid(1 + np.random.default_rng(0).random((14, 14))), (0, 1), (13, 11)
both = pytest.mark.parametrize("trip", [TOWN, FIELD], ids=["graph", "grid"])


def whim(route):
    """A score from 0 to 1 with no pattern to learn."""
    return zlib.crc32(repr(key_of(route)).encode()) / 2**32


class Spy:
    """A score that notes its routes, and may fail at one call."""

    def __init__(self, score=whim, fails_at=None, error=None):
        self.score, self.fails_at, self.error, self.calls = score, fails_at, error, []

    def __call__(self, route):
        if len(self.calls) == self.fails_at:
            raise self.error
        self.calls.append(route)
        return self.score(route)


def checked(trip, score, budget=60, max_stretch=1.5, loop_free=True):
    spy = Spy(score)
    choice = mw.optimize(*trip, spy, budget=budget, max_stretch=max_stretch, seed=1)
    assert list(choice.routes) == spy.calls
    assert len(set(spy.calls)) == len(spy.calls) <= budget
    assert choice.stopped == ("budget" if len(spy.calls) == budget else "no routes left")
    assert spy.calls[0] == mw.shortest(*trip)
    assert choice.routes.stretch.max() <= max_stretch
    check_routes(choice.routes, *trip[1:], loop_free=loop_free)
    scores = [score(route) for route in spy.calls]
    assert choice.history.tolist() == [min(scores[: call + 1]) for call in range(len(scores))]
    assert choice.score == choice.route.score == score(choice.route) == min(scores)
    return choice


@both
@pytest.mark.parametrize("budget", [1, 2, 17, 90])
def test_the_budget_is_spent_exactly(trip, budget):
    assert len(checked(trip, whim, budget).routes) == budget


def test_a_long_search_still_scores_no_route_twice():
    assert len(checked(TOWN, whim, 700).routes) == 700


@both
@pytest.mark.parametrize("max_stretch", [1, 1.03, INF])
def test_a_score_that_wants_detours_keeps_to_max_stretch(trip, max_stretch):
    choice = checked(trip, lambda route: -route.cost, max_stretch=max_stretch)
    assert (choice.route.stretch > 1) == (max_stretch > 1)


@settings(max_examples=100)
@given(trips(graphs() | grids(most_side=3)), st.sampled_from([1, 1.5, 4, INF]))
def test_a_small_space_is_searched_to_the_end(every_search, trip, max_stretch):
    costs = all_routes(*trip)
    if not costs:
        with pytest.raises(mw.NoRouteError):
            mw.optimize(*trip, whim)
        return
    choice, least = checked(trip, whim, len(costs) + 1, max_stretch), min(costs.values())
    within = {key for key, cost in costs.items() if cost == least or cost < least * max_stretch * (1 - 1e-9)}
    assert within <= set(map(key_of, choice.routes))
    assert choice.stopped == "no routes left"


@both
def test_it_learns_what_draws_do_not_favour(trip):
    space, *ends = trip
    hidden = space.costs * np.exp(np.random.default_rng(2).normal(0, 0.5, space.costs.shape))
    truth = space.with_costs(hidden)

    def score(route):
        if route.edges is not None:
            return hidden[route.edges].sum()
        cells = hidden[tuple(route.nodes.T)]
        return np.hypot(*np.diff(route.nodes, axis=0).T) @ (cells[1:] + cells[:-1]) / 2

    optimum, found, drawn = mw.shortest(truth, *ends).cost, 0, 0
    for seed in range(2):
        found += mw.optimize(*trip, score, seed=seed).score - optimum
        drawn += mw.sample(*trip, 256, unique=True, seed=seed).scores(score).min() - optimum
    assert -1e-9 < found < drawn


@both
def test_a_seed_repeats_the_search(trip):
    first = mw.optimize(*trip, cost + turns + whim, budget=60)
    again, other = (mw.optimize(*trip, cost + turns + whim, budget=60, seed=first.seed + more) for more in (0, 1))
    assert list(first.routes) == list(again.routes) != list(other.routes)


@both
@pytest.mark.parametrize(
    "score",
    [
        lambda route: 0,
        lambda route: -1e6 - whim(route),
        lambda route: 1e300 * whim(route),
        lambda route: 1.7e308 * (2 * whim(route) - 1),
        lambda route: 1e-300 * whim(route),
        lambda route: 10 ** (600 * whim(route) - 300),
        lambda route: whim(route) > 0.5,
        lambda route: INF if whim(route) > 0.1 else 1,
        lambda route: INF if route.stretch < 1.05 else route.cost,
        lambda route: -INF if whim(route) < 0.05 else 1,
    ],
    ids=["constant", "negative", "huge", "greatest", "tiny", "wide", "boolean", "picky", "far", "minus infinity"],
)
def test_odd_scores(trip, score):
    assert len(checked(trip, score, 80).routes) == 80


@both
@pytest.mark.parametrize("scale", [1e-300, 1e300, "wide", "some free", "all free"])
def test_odd_costs(trip, scale):
    space, *ends = trip
    chance = np.random.default_rng(1).random(space.costs.shape)
    factor = {"wide": 10 ** (12 * chance), "some free": chance > 0.3, "all free": 0}.get(scale, scale)
    assert len(checked((space.with_costs(space.costs * factor), *ends), whim).routes) == 60


def test_no_coordinates_odd_attributes_and_zones():
    graph, *ends = TOWN
    zones, count = mw.shortest(*TOWN).nodes[::3], len(graph.costs)
    attrs = {"name": ["Main"] * count, "gaps": np.resize([1, math.nan, INF, -1e308], count), "lit": graph.costs > 0.1}
    bare = mw.Graph(*graph.edge_ends, graph.costs, directed=False, zones=zones, attrs=attrs)
    assert len(checked((bare, *ends), total("lit"), 100).routes) == 100


@given(graphs_with_turns())
def test_banned_turns_on_small_graphs(every_search, graph):
    if mw.distances(graph, 0)[4] < INF:
        routes = checked((graph, 0, 4), whim, 40, 4, loop_free=False).routes
        assert all(is_legal(graph, route.edges.tolist()) and not has_needless_loop(route) for route in routes)


def test_banned_turns_in_a_town():
    town, *ends = TOWN
    tails, heads = np.hstack([town.edge_ends, town.edge_ends[::-1]])
    banned = np.argwhere(heads[:, None] == tails)[::4].tolist()
    graph = mw.Graph(tails, heads, np.tile(town.costs, 2), coords=town.coords, banned_turns=banned)
    routes = checked((graph, *ends), cost + turns, 120, loop_free=False).routes
    assert len(routes) == 120
    assert all(is_legal(graph, route.edges.tolist()) for route in routes)


def test_a_batched_score_gets_whole_rounds():
    rounds, reports = [], []
    model = mw.batched(lambda routes: rounds.append(list(routes)) or list(map(whim, routes)))
    choice = mw.optimize(*TOWN, model, budget=100, seed=1, progress=lambda *report: reports.append(report))
    assert [route for some in rounds for route in some] == list(choice.routes) == list(checked(TOWN, whim, 100).routes)
    assert len(rounds) <= 20
    assert reports == [(calls + 1, 100) for calls in range(100)]


@pytest.mark.parametrize(("time_limit", "calls"), [(0, 1), (20.5, 21)])
def test_no_call_begins_after_the_time_limit(time_limit, calls, monkeypatch):
    spy = Spy()
    monkeypatch.setattr("manyways.core.threads.monotonic", lambda: len(spy.calls))  # a second a call
    choice = mw.optimize(*TOWN, spy, time_limit=time_limit, seed=1)
    assert (len(spy.calls), len(choice.routes), choice.stopped) == (calls, calls, "time limit")
    spy.calls.clear()
    choice = mw.optimize(*TOWN, mw.batched(lambda routes: list(map(spy, routes))), time_limit=time_limit, seed=1)
    assert calls <= len(spy.calls) == len(choice.routes) < 256


@both
def test_resuming_spends_only_on_new_routes(trip):
    spy = Spy()
    first = mw.optimize(*trip, spy, budget=30, seed=1)
    second = mw.optimize(*trip, spy, budget=45, seed=1, resume=first)
    assert list(second.routes) == spy.calls
    assert (len(first.routes), len(set(spy.calls))) == (30, 75)
    assert second.scores.tolist() == list(map(whim, spy.calls))


def test_resuming_from_draws():
    drawn = mw.Choice.among(mw.sample(*TOWN, 40, method="logit", seed=1), whim)
    assert len(set(mw.optimize(*TOWN, whim, budget=20, seed=1, resume=drawn).routes)) == len(drawn.routes) + 20


def test_resuming_another_trip_is_refused():
    (graph, start, goal), earlier = TOWN, mw.optimize(*TOWN, whim, budget=2)
    for trip in ((graph, goal, start), (graph.with_costs(2 * graph.costs), start, goal), FIELD):
        with pytest.raises(mw.InputError, match="same places"):
            mw.optimize(*trip, whim, resume=earlier)


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("fails_at", [0, 5, 27])
@pytest.mark.parametrize(
    "within", [lambda spy: spy, lambda spy: 2 * cost + limit(spy, 2)], ids=["alone", "in a formula"]
)
def test_a_failure_loses_no_score(error, fails_at, within):
    spy = Spy(fails_at=fails_at, error=error("mine"))
    with pytest.raises(error, match="mine") as raised:
        mw.optimize(*TOWN, within(spy), seed=1)
    partial = raised.value.partial
    assert (list(partial.routes), partial.stopped) == (spy.calls, "interrupted")
    assert partial.scores.tolist() == list(map(within(whim), spy.calls))
    assert f"{fails_at} routes" in repr(partial)
    resumed = mw.optimize(*TOWN, within(whim), budget=10, seed=1, resume=partial)
    assert (len(set(resumed.routes)), resumed.routes[0]) == (fails_at + 10, mw.shortest(*TOWN))


def test_a_failed_batch_keeps_the_rounds_before_it():
    sizes = []
    model = mw.batched(lambda routes: sizes.append(len(routes)) or routes.costs * (1 if len(sizes) < 3 else math.nan))
    with pytest.raises(mw.InputError, match="returned nan") as raised:
        mw.optimize(*TOWN, model, seed=1)
    assert len(raised.value.partial.routes) == sum(sizes[:2])


@both
def test_all_rejected(trip):
    with pytest.raises(mw.NoRouteError, match="rejected all 40") as raised:
        mw.optimize(*trip, lambda route: INF, budget=40, seed=1)
    assert raised.value.partial.scores.tolist() == [INF] * 40


@pytest.mark.parametrize(
    "option", [{"budget": 0}, {"budget": 2.5}, {"max_stretch": 0.9}, {"time_limit": -1}, {"seed": -1}, {"resume": 3}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(mw.InputError, match=next(iter(option))):
        mw.optimize(*TOWN, whim, **option)


SCORE_FILE = """\
import manyways as mw
calls = []

def toll(route):
    return route["toll"].sum()

@mw.batched
def tolls(routes):
    return [toll(route) for route in routes]

def flaky(route, error=OSError("no answer")):
    calls.append(route)
    if len(calls) == 3:
        raise error
    return toll(route)

def impatient(route):
    return flaky(route, KeyboardInterrupt())

mixed = 0 * mw.scores.cost + toll
flaky_mixed = 0 * mw.scores.cost + flaky
broken_batch = mw.batched(lambda routes: 1 / 0)
"""


@pytest.fixture
def best(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    (tmp_path / "roads.csv").write_text("from,to,cost,toll\na,b,10,9\na,b,11,5\na,b,12,1\na,b,30,0\n")
    (tmp_path / "my.py").write_text(SCORE_FILE)
    (tmp_path / "typo.py").write_text("x = 1\ndef score(route:\n")
    trip = ["best", "roads.csv", "--from", "a", "--to", "b", "--seed", "1"]
    return lambda score, *more: CliRunner().invoke(main, [*trip, "--score", score, *more])


@pytest.mark.parametrize("score", ["toll", "2*toll - total(toll)", "my.py:toll", "my.py:tolls", "my.py:mixed"])
def test_the_command_shows_the_winner_beside_the_shortest(best, score):
    found = json.loads(best(score, "--json", "--max-stretch", "1.5").stdout)
    assert [(found[name]["cost"], found[name]["score"]) for name in ("best", "shortest")] == [(12, 1), (10, 9)]


def test_the_commands_limits(best):
    for options, expected in (("--max-stretch 3", 30), ("--budget 1", 10), ("--time-limit 0", 10)):
        assert json.loads(best("my.py:toll", "--json", *options.split()).stdout)["best"]["cost"] == expected


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [("flaky", 2, "my.py, line 14: OSError"), ("flaky_mixed", 2, "my.py, line 14"), ("impatient", 130, "Interrupted")],
)
def test_the_command_saves_the_best_so_far(best, tmp_path, name, status, message):
    result = best(f"my.py:{name}", "-o", "best.json")
    assert result.exit_code == status
    assert "best of 2 routes" in result.stderr
    assert message in result.stderr
    assert "shortest" in result.stdout
    assert json.loads((tmp_path / "best.json").read_text())["best"]["score"] < 9


@pytest.mark.parametrize(
    ("score", "status", "message"),
    [
        ("cost + slope", 2, "no attribute 'slope'"),
        ("cost +", 2, "not a formula"),
        ("my.py", 2, "my.py:score"),
        ("typo.py:score", 2, "line 2"),
        ("my.py:broken_batch", 2, "line 22: ZeroDivisionError"),
        ("limit(cost, 1)", 1, "No route meets the limit"),
    ],
)
def test_the_command_explains_a_failure(best, score, status, message):
    result = best(score)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr


def test_a_plain_function_in_a_formula_stops_at_the_time_limit(monkeypatch):
    calls = []
    monkeypatch.setattr("manyways.core.threads.monotonic", lambda: len(calls))
    choice = mw.optimize(*TOWN, mw.scores.cost + (lambda route: calls.append(route) or 0), time_limit=2.5)
    assert (len(choice.routes), choice.stopped) == (3, "time limit")


def test_resuming_keeps_to_the_new_limit_and_the_same_rules():
    space, start, goal = TOWN
    earlier = mw.optimize(*TOWN, -mw.scores.cost, budget=40, max_stretch=3, seed=1)
    assert mw.optimize(*TOWN, -mw.scores.cost, budget=5, max_stretch=1.01, resume=earlier).route.stretch <= 1.01
    zone = next(node for node in earlier.route.nodes if node not in earlier.routes.shortest.nodes)
    zoned = mw.Graph(*space.edge_ends, space.costs, directed=space.directed, coords=space.coords, zones=[zone])
    with pytest.raises(mw.InputError, match="same space"):
        mw.optimize(zoned, start, goal, -mw.scores.cost, resume=earlier)
