"""Proven answers and fronts equal enumeration."""

import math
import re

import numpy as np
import pytest
from enumeration import Trial
from hypothesis import example, given, settings
from hypothesis import strategies as st

import manyways as mw
from manyways.scores import limit

on_both = pytest.mark.parametrize("kind", ["graph", "grid"])
seeds, waypoints, stretches = (
    st.integers(0, 2**32),
    st.sampled_from([0, 0, 1, 2]),
    st.sampled_from([None, None, 1, 1.5]),
)


@pytest.fixture(params=["plain search", "with better bounds"])
def every_strategy(request, monkeypatch):
    if request.param == "with better bounds":
        monkeypatch.setattr("manyways.choosing.exact.solver._FIRST_TRY", -(10**9))


def at_most(one, other):
    return one <= other + 1e-9 * max(abs(other), 1)


@on_both
@settings(max_examples=100)
@given(seeds, waypoints, st.booleans(), stretches)
@example(4000000, 1, False, None)
@example(1002306, 1, False, 1)
def test_no_route_beats_the_proven_best(every_strategy, kind, seed, stops, has_runs, max_stretch):
    trial = Trial(seed, kind, stops)
    score = sum(trial.limits(has_runs), trial.mix(has_runs))
    listed = trial.allowed(has_runs, max_stretch).scores(score).min(initial=math.inf)
    try:
        choice = mw.optimize(*trial.trip, score, through=trial.through, max_stretch=max_stretch)
    except mw.NoRouteError as error:
        assert listed == math.inf
        assert re.search(r"No route meets the limit.*the least that can be had.* is -?\d", str(error))
        return
    assert choice.proven
    assert choice.lower_bound == choice.score == score(choice.route)
    assert at_most(choice.score, listed)
    assert choice.routes[0] == trial.shortest
    trial.check(choice.route, [score], max_stretch)


@on_both
@settings(max_examples=100)
@given(seeds, waypoints, st.booleans(), stretches)
@example(1000010, 2, True, 1.5)
def test_no_route_lies_outside_the_front(kind, seed, stops, has_runs, max_stretch):
    trial = Trial(seed, kind, stops)
    pair = trial.mix(has_runs, 2), sum(trial.limits(has_runs)[:1], trial.mix(has_runs, 2))
    listed = np.column_stack([trial.allowed(has_runs, max_stretch).scores(score) for score in pair])
    listed = listed[listed.max(axis=1) < math.inf]
    try:
        front = mw.pareto(*trial.trip, *pair, through=trial.through, max_stretch=max_stretch)
    except mw.NoRouteError:
        assert not len(listed)
        return
    table = np.column_stack([front.scores(score) for score in pair])
    assert front.proven and front.shortfall is None
    assert np.array([(route.score, route.second_score) for route in front]) == pytest.approx(table)
    assert np.all(np.diff(table, axis=0) * (1, -1) > 1e-9)
    assert np.all(np.all(table[:, None] <= listed + 1e-9, axis=2).any(axis=0))
    for route in front:
        trial.check(route, pair, max_stretch)


@on_both
@given(seeds, st.booleans(), st.sampled_from([1, 8, 30]))
def test_a_search_that_is_cut_short_claims_nothing_false(monkeypatch, kind, seed, has_runs, labels):
    for name, value in (("MOST_LABELS", labels), ("LABELS_PER_STATE", 0), ("_FIRST_TRY", -(10**9))):
        monkeypatch.setattr(f"manyways.choosing.exact.solver.{name}", value)
    trial = Trial(seed, kind)
    score = sum(trial.limits(has_runs), trial.mix(has_runs))
    listed = trial.allowed(has_runs, None).scores(score).min(initial=math.inf)
    try:
        choice = mw.optimize(*trial.trip, score)
    except mw.NoRouteError as error:
        assert "there may be one" in str(error) or listed == math.inf
        return
    assert choice.stopped in ("proven", "work limit")
    assert at_most(choice.lower_bound, listed)
    assert choice.score == score(choice.route) <= score(trial.shortest)
    trial.check(choice.route, [score], None)


@on_both
@given(seeds)
def test_the_least_value_that_an_error_gives_can_be_had(kind, seed):
    trial = Trial(seed, kind)
    limited = trial.mix(has_runs=False)
    with pytest.raises(mw.NoRouteError, match="No route meets the limit") as caught:
        mw.optimize(*trial.trip, mw.scores.cost + limit(limited, -100))
    least = float(str(caught.value).split()[-1].rstrip("."))
    assert least <= trial.walks.scores(limited).min() + 1e-4
    assert mw.optimize(*trial.trip, mw.scores.cost + limit(limited, least)).proven


@on_both
@given(seeds)
def test_of_the_routes_that_tie_the_cheapest_wins(kind, seed):
    trial = Trial(seed, kind)
    score = trial.part(has_runs=False)
    choice = mw.optimize(*trial.trip, score)
    ties = trial.walks[trial.walks.scores(score) <= choice.score]
    has_cost = isinstance(score, mw.scores.arrival | mw.scores.reliable)
    assert has_cost or at_most(choice.route.cost, ties.costs.min(initial=math.inf))
