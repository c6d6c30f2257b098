"""Slow, obvious versions of what the kernels do, and makers of small random maps."""

import math
from collections import defaultdict
from functools import cache
from itertools import pairwise, product

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csgraph

import manyways as mw

COSTS = st.sampled_from([0.0, 0.25, 1.0, 1.0, 2.0, 3.5, 7.0, 5000.0, math.inf])


@st.composite
def graphs(draw, most_nodes=8, costs=COSTS):
    """Graphs with parallel edges, self-loops, free and closed edges, and sometimes zones and coordinates."""
    count = draw(st.integers(1, most_nodes))
    node = st.integers(0, count - 1)
    edges = draw(st.lists(st.tuples(node, node, costs), min_size=count, max_size=3 * count))
    point = st.tuples(st.integers(-5, 5), st.integers(-5, 5))
    directed, coords = draw(st.booleans()), draw(st.none() | st.lists(point, min_size=count, max_size=count))
    graph = mw.Graph(
        *zip(*edges, strict=True),
        directed=directed,
        nodes=range(count),
        coords=coords,
        geographic=draw(st.booleans()) and coords is not None,
        zones=draw(st.sets(node, max_size=2)),
    )
    return graph.prepared() if draw(st.integers(0, 3)) == 3 else graph


@st.composite
def grids(draw, most_side=5):
    rows, cols = draw(st.integers(1, most_side)), draw(st.integers(1, most_side))
    values = draw(st.sampled_from([COSTS, st.sampled_from([1.0, 1.0, 1.0, math.inf])]))
    costs = np.array(draw(st.lists(values, min_size=rows * cols, max_size=rows * cols))).reshape(rows, cols)
    costs[0, 0] = 1.0
    moves = draw(st.sampled_from([4, 8, 8, 16]))
    size = draw(st.sampled_from([1.0, 30.0, (1.0, 2.5)]))
    options = {"moves": moves, "cut_corners": draw(st.booleans()) and moves > 4, "cell_size": size}
    if draw(st.integers(0, 2)) < 2:
        return mw.Grid(costs, nodata=math.nan, **options)
    heights = np.random.default_rng(draw(st.integers(0, 99))).choice([0, 0, 0.125, 0.5], costs.shape) * np.min(size)
    return on_slopes(costs, heights, max_slope=draw(st.sampled_from([None, 0.3])), **options)


def on_slopes(costs, heights, **options):
    return mw.Grid.from_elevation(heights, **options).with_costs(costs, nodata=math.nan)


def tobler(slope):
    return 0.6 * np.exp(3.5 * abs(slope + 0.05))


def cells_of_step(cell, other):
    """From one to the other. A knight's move has a quarter of its length in each of four."""
    along = (np.add(cell, np.subtract(other, cell) * share) for share in (1 / 8, 3 / 8, 5 / 8, 7 / 8))
    return list(dict.fromkeys(tuple(np.rint(point).astype(int).tolist()) for point in along))


def cells_along(nodes):
    return [nodes[0], *(cell for step in pairwise(nodes) for cell in cells_of_step(*step)[1:])]


def slope_factor(grid, cell, other, length, function=tobler):
    if grid.heights is None:
        return 1.0
    slope, limit = (grid.heights[other] - grid.heights[cell]) / length, grid.describe()["max_slope"]
    return function(slope) if limit is None or abs(slope) <= limit * (1 + 1e-9) else math.inf


@st.composite
def trips(draw, spaces=None):
    space = draw(graphs() | grids() if spaces is None else spaces)
    place = st.sampled_from(places(space))
    return space, draw(place), draw(place)


def places(space):
    if isinstance(space, mw.Graph):
        return list(space.nodes)
    return [tuple(cell) for cell in np.argwhere(space.costs < math.inf).tolist()]


def arcs(space):
    """Every open (tail, head, cost, edge id or None), worked out from the definitions."""
    if isinstance(space, mw.Graph):
        found = []
        for edge, (tail, head, cost) in enumerate(zip(*space.edge_ends, space.costs.tolist(), strict=True)):
            ends = space.nodes[tail], space.nodes[head]
            for one, other in {ends} if space.directed else {ends, ends[::-1]}:
                found += [(one, other, cost, edge)] * (cost < math.inf)
        return found
    free, (height, width), found = set(places(space)), space.cell_size, []
    longest = {4: 1, 8: 2, 16: 5}[space.moves]
    steps = [
        step for step in product(range(-2, 3), repeat=2) if step[0] ** 2 + step[1] ** 2 in {1, min(2, longest), longest}
    ]
    for (row, col), (down, across) in product(sorted(free), steps):
        other, length = (row + down, col + across), math.hypot(down * height, across * width)
        cells = cells_of_step((row, col), other)
        corners = {(row, other[1]), (other[0], col)} if len(cells) == 2 and not space.cut_corners else set()
        if {*cells, *corners} <= free and (factor := slope_factor(space, (row, col), other, length)) < math.inf:
            found.append(
                ((row, col), other, length * sum(space.costs[cell] for cell in cells) / len(cells) * factor, None)
            )
    return found


def zones(space):
    return set(getattr(space, "zones", ()))


def bellman_ford(space, start, *, count_steps=False):
    least = dict.fromkeys(places(space), math.inf) | {start: 0.0}
    usable = [arc for arc in arcs(space) if arc[0] == start or arc[0] not in zones(space)]
    for _ in least:
        for tail, head, cost, _edge in usable:
            least[head] = min(least[head], least[tail] + (1 if count_steps else cost))
    return least


