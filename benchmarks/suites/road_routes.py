"""One shortest route on a road graph that is not prepared. On a new copy, so that landmarks are timed too."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import igraph
import numpy as np
import rustworkx

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree, each_once, timed, versus_fastest

PAIRS, PEER_PAIRS, MORE_PAIRS = 100, 25, 500
Router = Callable[[list[int], list[int]], list[Any]]  # from the positions of starts and goals to those along each route


def one_by_one(route: Callable[[int, int], Any]) -> Router:
    return lambda starts, goals: list(map(route, starts, goals))


def with_scipy(matrix: Any) -> Router:
    return one_by_one(partial(peers.scipy_route, matrix))


def with_igraph(matrix: Any) -> Router:
    edges = matrix.tocoo()
    graph, weights = igraph.Graph(matrix.shape[0], np.column_stack(edges.coords), directed=True), edges.data.tolist()
    return one_by_one(partial(graph.get_shortest_path, weights=weights, algorithm="dijkstra"))


def with_rustworkx(matrix: Any) -> Router:
    edges, graph = matrix.tocoo(), rustworkx.PyDiGraph()
    graph.add_nodes_from(range(matrix.shape[0]))
    graph.add_edges_from(list(zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True)))
    # Its A* with no estimate is quicker than `dijkstra_shortest_paths`. The callbacks are built-ins, for speed.
    zero = ([0.0] * matrix.shape[0]).__getitem__
    return one_by_one(lambda start, goal: rustworkx.digraph_astar_shortest_path(graph, start, goal.__eq__, float, zero))


def compared(name: str) -> Iterator[Row]:
    graph = maps.load(name)
    matrix, trips = maps.as_scipy(graph), maps.random_trips(graph, PAIRS + MORE_PAIRS)
    starts, goals = ([graph.index(node) for node in ends] for ends in zip(*trips, strict=True))
    each_once(partial(mw.shortest, graph), trips[:30])  # loads the kernels
    fresh = graph.with_costs(graph.costs)
    ours, _ = each_once(lambda *trip: mw.shortest(fresh, *trip).nodes, trips[:PAIRS])
    later, _ = each_once(lambda *trip: mw.shortest(fresh, *trip).nodes, trips[PAIRS:])

    expected = [mw.shortest(fresh, *trip).cost for trip in trips]

    def time_of(peer: str, router: Router, some: slice) -> float:
        router(starts[:1], goals[:1])
        seconds, routes = timed(partial(router, starts[some], goals[some]), 1)
        costs = [matrix[nodes[:-1], nodes[1:]].sum() for nodes in map(list, routes)]
        agree(np.allclose(costs, expected[some], 1e-3), f"{peer}, {name}")
        return seconds / len(routes)

    plain = {"SciPy": with_scipy, "igraph": with_igraph, "rustworkx": with_rustworkx}
    times = {peer: time_of(peer, prepare(matrix), slice(PEER_PAIRS)) for peer, prepare in plain.items()}
    yield versus_fastest(f"{name}, the first {PAIRS} pairs", ours, times, 4)
    yield versus_fastest(f"{name}, the next {MORE_PAIRS}", later, times, 4)


def run() -> Iterator[Row]:
    for name in ("Chicago Regional", "Sydney", "New York"):
        yield from compared(name)
