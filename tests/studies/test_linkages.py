"""`linkages`, against a whole surface for each patch, and the commands that take patches."""

import csv
import json
import math
from itertools import combinations

import numpy as np
import pytest
import rasterio
import shapely
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import arcs, places, super_source, triangulation
from pytest import approx

import manyways as mw
from manyways.cli import main

STRIP = np.zeros((9, 30), int)
STRIP[2:7, :3], STRIP[2:7, 12:15], STRIP[2:7, 27:] = 1, 2, 5


@given(st.integers(0, 10_000), st.sampled_from([0, 2.5, math.inf, None]), st.booleans())
def test_the_mosaic_of_neighbours(seed, cutoff, has_walls):
    random = np.random.default_rng(seed)
    costs = np.where(random.random((7, 9)) < 0.25 * has_walls, np.inf, random.uniform(1, 9, (7, 9)))
    labels = random.choice(6, costs.shape, p=[0.85, *[0.03] * 5]) * (costs < np.inf)
    grid = mw.Grid(costs)
    patches = {label: list(map(tuple, np.argwhere(labels == label).tolist())) for label in np.unique(labels)[1:]}
    assume(len(patches) > 1)
    away = {label: super_source(grid, cells) for label, cells in patches.items()}
    owner = {cell: min(patches, key=lambda label: away[label][cell]) for cell in places(grid)}
    met = {(owner[tail], owner[head]) for tail, head, *_ in arcs(grid) if away[owner[tail]][tail] < math.inf}
    pairs = {(a, b): min(away[a][cell] for cell in patches[b]) for a, b in combinations(patches, 2) if (a, b) in met}
    if not pairs:
        with pytest.raises(mw.NoRouteError):
            mw.linkages(grid, labels)
        return
    found = mw.linkages(grid, labels, cutoff=cutoff, n=0)
    assert {(row["start"], row["goal"]): row["cost"] for row in found.pairs} == approx(pairs)
    assert set(found.isolated) == set(patches) - {end for pair in pairs for end in pair}
    assert found.cutoff == approx(np.median(list(pairs.values())) / 4 if cutoff is None else cutoff)
    expected = np.full(costs.shape, np.inf)
    for cell in places(grid):
        expected[cell] = min(away[a][cell] + away[b][cell] - cost for (a, b), cost in pairs.items())
    assert found.mosaic.values == approx(np.where(expected <= found.cutoff + 1e-9, expected, np.inf), abs=1e-9)


def test_heat_adds_up_over_the_pairs():
    grid = mw.Grid(np.ones(STRIP.shape), moves=4)
    found = mw.linkages(grid, STRIP, seed=1, threads=1, max_stretch=1)
    assert [link[:2] for link in found.links] == [(1, 2), (2, 5)]
    assert found.heat.values.sum(axis=0) == approx([0, 0, *[1] * 11, 0, *[1] * 14, 0, 0])
    assert np.all(found.heat.values[2:7, 8] > 0.02)
    assert np.array_equal(found.heat.values, mw.linkages(grid, STRIP, seed=1, threads=2, max_stretch=1).heat.values)


def test_costs_that_differ_by_direction_are_linked_both_ways():
    graph = mw.Graph([0, 1, 1, 2, 2, 0], [1, 0, 2, 1, 3, 2], [1, 5, 1, 5, 1, 2.5])
    found = mw.linkages(graph, [1, 0, 2, 3], cutoff=1)
    assert [(start, goal, route.cost) for start, goal, route in found.links] == [(1, 2, 2), (2, 1, 10), (2, 3, 1)]
    assert found.mosaic.values.tolist() == [0, 0, 0, 0, 0, 0.5]


def test_turn_costs():
    grid = mw.Grid(np.random.default_rng(0).uniform(1, 2, STRIP.shape)).with_costs(mw.scores.cost + 3 * mw.scores.turns)
    found = mw.linkages(grid, STRIP, cutoff=math.inf)
    assert [link[:2] for link in found.links] == [(1, 2), (2, 5)]
    each = [(mw.corridor(grid, mw.AnyOf(a == STRIP), mw.AnyOf(b == STRIP)) - 1) * way.cost for a, b, way in found.links]
    assert found.mosaic.values == approx(np.min(each, axis=0))


def test_patches_that_overlap_or_miss_the_map():
    boxes = {"inner": (1, 1, 2, 2), "outer": (0, 0, 4, 4), "east": (9, 0, 11, 4), "far": (90, 90, 99, 99)}
    with pytest.warns(UserWarning, match="Left out.*'far'"):
        found = mw.linkages(
            mw.Grid(np.ones((5, 12))), {name: shapely.box(*box).buffer(0.2) for name, box in boxes.items()}
        )
    assert [(start, goal, route.cost) for start, goal, route in found.links] == [
        ("inner", "outer", 0),
        ("outer", "east", 5),
    ]


