"""The service in the docs, under requests from many threads."""

import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

import manyways as mw

PAGE = Path(__file__).resolve().parents[2] / "docs" / "serving.md"


@pytest.fixture(scope="module")
def town():
    """A one-way street leads out of its last corner."""
    nodes = np.arange(100).reshape(10, 10)
    one, other = np.r_[nodes[:, :-1].ravel(), nodes[:-1].ravel()], np.r_[nodes[:, 1:].ravel(), nodes[1:].ravel()]
    tails, heads = np.r_[one, other, 99], np.r_[other, one, 100]
    coords = 0.001 * np.r_[np.column_stack(np.divmod(nodes.ravel(), 10)), [(9, 30)]]
    costs = 100 + 50 * np.random.default_rng(0).random(len(tails))
    return mw.Graph(tails, heads, costs, nodes=range(101), coords=coords, geographic=True, streets=True)


@contextmanager
def serving(space):
    exec(re.search(r"(?ms)^```python\n(.*?)^```", PAGE.read_text("utf-8"))[1], names := {})

    def ask(path):
        with closing(HTTPConnection(*service.server_address, timeout=60)) as client:
            client.request("GET", path)
            response = client.getresponse()
            return response.status, json.load(response)

    with names["Service"](space) as service:
        (thread := Thread(target=service.serve_forever)).start()
        try:
            yield ask
        finally:
            service.shutdown()
            thread.join()


@pytest.fixture(scope="module")
def get(town):
    with serving(town) as ask:
        yield ask


def test_a_grid_is_served_too():
    grid = mw.Grid(np.ones((9, 9)), transform=(0.001, 0, 0, 0, -0.001, 0.009), crs="EPSG:4326")
    with serving(grid) as get:
        status, body = get("/route?from=0.0085,0.0005&to=0.0005,0.0085")
    assert status == 200
    assert body["features"][0]["properties"]["cost"] == pytest.approx(mw.shortest(grid, (0, 0), (8, 8)).cost)


def test_requests_at_once_get_the_routes_of_the_plain_map(get, town):
    trips = np.random.default_rng(1).uniform(0, 0.009, (64, 2, 2)).tolist()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(get, ["/route?from={},{}&to={},{}".format(*start, *goal) for start, goal in trips]))
    for (start, goal), (status, body) in zip(trips, answers, strict=True):
        mw.shortest(town, mw.LatLon(*start), mw.LatLon(*goal)).save(buffer := io.BytesIO(), format="geojson")
        (found,), (expected,) = body["features"], json.loads(buffer.getvalue())["features"]
        assert (status, found["geometry"]) == (200, expected["geometry"])
        assert found["properties"]["cost"] == pytest.approx(expected["properties"]["cost"])


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/", 404),
        ("/route?from=0.029,0.009&to=0,0", 404),
        ("/route", 400),
        ("/route?from=0,0&to=north", 400),
        ("/route?from=0,0&to=0,0&to=1,1", 400),
        ("/route?from=0,0&to=nan,0", 400),
        ("/route?from=0,0&to=91,0", 400),
        ("/route?from=0,0&to=50,50", 400),
    ],
)
def test_bad_requests_are_told_why(get, path, status):
    found, body = get(path)
    assert (found, bool(body["error"])) == (status, True)
