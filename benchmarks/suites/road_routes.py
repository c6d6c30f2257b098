"""One shortest route on a road graph. We start from a new copy, so the making of landmarks is timed too."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import igraph
import numpy as np
import pandas as pd
import rustworkx
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, duration, each_once, figure, quiet, timed, versus

PAIRS, PEER_PAIRS, MORE_PAIRS = 100, 25, 500
Router = Callable[[int, int], Any]  # from two nodes' positions to those along the route


def with_scipy(matrix: Any) -> Router:
    def route(start: int, goal: int) -> list[int]:
        parents, nodes = dijkstra(matrix, indices=start, return_predecessors=True)[1], [goal]
        while nodes[-1] != start:
            nodes.append(parents[nodes[-1]])
        return nodes[::-1]

    return route


def with_igraph(matrix: Any) -> Router:
    edges = matrix.tocoo()
    graph, weights = igraph.Graph(matrix.shape[0], np.column_stack(edges.coords), directed=True), edges.data.tolist()
    return lambda start, goal: graph.get_shortest_path(start, goal, weights, algorithm="dijkstra")


def with_rustworkx(matrix: Any) -> Router:
    edges, graph = matrix.tocoo(), rustworkx.PyDiGraph()
    graph.add_nodes_from(range(matrix.shape[0]))
    graph.add_edges_from(list(zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True)))
    return lambda start, goal: rustworkx.dijkstra_shortest_paths(graph, start, goal, weight_fn=float)[goal]


def with_pandana(matrix: Any, xy: np.ndarray) -> Router:
    import pandana

    edges = matrix.tocoo()
    with quiet():
        columns = map(pd.Series, (*xy.T, *edges.coords))
        return pandana.Network(*columns, pd.DataFrame({"cost": edges.data}), twoway=False).shortest_path


def with_routingkit(matrix: Any, xy: np.ndarray) -> Router:
    import routingkit_cch as cch

    edges = matrix.tocoo()
    tails, heads = edges.row.tolist(), edges.col.tolist()
    order = cch.compute_order_inertial(len(xy), tails, heads, xy[:, 1].tolist(), xy[:, 0].tolist())
    weights = np.rint(edges.data / edges.data.mean() * 1e4).astype(int).tolist()
    query = cch.CCHQuery(cch.CCHMetric(cch.CCH(order, tails, heads, False), weights))
    return lambda start, goal: query.run(start, goal).node_path


def runs_here(program: str) -> bool:
    """A wheel built for another processor ends the process that uses it."""
    return subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def compared(name: str, preparing_peers: dict[str, Callable[..., Router]]) -> Iterator[Row]:
    graph = maps.load(name)
    matrix, trips = maps.as_scipy(graph), maps.random_trips(graph, PAIRS + MORE_PAIRS)
    pairs = [tuple(map(graph.index, trip)) for trip in trips]
    each_once(partial(mw.shortest, graph), trips[:30])  # loads the kernels
    fresh = graph.with_costs(graph.costs)
    ours, _ = each_once(lambda *trip: mw.shortest(fresh, *trip).nodes, trips[:PAIRS])
    later, _ = each_once(lambda *trip: mw.shortest(fresh, *trip).nodes, trips[PAIRS:])

    def time_of(peer: str, router: Router, count: int) -> float:
        seconds, routes = each_once(router, pairs[:count])
        costs = [matrix[nodes[:-1], nodes[1:]].sum() for nodes in map(list, routes)]
        agree(np.allclose(costs, [mw.shortest(graph, *trip).cost for trip in trips[:count]], 1e-3), f"{peer}, {name}")
        return seconds

    plain = {"SciPy": with_scipy, "igraph": with_igraph, "rustworkx": with_rustworkx}
    times = {peer: time_of(peer, prepare(matrix), PEER_PAIRS) for peer, prepare in plain.items()}
    best = min(times, key=times.get)
    yield versus(f"{name}, the first {PAIRS} pairs", ours, best, times[best], 4)
    yield versus(f"{name}, the next {MORE_PAIRS}", later, best, times[best], 4)
    for peer, prepare in preparing_peers.items():
        preparing, router = timed(partial(prepare, matrix, graph.coords), 1)
        theirs = time_of(peer, router, PAIRS)
        queries = max(preparing - PAIRS * (ours - later), 0) / (later - theirs)
        overtakes = f"overtakes after {figure(queries)} pairs" if theirs < later else "never overtakes"
        yield versus(f"{name}; the peer prepares for {duration(preparing)}, and {overtakes}", later, peer, theirs, None)


def run() -> Iterator[Row]:
    preparing_peers = {"pandana": with_pandana, "routingkit-cch": with_routingkit}
    if not runs_here("import routingkit_cch as cch; cch.compute_order_inertial(2, [0], [1], [0, 1], [0, 1])"):
        del preparing_peers["routingkit-cch"]
        yield Row("routingkit-cch", "", "its wheel does not run on this processor", "", "", None)
    for name in ("Chicago Regional", "Sydney", "New York"):
        yield from compared(name, preparing_peers)
