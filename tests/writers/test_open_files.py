import io
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyogrio
import pytest
from matplotlib import pyplot
from street_town import HOME, TOWN, WORK

import manyways as mw

GRID = mw.Grid(np.ones((5, 6)))


@pytest.fixture(scope="module")
def route():
    return mw.shortest(TOWN, HOME, WORK)


def saved(result, format, **options):
    result.save(buffer := io.BytesIO(), format=format, **options)
    return buffer.getvalue()  # which fails if it was closed


@pytest.mark.parametrize("format", ["geojson", "gpx", "csv", "json", "parquet", "png", "tif", "gif"])
def test_a_buffer_gets_the_bytes_of_the_file(format, route, tmp_path):
    result = mw.shortest(GRID, (0, 0), (4, 5), trace=format == "gif") if format in ("tif", "gif") else route
    result.save(path := tmp_path / f"route.{format}")
    assert saved(result, format) == path.read_bytes()


@pytest.mark.parametrize(("format", "ending"), [("svg", b"</svg>"), (".PDF", b"%%EOF"), ("html", b"</html>")])
def test_formats_with_dates_or_random_ids_are_whole(format, ending, route):
    assert saved(route, format).rstrip().endswith(ending)


def test_a_geopackage(route, tmp_path):
    (path := tmp_path / "route.gpkg").write_bytes(saved(route, "gpkg"))
    assert pyogrio.read_info(path)["features"] == 1


def test_heat_traces_and_studies(tmp_path):
    routes, study = mw.sample(GRID, (0, 0), (4, 5), 4, seed=1), mw.batch(TOWN, [("w", "e")], tmp_path / "study")
    trace = mw.shortest(GRID, (0, 0), (4, 5), trace=True).trace
    for result, name, options in ((routes, "csv", {"heat": True}), (study, "csv", {}), (trace, "html", {})):
        result.save(path := tmp_path / f"result.{name}", **options)
        assert saved(result, name, **options) == path.read_bytes()


def test_an_open_file_tells_its_format_and_is_written_where_it_stands(route, tmp_path):
    with (path := tmp_path / "route.GeoJSON").open("wb") as file:
        file.write(b"before")
        mw.save(route, file)
        file.write(b"after")
    assert path.read_bytes() == b"before" + saved(route, "geojson") + b"after"


@pytest.mark.parametrize(
    "make", [io.StringIO, partial(tempfile.NamedTemporaryFile, "w+", encoding="utf-8", newline="")]
)
def test_text_formats_go_to_text(make, route):
    with make() as file:
        route.save(file, format="csv")
        file.seek(0)
        assert file.read() == saved(route, "csv").decode()


def test_a_raw_stream_that_takes_little_at_a_time(route):
    taken = bytearray()

    class Narrow(io.RawIOBase):
        def writable(self):
            return True

        def write(self, data):
            taken.extend(data[:7])
            return len(data[:7])

    route.save(Narrow(), format="parquet")
    assert taken == saved(route, "parquet")


def closed():
    (buffer := io.BytesIO()).close()
    return buffer


@pytest.mark.parametrize(
    ("make", "format", "message"),
    [
        (io.BytesIO, None, "needs format="),
        (io.BytesIO, "shp", "format must be one of png"),
        (io.BytesIO, 3, "not 3"),
        (io.BytesIO, "gif", "trace=True"),
        (io.StringIO, "png", "binary"),
        (lambda: io.TextIOWrapper(io.BytesIO(), "latin-1"), "csv", "UTF-8"),
        (lambda: io.BufferedReader(io.BytesIO()), "csv", "not open for writing"),
        (closed, "csv", "not open for writing"),
        (lambda: "route.csv", "json", "must end in .json"),
    ],
)
def test_refusals(make, format, message, route):
    with pytest.raises(mw.InputError, match=message):
        route.save(make(), format=format)


def test_a_failure_leaves_the_buffer_empty():
    with pytest.raises(mw.InputError, match="Cannot write <buffer>"):
        mw.shortest(GRID, (0, 0), (4, 5)).save(buffer := io.BytesIO(), format="geojson")
    assert buffer.getvalue() == b""


def test_threads_get_the_same_bytes_and_open_no_pyplot_figure(route):
    formats = ["png", "geojson", "parquet", "gpx"]

    before = pyplot.get_fignums()
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda one: saved(route, one), formats * 3)) == [saved(route, one) for one in formats] * 3
    assert pyplot.get_fignums() == before
