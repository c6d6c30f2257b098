"""Ways to name a place: by where it is, as one of several, and as people type it."""

import math
import re
import reprlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from manyways.core.arrays import Array, Ids
from manyways.core.errors import InputError
from manyways.geo.coordinates import is_on_earth

if TYPE_CHECKING:
    from manyways.spaces.patches import Area

Place: TypeAlias = Hashable | list[int] | Array
"""A node label, a `(row, col)` cell, a `LatLon`, an `XY` or a `Spot`."""


def _make_finite_floats(point: "LatLon | XY") -> None:
    for field in fields(point):
        given = getattr(point, field.name)
        try:
            value = float(given)
        except (TypeError, ValueError):
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"{type(point).__name__} needs a finite number for {field.name}, not {given!r}.")
        object.__setattr__(point, field.name, value)


@dataclass(frozen=True)
class LatLon:
    """A point on the Earth, in degrees, latitude first."""

    lat: float
    lon: float

    def __post_init__(self) -> None:
        if type(self.lat) is type(self.lon) is float and is_on_earth(self.lon, self.lat):
            return  # a table of trips makes these by the million
        _make_finite_floats(self)
        if not is_on_earth(self.lon, self.lat):
            swapped = is_on_earth(lon=self.lat, lat=self.lon)
            advice = "Latitude and longitude look swapped" if swapped else "For map coordinates, use XY(x, y)"
            raise InputError(f"{self} is not on the Earth: latitude runs from -90 to 90. {advice}.")


@dataclass(frozen=True)
class XY:
    """A point in the space's own coordinates."""

    x: float
    y: float

    def __post_init__(self) -> None:
        if not (type(self.x) is type(self.y) is float and math.isfinite(self.x + self.y)):
            _make_finite_floats(self)


@dataclass(frozen=True, repr=False)
class Projected(XY):
    """A `LatLon` in a projected map's coordinates. Messages show what the user gave."""

    given: LatLon

    def __post_init__(self) -> None:
        pass

    def __repr__(self) -> str:
        return f"{self.given}, which projects to ({self.x:.8g}, {self.y:.8g}),"


@dataclass(frozen=True, slots=True)
class Spot:
    """On a street map, the place a `fraction` of the way along an edge, from its tail. Points snap to these."""

    edge: int
    fraction: float

    def __repr__(self) -> str:
        return f"Spot({self.edge}, {self.fraction!r})"


POINTS = LatLon, XY, Spot
UNNAMED = "an area"
ROUND_TRIP = "start and goal"  # a place's role, like "start", "goal" and "waypoint"


class Several:
    def __init__(self, places: Iterable[Place], *more: Place) -> None:
        if more or isinstance(places, str | bytes) or not isinstance(places, Iterable):
            name = type(self).__name__
            raise InputError(f"{name} takes a list of places, such as {name}({[places, *more]!r}).")
        self.places = places.copy() if isinstance(places, np.ndarray) else tuple(places)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({reprlib.repr(self.places)})"


class AnyOf(Several):
    """As a start or a goal: several places, or an area, which a route may leave or reach anywhere.

    Args:
        places: A list of places; a boolean mask; polygons, as for `without(area=)`, or a file of them; or with a
            `label`, a raster of patches: an array shaped like the map, a `Grid`, or a file.
        label: The value of one patch in the raster, or in a layer's `field`.
        field: The column of a layer that holds its labels. By default `id`, or else its features count from 1.
    """

    area: "Area | None" = None
    name: str | None  # of an area
    sources: tuple[Path, ...]  # the files that it was read from

    def __init__(self, places: Any, *more: Place, label: Hashable = None, field: str | None = None) -> None:
        from manyways.spaces.patches import area_in

        self.area = None if more else area_in(places, label, field)
        self.name = None if self.area is None else self.area.name
        self.sources = () if self.area is None else self.area.patches.sources
        super().__init__(places if self.area is None else (), *more)

    def __repr__(self) -> str:
        return super().__repr__() if self.name is None else f"AnyOf({self.name})"


class Placed(AnyOf):
    """An `AnyOf` whose open nodes or cells in one map have been found, as sorted positions.

    It lets go of any raster or polygons, as results keep it and batches send it to their workers.
    """

    def __init__(self, given: AnyOf, indices: Ids) -> None:
        self.places, self.name, self.sources, self.indices = given.places, given.name, given.sources, indices


class Each(Several):
    """As the start or goal of `sample`: route i uses place i, going round again if `n` is larger.

    It takes a list of places, or a boolean mask. Every one must be open.
    """


def area_files(ends: Iterable[object]) -> list[Path]:
    return [path for end in ends if isinstance(end, AnyOf) for path in end.sources]


def advice_on_several(name: str) -> str:
    """For a list of places that was given in place of one."""
    return f"For a route for each, give mw.Each({name}) to sample. For the nearest of several, give mw.AnyOf({name})."


class Snap(NamedTuple):
    """The node, spot or cell that a place stands for, and how far away it is (in metres on the Earth)."""

    place: Any
    distance: float


_WHOLE = r"([-+]?\d{1,18})(?:\.0+)?"
_BETWEEN = r"(?:\s*,\s*|\s+)"
_NODE = re.compile(_WHOLE)
_CELL = re.compile(rf"[(\[]?\s*{_WHOLE}{_BETWEEN}{_WHOLE}\s*[)\]]?")
_POINT = re.compile(rf"(latlon|xy)\s*[:(][\s(\[]*(?:lat=|x=)?([^\s,]+){_BETWEEN}(?:lon=|y=)?([^\s,)\]]+)[\s)\]]*")


def place_in(text: str) -> Place | None:
    """The number, cell or point that text spells, if any. A point's figures are checked as by `LatLon` and `XY`.

    >>> [place_in(text) for text in ("17", "4,2", "xy:1200,340", "home")]
    [17, (4, 2), XY(x=1200.0, y=340.0), None]
    """
    text = text.strip().lower()
    if node := _NODE.fullmatch(text):
        return int(node[1])
    if cell := _CELL.fullmatch(text):
        return int(cell[1]), int(cell[2])
    if point := _POINT.fullmatch(text):
        kind: type = LatLon if point[1] == "latlon" else XY
        place: Place = kind(point[2], point[3])
        return place
    return None
