"""`without(radius=)`: a disc that follows a route overlaps no obstacle, and no more is blocked than that needs."""

import json
import math
import pickle

import numpy as np
import pytest
import shapely
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main


def boxes(cells, size):
    (left, top), (right, bottom) = (((cells + half) * size).T[::-1] for half in (-0.5, 0.5))
    return shapely.box(left, top, right, bottom)


def obstacles_of(grid):
    """With a frame round the map."""
    blocked = np.argwhere(np.pad(grid.costs == np.inf, 1, constant_values=True)) - 1
    return shapely.union_all(boxes(blocked, grid.cell_size))


def scattered(seed, **options):
    random = np.random.default_rng(seed)
    size = [1.0, 0.05, (1.0, 2.5), (3.0, 1.0)][seed % 4]
    return mw.Grid(random.random((40, 50)) > 0.012, cell_size=size, **options), random


@pytest.mark.parametrize("cut_corners", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_just_those_cells_are_blocked_that_are_too_near(seed, cut_corners):
    grid, random = scattered(seed, cut_corners=cut_corners)
    cells = np.argwhere(np.ones(grid.shape))
    own = boxes(cells, grid.cell_size) if cut_corners else shapely.points((cells * grid.cell_size)[:, ::-1])
    away = shapely.distance(own, obstacles_of(grid)).reshape(grid.shape)
    for radius in np.r_[0.01, 0.5, 1, 1.5, random.uniform(0, 6, 5), 1000, math.inf] * min(grid.cell_size):
        assert np.array_equal(grid.without(radius=radius).costs == np.inf, away < radius * (1 - 1e-7))


@pytest.mark.parametrize("rules", [{}, {"moves": 4}, {"moves": 16}, {"cut_corners": True}])
@pytest.mark.parametrize("seed", range(12))
def test_routes_keep_clear_also_when_smoothed(seed, rules):
    grid, random = scattered(seed, **rules)
    radius, obstacles = random.uniform(0.3, 1.8) * min(grid.cell_size), obstacles_of(grid)
    wide = grid.without(radius=radius)
    free = np.argwhere(wide.costs < np.inf)
    reach = max((mw.distances(wide, tuple(cell)) for cell in free[::97]), key=lambda costs: np.isfinite(costs).sum())
    start, goal = map(tuple, np.argwhere(reach < np.inf)[[0, -1]].tolist())
    for route in mw.sample(wide, start, goal, n=6, seed=seed):
        for line in (route, route.smoothed(), route.smoothed(max_offset=math.inf)):
            assert shapely.distance(shapely.LineString(line.xy), obstacles) >= radius * (1 - 1e-7)
        legs = np.diff(np.asarray(line), axis=0) @ (1, 1j)
        assert np.all(np.abs(np.angle(legs[1:] / legs[:-1])) > 1e-9)
        assert len(line) < len(route.nodes) / 2


def test_a_unit_fits_a_door_of_its_own_width():
    free = np.ones((11, 11), bool)
    free[5, :4] = free[5, 7:] = False
    assert mw.shortest(mw.Grid(free).without(radius=1.5), (2, 5), (8, 5)).cost == 6
    with pytest.raises(mw.NoRouteError, match=r"widened by the radius of 1\.6"):
        mw.shortest(mw.Grid(free).without(radius=1.6), (2, 5), (8, 5))


def test_in_degrees_the_radius_is_metres_at_every_latitude():
    grid = mw.Grid(np.ones((601, 61)), transform=(0.1, 0, 0, 0, -0.1, 65.05), crs="EPSG:4326")
    blocked = grid.without(cells=[(50, 30), (550, 30)], radius=50_000).costs[:, 15:46] == np.inf
    assert blocked[[50, 550]].sum(axis=1).tolist() == [19, 11]  # cells are 5.58 km wide at 60°, and 10.96 km at 10°
    assert blocked[20:80, 15].sum() == 9  # and 11.14 km high


def test_the_radius_stays_and_nothing_is_widened_twice():
    grid = mw.Grid.from_obstacles((40, 50), [(9, 9), (20, 24)])
    door, wide = [(20, 20)], pickle.loads(pickle.dumps(grid.without(radius=1.7)))
    shut = np.where(grid.without(cells=door).costs < np.inf, 1.0, np.inf)
    expected = grid.without(cells=door, radius=1.7)
    for same in (wide.without(cells=door), wide.without(cells=door, radius=1.7), wide.with_costs(shut)):
        assert np.array_equal(same.costs, expected.costs)
    assert not np.array_equal(wide.costs, expected.costs)
    assert np.array_equal(wide.without(radius=2.2).costs, grid.without(radius=2.2).costs)
    assert np.array_equal(grid.without(radius=0).costs, grid.costs)
    assert wide.with_costs(np.ones(grid.shape, bool)).without(cells=door).describe()["free_cells"] == 1999


def test_an_area_is_widened():
    grid = mw.Grid(np.ones((15, 15)))
    by_area = grid.without(area=shapely.box(6.8, 6.8, 7.2, 7.2), radius=2)
    assert np.array_equal(by_area.costs, grid.without(cells=[(7, 7)], radius=2).costs)


WIDE = mw.Grid.from_obstacles((40, 40), [(20, 20)]).without(radius=8)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mw.shortest(WIDE, (20, 22), (10, 10)), r"start \(20, 22\) is blocked by the radius of 8"),
        (lambda: mw.shortest(WIDE, (10, 10), (0, 9)), "goal .* edge of the map"),
        (lambda: mw.shortest(WIDE, (20, 20), (10, 10)), "is a blocked cell"),
        (lambda: mw.shortest(WIDE, mw.XY(20, 21), (10, 10)), "cell that the radius of 8 leaves open"),
        (lambda: WIDE.without(radius=3), "already widened"),
        (lambda: WIDE.without(radius=math.nan), "radius must be a number"),
        (lambda: mw.Graph([0], [1], [1]).without(radius=1), "a graph has none"),
    ],
)
def test_refused(call, message):
    with pytest.raises(mw.InputError, match=message):
        call()


def test_the_option_widens_what_is_closed_too(tmp_path):
    np.save(path := tmp_path / "hall.npy", np.ones((9, 9), bool))
    trip = ["route", str(path), "--from", "4,1", "--to", "4,7", "--close", "4,4", "--json", "--radius"]
    cells = np.array(json.loads(CliRunner().invoke(main, [*trip, "1"]).stdout)["nodes"])
    assert np.abs(cells - 4).max(axis=1).min() == 2
    assert "blocked by the radius of 2" in CliRunner().invoke(main, [*trip, "2"]).stderr


def test_a_point_that_snaps_into_a_pocket_is_named():
    free = np.ones((7, 20), bool)
    free[:, 4] = False
    free[3, 4] = True  # a door that is too narrow
    grid, inside, outside = mw.Grid(free).without(radius=1.2), mw.XY(0, 3), mw.XY(15, 3)
    size = np.isfinite(mw.distances(grid, inside)).sum()
    for role, ends in (("start", (inside, outside)), ("goal", ((3, 15), inside))):
        message = rf"The {role} XY.x=0.*snaps to .3, 1.*radius of 1.2.*pocket of {size} cells"
        with pytest.raises(mw.NoRouteError, match=message):
            mw.shortest(grid, *ends)
