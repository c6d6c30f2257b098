import json
import os
import subprocess
import sys

import matplotlib.image
import PIL.Image
import pytest
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main

MAZE = "S..#...\n.#...#.\n...#..G\n"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "maze.txt").write_text(MAZE)
    (tmp_path / "roads.gr").write_text("p sp 4 3\na 1 2 5\na 2 3 7\na 4 3 1\n")
    (tmp_path / "my.py").write_text(
        "def low(route):\n    return -route.nodes[:, 0].sum()\n\ndef broken(route):\n    return 1 / 0\n"
    )
    return lambda line: CliRunner().invoke(main, line.split() if isinstance(line, str) else line)


def record(result):
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_info(run):
    assert record(run("info maze.txt --json")).items() >= {"rows": 3, "columns": 7, "free_cells": 17}.items()
    assert "components     4" in run("info roads.gr").stdout


def test_route(run):
    assert record(run("route maze.txt --json"))["cost"] == 8
    assert record(run("route maze.txt --from 0,1 --to xy:2,0 --json"))["nodes"] == [[0, 1], [0, 2]]
    assert record(run("route roads.gr --from 1 --to 3 --json"))["edges"] == [0, 1]
    assert "cost      12" in run("route roads.gr --from 1 --to 3").stdout


def test_distances(run):
    assert record(run("distances roads.gr --from 1 --json")) == {"nodes": [1, 2, 3, 4], "distance": [0, 5, 12, None]}
    assert record(run("distances roads.gr --from 3 --reverse --method bfs --json"))["distance"] == [2, 1, 0, 1]


@pytest.mark.parametrize("command", ["route", "alternatives", "corridor", "best --score cost", "distances"])
def test_other_commands_refuse_a_repeated_end(run, command):
    for flag in ["--from"] if command == "distances" else ["--from", "--to"]:
        result = run(f"{command} maze.txt {flag} 0,1 {flag} 0,2")
        assert result.exit_code == 2 and f"takes one {flag}, not 2" in result.stderr


def test_sample_gives_each_of_many_starts_a_route(run):
    line = "sample roads.gr --to 3 --json" + " --from 1" * 130
    assert len(record(run(line))["routes"]) == 130
    assert "trips 5 to 129 get no route" in run(f"{line} -n 5").stderr


def test_repeated_ends_of_sample_are_taken_in_turn(run):
    def ends(line):
        routes = record(run(f"sample {line} -n 3 --json"))["routes"]
        return [(route["trip"], route["nodes"][0], route["nodes"][-1]) for route in routes]

    assert ends("roads.gr --from 1 --from 4 --to 3") == [(0, 1, 3), (1, 4, 3), (0, 1, 3)]
    assert ends("roads.gr --from 1 --from 4 --to 2 --to 3") == [(0, 1, 2), (1, 4, 3), (0, 1, 2)]
    assert ends("maze.txt --to 2,0 --to xy:2,0")[:2] == [(0, [0, 0], [2, 0]), (1, [0, 0], [0, 2])]
    assert run("sample roads.gr --from 1 --from 4 --to 2 --to 3 --to 3").exit_code == 2


def test_sample_prints_what_it_saves(run, tmp_path):
    printed = record(run("sample maze.txt -n 20 --seed 4 --json -o routes.json"))
    assert printed == json.loads((tmp_path / "routes.json").read_text())
    assert (len(printed["routes"]), printed["seed"]) == (20, 4)
    cold, hot = record(run("sample maze.txt -n 40 -t 0 -t 2 --json"))
    assert cold["summary"]["distinct"] == 1 < hot["summary"]["distinct"]


def test_best_by_the_users_own_function(run):
    found = record(run("best maze.txt --score my.py:low --seed 1 --json"))
    assert found["best"]["score"] == -sum(row for row, _ in found["best"]["nodes"]) < found["shortest"]["score"]


@pytest.mark.parametrize(
    "command", ["route --trace", "distances", "sample", "sample -t 0 -t 1", "best --score my.py:low"]
)
def test_pictures(run, tmp_path, command):
    assert run(f"{command} maze.txt -o a.png -o a.svg").exit_code == 0
    assert matplotlib.image.imread(tmp_path / "a.png").std() > 0.05
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_what_a_score_prints_stays_out_of_the_json(run, tmp_path):
    (tmp_path / "loud.py").write_text(
        "print('loading')\ndef score(route):\n    print('hello')\n    return route.cost\n"
    )
    assert record(run("best maze.txt --score loud.py:score --json"))["best"]["score"] == 8


def test_alternatives_corridor_and_heat(run, tmp_path):
    assert record(run("alternatives maze.txt -k 2 --max-stretch 2 --max-overlap 1 --json"))["summary"]["routes"] == 2
    assert "cells within 1%   9" in run("corridor maze.txt").stdout
    assert run("sample maze.txt --through 2,0 --unique --method logit --heat heat.csv").exit_code == 0
    assert "\n2,0," in (tmp_path / "heat.csv").read_text()


