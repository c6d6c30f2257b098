"""Traces as GIFs, web pages and notebook cells, and in formats that cannot play them."""

import json
import sys
import warnings

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageColor
from street_town import HOME, SHOP, TOWN, WORK

import manyways as mw
from manyways.cli import main
from manyways.plots.player.scene import CHANCES, COLOURS, Scene
from manyways.writers.columns.measures import place_text

MAZE = mw.Grid.from_obstacles((4, 5), [(1, 1), (1, 2), (2, 2)], moves=4)
TRIP = MAZE, (2, 1), (0, 4)
MARKUP = "</script><img src=x onerror=window.hacked=1><!--$x$ SEARCHES"
NO_COORDINATES = mw.Graph(["s", "s", "a", MARKUP, "x"], ["a", MARKUP, "x", "x", "g"], [1, 1, 1, 2, 1])


def drawn(temperature=0.3, **options):
    return mw.sample(*TRIP, method="softmax", temperature=temperature, seed=1, trace=True, **options)


ROUTES = {
    "bfs": lambda: mw.shortest(*TRIP, method="bfs", trace=True),
    "softmax": lambda: drawn()[0],
    "cold": lambda: drawn(0)[0],
    "turn costs": lambda: mw.shortest(NO_COORDINATES.with_turn_costs({(2, 4): 10}), "s", "g", trace=True),
    "endless h": lambda: mw.shortest(*TRIP, heuristic=lambda cell: np.inf if cell[0] == 3 else 0, trace=True),
    "spots": lambda: mw.shortest(TOWN, HOME, WORK, through=[SHOP], trace=True),
    "nowhere": lambda: mw.shortest(MAZE, (0, 0), (0, 0), trace=True),
}


def frames_of(path):
    with Image.open(path) as gif:
        return [gif.seek(number) or np.array(gif.convert("RGB"), int) for number in range(gif.n_frames)]


def has_colour(pixels, name):
    return np.abs(pixels - ImageColor.getrgb(COLOURS[name])).max(axis=-1) < 20


@pytest.mark.parametrize("name", ROUTES)
def test_a_gif_has_a_frame_for_each_step_and_one_for_the_route(name, tmp_path):
    route = ROUTES[name]()
    route.save(tmp_path / "search.gif")
    assert len(frames_of(tmp_path / "search.gif")) == len(route.trace) + 1


def test_a_gif_colours_the_cells_of_each_step(tmp_path):
    trace = ROUTES["bfs"]().trace
    trace.save(tmp_path / "search.gif")
    frames = frames_of(tmp_path / "search.gif")
    rows, cols = np.nonzero(has_colour(frames[0][:-30], "taken"))  # the start, and not the key
    side = np.ptp(rows) + 3
    y, x = (axis.min() + side * (np.arange(count) - at + 0.85) for axis, count, at in ((rows, 4, 2), (cols, 5, 1)))
    for step, frame in zip(trace, frames, strict=False):
        cells = frame[np.ix_(y.astype(int), x.astype(int))]
        taken, others = ({*map(tuple, np.argwhere(has_colour(cells, name)).tolist())} for name in ("taken", "open"))
        assert (taken, others) == ({step.node}, {own.node for own in step.open[1:]})
        assert frame[0, 0].tolist() == [255] * 3


def test_a_colour_that_few_frames_have_is_kept(tmp_path):
    (route,) = mw.sample(NO_COORDINATES, "s", "g", method="softmax", temperature=1, seed=1, trace=True)
    route.save(tmp_path / "search.gif")
    for step, frame in zip(route.trace, frames_of(tmp_path / "search.gif"), strict=False):
        best_is_left = any(own.f == step.open[0].f and own.node != step.node for own in step.open)
        assert ((frame == ImageColor.getrgb(CHANCES[1])).all(axis=-1).sum() > 100) == best_is_left


def test_labels_at_the_border_are_whole():
    route = mw.shortest(mw.Graph(["the harbour"], ["the old mill"], [1]), "the harbour", "the old mill", trace=True)
    over = Scene.of(route.trace, 560, 440).over
    left, _, right, _ = over.getbbox()
    assert 0 < left < right < over.width


def test_a_long_gif_is_thinned(tmp_path):
    mw.shortest(mw.Grid(np.ones((60, 60))), (0, 0), (59, 59), method="bfs", trace=True).save(tmp_path / "long.gif")
    with Image.open(tmp_path / "long.gif") as gif:
        assert 100 < gif.n_frames <= 120
    assert (tmp_path / "long.gif").stat().st_size < 1_000_000


def test_panels_wait_for_the_longest(tmp_path):
    sets = [drawn(0.01), drawn(5)]
    mw.save(sets, tmp_path / "both.gif")
    fewer, more = sorted(routes[0].expanded for routes in sets)
    assert len(frames_of(tmp_path / "both.gif")) - 1 == more > fewer


@pytest.fixture
def opened(offline_page, tmp_path):
    def open_page(result):
        mw.save(result, tmp_path / "page.html")
        offline_page.goto((tmp_path / "page.html").as_uri())
        offline_page.wait_for_selector("tbody tr")
        return offline_page

    return open_page


