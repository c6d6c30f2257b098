"""The corridor sampler has one law, whatever the seed, the draw's number, and how the map is turned or numbered."""

import numpy as np
import pytest
from oracles import triangulation

import manyways as mw

TERRAIN = np.kron(np.random.default_rng(0).choice([1, 1, 1.5, 3, np.inf], (8, 12)), np.ones((5, 5)))
TERRAIN[:5, :5] = TERRAIN[-5:, -5:] = 1
TRIPS = {"grid": (mw.Grid(TERRAIN), (2, 1), (36, 57)), "graph": triangulation(600)}
on_each_map = pytest.mark.parametrize("trip", TRIPS.values(), ids=TRIPS)


def heat(space, start, goal, seed, n=8192):
    return mw.sample(space, start, goal, n, seed=seed).heat()


@on_each_map
def test_heat_agrees_between_seeds(trip):
    assert np.ptp([heat(*trip, seed) for seed in range(3)], axis=0).max() < 0.06


@pytest.mark.parametrize("turn", [np.rot90, np.transpose, np.flip], ids=lambda turn: turn.__name__)
def test_heat_turns_with_the_grid(turn):
    grid, *ends = TRIPS["grid"]
    cells = turn(np.arange(TERRAIN.size).reshape(TERRAIN.shape))
    turned_ends = (tuple(np.argwhere(cells == grid.index(end))[0]) for end in ends)
    assert np.abs(heat(mw.Grid(turn(TERRAIN)), *turned_ends, 2) - turn(heat(grid, *ends, 1))).max() < 0.06


def test_heat_is_the_same_on_a_renumbered_graph():
    (graph, start, goal), random = TRIPS["graph"], np.random.default_rng(0)
    edges, nodes = random.permutation(len(graph.costs)), random.permutation(graph.nodes)
    other = mw.Graph(*(ends[edges] for ends in graph.edge_ends), graph.costs[edges], directed=False, nodes=nodes)
    assert np.abs(heat(other, start, goal, 2) - heat(graph, start, goal, 1)[edges]).max() < 0.06


@on_each_map
def test_the_first_draw_is_like_any_other(trip):
    firsts = [mw.sample(*trip, 1, seed=seed)[0].stretch for seed in range(300)]
    assert np.mean(firsts) == pytest.approx(mw.sample(*trip, 4096, seed=1).stretch.mean(), abs=0.02)


@pytest.mark.parametrize("goal", [(30, 130), (70, 120), (110, 110)])
def test_open_ground_has_no_rays(goal):
    """A ray is a row, column or diagonal through an end that is hotter than the lines beside it."""
    start = (30, 30)
    shares, rays = heat(mw.Grid(np.ones((150, 170))), start, goal, 1), 0
    for end in (start, goal):
        for way in np.argwhere(np.ones((3, 3))) - 1:
            cells = end + np.arange(12, 26)[:, None] * way
            aside = np.array([0, 2] if way[0] else [2, 0])
            on, *beside = (shares[tuple((cells + side * aside).T)].mean() for side in (0, -1, 1))
            if way.any() and on > 0.01:
                rays += 1
                assert on < 1.5 * max(beside), (end, way)
    assert rays >= 2


@on_each_map
def test_heat_error_covers_the_spread_between_seeds(trip):
    """The greatest of many measured spreads is itself about a tenth too high, and more so with fewer seeds."""
    sets = [mw.sample(*trip, 2048, seed=seed) for seed in range(60)]
    for n in (128, 512, 2048):
        spread = np.std([routes[:n].heat() for routes in sets], axis=0, ddof=1).max()
        assert 0.75 < np.mean([routes[:n].summary()["heat_error"] for routes in sets[:4]]) / spread < 2


def test_only_a_sample_has_a_heat_error():
    trip = TRIPS["graph"]
    assert mw.sample(*trip, temperature=0).summary()["heat_error"] == 0
    assert mw.sample(*trip, 1).summary()["heat_error"] is mw.k_shortest(*trip, 5).summary()["heat_error"] is None


@pytest.mark.parametrize("costs", [TERRAIN, np.ones(TERRAIN.shape)], ids=["terrain", "open"])
def test_a_thinned_corridor_has_one_law_too(costs, monkeypatch):
    monkeypatch.setattr("manyways.sampling.corridor.corridor._MOST_VERTICES", 0)
    monkeypatch.setattr("manyways.sampling.corridor.corridor._SEEDS", 30)
    routes = mw.sample(mw.Grid(costs), (2, 1), (36, 57), 32_768, seed=1)
    gap = np.abs(heat(mw.Grid(costs.T), (1, 2), (57, 36), 2, len(routes)).T - routes.heat()).max()
    assert routes.summary()["heat_error"] < gap < 0.06
    assert list(mw.sample(mw.Grid(costs), (2, 1), (36, 57), 500, seed=1, threads=2)) == list(routes[:500])
