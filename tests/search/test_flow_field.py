"""`flow_field`: following it gives a cheapest route from everywhere, and it can be drawn and saved."""

import csv
import json
import math

import numpy as np
import pytest
import rasterio
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.quiver import Quiver
from oracles import bellman_ford, graphs, grids, places, triangulation

import manyways as mw
from manyways.cli import main

ROOM = mw.Grid(np.array([[1, 1, 1, 0, 1], [1, 0, 1, 0, 1], [1, 0, 1, 0, 1]], bool), moves=4)
STEPS = [[[0, 1], [0, 1], [1, 0], [0, 0], [0, 0]], [[-1, 0], [0, 0], [1, 0], [0, 0], [0, 0]]]
STEPS += [[[-1, 0], *[[0, 0]] * 4]]
TOWN = mw.Graph(
    list("aabc"), list("bggd"), [1, 5, 1, 1], coords={"a": (0, 0), "b": (1, 1), "g": (3, 0), "c": (4, 0), "d": (5, 0)}
)


def followed(flow, start):
    space, on_grid = flow.space, flow.edges is None
    at, visited = start if on_grid else space.index(start), []
    while at not in visited:
        visited.append(at)
        at = tuple(flow.next[at].tolist()) if on_grid else int(flow.next[at])
    assert at == visited[-1]
    if on_grid or len(visited) == 1:
        return space.route(visited if on_grid else [start])
    route = space.route([space.nodes[at] for at in visited])
    assert space.costs[flow.edges[visited[:-1]]].sum() == pytest.approx(route.cost)
    for tail, head, edge in zip(visited, visited[1:], flow.edges[visited], strict=False):
        assert edge in space.edges_between(space.nodes[tail], space.nodes[head])
    return route


@given(graphs() | grids(), st.data())
def test_following_gives_a_cheapest_route(space, data):
    goals = data.draw(st.lists(st.sampled_from(places(space)), min_size=1, max_size=3))
    flow = mw.flow_field(space, mw.AnyOf(goals))
    assert np.array_equal(flow.values, mw.distances(space, mw.AnyOf(goals), reverse=True))
    for start in places(space):
        costs, at = bellman_ford(space, start), start if flow.edges is None else space.index(start)
        least = min(costs[goal] for goal in goals)
        if least == math.inf:
            assert np.all(flow.next[at] == -1)
        else:
            route = followed(flow, start)
            assert route.ends[1] in goals
            assert route.cost == pytest.approx(least)
        stays = least == math.inf or start in goals
        if flow.edges is None:
            assert flow.direction[at].tolist() == ([0, 0] if stays else (flow.next[at] - at).tolist())
        else:
            assert (flow.edges[at] == -1) == stays


@pytest.mark.parametrize("formula", ["cost", "cost + toll", "toll", "cost + 3*climb(height)"])
def test_free_ground_and_prices_that_differ_by_direction(formula):
    random = np.random.default_rng(1)
    costs, toll, height = random.integers(0, 3, (3, 9, 11)) * (random.random((3, 9, 11)) < 0.4)
    score = {"toll": mw.scores.total("toll"), "cost": mw.scores.cost, "3*climb(height)": 3 * mw.scores.climb("height")}
    first, *others = map(score.get, formula.split(" + "))
    grid = mw.Grid(costs, attrs={"toll": toll, "height": height}).with_costs(sum(others, first))
    flow = mw.flow_field(grid, (4, 4))
    for start in places(grid):
        route = followed(flow, start)
        assert route.ends[1] == (4, 4)
        assert route.cost == pytest.approx(mw.shortest(grid, start, (4, 4)).cost)


def test_a_large_grid_that_is_searched_in_strips():
    costs = np.random.default_rng(0).integers(0, 4, (800, 800))
    flow = mw.flow_field(mw.Grid(costs), (400, 400))
    assert followed(flow, (0, 799)).cost == pytest.approx(mw.shortest(flow.space, (0, 799), (400, 400)).cost)
    ahead = flow.next[..., 0] * 800 + flow.next[..., 1]
    for _ in range(20):
        ahead = ahead.take(ahead)
    assert np.all(ahead == 400 * 800 + 400)


def test_max_cost():
    flow = mw.flow_field(ROOM, (2, 2), max_cost=2)
    assert np.argwhere(flow.next[..., 0] >= 0).tolist() == [[0, 2], [1, 2], [2, 2]]
    assert np.array_equal(flow.values, mw.distances(ROOM, (2, 2), reverse=True, max_cost=2))


