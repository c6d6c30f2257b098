"""From the points that users give to spots on a street map."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from manyways.core.errors import InputError
from manyways.spaces.places import XY, LatLon, Place, Snap, Spot
from manyways.spaces.snapping import not_on_earth

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph
    from manyways.spaces.space import Space

MAX_SNAP = 500.0  # metres
_BY_COORDINATES = LatLon, XY


def snap_to_streets(
    graph: "Graph",
    places: Sequence[Place],
    roles: Sequence[str],
    may_move: bool,
    check_is_near: Callable[[LatLon | XY, str], object],
    in_own_terms: Callable[[LatLon | XY], LatLon | XY],
) -> tuple[list[Snap], bool]:
    """As `Space.locate`. `check_is_near` explains a point that is far outside the map."""
    rows = [row for row, place in enumerate(places) if isinstance(place, _BY_COORDINATES)]
    snaps = (
        []
        if len(rows) == len(places)
        else [Snap(_checked(graph, *own), 0.0) for own in zip(places, roles, strict=True)]
    )
    if not rows:
        return snaps, False
    given, own_roles = [places[row] for row in rows], [roles[row] for row in rows]
    points: list[Any] = given
    if not graph.geographic:
        points = [in_own_terms(cast(XY, point)) for point in given]
        for point, role in zip(points, own_roles, strict=True):
            if isinstance(point, LatLon):
                raise not_on_earth(point, role)
    xy = [
        part for point in points for part in ((point.x, point.y) if isinstance(point, XY) else (point.lon, point.lat))
    ]
    index = graph.street_index
    found = index.nearest(np.array(xy).reshape(-1, 2), own_roles if may_move else [""] * len(rows))
    edges, fractions, distances, are_moved = found.T.tolist()
    if max(distances) > (far := min(graph.max_snap, MAX_SNAP * index.metre)):
        for at in np.flatnonzero(np.greater(distances, far)).tolist():
            check_is_near(points[at], own_roles[at])
    located = map(partial(_place, graph), map(int, edges), fractions, given, own_roles)
    snapped = list(map(Snap, located, distances))
    for row, snap in zip(rows if snaps else (), snapped, strict=False):
        snaps[row] = snap
    return snaps or snapped, any(are_moved)


def street_name(graph: "Space", edge: int) -> str | None:
    name = graph.attrs["name"][edge] if "name" in graph.attrs else None
    return str(name) if isinstance(name, str) and name else None


def spot_text(graph: "Space", spot: Spot) -> str:
    name, where = street_name(graph, spot.edge), f"{spot.fraction:.0%} along edge {spot.edge}"
    return f"{name} ({where})" if name else where


def _checked(graph: "Graph", spot: Place, role: str) -> Place:
    if not isinstance(spot, Spot):
        return spot
    edge, fraction, count = spot.edge, spot.fraction, len(graph.costs)
    if not (isinstance(edge, Integral) and isinstance(fraction, Real) and 0 <= edge < count and 0 <= fraction <= 1):
        raise InputError(f"The {role} {spot} needs an edge id from 0 to {count - 1}, and a fraction from 0 to 1.")
    first, is_flipped = graph.street_index.alike(int(edge))[0]
    return _place(graph, first, 1 - float(fraction) if is_flipped else float(fraction), spot, role)


def _place(graph: "Graph", edge: int, fraction: float, given: Place, role: str) -> Place:
    if fraction in (0, 1):
        node: Place = graph.place_at(graph.edge_ends[int(fraction)].item(edge))
        return node
    if role != "point" and graph.costs.item(edge) == np.inf:  # a mere point has a place even there
        edges = [other for other, _ in graph.street_index.alike(edge)]
        if graph.costs[edges].min() == np.inf:
            street = f"{name!r}, which" if (name := street_name(graph, edge)) else "a street that"
            raise InputError(
                f"The {role} {given} is on {street} is closed (edge{'s' * (len(edges) > 1)} "
                f"{', '.join(map(str, edges))}). Leave it open, or give a point on another."
            )
    return Spot(edge, fraction)
