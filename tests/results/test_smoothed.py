"""`smoothed`, against slow and obvious geometry."""

import copy
import csv
import json
import math
import pickle
import sqlite3
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure

import manyways as mw


def touched(one, other):
    """The cells whose closed squares the line between two centres meets."""
    box = np.argwhere(np.ones(np.abs(other - one) + 1)) + np.minimum(one, other)
    down, across = other - one
    return box[2 * np.abs((box - one) @ (across, -down)) <= abs(down) + abs(across)]


def cost_of(grid, line):
    """Cut at all the borders of cells, and at their centres."""
    total = 0.0
    for one, other in pairwise(line):
        pieces = 2 * math.prod(max(abs(side), 1) for side in other - one)
        cells = np.rint(one + (np.arange(pieces)[:, None] + 0.5) / pieces * (other - one)).astype(int)
        total += grid.costs[tuple(cells.T)].mean() * np.hypot(*(other - one) * grid.cell_size)
    return total


def farthest(line, other):
    points = np.concatenate([np.linspace(one, two, 30) for one, two in pairwise(line)])[:, None]
    begins, legs = other[:-1], np.diff(other, axis=0)
    shares = (((points - begins) * legs).sum(axis=2) / (legs**2).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(points - begins - shares[..., None] * legs, axis=2).min(axis=1).max()


def homotopy_class(line, walls):
    """The reduced word of its crossings of a ray from each wall. It tells more than winding numbers do."""
    word, (rows, cols) = [], (walls + np.outer(np.arange(1, len(walls) + 1), (0, 1e-7))).T
    for (row, col), (next_row, next_col) in pairwise(line):
        crossed = np.flatnonzero((cols > col) != (cols > next_col))
        shares = (cols[crossed] - col) / (next_col - col)
        for share, wall in sorted(zip(shares, crossed, strict=True)):
            if row + share * (next_row - row) < rows[wall]:
                letter = (wall + 1) * np.sign(next_col - col)
                word = word[:-1] if word[-1:] == [-letter] else [*word, letter]
    return word


def check(route, max_offset=None):
    grid, cells, smoothed = route.space, route.nodes, route.smoothed(max_offset=max_offset)
    line, sides = np.asarray(smoothed), np.array(grid.cell_size)
    assert line[[0, -1]].tolist() == cells[[0, -1]].tolist()
    remaining = map(tuple, cells.tolist())
    assert all(tuple(cell) in remaining for cell in line.tolist())
    remaining = map(tuple, line.tolist())
    assert all(waypoint in remaining for waypoint in route.waypoints)
    limit = (max(2, len(route.steps) / 100) * sides.max() if max_offset is None else max_offset) + 1e-6
    assert max(farthest(line * sides, cells * sides), farthest(cells * sides, line * sides)) <= limit
    walls = np.argwhere(np.isinf(grid.costs))
    assert homotopy_class(line, walls) == homotopy_class(cells, walls)
    assert cost_of(grid, line) <= route.cost + 1e-6
    assert smoothed.length == pytest.approx(np.hypot(*np.diff(smoothed.xy, axis=0).T).sum())
    for before, cell, after in zip(line, line[1:], line[2:], strict=False):
        turn = complex(*(after - cell)) * complex(*(cell - before)).conjugate()
        assert turn.imag != 0 or turn.real < 0 or tuple(cell) in route.waypoints
    own = {tuple(cell) for step in pairwise(cells) for cell in touched(*step)} if grid.cut_corners else set()
    for leg in pairwise(line):
        assert all(tuple(cell) in grid or tuple(cell) in own for cell in touched(*leg))
    return smoothed


def rough_ground(values, seed, **options):
    costs = np.random.default_rng(seed).choice(values, (20, 26))
    costs[:2, :2] = costs[-2:, -2:] = costs[2:5, 19:22] = costs[15:18, 3:6] = 1
    return mw.Grid(costs, **options)


GROUNDS = [[1] * 14 + [math.inf], [1, 1, 1, 1, 1.2, 2, 5, math.inf]]


@pytest.mark.parametrize("values", GROUNDS)
@pytest.mark.parametrize("options", [{}, {"moves": 4}, {"cut_corners": True}, {"cell_size": (0.5, 1.5)}])
@pytest.mark.parametrize("max_offset", [None, 0, 0.8, 5, math.inf])
def test_a_patrol_keeps_every_promise(values, options, max_offset):
    grid = rough_ground(values, 1, **options)
    for route in mw.sample(grid, (0, 0), (0, 0), 4, through=[(3, 20), (19, 25), (16, 4)], seed=1):
        check(route, max_offset)


@pytest.mark.parametrize("max_offset", [None, math.inf])
@pytest.mark.parametrize("seed", range(10))
def test_a_random_walk_keeps_every_promise(seed, max_offset):
    grid, random, cells = rough_ground(GROUNDS[seed % 2], seed), np.random.default_rng(seed), [(3, 20)]
    for _ in range(150):
        neighbors = grid.neighbors(cells[-1])
        cells.append(neighbors[random.integers(len(neighbors))][0])
    check(grid.route(cells), max_offset)


@pytest.mark.parametrize("values", GROUNDS)
def test_no_leg_is_dearer_than_its_section(values):
    grid = rough_ground(values, 1)
    for line in mw.sample(grid, (0, 0), (19, 25), 20, seed=1).smoothed(max_offset=6):
        cells = line.route.nodes
        assert len(line) < len(cells)
        for begin, end in pairwise(map(cells.tolist().index, line.tolist())):
            section, leg = cells[begin : end + 1], cells[[begin, end]]
            assert cost_of(grid, leg) <= cost_of(grid, section) + 1e-6
            if len(set(map(tuple, np.diff(section, axis=0)))) > 1:  # else the leg is the section
                assert grid.costs[tuple(touched(*leg).T)].max() <= grid.costs[tuple(section.T)].max()


@pytest.mark.parametrize("through", [None, [(15, 26), (26, 27)]])
def test_loops_stay_loops(through):
    for loop in mw.loops(mw.Grid(np.ones((40, 40))), (20, 20), 70, n=3, through=through, seed=1):
        assert set(loop.waypoints) == set(through or ())
        assert check(loop).length > 0.85 * loop.length


def test_varied_routes_stay_varied():
    routes = mw.sample(mw.Grid(np.ones((60, 100))), (30, 2), (30, 97), 40, unique=True, seed=1)
    lines = routes.smoothed()
    assert len({line.tobytes() for line in lines}) >= 38
    rows = [[np.interp(50, *cells.T[::-1]) for cells in some] for some in (lines, [route.nodes for route in routes])]
    assert np.std(rows[0]) > 0.9 * np.std(rows[1])
    assert sum(map(len, lines)) < 10 * len(lines)


@pytest.mark.parametrize(("steps", "offset"), [(100, 2), (700, 7), (3000, 20)])
def test_the_usual_offset_grows_with_the_route(steps, offset):
    grid, cols = mw.Grid(np.ones((22, steps + 1)), cell_size=0.05), np.arange(steps + 1)
    for height, points in ((offset, 2), (offset + 1, 3)):
        rows = (height - np.abs(cols - height)).clip(min=0)
        assert min(len(grid.route(np.column_stack([rows, cols])).smoothed()), 3) == points


def test_without_a_limit_open_ground_is_crossed_in_one_leg():
    route = mw.shortest(mw.Grid(np.ones((50, 90))), (3, 4), (40, 80))
    assert route.smoothed(max_offset=math.inf).tolist() == [[3, 4], [40, 80]]


def test_without_a_limit_it_bends_only_at_the_corners_of_walls():
    free = np.ones((24, 60), bool)
    free[:15, 14:19] = free[9:, 36:41] = False
    line = mw.shortest(mw.Grid(free), (3, 3), (20, 56)).smoothed(max_offset=math.inf)
    assert all(np.abs(np.argwhere(~free) - cell).max(axis=1).min() <= 2 for cell in line[1:-1])


def test_a_waypoint_stays_on_a_straight_line_and_a_route_may_have_no_steps():
    grid = mw.Grid(np.ones((3, 9)))
    assert mw.shortest(grid, (1, 0), (1, 8), through=[(1, 3)]).smoothed().tolist() == [[1, 0], [1, 3], [1, 8]]
    still = mw.shortest(grid, (1, 1), (1, 1)).smoothed()
    assert (still.tolist(), still.length) == ([[1, 1]], 0)


def test_the_prices_of_a_formula_are_avoided_too():
    danger = np.zeros((15, 21))
    danger[4:11, 8:13] = 50
    grid = mw.Grid(np.ones(danger.shape), attrs={"danger": danger})
    route = mw.shortest(grid.with_costs(mw.scores.cost + mw.scores.total("danger")), (7, 0), (7, 20))
    assert not any(danger[tuple(touched(*leg).T)].any() for leg in pairwise(route.smoothed(max_offset=math.inf)))


@pytest.fixture
def squad():
    free = np.ones((20, 30), bool)
    free[5:15, 12:16] = False
    grid = mw.Grid(free, transform=(0.001, 0, 10, 0, -0.001, 60), crs="EPSG:4326")
    grid = grid.with_costs(mw.scores.cost + mw.scores.turns)
    return mw.sample(grid, mw.Each([(2, 2), (9, 1), (17, 3)]), (10, 28), 3, seed=1).smoothed()


def test_it_is_an_array_of_cells(squad):
    line = squad[0]
    rows, cols = line.T
    assert line.tolist() == [[row, col] for row, col in zip(rows, cols, strict=True)]
    assert {type(part) for part in (rows, line[0], line[1:], line + 1, line.sum(axis=0))} == {np.ndarray}
    assert type(line.max()) is np.int64
    assert "[ 2,  2]" in repr(line)
    for same in (line.copy(), copy.deepcopy(line), pickle.loads(pickle.dumps(line))):
        assert same.xy.tolist() == line.xy.tolist()


def test_what_numpy_makes_of_it_is_a_plain_array(squad):
    line = squad[0]
    by_methods = line.astype(float), line.reshape(-1, 1, 2), line.ravel(), line.transpose(), line.argmax(axis=0)
    by_functions = np.zeros_like(line, float), np.gradient(line, axis=0), np.dot(line, (1, 2)), np.tile(line, 2)
    assert {type(made) for made in (*by_methods, *by_functions)} == {np.ndarray}


@pytest.mark.parametrize("rows", [range(20, 150), range(149, 19, -1)])
def test_a_leg_across_many_latitudes_is_as_long_as_its_steps(rows):
    world = mw.Grid(np.ones((170, 300)), transform=(1, 0, -150, 0, -1, 85), crs="EPSG:4326")
    line = world.route([(row, row) for row in rows]).smoothed()
    assert len(line) == 2
    assert line.length == pytest.approx(line.route.length, rel=1e-4)


def test_lengths_in_degrees_are_metres(squad):
    from pyproj import Geod

    for line in squad:
        assert line.length == pytest.approx(Geod(ellps="WGS84").line_length(*line.xy.T), rel=1e-4)
        assert line.xy == pytest.approx((10, 60) + (line[:, ::-1] + 0.5) * (0.001, -0.001))


@pytest.mark.parametrize("which", [1, slice(None), slice(0)])
def test_files_and_pictures_hold_the_legs(squad, tmp_path, which):
    result, lines = squad[which], [squad[which]] if which == 1 else squad[which]
    for extension in ("geojson", "gpx", "csv", "gpkg", "json", "parquet", "png"):
        result.save(tmp_path / f"a.{extension}")
    features = json.loads((tmp_path / "a.geojson").read_text())["features"]
    rows = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    for line, feature, row in zip(lines, features, rows, strict=True):
        assert feature["geometry"]["coordinates"] == pytest.approx(line.xy)
        assert (json.loads(row["cells"]), int(row["trip"])) == (line.tolist(), line.route.trip)
    assert (tmp_path / "a.gpx").read_text().count("<trkpt") == sum(map(len, lines))
    with closing(sqlite3.connect(tmp_path / "a.gpkg")) as file:
        assert file.execute("select length from routes").fetchall() == [(line.length,) for line in lines]
    drawn = result.plot(Figure().subplots()).lines
    assert all(any(len(one.get_xydata()) == len(line) for one in drawn) for line in lines)
    assert "<img" in result._repr_html_()


def test_the_legend_of_a_patrol_is_one_row():
    line = mw.shortest(mw.Grid(np.ones((20, 40))), (1, 1), (1, 38), through=[(18, 20)]).smoothed()
    ax = line.plot(Figure(figsize=(9, 5)).subplots())
    ax.figure.draw_without_rendering()
    tops = [text.get_window_extent().y1 for text in ax.get_legend().get_texts()]
    assert len(tops) == 5
    assert np.ptp(tops) < 3


def test_what_cannot_be_done_is_refused(squad, tmp_path):
    for offset in (-1, math.nan, "2"):
        with pytest.raises(mw.InputError, match="max_offset"):
            squad[0].route.smoothed(max_offset=offset)
    for name, heat in (("a.html", False), ("a.csv", True)):
        with pytest.raises(mw.InputError, match="Smoothed routes have no heat"):
            squad.save(tmp_path / name, heat=heat)
    with pytest.raises(mw.InputError, match=r"use routes\.smoothed"):
        mw.save(list(squad), tmp_path / "a.csv")
    with pytest.raises(mw.InputError, match="Only a route on a grid"):
        mw.k_shortest(mw.Graph.from_successors(0, lambda node: [1 - node], limit=2), 0, 1, 1).smoothed()
