"""`Graph`: nodes joined by edges."""

import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen
from manyways.core.checks import as_attrs, as_floats, check_costs
from manyways.core.errors import InputError, needing_extras
from manyways.geo.coordinates import Coordinates, is_on_earth
from manyways.geo.headings import end_directions
from manyways.geo.projection import WGS84, as_crs, is_geographic
from manyways.geo.shapes import Lines
from manyways.spaces.graph import connectivity
from manyways.spaces.graph.connectivity import LARGEST_ISLAND
from manyways.spaces.graph.kernels import GraphAmounts
from manyways.spaces.graph.labels import Labels, as_labels
from manyways.spaces.graph.local_topology import topology_of
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.snapping import NodeFinder
from manyways.spaces.graph.streets.heights import HeightProfile
from manyways.spaces.graph.streets.index import StreetIndex
from manyways.spaces.graph.streets.spots import MAX_SNAP, snap_to_streets
from manyways.spaces.graph.topology import Edges, checked_turns
from manyways.spaces.graph.turn_table import TurnCosts, TurnTable, checked_table
from manyways.spaces.graph.turn_topology import Headings, TurnTopology
from manyways.spaces.graph.walk import GraphWalk
from manyways.spaces.places import XY, LatLon, Place, Snap, Spot
from manyways.spaces.prices import Prices, Pricing, scaled
from manyways.spaces.space import Formula, Space, extent_of

MAX_NODES = 1 << 28
MAX_EDGES = 1 << 29
FINDING_EDGE_IDS = "For the ids of the edges from one node to another, use graph.edges_between(tail, head)."
_AMOUNTS = re.compile("(.*_)?(length|time|climb|descent)", re.IGNORECASE)
_FARTHEST = 1e150  # squares must not overflow


