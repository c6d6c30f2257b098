"""The lengths, durations, climbs and snap distances of routes: which are known, and how a person reads them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.paths import Paths
from manyways.results.route import Route
from manyways.results.routes import Routes
from manyways.spaces.graph.streets.spots import spot_text
from manyways.spaces.places import Spot
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk
from manyways.writers.blocks import BLOCK_SIZE, route_spans
from manyways.writers.text import printable

TRAVEL = ("length", "duration")
MEASURES = (*TRAVEL, "climb", "steepest")
SNAPS = ("start_snap", "waypoint_snap", "goal_snap")


def measures_in(walk: Walk) -> dict[str, Floats]:
    """For each route, those that its space knows. A length that is merely a sum of costs is left out."""
    measures = {"length": walk.lengths if walk.space.has_lengths else None, "duration": walk.durations}
    if (slopes := walk.step_slopes) is not None:
        measures["climb"] = walk.total(walk.step_routes, slopes.clip(min=0) * walk.step_lengths)
        measures["steepest"] = walk.greatest(walk.step_routes, np.abs(slopes))
    elif (profile := walk.space.height_profile) is not None:
        measures["climb"] = walk.total(walk.item_routes, profile.climb.take(walk.items) * walk.shares)
    return {name: values for name, values in measures.items() if values is not None}


def measures_known(spaces: Iterable[Space]) -> list[str]:
    """In any of them."""
    wholes = {id(space.whole): space.whole for space in spaces}.values()
    known = {name for space in wholes for name in measures_in(space.walk(Paths.of([], []), 0))}
    return [name for name in MEASURES if name in known]


def measures_of(route: Route) -> dict[str, float]:
    return {name: values.item() for name, values in measures_in(route.walk()).items()}


def snaps_of(routes: Routes) -> Floats | None:
    """Each route's `snap_distances`, as a row, if points were given. What only other routes have is NaN."""
    if routes.trips is not None and not routes.given:
        by_trip = routes.trips.snap_distances
        return None if by_trip is None else by_trip[routes.paths.extras["trip"]]
    if routes.given:
        rows = [route.given_snap_distances or () for route in routes]
        padded = np.full((len(rows), max(map(len, rows), default=0)), np.nan)
        for into, row in zip(padded, rows, strict=True):
            if row:
                into[: len(row) - 1], into[-1] = row[:-1], row[-1]
        return padded if padded.size else None
    given = routes.shortest.given_snap_distances
    return None if given is None else np.broadcast_to(given, (len(routes), len(given)))


def snap_columns(distances: Floats | None, count: int) -> Floats:
    """A row of `SNAPS` for each of so many routes. The farthest waypoint stands for all."""
    if distances is None:
        return np.broadcast_to(np.nan, (count, len(SNAPS)))
    farthest = np.fmax.reduce(distances[:, 1:-1], axis=1, initial=np.nan)
    return np.column_stack([distances[:, 0], farthest, distances[:, -1]])


def readable_figures(result: Route | Routes) -> dict[str, str | None]:
    """Its measures and snap distances as text, or `None`. Of `Routes`, the means and the farthest snaps."""
    figures: dict[str, Any]
    if isinstance(result, Route):
        prefix, figures, snaps = "", measures_of(result), result.given_snap_distances
    else:
        parts = [measures_in(result[span].walk()) for span in route_spans(result.paths, BLOCK_SIZE)]
        means = {name: sum(part[name].sum() for part in parts) / len(result) for name in parts[0] if len(result)}
        rows = snaps_of(result)
        prefix, figures, snaps = "mean ", means, None if rows is None or not len(rows) else np.fmax.reduce(rows)
    texts = {prefix + name: measure_text(name, figures.get(name), result.space) for name in (*TRAVEL, *figures)}
    moved = None if snaps is None else ", ".join(_snap_text(distance, result.space) for distance in snaps)
    return texts | {"snap distances": moved}


def measure_text(name: str, value: float | None, space: Space) -> str | None:
    """For one of `MEASURES` or `SNAPS`."""
    if value is None:
        return None
    if name == "duration":
        return _duration_text(value)
    if name == "steepest":
        return f"{value:.1%}"
    if name == "climb" and space.has_metres:
        return f"{value:,.0f} m"
    if name in SNAPS:
        return _snap_text(value, space)
    return _metres_text(value) if space.has_metres else _number_text(value)


def place_text(place: Any, space: Space) -> str:
    return printable(spot_text(space, place) if isinstance(place, Spot) else place)


def place_name(place: Any, space: Space) -> str:
    """For a table, in which a label stays just as it is."""
    return place_text(place, space) if isinstance(place, Spot) else str(place)


def _number_text(number: float) -> str:
    return f"{number:,.0f}" if 1e4 <= number < 1e15 else f"{number:,.5g}"


def _snap_text(distance: float, space: Space) -> str:
    return f"{distance:.3g}" if space.crs is None and distance < 100 else f"{distance:,.1f}" + " m" * bool(space.crs)


def _metres_text(metres: float) -> str:
    if metres < 999.5:
        return f"{metres:.{int(metres < 9.95)}f} m"
    return f"{metres / 1000:,.{1 + (metres < 99_995)}f} km"


def _duration_text(seconds: float) -> str:
    if not 59.5 <= seconds < 1e15:
        return f"{seconds:.2g} s"
    if seconds < 3599.5:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{:,} h {} min".format(*divmod(round(seconds / 60), 60))
