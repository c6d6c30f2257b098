"""Smoothing, times, patches and searches side by side, from the command line."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from click.testing import CliRunner
from PIL import Image

import manyways as mw
from manyways.cli import main

TRIP = "land.tif --from 1,1 --to 12,28"
NAMES = ["Oak", "Mire", "Heath"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    where = {"transform": rasterio.Affine(100, 0, 5e5, 0, -100, 47e5), "crs": "EPSG:32631"}
    with rasterio.open("land.tif", "w", "GTiff", 30, 20, 1, dtype="float32", **where) as file:
        file.write(np.full((1, 20, 30), 2, np.float32))
    boxes = [shapely.box(5e5 + x, 47e5 - 900, 5e5 + x + 300, 47e5 - 600) for x in (100, 1200, 2500)]
    for kind in ("gpkg", "geojson"):
        gpd.GeoDataFrame({"name": NAMES}, geometry=boxes, crs=32631).to_file(f"cores.{kind}")
    Path("maze.txt").write_text("S..#...\n.#...#.\n...#..G\n")

    def run(line, status=0):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == status, result.output
        return result.output if status else result.stdout

    return run


def test_methods_play_side_by_side(run):
    table = run("route maze.txt --method bfs --method astar --trace -o both.gif")
    run("route maze.txt --method bfs --trace -o one.gif")
    assert table.split()[:3] == ["method", "bfs", "astar"]
    with Image.open("both.gif") as both, Image.open("one.gif") as one:
        assert both.width > 1.5 * one.width


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("route maze.txt --method bfs --method astar", "give --trace too"),
        ("sample maze.txt --method logit --method softmax", "takes one --method, not 2"),
        ("alternatives maze.txt -k 2 -n 3", "takes one -k, not 2"),
        ("route maze.txt --smooth --trace", "--smooth does not go with"),
        ("sample maze.txt --max-offset 2 -t 1 -t 2", "--smooth does not go with"),
        ("distances maze.txt --max-cost 2h", "not known to be seconds"),
        ("distances land.tif --slope-cost tobler --from 1,1 --method bfs --max-cost 2h", "costs are steps"),
        ("flow-field maze.txt --max-cost 2km", "such as 2h"),
        ("matrix land.tif land.tif --field name", "Leave it out"),
        ("matrix land.tif cores.gpkg --field nome", "nome"),
    ],
)
def test_refused(run, line, message):
    assert message in run(line, status=2)


def test_smoothing(run):
    route = mw.shortest(mw.read("land.tif"), (1, 1), (12, 28))
    for flag, offset in (("--smooth", None), ("--max-offset inf", np.inf), ("--max-offset 0", 0)):
        assert json.loads(run(f"route {TRIP} {flag} --json"))["nodes"] == route.smoothed(max_offset=offset).tolist()
    assert "mean smoothed length" in run(f"sample {TRIP} -n 4 --max-offset inf -o legs.csv --heat heat.csv")
    assert pd.read_csv("legs.csv").cells.tolist() == ["[[1,1],[12,28]]"] * 4
    assert pd.read_csv("heat.csv").share.max() == 1
    assert "\nsmoothed length" in run(f"alternatives {TRIP} --smooth -o legs.png")


@pytest.mark.parametrize("command", ["distances --from", "flow-field --to"])
def test_max_cost_as_a_time(run, command):
    line = f"{command} 1,1 land.tif --slope-cost tobler --max-cost"
    assert {run(f"{line} {time}") for time in ("0.25h", "15min", "14min60s")} == {run(f"{line} 900")}
    assert run(f"{line} 900") != run(f"{line} 1h")


def test_trails_print_their_climb(run):
    assert "steepest  0.0%" in run(f"route {TRIP} --slope-cost tobler")


@pytest.mark.parametrize("kind", ["gpkg", "geojson"])
def test_patches_in_a_layer(run, kind):
    run(f"matrix land.tif cores.{kind} --field name -o costs.csv")
    costs = pd.read_csv("costs.csv", index_col=0)
    areas = [mw.AnyOf("cores.gpkg", label=name, field="name") for name in NAMES]
    assert costs.loc[NAMES, NAMES].to_numpy() == pytest.approx(mw.matrix(mw.read("land.tif"), areas))
    run(f"linkages land.tif cores.{kind} --field name --pairs paths.{kind}")
    paths = gpd.read_file(f"paths.{kind}")
    assert paths.geom_type.tolist() == ["LineString"] * 2
    assert paths.cost.tolist() == pytest.approx([costs.loc[pair] for pair in zip(paths.start, paths.goal, strict=True)])


def test_matrix_in_python_points_to_any_of(run):
    for patches in ("cores.gpkg", Path("cores.gpkg"), gpd.read_file("cores.gpkg"), mw.read("land.tif")):
        with pytest.raises(mw.InputError, match="list of AnyOf"):
            mw.matrix(mw.read("land.tif"), patches)
