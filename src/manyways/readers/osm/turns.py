"""Restriction relations, as the sequences of edges that they ban."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from manyways.core.arrays import Ints
from manyways.readers.osm.edges import Edges
from manyways.readers.osm.file import Restriction, Streets

Turn = tuple[int, ...]


def banned_turns(streets: Streets, edges: Edges, is_motor: bool) -> tuple[set[Turn], int]:
    """The bans, and how many relations describe no way through these streets."""
    junctions = _Junctions(streets, edges)
    bans: set[Turn] = set()
    unused = 0
    for restriction in streets.restrictions:
        # A sign that points only where bikes may not go is meant for cars.
        is_for_others = not is_motor and all(way in streets.closed_ways for way in restriction.to_ways)
        found = None if is_for_others else junctions.bans(restriction)
        unused += found is None
        bans.update(found or ())
    restricted = {junctions.head(edge) for ban in bans for edge in ban[:-1]}
    return bans.union(*map(junctions.turns_back_in_mid_street, restricted)), unused


class EdgeIndex:
    """The edges that have each key, in order."""

    def __init__(self, keys: Ints) -> None:
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def __getitem__(self, key: int) -> list[int]:
        edges: list[int] = self._order[self._keys.searchsorted(key) : self._keys.searchsorted(key, "right")].tolist()
        return edges


class _Junctions:
    def __init__(self, streets: Streets, edges: Edges) -> None:
        self._edges = edges = edges._replace(tails=streets.node_ids[edges.tails], heads=streets.node_ids[edges.heads])
        self._ways = {way.id: way for way in streets.ways}
        self._way_of = np.array(list(self._ways))[edges.way]
        self._leaving, self._arriving, self._along = map(EdgeIndex, (edges.tails, edges.heads, self._way_of))

    def head(self, edge: int) -> int:
        return int(self._edges.heads[edge])

    def bans(self, restriction: Restriction) -> list[Turn] | None:
        """`None` if its members are missing, closed or do not meet."""
        # A `to` way that is clipped off or closed cannot be checked, yet `only_` still bans the other turns.
        known = [self._ways[way].refs for way in restriction.to_ways if way in self._ways]
        approaches = [
            approach
            for approach in self._approaches(restriction)
            if restriction.to_ways and (not known or any(self.head(approach[-1]) in refs for refs in known))
        ]
        bans: list[Turn] = []
        for approach in approaches:
            leaving = self._leaving[self.head(approach[-1])]
            named = [edge for edge in leaving if self._is_named(restriction, approach[-1], edge)]
            if restriction.rule.startswith("no_"):
                bans += [(*approach, edge) for edge in named]
                continue
            bans += [(*approach, edge) for edge in leaving if edge not in named]
            for taken, (edge, required) in enumerate(pairwise(approach), 1):
                bans += [(*approach[:taken], other) for other in self._leaving[self.head(edge)] if other != required]
        return bans if approaches else None

    def turns_back_in_mid_street(self, junction: int) -> Iterator[Turn]:
        """The U-turns that would dodge a junction's bans, on each street from it to the next junction."""
        for edge in self._leaving[junction]:
            while True:
                node = self.head(edge)
                leaving = self._leaving[node]
                onward = [other for other in leaving if not self._reverses(edge, other)]
                if len(onward) != 1 or len(set(self._edges.piece[leaving + self._arriving[node]])) != 2:
                    break
                yield from ((edge, other) for other in leaving if other not in onward)
                if node == junction:
                    break
                edge = onward[0]

    def _reverses(self, edge: int, following: int) -> bool:
        return edge != following and bool(self._edges.piece[edge] == self._edges.piece[following])

    def _is_named(self, restriction: Restriction, edge: int, following: int) -> bool:
        if self._way_of[following] not in restriction.to_ways:
            return False
        # From a way onto itself, only the rule can tell turning back from going on.
        through = self._way_of[edge] == self._way_of[following] and not self._ends_at(edge)
        return not through or self._reverses(edge, following) == restriction.rule.endswith("u_turn")

    def _ends_at(self, edge: int) -> bool:
        refs = self._ways[int(self._way_of[edge])].refs
        return refs[0] != refs[-1] and self.head(edge) in (refs[0], refs[-1])

    def _approaches(self, restriction: Restriction) -> Iterator[Turn]:
        """An edge of a `from` way, then the edges of all the `via` ways."""
        for way in restriction.from_ways:
            for edge in self._along[way]:
                if restriction.via_ways:
                    if passage := self._passage(self.head(edge), restriction.via_ways):
                        yield (edge, *passage)
                elif self.head(edge) in restriction.via_nodes:
                    yield (edge,)

    def _passage(self, node: int, ways: Iterable[int]) -> list[int]:
        """The edges from a node through each of these ways, in whatever order they meet; none if they do not."""
        passage: list[int] = []
        remaining = dict.fromkeys(ways)
        while remaining:
            for way in remaining:
                if through := self._from_end_to_end(way, node):
                    break
            else:
                return []
            del remaining[way]
            passage += through
            node = self.head(passage[-1])
        return passage

    def _from_end_to_end(self, way: int, node: int) -> list[int]:
        for backward, step in ((False, 1), (True, -1)):
            edges = [edge for edge in self._along[way] if self._edges.backward[edge] == backward][::step]
            if edges:
                refs = self._ways[way].refs[::step]
                whole = [node, *self._edges.heads[edges]] == [*self._edges.tails[edges], refs[-1]]
                if whole and refs[0] == node:
                    return edges
        return []
