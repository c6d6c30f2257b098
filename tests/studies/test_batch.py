import errno
import json
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from filelock import FileLock
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import bellman_ford, graphs, grids, places, triangulation

import manyways as mw
from manyways.cli import main
from manyways.core.threads import thread_pool
from manyways.scores import cost, total
from manyways.studies import run

TOWN = triangulation(600)[0]
PAIRS = [
    (*pair, 1 + number % 5) for number, pair in enumerate(np.random.default_rng(0).integers(0, 600, (60, 2)).tolist())
]
PAIRS += [(7, goal, 2) for goal in range(20)]


def rows(path):
    frame = pd.read_parquet(Path(path) / "routes")
    return frame.assign(edges=frame.edges.map(tuple)).to_dict("records")


def contents(path):
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in path.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return mw.batch(TOWN, PAIRS, tmp_path_factory.mktemp("whole"), n=6, seed=3, threads=1)


@pytest.fixture
def a_part_for_each_chunk(monkeypatch):
    monkeypatch.setattr(run, "_PART_BYTES", 0)


def test_rows_are_the_shortest_route_and_then_the_pairs_own_draws(tmp_path):
    table = mw.batch(TOWN, PAIRS, tmp_path, n=6, seed=3, method="corridor").routes()
    for pair, (start, goal, _) in enumerate(PAIRS):
        drawn = mw.sample(TOWN, start, goal, 6, unique=True, seed=(3 << 32) + pair)
        expected = list(dict.fromkeys([drawn.shortest, *drawn]))[:6]
        own = table[table.pair == pair]
        assert [edges.tolist() for edges in own.edges] == [route.edges.tolist() for route in expected]
        assert own.cost.tolist() == [route.cost for route in expected]
        assert own.route.tolist() == list(range(len(expected)))


@pytest.mark.parametrize(("theta", "beta"), [(10, 1), (2, 0.5), (0, 0)])
def test_shares_and_flows_equal_a_plain_calculation(tmp_path, theta, beta):
    study, flows = mw.batch(TOWN, PAIRS, tmp_path, n=6, theta=theta, beta=beta), np.zeros(len(TOWN.costs))
    for pair, own in study.routes().groupby("pair"):
        uses = np.array([np.isin(np.arange(len(flows)), edges) for edges in own.edges])
        costs, shares = uses @ TOWN.costs, np.ones(1)
        if len(own) > 1:
            sizes = uses @ (TOWN.costs / np.maximum(uses.sum(axis=0), 1)) / costs
            shares = sizes**beta * np.exp(-theta * costs / costs.min())
        assert own.share.to_numpy() == pytest.approx(shares / shares.sum())
        flows += PAIRS[pair][2] * own.share.to_numpy() @ uses
    assert study.flows == pytest.approx(flows)
    assert pd.read_parquet(tmp_path / "flows.parquet").flow.tolist() == study.flows.tolist()


@pytest.mark.parametrize("method", ["simulation", "corridor", "logit", "softmax", "alternatives", "shortest"])
@settings(max_examples=12)
@given(graphs().filter(lambda graph: graph.directed))
def test_flow_is_conserved_on_odd_graphs(every_search, tmp_path_factory, method, graph):
    pairs = [(start, goal, 1.0 + start) for start in graph.nodes[:3] for goal in graph.nodes[-3:]]
    study = mw.batch(
        graph, pairs, tmp_path_factory.mktemp("odd"), n=1 if method == "shortest" else 3, method=method, seed=0
    )
    balance, (tails, heads) = np.zeros(graph.shape), graph.edge_ends
    for (start, goal, demand), problem in zip(pairs, study.pairs().problem.notna(), strict=True):
        assert problem == (bellman_ford(graph, start)[goal] == math.inf)
        balance[start] += demand * (not problem)
        balance[goal] -= demand * (not problem)
    leaving, arriving = (np.bincount(ends, study.flows, len(balance)) for ends in (tails, heads))
    assert leaving - arriving == pytest.approx(balance)


