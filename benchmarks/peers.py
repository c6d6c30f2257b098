"""Other ways to get many routes. Each gives, for every trip, routes as arrays of our edge ids or of cells."""

import os
import time
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from benchmarks import maps
from benchmarks.maps import Trip

os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"


def route_choice(graph: mw.Graph, trips: list[Trip], algorithm: str, count: int, cores: int = 1) -> Any:
    """AequilibraE, ready to execute, on its contracted graph without dead ends."""
    from aequilibrae.route_choice import RouteChoice
    from aequilibrae.routing import Network

    edges, labels = maps.through_edges(graph), np.array(graph.nodes)
    tails, heads = (labels[ends[edges]] for ends in graph.edge_ends)
    columns = {"link_id": edges + 1, "a_node": tails, "b_node": heads, "direction": 1, "modes": "c"}
    network = Network(pd.DataFrame(columns | {"cost": graph.costs[edges]}))
    built = network.build_graph(
        "c", "cost", centroids=np.unique(trips), compact=True, remove_dead_ends=True, block_centroid_flows=False
    )
    choice = RouteChoice(built)
    choice.set_cores(cores)
    choice.set_choice_set_generation(algorithm, max_routes=count)
    return choice


def aequilibrae(graph: mw.Graph, trips: list[Trip], algorithm: str, count: int) -> tuple[float, list[list[np.ndarray]]]:
    """CPU seconds, since each call also sleeps, and the routes. Building its graph is not timed."""
    choice = route_choice(graph, trips, algorithm, count)
    choice.prepare([(int(start), int(goal)) for start, goal in trips])
    began = time.process_time()
    choice.execute(perform_assignment=False)
    seconds = time.process_time() - began
    by_trip = choice.get_results().groupby(["origin id", "destination id"])["route set"]
    return seconds, [[np.asarray(links, np.int64) - 1 for links in by_trip.get_group(trip)] for trip in trips]


def random_costs(graph: mw.Graph, matrix: Any, trip: Trip, draws: int) -> set[tuple[int, ...]]:
    """Do it yourself: each draw is SciPy's Dijkstra on costs times 1 plus an exponential of mean 2."""
    start, goal = map(graph.index, trip)
    noisy, random, found = matrix.copy(), np.random.default_rng(0), set()
    for _ in range(draws):
        noisy.data = matrix.data * (1 + 2 * random.standard_exponential(matrix.nnz))
        parents, nodes = dijkstra(noisy, indices=start, return_predecessors=True)[1], [goal]
        while nodes[-1] != start:
            nodes.append(parents[nodes[-1]])
        found.add(tuple(nodes))
    return found
