"""`manyways prepare`, and saved maps in other commands."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from osm_maps import TOWN, document

from manyways.cli import main

TRIP = "--from 1 --to 23"


@pytest.fixture
def run(tmp_path, monkeypatch):
    def invoke(line, status=0):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == status, result.output
        return result

    monkeypatch.chdir(tmp_path)
    Path("town.osm").write_text(document(*TOWN))
    Path("trips.csv").write_text("origin,destination\n1,23\n")
    Path("places.csv").write_text("node\n1\n23\n")
    assert "Wrote town.mwmap, with a contraction hierarchy." in invoke("prepare town.osm -o town.mwmap").stderr
    return invoke


def record(result):
    return json.loads(result.stdout)


@pytest.mark.parametrize("change", ["", "--cost length", "--cost steps", "--cost cost+9*turns", "--close 0"])
def test_routes_are_those_of_the_original(run, change):
    saved, original = (run(f"route town.{kind} {TRIP} --json {change}") for kind in ("mwmap", "osm"))
    assert record(saved)["cost"] == pytest.approx(record(original)["cost"])
    assert ("hierarchy in town.mwmap is not used" in saved.stderr) == bool(change)
    assert "hierarchy" not in original.stderr


@pytest.mark.parametrize(
    "line",
    [
        "distances MAP --from 1",
        "flow-field MAP --to 1 --cost steps",
        f"corridor MAP {TRIP}",
        f"sample MAP {TRIP} -o routes.geojson",
        f"alternatives MAP {TRIP}",
        f"best MAP {TRIP} --score cost+turns",
        "loops MAP --from 1 --length 444m -n 1",
        "matrix MAP places.csv",
        "batch MAP trips.csv -o out",
    ],
)
def test_every_command_takes_it(run, line):
    assert run(line.replace("MAP", "town.mwmap")).stdout


def test_a_batch_on_the_original_opens_on_the_saved_map(run):
    run("batch town.osm trips.csv -o out")
    assert record(run("flows town.mwmap out --json")) == record(run("flows town.osm out --json"))


def test_info_and_options(run):
    options = "--profile walk --tags lanes --close 3 --cost cost+turns"
    told = record(run(f"prepare town.osm {options} -o walk.mwmap --json"))
    original, saved = record(run(f"info town.osm {options} --json")), record(run("info walk.mwmap --json"))
    assert original["prepared"] is False and saved == original | {"prepared": True}
    assert told == saved | {"bytes": Path("walk.mwmap").stat().st_size}
    assert "not used" not in run("prepare walk.mwmap --close 4 -o walk.mwmap").stderr


def test_a_grid_is_just_saved(run):
    Path("maze.txt").write_text("S..\n..G\n")
    assert "without a contraction hierarchy" in run("prepare maze.txt --moves 8 -o maze.mwmap").stderr
    assert record(run("route maze.mwmap --json"))["cost"] == pytest.approx(1 + 2**0.5)
    assert "hierarchy" not in run("route maze.mwmap --close 0,1").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("info town.mwmap --profile bike", "keeps the options that it was read with"),
        ("info town.mwmap --cost toll", "no attribute 'toll'"),
        ("prepare town.osm -o town.png", "must end in .mwmap"),
        ("prepare town.osm", "Missing option '-o'"),
        (f"route town.osm {TRIP} -o route.mwmap", "manyways prepare"),
    ],
)
def test_refused(run, line, message):
    assert message in run(line, 2).stderr
