import json
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from oracles import key_of, nodes_of, triangulation

import manyways as mw


@pytest.fixture(params=["graph", "grid"])
def routes(request):
    if request.param == "graph":
        return mw.sample(*triangulation(60), 100, temperature=1, seed=1)
    grid = mw.Grid.from_obstacles((4, 5), [(1, 2)], moves=4, attrs={"height": np.arange(20).reshape(4, 5)})
    return mw.sample(grid, (0, 0), (3, 4), 100, temperature=1, seed=1)


def test_heat_is_the_share_of_routes(routes):
    used = Counter(item for route in routes for item in (nodes_of(route) if route.edges is None else route.edges))
    expected = np.zeros(routes.space.costs.shape)
    for item, count in used.items():
        expected[item] = count / len(routes)
    assert np.array_equal(routes.heat(), expected)


def test_routes_are_equal_when_their_nodes_and_edges_are(routes):
    keys = list(dict.fromkeys(map(key_of, routes)))
    assert 1 < len(keys) < len(routes)
    assert [key_of(route) for route in routes.unique()] == keys
    assert set(routes) == set(pickle.loads(pickle.dumps(routes)))
    assert len(set(routes)) == routes.summary()["distinct"] == len(keys)


def test_routes_are_a_sequence(routes):
    listed = list(routes)
    assert routes[-1] == listed[-1]
    assert list(routes[::-3]) == listed[::-3]
    assert list(routes[[4, 2]]) == [listed[4], listed[2]]
    assert len(routes[routes.stretch == 1]) == sum(route.stretch == 1 for route in listed)
    assert routes.costs.tolist() == [route.cost for route in listed]
    with pytest.raises(IndexError):
        routes[100]


def test_no_routes_are_still_routes(routes):
    empty = routes[:0]
    assert not empty.heat().any()
    assert empty.summary()["mean_stretch"] is None
    with pytest.raises(mw.NoRouteError):
        empty.best(lambda route: 0)


def test_a_score_is_called_once_for_each_distinct_route(routes):
    calls = []
    scores = routes.scores(lambda route: calls.append(route) or route.xy[:, 0].sum())
    assert calls == list(routes.unique())
    assert scores.tolist() == [route.xy[:, 0].sum() for route in routes]


def test_best_is_the_lowest_that_is_not_rejected(routes):
    assert routes.best(lambda route: -route.cost).cost == routes.costs.max()
    assert routes.best(lambda route: 0 if route == routes[7] else math.inf) == routes[7]
    with pytest.raises(mw.NoRouteError, match="rejected all"):
        routes.best(lambda route: math.inf)


@pytest.mark.parametrize("value", [math.nan, None, "3", [1, 2]])
def test_a_score_must_return_a_number(routes, value):
    with pytest.raises(mw.InputError, match="The score returned"):
        routes.scores(lambda route: value)


def test_attributes_and_coordinates_along_a_grid_route():
    grid = mw.Grid(np.ones((2, 3)), cell_size=(10, 20), attrs={"height": [[1, 2, 3], [4, 5, 6]]})
    route = mw.shortest(grid, (1, 0), (1, 2))
    assert route["height"].tolist() == [4, 5, 6]
    assert route.xy.tolist() == [[0, 10], [20, 10], [40, 10]]
    with pytest.raises(mw.InputError, match="'height'"):
        route["slope"]


def test_stretch_when_the_shortest_route_is_free():
    graph = mw.Graph([0, 0, 1], [2, 1, 2], [3, 0, 0])
    routes = mw.sample(graph, 0, 2, 50, method="softmax", temperature=9, seed=1)
    assert set(zip(routes.costs, routes.stretch, strict=True)) == {(0, 1), (3, math.inf)}


def test_json_holds_the_routes_and_their_heat(routes, tmp_path):
    routes.save(tmp_path / "routes.JSON")
    record = json.loads((tmp_path / "routes.JSON").read_text())
    assert [route["nodes"] for route in record["routes"]] == [np.array(route.nodes).tolist() for route in routes]
    assert sum(record["heat"]["share"]) == pytest.approx(routes.heat().sum())
    assert record["seed"] == 1


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_whole(routes, tmp_path, monkeypatch, failure):
    def fail(_result, file):
        file.write(b"half")
        raise failure

    monkeypatch.setattr("manyways.writers.json_file.write", fail)
    (tmp_path / "routes.json").write_text("old")
    with pytest.raises((KeyboardInterrupt, mw.InputError)):
        routes.save(tmp_path / "routes.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("routes.json", "old")]


@pytest.mark.parametrize(("name", "message"), [("a.docx", "must end in"), ("missing/a.json", "no folder")])
def test_a_bad_destination_is_named(routes, tmp_path, name, message):
    with pytest.raises(mw.InputError, match=message):
        routes.save(tmp_path / name)
