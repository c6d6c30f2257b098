"""Contraction hierarchies: preparing, single routes, matrices and whole trees, beside the peers that prepare too."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandana
import pandas as pd
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, agree, at_most, duration, extra_memory, figure, quiet, timed, versus

PAIRS, SIDE = 2000, 1000
TOWN = "Andorra by car, with turn costs"


def as_peers_see_it(graph: mw.Graph) -> tuple[csr_array, np.ndarray]:
    """They know no zones or turns, so they get our vertices and arcs: a matrix, and each vertex's position."""
    arcs, owner = graph.network.forward, graph.network.topology.owner
    order = np.lexsort((arcs.cost, arcs.head, arcs.tail))
    order = order[(arcs.cost[order] < np.inf) & (arcs.head != arcs.tail)[order]]
    order = order[np.diff(arcs.tail[order].astype(np.int64) << 32 | arcs.head[order], prepend=-1) > 0]
    ends = arcs.tail[order].astype(np.int32), arcs.head[order].astype(np.int32)
    return csr_array((arcs.cost[order], ends), (len(owner),) * 2), graph.coords[owner]


def with_pandana(matrix: csr_array, xy: np.ndarray) -> Any:
    edges = matrix.tocoo()
    with quiet():
        columns = map(pd.Series, (*xy.T, *edges.coords))
        return pandana.Network(*columns, pd.DataFrame({"cost": edges.data}), twoway=False)


def random_pairs(graph: mw.Graph, count: int) -> list[maps.Trip]:
    """Of nodes that a route joins."""
    pairs = maps.random_trips(graph, 2 * count)
    ends = [mw.distances(graph, pairs[0][0], reverse=reverse) < np.inf for reverse in (True, False)]
    return [pair for pair in pairs if ends[0][graph.index(pair[0])] and ends[1][graph.index(pair[1])]][:count]


def ready(graph: mw.Graph, trip: maps.Trip) -> mw.Graph:
    """Prepared afresh, with whatever is put off until the first query."""
    prepared = graph.with_costs(graph.costs).prepared()
    mw.shortest(prepared, *trip)
    return prepared


def compared(name: str, graph: mw.Graph) -> Iterator[Row]:
    (matrix, xy), trips = as_peers_see_it(graph), random_pairs(graph, PAIRS)
    preparing, prepared = timed(partial(ready, graph, trips[0]), 2)
    theirs, network = timed(partial(with_pandana, matrix, xy), 2)
    yield versus(f"Preparing {name}", preparing, "pandana", theirs, 2)

    # A peer is told at which of the goal's vertices our route ends, and so has a little less to do.
    routes = [mw.shortest(prepared, *trip) for trip in trips]
    starts = [graph.index(start) for start, _ in trips]
    goals = [graph.network.last_vertex(route.steps, route.goal_index) for route in routes]
    customizable = peers.hierarchy(matrix, xy)
    ours = timed(lambda: [mw.shortest(prepared, *trip).edges for trip in trips], 5)[0]
    for peer, work in (
        ("pandana", partial(network.shortest_paths, starts, goals)),
        ("pyroutingkit", lambda: [customizable.query(*ends)[1] for ends in zip(starts, goals, strict=True)]),
    ):
        theirs, found = timed(work, 5)
        costs = [matrix[nodes[:-1], nodes[1:]].sum() for nodes in map(list, found[:100])]
        agree(np.allclose(costs, [route.cost for route in routes[:100]], 1e-3), f"{peer}, {name}")
        yield versus(f"A route with its edges, {name}", ours / len(trips), peer, theirs / len(trips), 2)

    ours, found = timed(partial(mw.matrix, prepared, *zip(*trips[:SIDE], strict=True), threads=1))
    every = np.repeat(starts[:SIDE], SIDE), np.tile(goals[:SIDE], SIDE)
    theirs, expected = timed(partial(network.shortest_path_lengths, *every), 1)
    agree(np.allclose(found.diagonal(), expected[:: SIDE + 1], 1e-2, 0.05), f"pandana's matrix, {name}")
    yield versus(f"`matrix`, 1,000 × 1,000, {name}", ours, "pandana", theirs, 10)
    sides = (np.array(ends[:SIDE], np.uint32) for ends in (starts, goals))
    theirs, expected = timed(partial(customizable.distances_many_to_many, *sides))
    expected = expected.diagonal() * peers.whole_costs(matrix)[1]
    agree(np.allclose(found.diagonal(), expected, 1e-3), f"pyroutingkit's matrix, {name}")
    yield versus(f"`matrix`, 1,000 × 1,000, {name}", ours, "pyroutingkit", theirs, None)

    ours, plain = (timed(lambda g=g: [mw.distances(g, start) for start, _ in trips[:10]])[0] for g in (prepared, graph))
    yield versus(f"`distances`, {name}", ours / 10, "unprepared", plain / 10, None)


def between_points(name: str, graph: mw.Graph) -> Row:
    spots = [
        (mw.Spot(int(route.edges[0]), 0.4), mw.Spot(int(route.edges[-1]), 0.6))
        for route in (mw.shortest(graph, *trip) for trip in random_pairs(graph, 300))
    ]
    ours, plain = (
        timed(lambda g=g: [mw.shortest(g, *ends).edges for ends in spots])[0] for g in (graph.prepared(), graph)
    )
    return versus(
        f"A route between points along streets, {name}", ours / len(spots), "unprepared", plain / len(spots), None
    )


def road_like(side: int) -> mw.Graph:
    """A lattice with a third of its lanes missing. Every 8th line is faster, and every 64th faster still."""
    random, nodes = np.random.default_rng(0), np.arange(side**2).reshape(side, side)
    tails, heads = (
        np.r_[nodes[:, :-1].ravel(), nodes.T[:, :-1].ravel()],
        np.r_[nodes[:, 1:].ravel(), nodes.T[:, 1:].ravel()],
    )
    lines = np.tile(np.arange(side).repeat(side - 1), 2)
    speeds = np.select([lines % 64 == 0, lines % 8 == 0], [110, 60], 30)
    kept = (speeds > 30) | (random.random(len(tails)) > 1 / 3)
    costs = random.uniform(50, 150, len(tails)) / speeds
    return mw.Graph(tails[kept], heads[kept], costs[kept], directed=False, nodes=range(side**2))


def large() -> Iterator[Row]:
    city, graph = maps.load("New York"), road_like(1582)
    small, (ours, prepared) = timed(city.with_costs(city.costs).prepared, 1)[0], timed(graph.prepared, 1)
    agree(prepared.is_prepared and np.allclose(*(mw.distances(g, 0) for g in (prepared, graph))), "the large graph")
    job, result = "Preparing a generated graph of 2.5 million nodes", f"{figure(ours / small)} times as long"
    yield Row(job, duration(ours), f"New York, {duration(small)}", result, "≤ 15", ours <= 15 * small)
    setup = "from benchmarks.suites.prepared import road_like"
    memory = extra_memory(setup, "road_like(1582).prepared()")
    yield at_most("Its memory, the graph's included", memory, 4e9, lambda size: f"{size / 1e9:.1f} GB")


def run() -> Iterator[Row]:
    town = mw.read(maps.DATA / "osm" / "andorra.osm.pbf")
    with threadpool_limits(1):  # pandana would use every core
        for name, graph in (("New York", maps.load("New York")), ("Sydney", maps.load("Sydney")), (TOWN, town)):
            yield from compared(name, graph)
    yield between_points(TOWN, town)
    yield from large()
