"""What grids and graphs have in common."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, digest, frozen
from manyways.core.checks import as_attrs, as_floats, number
from manyways.core.errors import InputError
from manyways.core.paths import Paths
from manyways.geo.projection import WGS84, transformed
from manyways.process.lazy import cached_property
from manyways.spaces.network import LeastCosts, Network
from manyways.spaces.places import POINTS, AnyOf, Place, Placed, Several, Spot
from manyways.spaces.prices import Prices, Pricing
from manyways.spaces.ruler import Ruler
from manyways.spaces.snapping import Snapper
from manyways.spaces.walk import Walk

if TYPE_CHECKING:
    from manyways.spaces.graph.streets.heights import HeightProfile

_SPECIAL_PLACES = *POINTS, Several


Formula: TypeAlias = Callable[[Any], float]
"""A ready score that is made of sums and turns."""


class Space(Snapper):
    """A `Grid` or a `Graph`. It never changes, pickles, and can be shared by threads."""

    item_kind: ClassVar[str]  # what messages and files call that which has a cost
    place_type: ClassVar[type]  # of a place that is typed as figures
    _walk: ClassVar[type[Walk]]

    height_profile: "HeightProfile | None" = None  # internal
    _unit: str | None = None
    _attr_units: Mapping[str, str] = {}  # so that a saved map knows the unit of another `cost=`
    _left_out: tuple[tuple[str, int], ...] = ()
    _sources: tuple[Path, ...] = ()
    _extras: Prices | None = None  # what a formula charges beyond `costs`
    _costs: Floats
    _attrs: dict[str, Array]

    @property
    def costs(self) -> Floats:
        """The cost of each edge or cell; `inf` where it is closed."""
        return self._costs

    @property
    def attrs(self) -> Mapping[str, Array]:
        """Named arrays, shaped like `costs`."""
        return MappingProxyType(self._attrs)

    @property
    def crs(self) -> str | None:
        """The reference system of the coordinates, if it is known."""
        return self._crs

    @property
    def unit(self) -> str | None:
        """What a route's cost is measured in, if it is known."""
        return self._unit

    @property
    def left_out(self) -> dict[str, int]:
        """What the file held that is not in this space, and how many of each."""
        return dict(self._left_out)

    def described(self, *, unit: str | None = None, left_out: Mapping[str, int] | None = None) -> Self:
        """A copy that knows its `unit`, and what was `left_out` of it."""
        counts = self._left_out if left_out is None else tuple((what, int(n)) for what, n in left_out.items() if n)
        return self._changed(_unit=unit or self._unit, _left_out=counts)

    def with_attr_units(self, unit_of: Callable[[str], str | None]) -> Self:
        """Internal."""
        return self._changed(_attr_units={name: unit for name in self._attrs if (unit := unit_of(name))})

    @property
    def sources(self) -> tuple[Path, ...]:
        """The files that it was read from. No result is saved over them."""
        return self._sources

    def read_from(self, sources: Iterable[Path]) -> Self:
        return self._changed(_sources=tuple(sources))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole map as .mwmap, which `mw.read` opens at once; or its picture, as .png, .svg or .pdf.

        A prepared graph keeps its hierarchy. An older file is replaced in one step, so processes that have it open go
        on undisturbed.

        Raises:
            InputError: The file cannot be written, or a label or attribute holds objects that only pickle could store.
        """
        from manyways.storage.maps import save_space

        save_space(self.whole, path)

    def to_lonlat(self, xy: ArrayLike) -> Floats:
        """Rows of the space's own coordinates, as WGS 84 `(longitude, latitude)`."""
        if self._crs is None:
            raise InputError("This map is not placed on the Earth. Make or read it with crs=, such as 'EPSG:32633'.")
        points = as_floats("xy", xy)
        if points.shape[-1:] != (2,):
            raise InputError(f"to_lonlat takes rows of (x, y), not an array of shape {points.shape}.")
        return transformed(points.reshape(-1, 2), self._crs, WGS84).reshape(points.shape)

    def with_attrs(self, **arrays: ArrayLike) -> Self:
        """A copy with these attributes too, or in place of those with the same names. Each is shaped like `costs`."""
        attrs = self._attrs | as_attrs(arrays, self._costs.shape, self.item_kind)
        units = {name: unit for name, unit in self._attr_units.items() if name not in arrays}
        return self._changed_but_for_costs(_attrs=attrs, _attr_units=units)

    def attr(self, name: str) -> Array:
        """`attrs[name]`, or an `InputError` that lists the names."""
        if name not in self._attrs:
            known = ", ".join(map(repr, self._attrs)) or "none"
            advice = " A street map gets it from a raster of heights: `elevation=`, or `--elevation`."
            raise InputError(
                f"There is no attribute {name!r}. This space has: {known}."
                + advice * (name in ("elevation", "climb", "gradient"))
            )
        return self._attrs[name]

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """The shape of an array with one value for each cell or node."""

    @cached_property
    def network(self) -> Network:
        """The vertices and arcs that searches run over. Internal: it may change in any release."""
        return self._make_network()

    @cached_property
    def ruler(self) -> Ruler:
        """Internal."""
        return self._make_ruler()

    def index(self, place: Place, role: str = "place") -> int:
        """A place's position in `graph.nodes` or in the flattened grid. It must be open.

        `role` is what an error calls it. For a spot along an edge, it is the nearer end.
        """
        if not isinstance(place, _SPECIAL_PLACES):
            return self._index(place, role)
        if isinstance(place, Several):
            advice = (
                "AnyOf is for a whole start or goal, and cannot be among the places of an AnyOf or an Each"
                if isinstance(place, AnyOf)
                else "Only sample takes Each"
            )
            raise InputError(f"The {role} must be one place here. {advice}.")
        return self._index_of(self.locate([place], [role])[0][0].place, role)

    def _index_of(self, snapped: Place, role: str) -> int:
        return self._index(snapped, role)

    def indices(self, places: Place | AnyOf, role: str = "place") -> Ids:
        """The distinct positions of a place, or of those in an `AnyOf`, in order."""
        if not isinstance(places, AnyOf):
            return np.array([self.index(places, role)], np.uint32)
        if isinstance(places, Placed):
            return places.indices
        return np.unique(self.listed(places, role)) if places.area is None else places.area.indices_in(self, role)

    def listed(self, places: Several, role: str) -> Ids:
        """The position of each."""
        listed = places.places
        if isinstance(listed, np.ndarray) and listed.dtype == np.bool_:
            if listed.shape != self.shape:
                raise InputError(f"The mask of the {role}s has shape {listed.shape}, but needs {self.shape}.")
            listed = self.places_at(np.flatnonzero(listed).astype(np.uint32))
        if not len(listed):
            raise InputError(f"{type(places).__name__} needs at least one {role} that is open.")
        return self.index_each(listed, role)

    def index_each(self, places: Any, role: str) -> Ids:
        """`index`, for a list or an array of places."""
        return np.array([self.index(place, role) for place in places], np.uint32)

    @property
    @abstractmethod
    def component_count(self) -> int:
        """Into how many parts it falls, within each of which every place can reach every other."""

    def with_max_snap(self, distance: float) -> Self:
        """A copy in which a point may snap this far, in metres on the Earth."""
        return self._changed_but_for_costs(_max_snap=number("max_snap", distance, least=0))

    @property
    def whole(self) -> "Space":
        """The space without the spots that a trip has added to it."""
        return self

    @property
    def spots(self) -> list[Spot]:
        """Those that a trip has made nodes of."""
        return []

    def moves_like(self, other: "Space", paths: Paths, goal: int) -> Ids:
        """The moves of a route in a copy of the map, which has no spots that this one lacks."""
        return other.network.moves_of(paths, goal)

    def cut_at(self, places: Iterable[Place], waypoints: Iterable[Place] = ()) -> "Space":
        """The space in which any spots among these snapped places are nodes. `waypoints` are among them."""
        return self

    @abstractmethod
    def places_at(self, indices: Ids) -> Any:
        """A list of node labels, or an `(L, 2)` array of cells."""

    def places_along(self, steps: Ids, goal: int) -> Any:
        """`places_at`, for all the nodes of a route."""
        return self.places_at(self.network.nodes_along(steps, goal))

    @abstractmethod
    def xy_at(self, indices: Ids) -> Floats:
        """The coordinates of nodes or cells, as an `(L, 2)` array."""

    def line_along(self, steps: Ids, indices: Ids) -> Floats:
        """What `Route.line` gives for these steps through these places."""
        return self.xy_at(indices)

    @abstractmethod
    def neighbors(self, place: Place) -> list[tuple[Any, float]]:
        """`(place, cost)` for each step that leads away from a place."""

    @abstractmethod
    def with_costs(self, costs: ArrayLike | str | Formula) -> Self:
        """A copy with other costs: an array shaped like `costs`, the name of an attribute, or a formula.

        An array replaces only the costs of the edges or cells. All else stays, such as a table of turn costs or a
        formula's turns and climb, so `space.with_costs(space.costs)` routes as `space` does.

        A name or a formula is the whole new cost: earlier turn costs stay only as part of `cost` in a formula.
        Banned turns always stay.

        A formula is a ready score made of sums and turns, such as `cost + 30 * turns`. A route then costs what it
        would have scored, and every search obeys that. In the copy, `cost` holds the whole formula, so to give or
        score that formula again counts its turns twice.
        """

    def route(self, nodes: Iterable[Place] | None = None, *, edges: Iterable[int] | None = None) -> Any:
        """Your own `Route`, through these nodes or cells, or along these edge ids, to score, draw or compare.

        Raises:
            InputError: It has a gap, or takes a closed edge or a banned turn. The message says where.
        """
        from manyways.search.own_route import own_route

        return own_route(self, nodes, edges)

    @property
    @abstractmethod
    def prices(self) -> Prices:
        """Its own costs, with those of its turns."""

    @abstractmethod
    def priced(self, prices: Prices) -> Self:
        """A copy with these for its costs."""

    @abstractmethod
    def pricing(self, rows: Sequence[Prices]) -> Pricing: ...

    def prices_of(self, name: str | None, values: Floats) -> Prices:
        """Of an attribute's total."""
        return Prices(items=values)

    def _with_formula(self, formula: Any) -> Self:
        if not hasattr(formula, "prices_in"):
            raise InputError(
                f"with_costs takes an array, a name or a formula of ready scores, not {formula!r}. "
                "A search cannot add up a function of whole routes: give that to mw.optimize."
            )
        changed = self.priced(formula.prices_in(self))
        _ = changed.network if changed.prices.turns else None  # so that a lack of coordinates is reported here
        return changed

    def _named_costs(self, name: str) -> Array:
        try:
            return self.attr(name)
        except InputError as error:
            raise InputError(f"{error} For a formula in text, use with_costs(mw.scores.parse(text)).") from None

    def _extras_beside(self, costs: Floats) -> Prices | None:
        """What an array of costs leaves as it is. A formula read its attributes only where the map was open."""
        extras = self._extras
        if extras is not None and (extras.items is not None or extras.rises):
            opened = (costs < np.inf) & (self._costs == np.inf)
            if opened.any():
                raise InputError(
                    f"The array opens {self.name_item(int(opened.argmax()))}, which was closed when this space's "
                    "formula was worked out. Give the array to the original space, and then the formula."
                )
        return extras

    def repriced(self, costs: Floats) -> Self:
        """`with_costs`, for costs of our own making that need no checks. Internal: it may change in any release."""
        return self._changed(_costs=costs, _unit=None)

    def walk(self, paths: Paths, goals: int | Array) -> Walk:
        return self._walk(self, paths, goals)

    @property
    def is_located(self) -> bool:
        """Whether its places have coordinates."""
        return True

    @property
    def has_lengths(self) -> bool:
        """Whether a route's `length` is on the ground, and not merely a sum of costs."""
        return True

    @property
    def is_streets(self) -> bool:
        """Whether points snap to spots along its edges."""
        return False

    @property
    def has_metres(self) -> bool:
        """Whether those lengths are sure to be in metres."""
        return self._crs is not None

    @property
    def longest_step(self) -> float:
        """The most by which a step multiplies the costs of its items."""
        return 1.0

    @property
    def field_shapes(self) -> dict[bool, tuple[int, ...]]:
        """The shapes that a `Field` can have, by its `per_edge`."""
        return {False: self.shape}

    @property
    def piece_count(self) -> int:
        """Edges or cells, and then the pieces of any edges that are cut at spots."""
        return self._costs.size

    def by_piece(self, by_item: Array) -> Array:
        return by_item

    def by_item(self, by_piece: Floats) -> Floats:
        """An edge that is cut gets the mean of its pieces, by length. It may overwrite the values."""
        return by_piece

    def is_amount(self, name: str) -> bool:
        """Whether a part of an edge has only its share of this attribute."""
        return False

    def open_places(self) -> Flags:
        return np.ones(self.shape, np.bool_)

    @abstractmethod
    def items_at(self, items: Array) -> Array:
        """Edge ids as they are, and cells as `(row, col)` rows."""

    def islands_with_closures(self, indices: Ints, spot_edges: list[int]) -> Ints:
        """For each position, the number of its island of streets if an edge there is closed, and otherwise -1.

        A trip within one stays there even if it has no route, or the closure would move it to the main network.
        Positions beyond the nodes are spots on `spot_edges`, and those below 0 are no places.
        """
        return np.full(indices.shape, -1)

    def cells_of(self, items: Ids) -> Ints | None:
        return None

    def name_item(self, item: int) -> str:
        name = self.items_at(np.array([item]))[0].tolist()
        return f"{self.item_kind} {tuple(name) if isinstance(name, list) else name}"

    @abstractmethod
    def item_ends(self) -> tuple[Any, ...]:
        """Indexes into an array by place, which give each item's first place and any other."""

    @abstractmethod
    def step_directions(self, steps: Ids, heads: Array) -> tuple[Array, Array]:
        """How each step sets out and how it arrives, which differ along a bent edge. 0 if it has no length."""

    @abstractmethod
    def distances_to_nearest(self, goals: Ids, least_costs: LeastCosts) -> Floats:
        """From each vertex to the nearest of these, were nothing in the way, as the default heuristic measures."""

    @abstractmethod
    def smoother(self, max_offset: float | None) -> Callable[[Ids, Sequence[Place]], Ints]:
        """From a route's positions and waypoints to the cells of `Route.smoothed`."""

    @abstractmethod
    def route_key(self, steps: Ids, items: Ids, indices: Ids) -> Hashable:
        """What equal routes share."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its kind, size and rules, as `manyways info` prints them."""

    def fingerprint(self, *, scored: bool) -> str:
        """Of all that decides routes; if they are `scored`, of the attributes too."""
        attrs = (fact for name in sorted(self._attrs, key=str) for fact in (name, self._attrs[name]))
        return digest([self.shape, self._costs, *self._rules(), *(attrs if scored else ())])

    @abstractmethod
    def layout(self) -> list[Any]:
        """Which edges or cells there are, whatever they cost."""

    @abstractmethod
    def geometry(self) -> list[Any]:
        """What decides headings, beyond what `fingerprint` holds."""

    @abstractmethod
    def _rules(self) -> list[Any]: ...

    @abstractmethod
    def _placing(self) -> list[Any]:
        """What two maps must share, beyond their layout, to be in one file."""

    @abstractmethod
    def why_no_route(self, start: int, goal: int) -> str:
        """A sentence on what separates two positions."""

    @abstractmethod
    def _make_ruler(self) -> Ruler: ...

    @abstractmethod
    def _make_network(self) -> Network: ...

    def _changed(self, **fields: Any) -> Self:
        changed = copy.copy(self)
        changed.__setstate__(fields)
        return changed

    def _changed_but_for_costs(self, **fields: Any) -> Self:
        """A copy that routes as this does, and so can share what its searches have prepared."""
        changed = self._changed(**fields)
        if "network" in vars(self):
            vars(changed)["network"] = self.network
        return changed

    @abstractmethod
    def __contains__(self, place: object) -> bool: ...

    def _repr_html_(self) -> str:
        from manyways.plots.notebook import html_of

        return html_of(self)

    def __getstate__(self) -> dict[str, Any]:
        """Everything but what is derived, so that copies and pickles work it out again."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for value in (*state.values(), *self._attrs.values()):
            if isinstance(value, np.ndarray):
                frozen(value)


def check_space(space: object) -> None:
    if Space not in type(space).__mro__:  # a third of the time of `isinstance`, which asks the ABC
        kind = f"{type(space).__module__.partition('.')[0]}.{type(space).__name__}".removeprefix("builtins.")
        raise InputError(
            f"Expected a Grid or a Graph, not a {kind}. Make one with mw.Grid(array), "
            "mw.Graph.from_networkx(G), mw.Graph.from_scipy(matrix) or mw.read(path)."
        )


def check_same_map(spaces: Iterable[Space], what: str, *, placed: bool = False) -> None:
    """Copies may have other costs and rules. If `placed`, they must also agree on labels and on where they lie."""
    first, *others = {id(space): space for space in spaces}.values()
    for other in others:
        ours, theirs = ([*space.layout(), *(space._placing() if placed else ())] for space in (first, other))
        if len(ours) != len(theirs) or not all(
            a is b or np.array_equal(a, b) for a, b in zip(ours, theirs, strict=True)
        ):
            raise InputError(f"{what} must be on the same map, not in different spaces: {first} and {other}.")


def extent_of(xy: Floats | None) -> dict[str, list[float] | None]:
    return {
        name: [float(xy[:, axis].min()), float(xy[:, axis].max())] if xy is not None and len(xy) else None
        for axis, name in enumerate(("x_range", "y_range"))
    }
