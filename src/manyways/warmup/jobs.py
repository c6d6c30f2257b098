"""For each public function, calls that between them reach every kernel that it can use on a kind of space."""

import io
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

from manyways.choosing.loops.loops import loops
from manyways.choosing.optimize import optimize
from manyways.choosing.pareto import pareto
from manyways.core.errors import ManywaysError
from manyways.results.overlap import overlap
from manyways.sampling.alternatives import alternatives
from manyways.sampling.corridor.corridor import Corridor
from manyways.sampling.corridor.links_kernels import list_in_order
from manyways.sampling.sample import sample
from manyways.scores import arrival, climb, cost, limit, longest_run, peak, total, turns
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.k_shortest.yen import k_shortest
from manyways.search.one_to_many.distances import corridor, distances
from manyways.search.one_to_many.flow_field import flow_field
from manyways.search.one_to_many.matrix import matrix
from manyways.search.shortest import shortest
from manyways.search.tree_kernels import go_by_strips, new_buckets
from manyways.search.trees import grow_toward
from manyways.search.trip import Leg
from manyways.spaces.places import XY, AnyOf, Each
from manyways.spaces.space import Space
from manyways.studies.batch import batch
from manyways.studies.linkages import linkages
from manyways.warmup.maps import SIDE, StandIn, lattice
from manyways.writers.save import save

_SIDE_WITH_LANDMARKS, _SEARCHES_TO_LANDMARKS = 64, 8


def basics(small: StandIn) -> None:
    """What any function may need: of a map that is read or changed, of a route, and of a large tree."""
    space = small.space
    shortest(*small.trip, method="astar")
    route = shortest(*small.trip)
    _ = route.nodes, route.step_costs, route.length, route.stretch, route.line, route["height"], space.component_count
    space.neighbors(space.place_at(0))
    space.route([space.place_at(0), space.place_at(1)])
    if space.network.lists_arcs:
        _with_landmarks(space)
    else:
        route.smoothed()
        grow_toward(Leg.between(*small.trip), space.network.borrow_frontier(), NO_HEURISTIC, 1.0)
        go_by_strips(new_buckets(), 1, 0)


def _with_landmarks(space: Space) -> None:
    if space.network.hierarchy_arrays is None and not space.network.repeats_nodes:
        graph = lattice(_SIDE_WITH_LANDMARKS)
        for _ in range(_SEARCHES_TO_LANDMARKS):
            shortest(graph, 0, _SIDE_WITH_LANDMARKS**2 - 1)


def _areas(small: StandIn) -> tuple[AnyOf, AnyOf]:
    first, last = (AnyOf([small.place(row, 1), small.place(row, 2)]) for row in (0, SIDE - 1))
    return first, last


def _shortest(small: StandIn) -> None:
    shortest(*small.trip, through=[small.place(1, SIDE - 1)])
    shortest(small.space, *_areas(small))
    shortest(*small.trip, method="bfs")


def _distances(small: StandIn) -> None:
    space, start, _ = small.trip
    for options in ({}, {"reverse": True}, {"method": "bfs"}, {"method": "dijkstra"}, {"max_cost": 3 * small.step}):
        distances(space, start, **options)


def _flow_field(small: StandIn) -> None:
    if not small.space.network.repeats_nodes:  # which it refuses
        field = flow_field(small.space, _areas(small)[0])
        _ = field.next, field.direction


def _corridor(small: StandIn) -> None:
    corridor(*small.trip)


def _matrix(small: StandIn) -> None:
    space, *ends = small.trip
    for of in (None, "height"):
        matrix(space, ends, of=of, threads=1)
    matrix(space, _areas(small), threads=1)


def _sample(small: StandIn) -> None:
    space, start, goal = small.trip
    draw = partial(sample, n=8, seed=0, threads=1)
    routes = draw(*small.trip, n=1024)
    routes.summary()
    routes.heat()
    routes.unique().diverse(2)
    routes[:8].scores(turns + arrival(["cost", "cost"], [0, 1]))
    draw(space, *_areas(small))
    draw(space, Each([start, small.place(2, 1)]), goal)
    draw(*small.trip, through=[small.place(1, SIDE - 1)])
    draw(*small.trip, method="logit").expected_heat()
    draw(*small.trip, method="softmax")
    draw(*small.trip, method="softmax", heuristic=lambda _: 0.0)


