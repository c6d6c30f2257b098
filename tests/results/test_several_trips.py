"""A set of routes from `Each` is measured, written and drawn as any other."""

import json
import pickle
from itertools import combinations

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio
from oracles import triangulation

import manyways as mw
from manyways.plots.web.page import page_of


@pytest.fixture(scope="module", params=["to one cell", "from one cell", "to one node", "between nodes"])
def routes(request):
    """Some trips go nowhere, and on the grid some differ in their goal alone."""
    if "cell" in request.param:
        space = mw.Grid(np.ones((20, 30)), transform=(0.001, 0, 25, 0, -0.001, 60), crs="EPSG:4326")
        ends = mw.Each([(1, 1), (9, 9), (9, 10), (10, 9), (18, 28), (1, 1)]), (9, 9)
    else:
        plane = triangulation(120)[0]
        space = mw.Graph(
            *plane.edge_ends, plane.costs, directed=False, nodes=range(120), coords=plane.coords, geographic=True
        )
        ends = mw.Each([1, 2, 3, 4, 5, 1]), 2 if "one" in request.param else mw.Each([9, 2, 3, 8, 7, 9])
    return mw.sample(space, *(ends[::-1] if "from" in request.param else ends), 20, seed=1)


def ends_xy(routes, side):
    return sorted({tuple(route.xy[side]) for route in routes})


def test_heat(routes):
    for some in (routes, routes[1::4], routes[:0]):
        users = np.zeros(routes.space.costs.size)
        for route in some:
            users[route.indices if route.edges is None else route.edges] += 1
        assert some.heat().ravel() == pytest.approx(users / max(len(some), 1))


def test_slices_and_pickles_keep_each_route_with_its_trip(routes):
    def facts(some):
        return [(route, route.trip, route.draw, route.stretch, route.shortest) for route in some]

    assert facts(pickle.loads(pickle.dumps(routes))) == facts(pickle.loads(pickle.dumps(list(routes)))) == facts(routes)
    assert facts(routes[::-3]) == facts(routes)[::-3]
    assert facts(routes[at] for at in range(-20, 0)) == facts(routes)
    assert list(routes.unique()) == list(dict.fromkeys(routes))


@pytest.mark.parametrize("score", [mw.scores.cost + mw.scores.turns, lambda route: -float(route.indices[-1])])
def test_scores(routes, score):
    values = [score(route) for route in routes]
    assert routes.scores(score) == pytest.approx(values)
    assert routes.best(score).trip == routes[int(np.argmin(values))].trip
    points = {(value, -route.cost) for value, route in zip(routes.scores(score), routes, strict=True)}
    front = [one for one in points if not any(other != one and np.all(np.less_equal(other, one)) for other in points)]
    assert [-route.cost for route in routes.pareto(score, lambda route: -route.cost)] == [y for _, y in sorted(front)]


def test_summary_and_overlap(routes):
    some = routes[2:11]
    summary = some.summary()
    assert summary["distinct"] == len(set(some))
    assert summary["shortest_cost"] == pytest.approx(np.mean([route.shortest.cost for route in some]))
    assert summary["mean_overlap"] == pytest.approx(np.mean([mw.overlap(*pair) for pair in combinations(some, 2)]))
    assert np.isfinite(list(summary.values())).all()
    assert routes[:0].summary()["routes"] == 0
    assert set(routes.diverse(20)) == set(routes)
    assert "5 places" in repr(routes) and "5 places" in routes._repr_html_()


@pytest.mark.parametrize("as_list", [False, True])
def test_files_say_which_trip_each_route_is_for(routes, as_list, tmp_path):
    trips = [number % 6 for number in range(20)]
    for extension in ("csv", "parquet", "geojson", "gpkg", "json", "gpx"):
        mw.save(list(routes) if as_list else routes, tmp_path / f"r.{extension}")
    layers = [geopandas.read_file(tmp_path / name) for name in ("r.geojson", "r.gpkg")]
    for table in (routes.to_frame(), pd.read_csv(tmp_path / "r.csv"), pd.read_parquet(tmp_path / "r.parquet"), *layers):
        assert table["trip"].tolist() == trips and table["trip"].dtype.kind == "i"
        assert table["stretch"].tolist() == pytest.approx(routes.stretch)
    for layer in layers:
        ends = np.array([np.array(line.coords)[[0, -1]] for line in layer.geometry])
        assert ends == pytest.approx(np.array([route.xy[[0, -1]] for route in routes]), abs=1e-6)
    record = json.loads((tmp_path / "r.json").read_text())
    written = [(row["trip"], row["nodes"]) for row in (record if as_list else record["routes"])]
    assert written == [(route.trip, np.array(route.nodes).tolist()) for route in routes]
    assert "<name>Route 7 for trip 1</name>" in (tmp_path / "r.gpx").read_text()


def test_a_file_of_routes_with_and_without_trips(routes, tmp_path):
    mw.save([routes[3], routes[3].shortest], tmp_path / "r.csv")
    assert pd.read_csv(tmp_path / "r.csv")["trip"].fillna(-1).tolist() == [3, -1]


def test_saved_heat(routes, tmp_path):
    heat = routes.heat()
    routes.save(tmp_path / "heat.csv", heat=True)
    assert pd.read_csv(tmp_path / "heat.csv")["share"].tolist() == pytest.approx(heat[heat > 0])
    if isinstance(routes.space, mw.Grid):
        routes.save(tmp_path / "heat.tif")
        with rasterio.open(tmp_path / "heat.tif") as tiff:
            assert tiff.read(1) == pytest.approx(heat)


def test_pictures_and_pages_mark_every_end(routes):
    for result in (routes, routes[:1], list(routes[:5])):
        ax = mw.plots.figure_of(result).axes[0]
        marks = {line.get_label(): line.get_xydata() for line in ax.lines}
        for label, side in (("start", 0), ("goal", -1)):
            assert np.array(sorted(map(tuple, marks[label]))) == pytest.approx(np.array(ends_xy(routes, side)))
            assert all(ax.viewLim.contains(*xy) for xy in marks[label])
    assert f"{len(set(routes))} distinct" in mw.plots.figure_of(routes).axes[0].get_title()
    page = page_of(routes)
    for label, side in (("start", 0), ("goal", -1)):
        assert len(page.select_one({"name": label}).data_source.data["x"]) == len(ends_xy(routes, side))
