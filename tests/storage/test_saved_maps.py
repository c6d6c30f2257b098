"""A saved map comes back whole."""

import dataclasses
import datetime as dt
import enum
import gzip
import json
import mmap
import pickle
import re
import subprocess
import sys
import warnings
import zipfile
from collections import namedtuple
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import osm_maps
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import graphs, grids, triangulation
from price_oracles import cases
from saved_examples import EXAMPLES, STORED, VALUES, answers, objects, open_places
from street_town import HOME, TOWN, WORK

import manyways as mw
from manyways import scores
from manyways.spaces.network import Workspaces
from manyways.storage.maps import VERSION


@pytest.fixture(scope="module")
def reopened(tmp_path_factory):
    def reopen(space):
        space.save(path := tmp_path_factory.mktemp("saved") / "a.mwmap")
        return mw.read(path)

    return reopen


def fields_of(value):
    """With those that only its class has set, and without what is worked out."""
    kinds = [kind for kind in type(value).__mro__ if kind.__module__.startswith("manyways")]
    declared = {
        name
        for kind in kinds
        for name, annotation in vars(kind).get("__annotations__", {}).items()
        if "ClassVar" not in str(annotation)
    }
    names = {
        name for name in declared | set(vars(value)) if not isinstance(getattr(type(value), name, 0), cached_property)
    }
    return names - {"_sources", "_hierarchy_arcs", "priced_workspaces"}


def check_same(one, other, where="space"):
    """Field by field, however deep, so that a new one cannot be forgotten."""
    assert type(one) is type(other), where
    if isinstance(one, np.ndarray):
        assert (one.dtype, one.shape) == (other.dtype, other.shape), where
        if one.dtype.hasobject:
            check_same(one.ravel().tolist(), other.ravel().tolist(), where)
        else:
            assert one.tobytes() == other.tobytes(), where
    elif isinstance(one, dict):
        check_same(list(one.items()), list(other.items()), where)
    elif isinstance(one, list | tuple):
        for at, pair in enumerate(zip(one, other, strict=True)):
            check_same(*pair, f"{where}[{at}]")
    elif isinstance(one, frozenset | set | memoryview):
        assert one == other, where
    elif type(one).__module__.startswith("manyways"):
        for name in () if isinstance(one, Workspaces) else fields_of(one) | fields_of(other):
            pair = (getattr(own, name) for own in (one, other))
            check_same(*map(np.unique, pair) if name == "_closed_edges" else pair, where=f"{where}.{name}")
    else:
        assert repr(one) == repr(other), where


def check_whole(space, opened):
    check_same(space, opened)
    assert opened.fingerprint(scored=True) == space.fingerprint(scored=True)
    places = open_places(space)[:12]
    np.testing.assert_array_equal(mw.matrix(opened, places), mw.matrix(space, places))


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(reopened, name):
    opened = reopened(space := EXAMPLES[name]())
    for copy in (opened, pickle.loads(pickle.dumps(opened)), reopened(opened)):
        check_whole(space, copy)
        assert answers(copy) == answers(space)


@pytest.mark.parametrize("kind", [mw.Graph, mw.Grid])
def test_the_examples_use_every_field(kind):
    """So a new field needs an example, which must then come back."""
    spaces = [space for example in EXAMPLES.values() if isinstance(space := example(), kind)]
    unused = {
        name
        for name in set().union(*map(fields_of, spaces))
        if all(getattr(space, name) is getattr(kind, name, None) for space in spaces)
    }
    assert unused == (set() if kind is mw.Graph else {"height_profile", "_attr_units"})


def test_a_forgotten_field_is_noticed(reopened):
    space = EXAMPLES["floor"]()._changed(_tides=3)
    with pytest.raises(AttributeError, match="_tides"):
        check_same(space, reopened(space))
    assert [field.name for field in dataclasses.fields(space.prices)] == [
        *("costs", "scale", "items", "rises", "turns", "table", "turn_times")
    ]


@given(st.one_of(graphs(), grids(), *(cases(kind).map(lambda case: case.space) for kind in ("graph", "grid"))))
def test_random_maps(reopened, space):
    if space._extras is not None:  # its scale is spent on the costs
        space = space._changed(_extras=dataclasses.replace(space._extras, scale=1.0))
    check_whole(space, reopened(space))


@pytest.mark.parametrize(
    "file",
    [
        "osm/West-Oakland.osm.bz2",
        "graphml/chicago_osmnx1.0.1.graphml",
        "csv/gmns_lima/link.csv.gz",
        "geojson/anaheim.geojson.gz",
        "tntp/ChicagoSketch_net.tntp",
        "movingai/dao/arena.map",
        "raster/resistance_TestArea1.asc.gz",
    ],
)
def test_public_maps(reopened, data, file):
    check_whole(space := mw.read(data / file), reopened(space))


