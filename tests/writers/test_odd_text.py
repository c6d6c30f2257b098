"""Users' text stays text in every file and picture."""

import io
import json
from xml.etree import ElementTree

import geopandas
import matplotlib
import numpy as np
import pandas as pd
import pytest
import rasterio
from matplotlib.figure import Figure

import manyways as mw

ODD = "a\0b\x01\ud800 $\\x{$ <&--%s"
IN_XML = "a\ufffdb\ufffd\ufffd $\\x{$ <&--%s"
TOWN = mw.Graph([ODD], ["z"], [1], coords={ODD: (24, 60), "z": (25, 61)}, geographic=True, attrs={"name": [ODD]})
FIELD = mw.Field(TOWN, [2], ODD)


def test_an_svg_is_well_formed_and_shows_the_text():
    def score(route):
        return route.cost

    score.__name__ = ODD
    routes = mw.sample(TOWN, ODD, "z", 2)
    for figure, times in (
        (mw.plots.figure_of(FIELD, title=ODD), 2),
        (mw.plots.figure_of([routes], title=ODD), 1),
        (mw.plots.plot_front(routes, score, score, Figure().subplots()).figure, 2),
    ):
        figure.savefig(svg := io.BytesIO(), format="svg")
        ElementTree.fromstring(svg.getvalue())  # here all text, a node's label too, is in comments
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            figure.savefig(svg := io.BytesIO(), format="svg")
        assert list(ElementTree.fromstring(svg.getvalue()).itertext()).count(IN_XML) == times


@pytest.mark.parametrize(
    ("extension", "read", "nul"),
    [
        ("csv", pd.read_csv, "\ufffd"),
        ("gpkg", geopandas.read_file, "\ufffd"),
        ("parquet", pd.read_parquet, "\0"),
        (
            "geojson",
            lambda path: pd.DataFrame(row["properties"] for row in json.loads(path.read_text())["features"]),
            "\0",
        ),
    ],
)
def test_tables_replace_only_what_they_cannot_hold(tmp_path, extension, read, nul):
    expected = ODD.replace("\0", nul).replace("\ud800", "\ufffd")
    FIELD.save(path := tmp_path / f"field.{extension}")
    assert read(path).loc[0, ["tail", "name", IN_XML]].tolist() == [expected, expected, 2]
    mw.shortest(TOWN, ODD, "z").save(path := tmp_path / f"route.{extension}")
    assert read(path)["via"].tolist() == [expected]


def test_the_other_formats_take_any_text(tmp_path):
    routes = mw.sample(TOWN, ODD, "z", 2)
    for result in (FIELD, routes, routes[0]):
        for extension in ("png", "pdf", "html", "json"):
            result.save(tmp_path / f"out.{extension}")
        assert b"\0" not in result._repr_html_().encode() + (tmp_path / "out.html").read_bytes()
    assert json.loads((tmp_path / "out.json").read_text())["nodes"] == [ODD, "z"]
    routes.save(tmp_path / "out.gpx")
    assert ElementTree.parse(tmp_path / "out.gpx").find(".//{*}name").text == f"Route 0 via {IN_XML}"
    grid = mw.Grid(np.ones((2, 2)), transform=(30, 0, 0, 0, -30, 0))
    mw.Field(grid, grid.costs, ODD).save(tmp_path / "out.tif")
    with rasterio.open(tmp_path / "out.tif") as file:
        assert file.descriptions == (IN_XML,)
