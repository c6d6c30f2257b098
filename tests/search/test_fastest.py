"""Each search behind method="auto" agrees with plain Dijkstra."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import bellman_ford, check_routes, graphs, grids, nodes_of, places, trips

import manyways as mw
from manyways.search import classic, fastest, trees

RULES = [{"moves": 4}, {"moves": 8}, {"moves": 8, "cut_corners": True}]


def rough_ground(random, shape, blocked):
    """Scattered cells and a few long walls."""
    free = random.random(shape) >= blocked
    for row, col, length in random.integers(0, (*shape, max(shape)), (4, 3)):
        free[row, col : col + length] = free[row : row + length // 2, col] = False
    return free


def agrees_with_dijkstra(space, start, goal):
    least = mw.distances(space, start).flat[space.index(goal)]
    if least == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.shortest(space, start, goal)
        return None
    route = mw.shortest(space, start, goal)
    assert route.cost == pytest.approx(least, rel=1e-12, abs=0)
    assert route.ends == (start, goal)
    return route


def some_trips(random, space, count):
    open_places = places(space)
    return [(open_places[one], open_places[other]) for one, other in random.integers(0, len(open_places), (count, 2))]


@pytest.mark.parametrize("rules", RULES, ids=str)
@pytest.mark.parametrize("blocked", [0, 0.02, 0.15, 0.35])
@pytest.mark.parametrize("shape", [(9, 11), (70, 67), (5, 700), (700, 5)])
def test_jumps(rules, blocked, shape):
    random = np.random.default_rng(1)
    for cell_size in (1, (1, 2.5), (3, 1)):
        grid = mw.Grid(np.where(rough_ground(random, shape, blocked), 0.3, np.inf), cell_size=cell_size, **rules)
        assert grid.network.jumps is not None
        for start, goal in some_trips(random, grid, 40):
            route = agrees_with_dijkstra(grid, start, goal)
            if route is not None:
                cells = nodes_of(route)
                at = random.integers(0, len(cells) - 1, 8) if len(cells) > 1 else []
                assert all(cells[step + 1] in dict(grid.neighbors(cells[step])) for step in at)
                assert route.cost == sum(route.step_costs.tolist())


@given(trips(graphs(12) | grids(7)))
def test_buckets_and_landmarks_on_odd_spaces(as_if_large, trip):
    space, start, _ = trip
    for goal, least in bellman_ford(space, start).items():
        if (route := agrees_with_dijkstra(space, start, goal)) is not None:
            assert route.cost == pytest.approx(least)
            check_routes([route], start, goal)


@pytest.mark.parametrize("rules", RULES, ids=str)
@pytest.mark.parametrize("values", [[1, 1, 1, 1, 1.5], [0, 1, 7], [1e-6, 1, 1e6], [1e-300, 3e-300], [1e300, 2e300]])
def test_weighted_grids(rules, values):
    random = np.random.default_rng(2)
    grid = mw.Grid(np.where(rough_ground(random, (60, 50), 0.1), random.choice(values, (60, 50)), np.inf), **rules)
    for start, goal in some_trips(random, grid, 25):
        agrees_with_dijkstra(grid, start, goal)


def tied_streets(random, values, side=70):
    node = np.arange(side**2).reshape(side, side)
    ones, others = np.r_[node[:-1].ravel(), node[:, :-1].ravel()], np.r_[node[1:].ravel(), node[:, 1:].ravel()]
    costs = random.choice([*values * 3, math.inf], 2 * len(ones))
    return mw.Graph(np.r_[ones, others], np.r_[others, ones], costs, zones=random.choice(side**2, 200))


@pytest.mark.parametrize("values", [[1, 1], [0, 0.1, 0.2, 0.3], [1e-6, 1, 1e6], [1e-300, 3e-300], [1e300, 2e300]])
def test_landmarks_change_the_effort_and_never_the_route(values):
    random = np.random.default_rng(3)
    graph = tied_streets(random, values)
    journeys = [*some_trips(random, graph, 30), *zip(graph.zones[:10], graph.zones[-10:], strict=True)]
    first = [agrees_with_dijkstra(graph.with_costs(graph.costs), *trip) for trip in journeys]
    journeys, first = zip(*((trip, route) for trip, route in zip(journeys, first, strict=True) if route), strict=True)
    with ThreadPoolExecutor(4) as pool:
        later = list(pool.map(lambda trip: mw.shortest(graph, *trip), journeys * 6))
    assert later == list(first * 6)
    later = [mw.shortest(graph, *trip) for trip in journeys * 6]  # threads may have outrun the one adding landmarks
    assert later == list(first * 6)
    assert sum(route.expanded for route in later[-len(first) :]) < 0.7 * sum(route.expanded for route in first)


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_closing_doors_one_by_one_equals_a_new_grid(rules):
    random = np.random.default_rng(4)
    grid = mw.Grid(rough_ground(random, (12, 70), 0.05), **rules)
    for _ in range(60):
        grid = grid.without(cells=random.integers(0, grid.shape, (random.integers(0, 4), 2)))
        new = pickle.loads(pickle.dumps(grid))
        assert np.array_equal(grid.network.forward.moves, new.network.forward.moves)
        for trip in some_trips(random, grid, 4):
            assert agrees_with_dijkstra(grid, *trip) == agrees_with_dijkstra(new, *trip)
    assert grid.component_count == new.component_count


@given(grids(9))
def test_a_grid_knows_its_parts(grid):
    cells = places(grid)
    reached = {cell: mw.distances(grid, cell) < math.inf for cell in cells}
    assert grid.component_count == len({mask.tobytes() for mask in reached.values()})
    assert [grid.network.is_apart(0, grid.index(cell)) for cell in cells] == [not reached[0, 0][cell] for cell in cells]


def test_an_unreachable_goal_needs_no_search(monkeypatch):
    walled = mw.Grid.from_obstacles((3, 3), [(0, 1), (1, 1), (2, 1)])
    closed = mw.Grid(np.ones((3, 3))).without(cells=[(0, 1), (1, 1), (2, 1)])
    apart, one_way = mw.Graph([0, 2], [1, 3], [1, 1]), mw.Graph([0], [1], [1])
    for learned_from_one_failure in ((closed, (0, 0), (0, 2)), (one_way, 1, 0)):
        with pytest.raises(mw.NoRouteError):
            mw.shortest(*learned_from_one_failure)
    monkeypatch.delattr(fastest, "jump_search")
    monkeypatch.delattr(classic, "best_first")
    for trip in (
        (walled, (0, 0), (0, 2)),
        (closed, (1, 0), (2, 2)),
        (apart, 0, 3),
        (apart, 0, mw.AnyOf([2, 3])),
        (one_way, 1, 0),
    ):
        with pytest.raises(mw.NoRouteError):
            mw.shortest(*trip)


@pytest.mark.parametrize("method", ["auto", "astar", "dijkstra", "bfs"])
@given(graphs() | grids(), st.data())
def test_any_of(as_if_large, method, space, data):
    starts, goals = (data.draw(st.lists(st.sampled_from(places(space)), min_size=1, max_size=3)) for _ in "12")
    tables = [bellman_ford(space, start, count_steps=method == "bfs") for start in starts]
    if method != "astar":
        found = mw.distances(space, mw.AnyOf(starts), method=method)
        for place in places(space):
            assert found.flat[space.index(place)] == pytest.approx(min(table[place] for table in tables))
    least = min(table[goal] for table in tables for goal in goals)
    if least == math.inf:
        with pytest.raises(mw.NoRouteError):
            mw.shortest(space, mw.AnyOf(starts), mw.AnyOf(goals), method=method)
        return
    route = mw.shortest(space, mw.AnyOf(starts), mw.AnyOf(goals), method=method)
    assert (len(route.steps) if method == "bfs" else route.cost) == pytest.approx(least)
    assert route.ends[0] in starts and route.ends[1] in goals
    check_routes([route], *route.ends)


def test_any_of_with_waypoints_masks_and_reverse():
    line = mw.Grid(np.ones((1, 9)))
    assert mw.shortest(line, mw.AnyOf([(0, 0), (0, 8)]), mw.AnyOf([(0, 1), (0, 4)]), through=[(0, 6)]).cost == 4
    assert mw.distances(line, mw.AnyOf(np.arange(9)[None] % 8 == 0)).tolist() == [[0, 1, 2, 3, 4, 3, 2, 1, 0]]
    chain = mw.Graph([0, 1, 2], [1, 2, 3], [1, 2, 4], zones=[3])
    assert mw.distances(chain, mw.AnyOf([1, 3]), reverse=True).tolist() == [1, 0, 4, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda grid: mw.shortest(grid, (0, 0), mw.AnyOf([])), "at least one goal"),
        (lambda grid: mw.shortest(grid, (0, 0), mw.AnyOf((1, 1))), "pair"),
        (lambda grid: mw.shortest(grid, (0, 0), mw.AnyOf([(1, 1), (5, 5)])), r"\(5, 5\) is outside"),
        (lambda grid: mw.distances(grid, mw.AnyOf(np.ones((2, 2), bool))), "shape"),
        (lambda grid: grid.neighbors(mw.AnyOf([(1, 1)])), "one place"),
        (lambda grid: mw.AnyOf("home"), "list of places"),
    ],
)
def test_any_of_mistakes(call, message):
    with pytest.raises(mw.InputError, match=message):
        call(mw.Grid(np.ones((3, 3))))


@pytest.mark.parametrize(
    "values", [[1, 5, math.inf], [0.001, 0.002, 1e303], [1e-308, 50, 50], [1e-316, 3e-316, 2e-316]]
)
def test_strips_change_no_cost(monkeypatch, values):
    costs = np.random.default_rng(5).choice(values, (60, 60), p=[0.45, 0.45, 0.1])
    costs[:2, :2] = costs[-2:, -2:] = values[0]
    grid = mw.Grid(costs)
    expected = mw.distances(grid, (0, 0))
    assert expected[-1, -1] == pytest.approx(mw.shortest(grid, (0, 0), (59, 59), method="dijkstra").cost, abs=0)
    monkeypatch.setattr(trees, "_STRIPS_FROM", 0)
    monkeypatch.setattr(trees, "WORK_LIMIT", 100)
    assert np.array_equal(mw.distances(grid, (0, 0)), expected)
    assert mw.shortest(grid, (0, 0), (59, 59)).cost == pytest.approx(expected[-1, -1], abs=0)


def test_ties_on_a_large_grid_do_not_depend_on_earlier_searches(monkeypatch):
    monkeypatch.setattr(trees, "_STRIPS_FROM", 0)
    monkeypatch.setattr(trees, "WORK_LIMIT", 50_000)
    grid, goals = mw.Grid(np.random.default_rng(0).choice([1, 2], (400, 400)), moves=4), np.zeros((400, 400), bool)
    goals[::6, ::6] = True  # so many that the buckets run out of room
    first, second = (mw.flow_field(grid, mw.AnyOf(goals)).next for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("bank", range(25, 30))
def test_buckets_that_narrow_amid_strips_lose_no_route(monkeypatch, bank):
    """An almost free river makes them narrow, while the best way to it still waits for its strip's turn."""
    monkeypatch.setattr(trees, "_STRIPS_FROM", 0)
    monkeypatch.setattr(trees, "WORK_LIMIT", 100)
    random = np.random.default_rng(bank - 20)
    costs = random.uniform(1, 2, (200, 200))
    costs[:, bank : bank + 16] = 10 ** random.uniform(-9, -5, (200, 16))
    trip = mw.Grid(costs), (190, 0), (0, bank + 5)
    assert mw.shortest(*trip).cost == pytest.approx(mw.shortest(*trip, method="dijkstra").cost, rel=1e-12)