class Graph(Space):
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
        local_edges: Edge ids, or a mask, that a route may take at its beginning and its end, but never in between.
        streets: The edges are real streets, so a point snaps to the nearest spot along one, and not to a node.

    >>> Graph(["a", "a"], ["b", "c"], [3, 5]).neighbors("a")
    [('b', 3.0), ('c', 5.0)]
    """

    network: GraphNetwork
    place_kind, item_kind, place_type = "node", "edge", int
    _walk = GraphWalk
    _zone_nodes: Mapping[str, list[str]] | None = None
    _table: TurnTable | None = None
    _turn_times: TurnTable | None = None
    _is_streets = False
    _table_bans: frozenset[Edges] = frozenset()  # those that the table alone makes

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
        self._turn_times = (
            self._table if turn_times is turn_costs else checked_table(turn_times, self._topology, labels)[0]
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
        cls, start: Hashable, successors: Callable[[Any], Iterable[Any] | Mapping[Any, float]], *, limit: int
    ) -> Self:
        """Every state that can be reached from `start`; more than `limit` of them is an error.

        `successors(state)` returns the next states, at cost 1 each, or a mapping `{state: cost}`.
        """
        from manyways.readers.adapters import explored_arguments

        return cls(**explored_arguments(start, successors, limit))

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
    def edge_ends(self) -> tuple[Ids, Ids]:
        """For each edge, the positions in `nodes` of its tail and of its head."""
        return self._topology.tails, self._topology.heads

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

    @property
    def is_streets(self) -> bool:
        """Whether points snap to spots along its edges."""
        return self._is_streets

    @property
    def turn_times(self) -> TurnTable | None:
        return self._turn_times

    @cached_property
    def edge_lengths(self) -> Floats:
        """See `Route.length`."""
        for name in ("ground_length", "length"):  # a layer has the first if its own `length` may be in any unit
            if (lengths := self._numbers(name)) is not None:
                return lengths
        if not self._is_streets:
            return self._costs
        lines = self.lines(np.arange(len(self._costs)))
        return self.travelled(lines)[lines.offsets[1:] - 1]

    def travelled(self, lines: Lines) -> Floats:
        return lines.travelled(self._located())

    def with_height_profile(self, profile: HeightProfile, bends: Lines) -> Self:
        """`bends` are the same shapes, with any points that the profile adds. Internal."""
        return self._changed(height_profile=profile, _bends=bends)

    @property
    def edge_times(self) -> Floats | None:
        """In seconds, on a street map that has them."""
        known = (times for name in ("time", "travel_time") if (times := self._numbers(name)) is not None)
        return next(known, None) if self._is_streets else None

    def _numbers(self, name: str) -> Floats | None:
        values = self._attrs.get(name)
        return np.asarray(values, np.float64) if values is not None and values.dtype.kind in "iuf" else None

    def is_amount(self, name: str) -> bool:
        return _AMOUNTS.fullmatch(name) is not None and self._attrs[name].dtype.kind in "iuf"

    @property
    def coords(self) -> Floats | None:
        """An `(x, y)` row for each node, if the graph has coordinates."""
        return None if self._coordinates is None else self._coordinates.xy

    @property
    def geographic(self) -> bool:
        return self._coordinates is not None and self._coordinates.geographic

    @property
    def components(self) -> Array:
        """For each node, the number of its strongly connected component."""
        return self.network.label_components().components

    @property
    def component_count(self) -> int:
        return int(self.components.max(initial=-1)) + 1

    @cached_property
    def junctions(self) -> Flags:
        """For each node, whether edges in either direction join it to three other nodes or more."""
        return frozen(connectivity.neighbor_counts(self.shape[0], *self.edge_ends) >= 3)

    def with_costs(self, costs: ArrayLike | str | Formula) -> Self:
        """A copy with other costs: one for each edge, an attribute's name, or a formula.

        An array replaces only the edges' costs: a table of turn costs, and a formula's turns and climb, stay. A name or
        a formula is the whole new cost, and keeps those only as part of `cost`, which holds any earlier formula.
        The name "time" brings any `turn_times` with it. Banned turns, local-only edges, and what `without` closed,
        always stay.
        """
        if callable(costs):
            return self._with_formula(costs)
        if isinstance(costs, str):
            named = self._checked_costs(self._named_costs(costs))
            return self._changed(
                _costs=named, _extras=None, _table=self._turn_times if costs == "time" else None, _unit=None
            )
        given = self._checked_costs(costs)
        return self._changed(_costs=given, _extras=self._extras_beside(given), _unit=None)

    @property
    def turn_costs(self) -> dict[Edges, float]:
        """The table as it is charged now, by `(edge, next edge)`, with `inf` for its bans. Without formulas' turns."""
        table, weight = self._table, self.prices.table
        charged = table.as_dict(len(self._costs), weight) if table is not None and weight else {}
        return dict(sorted((charged | dict.fromkeys(self._table_bans, np.inf)).items()))

    def with_turn_costs(self, turn_costs: TurnCosts) -> Self:
        """A copy in which going from one edge onto another costs this much more.

        It replaces any earlier table, with that table's bans. `banned_turns=` and a formula's turns stay.

        Args:
            turn_costs: `{(edge, next edge): cost}` by edge ids, or `{(from, via, to): cost}` by node labels, which
                covers all parallel edges; or rows of the same, with the cost last. `inf` bans the turn.
        """
        extras = self._extras and replace(self._extras, table=1.0)
        return self._changed(**self._turn_fields(turn_costs), _extras=extras)

    @property
    def prices(self) -> Prices:
        return replace(self._extras or Prices(table=1.0), costs=self._costs, scale=1.0)

    def priced(self, prices: Prices) -> Self:
        costs = self._checked_costs(self._edge_prices(prices))
        return self._changed(_costs=costs, _extras=replace(prices, costs=None, items=None), _unit=None)

    def pricing(self, rows: Sequence[Prices]) -> Pricing:
        networks = self.networks_for(rows)
        return Pricing(GraphAmounts(np.stack([network.forward.cost for network in networks])), networks)

    def networks_for(self, rows: Sequence[Prices]) -> list[GraphNetwork]:
        networks, own = self._networks(rows), self.network
        for row, prices in enumerate(rows):  # its own has its arrays ready
            if networks[row].topology is own.topology and prices.scale == 1 and prices.is_multiple_of(self.prices):
                networks[row] = own
        return networks

    def without(
        self, *, nodes: Iterable[Hashable] = (), edges: Iterable[int] = (), area: Any = None, cells: None = None
    ) -> Self:
        """A copy in which these nodes and edge ids, or those in a boolean array, are closed. Ids never shift.

        Args:
            area: Polygons, as a GeoJSON mapping, an object with `__geo_interface__`, or a list of these. Every edge
                whose true shape touches one is closed. They are in the `crs` that they state, as a GeoDataFrame does;
                or else in the map's own coordinates or in `(longitude, latitude)`, whichever puts them on the map.
        """
        if cells is not None:
            raise InputError("A graph has no cells. Use without(nodes=[...]) or without(edges=[...]).")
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

    def line_along(self, steps: Ids, indices: Ids) -> Floats:
        if not len(steps):
            return self.xy_at(indices)
        # Not by `walk().lines()`, whose setup for many routes makes one take three times as long.
        lines = self.piece_lines(self.network.pieces_of(steps), self.network.run_backward(steps))
        return np.delete(lines.xy, lines.offsets[1:-1], axis=0)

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

    def place_at(self, index: int) -> Any:
        return self._labels.at(index)

    def places_at(self, indices: Ids) -> list[Any]:
        return cast(list[Any], self._labels.values.take(indices).tolist())

    def xy_at(self, indices: Ids) -> Floats:
        return self._located().xy.take(indices, axis=0)

    def lines(self, edges: Iterable[int] | int, backward: Any = False) -> Lines:
        """The true shape of each of these edges, from its tail to its head; where `backward`, the other way."""
        edges = self.edge_ids(edges)
        tails, heads = (ends[edges] for ends in self.edge_ends)
        starts, ends = np.where(backward, heads, tails), np.where(backward, tails, heads)
        return Lines.between(self.xy_at(starts), self.xy_at(ends), self._bends, edges, backward)

    def piece_lines(self, pieces: Array, backward: Any = False) -> Lines:
        return self.lines(pieces, backward)

    def edges_of(self, pieces: Array) -> Array:
        return pieces

    def spans_of(self, pieces: Array) -> tuple[Floats, Floats]:
        """The fractions of its edge at which each piece begins and ends."""
        return np.zeros(len(pieces)), np.ones(len(pieces))

    def xy_of_spots(self, spots: Sequence[Spot]) -> Floats:
        fractions = np.array([spot.fraction for spot in spots])
        lines = self.lines([spot.edge for spot in spots]).parts(fractions, fractions, self._located())
        return lines.xy[lines.offsets[:-1]]

    @property
    def street_index(self) -> StreetIndex:
        derived = self._topology.derived
        if StreetIndex not in derived:
            lines, is_placed = self.lines(np.arange(len(self._costs))), self._crs is not None
            derived[StreetIndex] = StreetIndex(self._topology, lines, self._located(), is_placed, self._attrs)
        return cast(StreetIndex, derived[StreetIndex])

    @property
    def snaps_to(self) -> str:
        return "street" if self._is_streets else "open node"

    def _usual_max_snap(self) -> float:
        return MAX_SNAP * self.street_index.metre if self._is_streets else np.inf

    def _snapped(self, places: Sequence[Place], roles: Sequence[str], *, may_move: bool) -> tuple[list[Snap], bool]:
        if self._is_streets:
            return snap_to_streets(self, places, roles, may_move, self.whole._nearest, self._in_own_terms)
        return super()._snapped(places, roles, may_move=may_move)

    def _index_of(self, snapped: Place, role: str) -> int:
        if isinstance(snapped, Spot):
            return int(self.edge_ends[snapped.fraction > 0.5][snapped.edge])
        return self._index(snapped, role)

    @property
    def whole(self) -> "Graph":
        return self

    def cut_at(self, places: Iterable[Place], waypoints: Iterable[Place] = ()) -> "Graph":
        spots, stops = ([place for place in some if isinstance(place, Spot)] for some in (places, waypoints))
        return _cut_graph()(self.whole, spots, stops) if spots else self.whole

    @property
    def labels(self) -> Array:
        """`nodes`, without a Python object for each whole number."""
        return self._labels.values

    @property
    def is_located(self) -> bool:
        return self._coordinates is not None

    @property
    def has_lengths(self) -> bool:
        return self.edge_lengths is not self._costs

    @property
    def has_metres(self) -> bool:
        """A projection's unit may be feet."""
        is_measured = self.geographic or "length" in self._attrs
        return self._is_streets and self._crs is not None and is_measured

    @property
    def field_shapes(self) -> dict[bool, tuple[int, ...]]:
        return {False: self.shape, True: self._costs.shape}

    def items_at(self, items: Array) -> Array:
        return items

    def item_ends(self) -> tuple[Any, ...]:
        return self.edge_ends

    def step_directions(self, steps: Ids, heads: Array) -> tuple[Array, Array]:
        return self.edge_directions(self.network.items_of(steps), self.network.run_backward(steps))

    def edge_directions(self, edges: Array, backward: Any = False) -> tuple[Array, Array]:
        return end_directions(self.lines(edges, backward), self._crs)

    def smoothed(self, indices: Ids) -> Ints:
        raise InputError("Only a route on a grid can be smoothed. On a graph it must keep to its edges.")

    def route_key(self, items: Ids, indices: Ids) -> Hashable:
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

    def geometry(self) -> list[Any]:
        return [self._crs, *(self.lines(range(len(self._costs))) if self.is_located else ())]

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

    @cached_property
    def _finder(self) -> NodeFinder:
        is_open = np.ones(self.shape, np.bool_)
        is_open[list(self._closed_nodes)] = False
        return NodeFinder(self._located(), self._topology, self.components, is_open)

    def _located(self) -> Coordinates:
        if self._coordinates is None:
            raise InputError("This graph has no coordinates. Give coords= when making or reading it.")
        return self._coordinates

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

    def _make_network(self) -> GraphNetwork:
        return self._networks([self.prices])[0]

    def _networks(self, rows: Sequence[Prices]) -> list[GraphNetwork]:
        has_headings = any(prices.turns for prices in rows)
        if not (has_headings or any(prices.rises or (prices.table and self._table) for prices in rows)):
            return [GraphNetwork(self._topology, self._edge_prices(prices), self._coordinates) for prices in rows]
        derived, key = self._topology.derived, (TurnTopology, has_headings)
        if key not in derived:
            derived[key] = TurnTopology(self._topology, self._headings() if has_headings else None)
        topology = derived[key]
        return [
            GraphNetwork(
                topology, self._edge_prices(prices), self._coordinates, topology.turn_costs(prices, self._table)
            )
            for prices in rows
        ]

    def _edge_prices(self, prices: Prices) -> Floats:
        costs = scaled(self._costs, 0.0) if prices.costs is None else scaled(prices.costs, prices.scale)
        if prices.costs is self._costs and prices.items is None:
            return costs
        return np.where(self._costs < np.inf, costs if prices.items is None else costs + prices.items, np.inf)

    def _headings(self) -> Headings:
        edges = np.arange(len(self._costs))
        leaving, arriving = self.edge_directions(edges)
        return Headings(
            np.column_stack([leaving, -arriving]).ravel(), np.column_stack([arriving, -leaving]).ravel(), self.junctions
        )

    def _turn_fields(self, turn_costs: TurnCosts) -> dict[str, Any]:
        old = self._topology
        table, bans = checked_table(turn_costs, old, self._labels)
        own = old.turns - self._table_bans
        new = old
        if own | bans != old.turns:
            new = topology_of(old.node_count, old.tails, old.heads, True, old.zones, own | bans, old.local_edges)
        return {"_table": table, "_table_bans": bans - own, "_topology": new}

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

    def _nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        return self._finder.nearest(point, role)

    def _describe_edge(self, edge: int) -> str:
        tail, head = (self.place_at(ends[edge]) for ends in self.edge_ends)
        return f"Edge {edge} (from {tail!r} to {head!r})"

    def _checked_costs(self, given: ArrayLike) -> Floats:
        costs, count = as_floats("Edge costs", given), len(self._topology.tails)
        if costs.shape != (count,):
            raise InputError(f"costs needs one number for each of the {count:,} edges, not shape {costs.shape}.")
        costs[self._closed_edges] = np.inf
        check_costs(costs, self._describe_edge, advice="To close an edge, give it the cost inf.")
        return frozen(costs)

    def edge_ids(self, edges: Any) -> Array:
        return edge_ids(edges, len(self._costs), "edges")


@cache
def _cut_graph() -> Callable[[Graph, Collection[Spot], Collection[Spot]], Graph]:
    from manyways.spaces.graph.streets.cut_graph import CutGraph  # which is built on this module

    return CutGraph


def edge_ids(edges: Any, count: int, name: str) -> Array:
    if isinstance(edges, np.ndarray) and edges.dtype == np.bool_ and edges.shape == (count,):
        return np.flatnonzero(edges)
    ids = as_labels(name, edges if isinstance(edges, Iterable) else [edges])
    wrong = ids if ids.dtype == object else ids[(ids < 0) | (ids >= count)]
    if len(wrong):
        raise InputError(
            f"{name} takes ids from 0 to {count - 1}, as route.edges gives them, not {wrong.item(0)!r}. "
            f"{FINDING_EDGE_IDS}"
        )
    return ids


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
    usable = is_on_earth(*xy.T) if geographic else np.all(np.abs(xy) <= _FARTHEST, axis=1)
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
