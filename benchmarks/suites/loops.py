"""Round trips from 100 seeded starts on each map. No Python peer was found, so times stand beside SciPy's trees."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from time import process_time
from typing import Any

import numpy as np
from scipy.sparse.csgraph import dijkstra

import manyways as mw
from benchmarks import maps
from benchmarks.harness import Row, agree, duration, figure, timed
from manyways.scores import climb, miss, total, turns

STARTS, SCORED_STARTS = 100, 20
TOWNS = {  # with the kilometres that fit
    "Helsinki": ("Helsinki.osm.pbf", [3]),
    "Krems": ("krems.osm.gz", [5]),
    "Monaco": ("monaco.osm.pbf", [5]),
    "Andorra": ("andorra.osm.pbf", [5, 15]),
}
PER_KILOMETRE_IN_NEW_YORK = 10_000


def starts_in(graph: mw.Graph, count: int) -> list[Any]:
    """On the main network; on a street map, along its residential streets."""
    random, main = np.random.default_rng(0), graph.components == np.bincount(graph.components).argmax()
    if not graph.is_streets:
        return random.choice(np.array(graph.nodes)[main], count).tolist()
    tails, heads = graph.edge_ends
    edges = np.flatnonzero(main[tails] & main[heads] & (graph.attrs["highway"] == "residential"))
    return [mw.Spot(int(edge), random.random()) for edge in random.choice(edges, count)]


def found_from(graph: mw.Graph, starts: list[Any], length: float, **options: Any) -> tuple[float, list[list[mw.Route]]]:
    """The median time, and the loops from each start. A failure has none."""

    def attempt(start: Any) -> list[mw.Route]:
        with suppress(mw.NoRouteError):
            return list(mw.loops(graph, start, length, seed=1, **options))
        return []

    attempt(starts[-1])
    seconds, sets = zip(*(timed(partial(attempt, start), 1, process_time) for start in starts), strict=True)
    return float(np.median(seconds)), list(sets)


def quality(job: str, graph: mw.Graph, length: float, *, is_city: bool) -> Row:
    seconds, sets = found_from(graph, starts_in(graph, STARTS), length)
    loops = [loop for some in sets for loop in some]
    agree(all(abs(loop.length / length - 1) <= 0.02 + 1e-9 for loop in loops), "lengths within the tolerance")
    any_, eight = (np.mean([len(some) >= count for some in sets]) for count in (1, 8))
    repeated, roundness = np.mean([loop.repeated for loop in loops]), np.median([loop.roundness for loop in loops])
    result = (
        f"a loop from {any_:.0%} of starts, eight from {eight:.0%}; {repeated:.1%} repeated; roundness {roundness:.2f}"
    )
    met = bool(eight >= 0.9 and repeated <= 0.03 and roundness >= 0.3)
    return Row(job, duration(seconds), "", result, "90%, 3%, 0.3" if is_city else "", met if is_city else None)


def steering(job: str, graph: mw.Graph, length: float, score: Any) -> Row:
    starts = starts_in(graph, SCORED_STARTS)
    seconds, steered = found_from(graph, starts, length, score=score)
    best = [
        [min(map(score, some), default=np.inf) for some in sets]
        for sets in (steered, found_from(graph, starts, length, n=64)[1])
    ]
    ours, theirs = (own[np.isfinite(best[1])].mean() for own in np.array(best))
    beside = f"the best of 64 unsteered loops: {figure(theirs)}"
    return Row(job, duration(seconds), beside, f"mean best score {figure(ours)}", "lower", bool(ours < theirs))


def speed(kilometres: int) -> Iterator[Row]:
    cut, whole, length = (
        maps.load(maps.STREETS),
        maps.load("New York by length"),
        kilometres * PER_KILOMETRE_IN_NEW_YORK,
    )
    starts, matrix = starts_in(cut, STARTS), maps.as_scipy(cut)
    tree = timed(lambda: dijkstra(matrix, indices=cut.index(starts[0]), return_predecessors=True), 20, process_time)[0]
    on_cut, on_whole = (found_from(graph, starts, length)[0] for graph in (cut, whole))
    job, trees = f"Eight loops of {kilometres} km", on_cut / tree
    beside = f"one SciPy tree, {duration(tree)}"
    yield Row(f"{job}, {maps.STREETS}", duration(on_cut), beside, f"{figure(trees)} trees", "≤ 20", trees <= 20)
    beside, ratio = f"the same starts on the cut, {duration(on_cut)}", on_whole / on_cut
    yield Row(f"{job}, all New York", duration(on_whole), beside, f"{figure(ratio)} times as long", "", None)


def run() -> Iterator[Row]:
    for kilometres in (5, 15):
        yield from speed(kilometres)
    for kilometres in (5, 15):
        length = kilometres * PER_KILOMETRE_IN_NEW_YORK
        yield quality(f"{kilometres} km, {maps.STREETS}", maps.load(maps.STREETS), length, is_city=True)
    for town, (file, lengths) in TOWNS.items():
        for profile in ("walk", "bike"):
            graph = mw.read(maps.DATA / "osm" / file, profile=profile)
            for kilometres in lengths:
                job = f"{kilometres} km, {town}, {profile}"
                yield quality(job, graph, 1000 * kilometres, is_city=town in ("Helsinki", "Krems"))
    monaco = mw.read(maps.DATA / "osm/monaco.osm.pbf", profile="walk", elevation=maps.DATA / "raster/N43E007.hgt.zip")
    helsinki = mw.read(maps.DATA / "osm/Helsinki.osm.pbf", profile="walk")
    yield steering("The flattest 4 km, Monaco", monaco, 4000, climb())
    yield steering("4 km with 150 m of climb, Monaco", monaco, 4000, miss(150, climb()))
    yield steering("3 km with the fewest turns, Helsinki", helsinki, 3000, turns)
    unlit = total(helsinki.attrs["length"] * (helsinki.attrs["lit"] != "yes"))
    yield steering("The best lit 3 km, as a plain function, Helsinki", helsinki, 3000, lambda loop: unlit(loop))
