"""Slopes and knight's moves, against explicit directed graphs."""

import math
import pickle
from itertools import pairwise, product

import numpy as np
import pyproj
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import cells_along, cells_of_step, nodes_of, slope_factor, tobler
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from manyways import scores
from manyways.plots.relief import shade_of
from manyways.spaces.grid.terrain.kernels import factor_at
from manyways.spaces.grid.terrain.table import bounds_of, tabulated

FUNCTIONS = {
    "tobler": tobler,
    "naismith": lambda s: 0.72 + 6 * max(s, 0),
    "herzog": lambda s: (
        1337.8 * s**6 + 278.19 * s**5 - 517.39 * s**4 - 78.199 * s**3 + 93.419 * s**2 + 19.825 * s + 1.64
    ),
    "llobera-sluckin": lambda s: 2.635 + 17.37 * s + 42.37 * s**2 - 21.43 * s**3 + 14.93 * s**4,
    "length": lambda _: 1.0,
}
OWN = {
    "a jump at a slope that occurs": lambda s: np.where(s > 0.1, 5.0, 1.0),
    "the same, inclusive": lambda s: np.where(s >= 0.1, 5.0, 1.0),
    "level ground apart": lambda s: np.where(s == 0, 1.0, np.where(s > 0, 3.0, 2.0)),
    "one number at a time": lambda s: math.exp(s) if s < 0.2 else math.inf,
    "free downhill": lambda s: np.maximum(s, 0),
    "a root": lambda s: 1 + np.sqrt(np.abs(s)),
    "degrees": lambda s: 1 + np.degrees(np.arctan(s)) ** 2,
    "a table": lambda s: np.interp(s, [-0.3, -0.07, 0.01, 0.33], [4, 0.5, 1, 9]),
    "a constant": lambda _: 2,
    "the mean of there and back": lambda s: np.mean([np.exp(s), np.exp(-s)]),
}
GLOBE = pyproj.Geod(ellps="WGS84")


def hills(side=24, seed=0):
    """Whole metres, as in most elevation models, so that slopes such as 0 and 0.1 occur exactly."""
    heights = gaussian_filter(np.random.default_rng(seed).normal(size=(side, side + 5)), 2)
    return np.rint(12 * heights / heights.std())


def explicit(grid, function):
    """A matrix with every legal step, from the definitions."""
    found, longest = {}, {4: {1}, 8: {1, 2}, 16: {1, 2, 5}}[grid.moves]
    free = {tuple(cell) for cell in np.argwhere(grid.costs < math.inf).tolist()}
    steps = [step for step in product(range(-2, 3), repeat=2) if step[0] ** 2 + step[1] ** 2 in longest]
    for (down, across), (row, col) in product(steps, free):
        cells = [(row + a, col + b) for a, b in cells_of_step((0, 0), (down, across))]
        other = cells[-1]
        if {*cells, *([(row, other[1]), (other[0], col)] if len(cells) == 2 else [])} <= free:
            length = math.hypot(down * grid.cell_size[0], across * grid.cell_size[1])
            if grid.crs:
                a, _, c, _, e, f = grid.transform
                length = GLOBE.inv(c, f + e * (row + 0.5), c + a * across, f + e * (other[0] + 0.5))[2]
            cost = length * np.mean([grid.costs[cell] for cell in cells])
            if (factor := slope_factor(grid, (row, col), other, length, function)) < math.inf:
                found[grid.index((row, col)), grid.index(other)] = cost * factor
    return csr_array((list(found.values()), tuple(np.array(list(found), np.int32).T)), (grid.costs.size,) * 2)


def check_against_scipy(grid, function, start):
    matrix = explicit(grid, function)
    for reverse in (False, True):
        expected = dijkstra(matrix.T if reverse else matrix, indices=grid.index(start)).reshape(grid.shape)
        np.testing.assert_allclose(mw.distances(grid, start, reverse=reverse), expected, rtol=1e-10, atol=1e-10)
    farthest = grid.place_at(np.nan_to_num(expected, posinf=0).argmax())
    for method in ("auto", "astar", "dijkstra"):
        assert mw.shortest(grid, farthest, start, method=method).cost == pytest.approx(expected[farthest], 1e-10)


