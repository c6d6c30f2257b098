"""Softmax A* beside a literal transcription of its definition."""

import math
from collections.abc import Iterator

import numpy as np

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, timed, versus

ROUTES, TEMPERATURE = 128, 0.5


def literal_draw(neighbors: list, h: list[float], start: int, goal: int, random: np.random.Generator) -> float:
    g, parent, open_nodes = {start: 0.0}, {}, {start: h[start]}
    while True:
        f = np.array(list(open_nodes.values()))
        weights = np.exp(f.min() / f / TEMPERATURE)
        node = list(open_nodes)[random.choice(len(f), p=weights / weights.sum())]
        del open_nodes[node]
        if node == goal:
            break
        for other, cost in neighbors[node]:
            if g[node] + cost < g.get(other, math.inf):
                g[other], parent[other] = g[node] + cost, (node, cost)
                open_nodes[other] = g[other] + h[other]
    total = 0.0
    while node != start:
        node, cost = parent[node]
        total += cost
    return total


def run() -> Iterator[Row]:
    graph = maps.load(maps.TRIANGULATION)
    start, goal = int(graph.coords.sum(axis=1).argmin()), int(graph.coords.sum(axis=1).argmax())
    neighbors = [graph.neighbors(node) for node in graph.nodes]
    h, random = np.hypot(*(graph.coords - graph.coords[goal]).T).tolist(), np.random.default_rng(1)

    def draw(threads: int) -> mw.Routes:
        return mw.sample(graph, start, goal, ROUTES, method="softmax", temperature=TEMPERATURE, seed=1, threads=threads)

    (one, routes), (two, same) = timed(lambda: draw(1), 15), timed(lambda: draw(2), 15)
    literal, costs = timed(lambda: [literal_draw(neighbors, h, start, goal, random) for _ in range(ROUTES)], 1)
    agree(list(routes) == list(same), "one thread and two")
    agree(abs(np.mean(costs) - routes.costs.mean()) < 4 * np.std(costs) * math.sqrt(2 / ROUTES), "mean costs")
    yield versus(f"128 softmax routes, {maps.TRIANGULATION}", one, "literal NumPy", literal, 400)
    yield versus("128 softmax routes on two threads", two, "one thread", one, 1.7)
