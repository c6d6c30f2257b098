"""Tolerances for rounding never decide between routes that really differ."""

import math

import numpy as np
import pytest

import manyways as mw
from manyways.scores import arrival, climb, cost, left_turns, limit, peak, reliable, total

TOLLED = mw.Graph(list("aba"), list("bcc"), [1, 1, 3], attrs={"toll": [5, 5, 1]}), "a", "c"
CHEAP = cost + limit(total("toll"), 2)


def side_by_side(costs, **attrs):
    return mw.Graph(["s"] * len(costs), ["t"] * len(costs), costs, attrs=attrs), "s", "t"


@pytest.mark.parametrize(
    ("first", "second", "attrs"),
    [
        (total("a"), total("b"), {"a": [10, 9.99, 9.98], "b": [1e-9, 0.5, 1]}),
        (total("a"), cost - 1 + 1e-17, {"a": [10, 5, 1]}),
        (arrival(["a"], [0], depart=1.8e12), cost, {"a": [62, 61, 60]}),
        (cost, arrival(["a"], [0], depart=1.8e12), {"a": [62, 61, 60]}),
    ],
)
def test_three_routes_that_trade_off_are_three_points(first, second, attrs):
    front = mw.pareto(*side_by_side([1, 2, 3], **attrs), first, second)
    assert (len(front), front.proven) == (3, True)


@pytest.mark.parametrize(
    ("score", "attrs", "best"),
    [
        (total("a") + limit(total("b") - 5, 1e-12), {"a": [10, 5, 1, 9], "b": [9, 1, 4, 9]}, 2),
        (reliable("a"), {"a": [5, 1, 0, 1e200]}, 2),
        (peak("a") + limit(cost, 3), {"a": [5, 1, 0, -3.4e38]}, 2),
        (peak("a") + cost + limit(cost, 3), {"a": [9, 5, 0, -math.inf]}, 2),
        (cost + limit(arrival(["a"], [0], depart=1.8e12), 1.8e12 + 60), {"a": [61, 60.5, 60, 1]}, 2),
        (cost + limit(total("a") - 0.3, 0), {"a": [1, 0.1 + 0.2, 0, 0]}, 1),
    ],
)
def test_the_proven_route_is_the_best(score, attrs, best):
    choice = mw.optimize(*side_by_side([1, 2, 3, 4], **attrs), score)
    assert (choice.route.edges.tolist(), choice.proven) == ([best], True)


def test_a_relaxation_is_no_proof_however_late_the_clock():
    score = arrival(["time"], [0], depart=1.8e9) + limit(total("x"), at_least=1)
    choice = mw.optimize(*side_by_side([1, 1.1, 1.2], time=[61.5, 60, 60.2], x=[5, 0, 5]), score)
    assert (choice.route.edges.tolist(), choice.proven) == ([2], False)


def test_a_part_of_no_weight_still_rejects():
    front = mw.pareto(*side_by_side([1, 1.2], p=[math.inf, 0], x=[1, 2]), cost + 0 * peak("p"), total("x"))
    assert front.costs.tolist() == [1.2]


def test_an_infinite_height_is_no_price():
    with pytest.raises(mw.InputError, match="infinite at edge 1"):
        side_by_side([1, 2], h=[0, math.inf])[0].with_costs(cost + climb("h"))


def test_resuming_checks_the_waypoints_and_scores_again():
    earlier = mw.optimize(*TOLLED, total("toll"))
    with pytest.raises(mw.InputError, match="same places"):
        mw.optimize(*TOLLED, total("toll"), through=["b"], resume=earlier)
    assert mw.optimize(*TOLLED, total("toll") + limit(cost, 2.5), resume=earlier).score == 10
    assert mw.optimize(*TOLLED, CHEAP, resume=mw.optimize(*TOLLED, CHEAP), time_limit=0).score == 3


def test_a_front_under_a_limit_that_the_shortest_breaks():
    assert mw.pareto(*TOLLED, CHEAP, lambda route: 1.0, budget=1).costs.tolist() == [3]
    with pytest.raises(mw.NoRouteError, match="time limit"):
        mw.pareto(*TOLLED, CHEAP, total("toll"), time_limit=0)


@pytest.mark.parametrize("more", [(), (pytest.fail,)])
def test_a_trip_that_goes_nowhere_can_break_a_limit(more):
    search = mw.pareto if more else mw.optimize
    with pytest.raises(mw.NoRouteError, match="can be had is 4"):
        search(mw.Grid(np.full((2, 2), 4)), (0, 0), (0, 0), cost + limit(peak("cost"), 3), *more)


def test_no_loop_is_made_only_to_reach_a_waypoint_from_another_side():
    grid = mw.Grid(np.ones((3, 2))).with_costs(cost + 2 * left_turns)
    assert mw.shortest(grid, (0, 0), (2, 1), through=[(1, 0)]).nodes.tolist() == [[0, 0], [1, 0], [2, 1]]


def test_ctrl_c_keeps_the_best_route_so_far(monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("manyways.choosing.exact.solver._LARGE", 0)
    monkeypatch.setattr("scipy.optimize.linprog", interrupt)
    with pytest.raises(KeyboardInterrupt) as caught:
        mw.optimize(*TOLLED, CHEAP)
    assert (caught.value.partial.score, caught.value.partial.proven) == (3, False)