@pytest.mark.parametrize(("name", "moves"), list(zip(FUNCTIONS, [16, 8, 16, 4, 16], strict=True)))
def test_published_functions(name, moves):
    random, heights = np.random.default_rng(1), hills()
    heights[random.random(heights.shape) < 0.05], heights[9, 9] = np.nan, 0
    friction = random.uniform(1, 3, heights.shape)
    grid = mw.Grid.from_elevation(heights, slope_cost=name, friction=friction, moves=moves, cell_size=(30, 20))
    check_against_scipy(grid, FUNCTIONS[name], (9, 9))


@pytest.mark.parametrize("name", OWN)
def test_any_function(name):
    grid = mw.Grid.from_elevation(hills(14), slope_cost=OWN[name], cell_size=30)
    check_against_scipy(pickle.loads(pickle.dumps(grid)), lambda slope: float(OWN[name](slope)), (7, 7))


@pytest.mark.parametrize("moves", [8, 16])
def test_degrees_with_voids_and_a_limit(moves):
    heights = np.ma.masked_array(2 * hills(), np.random.default_rng(2).random((24, 29)) < 0.05)
    heights[9, 9] = 0
    options = {"transform": (1e-3, 0, 10, 0, -1e-3, 62), "crs": 4326}
    check_against_scipy(mw.Grid.from_elevation(heights, max_slope=0.15, moves=moves, **options), tobler, (9, 9))


@pytest.mark.parametrize("moves", [8, 16])
def test_andorra(data, moves):
    whole = mw.read(data / "raster" / "N42E001.hgt.zip")
    assert (whole.moves, whole.unit, whole.left_out) == (16, "seconds", {"cells with no data": 7652})
    row, col = (np.argwhere(np.isnan(whole.heights[500:, 600:]))[0] + (485, 585)).tolist()
    a, _, c, _, e, f = whole.transform
    options = {"transform": (a, 0, c + a * col, 0, e, f + e * row), "crs": whole.crs, "moves": moves}
    grid = mw.Grid.from_elevation(whole.heights[row : row + 30, col : col + 30], **options)
    assert np.isnan(grid.heights).any()
    check_against_scipy(grid, tobler, (0, 0))


@pytest.mark.parametrize("moves", [8, 16])
@pytest.mark.parametrize("name", ["tobler", "naismith", "herzog", "llobera_sluckin"])
def test_itinera(name, moves):
    itinera, heights = pytest.importorskip("itinera"), hills(60)
    matrix = itinera.build_conductance(heights, 30, getattr(itinera, name), moves)[0]
    grid = mw.Grid.from_elevation(heights, slope_cost=name, moves=moves, cell_size=30)
    for reverse in (False, True):
        expected = itinera.accumulated_cost(matrix.T.tocsr() if reverse else matrix, grid.index((20, 30)))
        np.testing.assert_allclose(mw.distances(grid, (20, 30), reverse=reverse).ravel(), np.ravel(expected), rtol=1e-7)