def _thinning(small: StandIn) -> None:
    """Only a corridor of over a million vertices is thinned, so this one is made to be."""
    space = small.space
    ends = space.place_at(0), space.place_at(SIDE * SIDE - 1)
    route = shortest(space, *ends)
    with Corridor.within(Leg.between(space, *ends), route, 2 * route.cost) as within:
        list_in_order(within.to_goal)
        within.linked(2 * route.cost, 0, thin=True)


def _alternatives(small: StandIn) -> None:
    routes = alternatives(*small.trip, k=8, max_stretch=1.5, max_overlap=0.3)
    overlap(routes[0], routes[-1])
    alternatives(small.space, *_areas(small))
    alternatives(*small.trip, max_stretch=2, min_separation=2 * small.step)


def _k_shortest(small: StandIn) -> None:
    k_shortest(*small.trip, 3)


def _optimize(small: StandIn) -> None:
    for score in (cost + turns + climb("height"), cost + peak("height"), cost + limit(total("height"), 1000.0)):
        optimize(*small.trip, score, seed=0)
    optimize(*small.trip, cost + 100 * small.step * longest_run("shade", equals=False), seed=0)
    optimize(*small.trip, lambda route: route.cost + route["height"].max(), budget=64, seed=0)
    # On so small a map bounds alone may prove the best, but a front always takes a search of labels.
    for second in (total("height"), total("height") + limit(turns, 8), longest_run("shade", equals=False)):
        pareto(*small.trip, cost, second, seed=0)
    pareto(*small.trip, cost, lambda route: route["height"].max(), budget=64, seed=0)


def _loops(small: StandIn) -> None:
    loops(small.space, small.place(3, 3), 24 * small.step, 1, tolerance=0.2, seed=0)


def _linkages(small: StandIn) -> None:
    labels = np.zeros(small.space.shape, np.int64)
    labels.flat[:2], labels.flat[-2:] = 1, 2
    linkages(small.space, labels, n=8, seed=0, threads=1)


def _batch(small: StandIn) -> None:
    space, start, goal = small.trip
    pairs = [(start, small.place(SIDE - 2, column)) for column in range(6)] + [(goal, small.place(0, 0))]
    for options in ({}, {"method": "shortest"}, {"method": "shortest", "flows_only": True}):
        with TemporaryDirectory() as folder:
            batch(space, pairs, folder, seed=0, threads=1, **options)


def _save(small: StandIn) -> None:
    route = shortest(*small.trip)
    for format in ("json", "csv", *("geojson", "gpx") * (small.space.crs is not None)):
        save(route, io.BytesIO(), format=format)


def _plot(small: StandIn) -> None:
    save(shortest(*small.trip), io.BytesIO(), format="png")


def index_map(space: Space) -> None:
    """Build what a map's first route would, by asking for one of a single step."""
    for start in map(space.place_at, map(int, np.flatnonzero(space.open_places()))):
        for goal, _cost in space.neighbors(start):
            if goal != start:
                route = shortest(space, start, goal)
                if space.is_located:
                    with suppress(ManywaysError):  # the points may snap to another street, which may be closed
                        _ = shortest(space, *(XY(*xy) for xy in [(0.7, 0.3), (0.3, 0.7)] @ route.line[:2])).line
                return


JOBS: dict[str, tuple[Callable[[StandIn], None], ...]] = {
    "shortest": (_shortest,),
    "distances": (_distances,),
    "flow_field": (_flow_field,),
    "corridor": (_corridor,),
    "matrix": (_matrix, _distances),
    "sample": (_sample, _thinning),
    "alternatives": (_alternatives, _sample, _thinning),
    "k_shortest": (_k_shortest, _shortest),
    "optimize": (_optimize, _sample, _thinning),
    "pareto": (_optimize, _sample, _thinning),
    "loops": (_loops,),
    "linkages": (_linkages, _sample, _thinning),
    "batch": (_batch, _alternatives, _optimize, _sample, _thinning),
    "save": (_save,),
    "plot": (_plot,),
}
