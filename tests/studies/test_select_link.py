"""The flows of some routes, and the difference of two flows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib import pyplot as plt
from oracles import triangulation
from street_oracles import city

import manyways as mw
from manyways.cli import main
from manyways.plots.scales import field_scale
from manyways.plots.web.page import page_of

TOWN = triangulation(200)[0]
PAIRS = [(start, goal, 1 + start + goal / 7) for start in range(5) for goal in range(3, 40, 3)]
GRID, CELL_PAIRS = mw.Grid(np.ones((9, 12))), [((4, 0), (4, 11), 10), ((0, 5), (8, 5), 3), ((0, 0), (0, 3), 1)]


def test_flows_using_edges_equal_a_plain_sum(tmp_path):
    study = mw.batch(TOWN, PAIRS, tmp_path, n=5, seed=1)
    busiest = np.argsort(study.flows)[-3:].tolist()
    for chosen in (busiest[0], busiest):
        expected = np.zeros(len(TOWN.costs))
        for route in study.routes().itertuples():
            expected[route.edges] += route.share * PAIRS[route.pair][2] * np.isin(route.edges, chosen).any()
        assert mw.Study.open(tmp_path).flows_using(chosen) == pytest.approx(expected)
        assert study.select_link(chosen).values[chosen] == pytest.approx(study.flows[chosen])
    assert study.flows_using(TOWN.costs > 0).tolist() == study.flows.tolist()
    for wrong in (-1, len(TOWN.costs), 1.5, [], "a", [[1, 2]], [1, [2]], None, True):
        with pytest.raises(mw.InputError, match="Choose one or more edge ids"):
            study.flows_using(wrong)


def test_on_a_grid_cells_are_chosen(tmp_path):
    study, expected = mw.batch(GRID, CELL_PAIRS, tmp_path, method="shortest"), np.zeros(GRID.shape)
    expected[4] = 10
    assert study.flows_using((4, 2)).tolist() == expected.tolist()
    expected[:, 5] += 3
    assert study.flows_using((4, 5)).tolist() == study.flows_using([(4, 2), (1, 5)]).tolist() == expected.tolist()
    with pytest.raises(mw.InputError, match=r"\(row, col\)"):
        study.flows_using(3)


def test_without_routes_it_says_so(tmp_path):
    with pytest.raises(mw.InputError, match="no routes"):
        mw.batch(TOWN, PAIRS[:1], tmp_path, flows_only=True).select_link(0)


@pytest.mark.parametrize(("space", "pairs"), [(TOWN, PAIRS), (GRID, CELL_PAIRS)])
def test_a_difference_is_red_for_more_and_blue_for_less(tmp_path, space, pairs):
    one, other = (mw.batch(space, pairs[at::2], tmp_path / str(at), method="shortest") for at in (0, 1))
    change = one.field - other.field
    assert change.values.tolist() == (one.flows - other.flows).tolist()
    for field in (change, mw.Field(space, change.values, "flow")):
        colours = field_scale(field).colours
        assert colours.norm(0) == 0.5 and colours.get_clim()[1] == np.abs(change.values).max()
    figure = change.plot().figure
    figure.canvas.draw()
    x0, y0, x1, y1 = figure.axes[0].bbox.extents.astype(int)
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1][y0:y1, x0:x1].astype(int)
    plt.close(figure)
    redness = pixels[..., 0] - pixels[..., 2]
    assert redness.max() > 80 and redness.min() < -80
    change.save(tmp_path / "change.html")
    change.save(tmp_path / "change.csv")
    assert pd.read_csv(tmp_path / "change.csv").difference.tolist() == pytest.approx(change.values[change.values != 0])
    (one.field - one.field).save(tmp_path / "none.png")


def test_only_fields_of_one_map_and_kind_are_subtracted():
    by_node = mw.Field(TOWN, mw.distances(TOWN, 0))
    with pytest.raises(mw.InputError, match="same map"):
        by_node - mw.Field(GRID, GRID.costs)
    with pytest.raises(mw.InputError, match="for each edge"):
        by_node - mw.Field(TOWN, TOWN.costs)


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("roads.csv").write_text("from,to,cost\n1,2,1\n2,3,1\n3,4,1\n")
    roads = mw.read("roads.csv")
    mw.batch(roads, [(1, 3, 5), (2, 4, 2)], "a")
    mw.batch(roads, [(1, 2, 9)], "b", flows_only=True)

    def run(more):
        return CliRunner().invoke(main, f"flows roads.csv {more} --json".split())

    assert json.loads(run("a --using 2 -o link.csv").stdout) == {"edges": 2, "least": 0, "most": 2}
    assert pd.read_csv("link.csv").flow.tolist() == [2, 2]
    assert json.loads(run("a --minus b").stdout) == {"edges": 3, "least": -4, "most": 7}
    assert [run(more).exit_code for more in ("b --using 0", "a --using x", "a -o a/flows.parquet")] == [2] * 3
    assert "give --using 1 " in run("a --using 2,3").stderr
    assert "No edge leads from 1 to 4" in run("a --using 1,4").stderr

    for folder, demand, options in [("one", 5, {"seed": 1}), ("two", 5, {"seed": 2}), ("more", 6, {"seed": 1})]:
        mw.batch(roads, [(1, 3, demand)], folder, **options)
    mw.batch(roads.without(edges=[0]), [(1, 3, 5)], "closed", seed=1)
    mw.batch(roads, [(1, 3, 5)], "plain", method="shortest")
    for folder, unlike in [("two", "seeds,"), ("more", "trips,"), ("a", "seeds and trips,")]:
        assert f"have different {unlike}" in run(f"one --minus {folder}").stderr
    assert run("one --minus plain").stderr == ""
    assert run("closed --minus one").stderr == "Demand without a route is in no flow: 5 in closed, and 0 in one.\n"


def test_closing_the_street_of_a_point_makes_no_other_trips(tmp_path):
    graph = city(4)
    trips = [(mw.XY(250, 301), mw.XY(130, 2)), (mw.XY(30, 1), mw.XY(230, 2))]
    closed = graph.without(edges=graph.edges_between(11, 15) + graph.edges_between(15, 11))
    before, after, back = (
        mw.batch(space, pairs, tmp_path / str(at), method="shortest")
        for at, (space, pairs) in enumerate([(graph, trips), (closed, trips), (closed, [trips[0], trips[1][::-1]])])
    )
    assert after.summary()["failed"] == 1
    assert (after.unlike(before), back.unlike(before)) == ([], ["trips"])


def test_two_nodes_are_not_taken_for_edge_ids(tmp_path):
    ends = [1, 2, 1, 2], [2, 1, 2, 3], [1, 1, 1, 1]
    roads = mw.Graph(*ends)
    assert roads.edges_between(1, 2) == roads.without(nodes=[1]).edges_between(1, 2) == [0, 2]
    assert mw.Graph(*ends, directed=False).edges_between(2, 1) == [0, 1, 2]
    for pair, cause in [((3, 2), "other way"), ((1, 3), "No edge leads"), ((1, 9), "head 9 is not a node")]:
        with pytest.raises(mw.InputError, match=cause):
            roads.edges_between(*pair)
    study = mw.batch(roads, [(1, 3, 5), (2, 1, 2)], tmp_path, method="shortest")
    assert study.flows_using(roads.edges_between(2, 1)).tolist() == [0, 2, 0, 0]
    for call in (study.flows_using, study.select_link, lambda edges: roads.without(edges=edges)):
        for pair in ((1, 2), [(1, 2)]):
            with pytest.raises(mw.InputError, match="edges_between"):
                call(pair)
    for one, other in [(study, study), (study, study.field), (study.field, study)]:
        with pytest.raises(mw.InputError, match=r"after\.field - before\.field"):
            one - other


@pytest.mark.parametrize("bend", [None, [(0.5, 0)]])
def test_the_two_directions_of_a_difference_lie_side_by_side(bend):
    road = mw.Graph([0, 1], [1, 0], [1, 1], coords=[(0, 0), (1, 0)], shapes=[bend, bend])
    change = mw.Field(road, [9, -3], "difference", per_edge=True)
    ax = change.plot()
    ax.figure.canvas.draw()
    x, y = ax.transData.transform((0.4, 0)).round().astype(int)
    across = np.asarray(ax.figure.canvas.buffer_rgba())[::-1][y - 20 : y + 20, x].astype(int)
    plt.close(ax.figure)
    redness = across[:, 0] - across[:, 2]
    assert 0 <= np.flatnonzero(redness > 40).max() < 20 <= np.flatnonzero(redness < -40).min()  # eastbound is south
    data = page_of(change).select_one({"name": "map"}).renderers[-1].data_source.data
    for end in "01":
        assert not data[f"shift_x{end}"].any()
        assert np.all(-np.sign(data["value"]) * data[f"shift_y{end}"] > data["width"] / 2)
    assert not len(page_of(change - change).select_one({"name": "map"}).renderers[-1].data_source.data["shift_x0"])