def test_demo(run, tmp_path):
    results = record(run("demo --json"))
    cool, warm, hot = (result["summary"] for result in results if result.get("method") == "softmax")
    assert cool["mean_stretch"] < 1.04 < warm["mean_stretch"] < hot["mean_stretch"]
    assert hot["worst_stretch"] > 1.3
    assert results[-1]["best"]["score"] < 0.6 * results[-1]["shortest"]["score"]
    assert (tmp_path / "manyways-demo.png").exists()


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("route roads.gr --from 1 --to 4", 1, "one-way"),
        ("route roads.gr --from 1", 2, "--to"),
        ("route roads.gr --from 1 --to 9", 2, "9 is not a node"),
        ("route roads.gr --from 1 --to latlon:north,1", 2, "finite number"),
        ("route roads.gr --from 1 --to 2 --moves 4", 2, "moves"),
        ("route maze.txt --to 7", 2, "'7' is not a place"),
        ("route maze.txt --to 1,1", 2, "blocked"),
        ("route missing.map", 2, "missing.map"),
        ("sample maze.txt -o a.csv --heat ./a.csv", 2, "two names"),
        ("route maze.txt -o a.docx", 2, "must end in"),
        ("route roads.gr --oneway a --undirected", 2, "not both"),
        ("sample maze.txt -t 0.5 --mean-stretch 1.1", 2, "not both"),
        ("best maze.txt --score cost+", 2, "not a formula"),
        ("sample maze.txt -n 0", 2, "n must be"),
        ("best maze.txt --score my.py:high", 2, "low, broken"),
        ("best maze.txt --score other.py:low", 2, "other.py"),
        ("best maze.txt --score my.py:broken", 2, "my.py, line 5: ZeroDivisionError"),
    ],
)
def test_a_failure_gives_one_message(run, line, status, message):
    result = run(line)
    assert (result.exit_code, result.stdout) == (status, "")
    (error,) = [line for line in result.stderr.splitlines() if not line.startswith("Compiling")]
    assert message in error


def python(*arguments, **variables):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_second_process_compiles_nothing(run, tmp_path):
    first, second = (python("-m", "manyways", "distances", "maze.txt", NUMBA_CACHE_DIR=str(tmp_path)) for _ in "12")
    assert "Compiling" in first.stderr
    assert (second.stderr, second.stdout) == ("", first.stdout)


def test_help_and_import_load_nothing_heavy():
    loaded = "import sys; print(*sys.modules)"
    assert "numpy" not in python("-c", f"import manyways.cli; {loaded}").stdout.split()
    modules = python("-c", f"from manyways import *; {loaded}").stdout.split()
    assert not {"matplotlib", "pandas", "pyarrow", "shapely", "networkx"} & set(modules)


@pytest.mark.parametrize("trip", ["maze.txt", "maze.txt --from 0,0 --from 2,0", "ladder.gr --from 1 --to 4"])
def test_uncompiled_kernels_draw_the_same_routes(run, trip, tmp_path):
    (tmp_path / "ladder.gr").write_text("p sp 4 6\na 1 2 5\na 1 3 5\na 2 4 5\na 3 4 5\na 2 3 1\na 3 2 1\n")
    line = f"sample {trip} -n 70 --seed 1 --json"  # more than one group of draws
    uncompiled = python("-m", "manyways", *line.split(), NUMBA_DISABLE_JIT="1")
    assert (json.loads(uncompiled.stdout), uncompiled.stderr) == (record(run(line)), "")


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_or_unwritable_cache_costs_only_a_compilation(tmp_path, pattern):
    def compiles():
        program = "import manyways as mw; from manyways.core.compiler import on_first_compile;"
        program += "on_first_compile(lambda: print('compiling')); print(mw.Graph([0], [1], [2]).neighbors(0))"
        lines = python("-c", program, NUMBA_CACHE_DIR=str(tmp_path)).stdout.splitlines()
        assert lines[-1] == "[(1, 2.0)]"
        return len(lines) > 1

    assert compiles()
    for file in tmp_path.rglob(pattern):
        file.write_bytes(file.read_bytes()[:40])
    assert compiles() and not compiles()
    for file in list(tmp_path.rglob(pattern)):
        file.unlink()
        file.mkdir()  # no file can be read or written there, even by root
    assert compiles()


@pytest.fixture
def inputs(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "edges.csv").write_text("from,to,cost\n1,2,3\n")
    (tmp_path / "nodes.csv").write_text("id,x,y\n1,0,0\n2,3,0\n")
    (tmp_path / "trips.csv").write_text("from,to\n1,2\n")
    (tmp_path / "map.yaml").write_text(
        "image: map.png\nresolution: 1\norigin: [0, 0, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.2\n"
    )
    PIL.Image.new("L", (3, 3), 255).save(tmp_path / "map.png")
    (tmp_path / "soft.csv").symlink_to("edges.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "edges.csv")
    (tmp_path / "score.csv").symlink_to("my.py")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    yield
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "line",
    [
        "route map.yaml --from 0,0 --to 2,2 -o map.png",
        "distances edges.csv --from 1 -o fine.csv -o nodes.csv",
        "distances edges.csv --from 1 --output=~/edges.csv",
        "distances soft.csv --from 1 -o ./edges.csv",
        "sample edges.csv --from 1 --to 2 --heat soft.csv",
        "route edges.csv --from 1 --to 2 -o hard.csv",
        "best maze.txt --score my.py:low -o score.csv",
        "batch edges.csv trips.csv -o out --flows trips.csv",
        "batch edges.csv trips.csv -o out --flows nodes.csv",
    ],
)
def test_no_input_is_written_over(run, inputs, line):
    result = run(line)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "one of the inputs" in result.stderr


def test_nor_from_python(inputs, tmp_path_factory):
    graph = mw.read("edges.csv").without(edges=[])
    study = mw.batch(graph, "trips.csv", tmp_path_factory.mktemp("out"))
    for result, name in (
        (mw.shortest(graph, 1, 2), "nodes.csv"),
        (study.field, "trips.csv"),
        (mw.Study.open(study.path, graph), "trips.csv"),
    ):
        with pytest.raises(mw.InputError, match="one of the inputs"):
            result.save(name)
