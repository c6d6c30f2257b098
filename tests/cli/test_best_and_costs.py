"""`--cost` with a formula, and what `best` says of proofs and fronts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import manyways as mw
from manyways.cli import main

# Three ways from a to z: by b (cost 10, toll 9), by c (12, 4) and by d (30, 0).
ROWS = "a,b,5,9\nb,z,5,0\na,c,6,4\nc,z,6,0\na,d,15,0\nd,z,15,0\n"
TRIP = "roads.csv --from a --to z"
SCORES = """
def toll(route):
    return route["toll"].sum()

def impatient(route):
    if "d" in route.nodes:
        raise KeyboardInterrupt
    return toll(route)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_columns("cost,toll")
    Path("my.py").write_text(SCORES)
    Path("trips.csv").write_text("origin,destination\na,z\nz,a\n")
    np.save("open.npy", np.full((4, 6), 2.0))


def with_columns(names):
    Path("roads.csv").write_text(f"from,to,{names}\n{ROWS}")


def run(line, *more):
    return CliRunner().invoke(main, [*line.split(), *more])


def record(line, *more):
    result = run(line, *more, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def words(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("columns", "costs", "expected"),
    [
        ("cost,toll", ["cost + 2*toll"], 20),
        ("cost,toll", ["toll"], 0),
        ("cost,toll", ["cost/2"], 5),
        ("cost,toll", ["toll", "cost + total(cost)"], 16),
        ("time,length", ["time + 2*length"], 20),
        ("time,length", ["time", "cost + 2*length"], 20),
        ("effort,toll", ["effort + toll"], 16),
        ("effort,toll", ["steps", "cost + toll"], 2),
        ("Time (min),toll", ["cost + total('Time (min)')"], 20),
        *((f"{name},cost", [name], 10) for name in ("free-flow", "Time (min)", "min/km", "ride+wait", "turns")),
    ],
)
def test_what_names_mean_in_cost(columns, costs, expected):
    with_columns(columns)
    assert record(f"route {TRIP}", *(f"--cost={cost}" for cost in costs))["cost"] == expected


@pytest.mark.parametrize(
    ("columns", "costs", "message"),
    [
        ("time,length", ["cost + length"], '--cost NAME --cost "cost + length"'),
        ("cost,toll", ["cost + slope"], "no attribute 'slope'"),
        ("cost,toll", ["slope"], "no column 'slope'"),
        ("cost,toll", ["cost +"], "not a formula"),
        ("cost,toll", ["cost - toll"], "positive mix"),
        ("cost,toll", ["cost + peak(toll)"], "best --score"),
        ("cost,toll", ["cost + turns"], "coord"),
        ("cost,toll", ["cost", "toll"], "a name and then a formula"),
    ],
)
def test_a_wrong_cost_is_explained(columns, costs, message):
    with_columns(columns)
    result = run(f"route {TRIP}", *(f"--cost={cost}" for cost in costs))
    assert result.exit_code == 2
    assert message in result.stderr


def test_every_command_obeys_turn_costs_on_a_grid():
    trip, least = "open.npy --moves 4 --from 0,0 --to 3,5 --cost cost+7*turns", 2 * 8 + 7
    assert record(f"route {trip}")["cost"] == least
    assert record(f"best {trip} --score cost")["best"]["score"] == least
    for command in ("sample", "alternatives"):
        assert record(f"{command} {trip}")["summary"]["shortest_cost"] == least
    assert record(f"distances {trip.replace('--to 3,5', '')}")["distance"][3][5] == least
    assert record(f"corridor {trip}")["corridor"][1][1] == pytest.approx((least + 7) / least)
    assert "missing.npy" in run("info missing.npy --cost cost+turns").stderr


def test_waypoints():
    assert record(f"best {TRIP} --score toll --through c")["best"]["nodes"] == list("acz")
    assert record(f"alternatives {TRIP} --through d")["routes"][0]["nodes"] == list("adz")
    assert len(record(f"best {TRIP} --score cost --score toll --through c")["routes"]) == 1


def test_best_is_proven_and_has_no_stretch_limit_unless_given():
    found = record(f"best {TRIP} --score cost+limit(toll,1)")
    assert found.items() >= {"verdict": "proven best", "proven": True, "lower_bound": 30}.items()
    assert (found["best"]["cost"], found["shortest"]["score"]) == (30, None)
    assert record(f"best {TRIP} --score toll --max-stretch 1.5")["best"]["cost"] == 12
    lines = words(run(f"best {TRIP} --score toll"))
    assert lines == ["route proven best shortest", "score 0 9", "cost 30 10", "stretch 3 1", "steps 2 2"]


def test_best_found_says_why_it_stopped_and_any_bound():
    found = record(f"best {TRIP} --score my.py:toll --budget 1")
    assert found.items() >= {"verdict": "best found", "proven": False, "lower_bound": None}.items()
    lines = words(run(f"best {TRIP} --score my.py:toll --budget 1"))
    assert (lines[0], lines[-1]) == ("route best found shortest", "stopped budget -")
    assert "lower bound" not in "".join(lines)
    assert "lower bound 0 -" in words(run(f"best {TRIP} --score toll+limit(toll,at_least=1) --max-stretch 5"))


def test_two_scores_list_save_and_draw_the_front():
    result = run(f"best {TRIP} --score cost --score toll -o front.csv -o front.svg -o front.html")
    assert words(result) == [
        *("The whole exact front: 3 routes", "score: cost", "second score: total(toll)", ""),
        *("route score second score cost stretch steps", "0 10 9 10 1 2", "1 12 4 12 1.2 2", "2 30 0 30 3 2"),
    ]
    assert pd.read_csv("front.csv").second_score.tolist() == [9, 4, 0]
    assert all("total(toll)" in Path(name).read_text("utf-8") for name in ("front.svg", "front.html"))
    assert record(f"best {TRIP} --score cost --score toll")["proven"] is True
    assert "not proven" in words(run(f"best {TRIP} --score cost --score my.py:toll --seed 1"))[0]


def test_ctrl_c_delivers_the_front_so_far():
    result = run(f"best {TRIP} --score cost --score my.py:impatient --max-stretch 4 --seed 1 -o front.json")
    saved = json.loads(Path("front.json").read_text())
    assert (result.exit_code, saved["proven"], saved["routes"][0]["second_score"]) == (130, False, 9)


def test_no_score_is_dropped():
    for line in (f"best {TRIP} --score cost", "batch roads.csv trips.csv -o study"):
        result = run(f"{line} --score cost --score toll")
        assert result.exit_code == 2
        assert "takes at most" in result.stderr


@pytest.mark.parametrize(
    ("options", "cost", "proven"),
    [("--score toll", 30, True), ("--score toll --max-stretch 1.5", 12, True), ("--score my.py:toll", 12, False)],
)
def test_a_scored_batch(options, cost, proven):
    assert record(f"batch roads.csv trips.csv -o study --seed 1 {options}")["proven"] == proven
    study = mw.Study.open("study")
    assert (study.routes().cost.tolist(), study.pairs().proven.tolist()) == ([cost], [proven, None])