def super_source(space, starts):
    """By place, SciPy's least cost from one more node, which has a free edge to each start."""
    number = {place: at for at, place in enumerate(places(space))}
    costs = np.full((len(number) + 1,) * 2, np.inf)
    costs[-1, [number[start] for start in starts]] = 0
    for tail, head, cost, _edge in arcs(space):
        if tail in starts or tail not in zones(space):
            costs[number[tail], number[head]] = min(cost, costs[number[tail], number[head]])
    least = csgraph.dijkstra(csgraph.csgraph_from_dense(costs, null_value=np.inf), indices=len(number))
    return dict(zip(number, least.tolist(), strict=False))


def nodes_of(route):
    return route.nodes if isinstance(route.space, mw.Graph) else [tuple(cell) for cell in route.nodes.tolist()]


def key_of(route):
    """(nodes, edges), as the oracles name a route."""
    nodes = nodes_of(route)
    return tuple(nodes), (None,) * (len(nodes) - 1) if route.edges is None else tuple(route.edges.tolist())


def check_routes(routes, start, goal, *, loop_free=True):
    """Each is a real, legal route between the ends, and costs what it says."""
    costs = None
    for route in routes:
        costs = costs or {(tail, head, edge): cost for tail, head, cost, edge in arcs(route.space)}
        nodes, edges = key_of(route)
        assert (nodes[0], nodes[-1]) == (start, goal)
        assert not loop_free or len(set(nodes)) == len(nodes)
        assert not loop_free or not zones(route.space) & set(nodes[1:-1])
        total = sum(costs[step] for step in zip(nodes[:-1], nodes[1:], edges, strict=True))
        assert math.isclose(route.cost, total, rel_tol=1e-12)


def leaving(space):
    by_tail = defaultdict(list)
    for tail, *rest in arcs(space):
        by_tail[tail].append(rest)
    return by_tail


def all_routes(space, start, goal):
    """The cost of every loop-free route, by its key."""
    by_tail, found = leaving(space), {}

    def extend(nodes, edges, cost):
        if nodes[-1] == goal:
            found[nodes, edges] = cost
        elif len(nodes) == 1 or nodes[-1] not in zones(space):
            for head, step, edge in by_tail[nodes[-1]]:
                if head not in nodes:
                    extend((*nodes, head), (*edges, edge), cost + step)

    extend((start,), (), 0.0)
    return found


def softmax_law(space, start, goal, temperature, h, *, reopen=True):
    """The exact probability of each route, from every run that softmax A* can make."""
    by_tail = leaving(space)

    @cache
    def outcomes(open_nodes, labelled):
        labels = dict(labelled)  # node: (g, parent, edge)
        f = {node: labels[node][0] + h(node) for node in open_nodes}
        least = min(f.values())
        weights = {node: math.exp((1.0 if f[node] == least else least / f[node]) / temperature) for node in f}
        law = defaultdict(float)
        for node, weight in weights.items():
            for key, chance in ({chain(labels): 1.0} if node == goal else expand(node, open_nodes, labels)).items():
                law[key] += chance * weight / sum(weights.values())
        return law

    def expand(node, open_nodes, labels):
        still_open, labels = set(open_nodes) - {node}, dict(labels)
        for head, cost, edge in by_tail[node]:
            better = head not in labels or labels[node][0] + cost < labels[head][0]
            if better and (reopen or head not in labels or head in still_open):
                labels[head] = (labels[node][0] + cost, node, edge)
                still_open.add(head)
        return outcomes(frozenset(still_open), frozenset(labels.items()))

    def chain(labels):
        nodes, edges = (goal,), ()
        while nodes[0] != start:
            _, parent, edge = labels[nodes[0]]
            nodes, edges = (parent, *nodes), (edge, *edges)
        return nodes, edges

    return dict(outcomes(frozenset([start]), frozenset([(start, (0.0, None, None))])))


def worst_z(routes, law):
    """How many standard deviations the worst route's frequency lies from its probability."""
    twins = routes.paths.first_equals()
    counts = {key_of(routes[first]): int(count) for first, count in enumerate(np.bincount(twins)) if count}
    n = len(routes)
    return max(
        abs(counts.get(key, 0) - n * law.get(key, 0)) / math.sqrt(n * law.get(key, 0) * (1 - law.get(key, 0)) + 0.1)
        for key in {*counts, *law}
    )


def triangulation(count, seed=0):
    """A planar graph, and two nodes in opposite corners."""
    from scipy.spatial import Delaunay

    points = np.random.default_rng(seed).random((count, 2))
    sides = Delaunay(points).simplices[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2)
    tails, heads = np.unique(np.sort(sides, axis=1), axis=0).T
    graph = mw.Graph(tails, heads, np.hypot(*(points[tails] - points[heads]).T), directed=False, coords=points)
    return graph, int(points.sum(axis=1).argmin()), int(points.sum(axis=1).argmax())


def has_detour(route):
    """Whether a section of a tenth of the route or more costs over twice the shortest way between its ends."""
    space, nodes = route.space, nodes_of(route)
    if route.edges is None:
        along = np.cumsum([0] + [dict(space.neighbors(tail))[head] for tail, head in pairwise(nodes)])
    else:
        along = np.cumsum([0, *space.costs[route.edges]])
    for begin, node in enumerate(nodes):
        section, least = along - along[begin], mw.distances(space, node).flat[route.indices]
        if np.any((section >= 0.1 * route.cost) & (section > 2 * least)):
            return True
    return False
