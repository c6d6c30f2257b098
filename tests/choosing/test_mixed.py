"""A ready score with a function beside it, waypoints, and searched fronts."""

import math

import numpy as np
import pytest
from enumeration import Trial
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import triangulation

import manyways as mw
from manyways.scores import arrival, cost, limit, miss, peak, total, turns

TOWN = triangulation(600)
FIELD = mw.Grid(1 + np.random.default_rng(0).random((24, 24))), (0, 1), (23, 19)
both = pytest.mark.parametrize("trip", [TOWN, FIELD], ids=["graph", "grid"])


class Hidden:
    """A ready score that `optimize` cannot see into."""

    def __init__(self, score):
        self.score, self.calls = score, []

    def __call__(self, route):
        self.calls.append(route)
        return self.score(route)


def field(space, seed):
    return space.costs * np.random.default_rng(seed).exponential(size=space.costs.shape)


@pytest.mark.parametrize("kind", ["graph", "grid"])
@settings(max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from([0, 0, 1]), st.sampled_from([None, 1.2, math.inf]))
def test_no_call_is_spent_on_a_route_that_breaks_a_ready_limit(kind, seed, stops, max_stretch):
    trial = Trial(seed, kind, stops)
    limits, hidden = sum(trial.limits(True), 0 * cost), Hidden(trial.mix(True))
    score = trial.mix(True) + limits + hidden
    try:
        choice = mw.optimize(*trial.trip, score, through=trial.through, max_stretch=max_stretch, budget=20, seed=1)
    except mw.NoRouteError:
        assert not hidden.calls
        assert np.all(trial.allowed(True, max_stretch).scores(limits) == math.inf)
        return
    calls = list(hidden.calls)
    assert not choice.proven
    assert 1 <= len(calls) == len(set(calls)) <= 20
    assert all(limits(route) == 0 and route.stretch <= (max_stretch or math.inf) * (1 + 1e-12) for route in calls)
    assert choice.routes[0] == trial.shortest
    assert choice.scores == pytest.approx(choice.routes.scores(score))
    if trial.space is trial.case.plain:
        trial.case.check(choice.routes, *trial.stops, direct=False)


@both
def test_a_tight_limit_still_leaves_routes_to_learn_from(trip):
    toll, hidden = total(field(trip[0], 1)), Hidden(total(field(trip[0], 2)))
    tight = limit(toll, 1.15 * mw.optimize(*trip, toll).score)
    choice = mw.optimize(*trip, cost + tight + hidden, budget=48, seed=1)
    assert len(hidden.calls) == 48
    assert choice.score <= 1.02 * mw.optimize(*trip, cost + tight + hidden.score).score


@both
def test_knowing_a_part_helps(trip):
    known, unknown = cost + 3 * total(field(trip[0], 1)), 0.3 * total(field(trip[0], 2))
    optimum = mw.optimize(*trip, known + unknown).score
    mixed, blind = (
        mw.optimize(*trip, s, budget=32, seed=1) for s in (known + Hidden(unknown), Hidden(known + unknown))
    )
    assert mixed.score - optimum < (blind.score - optimum) / 2


@both
def test_a_trifling_ready_part_does_not_mislead(trip):
    trifle, hidden = 1e-6 * total(field(trip[0], 1)), Hidden(total(field(trip[0], 2)) + cost)
    mixed, blind = (sum(mw.optimize(*trip, s, seed=seed).score for seed in range(4)) for s in (trifle + hidden, hidden))
    assert mixed <= 1.03 * blind


def test_turn_costs_guide_the_search_on_a_grid_that_is_thinned(monkeypatch):
    monkeypatch.setattr("manyways.choosing.learned.line_graph._MOST_LINKS", 0)
    known, hidden = cost + 2 * turns, Hidden(total(field(FIELD[0], 2)))
    assert mw.optimize(*FIELD, known + hidden, seed=1).score < (known + hidden)(mw.optimize(*FIELD, known).route)


