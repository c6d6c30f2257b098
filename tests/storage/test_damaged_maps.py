"""A damaged file is an `InputError`, and a stale hierarchy is never used. `make test-bounds` checks the kernels too."""

import io
import json
import math
import warnings
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from oracles import triangulation
from saved_examples import EXAMPLES, open_places

import manyways as mw
from manyways.storage.container import Reader, Writer, seal


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.mwmap"


def contents(space, path):
    space.save(path)
    with np.load(path) as members:
        return Reader(path).document, {name: members[name] for name in members.files if name != "map.json"}


def forge(path, document, arrays):
    """With the right checksum."""
    writer = Writer()
    for name, array in arrays.items():
        writer.add(name, array.copy())
    path.unlink()
    writer.write(document, path)


def replace(path, content):
    path.unlink()
    path.write_bytes(content)


def use(path):
    """Whether it opened. If so it may give wrong answers, but no other error."""
    try:
        space = mw.read(path)
    except mw.InputError as error:
        assert str(error).startswith(str(path))
        return False
    with warnings.catch_warnings(), suppress(mw.ManywaysError):
        warnings.simplefilter("ignore")
        places = open_places(space)[:: 1 + space.costs.size // 5]
        mw.matrix(space, places)
        if space.is_streets:
            places[1:2] = [mw.Spot(1, 0.5)]
            mw.matrix(space, places, of="length")
        for start in places[:2]:
            mw.distances(space, start)
            with suppress(mw.NoRouteError):
                route = mw.shortest(space, start, places[-1])
                _ = space.is_located and (route.line, route.heights)
    return True


@pytest.mark.parametrize("name", ["streets", "hill"])
def test_cut_short_or_with_a_byte_changed(path, name):
    EXAMPLES[name]().save(path)
    whole = path.read_bytes()
    for at in sorted({*range(100), *range(0, len(whole), 61), *range(len(whole) - 100, len(whole))}):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            replace(path, content)
            with pytest.raises(mw.InputError, match=r"a\.mwmap: It (is cut short|has been altered)"):
                mw.read(path)


def test_a_byte_changed_under_a_right_checksum(path):
    """Most of so small a file is headers."""
    mw.Graph(["a"], ["b"], [1]).save(path)
    whole, opened = path.read_bytes(), []
    for at in range(0, len(whole), 3):
        replace(path, whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        seal(path)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            opened.append(use(path))
    assert 0.2 < np.mean(opened) < 0.8


def spoiled(array):
    yield from (array[:-1], array[:0], np.r_[array, array], array[None], np.zeros(array.shape, "U1"))
    odd = {"f": [math.nan, -1, math.inf, -math.inf, 1e308, 0], "i": [-1, 0, 1 << 40], "u": [0, 1, 255, -1]}
    for value in odd.get(array.dtype.kind, ()) if array.size else ():
        for where in (0, array.size // 2, -1, slice(None)):
            changed = array.copy()
            changed.flat[where] = np.array(value).astype(array.dtype)
            yield changed


@pytest.mark.parametrize("name", EXAMPLES)
def test_nonsense_in_each_array(path, name):
    document, arrays = contents(EXAMPLES[name](), path)
    for member, array in arrays.items():
        opened = []
        for changed in spoiled(array):
            forge(path, document, arrays | {member: changed})
            opened.append(use(path))
        assert member.startswith("hierarchy") or not all(opened), member


def with_one_entry_changed(stored, others):
    yield from others
    if isinstance(stored, dict):
        for key, value in stored.items():
            yield {name: own for name, own in stored.items() if name != key}
            yield from (stored | {key: changed} for changed in with_one_entry_changed(value, others))
    elif isinstance(stored, list) and stored:
        yield from ([changed, *stored[1:]] for changed in with_one_entry_changed(stored[0], others))


@pytest.mark.filterwarnings("ignore:.*hierarchy")
@pytest.mark.parametrize("name", EXAMPLES)
def test_nonsense_in_each_entry(path, name):
    document, arrays = contents(EXAMPLES[name](), path)
    opened = []
    for changed in with_one_entry_changed(document, [None, -1, 10**12, True, "costs", [], {"float": "nan"}]):
        forge(path, changed, arrays)
        opened.append(use(path))
    assert np.mean(opened) < 0.4


@pytest.mark.parametrize(
    ("name", "member", "value"),
    [
        ("streets", "tails", 99),
        ("streets", "costs", -1),
        ("streets", "labels", 2),
        ("streets", "coords", 361),
        ("streets", "zones", 99),
        ("streets", "local_edges", 99),
        ("streets", "closed_nodes", 99),
        ("streets", "shapes/offsets", 1),
        ("streets", "banned_turns/edges", 20),
        ("streets", "turn_costs/costs", math.nan),
        ("odd_values", "labels", 7),
        ("odd_values", "labels", 1),
        ("hill", "attributes/0", math.nan),
        ("hill", "slopes/pieces", 0),
        ("hill", "formula/items", -1),
    ],
)
def test_refused_though_the_checksum_is_right(path, name, member, value):
    document, arrays = contents(EXAMPLES[name](), path)
    arrays[member].flat[0] = value
    forge(path, document, arrays)
    assert not use(path)


@pytest.mark.parametrize(("shape", "dtype"), [((10**15,), "<f8"), ((1,), "|O"), ((-1,), "<f8")])
def test_a_header_that_lies(path, monkeypatch, shape, dtype):
    def write(member, array, *_, **__):
        np.lib.format.write_array_header_1_0(member, {"descr": dtype, "fortran_order": False, "shape": shape})
        member.write(bytes(8))

    monkeypatch.setattr("numpy.lib.format.write_array", write)
    mw.Graph([0], [1], [1]).save(path)
    with pytest.raises(mw.InputError, match=r"the (size|header) of labels"):
        mw.read(path)


def test_one_column_named_many_times_is_not_expanded_each_time(path):
    document, arrays = contents(EXAMPLES["floor"](), path)
    forge(path, document | {"attributes": document["attributes"] * 2}, arrays)
    assert not use(path)


def test_another_zip(path):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("map.json", json.dumps({}))
    path.write_bytes(content.getvalue())
    with pytest.raises(mw.InputError, match="no saved map"):
        mw.read(path)


def test_a_newer_format(path):
    path.touch()
    forge(path, {"format": "manyways map", "version": 99, "written_by": "7.1.0"}, {})
    with pytest.raises(mw.InputError, match=r"format 99.*Upgrade manyways to '7\.1\.0'"):
        mw.read(path)


@pytest.mark.parametrize("stale", [{"key": "0.0.1", "arrays": {"other": "layout"}}, {"arcs": 1}, "costs"], ids=str)
def test_a_stale_hierarchy_is_not_used(path, stale):
    graph, start, goal = triangulation(200)
    document, arrays = contents(graph.prepared(), path)
    if stale == "costs":
        graph = graph.with_costs(arrays["costs"] ** 3)
        arrays["costs"] = graph.costs
    else:
        document["hierarchy"] |= stale
    forge(path, document, arrays)
    with pytest.warns(UserWarning, match="manyways prepare"):
        opened = mw.read(path)
        assert mw.shortest(opened, start, goal) == mw.shortest(graph, start, goal)
    assert not opened.is_prepared
    opened.prepared().save(path)
    assert mw.read(path).is_prepared
    np.testing.assert_allclose(mw.distances(mw.read(path), start), mw.distances(graph, start))


def test_a_sound_hierarchy_is_used_until_the_map_changes(path):
    graph, start, goal = triangulation(200)
    (prepared := graph.prepared()).save(path)
    opened = mw.read(path)
    assert len({mw.shortest(own, start, goal).expanded for own in (opened, prepared)}) == 1
    assert opened.with_attrs(one=graph.costs).is_prepared and opened.prepared() is opened
    assert not opened.without(edges=[0]).is_prepared and opened.without(edges=[0]).prepared().is_prepared
