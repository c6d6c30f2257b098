"""Barriers, and which street one belongs to when it is drawn on a junction."""

from collections import defaultdict

import numpy as np

from manyways.core.arrays import Flags
from manyways.readers.osm.access import CLOSED, OPEN
from manyways.readers.osm.edges import Edges
from manyways.readers.osm.file import Streets
from manyways.readers.osm.roads import PATH, TERTIARY
from manyways.readers.osm.turns import EdgeIndex, Turn


def barriers(streets: Streets, edges: Edges) -> tuple[Flags, set[Turn], Flags]:
    """The nodes that cannot be passed; the turns that side streets' barriers ban; and the edges that lead on from a
    gate for local traffic.
    """
    access, ranks = streets.access.copy(), edges.of_ways(streets, "rank")
    is_past_gate, bans = np.zeros(len(ranks), np.bool_), set[Turn]()
    leaving, arriving = EdgeIndex(edges.tails), EdgeIndex(edges.heads)
    closed = defaultdict[int, list[int]](list)
    for way in streets.closed_ways.values():
        for end in way.ends:
            closed[end].append(way.rank)

    for node in np.flatnonzero(access != OPEN).tolist():
        ins, outs = arriving[node], leaving[node]
        arms = {edges.piece[edge]: int(ranks[edge]) for edge in ins + outs}
        through = _through_rank(list(arms.values()), closed[streets.node_ids[node]])
        if access[node] != CLOSED:
            is_past_gate[[edge for edge in outs if through is None or ranks[edge] < through]] = True
        elif through is not None:
            access[node] = OPEN
            bans.update(
                (edge, onto)
                for edge in ins
                for onto in outs
                if min(ranks[edge], ranks[onto]) < through and edges.piece[edge] != edges.piece[onto]
            )
    return access == CLOSED, bans, is_past_gate


def _through_rank(arms: list[int], closed: list[int]) -> int | None:
    """The rank of a street that passes a barrier by, since a lesser or closed one joins it there; or `None`.

    A path is no such sign on a minor street: bollards often stand where one joins.
    """
    if len(arms) < 2:
        return None
    through = sorted(arms)[-2]
    sides = [rank for rank in arms if rank < through] + closed
    return through if any(rank > PATH or through >= TERTIARY for rank in sides) else None
