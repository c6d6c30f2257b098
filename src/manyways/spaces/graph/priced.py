"""A graph's costs, those of its turns too, and the networks that are made of them."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Floats, frozen
from manyways.core.checks import as_floats, check_costs
from manyways.core.errors import InputError
from manyways.spaces.graph.kernels import GraphAmounts
from manyways.spaces.graph.labels import Labels
from manyways.spaces.graph.located import LocatedGraph
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.rules.local_topology import topology_of
from manyways.spaces.graph.rules.turn_table import TurnCosts, TurnTable, checked_table
from manyways.spaces.graph.rules.turn_topology import Headings, TurnTopology
from manyways.spaces.graph.topology import Edges
from manyways.spaces.prices import Prices, Pricing, scaled
from manyways.spaces.space import Formula

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph

# These change no route.
_NO_RULES = {"_attrs", "_attr_units", "_left_out", "_max_snap", "_sources", "_unit", "_zone_nodes"}


class PricedGraph(LocatedGraph):
    """A part of `Graph`."""

    _labels: Labels
    _closed_edges: Array
    _hierarchy: Any = None  # its arrays
    _hierarchy_arcs: int | None = None  # if they come from a file, the checksum of the network that they fit
    _table: TurnTable | None = None
    _turn_times: TurnTable | None = None
    _turn_lengths: TurnTable | None = None
    _table_bans: frozenset[Edges] = frozenset()  # those that the table alone makes

    @property
    def turn_times(self) -> TurnTable | None:
        return self._turn_times

    def prices_of(self, name: str | None, values: Floats) -> Prices:
        return Prices(items=values, turn_times=float(name == "time" and self._turn_times is not None))

    def with_costs(self, costs: ArrayLike | str | Formula) -> Self:
        """A copy with other costs: one for each edge, an attribute's name, or a formula.

        An array replaces only the edges' costs: a table of turn costs, and a formula's turns and climb, stay. A name or
        a formula is the whole new cost, and keeps those only as part of `cost`, which holds any earlier formula.
        The name "time" brings any `turn_times` with it, and "length" or "..._length" any `turn_lengths`. Banned turns,
        local-only edges, and what `without` closed, always stay.
        """
        if callable(costs):
            return self._with_formula(costs)
        if isinstance(costs, str):
            named = self._checked_costs(self._named_costs(costs))
            is_length = costs.rpartition("_")[2] == "length"
            table = self._turn_times if costs == "time" else self._turn_lengths if is_length else None
            return self._changed(_costs=named, _extras=None, _table=table, _unit=None)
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

    def _make_network(self) -> GraphNetwork:
        (network,) = self._networks([self.prices])
        if self._hierarchy_arcs is None or self._hierarchy_arcs == network.checksum:
            network.hierarchy_arrays = self._hierarchy
        else:
            warnings.warn(
                "The saved hierarchy was made for other arcs than this map has here, so it is not used. Save "
                "graph.prepared() again, or run `manyways prepare FILE -o FILE`.",
                stacklevel=1,
            )
        return network

    @property
    def is_prepared(self) -> bool:
        """Whether it has a contraction hierarchy, from `prepared`."""
        if self._hierarchy_arcs is not None:
            return self.network.hierarchy_arrays is not None
        return self._hierarchy is not None

    def prepared(self) -> "Graph":
        """A copy with a contraction hierarchy, on which `shortest`, `distances` and `matrix` are many times faster.

        It takes seconds for a large city, so keep the copy, or `save` it. Costs stay the same, but of routes that tie,
        another may be chosen. A copy with other costs, closures or rules is no longer prepared. A graph with little
        hierarchy, such as a social network, comes back as it is, with a warning.
        """
        from manyways.search.hierarchy.hierarchy import arrays_for

        whole = self.whole
        return whole if whole.is_prepared else whole._changed(_hierarchy=arrays_for(whole.network))

    def _changed(self, **fields: Any) -> Self:
        stale = {} if fields.keys() <= _NO_RULES else {"_hierarchy": None, "_hierarchy_arcs": None}
        return super()._changed(**stale | fields)

    def _networks(self, rows: Sequence[Prices]) -> list[GraphNetwork]:
        has_headings = any(prices.turns for prices in rows)
        if not (
            has_headings or any(prices.rises or prices.turn_times or (prices.table and self._table) for prices in rows)
        ):
            return [GraphNetwork(self._topology, self._edge_prices(prices), self._coordinates) for prices in rows]
        derived, key = self._topology.derived, (TurnTopology, has_headings)
        if key not in derived:
            derived[key] = TurnTopology(self._topology, self._headings() if has_headings else None)
        topology = derived[key]
        return [
            GraphNetwork(
                topology,
                self._edge_prices(prices),
                self._coordinates,
                topology.turn_costs(prices, self._table, self._turn_times),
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