@given(st.floats(-150, 150), st.floats(0, 150))
def test_the_table_follows_tobler_up_to_its_limit(slope, steepest):
    table, expected = tabulated(tobler, steepest), tobler(np.clip(slope, -steepest, steepest))
    found, is_open = factor_at(table, slope), abs(slope) <= steepest * (1 + 1e-9) and expected <= 1e200
    assert found == (pytest.approx(expected, 1e-11) if is_open else math.inf)
    least, most = bounds_of(table)
    assert found == math.inf or least * (1 - 1e-12) <= found <= most * (1 + 1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"slope_cost": "toblre"}, "one of 'tobler'"),
        ({"slope_cost": lambda s: 1 + 10 * s}, r"slope_cost is -\S+ at a slope of -0.1"),
        ({"slope_cost": np.sqrt}, "slope_cost is nan"),
        ({"slope_cost": lambda s: s[:2]}, "one number for each slope"),
        ({"slope_cost": lambda s: np.random.default_rng(0).random(len(s))}, "too rough"),
        ({"max_slope": -1}, "max_slope must be a number of at least 0"),
        ({"max_slope": "25"}, "written as 25% or 14deg"),
        ({"friction": np.ones((2, 2))}, r"friction has shape \(2, 2\)"),
        ({"friction": -1}, r"In the friction, cell \(0, 0\) has cost -1.*friction raster's own nodata"),
        ({"friction": (hills() > 0) * 1}, "friction holds only 0 and 1"),
        ({"friction": [[1], [1, 2]]}, "friction must be an array of real numbers"),
        ({"friction": "cover.tif"}, "For a file, use mw.read"),
        ({"moves": 32}, "4, 8 or 16"),
        ({"nodata": hills()[0, 0], "start": (0, 0)}, r"start \(0, 0\) is a blocked cell"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.Grid.from_elevation(hills(), cell_size=30, **options)


def test_booleans_are_no_heights():
    with pytest.raises(mw.InputError, match="not booleans"):
        mw.Grid.from_elevation(hills() > 0)


@pytest.mark.parametrize(
    ("friction", "expected"),
    [
        ([[-9999, 2, np.nan]], [math.inf, 2, math.inf]),
        ([[True, True, False]], [math.inf, 1, math.inf]),
        (np.ma.masked_array([[1, 0, 1]], [[0, 0, 1]]), [math.inf, 0, math.inf]),
        (0, [math.inf, 0, 0]),
    ],
)
def test_friction_blocks_cells_and_is_not_read_in_voids(friction, expected):
    assert mw.Grid.from_elevation([[-9999, 0, 0]], nodata=-9999, friction=friction).costs.tolist() == [expected]


def test_a_limit_in_percent_is_noticed():
    with pytest.warns(UserWarning, match="for 25%, give 0.25"):
        mw.Grid.from_elevation(hills(), cell_size=30, max_slope=25)


def test_a_step_at_the_limit_is_open_and_a_cliff_is_named():
    grid = mw.Grid.from_elevation([[0, 3, 6, 10, 13, 30]], cell_size=30, max_slope="10%")
    assert mw.shortest(grid, (0, 2), (0, 0)).duration == pytest.approx(60 * tobler(-0.1))
    with pytest.raises(mw.NoRouteError, match=r"steps that are too steep for max_slope=0\.1"):
        mw.shortest(grid, (0, 0), (0, 4))
    with pytest.raises(mw.NoRouteError, match="Every step at the goal is too steep"):
        mw.shortest(grid, (0, 0), (0, 5))
    assert grid.component_count == 3


@pytest.mark.parametrize(("rise", "max_slope"), [(1, "45deg"), (0.1, 0.1), (0.07, "7%")])
def test_rounding_closes_no_step_at_the_limit(rise, max_slope):
    ramp = mw.Grid.from_elevation([2000 + rise * np.arange(30)], max_slope=max_slope)
    assert mw.shortest(ramp, (0, 0), (0, 29)).cost == pytest.approx(29 * tobler(rise))
    assert mw.shortest(ramp, (0, 29), (0, 0)).cost == pytest.approx(29 * tobler(-rise))


def test_a_function_is_not_asked_beyond_the_limit():
    grid = mw.Grid.from_elevation([[0, 1, 9]], cell_size=8, max_slope=0.125, slope_cost=lambda slope: 1 + 8 * slope)
    assert grid.neighbors((0, 1)) == [((0, 0), 0)]


def test_no_route_blames_slopes_only_where_they_are_the_cause():
    downhill = mw.Grid.from_elevation([[9, 1, 1, 0]], slope_cost=lambda s: np.where(s > 0, np.inf, 1), max_slope=2)
    with pytest.raises(mw.NoRouteError, match="Every step at the start is too steep for max_slope=2 or for slope_cost"):
        mw.shortest(downhill, (0, 3), (0, 1))
    pit = mw.Grid.from_elevation([[9, 9, 1, 0]], slope_cost=lambda s: np.where(s > 0, np.inf, 1), max_slope=2)
    with pytest.raises(mw.NoRouteError, match="Blocked cells, or steps"):  # the goal can be entered, but not left
        mw.shortest(pit, (0, 0), (0, 3))
    with pytest.raises(mw.NoRouteError, match="Blocked cells"):
        mw.shortest(mw.Grid.from_elevation([[0, np.nan, 0, 0]], max_slope=0.1), (0, 0), (0, 3))


def test_new_friction_keeps_the_duration():
    grid = mw.Grid.from_elevation([[0, 3]], cell_size=30, attrs={"bog": [[2, 2]]})
    for friction in ([[2, 2]], "bog"):
        assert mw.shortest(grid.with_costs(friction), (0, 0), (0, 1)).duration == pytest.approx(60 * tobler(0.1))
    assert grid.with_costs(scores.cost + scores.climb()).with_costs([[2, 2]]).unit is None


@pytest.mark.parametrize("moves", [8, 16])
@pytest.mark.parametrize("extra", [8 * scores.climb(), 20 * scores.turns + scores.total("bog")], ids=repr)
def test_a_matrix_of_times_under_a_formula(moves, extra):
    bog = np.random.default_rng(1).uniform(1, 2, hills().shape)
    grid = mw.Grid.from_elevation(hills(), cell_size=30, friction=bog, moves=moves, attrs={"bog": bog})
    grid, few, many = grid.with_costs(scores.cost + extra), [(1, 2)], [(1, 2), (9, 9), (8, 0)]
    for starts, goals in ((few, many), (many, few)):  # by trees from the starts, and from the goals
        expected = [[mw.shortest(grid, start, goal).duration for goal in goals] for start in starts]
        np.testing.assert_allclose(mw.matrix(grid, starts, goals, of="time"), expected)


def test_a_route_of_no_steps_costs_nothing_under_a_total():
    tolls = scores.total([[3, 4]])
    grid = mw.Grid([[1, 1]]).with_costs(tolls)
    stay = mw.shortest(grid, (0, 0), (0, 0))
    assert (stay.cost, tolls(stay)) == (0, 3)
    assert mw.matrix(grid, [(0, 0), (0, 1)]).tolist() == [[0, 7], [7, 0]]


def test_copies_keep_slopes_voids_and_limits():
    heights = hills()
    heights[3, 3] = np.nan
    grid = mw.Grid.from_elevation(heights, cell_size=30, max_slope=0.2)
    expected = mw.distances(grid, (9, 9))
    for costs in (np.full(grid.shape, 2.0), 2 * scores.cost):
        np.testing.assert_allclose(mw.distances(grid.with_costs(costs), (9, 9)), 2 * expected)
    assert np.array_equal(mw.distances(grid.with_costs(np.ones(grid.shape, bool)), (9, 9)), expected)
    climbing = mw.distances(grid.with_costs(scores.climb()), (9, 9))
    assert np.array_equal(climbing < math.inf, expected < math.inf)
    others = [mw.Grid.from_elevation(h, cell_size=30, max_slope=s) for h, s in ((heights, 0.21), (-heights, 0.2))]
    assert len({space.fingerprint(scored=False) for space in (grid, *others)}) == 3


def test_16_moves_overstate_a_straight_line_by_under_3_percent():
    lengths = mw.distances(mw.Grid(np.ones((101, 101), bool), moves=16), (50, 50))
    straight = np.hypot(*(np.indices((101, 101)) - 50))
    assert np.all((straight <= lengths + 1e-9) & (lengths <= 1.028 * straight))


@pytest.mark.parametrize("wall", [np.eye(9, dtype=bool), np.arange(81).reshape(9, 9) % 9 == 4])
def test_no_move_hops_a_wall(wall):
    with pytest.raises(mw.NoRouteError):
        mw.shortest(mw.Grid(~wall, moves=16), (8, 0), (0, 8))


@pytest.mark.parametrize("formula", [scores.cost, scores.cost + 3 * scores.turns])
def test_crossed_cells_count(formula, tmp_path):
    toll = np.random.default_rng(0).random((24, 29))
    grid = mw.Grid.from_elevation(hills(), cell_size=30, friction=1 + toll, attrs={"toll": toll}).with_costs(formula)
    routes, heat = mw.sample(grid, (2, 2), (20, 27), 40, seed=1), np.zeros(grid.shape)
    for route, total, climb in zip(routes, *map(routes.scores, (scores.total("toll"), scores.climb())), strict=True):
        cells = cells_along(nodes_of(route))
        assert len(cells) > len(route.nodes)
        assert route.cells.tolist() == [list(cell) for cell in cells]
        assert route["toll"].tolist() == [toll[cell] for cell in cells]
        assert total == pytest.approx(route["toll"].sum())
        assert climb == pytest.approx(np.diff(route.heights).clip(0).sum())
        assert route.length == pytest.approx(30 * np.hypot(*np.diff(route.nodes, axis=0).T).sum())
        heat[tuple(np.array(list(set(cells))).T)] += 1 / 40
    np.testing.assert_allclose(routes.heat(), heat)
    best = routes.shortest
    assert mw.matrix(grid, [(2, 2)], [(20, 27)], of="toll").item() == pytest.approx(best["toll"].sum())
    np.testing.assert_allclose(
        mw.batch(grid, [((2, 2), (20, 27))], tmp_path / "trips", n=1).flows, mw.Routes.alone(best, "one").heat()
    )
    assert grid.route(best.nodes).cost == best.cost


def test_overlap_counts_crossed_cells():
    grid = mw.Grid(np.ones((3, 5), bool), moves=16)
    knights = grid.route([(0, 0), (1, 2), (2, 4)])
    assert mw.overlap(knights, grid.route(knights.cells), radius=0) == 1
    assert mw.overlap(knights, grid.route([(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (1, 4), (2, 4)]), radius=0) == 3 / 8


def test_expected_heat_counts_crossed_cells():
    routes = mw.sample(
        mw.Grid.from_elevation(hills(), cell_size=30),
        (2, 2),
        (20, 27),
        20_000,
        method="logit",
        temperature=0.05,
        seed=1,
    )
    assert np.abs(routes.expected_heat() - routes.heat()).max() < 0.03


def test_smoothing_keeps_the_limit_on_slope():
    """On a plane of 40%, a route has to zigzag to keep to 25%."""
    plane = mw.Grid.from_elevation(np.arange(40.0)[:, None].repeat(40, axis=1) * 4, cell_size=10, max_slope=0.25)
    for route in mw.sample(plane, (2, 20), (36, 20), 20, seed=1):
        legs = np.diff(route.smoothed(max_offset=math.inf), axis=0)
        assert np.all(4 * np.abs(legs[:, 0]) <= 2.5 * np.hypot(*legs.T) + 1e-9)
        assert len(legs) < len(route.steps)


def test_smoothing_goes_round_a_hill_that_the_route_does():
    hill = np.maximum(0, 10 - np.hypot(*(np.indices((41, 41)) - 20))) * 8
    corners = mw.shortest(mw.Grid.from_elevation(hill, cell_size=10), (20, 0), (20, 40)).smoothed(max_offset=math.inf)
    along = np.concatenate([np.linspace(*leg, 50) for leg in pairwise(corners)])
    assert np.hypot(*(along - 20).T).min() > 8


def test_loops_over_hills():
    loops = mw.loops(mw.Grid.from_elevation(hills(80), cell_size=30, max_slope=0.3), (40, 40), 3000, n=4, seed=1)
    assert len(loops) == 4
    assert np.all(np.abs(loops.lengths / 3000 - 1) <= 0.02)


@pytest.mark.parametrize("placing", [{}, {"transform": (1, 0, 0, 0, -1, 0)}, {"transform": (1, 0, 0, 0, 1, 0)}])
def test_the_light_is_from_the_upper_left(placing):
    shade = shade_of(mw.Grid.from_elevation(-np.hypot(*(np.indices((21, 21)) - 10.0)), **placing), np.s_[:, :], 1)
    upper, lower = (15, 5) if placing.get("transform", [0] * 6)[4] > 0 else (5, 15)
    assert shade[upper, 5] < shade[upper, 15] - 0.05 < shade[lower, 15] - 0.1


def test_areas_go_with_slopes_separation_and_traces():
    grid, (rows, cols) = mw.Grid.from_elevation(hills(60), cell_size=30), np.indices((60, 65))
    west, east = (np.hypot(rows - 30, cols - col) < 6 for col in (6, 58))
    trip, least = (grid, mw.AnyOf(west), mw.AnyOf(east)), mw.distances(grid, mw.AnyOf(west))[east].min()
    apart = mw.alternatives(*trip, 4, min_separation=120, max_stretch=1.6)
    (traced,) = mw.sample(*trip, method="softmax", trace=True, seed=1)
    assert (len(apart), apart.shortest.cost) == (4, least)
    assert east[traced.trace[-1].node]
    for route in (*apart, traced):
        assert west[tuple(route.nodes.T)].nonzero()[0].tolist() == [0]
        assert east[tuple(route.nodes.T)].nonzero()[0].tolist() == [len(route.steps)]
        assert grid.route(route.nodes).cost == route.cost
