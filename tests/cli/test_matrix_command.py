import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main

POINTS = {"=Depot": (50.00001, 10.0005), "Café, Nord": (50.0004, 10.00201), "007": (50.0, 10.0015)}


def layer(geometries, properties):
    features = [
        {"type": "Feature", "geometry": g, "properties": p} for g, p in zip(geometries, properties, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [{"type": "LineString", "coordinates": [one, [10.002, 50]]} for one in ([10, 50], [10.002, 50.001])]
    Path("map.geojson").write_text(layer(lines, [{"toll": 4}, {"toll": 10}]))
    Path("places.csv").write_text(
        "name,lat,lon\n" + "".join(f'"{n}",{y},{x}\n' for n, (y, x) in POINTS.items()), "utf-8"
    )
    Path("edges.csv").write_text("from,to,cost\n1,2,3\n2,5,4\n")


def run(*arguments, status=0):
    result = CliRunner().invoke(main, ["matrix", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_every_format_holds_the_totals():
    outputs = [part for kind in ("csv", "parquet", "json", "npy") for part in ("-o", f"out.{kind}")]
    printed = run("map.geojson", "places.csv", "--of", "toll", *outputs).stdout
    expected = np.array([[0, 7, 2], [7, 0, 5], [2, 5, 0]])
    assert "snapped farthest" in printed and "=Depot" in printed
    assert np.load("out.npy") == pytest.approx(expected, rel=1e-3)
    wide, long = pd.read_csv("out.csv", index_col=0), pd.read_parquet("out.parquet")
    assert list(wide.index) == list(wide.columns) == ["'=Depot", "Café, Nord", "007"]
    assert wide.to_numpy() == pytest.approx(expected, rel=1e-3)
    assert long.toll.tolist() == pytest.approx(expected.ravel(), rel=1e-3) and list(long.goal[:3]) == list(POINTS)
    assert long.goal_snap_distance[:3].tolist() == pytest.approx([1.11, 0.71, 0], abs=0.01)
    record = json.loads(run("map.geojson", "places.csv", "--of", "toll", "--json").stdout)
    assert record == json.loads(Path("out.json").read_text()) and record["values"] == np.load("out.npy").tolist()


def test_a_layer_and_a_european_table_give_the_same_places():
    points = [{"type": "Point", "coordinates": point[::-1]} for point in POINTS.values()]
    Path("goals.geojson").write_text(layer(points, [{"name": "Shop", "id": at} for at in (4, 5, 6)]))
    rows = "".join(f"{x};{y}\n".replace(".", ",") for y, x in POINTS.values())
    Path("starts.csv").write_text(f"Longitude;Latitude\n{rows}")
    record = json.loads(run("map.geojson", "starts.csv", "goals.geojson", "--json").stdout)
    assert [[place["name"] for place in record[side]] for side in ("starts", "goals")] == [list("123"), list("456")]
    expected = mw.matrix(mw.read("map.geojson"), [mw.LatLon(*point) for point in POINTS.values()])
    assert record["values"] == expected.tolist()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("node\n1\n5\n", ["1", "5"]),
        ("id,name\n1,A\n5,B\n", ["A", "B"]),
        ("name,node\n,1\n,5\n", ["1", "5"]),
        ("id,node\n8,1\n9,5\n", ["8", "9"]),
        ("stop_name,node_id\nA,1\nA,5\n", ["A (1)", "A (2)"]),
    ],
)
def test_nodes(text, names):
    Path("nodes list.csv").write_text(text)
    record = json.loads(run("edges.csv", "nodes list.csv", "--directed", "--json").stdout)
    assert record["values"] == [[0, 7], [None, 0]] and [place["name"] for place in record["starts"]] == names


def test_cells():
    np.save("grid.npy", np.full((3, 4), 2.0))
    Path("cells.csv").write_text("row,col\n0,0\n0,3\n")
    assert json.loads(run("grid.npy", "cells.csv", "--of", "length", "--json").stdout)["values"] == [[0, 3], [3, 0]]


@pytest.mark.parametrize(
    ("text", "output", "words"),
    [
        ("name,lat,lon\nA,50,10.001\nB,51,10\n", "out.csv", "line 3: Place 'B'"),
        ("name,lat,lon\nA,51,10\nB,51,10\nC,52,10\n", "out.csv", "be used: 'B', 'C'."),
        ("name,lat,lon\nA,50,10.001\nB,,10\n", "out.csv", "line 3: There is no place with lat ''"),
        ("id,lat\n1,50\n", "out.csv", "No column looks like the place"),
        ("node,lat,lon\n1,50,10\n", "out.csv", "could be given by"),
        ("lat,lon\n50,10.001\n", "own.csv", "one of the inputs"),
        ("lat,lon\n50,10.001\n", "out.png", "must end in"),
        ("lat,lon\n50,10.001\n", "nowhere/out.csv", "no folder"),
    ],
)
def test_what_is_refused_changes_no_file(text, output, words):
    Path("own.csv").write_text(text)
    before = sorted(Path().iterdir())
    assert words in run("map.geojson", "own.csv", "-o", output, status=2).stderr
    assert Path("own.csv").read_text() == text and sorted(Path().iterdir()) == before


def test_several_totals():
    both = "map.geojson", "places.csv", "--of", "toll", "--of", "length"
    expected = [json.loads(run(*both[:2], "--of", of, "--json").stdout)["values"] for of in ("toll", "length")]
    record = json.loads(run(*both, "--json", "-o", "out.parquet", "-o", "out.npy").stdout)
    assert record["of"] == ["toll", "length"] and record["values"] == np.load("out.npy").tolist() == expected
    assert pd.read_parquet("out.parquet")[["toll", "length"]].T.to_numpy().reshape(2, 3, 3).tolist() == expected
    assert "holds one matrix" in run(*both, "-o", "out.csv", status=2).stderr


def test_places_on_a_closed_street_are_named_and_have_no_routes():
    ring = [[10.001, 50.0005], [10.003, 50.0005], [10.003, 50.0007], [10.001, 50.0007], [10.001, 50.0005]]
    Path("works.geojson").write_text(layer([{"type": "Polygon", "coordinates": [ring]}], [{}]))
    result = run("map.geojson", "places.csv", "--avoid", "works.geojson", "--json")
    record = json.loads(result.stdout)
    assert record["values"][1] == [row[1] for row in record["values"]] == [None, 0, None] and record["values"][0][2] > 0
    assert result.stderr.count("closed street") == 1 and "route: 'Café, Nord'." in result.stderr
    assert record["starts"][1]["snap_distance"] == pytest.approx(0.71, abs=0.01)


def test_places_that_no_route_leaves_or_reaches_are_named():
    Path("stops.csv").write_text("node\n1\n2\n5\n")
    notes = run("edges.csv", "stops.csv").stderr
    assert "No route leaves these places: '5'." in notes and "No route reaches these places: '1'." in notes
    assert "No route" not in run("edges.csv", "stops.csv", "--undirected").stderr
