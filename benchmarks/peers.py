"""The peers that several suites use, each called in the fastest way that its docs give."""

import os
import time
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from benchmarks import maps
from benchmarks.maps import Trip

os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"


def route_choice(
    graph: mw.Graph, trips: list[Trip], algorithm: str, count: int, cores: int = 1, a_star: bool = False
) -> Any:
    """AequilibraE, ready to execute, on its contracted graph without dead ends."""
    from aequilibrae.route_choice import RouteChoice
    from aequilibrae.routing import Network
    from aequilibrae.routing.path_heuristics import estimate_heuristic_scale

    edges, labels = maps.through_edges(graph), np.array(graph.nodes)
    tails, heads = (labels[ends[edges]] for ends in graph.edge_ends)
    columns = {"link_id": edges + 1, "a_node": tails, "b_node": heads, "direction": 1, "modes": "c"}
    network = Network(pd.DataFrame(columns | {"cost": graph.costs[edges]}))
    built = network.build_graph(
        "c", "cost", centroids=np.unique(trips), compact=True, remove_dead_ends=True, block_centroid_flows=False
    )
    xy = pd.DataFrame(maps.flat_xy(graph), labels, ["x", "y"]) if a_star else None
    search = {"a_star": True, "heuristic_scale": estimate_heuristic_scale(built, xy)} if a_star else {}
    choice = RouteChoice(built, coordinates=xy)
    choice.set_cores(cores)
    choice.set_choice_set_generation(algorithm, max_routes=count, **search)
    return choice


def aequilibrae(
    graph: mw.Graph, trips: list[Trip], algorithm: str, count: int, a_star: bool = False
) -> tuple[float, list[list[np.ndarray]]]:
    """CPU seconds, since each call also sleeps, and each trip's routes as our edge ids. Its set-up is not timed."""
    choice = route_choice(graph, trips, algorithm, count, a_star=a_star)
    choice.prepare([(int(start), int(goal)) for start, goal in trips])
    began = time.process_time()
    choice.execute(perform_assignment=False)
    seconds = time.process_time() - began
    by_trip = choice.get_results().groupby(["origin id", "destination id"])["route set"]
    return seconds, [[np.asarray(links, np.int64) - 1 for links in by_trip.get_group(trip)] for trip in trips]


def scipy_route(matrix: csr_array, start: int, goal: int, limit: float = np.inf) -> list[int]:
    """SciPy cannot stop at a goal, only at a cost."""
    parent, nodes = dijkstra(matrix, indices=start, return_predecessors=True, limit=limit)[1].item, [goal]
    while nodes[-1] != start:
        nodes.append(parent(nodes[-1]))
    return nodes[::-1]


def random_costs(matrix: csr_array, start: int, goal: int) -> Callable[[], tuple[int, ...]]:
    """Do it yourself: each draw is SciPy's Dijkstra on costs times 1 plus an exponential of mean 2.

    It stops at what the shortest route costs under that noise, since the winner costs no more.
    """
    noisy, random, nodes = copy(matrix), np.random.default_rng(0), scipy_route(matrix, start, goal)
    shortest = csr_array((np.arange(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)[nodes[:-1], nodes[1:]]

    def draw() -> tuple[int, ...]:
        noisy.data = matrix.data * (1 + 2 * random.standard_exponential(matrix.nnz))
        return tuple(scipy_route(noisy, start, goal, noisy.data[shortest].sum() * (1 + 1e-9)))

    return draw


def whole_costs(matrix: csr_array) -> tuple[np.ndarray, float]:
    """The costs as the integers that RoutingKit takes, and the cost that 1 stands for."""
    unit = matrix.data.mean() / 1e4
    return np.rint(matrix.data / unit).astype(np.uint32), unit


def hierarchy(matrix: csr_array, xy: np.ndarray) -> Any:
    """pyroutingkit's customizable contraction hierarchy, ready for queries."""
    from pyroutingkit import CCH

    built, (x, y) = CCH(), np.ascontiguousarray(xy.T, np.float32)
    built.build_topology(*np.array(matrix.tocoo().coords, np.uint32), y, x, len(xy))
    built.customize_weights(whole_costs(matrix)[0])
    return built
