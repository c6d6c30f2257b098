"""The web page, opened from a file in headless Chromium with no network."""

import numpy as np
import pytest
from street_town import HOME, SHOP, TOWN, WORK

import manyways as mw

HOSTILE = "</script><img src=x onerror=window.hacked=1>&lt;$$x$$@value"
CORNERS = {"a": (0, 0), "b": (1, 1), "c": (1, -1), "d": (2, 0)}
NAMES = {"name": [HOSTILE, HOSTILE, "Low Road", None]}
DIAMOND = mw.Graph(list("abac"), list("bdcd"), [2, 2, 2, 2.5], coords=CORNERS, attrs=NAMES).described(unit="m")
_MAP = "Bokeh.documents[0].get_model_by_name('map')"


@pytest.fixture
def opened(offline_page, tmp_path):
    """Saves a result and opens it."""
    page = offline_page

    def open_page(result):
        mw.save(result, tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        return page

    return open_page


def mark(page, name):
    """Where the start or the goal is on the screen."""
    return np.array(
        page.evaluate(f"""() => {{
            const view = Bokeh.index.find_one({_MAP}), box = view.canvas_view.el.getBoundingClientRect()
            const {{x, y}} = Bokeh.documents[0].get_model_by_name('{name}').data_source.data
            return [box.x + view.frame.x_scale.compute(x[0]), box.y + view.frame.y_scale.compute(y[0])]
        }}""")
    )


def on_diamond(page, x, y):
    start, goal = mark(page, "start"), mark(page, "goal")
    return start + (goal - start)[0] / 2 * np.array([x, -y])


def tips_at(page, point):
    rows = page.locator(".bk-tooltip-row-label:visible")
    page.mouse.move(1, 1)
    rows.first.wait_for(state="detached")
    page.mouse.move(*point)
    rows.first.wait_for(timeout=10_000)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")  # a second tip
    values = map(str.strip, page.locator(".bk-tooltip-row-value:visible").all_text_contents())
    return dict(zip((label.rstrip(": ") for label in rows.all_text_contents()), values, strict=True))


def test_hovering_gives_the_figures_and_a_street_name_stays_text(opened):
    routes = mw.sample(DIAMOND, "a", "d", 40, method="logit", seed=1).scored(lambda route: 10 * route.cost)
    page = opened(routes)
    tips = tips_at(page, on_diamond(page, 0.5, 0.5))
    assert (tips["cost"], tips["stretch"], tips["score"]) == ("4 m", "1", "40")
    assert tips["via"] == tips["name"] == HOSTILE
    assert float(tips["share of routes"]) == routes.heat()[0]
    tips = tips_at(page, beside := on_diamond(page, 0.5, -0.5) + np.array([4, 0]))
    assert (tips["cost"], tips["stretch"], tips["via"]) == ("4.5 m", "1.125", "Low Road")
    assert 0 < beside[1] - page.get_by_text("via:").bounding_box()["y"] < 60
    assert page.evaluate("window.hacked") is None
    assert not page.locator(".noUi-handle").is_visible()


def test_the_slider_changes_the_heat_and_a_box_hides_the_routes(opened):
    sets = [mw.sample(DIAMOND, "a", "d", 40, method="logit", temperature=t, seed=1) for t in (0, 3)]
    page = opened(sets)
    assert tips_at(page, on_diamond(page, 0.5, 0.5))["share of routes"] == "1"
    page.locator(".noUi-handle").press("ArrowRight")
    page.get_by_text("logit, temperature 3: 2 distinct of 40").wait_for()
    page.get_by_role("checkbox").nth(1).uncheck()
    tips = tips_at(page, on_diamond(page, 0.5, 0.5))
    assert float(tips["share of routes"]) == sets[1].heat()[0] < 1
    assert "cost" not in tips


def test_the_map_pans_and_zooms(opened):
    page = opened(mw.optimize(DIAMOND, "a", "d", lambda route: -route.cost))
    assert tips_at(page, on_diamond(page, 0.5, -0.5))["score"] == "-4.5"
    start, goal = mark(page, "start"), mark(page, "goal")
    page.mouse.move(450, 300)
    page.mouse.down()
    page.mouse.move(510, 330, steps=3)
    page.mouse.up()
    assert mark(page, "start") - start == pytest.approx((60, 30), abs=1)
    span = f"{_MAP}.x_range.end - {_MAP}.x_range.start"
    before = page.evaluate(span)
    page.mouse.wheel(0, -200)
    page.wait_for_function(f"{span} < {0.95 * before}")
    assert (mark(page, "goal") - mark(page, "start"))[0] > (goal - start)[0]


@pytest.mark.parametrize(
    ("transform", "name", "south"),
    [(None, HOSTILE, 1), ((30, 0, 0, 0, 30, 0), "distance", -1), ((30, 0, 0, 0, -30, 0), "flow", 1)],
    ids=["plain", "first row in the south", "flow"],
)
def test_each_cell_shows_its_own_value_with_north_up(opened, transform, name, south):
    values = np.arange(1.0, 13).reshape(3, 4)
    page = opened(mw.Field(mw.Grid(np.ones((3, 4)), transform=transform), values, name, (0, 0), (2, 3)))
    start, goal = mark(page, "start"), mark(page, "goal")
    assert (goal - start)[1] / (goal - start)[0] == pytest.approx(south * 2 / 3, rel=0.01)
    assert [tips_at(page, point) for point in (start, goal)] == [{name: "1"}, {name: "12"}]


def test_nodes_show_their_labels_and_distances(opened):
    page = opened(mw.Field(DIAMOND, mw.distances(DIAMOND, "a"), start="a", goal="d", per_edge=False))
    assert tips_at(page, on_diamond(page, 1, -1)) == {"distance (m)": "2", "name": "c"}


def test_results_with_next_to_nothing_in_them_open(opened):
    graph, grid = mw.Graph([0], [1], [1]), mw.Grid([[1]])
    for result in (
        mw.shortest(graph, 0, 0),
        [mw.sample(graph, 0, 1, 2)[:0], mw.sample(graph, 0, 0, 2)],
        mw.Field(grid, [[0]], "flow", (0, 0)),
    ):
        assert np.all(np.abs(mark(opened(result), "start") - (450, 300)) < (450, 300))


def test_a_front_has_its_trade_off(opened):
    page = opened(mw.pareto(DIAMOND, "a", "d", mw.scores.cost, mw.scores.total([5, 5, 1, 1])))
    dots = "Bokeh.documents[0].get_model_by_name('front').renderers[1].data_source.data"
    assert page.evaluate(f"[Array.from({dots}.score), Array.from({dots}.second_score)]") == [[4, 4.5], [10, 2]]


def test_the_two_directions_of_a_difference_stay_side_by_side_at_any_zoom(opened):
    road = mw.Graph(list("ad"), list("da"), [1, 1], nodes=CORNERS, coords=CORNERS)
    page = opened(mw.Field(road, [9, -8], "difference", "a", "d"))
    for _ in range(2):
        for below, value in ((4, "9"), (-4, "-8")):
            assert tips_at(page, on_diamond(page, 1, 0) + np.array([0, below]))["difference"] == value
        page.evaluate(f"""() => {{
            for (const range of [{_MAP}.x_range, {_MAP}.y_range]) {{
                const middle = (range.start + range.end) / 2, half = (range.end - range.start) / 20
                range.have_updated_interactively = true
                range.setv({{start: middle - half, end: middle + half}})
            }}
        }}""")


def test_a_route_from_a_door_tells_its_length_and_duration(opened):
    page = opened([mw.shortest(TOWN, HOME, WORK, through=[SHOP]), mw.shortest(TOWN, "a", "b")])
    tips = tips_at(page, mark(page, "waypoint"))
    assert [tips[name] for name in ("length", "duration", "start_snap")] == ["700 m", "1 min 10 s", "7.0 m"]
