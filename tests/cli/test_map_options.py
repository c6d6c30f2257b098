"""The options that change a map once it is read, and the notes on where points snap."""

import json
from pathlib import Path

import geopandas as gpd
import pytest
import shapely
from click.testing import CliRunner
from osm_maps import STEP, document, node, way

import manyways as mw
from manyways.cli import main

STREETS = {
    "High Street": [(25, 60), (25.01, 60)],
    "Side Lane": [(25, 60), (25, 60.0002), (25.01, 60.0002), (25.01, 60)],
    None: [(25, 60), (25.005, 59.9985), (25.01, 60)],
}
TRIP = "town.geojson --from latlon:60,25 --to latlon:60,25.01 --json"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = list(map(shapely.LineString, STREETS.values()))
    gpd.GeoDataFrame({"name": list(STREETS)}, geometry=lines, crs=4326).to_file("town.geojson")
    Path("maze.txt").write_text("S.G\n...\n")
    return lambda line: CliRunner().invoke(main, line.split())


def write_works(name, latitude=60, crs=4326):
    gpd.GeoSeries([shapely.Point(25.005, latitude).buffer(5e-5)], crs=4326).to_crs(crs).to_file(name)


def record(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", ["works.geojson", "works.gpkg", "works.shp"])
@pytest.mark.parametrize("crs", [4326, 3067])
def test_avoid(run, name, crs):
    write_works(name, crs=crs)
    write_works("more.geojson", 60.0002)
    result = run(f"route {TRIP} --avoid {name}")
    assert record(result)["edges"] == [1] and f"{name} closes 1 edge." in result.stderr
    assert record(run(f"route {TRIP} --avoid {name} --avoid more.geojson --cost 2*cost"))["edges"] == [2]


@pytest.mark.parametrize(
    "command",
    [f"route {TRIP} -o", f"sample {TRIP} --cost 2*cost --max-snap 9 --heat", "batch town.geojson t.csv -o out --flows"],
)
def test_an_avoided_file_is_never_overwritten(run, command):
    write_works("works.gpkg")
    Path("t.csv").write_text("origin,destination\n0,1\n")
    before, result = Path("works.gpkg").read_bytes(), run(f"{command} ./works.gpkg --avoid works.gpkg")
    assert result.exit_code == 2 and "one of the inputs" in result.stderr
    assert Path("works.gpkg").read_bytes() == before


def test_close_and_avoid_on_a_grid_and_a_graph(run):
    Path("wall.json").write_text(shapely.to_geojson(shapely.box(0.9, -0.1, 1.1, 0.1)))
    assert record(run("route maze.txt --json --avoid wall.json"))["cost"] == 4
    assert record(run("route maze.txt --json --close 0,1"))["cost"] == 4
    assert record(run(f"route {TRIP} --close 0 --close 1"))["edges"] == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--avoid town.geojson", "town.geojson: An area is made of polygons"),
        ("--avoid far.geojson", "far.geojson: The area misses the map"),
        ("--avoid absent.shp", "absent.shp: No such file"),
        ("--avoid maze.txt", "Areas are read from"),
        ("--close 9", "--close: edges takes ids from 0 to 2"),
        ("--close High", "--close takes an edge id"),
        ("--close 0,1", "--close 0 --close 1 --close 2"),
        ("--max-snap -1", "max_snap must be"),
    ],
)
def test_refused(run, options, message):
    write_works("far.geojson", 10)
    result = run(f"info town.geojson {options}")
    assert result.exit_code == 2 and message in result.stderr


def test_max_snap_and_the_notes_on_points(run):
    line = "route town.geojson --from latlon:59.99995,25.005 --through latlon:59.99925,25.0025 --to latlon:60,25.01"
    start, waypoint, goal = run(line).stderr.splitlines()[:3]
    assert start == "The start is on High Street (edge 0), 5.6 m from the point given."
    assert waypoint == "The waypoint is on edge 2, 0.0 m from the point given."
    assert goal.startswith("The goal is node ")
    assert "over the limit of 5 m" in run(f"{line} --max-snap 5").stderr
    assert run(f"{line} --max-snap 6").exit_code == 0


def test_a_note_is_true_for_the_points_role(run, monkeypatch):
    """The point is on a one-way stub that leads away, so a start moves to the street beside it, and a goal does not."""
    xy = [(0, 0), (100, 0), (100, 100), (0, 100), (100, -4)]
    names = ["Ring"] * 4 + ["Stub"]
    graph = mw.Graph([0, 1, 2, 3, 0], [1, 2, 3, 0, 4], [1] * 5, coords=xy, attrs={"name": names}, streets=True)
    monkeypatch.setattr(mw, "read", lambda path: graph)
    assert "The start is on Ring (edge 0), 2.0 from" in run("route map --from xy:50,-2 --to 2").stderr
    assert "The goal is on Stub (edge 4), 0.0 from" in run("route map --from 2 --to xy:50,-2").stderr
    assert "on Stub" in run("distances map --from xy:50,-2 --reverse").stderr
    assert "The start is on Stub" in run("route map --from xy:50,-2 --to 4").stderr


def test_tags_and_elevation(run):
    """The street crosses from one raster to the other, and rises by 2 m in each step east."""
    Path("map.osm").write_text(document(*map(node, (11, 15, 19)), way(1, [11, 15, 19], "width=3, lanes=1, shade=no")))
    for name, first in (("west", -6), ("east", 5)):
        header = f"ncols 11\nnrows 9\nxllcenter {first * STEP}\nyllcenter {-3 * STEP}\ncellsize {STEP}\n"
        Path(f"{name}.asc").write_text(header + (" ".join(str(100 + 2 * (first + at)) for at in range(11)) + "\n") * 9)
    trip = "map.osm --from 11 --to 19 --tags width,lanes --tags shade --elevation west.asc --elevation east.asc --json"
    assert record(run(f"route {trip} --cost climb"))["cost"] == pytest.approx(16, abs=0.1)
    record(run(f"sample {trip} --heat heat.geojson"))
    heat = gpd.read_file("heat.geojson")
    assert heat[["width", "lanes", "shade"]].to_numpy().tolist() == [["3", "1", "no"]] * 2
    assert heat.elevation.tolist() == pytest.approx([106, 114], abs=0.1)


def test_overlap_radius(run):
    found = [record(run(f"alternatives {TRIP} {more}")) for more in ("", "--overlap-radius 0", "--overlap-radius 22.1")]
    assert [len(own["routes"]) for own in found] == [2, 3, 3]
    assert run("alternatives maze.txt --overlap-radius 0").exit_code == 0
    assert "whole number" in run("alternatives maze.txt --overlap-radius 0.5").stderr


def test_overlap_radius_in_a_batch(run):
    Path("t.csv").write_text("origin,destination\n0,1\n")
    batch = "batch town.geojson t.csv --method alternatives --json -o"
    assert record(run(f"{batch} near"))["routes"] == 2
    assert record(run(f"{batch} apart --overlap-radius 0"))["routes"] == 3
    assert "its radius is 0" in run(f"{batch} apart").stderr
    assert "radius must be" in run(f"{batch} wrong --overlap-radius -1").stderr
    assert "radius does not apply" in run("batch town.geojson t.csv --overlap-radius 5 -o wrong").stderr
    assert not Path("wrong").exists()


def test_a_note_prints_no_control_characters_of_a_name(run):
    Path("town.geojson").write_text(Path("town.geojson").read_text().replace("High Street", r"High\u0007\rStreet"))
    assert "is on High??Street (edge 0)" in run("route town.geojson --from latlon:60,25.005 --to 1").stderr
