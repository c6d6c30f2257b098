"""`manyways loops`, and loops in every file."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main
from manyways.plots.web.page import page_of

DOOR = "latlon:50.0045,8.006"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A town of 12 by 12 streets, about 100 m apart."""
    monkeypatch.chdir(tmp_path)
    ids = np.arange(1, 145).reshape(12, 12)
    nodes = (
        f'<node id="{at}" lat="{50 + row * 9e-4}" lon="{8 + col * 14e-4}"/>' for (row, col), at in np.ndenumerate(ids)
    )
    refs = ("".join(f'<nd ref="{at}"/>' for at in line) for line in (*ids, *ids.T))
    ways = (f'<way id="{at}">{line}<tag k="highway" v="residential"/></way>' for at, line in enumerate(refs, 1))
    (tmp_path / "town.osm").write_text(f'<osm version="0.6">{"".join([*nodes, *ways])}</osm>')
    np.save(tmp_path / "yard.npy", np.ones((30, 30), bool))
    return lambda line: CliRunner().invoke(main, ["loops", *shlex.split(line)])


@pytest.mark.parametrize(("length", "metres"), [("2km", 2000), ("2000", 2000), ("'1.6 KM'", 1600), ("1.5miles", 2414)])
def test_lengths_take_units(run, length, metres):
    found = json.loads(run(f"town.osm --profile walk --from {DOOR} --length {length} --seed 1 --json").stdout)
    assert [route["length"] for route in found["routes"]] == pytest.approx([metres] * 8, rel=0.0201)


def test_the_options_reach_the_library(run):
    line = f"town.osm --from {DOOR} --to 80 --through 30 --length 2km -n 3 --tolerance 5% --score turns --seed 4 --json"
    options = {"goal": 80, "through": [30], "tolerance": 0.05, "score": mw.scores.turns, "seed": 4}
    expected = mw.loops(mw.read("town.osm"), mw.LatLon(50.0045, 8.006), 2000, 3, **options)
    assert [route["edges"] for route in json.loads(run(line).stdout)["routes"]] == [list(own.edges) for own in expected]
    for heading in ("90", "east"):
        (patrol,) = json.loads(run(f"yard.npy --from 15,5 --length 50 -n 1 --heading {heading} --json").stdout)[
            "routes"
        ]
        assert np.mean(patrol["nodes"], axis=0)[1] > 8


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("yard.npy --from 5,5 --length 1km", 2, "not known to be metres"),
        ("yard.npy --from 5,5 --length 0", 2, "above 0"),
        ("town.osm --from 1 --length 1,5km", 2, "comma"),
        ("town.osm --from 1 --length far", 2, "takes a number"),
        ("town.osm --from 1 --length 9000km", 2, "absurd"),
        ("town.osm --from 1 --length 100m", 1, "m can be had"),
    ],
)
def test_failures_say_why(run, line, status, message):
    result = run(line)
    assert result.exit_code == status and message in result.stderr


@pytest.mark.parametrize("is_clockwise", [False, True])
def test_the_web_page_shows_which_way_a_loop_goes(is_clockwise):
    turns = np.exp(2j * np.pi * np.arange(60) / 60 * (-1 if is_clockwise else 1))
    ring = mw.Graph(range(60), np.roll(range(60), -1), np.ones(60), coords=np.c_[turns.real, turns.imag])
    data = page_of(mw.loops(ring, 0, 60, n=1)).select_one({"name": "arrows"}).source.data
    tails, heads = (data[f"x_{end}"] + 1j * data[f"y_{end}"] for end in ("start", "end"))
    from_outward = np.angle((heads - tails) / (heads - heads.mean()), deg=True)
    assert from_outward == pytest.approx([-90 if is_clockwise else 90] * 3, abs=6)


def test_every_format_holds_loops(run, tmp_path):
    files = [f"out.{kind}" for kind in ["png", "svg", "html", "json", "geojson", "gpx", "gpkg", "csv", "parquet"]]
    result = run(f"town.osm --profile bike --from {DOOR} --length 2km --heat heat.gpkg -o " + " -o ".join(files))
    assert result.exit_code == 0 and "repeated" in result.stdout and result.stderr.count("from the point given") == 1
    assert (tmp_path / "out.gpx").read_text().count("<trk>") == 8
    assert "8 loops, best first" in (tmp_path / "out.svg").read_text()
    rows = pd.read_csv(tmp_path / "out.csv")
    assert list(rows["length_error"]) == pytest.approx(list(rows["length"] / 2000 - 1))
    assert rows["repeated"].max() == 0 and rows["roundness"].between(0.3, 1).all()
    assert run("yard.npy --from 15,15 --length 50 -o out.tif -o out.png").exit_code == 0


def test_the_note_names_the_street_on_which_the_loops_begin(run, tmp_path):
    nodes = '<node id="201" lat="50.0046" lon="8.0058"/><node id="202" lat="50.0046" lon="8.0066"/>'
    island = '<way id="99"><nd ref="201"/><nd ref="202"/><tag k="highway" v="residential"/></way>'
    town = (tmp_path / "town.osm").read_text().replace("<way", f"{nodes}<way", 1)
    (tmp_path / "town.osm").write_text(town.replace("</osm>", f"{island}</osm>"))
    (loop,) = mw.loops(mw.read("town.osm"), mw.LatLon(50.0046, 8.006), 2000, 1, seed=1)
    assert loop.snap_distances[0] == pytest.approx(11.1, abs=0.1)
    note = run("town.osm --from latlon:50.0046,8.006 --length 2km -n 1 --seed 1").stderr
    assert f"on edge {loop.ends[0].edge}, 11.1 m from" in note
