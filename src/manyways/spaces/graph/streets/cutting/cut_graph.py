"""`CutGraph`: a street map in which some spots are nodes too."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, Self, cast

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ids
from manyways.core.paths import Paths
from manyways.geo.shapes import Lines
from manyways.process.lazy import cached_property
from manyways.spaces.graph.graph import Graph
from manyways.spaces.graph.kernels import GraphAmounts
from manyways.spaces.graph.network import GraphNetwork
from manyways.spaces.graph.streets.cutting.cuts import Cuts
from manyways.spaces.graph.streets.cutting.layout import Layout, lay_out
from manyways.spaces.graph.streets.cutting.network import CutNetwork
from manyways.spaces.graph.streets.cutting.walk import CutWalk
from manyways.spaces.graph.topology import Topology
from manyways.spaces.graph.walk import GraphWalk
from manyways.spaces.places import Place, Spot
from manyways.spaces.prices import Prices, Pricing
from manyways.spaces.space import Space


class CutGraph(Graph):
    """The space of routes that start, end or call at spots. Its nodes, edges and their arrays are those of `whole`.

    Only a route's own positions and steps go beyond them: see `Cuts`.
    """

    network: CutNetwork
    _walk = CutWalk

    def __init__(self, whole: Graph, spots: Collection[Spot], stops: Collection[Spot]) -> None:
        vars(self).update(vars(whole))
        for own in ("network", "ruler"):
            vars(self).pop(own, None)
        self._whole, self._stops = whole, stops
        self.cuts = Cuts(whole.street_index, len(whole.costs), spots, stops)
        self._layouts: dict[tuple[Topology, bool], Layout] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return CutGraph, (self._whole, self.cuts.spots, self._stops)

    def _changed(self, **fields: Any) -> Self:
        changed = type(self)(self._whole._changed(**fields), self.cuts.spots, self._stops)
        changed._layouts = self._layouts
        return changed

    @property
    def whole(self) -> Graph:
        return self._whole

    @property
    def spots(self) -> list[Spot]:
        return self.cuts.spots

    @property
    def junctions(self) -> Flags:
        return self._whole.junctions

    @property
    def edge_lengths(self) -> Floats:
        return self._whole.edge_lengths

    def _make_network(self) -> CutNetwork:
        return self._cut(self._whole.network)

    def _cut(self, network: GraphNetwork) -> CutNetwork:
        key = network.topology, network.repeats_nodes
        if key not in self._layouts:
            self._layouts[key] = lay_out(self.cuts, *key)
        return CutNetwork(network, self.cuts, self._layouts[key])

    def pricing(self, rows: Sequence[Prices]) -> Pricing:
        own, uncut = self.network, self._whole.networks_for(rows)
        networks = [own if network is own.uncut else self._cut(network) for network in uncut]
        return Pricing(GraphAmounts(np.stack([network.forward.cost for network in networks])), networks)

    def index(self, place: Place, role: str = "place") -> int:
        if isinstance(place, Spot) and place in self.cuts.number:
            return self.shape[0] + self.cuts.number[place]
        return super().index(place, role)

    def place_at(self, index: int) -> Any:
        return super().place_at(index) if index < self.shape[0] else self.spots[index - self.shape[0]]

    def places_at(self, indices: Ids) -> list[Any]:
        places = super().places_at(np.minimum(indices, self.shape[0] - 1))
        for at in np.flatnonzero(indices >= self.shape[0]).tolist():
            places[at] = self.place_at(indices.item(at))
        return places

    def xy_at(self, indices: Ids) -> Floats:
        indices = np.asarray(indices)
        xy, is_spot = super().xy_at(np.minimum(indices, self.shape[0] - 1)), indices >= self.shape[0]
        if is_spot.any():
            xy[is_spot] = self._spot_xy[indices[is_spot] - self.shape[0]]
        return xy

    @cached_property
    def _spot_xy(self) -> Floats:
        return self._whole.xy_of_spots(self.spots)

    @property
    def piece_count(self) -> int:
        return len(self._costs) + len(self.cuts.rows)

    def by_piece(self, by_item: Array) -> Array:
        return np.append(by_item, by_item[self.cuts.pieces.edge])

    def by_item(self, by_piece: Floats) -> Floats:
        (edges, begins, ends), (totals, own) = self.cuts.pieces, np.split(by_piece, [len(self._costs)])
        np.add.at(totals, edges, own * (ends - begins))
        totals[edges] = np.minimum(totals[edges], by_piece.max())  # however the shares round
        return totals

    def edges_of(self, pieces: Array) -> Array:
        own = pieces.astype(np.int64) - len(self._costs)
        return np.where(own < 0, pieces, self.cuts.pieces.edge.take(own, mode="clip"))

    def spans_of(self, pieces: Array) -> tuple[Floats, Floats]:
        (_, begins, ends), own = self.cuts.pieces, pieces.astype(np.int64) - len(self._costs)
        return np.where(own < 0, 0, begins.take(own, mode="clip")), np.where(own < 0, 1, ends.take(own, mode="clip"))

    def piece_lines(self, pieces: Array, backward: Any = False) -> Lines:
        begins, ends = self.spans_of(pieces)
        begins, ends = np.where(backward, 1 - ends, begins), np.where(backward, 1 - begins, ends)
        return self.lines(self.edges_of(pieces), backward).parts(begins, ends, self._located())

    def moves_like(self, other: Space, paths: Paths, goal: int) -> Ids:
        walk, moves = cast(GraphWalk, other.walk(paths, goal)), []
        cut = {edge.edge: edge.pieces for street in self.cuts.streets for edge in street}
        spans = (own.tolist() for own in walk.space.spans_of(walk.pieces))
        for edge, backward, begin, end in zip(walk.items.tolist(), walk.are_backward.tolist(), *spans, strict=True):
            own = [at for at in cut.get(edge, ()) if begin <= self.cuts.rows[at - len(self._costs)][1] < end]
            moves += (own or [edge])[:: -1 if backward else 1]
        return np.array(moves, np.uint32)

    def route_key(self, steps: Ids, items: Ids, indices: Ids) -> Hashable:
        """Whatever other spots it passes. To or from a spot on a two-way ring, it matters which way round it goes."""
        is_passed = (indices[1:-1] >= self.shape[0]) & (items[1:] == items[:-1]) & (indices[:-2] != indices[2:])
        passed = 1 + np.flatnonzero(is_passed)
        steps, items, indices = (np.delete(own, passed) for own in (steps, items, indices))
        (tails, heads), is_spot = self.edge_ends, indices >= self.shape[0]
        key, on_ring = super().route_key(steps, items, indices), tails[items] == heads[items]
        on_ring &= is_spot[:-1] | is_spot[1:]
        return (key, self.network.run_backward(steps[on_ring]).tobytes()) if on_ring.any() else key

    def why_no_route(self, start: int, goal: int) -> str:
        """As far as the nodes next to them tell."""
        tails, heads = self.edge_ends
        start, goal = (
            end if end < self.shape[0] else int(beyond[self.spots[end - self.shape[0]].edge])
            for end, beyond in ((start, heads), (goal, tails))
        )
        return self._whole.why_no_route(start, goal)

    def _rules(self) -> list[Any]:
        return [*super()._rules(), self.spots, sorted(self.cuts.stops)]
