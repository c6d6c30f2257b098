"""`linkages`: the corridors among all neighbouring patches, as a mosaic, a heat map and a table."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from manyways.core import checks
from manyways.core.arrays import Array, Floats, Ids
from manyways.core.errors import InputError, NoRouteError
from manyways.core.frontier import REACHED
from manyways.core.threads import check_stop, thread_pool
from manyways.core.tolerances import SLACK, TIE
from manyways.readers.files import FilePath, as_path
from manyways.results.field import MOSAIC, Field
from manyways.results.route import Route
from manyways.results.routes import MAX_ROUTES, Routes
from manyways.sampling.collect import Progress, collect
from manyways.sampling.corridor.sampler import CorridorSampler
from manyways.sampling.sample import DEFAULT_TEMPERATURE
from manyways.sampling.trip_sampler import TripSampler
from manyways.search.areas.allocation import neighbours
from manyways.search.fastest import find_shortest
from manyways.search.heuristics import NO_HEURISTIC
from manyways.search.shared.located import first_few
from manyways.search.trees import trees_between
from manyways.search.trip import Leg, Trip
from manyways.spaces.patches import Patches
from manyways.spaces.space import Space, check_space
from manyways.writers.csv_file import cell_text
from manyways.writers.layer import labelled_layer
from manyways.writers.save import check_destination, check_is_no_input, replacing, save

_USUAL_CUTOFF = 0.25  # of the median pair's cost

_Result = TypeVar("_Result")


class Link(NamedTuple):
    """Two neighbouring patches, by their labels, and the cheapest route from one to the other."""

    start: Any
    goal: Any
    route: Route


@dataclass(frozen=True, eq=False, repr=False)
class Linkages:
    """What `linkages` returns.

    Attributes:
        mosaic: For each cell or edge, the least that any pair's route costs more by way of it; `inf` beyond `cutoff`.
        heat: The share of a pair's routes that use each cell or edge, summed over the pairs. `None` with `n=0`.
        links: A `(start, goal, route)` for each pair, by the patches' labels.
        isolated: The labels of the patches that are in no pair.
    """

    mosaic: Field
    heat: Field | None
    links: tuple[Link, ...]
    isolated: tuple[Any, ...]
    cutoff: float
    seed: int

    @property
    def pairs(self) -> list[dict[str, Any]]:
        """A row for each pair: its `start` and `goal`, and the `cost` and `length` of its cheapest route."""
        return [
            {"start": start, "goal": goal, "cost": route.cost, "length": route.length}
            for start, goal, route in self.links
        ]

    def save_pairs(self, path: FilePath) -> None:
        """Write `pairs` as a .csv table, or as a .gpkg or .geojson layer with the line of each cheapest route."""
        path = checked_table(path)
        if path.suffix.lower() != ".csv":
            starts, goals, routes = zip(*self.links, strict=True)
            save(labelled_layer("pairs", self.mosaic.space, routes, {"start": starts, "goal": goals}), path)
            return
        check_is_no_input(path, self.mosaic.space.sources)
        rows = [["start", "goal", "cost", "length"]]
        rows += [[cell_text(str(value)) for value in row.values()] for row in self.pairs]
        try:
            with replacing(path) as draft:
                draft.write_text("".join(",".join(row) + "\r\n" for row in rows), "utf-8", newline="")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error

    def __repr__(self) -> str:
        return f"<Linkages: {len(self.links):,} pairs of {len(self.mosaic.patches or ()):,} patches>"


def checked_table(given: FilePath) -> Path:
    path = as_path("path", given)
    if path.suffix.lower() not in (".csv", ".gpkg", ".geojson"):
        raise InputError(f"Cannot write {path}: the name of a table of pairs must end in .csv, .gpkg or .geojson.")
    return check_destination(path)


def linkages(
    space: Space,
    patches: Any,
    *,
    field: str | None = None,
    cutoff: float | None = None,
    n: int = 128,
    temperature: float = DEFAULT_TEMPERATURE,
    max_stretch: float = CorridorSampler.default_max_stretch,
    seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Linkages:
    """The corridor mosaic and the heat among all neighbouring patches.

    Each place is allocated to the patch from which it is cheapest to reach, and two patches are neighbours if their
    shares meet. If the way back costs more or less, as on slopes, it is a pair of its own.

    Args:
        patches: A raster of labels, as an array, a `Grid` or a file; a layer of polygons, or its file; or a mapping
            from label to polygons.
        field: The column of a layer that holds its labels, as for `AnyOf`.
        cutoff: The mosaic's greatest value, in units of cost, which bounds each pair's search. By default a quarter
            of the median pair's cost. With `math.inf` it covers the map.
        n: Routes to draw for each pair; 0 for no heat.
        temperature, max_stretch, seed: As for `sample`.
        threads: At most this many pairs at once; by default one for each core.
        progress: Called with the searches done and those in all, of which a pair has two.

    Raises:
        NoRouteError: No route joins any two patches.

    >>> from manyways import Grid
    >>> found = linkages(Grid(np.ones((1, 7))), [[1, 0, 0, 2, 2, 0, 3]])
    >>> [(start, goal, route.cost) for start, goal, route in found.links]
    [(1, 2, 3.0), (2, 3, 2.0)]
    """
    check_space(space)
    cutoff = None if cutoff is None else checks.number("cutoff", cutoff, least=0)
    n = checks.whole_number("n", n, least=0, most=MAX_ROUTES)
    temperature = checks.number("temperature", temperature, least=0)
    max_stretch = checks.number("max_stretch", max_stretch, least=1)
    seed, threads = checks.seed(seed), checks.thread_count(threads)
    checks.callback("progress", progress)
    space, given = space.whole, Patches.of(patches, field)
    placed = _placed(given, space)
    labels, members = list(placed), list(placed.values())
    pairs = neighbours(space.network, members).tolist()
    if space.network.forward is not space.network.backward:
        pairs = [ends for pair in pairs for ends in (pair, pair[::-1])]

    def in_order(work: Callable[[int], _Result], numbers: Sequence[int], before: int) -> Iterator[_Result]:
        with thread_pool(threads) as pool:
            for done, result in enumerate(pool.map(work, numbers), 1):
                yield result
                if progress is not None:
                    progress(before + done, before + len(numbers) + len(pairs) * (not before))

    def leg_of(pair: int) -> Leg:
        return Leg.among(space, *(members[end] for end in pairs[pair]))

    def cheapest(pair: int) -> Route | None:
        check_stop()
        try:
            return find_shortest(leg_of(pair))
        except NoRouteError:  # one way only
            return None

    routes = {pair: route for pair, route in enumerate(in_order(cheapest, range(len(pairs)), 0)) if route is not None}
    for back in [pair for pair in routes if pairs[pair][0] > pairs[pair][1] and pair - 1 in routes]:
        if math.isclose(routes[back].cost, routes[back - 1].cost, rel_tol=SLACK):
            del routes[back]
    if not routes:
        raise NoRouteError(f"No route joins any two of the {len(labels):,} patches: each is cut off from the others.")
    if cutoff is None:
        cutoff = _USUAL_CUTOFF * float(np.median([route.cost for route in routes.values() if route.cost] or 0))

    def mapped(pair: int) -> tuple[tuple[Array, Floats], tuple[Array, Floats]]:
        leg, route = leg_of(pair), routes[pair]
        excess = _excess(leg, route.cost, cutoff)
        if not n:
            return excess, excess
        sampler = TripSampler(
            CorridorSampler, Trip([leg], [route]), [NO_HEURISTIC], temperature, max_stretch, [seed, pair]
        )
        paths = collect(sampler, n, unique=False, threads=1, progress=None)[0]
        return excess, Routes(route, paths if len(paths) else route.path, "corridor").sparse_heat()

    mosaic, heat = np.full(space.costs.size, np.inf), np.zeros(space.costs.size)
    for (items, excess), (used, shares) in in_order(mapped, list(routes), len(pairs)):
        np.minimum.at(mosaic, items, excess)
        if n:
            heat[used] += shares

    sourced, linked = space.read_from([*space.sources, *given.sources]), {end for pair in routes for end in pairs[pair]}
    mosaic_field, heat_field = (
        Field(sourced, values.reshape(space.costs.shape), name, per_edge=True, patches=placed)
        for values, name in ((mosaic, MOSAIC), (heat, "heat"))
    )
    links = tuple(Link(labels[pairs[pair][0]], labels[pairs[pair][1]], route) for pair, route in routes.items())
    isolated = tuple(label for number, label in enumerate(labels) if number not in linked)
    return Linkages(mosaic_field, heat_field if n else None, links, isolated, cutoff, seed)


def _placed(patches: Patches, space: Space) -> dict[Any, Ids]:
    found = patches.each_in(space)
    placed = {label: members for label, members in found.items() if len(members)}
    if len(placed) < 2:
        raise InputError(
            f"Corridors need two patches or more, but of the {len(found):,} given, {len(placed)} "
            f"{'has' if placed else 'have'} an open {space.place_kind} on the map. Each patch needs a label of its "
            "own: for a mask, scipy.ndimage.label(mask)[0] numbers its pieces."
        )
    if lost := [repr(label) for label in found if label not in placed]:
        warnings.warn(
            f"Left out, as they have no open {space.place_kind} on the map: patches {first_few(lost)}.", stacklevel=3
        )
    return placed


def _excess(leg: Leg, optimum: float, cutoff: float) -> tuple[Array, Floats]:
    """The items within the cutoff, perhaps several times each, and how much more a route costs by way of them."""
    network, limit = leg.space.network, optimum + cutoff
    with trees_between(leg, network.forward, network.backward, limit) as (from_start, to_goal):
        if network.lists_arcs:
            costs = network.least_by_item(from_start.cost, to_goal.cost)
            items = np.arange(len(costs), dtype=np.uint32)
        else:
            vertices = to_goal.reached[: to_goal.counts[REACHED]]
            items, costs = network.items_of(vertices), from_start.cost[vertices] + to_goal.cost[vertices]
        within = (costs <= limit * (1 + TIE)) & (costs < np.inf)
        items, costs = items[within], costs[within]
    return items, np.where(costs > optimum * (1 + TIE), costs - optimum, 0.0)