@pytest.mark.parametrize("path", sorted(STORED.glob("*.mwmap")), ids=lambda path: path.stem)
def test_files_of_every_release_open(path):
    """Never write these files again."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*hierarchy")
        found, expected = answers(mw.read(path)), json.loads(path.with_suffix(".json").read_text())
    assert found["texts"] == expected["texts"]
    for name, values in expected["numbers"].items():
        np.testing.assert_allclose(found["numbers"][name], values, rtol=1e-9, err_msg=name)


def test_this_format_has_its_files():
    assert {path.stem for path in STORED.glob(f"*-{VERSION}.mwmap")} == {f"{name}-{VERSION}" for name in EXAMPLES}


@pytest.mark.parametrize(
    "labels",
    [
        [],
        [5, -(2**63), 2**63 - 1],
        ["b", "a", "ü"],
        [(1, 2), (2, 1)],
        [(1, 2**70), (2, 1)],
        [(), (1,)],
        [(True,), (2,)],
    ],
    ids=str,
)
def test_labels(reopened, labels):
    graph = mw.Graph(labels[:-1], labels[1:], np.ones(len(labels[1:])), nodes=labels, attrs={"a": objects(labels[1:])})
    check_same(graph, reopened(graph))


@pytest.mark.parametrize(
    "column",
    [
        np.array([1.5, np.nan], np.float16),
        np.array([1j, 2]),
        np.array([1, 2], ">i2"),
        np.array([b"a", b"bc"]),
        np.array(["NaT", "2024-01-01T00:00:01"], "datetime64[ns]"),
        np.array([1, 2], "timedelta64[s]"),
        np.array([(1, 2.5), (3, 4)], [("a", "i1"), ("b", "f8")]),
        np.array(["a", "bc"], np.dtypes.StringDType()),
        np.array(["a", None], np.dtypes.StringDType(na_object=None)),
        pd.Series(["a", None], dtype="string"),
        pd.Series(pd.to_datetime(["2024-10-27 00:30", None], utc=True)).dt.tz_convert("Europe/Berlin"),
        objects([dt.datetime(2024, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"), fold=fold) for fold in (0, 1)]),
        objects(VALUES * 2),
        objects([str(number) for number in range(70_000)]),
    ],
    ids=lambda column: str(column.dtype),
)
def test_attributes(reopened, column):
    graph = mw.Graph(*[np.zeros(len(column))] * 3, attrs={"a/../b": column})
    check_same(graph, reopened(graph))


def containing_itself():
    (loop := []).append(loop)
    return loop


@pytest.mark.parametrize("value", [object(), enum.IntEnum("Kind", "A").A, (1, namedtuple("Pair", "a b")(1, 2))])
def test_what_needs_pickle_is_refused_and_leaves_the_older_file(tmp_path, value):
    (path := tmp_path / "a.mwmap").write_text("older")
    for graph, subject in [
        (mw.Graph(["a"], [value], [1]), "A node label"),
        (mw.Graph([0], [1], [1], attrs={"kind": objects([value])}), "The attribute 'kind'"),
        (mw.Graph([0], [1], [1], attrs={value: [1]}), "The name of an attribute"),
    ]:
        with pytest.raises(mw.InputError, match=f"Cannot write .*: {subject} holds .* without pickle"):
            graph.save(path)
    with pytest.raises(mw.InputError, match="contains itself"):
        mw.Graph([0], [1], [1], attrs={"kind": objects([containing_itself()])}).save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


def test_a_routes_space_is_saved_without_its_spots(reopened):
    route = mw.shortest(TOWN, HOME, WORK)
    check_same(TOWN, opened := reopened(route.space))
    assert mw.shortest(opened, HOME, WORK).line.tolist() == route.line.tolist()


def test_an_opened_map_can_be_changed_as_the_original(reopened):
    graph, grid = EXAMPLES["streets"](), EXAMPLES["floor"]()
    for space, change in [
        (graph, lambda own: own.with_costs(np.ones(len(own.costs)))),
        (graph, lambda own: own.with_turn_costs({})),
        (graph, lambda own: own.with_costs(scores.climb() + scores.total("length"))),
        (grid, lambda own: own.with_costs(np.full(own.shape, 2)).without(cells=[(5, 0)])),
    ]:
        assert change(reopened(space)).fingerprint(scored=True) == change(space).fingerprint(scored=True)


def test_arrays_are_plain_read_only_views_of_the_file(reopened):
    graph, grid = reopened(EXAMPLES["streets"]()), reopened(EXAMPLES["hill"]())
    for array in (graph.costs, *graph.edge_ends, graph.coords, graph.attrs["time"], *graph._hierarchy, grid.heights):
        assert type(array) is np.ndarray and array.flags.c_contiguous and not array.flags.writeable
        assert array.ctypes.data % 64 == 0 or not array.size
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array.obj, mmap.mmap)


def test_it_is_a_zip_that_numpy_reads_and_the_same_each_time(tmp_path):
    paths = tmp_path / "a.mwmap", tmp_path / "B.MWMAP"
    for path in paths:
        TOWN.save(path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    with zipfile.ZipFile(path) as archive, np.load(path) as arrays:
        assert archive.testzip() is None
        assert arrays[json.loads(arrays["map.json"])["costs"]].tolist() == TOWN.costs.tolist()
    (packed := tmp_path / "a.mwmap.gz").write_bytes(gzip.compress(path.read_bytes()))
    check_same(TOWN, mw.read(packed))


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be replaced there")
def test_saving_over_an_open_map_leaves_it_whole(tmp_path):
    graph, start, goal = triangulation(300)
    graph.prepared().save(path := tmp_path / "a.mwmap")
    opened = mw.read(path)
    assert opened.sources == (path.resolve(),)
    opened.without(edges=[0]).save(path)
    EXAMPLES["floor"]().save(path)
    assert mw.shortest(opened, start, goal) == mw.shortest(graph, start, goal)


def test_destinations(tmp_path):
    (maze := tmp_path / "maze.txt").write_text("S.G")
    (tmp_path / "link.mwmap").symlink_to(maze)
    grid = mw.read(maze)
    for name, message in [("link.mwmap", "one of the inputs"), ("a.csv", "end in .mwmap"), ("no/a.mwmap", "no folder")]:
        with pytest.raises(mw.InputError, match=message):
            grid.save(tmp_path / name)
    with pytest.raises(mw.InputError, match=r"Use space\.save"):
        mw.shortest(grid, grid.start, grid.goal).save(tmp_path / "a.mwmap")
    grid.save(tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_reading_options(tmp_path):
    (graph := EXAMPLES["streets"]()).save(path := tmp_path / "a.mwmap")
    assert mw.read(path, cost="Length").fingerprint(scored=True) == graph.with_costs("length").fingerprint(scored=True)
    assert mw.shortest(mw.read(path, cost="steps"), 1, 23).cost == 4
    for options, message in [({"cost": "toll"}, "no attribute 'toll'"), ({"profile": "bike"}, "keeps the options")]:
        with pytest.raises(mw.InputError, match=message):
            mw.read(path, **options)


LINE = {"type": "LineString", "coordinates": [[7.0, 43.0], [7.001, 43.0]]}
TEXTS_WITH_UNITS = {
    "a.csv": "from,to,cost,length_m,time_s\n1,2,3,4,5\n",
    "a.geojson": json.dumps({"type": "Feature", "geometry": LINE, "properties": {"cost": 2, "time_s": 5}}),
    "a.osm": osm_maps.document(*osm_maps.TOWN),
}


@pytest.mark.parametrize(
    ("name", "cost", "unit"),
    [
        ("a.csv", "length_m", "metres"),
        ("a.csv", "cost", None),
        ("a.geojson", "time_s", "seconds"),
        ("a.geojson", "length", "metres"),
        ("a.osm", "time", "seconds"),
        ("a.osm", "length", "metres"),
    ],
)
def test_another_cost_has_the_unit_that_the_original_gives(tmp_path, name, cost, unit):
    (original := tmp_path / name).write_text(TEXTS_WITH_UNITS[name])
    (graph := mw.read(original)).save(path := tmp_path / "a.mwmap")
    assert mw.read(path, cost=cost).unit == mw.read(original, cost=cost).unit == unit
    graph.with_attrs(**{cost: 2 * graph.attrs[cost]}).save(path)
    assert mw.read(path, cost=cost).unit is None


def test_opening_loads_no_table_or_gis_library(tmp_path):
    EXAMPLES["streets"]().save(tmp_path / "a.mwmap")
    TOWN.save(tmp_path / "b.mwmap")
    program = "import sys, manyways as mw; [mw.read(path) for path in sys.argv[1:]]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program, *tmp_path.iterdir()], text=True).split()
    assert not {"pandas", "pyarrow", "pyproj", "shapely", "rasterio", "osmium", "matplotlib"} & set(loaded)


def test_the_docs_name_every_entry():
    page = (Path(__file__).parents[2] / "docs" / "prepared.md").read_text("utf-8")
    for path in STORED.glob(f"*-{VERSION}.mwmap"):
        with zipfile.ZipFile(path) as archive:
            entries = json.loads(archive.read("map.json").decode("utf-8", "surrogatepass"))
        assert set(entries) <= set(re.findall(r"`(\w+)`", page))