@pytest.mark.parametrize("name", ROUTES)
def test_the_page_tables_each_open_set(name, opened):
    route = ROUTES[name]()
    page, paths = opened(route), []
    for step in route.trace:
        page.locator("input").fill(str(step.number))
        rows = page.locator("tbody tr").evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.textContent))")
        for (node, parent, *figures), own in zip(rows, step.open, strict=True):
            assert node == place_text(own.node, route.space)
            assert parent == ("–" if own.parent is None else place_text(own.parent, route.space))
            figures = [float(text.strip("<%").replace("∞", "inf").replace(",", "")) for text in figures]
            assert figures[:3] == pytest.approx([own.g, own.h, own.f], rel=1e-3)
            assert figures[3:] == pytest.approx([] if own.chance is None else [100 * own.chance], abs=0.1)
        assert page.locator("tr.taken td").first.text_content() == place_text(step.node, route.space)
        paths.append(route.trace.path_at(step.number)[::-1])
    assert page.evaluate("data.scenes[0].taken.map((_, step) => pathAt(data.scenes[0], step))") == paths
    assert page.evaluate("window.hacked") is None


def test_the_page_plays_to_the_end(opened):
    page = opened([mw.shortest(MAZE, (0, 0), (0, 1), trace=True), drawn()])
    assert page.locator("h1").all_text_contents() == ["A*", "Softmax A*, temperature 0.3"]
    first = page.locator("section").first
    before = first.locator("canvas").screenshot()
    first.get_by_text("Play").click()
    first.get_by_text("Found after 2 expansions: cost 1").wait_for()
    assert first.locator("canvas").screenshot() != before
    first.get_by_label("Previous expansion").click()
    assert first.locator(".status").text_content() == "Expansion 2 of 2: take (0, 1), with f = g + h = 1 + 0 = 1"


@pytest.mark.parametrize("result", [ROUTES["turn costs"], drawn, lambda: drawn()[0].trace])
def test_a_notebook_plays_it_too(result, offline_page):
    offline_page.set_content(result()._repr_html_())
    frame = offline_page.frame_locator("iframe")
    frame.locator("tr.taken").wait_for()
    frame.get_by_label("Next expansion").click()
    assert frame.locator(".status").text_content().startswith("Expansion 2 of")
    assert frame.locator("html").evaluate("page => page.scrollHeight <= innerHeight")


def test_a_notebook_says_why_it_cannot():
    shown = drawn(n=9)._repr_html_()
    assert "<img" in shown
    assert "routes[0]" in shown


def test_the_page_needs_no_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "manyways.writers.html_file", None)
    drawn().save(tmp_path / "page.html")
    assert "Softmax A*" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("result", "name", "options", "message"),
    [
        (lambda: mw.shortest(*TRIP), "x.gif", {}, "trace=True"),
        (drawn, "x.gif", {"heat": True}, "not for their heat"),
        (lambda: drawn(n=5), "x.html", {}, "from 1 to 4 searches, and here are 5"),
        (lambda: drawn()[:0], "x.gif", {}, "here are 0"),
        (lambda: [drawn(), mw.shortest(*TRIP)], "x.html", {}, "only some"),
        (lambda: drawn()[0].trace, "x.json", {}, "cannot hold a trace"),
        (lambda: mw.shortest(mw.Grid(np.ones((1, 30_000))), (0, 0), (0, 29_999), trace=True), "x.html", {}, "20,000"),
    ],
)
def test_a_refusal_leaves_the_older_file(result, name, options, message, tmp_path):
    (tmp_path / name).write_text("older")
    with pytest.raises(mw.InputError, match=message):
        mw.save(result(), tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["older"]


def test_a_format_that_keeps_nothing_of_the_trace_says_so(tmp_path):
    for result, name in ((drawn()[0], "route.csv"), (drawn(), "heat.png")):
        with pytest.warns(UserWarning, match="not the trace"):
            result.save(tmp_path / name)
        assert (tmp_path / name).exists()
    with warnings.catch_warnings(action="error"):
        drawn()[0].save(tmp_path / "route.json")
    assert json.loads((tmp_path / "route.json").read_text())["visited"] == drawn()[0].visited.tolist()


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "maze.txt").write_text("S.#.\n...G\n")

    def run(line):
        return CliRunner().invoke(main, line.split())

    assert run("route maze.txt -o a.gif -o a.html --method bfs --trace").exit_code == 0
    assert len(frames_of("a.gif")) == 7
    assert "Breadth-first search" in (tmp_path / "a.html").read_text("utf-8")
    assert run("sample maze.txt --method softmax --trace -t 0.1 -t 2 -o b.html").exit_code == 0
    assert "temperature 2" in (tmp_path / "b.html").read_text("utf-8")
    assert "-o FILE.gif" in run("route maze.txt --trace").stderr
    for line, message in (("route missing.txt -o c.gif", "--trace"), ("sample maze.txt --trace", "softmax")):
        refused = run(line)
        assert (refused.exit_code, message in refused.stderr) == (2, True)
