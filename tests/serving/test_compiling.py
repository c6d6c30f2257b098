import errno
import json

import numba
import numpy as np
import pytest
from click.testing import CliRunner
from programs import run

import manyways as mw
from manyways.cli import main
from manyways.core.compiler import _DisposableCache, kernel
from manyways.warmup.maps import lattice

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


def test_every_kernel_is_compiled_and_nothing_warns(tmp_path):
    assert json.loads(run("real_jobs", "unused", folder=tmp_path).stdout) == []


@pytest.mark.parametrize(
    "case", ["four", "slopes", "turning", "graph", "streets turns prepared", "uniform:shortest", "streets:sample"]
)
def test_real_work_then_needs_no_other_kernel(case, tmp_path):
    assert json.loads(run("real_jobs", "everything", *case.split(":"), folder=tmp_path).stdout) == []


def test_nor_does_a_corridor_of_over_a_million_cells(tmp_path):
    assert json.loads(run("real_jobs", "huge", folder=tmp_path).stdout) == []


def test_progress_counts_up_to_less_work_for_one_map():
    totals = []
    for space in (None, mw.Grid(np.ones((3, 3)))):
        calls = []
        mw.compile(space, only=["distances"], progress=lambda *call, calls=calls: calls.append(call))
        totals.append(total := calls[0][1])
        assert calls == [(done, total) for done in range(total + 1)]
    assert totals[0] > totals[1]


@pytest.mark.parametrize(
    "make",
    [
        lambda: mw.Grid([[1.0]]),
        lambda: mw.Grid([[1.0, np.inf], [np.inf, np.inf]]),
        lambda: mw.Graph(["a"], ["a"], [0]),
        lambda: mw.Graph(["a"], ["b"], [1]).without(edges=[0]),
        lambda: lattice(3, streets=True).without(edges=[0, 1]),
    ],
)
def test_any_map_is_taken_and_left_as_it_was(make):
    space = make()
    mw.compile(space, only="shortest")
    assert np.array_equal(space.costs, make().costs)


def test_the_maps_own_index_of_streets_is_built(monkeypatch):
    town = lattice(5, streets=True).without(nodes=[1, 5])  # its first node leads nowhere
    mw.compile(town, only="shortest")
    monkeypatch.setattr("manyways.spaces.graph.streets.index.StreetIndex.__init__", None)
    assert mw.shortest(town, mw.LatLon(0.0018, 0.0003), mw.LatLon(0.0018, 0.0012)).length == pytest.approx(100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"only": "route"}, "one of 'shortest'"),
        ({"only": []}, "no function"),
        ({"only": 3}, "not 3"),
        ({"space": "city.osm"}, "Grid"),
        ({"progress": True}, "progress"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(mw.InputError, match=message):
        mw.compile(**options)


def test_the_command(tmp_path):
    np.save(path := tmp_path / "map.npy", np.ones((4, 4)))
    for arguments in ([str(path), "--moves", "4"], []):
        result = CliRunner().invoke(main, ["compile", *arguments, "--only", "distances", "--json"])
        assert json.loads(result.stdout)["seconds_compiling"] >= 0
    for option in (["--moves", "4"], ["--cost", "time"], ["--radius", "0"]):
        refused = CliRunner().invoke(main, ["compile", *option])
        assert (refused.exit_code, "need a MAP" in refused.stderr) == (2, True)


def test_a_named_cache_is_used_though_nothing_can_be_written(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    def doubling():
        return kernel(lambda number: 2 * number)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    doubling()(1)
    monkeypatch.setattr("tempfile.TemporaryFile", refuse)  # Numba's test of a folder. File modes do not stop root
    assert (again := doubling())(2) == 4
    assert again.stats.cache_hits.total() == 1


def test_machine_code_that_another_process_filed_under_the_wrong_types_is_not_run(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def halve(number):
        return number / 2

    compiled = kernel(halve)
    assert (compiled(3), compiled(1.5)) == (1.5, 0.75)
    for_ints, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_ints.read_bytes())
    cache = _DisposableCache(halve)
    assert cache.load_overload((numba.int64,), compiled.targetctx) is not None
    assert cache.load_overload((numba.float64,), compiled.targetctx) is None