def test_on_a_grid(tmp_path):
    grid = mw.Grid.from_obstacles((12, 15), [(row, 7) for row in range(2, 10)])
    study = mw.batch(grid, [((5, 0), (6, 14), 10), ([0, 0], mw.XY(3, 4)), ((1, 1), (1, 1), 2)], tmp_path, n=4, seed=1)
    flows = np.zeros(grid.shape)
    for route in study.routes().itertuples():
        flows[tuple(np.stack(route.cells).T)] += route.share * (10, 1, 2)[route.pair]
    assert study.flows == pytest.approx(flows)
    assert study.flows[6, 14] == pytest.approx(10)
    assert np.array_equal(
        mw.batch(grid, [((5, 0), (6, 14), 10), ((0, 0), (4, 3)), ((1, 1), (1, 1), 2)], tmp_path, n=4).flows, study.flows
    )


@pytest.mark.parametrize(("threads", "chunk_size"), [(1, 1), (2, 7), (2, None), (3, 1000)])
def test_threads_and_chunks_change_no_result(whole, tmp_path, threads, chunk_size):
    study = mw.batch(TOWN, PAIRS, tmp_path, n=6, seed=3, threads=threads, chunk_size=chunk_size)
    assert rows(tmp_path) == rows(whole.path)
    assert study.flows.tolist() == whole.flows.tolist()


@pytest.mark.parametrize("space", [TOWN, mw.Grid(np.random.default_rng(0).uniform(1, 2, (9, 9)))])
def test_sums_do_not_depend_on_where_a_batch_was_cut(tmp_path, a_part_for_each_chunk, space):
    random = np.random.default_rng(1)
    pairs = [(*map(space.place_at, random.integers(0, 81, 2)), random.lognormal(0, 3)) for _ in range(40)]
    studies = [mw.batch(space, pairs, tmp_path / str(size), n=4, seed=1, chunk_size=size) for size in (1, 3, 7, 40)]
    assert len({study.flows.tobytes() for study in studies}) == 1
    assert len({study.summary()["demand"] for study in studies}) == 1


def test_a_shared_tree_gives_the_same_routes_among_ties(tmp_path):
    level = TOWN.with_costs(np.ones(len(TOWN.costs)))
    study = mw.batch(level, PAIRS, tmp_path, method="shortest", chunk_size=1000)
    assert list(map(list, study.routes().edges)) == [mw.shortest(level, *pair[:2]).edges.tolist() for pair in PAIRS]


def test_a_score_picks_each_pairs_winner(tmp_path):
    score = mw.scores.cost + 0.05 * mw.scores.turns
    table = mw.batch(TOWN, PAIRS[:4], tmp_path, score=score, budget=24, seed=1).routes()
    best = [
        mw.optimize(TOWN, *pair[:2], score, budget=24, seed=(1 << 32) + at).score for at, pair in enumerate(PAIRS[:4])
    ]
    assert (table.score.tolist(), table.share.tolist()) == (best, [1] * 4)


