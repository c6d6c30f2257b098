"""Pictures of routes that start, end or call along edges."""

import numpy as np
import pytest
from street_town import DOOR, GATE, HOME, ORIGIN, SHOP, TILL, TOWN, WORK, at

import manyways as mw
from manyways.plots.canvas import VALUE_LAYER
from manyways.plots.web.page import page_of
from manyways.scores import cost, turns

TRIP = {"space": TOWN, "start": HOME, "goal": WORK, "through": [SHOP]}
RESULTS = {
    "route": lambda: mw.shortest(**TRIP),
    "trace": lambda: mw.shortest(**TRIP, trace=True),
    "heat": lambda: mw.sample(**TRIP, n=9, seed=1),
    "no routes": lambda: mw.sample(**TRIP, n=9, seed=1)[:0],
    "few": lambda: mw.alternatives(**TRIP),
    "proven": lambda: mw.optimize(**TRIP, score=cost + turns),
    "learned": lambda: mw.optimize(**TRIP, score=lambda route: -route.cost, budget=8, seed=1),
    "front": lambda: mw.pareto(**TRIP, first=cost, second=turns),
}


def marks(ax):
    return {line.get_label(): line.get_xydata() for line in ax.lines if line.get_linestyle() == "None"}


def web_marks(result):
    """In the town's coordinates, given that the last start is at `DOOR` and the goal at `GATE`."""
    page = page_of(result)
    sources = {
        name: mark.data_source.data for name in ("start", "waypoint", "goal") for mark in page.select({"name": name})
    }
    xy = {name: np.column_stack([data["x"], data["y"]]).astype(float) for name, data in sources.items()}
    scale = (GATE - DOOR)[0] / (xy["goal"][0] - xy["start"][-1])[0]
    return {name: DOOR + scale * (points - xy["start"][-1]) for name, points in xy.items()}


def assert_at(found, **wanted):
    assert found.keys() == wanted.keys()
    for name, points in wanted.items():
        assert found[name] == pytest.approx(np.array(points), abs=0.01)


def heat_points(ax):
    layers = [layer for layer in ax.collections if layer.zorder == VALUE_LAYER]
    return np.vstack([path.vertices for layer in layers for path in layer.get_paths()])


@pytest.mark.parametrize("kind", RESULTS)
def test_stops_are_marked_where_they_are(kind):
    result = RESULTS[kind]()
    for found in (marks(mw.plots.figure_of(result).axes[0]), web_marks(result)):
        assert_at(found, start=[DOOR], waypoint=[TILL], goal=[GATE])
    shown = result._repr_html_()
    assert "West Road (75% along edge 0)" in shown and "Low Road (50% along edge 3)" in shown and "<img" in shown


def test_each_query_keeps_its_own_spots():
    starts, doors = [HOME, at(-300, 2)], [ORIGIN - (300, 0), DOOR]
    sets = [mw.sample(TOWN, start, WORK, 9, seed=1) for start in starts]
    each = mw.sample(TOWN, mw.Each(starts), WORK, 8, seed=1)
    for result in (each, singles := [routes[0] for routes in sets]):
        assert_at(marks(mw.plots.figure_of(result).axes[0]), start=doors, goal=[GATE])
    for result in (each, singles, sets):
        assert_at(web_marks(result), start=doors, goal=[GATE])
    for ax, door in zip(mw.plots.figure_of(sets).axes, doors[::-1], strict=False):
        x = heat_points(ax)[:, 0]
        assert [np.nanmin(x), np.nanmax(x)] == pytest.approx([door[0], GATE[0]], abs=0.01)
    page = page_of(sets)
    heats = [one.data_source.data for one in page.select_one({"name": "map"}).renderers if "x0" in one.data_source.data]
    assert [heat["x0"].min() for heat in heats] == list(page.select_one({"name": "start"}).data_source.data["x"][::-1])


def test_a_field_marks_the_spots_of_its_points():
    field = mw.Field(TOWN, mw.corridor(TOWN, HOME, WORK), "corridor", HOME, WORK, per_edge=True)
    for found in (marks(mw.plots.figure_of(field).axes[0]), web_marks(field)):
        assert_at(found, start=[DOOR], goal=[GATE])


def test_a_waypoint_is_marked_on_a_grid():
    route = mw.shortest(mw.Grid(np.ones((4, 5))), (0, 0), (0, 4), through=[(3, 1)])
    assert_at(marks(mw.plots.figure_of(route).axes[0]), start=[(0, 0)], waypoint=[(1, 3)], goal=[(4, 0)])


def test_a_title_has_length_and_duration():
    assert mw.plots.figure_of(mw.shortest(TOWN, HOME, WORK)).axes[0].get_title() == "cost 800, 700 m, 1 min 10 s"


def test_the_key_of_a_choice_has_length_and_duration():
    ax = mw.plots.figure_of(mw.optimize(TOWN, HOME, WORK, cost)).axes[0]
    assert "best: cost 800, 700 m, 1 min 10 s, score 800" in ax.get_legend_handles_labels()[1]


def test_waypoints_are_numbered_in_their_order():
    route = mw.shortest(TOWN, HOME, WORK, through=[SHOP, "a", SHOP])
    texts = mw.plots.figure_of(route).axes[0].texts
    assert_at(
        {text.get_text(): text.xy for text in texts if text.get_text()[0].isdigit()}, **{"1, 3": TILL, "2": ORIGIN}
    )
    assert page_of(route).select_one({"name": "numbers"}).data_source.data["text"] == ["1, 3", "2"]
