"""What a picture frames, and how it names and tells apart what is in it."""

import numpy as np
import pytest
from PIL import Image

import manyways as mw
from manyways.plots import figure_of, style
from manyways.plots.web.page import page_of

LAND = mw.Grid.from_elevation(np.zeros((300, 300)), cell_size=100, moves=8)
OPEN = mw.Grid(np.ones((30, 30)))


def width_of(result, **options):
    return np.ptp(figure_of(result, **options).axes[0].get_xlim())


def test_the_view_frames_what_was_reached_or_is_open():
    rows, cols = np.indices(LAND.shape)
    part = LAND.without(cells=(rows > 50) | (cols > 50))
    reached = mw.Field(LAND, mw.distances(LAND, (90, 90), max_cost=1800))
    for result in (reached, mw.flow_field(LAND, (90, 90), max_cost=1800), part, mw.flow_field(part, (9, 9))):
        assert 5000 < width_of(result) < 8000
        assert width_of(result, whole_map=True) == pytest.approx(30_000)


@pytest.mark.parametrize(
    ("seconds", "unit", "most"), [(150, "seconds", 150), (1800, "minutes", 30), (14400, "hours", 4)]
)
def test_the_colour_bar_names_the_unit(seconds, unit, most):
    figure = figure_of(mw.Field(LAND, mw.distances(LAND, (90, 90), max_cost=seconds)))
    (bar,) = [*figure.axes[1:], *figure.axes[0].child_axes]
    assert bar.get_xlabel() + bar.get_ylabel() == f"time ({unit})"
    assert max(*bar.get_xlim(), *bar.get_ylim()) == pytest.approx(most, rel=0.06)


def colours_on_page(result):
    from bokeh.models import ColumnDataSource

    sources = page_of(result).select({"type": ColumnDataSource})
    return next(source.data["colour"][1:] for source in sources if "xs" in source.data)


def test_alternatives_have_a_colour_each_on_a_page():
    assert colours_on_page(mw.alternatives(OPEN, (15, 0), (15, 29), k=3)) == list(style.FEW[:3])


def test_many_single_routes_share_a_map():
    routes = [mw.shortest(OPEN, (row, 0), (2 * row, 29)) for row in range(10)]
    drawn = [line.get_xydata().tolist() for line in figure_of(routes).axes[0].lines]
    assert drawn[:10] == [route.xy.tolist() for route in routes]
    assert len(colours_on_page(routes)) == 10


def test_a_label_lies_beside_a_small_patch_and_within_a_large_one():
    patches = np.zeros((300, 300), int)
    patches[20:23, 20:23], patches[200:280, 200:280] = 1, 2
    small, large = figure_of(mw.linkages(mw.Grid(np.ones((300, 300))), patches, n=0).mosaic).axes[0].texts
    assert small.xyann[1] <= -style.SMALL_TYPE
    assert large.xyann == (0, 0)


def test_graphs_side_by_side_keep_their_size(tmp_path):
    route = mw.shortest(mw.Graph(list("abc"), list("bcd"), [1, 1, 1]), "a", "d", trace=True)
    for count in (2, 3):
        mw.save([route] * count, tmp_path / f"{count}.gif")
    with Image.open(tmp_path / "2.gif") as two, Image.open(tmp_path / "3.gif") as three:
        assert three.width / 3 == two.width / 2