def test_bad_pairs_are_recorded_and_the_rest_go_on(tmp_path):
    graph = mw.Graph(["a", "b"], ["b", "c"], [1, 2])
    study = mw.batch(graph, [("a", "c", 5), ("c", "a", 2), ("a", "z", 1), (["?"], "a", 1)], tmp_path, flows_only=True)
    assert study.flows.tolist() == [5, 5]
    assert study.summary().items() >= {"pairs": 4, "failed": 3, "routes": 1, "unrouted_demand": 4}.items()
    _, one_way, unknown, _ = study.pairs().problem
    assert "one-way" in one_way and "'z' is not a node" in unknown
    assert not (tmp_path / "routes").exists()
    assert study.summary()["first_problem"] == f"Pair 1: {one_way}"
    failed = study.pairs()[1:]
    assert failed.routes.tolist() == [0] * 3 and failed.shortest_cost.isna().all()
    assert failed.goal.isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        ([], {}, "from 1"),
        ([(1, 2), (1, 2, 3, 4)], {}, "Pair 1"),
        ((1, 2), {}, "Pair 0"),
        ([(1, 2, -1)], {}, "demand -1"),
        (PAIRS, {"temperature": -1}, "temperature"),
        (PAIRS, {"max_overlap": 0.5}, "does not apply"),
        (PAIRS, {"method": "shortest", "n": 5}, "n does not apply"),
        (PAIRS, {"method": "shortest", "theta": 1}, "theta does not apply"),
        (PAIRS, {"score": cost, "n": 5}, "n does not apply"),
        (PAIRS, {"temperature": 0.5, "mean_stretch": 1.1}, "not both"),
        (PAIRS, {"method": "simulation", "mean_stretch": 1.1}, "mean_stretch does not apply"),
        (PAIRS, {"max_stretch": 0.5}, "max_stretch"),
        (PAIRS, {"unique": "yes"}, "unique"),
        (PAIRS, {"method": "fast"}, "method"),
        (PAIRS, {"score": "cost"}, "parse"),
        (PAIRS, {"client": "localhost"}, "Client"),
        (PAIRS, {"seed": -1}, "seed"),
    ],
)
def test_a_mistake_makes_no_folder(tmp_path, pairs, options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.batch(TOWN, pairs, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"space": TOWN.without(edges=[0])}, "map"),
        ({"pairs": PAIRS[:-1]}, "pairs"),
        ({"n": 5}, "n"),
        ({"seed": 4}, "seed"),
        ({"temperature": 0.4}, "temperature"),
        ({"flows_only": True}, "flows_only"),
    ],
)
def test_a_different_job_is_refused_untouched(whole, change, named):
    before = contents(whole.path)
    with pytest.raises(mw.InputError, match=f"different job: its {named} is"):
        mw.batch(**{"space": TOWN, "pairs": PAIRS, "out": whole.path, "n": 6} | change)
    assert contents(whole.path) == before


def test_a_ready_formula_is_known_by_its_text_and_arrays(tmp_path):
    def start(score, **options):
        return mw.batch(TOWN, PAIRS[:1], tmp_path, score=score, budget=4, **options).seed

    tolls = np.ones(len(TOWN.costs))
    assert start(cost + 0.3 * total(tolls)) == start(cost + 0.3 * total(tolls.copy()))
    for other in (cost + 0.3 * total(tolls * 2), cost + (0.1 + 0.2) * total(tolls), cost, lambda route: route.cost):
        with pytest.raises(mw.InputError, match=r"its score is cost \+ 0.3 \* total\(array\)"):
            start(other, resume=True)


@pytest.mark.parametrize(
    "kind", [lambda plain: plain, lambda plain: cost + plain, lambda plain: mw.batched(lambda routes: [plain(0)])]
)
def test_any_other_score_needs_the_users_word(tmp_path, kind):
    def start(**options):
        score = kind(lambda route: settings["weight"])
        return mw.batch(TOWN, PAIRS[:1], tmp_path, score=score, budget=1, **options).seed

    settings = {"weight": 1}
    seed, before = start(), contents(tmp_path)
    with pytest.raises(mw.InputError, match=r"resume=True \(--resume\)"):
        start()
    assert contents(tmp_path) == before
    assert start(resume=True) == seed


def test_a_scored_batch_takes_any_attribute(tmp_path):
    attrs = {"built": np.array(["2001-02-03"], "datetime64[D]"), "wait": np.array([5], "timedelta64[s]"), 7: ["x"]}
    assert mw.batch(mw.Graph([0], [1], [2], attrs=attrs), [(0, 1)], tmp_path, score=cost).routes().score[0] == 2


@pytest.mark.parametrize("name", [".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep"])
def test_a_file_managers_litter_leaves_a_folder_empty(tmp_path, name):
    (tmp_path / name).write_text("kept")
    assert mw.batch(TOWN, PAIRS[:1], tmp_path).finished
    assert (tmp_path / name).read_text() == "kept"


@pytest.mark.parametrize("name", ["thesis.docx", "manifest.json", "routes"])
def test_someones_files_are_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text("[1]")
    for out in (tmp_path, tmp_path / name):
        with pytest.raises(mw.InputError, match=r"other files|Not a directory"):
            mw.batch(TOWN, PAIRS, out)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "[1]")]


