"""What holds for every format: compression, options, and files that are missing or damaged."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import manyways as mw


def saved(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


INF = np.inf
SAMPLES = {
    "a.map": (b"type octile\nheight 2\nwidth 3\nmap\n..@\nT..\n", [[1, 1, INF], [INF, 1, 1]]),
    "a.txt": (b"S.#\n#.G\n", [[1, 1, INF], [INF, 1, 1]]),
    "a.maze": (b"S #\n#  \n##G\n", [[1, 1, INF], [INF, 1, 1], [INF, INF, 1]]),
    "a.npy": (saved(np.array([[1.0, 2.5], [3, 4]])), [[1, 2.5], [3, 4]]),
    "a.gr": (b"c roads\np sp 3 2\na 1 2 7\na 2 3 9\n", [7, 9]),
    "a.tntp": (b"<NUMBER OF NODES> 3\n<NUMBER OF LINKS> 2\n<END OF METADATA>\n1 2 9 9 4 ;\n2 3 9 9 5 ;\n", [4, 5]),
}
COMPRESSORS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
each_format = pytest.mark.parametrize("name", SAMPLES)


@each_format
@pytest.mark.parametrize("ending", ["", *COMPRESSORS])
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_plain_or_compressed_in_any_case(tmp_path, name, ending, case):
    content, costs = SAMPLES[name]
    path = tmp_path / case(name + ending)
    path.write_bytes(COMPRESSORS.get(ending, bytes)(content))
    assert mw.read(str(path)).costs.tolist() == costs


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "a.npy"])
def test_text_saved_on_windows(tmp_path, name):
    content, costs = SAMPLES[name]
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf\r\n" + content.rstrip().replace(b"\n", b"\r\n"))
    assert mw.read(tmp_path / name).costs.tolist() == costs


@each_format
@pytest.mark.parametrize("ending", COMPRESSORS)
@pytest.mark.parametrize("damage", [lambda data: data[:-6], lambda data: data[:12] + bytes(20) + data[32:]])
def test_damaged_archive(tmp_path, name, ending, damage):
    path = tmp_path / (name + ending)
    path.write_bytes(damage(COMPRESSORS[ending](SAMPLES[name][0])))
    with pytest.raises(mw.InputError, match=f"{path.name}: It is cut short, damaged"):
        mw.read(path)


@each_format
@pytest.mark.parametrize("content", [b"", b"\n \n", b"<html>Not found</html>\n", bytes(range(256))])
def test_empty_or_foreign_content(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(mw.InputError, match=name):
        mw.read(tmp_path / name)


@each_format
@given(st.data())
def test_any_edit_gives_a_space_or_an_input_error(tmp_path, name, data):
    content = SAMPLES[name][0]
    at = data.draw(st.integers(0, len(content)))
    inserted = data.draw(st.text("0123456789 \t\n.-e#;~<>acpS'(,", max_size=3)).encode()
    (tmp_path / name).write_bytes(content[:at] + inserted + content[at + data.draw(st.integers(0, 9)) :])
    try:
        assert mw.read(tmp_path / name).costs.min(initial=0) >= 0
    except mw.InputError as error:
        assert name in str(error)


def test_paths_that_lead_to_no_map(tmp_path):
    (tmp_path / "a.doc").touch()
    (tmp_path / "a.co").touch()
    for name, message in [("b.map", "b.map: No such file"), ("a.doc", r"\.map, \.scen"), ("a.co", r"Read the \.gr")]:
        with pytest.raises(mw.InputError, match=message):
            mw.read(tmp_path / name)
    with pytest.raises(mw.InputError, match=tmp_path.name):
        mw.read(tmp_path)
    with pytest.raises(mw.InputError, match="path of a file"):
        mw.read(3)


@pytest.mark.parametrize(
    ("name", "option", "listed"),
    [
        ("a.map", "cost", "moves, cut_corners, cell_size"),
        ("a.txt", "nodata", "moves"),
        ("a.gr", "moves", "cost, coords, geographic"),
    ],
)
def test_option_of_another_format(tmp_path, name, option, listed):
    (tmp_path / name).write_bytes(SAMPLES[name][0])
    with pytest.raises(mw.InputError, match=f"'{option}' does not apply.*{listed}"):
        mw.read(tmp_path / name, **{option: 4})


@pytest.mark.parametrize(("name", "moves"), [("a.map", 8), ("a.txt", 4), ("a.npy", 8)])
@pytest.mark.filterwarnings("ignore:cut_corners has no effect")
def test_grid_options(tmp_path, name, moves):
    (tmp_path / name).write_bytes(SAMPLES[name][0])
    assert mw.read(tmp_path / name).moves == moves
    grid = mw.read(tmp_path / name, moves=12 - moves, cut_corners=True, cell_size=2)
    assert (grid.moves, grid.cut_corners, grid.cell_size) == (12 - moves, True, (2, 2))


def test_nodata_is_for_arrays_of_numbers(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[1, 9]]))
    assert mw.read(tmp_path / "a.npy", nodata=9).costs.tolist() == [[1, INF]]
    np.save(tmp_path / "a.npy", np.array([[True, False]]))
    with pytest.raises(mw.InputError, match="nodata= does not apply to an array of booleans"):
        mw.read(tmp_path / "a.npy", nodata=9)


GRAPHML = """<graphml><key id="a" attr.name="toll" attr.type="int"/><key id="c" attr.name="crs"/>
<graph edgedefault="directed"><data key="c">epsg:4326</data><node id="1"/><node id="2"/><node id="3"/>
<edge source="1" target="2"><data key="a">5</data></edge><edge source="2" target="3"/></graph></graphml>"""
OSM = """<osm version="0.6"><node id="1" lat="60" lon="25"/><node id="2" lat="60" lon="25.001"/>
<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way></osm>"""


@pytest.mark.parametrize("name", ["a.gr", "a.tntp", "a.graphml", "a.osm"])
def test_steps_in_every_graph_format(tmp_path, name):
    (tmp_path / name).write_bytes({"a.graphml": GRAPHML, "a.osm": OSM}.get(name, "").encode() or SAMPLES[name][0])
    graph = mw.read(tmp_path / name, cost="steps")
    assert (graph.costs.tolist(), graph.unit) == ([1, 1], "steps")


def test_a_reference_system_needs_coordinates(tmp_path):
    (tmp_path / "a.graphml").write_text(GRAPHML)
    assert mw.read(tmp_path / "a.graphml", cost="steps").crs is None
    with pytest.raises(mw.InputError, match="crs= needs coordinates"):
        mw.read(tmp_path / "a.graphml", cost="steps", crs="EPSG:3067")


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("a.xls", r"as \.xlsx or \.csv"),
        ("a.ods", r"as \.xlsx or \.csv"),
        ("a.kml", "ogr2ogr"),
        ("a.gpx", "ogr2ogr"),
        ("a.zip", "Unpack"),
        ("a.edges", "from,to,cost"),
        ("a.gml", "read_gml"),
        ("a.dem", "gdal_translate"),
        ("a.DBF", r"Read the \.shp"),
        ("a", r"needs its format's extension: \.map"),
    ],
)
def test_other_extensions_get_advice_that_fits(tmp_path, name, advice):
    (tmp_path / name).touch()
    with pytest.raises(mw.InputError, match=advice):
        mw.read(tmp_path / name)


@pytest.mark.parametrize("name", ["a.txt", "a.dat", "a"])
@pytest.mark.parametrize(
    "content",
    [b"# Nodes: 3\n0\t1\n1\t2\n", b"a b\nb c\n", b"1 2 0.5\n", "from\tto\r\nBern\tGenève\r\n".encode("utf-16")],
)
def test_an_edge_list_is_not_taken_for_a_maze(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(mw.InputError, match=r"name it \.csv"):
        mw.read(tmp_path / name, cost="steps")


@pytest.mark.parametrize("text", ["S G", "S . G", "S\tG\n.\t.\n"])
def test_a_small_maze_is_not_taken_for_an_edge_list(tmp_path, text):
    (tmp_path / "a.txt").write_text(text.replace("S G", "S  G"))
    assert mw.read(tmp_path / "a.txt").start == (0, 0)


def test_only_the_needed_reader_is_imported(tmp_path):
    (tmp_path / "a.txt").write_text("S.G")
    code = "import sys, manyways; manyways.read(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.txt"], text=True).split()
    assert "manyways.readers.grids.maze" in modules
    assert not {"manyways.readers.graphs.tntp", "pandas", "matplotlib"} & set(modules)
