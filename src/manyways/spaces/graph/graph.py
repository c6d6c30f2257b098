"""`Graph`: nodes joined by edges."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NoReturn, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Flags, Ids
from manyways.core.checks import as_attrs, as_floats
from manyways.core.errors import InputError, needing_extras
from manyways.geo.coordinates import Coordinates, is_on_earth
from manyways.geo.projection import WGS84, as_crs, is_geographic
from manyways.geo.shapes import Lines
from manyways.spaces.graph.connectivity import LARGEST_ISLAND
from manyways.spaces.graph.labels import Labels, as_labels
from manyways.spaces.graph.located import edge_ids
from manyways.spaces.graph.priced import PricedGraph
from manyways.spaces.graph.rules.local_topology import topology_of
from manyways.spaces.graph.rules.turn_table import TurnCosts, checked_table
from manyways.spaces.graph.topology import checked_turns
from manyways.spaces.graph.walk import GraphWalk
from manyways.spaces.places import Place
from manyways.spaces.space import extent_of

MAX_NODES = 1 << 28
MAX_EDGES = 1 << 29
_PLAIN_LABELS = {int, str, np.int64, np.int32, np.uint32, np.str_}
FARTHEST = 1e150  # squares must not overflow


class Graph(PricedGraph):
    """One entry for each edge, whose id is its position in the input.

    Parallel edges, self-loops and zero costs are legal, and `inf` is closed.

    Args:
        tails, heads: The labels of each edge's ends: any hashables.
        directed: If false, each edge runs both ways under one id.
        nodes: The order of the nodes, which may add isolated ones. Without it whole numbers are sorted,
            and other labels keep their first appearance.
        coords: A mapping from label to `(x, y)`, or an array in the order of the nodes.
        geographic: The coordinates are `(longitude, latitude)` in degrees.
        attrs: Named arrays with one value for each edge, for scores to read as `route[name]`.
        crs: The reference system of the coordinates, such as "EPSG:32633". With it `LatLon` works on a projected map.
        shapes: For each edge, the `(x, y)` points between its tail and its head, or `None` if it is straight.
        zones: Nodes that a route may start or end in, but never cross.
        banned_turns: Sequences of two or more edge ids that no route may take in a row.
        turn_costs: As for `with_turn_costs`.
        turn_times: In the same form, the seconds that turns add to the attribute `time`, whatever the costs.
        turn_lengths: Likewise, what turns add to the cost after `with_costs("length")`, though not to `route.length`.
        local_edges: Edge ids, or a mask, that a route may take at its beginning and its end, but never in between.
        streets: The edges are real streets, so a point snaps to the nearest spot along one, and not to a node.

    >>> Graph(["a", "a"], ["b", "c"], [3, 5]).neighbors("a")
    [('b', 3.0), ('c', 5.0)]
    """

    place_kind, item_kind, place_type = "node", "edge", int
    _walk = GraphWalk
    _zone_nodes: Mapping[str, list[str]] | None = None

    def __init__(
        self,
        tails: Iterable[Hashable],
        heads: Iterable[Hashable],
        costs: ArrayLike,
        *,
        directed: bool = True,
        nodes: Iterable[Hashable] | None = None,
        coords: Mapping[Any, ArrayLike] | ArrayLike | None = None,
        geographic: bool = False,
        attrs: Mapping[str, ArrayLike] | None = None,
        crs: Any = None,
        shapes: Iterable[ArrayLike | None] | Lines | None = None,
        zones: Iterable[Hashable] = (),
        banned_turns: Iterable[Iterable[int]] = (),
        turn_costs: TurnCosts = (),
        turn_times: TurnCosts = (),
        turn_lengths: TurnCosts = (),
        local_edges: Iterable[int] = (),
        streets: bool = False,
    ) -> None:
        for name, given in (
            ("crs", crs),
            ("geographic", geographic or None),
            ("shapes", shapes),
            ("streets", streets or None),
        ):
            if coords is None and given is not None:
                raise InputError(f"{name}= needs the nodes' coordinates. Give coords=, or leave it out.")
        tail_labels, head_labels = as_labels("tails", tails), as_labels("heads", heads)
        if len(tail_labels) != len(head_labels):
            raise InputError(f"There are {len(tail_labels):,} tails but {len(head_labels):,} heads.")
        labels = Labels.found_in(tail_labels, head_labels) if nodes is None else Labels.listed(nodes)
        check_graph_size(len(labels), len(tail_labels))
        self._labels = labels
        ends = labels.positions("tails", tail_labels), labels.positions("heads", head_labels)
        zone_positions = np.unique(labels.positions("zones", as_labels("zones", zones)))
        turns = checked_turns(banned_turns, *ends, bool(directed))
        local = np.unique(edge_ids(local_edges, len(tail_labels), "local_edges")).astype(np.uint32)
        self._topology = topology_of(len(labels), *ends, bool(directed), zone_positions, turns, local)
        self._is_streets = bool(streets) and len(tail_labels) > 0
        self._closed_nodes: frozenset[int] = frozenset()
        self._closed_edges = np.empty(0, np.int64)
        self._costs = self._checked_costs(costs)
        self._attrs = as_attrs(attrs, self._costs.shape, "edge")
        self._coordinates = None
        self._bends = None if shapes is None else Lines.checked(shapes, len(self._costs))
        if coords is not None:
            self._crs = as_crs(crs) if crs is not None else WGS84 if geographic else None
            if geographic and not is_geographic(str(self._crs)):
                raise InputError(
                    f"geographic=True says that coords are degrees, but crs={crs!r} is projected. Give one."
                )
            geographic = self._crs is not None and is_geographic(self._crs)
            ordered = nodes is not None or np.array_equal(labels.values, np.arange(len(labels)))
            self._coordinates = _checked_coordinates(coords, labels, geographic, ordered=ordered)
        vars(self).update(self._turn_fields(turn_costs))
        self._turn_times, self._turn_lengths = (
            self._table if given is turn_costs else checked_table(given, self._topology, labels)[0]
            for given in (turn_times, turn_lengths)
        )

    @classmethod
    def from_networkx(cls, G: Any, *, cost: str | None = "weight", **options: Any) -> Self:
        """Any of NetworkX's four kinds of graph. Edge ids follow the order of `G.edges`.

        `cost` names an edge attribute; `None` gives each edge cost 1. Edge attributes become `attrs`, and the
        node attributes `x` and `y`, or `pos`, become coordinates. Other options go to `Graph`.
        """
        from manyways.readers.from_networkx import networkx_arguments

        return cls(**networkx_arguments(G, cost, options))

    @classmethod
    def from_scipy(cls, matrix: Any, **options: Any) -> Self:
        """A square sparse matrix. Each stored entry, even a zero, is an edge from its row to its column.

        With `directed=False`, two entries that mirror each other are one edge.
        """
        from manyways.readers.adapters import scipy_arguments

        return cls(**scipy_arguments(matrix, options.pop("nodes", None), options.get("directed", True)) | options)

    @classmethod
    def from_frame(
        cls, frame: Any, *, tail: str | None = None, head: str | None = None, cost: str | None = None, **options: Any
    ) -> Self:
        """A table with a row for each edge: pandas, Polars, PyArrow, or a mapping of columns.

        The ends, the cost and one-way columns are recognised by their usual names, as in a file. `cost` may be
        "steps", and `directed` the name of a column. Columns become `attrs`, and other options go to `Graph`.
        """
        from manyways.readers.adapters import frame_arguments

        arguments, unit = frame_arguments(frame, tail, head, cost, options)
        return cls(**arguments).described(unit=unit)

    @classmethod
    def from_successors(
        cls,
        start: Hashable,
        successors: Callable[[Any], Iterable[Any] | Mapping[Any, float]],
        *,
        limit: int,
        coords: Callable[[Any], ArrayLike] | Mapping[Any, ArrayLike] | None = None,
    ) -> Self:
        """Every state that can be reached from `start`; more than `limit` of them is an error.

        `successors(state)` returns the next states, at cost 1 each, or a mapping `{state: cost}`.
        `coords` gives each state's `(x, y)`, as a function or a mapping, for pictures, A*'s heuristic and turns.
        """
        from manyways.readers.adapters import explored_arguments

        return cls(**explored_arguments(start, successors, limit, coords))

    @property
    def nodes(self) -> tuple[Any, ...]:
        """The labels, in the order of every per-node result."""
        return self._labels.as_tuple

    @property
    def shape(self) -> tuple[int]:
        return (len(self._labels),)

    @property
    def directed(self) -> bool:
        return self._topology.directed

    @property
    def zones(self) -> list[Any]:
        """The nodes that are never crossed."""
        return self.places_at(self._topology.zones)

    @property
    def zone_nodes(self) -> Mapping[str, list[str]]:
        """For each zone id in the node table, the nodes that could stand for it, all as text. Internal."""
        return self._zone_nodes or {}

    def with_zone_nodes(self, zone_nodes: Mapping[str, list[str]]) -> Self:
        return self._changed(_zone_nodes=zone_nodes)

    @property
    def banned_turns(self) -> list[tuple[int, ...]]:
        return sorted(self._topology.turns)

    @property
    def local_edges(self) -> Ids:
        """The ids of the edges that serve only the beginning and the end of a trip."""
        return self._topology.local_edges

    def without(
        self,
        *,
        nodes: Iterable[Hashable] = (),
        edges: Iterable[int] = (),
        area: Any = None,
        cells: None = None,
        radius: None = None,
    ) -> Self:
        """A copy in which these nodes and edge ids, or those in a boolean array, are closed. Ids never shift.

        Args:
            area: Polygons, as a GeoJSON mapping, an object with `__geo_interface__`, or a list of these. Every edge
                whose true shape touches one is closed. They are in the `crs` that they state, as a GeoDataFrame does;
                or else in the map's own coordinates or in `(longitude, latitude)`, whichever puts them on the map.
        """
        if cells is not None:
            raise InputError("A graph has no cells. Use without(nodes=[...]) or without(edges=[...]).")
        if radius is not None:
            raise InputError(
                "A radius widens the obstacles of a grid, and a graph has none. To keep away from an area, "
                "buffer its polygons first, as with Shapely's buffer."
            )
        labels = as_labels("nodes", nodes)
        if len(labels) and all(isinstance(label, bool | np.bool_) for label in labels):
            if labels.shape != self.shape:
                raise InputError(f"A mask of nodes needs {self.shape[0]:,} values, not {len(labels):,}.")
            labels = self._labels.values[labels.astype(np.bool_)]
        closed_nodes = self._labels.positions("nodes", labels)
        check_is_not_node_pair(edges)
        closed = self.edge_ids(edges)
        if area is not None:
            with needing_extras("An area"):
                from manyways.spaces.areas import edges_in
            touched = edges_in(area, self.lines(np.arange(len(self._costs))), self._crs)
            closed = np.append(closed, np.flatnonzero(touched))
        if len(closed_nodes):
            tails, heads = self.edge_ends
            closed = np.append(closed, np.flatnonzero(np.isin(tails, closed_nodes) | np.isin(heads, closed_nodes)))
        costs = self._costs.copy()
        costs[closed] = np.inf
        return self._changed(
            _costs=costs,
            _closed_nodes=self._closed_nodes.union(closed_nodes.tolist()),
            _closed_edges=np.append(self._closed_edges, closed),
        )

    def neighbors(self, place: Place) -> list[tuple[Any, float]]:
        """`(node, cost)` for each open edge that leaves a node, in the order of the edges."""
        moves = self.network.moves_from(self.index(place)).values()
        return [(self.place_at(self.network.node_of(move.head)), move.cost) for move in moves]

    def edges_between(self, tail: Hashable, head: Hashable) -> list[int]:
        """The ids of the edges from one node to another, open or closed. An undirected edge runs both ways.

        Raises:
            InputError: There is none.

        >>> Graph(["a", "b", "a"], ["b", "a", "b"], [3, 3, 5]).edges_between("a", "b")
        [0, 2]
        """
        first, second = self._position(tail, "tail"), self._position(head, "head")
        tails, heads = self.edge_ends
        onward, back = (tails == first) & (heads == second), (tails == second) & (heads == first)
        if not (found := np.flatnonzero(onward if self.directed else onward | back)).size:
            raise InputError(
                f"No edge leads from {tail!r} to {head!r}.{' One leads the other way.' * bool(back.any())}"
            )
        return found.tolist()

    def open_places(self) -> Flags:
        return ~np.isin(np.arange(self.shape[0]), list(self._closed_nodes))

    def open_position(self, place: Any) -> int:
        """A quick `index` of an open node whose label is a number or text, else -1. Internal."""
        index = self._labels.find(place) if type(place) in _PLAIN_LABELS else -1
        return -1 if index in self._closed_nodes else index

    def place_at(self, index: int) -> Any:
        return self._labels.at(index)

    def places_at(self, indices: Ids) -> list[Any]:
        return cast(list[Any], self._labels.values.take(indices).tolist())

    @property
    def labels(self) -> Array:
        """`nodes`, without a Python object for each whole number."""
        return self._labels.values

    @property
    def field_shapes(self) -> dict[bool, tuple[int, ...]]:
        return {False: self.shape, True: self._costs.shape}

    def items_at(self, items: Array) -> Array:
        return items

    def item_ends(self) -> tuple[Any, ...]:
        return self.edge_ends

    def smoother(self, max_offset: float | None) -> NoReturn:
        raise InputError("Only a route on a grid can be smoothed. On a graph it must keep to its edges.")

    def route_key(self, steps: Ids, items: Ids, indices: Ids) -> Hashable:
        return items.tobytes(), tuple(self.places_at(indices))

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "graph",
            "nodes": self.shape[0],
            "edges": len(self._costs),
            "directed": self.directed,
            "zones": len(self._topology.zones),
            "banned_turns": len(self._topology.turns),
            "first_nodes": self.labels[:5].tolist(),
            "coordinates": "none" if self.coords is None else "degrees" if self.geographic else "planar",
            **extent_of(self.coords),
        }

    def layout(self) -> list[Any]:
        return [self.shape, *self.edge_ends]

    def why_no_route(self, start: int, goal: int) -> str:
        if self._topology.parts[start] != self._topology.parts[goal]:
            return "They lie in parts of the graph that no edge joins." + _on_an_island(
                self._topology.parts, start, goal
            )
        if not self.network.label_components().joins(start, goal):
            return "Closed edges separate them."
        if self.network.label_components().leads(start, goal):
            rules = {
                "crosses a zone, where routes may only start or end": self.zones,
                "takes a banned turn": self._topology.turns,
                "cuts through streets that are for local traffic only": len(self.local_edges),
            }
            broken = " or ".join(rule for rule, cases in rules.items() if cases)
            return f"Every way between them {broken or 'has a price of inf'}."
        return "They are joined, but one-way edges run the wrong way." + _on_an_island(self.components, start, goal)

    def __contains__(self, label: object) -> bool:
        return self._labels.find(label) >= 0

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<Graph: {len(self._labels):,} nodes, {len(self._costs):,} {kind} edges>"

    def _rules(self) -> list[Any]:
        prices, rules = (
            self.prices,
            [*self.edge_ends, self.directed, self._topology.zones, self.banned_turns, self.coords],
        )
        table = [] if self._table is None else [*self._table, prices.table]
        rules += [self.local_edges] if len(self.local_edges) else []
        return [*rules, *table, *prices.facts(), *(self.geometry() if prices.turns else ())]

    def _placing(self) -> list[Any]:
        return [self._crs, self.labels]

    def _position(self, place: Place, role: str) -> int:
        index = self._labels.find(place)
        if index < 0:
            raise self._labels.unknown(place, role)
        return index

    def _index(self, place: Place, role: str) -> int:
        index = self._position(place, role)
        if index in self._closed_nodes:
            raise InputError(f"The {role} {place!r} is blocked: it was closed by without().")
        return index


def check_is_not_node_pair(edges: object) -> None:
    """Elsewhere, as in NetworkX, a tuple of two names an edge by its ends."""
    if isinstance(edges, tuple) and len(edges) == 2:
        raise InputError(
            f"{edges!r} could be two nodes or two edge ids. For the edges from one node to the other, give "
            f"graph.edges_between{edges!r}. For two ids, give a list."
        )


def _checked_coordinates(coords: Any, labels: Labels, geographic: bool, *, ordered: bool) -> Coordinates:
    """`ordered` says whether the user knows the order of the nodes, and so may give an array."""
    if isinstance(coords, Mapping):
        try:
            coords = [coords[label] for label in labels.values.tolist()]
        except KeyError as missing:
            raise InputError(f"coords has no position for node {missing.args[0]!r}.") from None
    elif not ordered:
        raise InputError(
            "An array of coords needs nodes= to say which row is which node, unless the labels are "
            "0 to n - 1. Or give coords as a mapping from label to (x, y)."
        )
    xy = as_floats("coords", coords)
    if xy.shape != (len(labels), 2):
        raise InputError(f"coords needs one (x, y) for each of {len(labels):,} nodes, not shape {xy.shape}.")
    usable = is_on_earth(*xy.T) if geographic else np.all(np.abs(xy) <= FARTHEST, axis=1)
    if not usable.all():
        first = int(np.argmin(usable))
        wanted = "(longitude, latitude) in degrees, in that order" if geographic else "a finite (x, y)"
        raise InputError(f"Node {labels.at(first)!r} is at {tuple(xy[first].tolist())}, which is not {wanted}.")
    return Coordinates(xy, geographic)


def _on_an_island(labels: Array, start: int, goal: int) -> str:
    """Which end is to blame, if one lies in a tiny part of a large graph."""
    size, role = min(
        (int(np.count_nonzero(labels == labels[end])), role) for end, role in ((start, "start"), (goal, "goal"))
    )
    if size > LARGEST_ISLAND or len(labels) <= 2 * LARGEST_ISLAND:
        return ""
    return (
        f" The {role} is in a piece of {size} node{'s' * (size > 1)}, as at the rim of an extract: try a place nearby."
    )


def check_graph_size(nodes: int, edges: int) -> None:
    """Refuse a size that no graph can have, before anything is allocated for it."""
    if nodes > MAX_NODES or edges > MAX_EDGES:
        raise InputError(
            f"A graph of {nodes:,} nodes and {edges:,} edges is over the limit of "
            f"{MAX_NODES:,} nodes and {MAX_EDGES:,} edges."
        )