@both
def test_a_function_is_learned_leg_by_leg(trip):
    space, start, goal = trip
    way = mw.sample(*trip, 1, seed=2)[0].nodes
    through, score = [way[len(way) // 3], way[2 * len(way) // 3]], cost + total(field(space, 1))
    hidden = Hidden(score)
    choice, best = (mw.optimize(space, start, goal, s, through=iter(through), seed=1) for s in (hidden, score))
    assert len(set(hidden.calls)) == len(hidden.calls) <= 256
    assert all(space.index(place) in route.indices for place in through for route in choice.routes)
    assert choice.score - best.score <= 0.25 * (choice.scores[0] - best.score)


@both
def test_a_searched_front_is_near_the_exact_one(trip):
    toll = total(field(trip[0], 1))
    exact, hidden = mw.pareto(*trip, cost, toll), Hidden(toll)
    front = mw.pareto(*trip, cost, hidden, seed=1)
    assert (front.proven, front[0]) == (False, exact[0])
    assert len(set(hidden.calls)) == len(hidden.calls) <= 256
    assert [route.second_score for route in front] == pytest.approx(front.scores(toll))
    assert list(front) == list(front.pareto(cost, toll))
    found, best = front.scores(cost + toll), exact.scores(cost + toll).min()
    assert found.min() - best <= 0.25 * (found[0] - best)
    assert list(front) == list(mw.pareto(*trip, cost, mw.batched(lambda routes: routes.scores(toll)), seed=1))


@both
def test_a_front_that_is_cut_short_still_spans_the_trade_off(trip, monkeypatch):
    toll = total(field(trip[0], 1))
    exact = mw.pareto(*trip, cost, toll)
    monkeypatch.setattr("manyways.choosing.exact.solver.MOST_LABELS", 20)
    monkeypatch.setattr("manyways.choosing.exact.solver.LABELS_PER_STATE", 0)
    front = mw.pareto(*trip, cost, toll)
    assert not front.proven and "work limit" in front.shortfall
    assert {exact[0], exact[-1]} < set(front) <= set(exact)


@pytest.mark.parametrize(
    "score",
    [miss(2.0), cost - 0.1 * turns, cost * turns, cost + limit(turns, at_least=9), total(field(TOWN[0], 1) - 0.01)],
    ids=["miss", "a reward", "a product", "a lower limit", "a total that can fall"],
)
def test_what_no_search_can_bound_is_learned_and_not_claimed(score):
    choice = mw.optimize(*TOWN, score, budget=40, seed=1)
    assert (choice.proven, choice.stopped) == (False, "budget")
    assert choice.lower_bound <= choice.score < math.inf


def test_a_lower_limit_that_the_best_route_meets_anyway_is_proven():
    assert mw.optimize(*TOWN, cost + turns + limit(cost, at_least=0.1)).proven


def test_arrival_is_not_proven_where_a_later_start_can_arrive_sooner():
    graph = mw.Graph(list("aab"), list("bbc"), [2, 3, 1], attrs={"jam": [2, 3, 90]})
    choice = mw.optimize(graph, "a", "c", arrival(["jam", "cost"], [2, 3]))
    assert (choice.proven, choice.score, choice.route.edges.tolist()) == (False, 4, [1, 2])


def test_a_missing_value_matters_only_on_a_route_that_meets_it():
    graph = mw.Graph(list("aac"), list("bbd"), [2, 2.5, 1], attrs={"slope": [9, 1, math.nan]})
    assert mw.optimize(graph, "a", "b", cost + peak("slope")).score == 3.5


def test_an_exact_search_has_no_stretch_limit_unless_it_is_given_one():
    graph = mw.Graph(list("aaa"), list("bbb"), [100, 115, 900], attrs={"toll": [9, 5, 0]})
    costs = [mw.optimize(graph, "a", "b", total("toll"), max_stretch=most).route.cost for most in (None, 1.15, 1.149)]
    assert costs == [900, 115, 100]


def test_a_route_does_not_step_aside_to_break_a_run():
    streets = mw.Graph(list("abbad"), list("bcxdc"), [5, 5, 1, 9, 9], directed=False, attrs={"sun": [1, 1, 0, 0, 0]})
    choice = mw.optimize(streets, "a", "c", cost + limit(mw.scores.longest_run("sun"), 6))
    assert (choice.route.nodes, choice.proven) == (list("adc"), True)


def test_an_exact_search_keeps_to_the_time_limit(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr("manyways.core.threads.monotonic", lambda: next(ticks))
    toll = total(field(TOWN[0], 1))
    choice = mw.optimize(*TOWN, cost + toll + limit(toll, 1e6), time_limit=0)
    assert (choice.proven, choice.stopped, len(choice.routes)) == (False, "time limit", 1)
    with pytest.raises(mw.NoRouteError, match=r"time limit.*there may be one"):
        mw.optimize(*TOWN, cost + limit(toll, 0.9 * toll(choice.route)), time_limit=0)


@pytest.mark.parametrize("through", [None, ["t"]])
def test_no_routes_are_left_only_once_all_within_the_stretch_were_scored(through):
    """The toll puts all but one far beyond the stretch at the guide's prices, and the function more than refunds it."""
    tolls = [0, 50, 60, 70, 0, 0, 0]
    graph = mw.Graph(list("sssssgt"), list("gggggtu"), [10, 11, 12, 13, 30, 1, 1], attrs={"toll": tolls})
    score = mw.scores.cost + mw.scores.total("toll") + (lambda route: -100.0 * (2 in route.edges))
    choice = mw.optimize(graph, "s", "u", score, max_stretch=1.5, through=through, seed=1)
    assert choice.stopped == "no routes left"
    assert sorted(choice.routes.costs) == [12, 13, 14, 15]
    assert choice.route.cost == 14
