import io
import math
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist

import manyways as mw
from manyways.core.paths import Paths
from manyways.plots import figure_of, plot_choice, plot_distances, plot_heat, plot_panels, plot_route, style
from manyways.plots.layout import layout_of
from manyways.results.choice import Choice
from manyways.results.field import Field

MAZE = mw.Grid(np.array([[cell == "." for cell in row] for row in ("....#.", ".##.#.", "....#.")]), moves=4)
CORNERS = {"a": (0, 0), "b": (1, 1), "c": (1, -1), "d": (2, 0), "e": (3, 1)}
DIAMOND = mw.Graph(list("abac"), list("bdcd"), [2, 2, 2, 3], directed=False, nodes=list(CORNERS), coords=CORNERS)


@pytest.fixture
def ax():
    return Figure(figsize=(6, 5)).subplots()


def lattice(side, located=True, **options):
    """A square of two-way streets, with an edge for each direction."""
    ids = np.arange(side * side).reshape(side, side)
    one, other = np.append(ids[:, :-1], ids[:-1]), np.append(ids[:, 1:], ids[1:])
    coords = np.column_stack([ids.ravel() % side, ids.ravel() // side]) if located else None
    return mw.Graph(np.append(one, other), np.append(other, one), np.ones(2 * len(one)), coords=coords, **options)


def draws(space, start, goal, n=16, temperature=0.5):
    return mw.sample(space, start, goal, n, method="softmax", temperature=temperature, seed=1)


def routes_of(*routes):
    paths = Paths.joined([Paths.single(route.steps, route.cost) for route in routes])
    return mw.Routes(routes[0], paths, "chosen")


def diamond_routes():
    """The shortest route three times, and the other side once."""
    return routes_of(*[mw.shortest(DIAMOND, "a", "d")] * 3, mw.shortest(DIAMOND.without(nodes=["b"]), "a", "d"))


def diamond_choice():
    return Choice(diamond_routes().scored(lambda route: 7.5 if "c" in route.nodes else 9))


def render(figure):
    figure.set_dpi(100)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[::-1, :, :3] / 255


def shows(pixels, ax, xy, colour, radius=1):
    x, y = ax.transData.transform(xy).astype(int)
    near = pixels[y - radius : y + radius + 1, x - radius : x + radius + 1]
    return np.abs(near - to_rgb(colour)).max(axis=-1).min() < 0.03


def heat_colour(share):
    return style.HEAT(math.sqrt(share))


def line(ax, label):
    (found,) = (line for line in ax.lines if line.get_label().startswith(label))
    return found.get_xydata()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def edges_in(collection):
    points = np.concatenate([path.vertices for path in collection.get_paths()])
    return points[~np.isnan(points[:, 0])].reshape(-1, 2, 2)


@pytest.mark.parametrize(("space", "start", "goal"), [(MAZE, (0, 0), (2, 3)), (DIAMOND, "a", "d")])
def test_a_route_is_drawn_at_its_coordinates_with_its_ends_marked(ax, space, start, goal):
    route = mw.shortest(space, start, goal)
    assert route.plot(ax, title="mine") is ax
    assert np.array_equal(line(ax, "route"), route.xy)
    assert np.array_equal([*line(ax, "start"), *line(ax, "goal")], route.xy[[0, -1]])
    assert ax.get_title() == "mine"
    assert ax.figure.axes == [ax]


def test_a_grid_has_row_zero_on_top_and_cells_of_their_true_size(ax):
    grid = mw.Grid([[1, 1, np.inf], [1, 1, 1]], cell_size=(3, 5))
    plot_route(mw.shortest(grid, (1, 0), (1, 2)), ax)
    assert (ax.get_xlim(), ax.get_ylim(), ax.get_aspect()) == ((-2.5, 12.5), (4.5, -1.5), 1)
    pixels = render(ax.figure)
    assert shows(pixels, ax, (10, 0), style.FAINT_WALL)
    assert shows(pixels, ax, (5, 0), style.PAPER)


def test_dear_ground_is_shaded(ax):
    plot_route(mw.shortest(mw.Grid([[1, 9, 1e12], [1, 1, 1]]), (1, 0), (1, 2)), ax)
    cheap, middling, dear = ax.images[0].get_array()[0].sum(axis=1)
    assert cheap - middling == pytest.approx(middling - dear, abs=3)
    assert cheap > dear


def test_a_traced_search_colours_cells_by_order(ax):
    route = mw.shortest(MAZE, (0, 0), (2, 3), method="bfs", trace=True)
    order = plot_route(route, ax).images[-1].get_array()
    assert order[tuple(route.visited.T)].tolist() == list(range(1, len(route.visited) + 1))
    assert order.count() == len(route.visited)
    assert ax.figure.axes[1].get_ylabel() == "order of expansion"


def test_a_traced_search_colours_nodes_by_order(ax):
    route = mw.shortest(DIAMOND, "d", "a", method="dijkstra", trace=True)
    dots = plot_route(route, ax).collections[-1]
    assert dots.get_offsets()[np.argsort(dots.get_array())].tolist() == [list(CORNERS[at]) for at in route.visited]


def test_a_small_field_has_legible_numbers_and_tells_walls_from_unreachable_cells(ax):
    values = mw.distances(MAZE, (0, 0))
    plot_distances(MAZE, values, ax, start=(0, 0), label="steps")
    texts = {text.get_position()[::-1]: text for text in ax.texts}
    assert {cell: text.get_text() for cell, text in texts.items()} == {
        (row, col): f"{values[row, col]:g}".replace("inf", "∞") for row, col in np.argwhere(MAZE.costs < np.inf)
    }
    assert (texts[0, 0].get_color(), texts[2, 3].get_color()) == ("black", "white")
    pixels = render(ax.figure)
    assert shows(pixels, ax, (4.3, 1.3), style.SOLID_WALL)
    assert shows(pixels, ax, (5.3, 1.3), style.PAPER)
    assert shows(pixels, ax, (3.3, 2.3), style.DISTANCE(1.0))
    assert legend(ax) == ["wall", "out of reach", "start"]
    assert ax.figure.axes[1].get_ylabel() == "steps"


def test_a_large_field_has_no_numbers(ax):
    grid = mw.Grid(np.ones((80, 80)))
    values = mw.distances(grid, (0, 0))
    plot_distances(grid, values, ax)
    assert not ax.texts
    assert np.array_equal(ax.images[-1].get_array(), values)


def test_a_field_on_a_graph_leaves_unreachable_nodes_grey(ax):
    plot_distances(DIAMOND, mw.distances(DIAMOND, "a"), ax)
    pixels = render(ax.figure)
    assert shows(pixels, ax, CORNERS["d"], style.DISTANCE(1.0))
    assert shows(pixels, ax, CORNERS["e"], style.NODE)


def test_heat_on_a_graph_colours_each_edge_by_its_share_with_the_hottest_on_top(ax):
    heat = plot_heat(diamond_routes(), ax).collections[-1]
    assert heat.get_array().tolist() == [0.25, 0.75]
    pixels = render(ax.figure)
    assert shows(pixels, ax, (0.5, 0.5), heat_colour(0.75))
    assert shows(pixels, ax, (0.5, -0.5), heat_colour(0.25))
    bar = ax.figure.axes[1]
    assert (bar.get_ylim(), bar.get_ylabel()) == ((0, 1), "share of routes")


def test_heat_on_a_grid_is_the_routes_heat(ax):
    routes = draws(MAZE, (0, 0), (2, 3))
    plot_heat(routes, ax, colorbar=False)
    assert np.array_equal(ax.images[-1].get_array().filled(0), routes.heat())
    assert ax.figure.axes == [ax]


@pytest.mark.parametrize(("side", "margin"), [(1024, 50), (3000, 101), (3000, 0)])
def test_one_route_in_128_is_an_unbroken_line_on_a_large_grid(side, margin):
    free = np.zeros((side, side), bool)
    top, bottom, left, right = margin, side - 1 - margin, margin, side - 1 - margin
    free[[top, bottom], left : right + 1] = free[top:bottom, [left, right]] = True
    grid, ends = mw.Grid(free, moves=4), ((top, left), (top, right))
    detour = mw.shortest(grid.without(cells=[(top, side // 2)]), *ends)
    figure = figure_of(routes_of(*[mw.shortest(grid, *ends)] * 127, detour))
    pixels, ax = render(figure), figure.axes[0]
    for along in range(200, side - 200, 37):
        assert shows(pixels, ax, (along, bottom), heat_colour(1 / 128))
        assert shows(pixels, ax, (left, along), heat_colour(1 / 128))
        assert shows(pixels, ax, (along, top), heat_colour(127 / 128))


def test_each_open_street_is_drawn_once(ax):
    coords = [(0, 0), (1, 1), (2, 0)]
    graph = mw.Graph([0, 1, 0, 1, 0], [1, 0, 1, 2, 2], [1, 1, 2, 1, np.inf], coords=coords)
    plot_heat(draws(graph, 0, 2), ax)
    assert edges_in(ax.collections[0]).tolist() == [[[0, 0], [1, 1]], [[1, 1], [2, 0]]]


@pytest.mark.parametrize(
    ("space", "start", "goal"), [(mw.Grid(np.ones((200, 200))), (0, 100), (5, 110)), (lattice(200), 100, 1110)]
)
def test_the_view_frames_short_routes_unless_the_whole_map_is_asked_for(space, start, goal):
    routes = draws(space, start, goal)
    near, whole = (figure_of(routes, whole_map=whole_map).axes[0] for whole_map in (False, True))
    assert all(near.viewLim.fully_contains(x, y) for route in routes for x, y in route.xy)
    assert near.viewLim.width < 60 < 199 < whole.viewLim.width


def test_a_large_graph_is_clipped_to_the_view_and_becomes_an_image_in_an_svg():
    routes = draws(lattice(200), 100, 1110)
    assert len(edges_in(figure_of(routes).axes[0].collections[0])) < 5_000
    figure_of(routes, whole_map=True).savefig(svg := io.BytesIO(), format="svg")
    assert len(svg.getvalue()) < 1_000_000  # as lines, its 80,000 streets take several times that


def test_an_edge_that_only_crosses_the_view_is_drawn():
    streets = lattice(60)
    tails, heads = (np.append(ends, end) for ends, end in zip(streets.edge_ends, (0, 3599), strict=True))
    graph = mw.Graph(tails, heads, np.ones(len(tails)), coords=streets.coords)
    ax = figure_of(mw.shortest(graph, 1830, 1832)).axes[0]
    assert [[0, 0], [59, 59]] in edges_in(ax.collections[0]).tolist()


@pytest.mark.parametrize("longitudes", [(24.9, 25.1), (179.9, -179.9)])
def test_degrees_of_longitude_shrink_with_latitude_even_across_the_date_line(ax, longitudes):
    graph = mw.Graph([0], [1], [1], coords=np.column_stack([longitudes, (59.95, 60.05)]), geographic=True)
    plot_route(mw.shortest(graph, 0, 1), ax)
    assert ax.get_aspect() == pytest.approx(2)
    assert ax.viewLim.width < 1


def test_panels_share_a_view_and_a_colour_bar():
    graph = lattice(40)
    sets = [draws(graph, 810, 825, temperature=temperature) for temperature in (0, 0.5, 2)]
    figure = Figure()
    assert plot_panels(sets, figure.subplots(1, 3), title="three") is figure
    *panels, bar = figure.axes
    assert (len(panels), bar.get_ylabel(), figure.get_suptitle()) == (3, "share of routes", "three")
    assert len({(ax.viewLim.bounds, ax.collections[-1].get_clim()) for ax in panels}) == 1
    assert panels[0].get_title() == "temperature 0\n1 distinct of 16, mean stretch 1.00"


def test_panels_name_their_methods_when_those_differ():
    routes = draws(DIAMOND, "a", "d")
    axes = figure_of([routes, diamond_routes()]).axes
    assert [ax.get_title().split("\n")[0] for ax in axes[:2]] == ["softmax, temperature 0.5", "chosen"]


def test_a_choice_shows_the_winner_and_the_shortest_route_with_their_figures(ax):
    plot_choice(diamond_choice(), ax)
    assert legend(ax)[:2] == ["best: cost 5, score 7.5", "shortest: cost 4, score 9"]
    assert (tuple(line(ax, "best")[1]), tuple(line(ax, "shortest")[1])) == (CORNERS["c"], CORNERS["b"])


def test_a_saved_choice_has_its_history_beside_its_map():
    where, when = figure_of(diamond_choice()).axes
    assert legend(where)[0].startswith("best")
    assert line(when, "best so far").tolist() == [[1, 9], [2, 9], [3, 9], [4, 7.5]]
    assert line(when, "shortest")[:, 1].tolist() == [9, 9]
    assert when.get_title() == "best after 4 calls of 4"


@pytest.mark.parametrize("scored", [0, 4])
def test_a_search_that_accepted_nothing_still_shows(scored):
    choice = Choice(diamond_routes()[:scored].scored(lambda route: np.inf))
    figure = figure_of(choice)
    render(figure)
    assert figure.axes[1].get_title() == "no route accepted"
    assert "<img" in choice._repr_html_()


def test_a_front_marks_the_pareto_routes_among_all_that_are_accepted(ax):
    def bends(route):
        return np.inf if route.cost > 16 else mw.scores.turns(route)

    grid = mw.Grid(np.random.default_rng(0).uniform(1, 2, (8, 8)))
    routes = draws(grid, (0, 0), (7, 6), n=64)
    assert mw.plots.plot_front(routes, mw.scores.cost, bends, ax) is ax
    front = [[route.cost, bends(route)] for route in routes.pareto(mw.scores.cost, bends)]
    assert line(ax, "Pareto").tolist() == front
    assert len(front) < len(line(ax, "routes")) == np.sum(routes.unique().costs <= 16) < len(routes.unique())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("cost", "bends")


def test_flows_are_coloured_by_their_logarithm_and_unused_edges_stay_grey(ax):
    Field(DIAMOND, [1, 100, 10_000, 0], "flow").plot(ax)
    pixels = render(ax.figure)
    for xy, level in (((0.5, 0.5), 0.0), ((1.5, 0.5), 0.5), ((0.5, -0.5), 1.0)):
        assert shows(pixels, ax, xy, style.HEAT(level))
    assert shows(pixels, ax, (1.5, -0.5), style.STREET)


def test_flows_on_a_grid_are_framed_as_heat_is():
    flows = np.zeros((200, 200))
    flows[20, 20:30] = np.geomspace(1e-9, 1e3, 10)
    figure = figure_of(Field(mw.Grid(np.ones((200, 200))), flows, "flow"))
    pixels, ax = render(figure), figure.axes[0]
    assert ax.viewLim.width < 60
    assert all(shows(pixels, ax, (col, 20), style.HEAT(level)) for col, level in ((20, 0.0), (29, 1.0)))
    assert shows(pixels, ax, (25, 25), style.PAPER)


def test_only_a_corridor_is_cut_off_near_one():
    grid = mw.Grid([[1, 1.1, 7.5]])
    limits = [figure_of(Field(grid, grid.costs, name)).axes[1].get_ylim() for name in ("stretch", "cost")]
    assert limits == [(1, 1.25), (1, 7.5)]


def test_routes_and_streets_follow_their_bends(ax):
    graph = mw.Graph([0], [1], [1], directed=False, coords=[(0, 0), (2, 0)], shapes=[[(0.5, 3), (1.5, 3)]])
    mw.shortest(graph, 1, 0).plot(ax)
    assert line(ax, "route").tolist() == [[2, 0], [1.5, 3], [0.5, 3], [0, 0]]
    assert ax.viewLim.contains(1, 3)


def test_a_notebook_shows_figures_and_a_picture_and_labels_stay_text():
    graph = mw.Graph(["<b>"], ["</script>"], [1234.5], attrs={"<i>": [1]})
    routes, field = draws(graph, "<b>", "</script>"), Field(graph, [0, 1], "<u>")
    for result, text in (
        (routes[0], "</script>"),
        (routes, "1,234"),
        (Choice(routes.scored(lambda route: 77)), "77"),
        (field, "<u>"),
        (graph, "<i>"),
        (MAZE, "free cells13"),
    ):
        shown = ElementTree.fromstring(result._repr_html_().replace('"></div>', '"/></div>'))
        assert text in "".join(shown.itertext())
        assert shown.find("img").get("src").startswith("data:image/png;base64,iVBOR")
    assert repr(field) == "<Field '<u>': 2 of 2 nodes, from 0 to 1>"
    assert "<img" not in lattice(23, located=False)._repr_html_()
    assert not pyplot.get_fignums()


def test_a_layout_is_repeatable_and_keeps_the_shape_of_the_graph():
    xy = layout_of(lattice(8, located=False))
    assert np.array_equal(xy, layout_of(lattice(8, located=False)))
    assert np.corrcoef(pdist(xy), pdist(lattice(8).coords))[0, 1] > 0.99


def test_a_layout_parts_twins_and_separate_pieces():
    graph = mw.Graph([0, 0, 0, 0, 0, 6, 7], [1, 2, 3, 4, 5, 7, 7], np.ones(7), nodes=range(11))
    assert pdist(layout_of(graph)).min() > 0.5


def test_a_large_graph_without_coordinates_says_how_to_give_them():
    with pytest.raises(mw.InputError, match=r"529 nodes.*coords="):
        mw.shortest(lattice(23, located=False), 0, 5).plot()
    assert not pyplot.get_fignums()


def test_labels_are_never_read_as_mathematics(ax):
    broken = r"$\nothing_$"
    graph = mw.Graph([broken], [("b", 2)], [1])
    plot_distances(graph, [0, 1], ax, label=broken, title=broken)
    render(ax.figure)
    assert [text.get_text() for text in ax.texts if text.get_text()] == [broken, "('b', 2)"]


@pytest.mark.parametrize(
    ("space", "start", "goal"),
    [
        pytest.param(mw.Grid([[1]]), (0, 0), (0, 0), id="one cell"),
        pytest.param(mw.Grid(np.ones((1, 3000))), (0, 0), (0, 2999), id="one row"),
        pytest.param(mw.Grid(np.zeros((3, 3))), (0, 0), (2, 2), id="free cells"),
        pytest.param(mw.Grid(np.full((3, 3), 1e300)), (0, 0), (2, 2), id="huge costs"),
        pytest.param(mw.Graph([], [], [], nodes=["a"]), "a", "a", id="one node"),
        pytest.param(mw.Graph([0, 0, 1], [1, 1, 1], [0, 0, 0]), 0, 1, id="free parallel edges and a loop"),
        pytest.param(mw.Graph([0], [1], [1], coords=[(5, 5), (5, 5)]), 0, 1, id="one point"),
        pytest.param(lattice(30), 40, 40, id="start is goal"),
    ],
)
def test_degenerate_results_draw(space, start, goal):
    routes = draws(space, start, goal, n=2)
    field = Field(space, mw.distances(space, start), start=start, goal=goal)
    for result in (mw.shortest(space, start, goal, trace=True), [routes, routes[:0]], field):
        figure = figure_of(result)
        ax = figure.axes[0]
        assert shows(render(figure), ax, line(ax, "goal")[0], style.PAPER)
        assert 0.29 < ax.bbox.width / ax.bbox.height < 3.4


@pytest.mark.parametrize("shape", [(20, 20), (10, 90), (90, 10)])
def test_nothing_falls_off_the_figure(shape):
    routes = draws(mw.Grid(np.ones(shape)), (0, 0), (shape[0] - 1, shape[1] - 1))
    for result in (routes, [routes] * 3, Choice(routes.scored(mw.scores.cost))):
        figure = figure_of(result)
        figure.draw_without_rendering()
        assert all(figure.bbox_inches.contains(*corner) for corner in figure.get_tightbbox().corners())


@pytest.mark.parametrize("colours", [style.HEAT, style.DISTANCE, style.ORDER])
def test_colour_scales_darken_steadily(colours):
    luminance = colours(np.linspace(0, 1, 32))[:, :3] ** 2.2 @ (0.2126, 0.7152, 0.0722)
    assert np.all(np.diff(luminance) < 0)


def test_without_axes_a_pyplot_figure_is_made_and_no_setting_changes():
    settings = dict(matplotlib.rcParams)
    figure = plot_heat(diamond_routes()).figure
    assert pyplot.get_fignums() == [figure.number]
    pyplot.close(figure)
    assert dict(matplotlib.rcParams) == settings


def test_saving_never_loads_pyplot():
    code = """
import io, sys, manyways as mw
mw.plots.figure_of(mw.shortest(mw.Grid([[1, 1]]), (0, 0), (0, 1))).savefig(io.BytesIO())
assert "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda routes: plot_route(routes), "Expected Route, not Routes"),
        (lambda routes: plot_heat(routes, Figure()), "Expected Axes, not Figure"),
        (lambda routes: plot_panels(routes), "list of Routes"),
        (lambda routes: plot_panels([]), "no panels"),
        (lambda routes: plot_panels([routes], titles=["a", "b"]), "titles needs one entry"),
        (lambda routes: plot_panels([routes], Figure().subplots(1, 2)), "axes needs one entry"),
        (lambda routes: plot_panels([routes, draws(MAZE, (0, 0), (0, 1))]), "same map"),
        (lambda routes: plot_distances(MAZE, [1, 2]), "shape"),
        (lambda routes: plot_distances(mw.Graph([], [], []), []), "no nodes"),
        (lambda routes: figure_of(routes.heat()), "no picture of a ndarray"),
    ],
)
def test_wrong_arguments_are_explained(call, message):
    with pytest.raises(mw.InputError, match=message):
        call(diamond_routes())


def test_a_few_routes_that_were_not_drawn_get_a_colour_each(ax, tmp_path):
    routes = mw.k_shortest(DIAMOND, "a", "d", 2)
    pixels = render(routes.plot(ax).figure)
    for route, colour in zip(routes, style.FEW, strict=False):
        assert shows(pixels, ax, route.xy[:2].mean(axis=0), colour)
    mw.save(list(routes), tmp_path / "two.png")
    assert (tmp_path / "two.png").stat().st_size


def test_colorbar_is_obeyed_or_refused():
    grid = mw.Grid(np.ones((4, 4)))
    traced, few = mw.shortest(grid, (0, 0), (3, 3), trace=True), mw.k_shortest(grid, (0, 0), (3, 3), 2)
    for result in (traced, few):
        for colorbar in (False, True):
            assert len(result.plot(Figure().subplots(), colorbar=colorbar).figure.axes) == 1 + colorbar
    with pytest.raises(mw.InputError, match="colorbar=True does not apply"):
        few[0].plot(Figure().subplots(), colorbar=True)
