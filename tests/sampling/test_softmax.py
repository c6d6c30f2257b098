import math

import numpy as np
import pytest
from oracles import key_of, softmax_law, triangulation, worst_z

import manyways as mw

DRAWS = 200_000
LIMIT = 4.5  # standard deviations


def softmax(space, start, goal, n=DRAWS, **options):
    return mw.sample(space, start, goal, n, method="softmax", seed=1, **options)


def test_the_odds_of_the_first_draw():
    """With f = 5, 9 and 25 open, the goal then joins at the f just drawn: the quickest runs square the odds."""
    graph = mw.Graph([0, 0, 0, 1, 2, 3], [1, 2, 3, 4, 4, 4], [5, 9, 25, 0, 0, 0])
    routes = softmax(graph, 0, 4, temperature=1)
    quickest = routes.costs[routes.paths.extras["expanded"] == 3]
    odds = [math.sqrt(np.sum(quickest == f) / DRAWS) for f in (5, 9, 25)]
    assert odds == pytest.approx([0.478, 0.307, 0.215], abs=0.004)


@pytest.mark.parametrize("temperature", [0.02, 0.1, 0.5, 1, 50])
def test_frequencies_match_the_law_on_a_planar_graph(temperature):
    graph, start, goal = triangulation(7, seed=3)
    law = softmax_law(graph, start, goal, temperature, lambda node: math.dist(*graph.coords[[node, goal]]))
    assert len(law) > 2
    assert worst_z(softmax(graph, start, goal, temperature=temperature), law) < LIMIT


def test_frequencies_match_the_law_where_reopening_matters():
    graph = mw.Graph(list("ssabacd"), list("acbcgdg"), [1, 6, 1, 1, 7, 1, 1])
    routes = softmax(graph, "s", "g", temperature=1)
    assert worst_z(routes, softmax_law(graph, "s", "g", 1, lambda _: 0)) < LIMIT
    assert worst_z(routes, softmax_law(graph, "s", "g", 1, lambda _: 0, reopen=False)) > 10 * LIMIT


def test_frequencies_match_the_law_when_few_of_many_open_nodes_contend():
    """So cold that picks fail, and the contenders are listed."""
    graph = mw.Graph([0] * 9 + [1, 2, 3], [*range(1, 10), 10, 10, 10], [10, 10.01, 10.02] + [40] * 6 + [0] * 3)
    law = softmax_law(graph, 0, 10, 0.002, lambda _: 0)
    assert sorted(law.values())[0] > 0.02
    assert worst_z(softmax(graph, 0, 10, temperature=0.002), law) < LIMIT


def test_frequencies_match_the_law_on_a_grid():
    grid = mw.Grid([[1, 2, 1.5], [3, 1, 2]], moves=4)
    law = softmax_law(grid, (0, 0), (1, 2), 0.5, lambda cell: abs(cell[0] - 1) + abs(cell[1] - 2))
    assert worst_z(softmax(grid, (0, 0), (1, 2)), law) < LIMIT


def test_frequencies_match_the_law_with_free_edges_and_the_users_heuristic():
    graph = mw.Graph([0, 0, 1, 1, 2, 2, 1], [1, 2, 2, 3, 3, 3, 0], [0, 0.5, 0, 2, 1, 1.5, 0])
    estimates = [0, 0, 0.7, 0]
    law = softmax_law(graph, 0, 3, 0.3, estimates.__getitem__)
    assert worst_z(softmax(graph, 0, 3, temperature=0.3, heuristic=estimates), law) < LIMIT


@pytest.mark.parametrize("temperature", [0, 1e-9, 5e-324])
def test_the_cold_limit_is_a_star(temperature):
    graph, start, goal = triangulation(3000)
    routes = softmax(graph, start, goal, 8, temperature=temperature)
    astar = mw.shortest(graph, start, goal, method="astar")
    assert [(key_of(route), route.expanded) for route in routes] == [(key_of(astar), astar.expanded)] * 8


def test_pausing_changes_no_draw(monkeypatch):
    graph, start, goal = triangulation(300)
    unbroken = softmax(graph, start, goal, 20, temperature=0.01)
    monkeypatch.setattr("manyways.sampling.softmax.WORK_LIMIT", 7)
    paused = softmax(graph, start, goal, 20, temperature=0.01)
    assert [(route, route.expanded) for route in paused] == [(route, route.expanded) for route in unbroken]


def test_stretch_is_against_the_optimum_even_if_the_heuristic_overestimates():
    graph = mw.Graph([0, 1, 0], [1, 2, 2], [1, 1, 5])
    assert np.array_equal(softmax(graph, 0, 2, 3, temperature=0, heuristic=[0, 99, 0]).stretch, [2.5] * 3)
