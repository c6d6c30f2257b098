"""Whether the default sampler's routes are different, sensible and worth scoring, and follow one law."""

from collections.abc import Iterator

import numpy as np

import manyways as mw
from benchmarks import maps, peers
from benchmarks.harness import Row, at_most

MOST_OVERLAP = {"Sydney": 0.45, "New York": 0.45, "Berlin 1,024²": 0.6, maps.TRIANGULATION: 0.45}
STATIONS = 25
MANY, SEEDS = 8192, 500
DEN, RIVER = mw.XY(618500, 3392000), mw.XY(629500, 3399500)  # as in docs/ecology.md


def has_detour(route: mw.Route) -> bool:
    """Whether a section of a tenth of the route or more, from one of 25 stations, costs over twice what it need."""
    space, along = route.space, np.r_[0, np.cumsum(route.step_costs)]
    excess = route.cost - route.cost / route.stretch  # a shortcut that halves a section costs less than this
    for begin in np.linspace(0, len(along), STATIONS, endpoint=False).astype(int):
        section = along - along[begin]
        least = mw.distances(space, space.place_at(route.indices[begin]), max_cost=excess)
        if np.any((section >= 0.1 * route.cost) & (section > 2 * least.flat[route.indices])):
            return True
    return False


def has_three(graph: mw.Graph, edge_lists: list[np.ndarray]) -> bool:
    """Whether, cheapest first, three routes pass the default limits of `alternatives` on stretch and overlap."""
    chosen: list[np.ndarray] = []
    for edges in sorted(edge_lists, key=lambda edges: graph.costs[edges].sum()):
        within = not chosen or graph.costs[edges].sum() <= 1.25 * graph.costs[chosen[0]].sum()
        shared = (graph.costs[np.intersect1d(edges, other)].sum() / graph.costs[other].sum() for other in chosen)
        chosen += [edges] * bool(within and all(share <= 0.7 for share in shared))
    return len(chosen) >= 3


def trips_with_three(name: str) -> Row:
    graph = maps.load(name)
    trips = maps.trips(graph)
    ours = sum(len(mw.alternatives(graph, *trip)) == 3 for trip in trips)
    theirs = sum(has_three(graph, routes) for routes in peers.aequilibrae(graph, trips, "lp", 256)[1])
    job = f"Trips with three `alternatives`, {name}"
    return Row(job, f"{ours} of {len(trips)}", f"link penalty, {theirs}", "", "as many", ours >= theirs)


def heat_on_rearranged(space: mw.Space, trip: maps.Trip) -> np.ndarray:
    """With another seed, on a grid that is turned or a graph that is renumbered, and then put back in order."""
    if isinstance(space, mw.Grid):
        turned = mw.Grid(np.rot90(space.costs), cell_size=space.cell_size[::-1])
        ends = [(space.shape[1] - 1 - col, row) for row, col in (space.snap(end).place for end in trip)]
        return np.rot90(mw.sample(turned, *ends, MANY, seed=2).heat(), -1)
    random, labels = np.random.default_rng(0), np.array(space.nodes)
    edges = random.permutation(len(space.costs))
    tails, heads = (labels[ends[edges]] for ends in space.edge_ends)
    other = mw.Graph(tails, heads, space.costs[edges], nodes=random.permutation(labels), zones=space.zones)
    return mw.sample(other, *trip, MANY, seed=2).heat()[edges.argsort()]


def one_law(name: str) -> Iterator[Row]:
    """The worst of a short, a middling and a long trip."""
    space, gaps, biases = maps.load(name), [], []
    for trip in [(DEN, RIVER)] if name == "wildlife raster" else maps.trips(space, 3):
        routes = mw.sample(space, *trip, MANY, seed=1)
        gaps.append(float(np.abs(routes.heat() - heat_on_rearranged(space, trip)).max()))
        firsts = [mw.sample(space, *trip, 1, seed=seed)[0].stretch for seed in range(SEEDS)]
        biases.append(float(abs(np.mean(firsts) - routes.stretch.mean())))
    how, show = "turned" if isinstance(space, mw.Grid) else "renumbered", "{:.3f}".format
    yield at_most(f"Largest gap in heat between two seeds, {MANY:,} routes, {name}, {how}", max(gaps), 0.06, show)
    yield at_most(f"Gap in mean stretch, draw 0 of {SEEDS} seeds to {MANY:,} routes, {name}", max(biases), 0.02, show)


def run() -> Iterator[Row]:
    for name, most_overlap in MOST_OVERLAP.items():
        space = maps.load(name)
        sets = [mw.sample(space, *trip, seed=1) for trip in maps.trips(space)[20:]]
        summaries = [routes.summary() for routes in sets]
        stretch, overlap = (np.mean([of[key] for of in summaries]) for key in ("mean_stretch", "mean_overlap"))
        sensible = 1 - np.mean([has_detour(route) for routes in sets for route in routes[:20]])
        yield Row(f"Mean stretch, {name}", f"{stretch:.3f}", "", "", "1.03 to 1.15", bool(1.03 <= stretch <= 1.15))
        yield Row(f"Mean overlap, {name}", f"{overlap:.2f}", "", "", f"≤ {most_overlap}", bool(overlap <= most_overlap))
        yield Row(f"Routes without a detour, {name}", f"{sensible:.1%}", "", "", "≥ 95%", bool(sensible >= 0.95))
    yield from map(trips_with_three, ("Chicago Regional", "Sydney", maps.STREETS))
    for name in ("wildlife raster", "Berlin 512²", "Chicago Regional", "Sydney"):
        yield from one_law(name)