def test_on_streets_a_point_stands_for_the_nearer_end():
    street = mw.Graph([0, 1], [1, 2], [9, 9], coords=[(0, 0), (9, 0), (18, 0)], streets=True, directed=False)
    flow = mw.flow_field(street, mw.XY(11, 1))
    assert (flow.goal, flow.next.tolist(), flow.direction.tolist()) == (1, [1, 1, 1], [[9, 0], [0, 0], [-9, 0]])


@pytest.mark.parametrize(
    "space",
    [
        ROOM.with_costs(mw.scores.cost + mw.scores.turns),
        mw.Graph([(0, 0), 1], [1, 2], [1, 1], banned_turns=[(0, 1)]),
        mw.Graph([(0, 0), 1], [1, 2], [1, 1], turn_costs={(0, 1): 3}),
        mw.Graph([(0, 0), 1], [1, 2], [1, 1], local_edges=[0]),
    ],
)
def test_rules_that_depend_on_the_way_so_far_are_refused(space):
    with pytest.raises(mw.InputError, match="depends on how a route arrives"):
        mw.flow_field(space, (0, 0))


def arrows_of(flow):
    (arrows,) = [part for part in mw.plots.figure_of(flow).axes[0].collections if isinstance(part, Quiver)]
    return arrows.XY, np.column_stack([arrows.U, arrows.V])


def test_arrows_point_along_the_steps():
    tails, arrows = arrows_of(mw.flow_field(ROOM, mw.AnyOf([(2, 2), (0, 4)])))
    shown = {(int(y), int(x)): np.sign(arrow[::-1]).tolist() for (x, y), arrow in zip(tails, arrows, strict=True)}
    assert (len(shown), shown[0, 0], shown[1, 2], shown[2, 4]) == (8, [0, 1], [1, 0], [-1, 0])
    tails, arrows = arrows_of(mw.flow_field(TOWN, "g"))
    assert (tails.tolist(), np.sign(arrows).tolist()) == ([[0, 0], [1, 1]], [[1, 1], [1, -1]])


def test_arrows_are_thinned_on_a_large_map():
    assert 500 < len(arrows_of(mw.flow_field(mw.Grid(np.ones((700, 900))), (5, 5)))[0]) < 6000
    assert 500 < len(arrows_of(mw.flow_field(triangulation(20_000)[0], 0))[0]) < 6000
    assert "<img" in mw.flow_field(mw.Grid([[1.0]]), (0, 0))._repr_html_()


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_files_hold_the_steps(tmp_path):
    flow = mw.flow_field(ROOM, (2, 2))
    for name in ("flow.json", "flow.csv", "flow.tif", "flow.parquet", "flow.gpkg"):
        flow.save(tmp_path / name)
    record = json.loads((tmp_path / "flow.json").read_text())
    assert (record["direction"], record["next"][0]) == (STEPS, [[0, 1], [0, 2], [1, 2], [-1, -1], [-1, -1]])
    rows = list(csv.DictReader((tmp_path / "flow.csv").read_text().splitlines()))
    assert len(rows) == 10
    for row in rows:
        assert [int(row["row_step"]), int(row["col_step"])] == STEPS[int(row["row"])][int(row["col"])]
    with rasterio.open(tmp_path / "flow.tif") as tiff:
        assert tiff.descriptions == ("distance", "row_step", "col_step")
        assert np.array_equal(np.nan_to_num(np.dstack([tiff.read(2), tiff.read(3)])), STEPS)
        assert np.isnan(tiff.read()[:, 0, 4]).all()
    with pytest.raises(mw.InputError, match="no arrows"):
        flow.save(tmp_path / "flow.html")

    mw.flow_field(TOWN, "g").save(tmp_path / "town.csv")
    rows = csv.DictReader((tmp_path / "town.csv").read_text().splitlines())
    steps = {row["node"]: (row["next_node"], int(row["next_edge"]), row["distance"]) for row in rows}
    assert (steps["a"], steps["g"], steps["c"]) == (("b", 0, "2.0"), ("g", -1, "0.0"), ("c", -1, ""))


def test_the_command(tmp_path):
    np.save(path := tmp_path / "row.npy", np.ones((1, 6), bool))
    result = CliRunner().invoke(main, ["flow-field", str(path), "--to", "0,0", "--to", "0,5", "--json"])
    assert json.loads(result.stdout)["next"] == [[[0, 0], [0, 0], [0, 1], [0, 4], [0, 5], [0, 5]]]
    result = CliRunner().invoke(main, ["flow-field", str(path), "--to", "0,0", "-o", str(tmp_path / "flow.png")])
    assert result.exit_code == 0
    assert (tmp_path / "flow.png").exists()


def test_directions_can_be_scaled():
    assert (mw.flow_field(mw.Grid(np.ones((1, 2))), (0, 1)).direction[0, 0] * 200).tolist() == [0, 200]