def test_a_mask_is_one_patch():
    with pytest.raises(mw.InputError, match="label of its own"):
        mw.linkages(mw.Grid(np.ones(STRIP.shape)), STRIP > 0)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = mw.Grid(np.full(STRIP.shape, 2.0), transform=(10, 0, 500_000, 0, -10, 5_000_000), crs=32633)
    mw.Field(grid, grid.costs).save("land.tif")
    mw.Field(grid, STRIP).save("patches.tif")
    ring = shapely.Polygon(grid.to_lonlat(shapely.box(500_270, 4_999_930, 500_300, 4_999_980).exterior.coords))
    feature = {"type": "Feature", "geometry": ring.__geo_interface__, "properties": {"name": "St. Anne"}}
    (tmp_path / "cores.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    return lambda line, *more: CliRunner().invoke(main, [*line.split(), *more])


def test_the_command(run, tmp_path):
    result = run(
        "linkages land.tif patches.tif -o m.tif -o m.png -o m.html --heat h.tif --heat h.png --pairs p.csv --seed 1"
    )
    assert result.exit_code == 0, result.output
    assert (tmp_path / "p.csv").read_text().split() == ["start,goal,cost,length", "1,2,200.0,100.0", "2,5,260.0,130.0"]
    found = mw.linkages(mw.read("land.tif"), "patches.tif", seed=1)
    for name, field in (("m.tif", found.mosaic), ("h.tif", found.heat)):
        with rasterio.open(name) as file:
            assert np.array_equal(np.nan_to_num(file.read(1), nan=np.inf), field.values)
    assert json.loads(run("linkages land.tif patches.tif --json").stdout)["pairs"] == found.pairs


@pytest.mark.parametrize("goal", ["patches.tif:5", "cores.geojson", "cores.geojson:1", "cores.geojson:name=St. Anne"])
def test_an_end_names_an_area(run, goal):
    assert json.loads(run("route land.tif --json --from patches.tif:2 --to", goal).stdout)["cost"] == 260


@pytest.mark.parametrize("command", ["corridor", "sample", "sample --from 1,1", "alternatives", "best --score turns"])
def test_other_commands_take_areas(run, command):
    start = "0,0" if "--from" in command else "patches.tif:1"
    result = run(f"{command} land.tif --from {start} --to cores.geojson -o out.png")
    assert result.exit_code == 0, result.output


def test_a_matrix_of_patches(run):
    assert json.loads(run("matrix land.tif patches.tif --json").stdout)["values"][0] == [0, 200, 500]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("linkages land.tif patches.tif -o patches.tif", "one of the inputs"),
        ("distances land.tif --from patches.tif:1 -o patches.tif", "one of the inputs"),
        ("linkages land.tif patches.tif -o a.csv --pairs a.csv", "Give two names"),
        ("linkages land.tif patches.tif --pairs a.txt", "must end in .csv"),
        ("linkages land.tif patches.tif -n 5", "-n is for the heat"),
        ("linkages land.tif patches.tif --field id", "A raster has no fields"),
        ("route land.tif --from patches.tif:4 --to 0,0", "The labels are: 1, 2, 5"),
        ("route land.tif --from 0,0 --to 1,1 --through patches.tif:1", "only for a single --from or --to"),
    ],
)
def test_refused(run, line, message):
    result = run(line)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output


@pytest.mark.parametrize("labels", [np.array([4, -9]), [(1, 2), (3, 4)], ["a,b", 'c"']])
def test_any_label_is_one_cell_of_the_table(tmp_path, labels):
    boxes = dict(zip(labels, (shapely.box(-1, -1, 0.2, 1), shapely.box(2.8, -1, 4, 1)), strict=True))
    mw.linkages(mw.Grid(np.ones((1, 4))), boxes, n=0).save_pairs(path := tmp_path / "pairs.csv")
    assert list(csv.reader(path.read_text().splitlines()))[1] == [*map(str, labels), "3.0", "3.0"]


@pytest.mark.parametrize("kind", [4, 16, "graph"])
def test_sparse_heat_is_the_heat(kind):
    space = triangulation(60)[0] if kind == "graph" else mw.Grid(np.ones((9, 9)), moves=kind)
    start, *_, near, goal = places(space)
    for end in (goal, mw.AnyOf([near, goal])):
        heat = (routes := mw.sample(space, start, end, 30, seed=1)).heat().ravel()
        used, shares = routes.sparse_heat()
        assert (used.tolist(), shares.tolist()) == (np.flatnonzero(heat).tolist(), heat[heat > 0].tolist())