def test_a_running_job_is_refused(whole):
    with FileLock(whole.path / ".manyways-lock"), pytest.raises(mw.InputError, match="is running"):
        mw.batch(TOWN, PAIRS, whole.path, n=6)


@pytest.mark.parametrize("failing", range(1, 15))
def test_a_full_disk_at_any_moment_loses_nothing(whole, tmp_path, monkeypatch, a_part_for_each_chunk, failing):
    renames, replace = Counter(), Path.replace

    def replace_until_full(path, target):
        renames["made"] += 1
        if renames["made"] >= failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    with monkeypatch.context() as full, pytest.raises(mw.InputError, match="No space left"):
        full.setattr(Path, "replace", replace_until_full)
        mw.batch(TOWN, PAIRS, tmp_path, n=6, seed=3, chunk_size=30)
    written = contents(tmp_path / "routes")
    assert mw.batch(TOWN, PAIRS, tmp_path, n=6, seed=3, chunk_size=50).flows.tolist() == whole.flows.tolist()
    assert rows(tmp_path) == rows(whole.path)
    assert contents(tmp_path / "routes").items() >= written.items()


def test_ctrl_c_keeps_what_was_done_and_a_deleted_part_is_made_again(whole, tmp_path):
    def interrupt(done, _):
        if done >= 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mw.batch(TOWN, PAIRS, tmp_path, n=6, seed=3, chunk_size=10, progress=interrupt)
    min((tmp_path / "routes").iterdir()).unlink()
    max((tmp_path / "pairs").iterdir()).write_bytes(b"PAR1")
    reported = []
    study = mw.batch(TOWN, PAIRS, tmp_path, n=6, progress=lambda done, _: reported.append(done))
    assert reported[0] == 30
    assert rows(tmp_path) == rows(whole.path)
    assert study.flows.tolist() == whole.flows.tolist()
    (tmp_path / "flows.parquet").unlink()
    with pytest.raises(mw.InputError, match="damaged"):
        mw.batch(TOWN, PAIRS, tmp_path, n=6)


def test_sigkill(whole, tmp_path):
    program = (
        "import time, manyways as mw; from test_batch import PAIRS, TOWN, run; run._PART_BYTES = 0;"
        f"mw.batch(TOWN, PAIRS, {str(tmp_path)!r}, n=6, seed=3, chunk_size=1, progress=lambda *_: time.sleep(0.02))"
    )
    folders = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", program], env=os.environ | folders) as child:
        while len(list(tmp_path.glob("routes/*"))) < 5 and child.poll() is None:
            time.sleep(0.005)
        child.kill()
    assert child.returncode == -signal.SIGKILL
    written = contents(tmp_path / "routes")
    mw.batch(TOWN, PAIRS, tmp_path, n=6)
    assert rows(tmp_path) == rows(whole.path)
    assert contents(tmp_path / "routes").items() > written.items()


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        yield client


def test_dask_gives_the_same_rows_though_a_worker_is_killed(whole, client, tmp_path):
    victims = list(client.run(os.getpid).values())[:1]

    def kill_one(done, _):
        if done and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    study = mw.batch(TOWN, PAIRS, tmp_path, n=6, seed=3, client=client, chunk_size=3, progress=kill_one)
    assert not victims
    assert rows(tmp_path) == rows(whole.path)
    assert study.flows.tolist() == whole.flows.tolist()
    held = client.run(lambda dask_worker: [name for name in dask_worker.plugins if name.startswith("manyways")])
    assert not any(held.values())


