import json
import os
import subprocess
import sys

import matplotlib.image
import pytest
from click.testing import CliRunner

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
        ("route maze.txt -o a.docx", 2, "must end in"),
        ("route maze.txt --coords c.csv -o c.csv", 2, "one of the inputs"),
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


def test_uncompiled_kernels_draw_the_same_routes(run):
    line = "sample maze.txt -n 10 --seed 1 --json"
    assert json.loads(python("-m", "manyways", *line.split(), NUMBA_DISABLE_JIT="1").stdout) == record(run(line))
