"""The maps and trips that the suites share."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import zoom
from scipy.sparse import csr_array
from scipy.spatial import Delaunay

import manyways as mw

DATA = Path(os.environ.get("MANYWAYS_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))

FILES = {
    "Chicago Regional": "tntp/ChicagoRegional_net.tntp.gz",
    "Chicago Sketch": "tntp/ChicagoSketch_net.tntp",
    "Sydney": "tntp/Sydney_net.tntp.gz",
    "Berlin roads": "tntp/berlin-center_net.tntp.gz",
    "New York": "dimacs/USA-road-t.NY.gr.gz",
    "New York by length": "dimacs/USA-road-d.NY.gr.gz",
    "Berlin 256²": "movingai/cities/Berlin_0_256.map",
    "Berlin 512²": "movingai/cities/Berlin_0_512.map",
    "Berlin 1,024²": "movingai/cities/Berlin_0_1024.map.gz",
    "Aftershock 512²": "movingai/sc1/Aftershock.map",
    "den520d": "movingai/dao/den520d.map",
    "wildlife raster": "raster/resistance_TestArea1.asc.gz",
}
TRIANGULATION = "2,000-node triangulation"
STREETS = "New York, 15,000 nodes"

Trip = tuple[Any, Any]


@cache
def load(name: str, **options: Any) -> Any:
    if name == TRIANGULATION:
        return triangulation(2000)
    if name == STREETS:
        return streets()
    if not DATA.is_dir():
        raise SystemExit(f"The public maps are not in {DATA}. Set MANYWAYS_DATA to their folder.")
    return mw.read(DATA / FILES[name], **options)


def triangulation(count: int) -> mw.Graph:
    points = np.random.default_rng(0).random((count, 2))
    sides = Delaunay(points).simplices[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    tails, heads = np.unique(np.sort(sides, axis=1), axis=0).T
    return mw.Graph(tails, heads, np.hypot(*(points[tails] - points[heads]).T), directed=False, coords=points)


def terrain(side: int) -> mw.Grid:
    """Costs from 1 to 10, in hills about 100 cells wide, with some roughness from cell to cell."""
    random = np.random.default_rng(0)
    hills = zoom(random.random((side // 50, side // 50), np.float32), side / (side // 50), order=1)
    return mw.Grid(1 + 8 * hills + random.random(hills.shape, np.float32))


def streets() -> mw.Graph:
    """The streets around central Brooklyn, by length."""
    city = load("New York by length")
    near = np.argsort(np.hypot(*((city.coords - (-73.95, 40.66)) * (0.76, 1)).T))[:15_000]
    tails, heads = city.edge_ends
    kept = np.isin(tails, near) & np.isin(heads, near)
    near.sort()
    return mw.Graph(
        tails[kept] + 1, heads[kept] + 1, city.costs[kept], nodes=near + 1, coords=city.coords[near], geographic=True
    )


def trips(space: mw.Space, count: int = 30, seed: int = 0) -> list[Trip]:
    """A third each short, middling and long: the goal is 10%, 45% or 90% of the way down the list of places by
    distance from a random start. Zones are no ends, so that peers can be given the graph without them.
    """
    random = np.random.default_rng(seed)
    usable = space.costs.ravel() < np.inf if isinstance(space, mw.Grid) else ~is_zone(space)
    found: list[Trip] = []
    while len(found) < count:
        start = space.place_at(random.choice(np.flatnonzero(usable)))
        away = mw.distances(space, start).ravel()
        reached = np.flatnonzero(usable & (away < np.inf))
        if len(reached) > usable.sum() / 2:
            share = (0.1, 0.45, 0.9)[3 * len(found) // count]
            found.append(
                (start, space.place_at(reached[np.argsort(away[reached], kind="stable")][int(share * len(reached))]))
            )
    return found


def random_trips(graph: mw.Graph, count: int) -> list[Trip]:
    """Distinct pairs of nodes that can reach each other, none of them a zone."""
    start, random = trips(graph, 1)[0][0], np.random.default_rng(0)
    round_trips = mw.distances(graph, start) + mw.distances(graph, start, reverse=True)
    ends = np.array(graph.nodes)[(round_trips < np.inf) & ~is_zone(graph)]
    drawn = random.choice(ends, (2 * count, 2)).tolist()
    return list(dict.fromkeys((start, goal) for start, goal in drawn if start != goal))[:count]


def flat_xy(space: mw.Space) -> np.ndarray:
    """Every place's x and y, in one unit."""
    xy = space.xy_at(np.arange(np.prod(space.shape), dtype=np.uint32))
    return xy * (np.cos(np.radians(xy[:, 1].mean())), 1) if isinstance(space, mw.Graph) and space.geographic else xy


def is_zone(graph: mw.Graph) -> np.ndarray:
    return np.isin(np.arange(graph.shape[0]), [graph.index(zone) for zone in graph.zones])


def through_edges(graph: mw.Graph) -> np.ndarray:
    """The ids of the edges that peers are given: none at a zone, the cheapest of parallel ones, sorted by ends."""
    (tails, heads), zone = graph.edge_ends, is_zone(graph)
    edges = np.lexsort((graph.costs, heads, tails))
    edges = edges[~zone[tails[edges]] & ~zone[heads[edges]]]
    return edges[np.r_[True, (np.diff(tails[edges]) != 0) | (np.diff(heads[edges]) != 0)]]


def as_scipy(graph: mw.Graph) -> csr_array:
    """A directed graph's `through_edges`, whose order is that of the matrix's entries."""
    edges, count = through_edges(graph), graph.shape[0]
    tails, heads = (ends[edges].astype(np.int32) for ends in graph.edge_ends)
    first = np.searchsorted(tails, np.arange(count + 1)).astype(np.int32)
    return csr_array((graph.costs[edges], heads, first), shape=(count, count))