def test_the_command(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("maze.txt").write_text("S..#...\n.#...#.\n...#..G\n")
    Path("trips.csv").write_text("start_row,start_col,goal_row,goal_col,trips\n0,0,2,6,4\n0,0,1,1,1\n")
    Path("my.py").write_text("def low(route):\n    return -route.nodes[:, 0].sum()\n")
    for out, more in (("a", "--flows flows.csv"), ("b", f"--score my.py:low --scheduler {client.scheduler.address}")):
        result = CliRunner().invoke(main, f"batch maze.txt trips.csv -o {out} --json {more}".split())
        assert result.exit_code == 0, result.output
        assert json.loads(result.stdout).items() >= {"pairs": 2, "failed": 1, "demand": 5}.items()
        assert Path(out, "flows.png").exists()
    assert pd.read_csv("flows.csv").flow.max() == pytest.approx(4)
    again = "batch maze.txt trips.csv -o b --score my.py:low"
    assert [CliRunner().invoke(main, (again + more).split()).exit_code for more in ("", " --resume")] == [2, 0]


def test_anaheim(data, tmp_path):
    roads = mw.read(data / "tntp/Anaheim_net.tntp")
    study = mw.batch(roads, data / "tntp/Anaheim_trips.tntp", tmp_path, method="shortest")
    assert study.summary().items() >= {"pairs": 1406, "failed": 0}.items()
    assert study.flows @ roads.costs == pytest.approx(study.pairs().eval("demand * shortest_cost").sum())


@given(graphs() | grids(), st.data())
def test_matrix(monkeypatch, space, data):
    monkeypatch.setattr("manyways.search.one_to_many.matrix._WORTH_CONTRACTING", data.draw(st.sampled_from([0, 100])))
    starts, goals = (data.draw(st.lists(st.sampled_from(places(space)), max_size=5)) for _ in "12")
    expected = [[bellman_ford(space, start)[goal] for goal in goals] for start in starts]
    found = mw.matrix(space, starts, goals, threads=data.draw(st.sampled_from([1, 2])))
    assert found == pytest.approx(np.reshape(expected, (len(starts), len(goals))))


def test_matrix_among_near_and_far_places():
    near = np.argsort(mw.distances(TOWN, 0))[:8].tolist()
    starts, goals = [*near, *range(590, 600)], near * 3
    assert mw.matrix(TOWN, starts, goals) == pytest.approx(
        np.array([mw.distances(TOWN, start)[goals] for start in starts])
    )
    assert np.diag(mw.matrix(TOWN, near)).tolist() == [0] * 8


def test_a_large_matrix_with_one_way_edges_zones_and_banned_turns():
    tails, heads = np.r_[TOWN.edge_ends[0], TOWN.edge_ends[1][::2]], np.r_[TOWN.edge_ends[1], TOWN.edge_ends[0][::2]]
    turns = [(edge, int(np.argmax(tails == heads[edge]))) for edge in range(0, 900, 9) if heads[edge] in tails]
    graph = mw.Graph(tails, heads, np.r_[TOWN.costs, TOWN.costs[::2]], zones=range(20), banned_turns=turns)
    expected = np.array([mw.distances(graph, start)[:150] for start in range(160)])
    assert mw.matrix(graph, range(160), range(150)) == pytest.approx(expected)
    assert mw.matrix(graph, range(140), range(150)) == pytest.approx(expected[:140])


def test_a_job_that_fails_at_once_leaves_the_folder_free(tmp_path):
    with pytest.raises(mw.InputError, match="cots"):
        mw.batch(TOWN, PAIRS[:1], tmp_path, score=mw.scores.parse("cots"))
    assert mw.batch(TOWN, {(0, 1): 3}, tmp_path).summary()["demand"] == 3


def test_a_study_keeps_its_own_files_and_finds_them_from_anywhere(whole, tmp_path, monkeypatch):
    for own in ("flows.parquet", "routes/more.parquet"):
        with pytest.raises(mw.InputError, match="belongs to the batch"):
            whole.save(whole.path / own)
    monkeypatch.chdir(tmp_path)
    study = mw.batch(TOWN, [(0, 1), (0, "here")], "out")
    with pytest.raises(mw.InputError, match="its pairs is"):
        mw.batch(TOWN, [(0, 1), (0, "there")], "out")
    monkeypatch.chdir(whole.path)
    assert study.summary()["pairs"] == 2


def test_threads_stop_with_their_pool():
    def forever():
        started.set()
        while True:
            mw.sample(TOWN, 0, 1, 1, threads=1)

    started = threading.Event()
    with thread_pool(1) as pool:
        running = pool.submit(forever)
        started.wait()
    assert running.exception() is not None
