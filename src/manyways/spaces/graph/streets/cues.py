"""Turn cues: where a route's traveller has a choice to make or comes onto another street, and what to do there."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints, ranges
from manyways.core.lists import Lists
from manyways.geo.headings import angles_between, directions
from manyways.spaces.graph.streets.heights import along_lines
from manyways.spaces.graph.streets.tags import PATHS, has_tag, is_tagged, tag_texts
from manyways.spaces.walk import Cue

if TYPE_CHECKING:
    from manyways.spaces.graph.graph import Graph
    from manyways.spaces.graph.walk import GraphWalk

_SLIGHT, _PLAIN, _SHARP, _BACK = 25.0, 55.0, 130.0, 165.0  # degrees
_CLEARLY_STRAIGHTER = 30.0  # degrees
_SIGHT = 15.0  # metres of a street that give its heading
_MINOR = PATHS | {"service", "track"}
_SIDED = ("keep", "slight", "turn", "sharp")
_MOVES = ("", "straight", "u-turn", "roundabout", *(f"{move} {side}" for move in _SIDED for side in ("left", "right")))
_MOUNTS = ("", "dismount", "remount")
_NOTHING, _STRAIGHT, _U_TURN, _ROUNDABOUT, _KEEP = range(5)


class _Arcs(NamedTuple):
    """Edges in one direction each, by their tails."""

    ids: Ints  # twice the edge, plus 1 if backward
    tails: Array
    heads: Array
    leaving: Array
    arriving: Array
    streets: Ints  # a position in `names`
    names: Array  # the first is ""
    kinds: Ints  # a position in `highways`, whose entry is "" for a way that has a name
    highways: Array
    is_pushed: Flags
    is_open: Flags
    is_path: Flags
    is_minor: Flags
    is_round: Flags


def cues_along(walk: "GraphWalk") -> tuple[Ints, Lists]:
    """The steps that begin with a cue, and those cues by route."""
    graph, routes, count = walk.space, walk.step_routes, len(walk.paths.steps)
    taken = 2 * walk.items.astype(np.int64) + walk.are_backward
    arcs = _arcs_near(graph, taken)
    order = arcs.ids.argsort()
    taken = order[arcs.ids.searchsorted(taken, sorter=order)]
    is_first, is_at_spot = np.diff(routes, prepend=-1) != 0, walk.nodes[walk.step_tails] >= graph.shape[0]
    steps = np.flatnonzero(~is_first & ~(is_at_spot & (taken == np.roll(taken, 1))))
    pairs, which = np.unique(taken[steps - 1] * len(order) + taken[steps], return_inverse=True)
    moves, if_renamed, has_exit = np.zeros((3, count), np.int64)
    moves[steps], if_renamed[steps], has_exit[steps] = np.array(_moves(arcs, *np.divmod(pairs, len(order))))[:, which]

    # A street is not new again after a crossing or a bridge that has no name.
    streets, kinds, is_round = arcs.streets[taken], arcs.kinds[taken], arcs.is_round[taken]
    last_named = np.roll(streets[np.maximum.accumulate(np.arange(count) * ((streets > 0) | is_first))], 1)
    moves = np.where((moves == _NOTHING) & (streets > 0) & (streets != last_named), if_renamed, moves)

    was_round, exits = np.roll(is_round, 1) & ~is_first, np.zeros(count, np.int64)
    entries = np.flatnonzero(is_round & ~was_round)
    lasts = np.flatnonzero(is_round & ~np.roll(is_round & was_round, -1))
    is_crossed = np.roll(was_round, -1)[lasts]  # else a trip ends on it
    entries, lasts, passed = entries[is_crossed], lasts[is_crossed], has_exit.cumsum()
    moves[is_round & was_round & (moves != _U_TURN)] = moves[lasts + 1] = _NOTHING
    moves[entries], exits[entries] = _ROUNDABOUT, passed[lasts] - passed[entries] + 1
    streets[entries], kinds[entries] = streets[lasts + 1], kinds[lasts + 1]

    is_pushed = arcs.is_pushed[taken]
    mounts = (is_pushed != (np.roll(is_pushed, 1) & ~is_first)) * (2 - is_pushed)
    steps = np.flatnonzero(moves | mounts)
    sizes = len(_MOVES), int(exits.max()) + 1, len(arcs.names), 2, len(arcs.highways), len(_MOUNTS)
    is_same = (streets == last_named) & (streets > 0) & ~is_first
    keys = np.ravel_multi_index([part[steps] for part in (moves, exits, streets, is_same, kinds, mounts)], sizes)

    def cues_of(distinct: Ints) -> Array:
        rows = zip(*(part.tolist() for part in np.unravel_index(distinct, sizes)), strict=True)
        cues = (
            Cue(_MOVES[move], n, arcs.names[street], bool(same), arcs.highways[kind], _MOUNTS[mount])
            for move, n, street, same, kind, mount in rows
        )
        return np.fromiter(cues, object)

    return steps, Lists.of(steps.searchsorted(walk.paths.offsets), keys, cues_of)


def _arcs_near(graph: "Graph", taken: Ints) -> _Arcs:
    """Those that leave a node of the arcs taken."""
    ends, is_visited = np.column_stack(graph.edge_ends).ravel(), np.zeros(graph.shape, np.bool_)
    is_visited[ends[taken]] = is_visited[ends[taken ^ 1]] = True
    ids = np.flatnonzero(is_visited[ends])
    ids = ids[ids % 2 == 0] if graph.directed else ids
    ids = ids[ends[ids].argsort(kind="stable")]
    edges, codes = ids // 2, {"": 0}
    names = zip(tag_texts(graph, "name", edges), tag_texts(graph, "ref", edges), strict=True)
    streets = np.array([codes.setdefault(name or ref, len(codes)) for name, ref in names])
    highways, kinds = np.unique(np.where(streets > 0, "", tag_texts(graph, "highway", edges)), return_inverse=True)
    texts = streets, np.array(list(codes), object), kinds, highways
    tags = ("highway", PATHS), ("highway", _MINOR), ("junction", ("roundabout", "circular"))
    flags = graph.costs[edges] < np.inf, *(has_tag(graph, key, values, edges) for key, values in tags)
    headings = _headings(graph, edges, ids % 2 == 1)
    return _Arcs(ids, ends[ids], ends[ids ^ 1], *headings, *texts, is_tagged(graph, "pushed", edges), *flags)


def _headings(graph: "Graph", edges: Array, backward: Flags) -> tuple[Array, Array]:
    """As they look from the junction, whatever the last few metres of a shape do."""
    lines = graph.lines(edges, backward)
    travelled, firsts = graph.travelled(lines), 2.0 * np.arange(len(edges))
    places, sight = along_lines(lines.offsets, travelled), _SIGHT / np.maximum(travelled[lines.offsets[1:] - 1], _SIGHT)
    x, y = lines.xy.T
    x = np.unwrap(x, period=360) if graph.geographic else x
    tail, after, before, head = (
        np.column_stack([np.interp(firsts + at, places, values) for values in (x, y)])
        for at in (0, sight, 1 - sight, 1)
    )
    return directions(tail, after, graph.crs), directions(before, head, graph.crs)


def _moves(arcs: _Arcs, before: Ints, after: Ints) -> tuple[Ints, Ints, Flags]:
    """From arcs onto others: any move that needs a cue; that for a new street; and whether there is an exit too."""
    firsts, stops = (arcs.tails.searchsorted(arcs.heads[before], side) for side in ("left", "right"))
    pair, other = np.arange(len(before)).repeat(stops - firsts), ranges(firsts, stops - firsts)[1]

    def turn(one: Ints, onto: Ints) -> tuple[Floats, Flags]:
        angles = angles_between(arcs.arriving[one], arcs.leaving[onto])
        return angles, (arcs.tails[one] == arcs.heads[onto]) & (np.abs(angles) > _BACK)

    def has(is_so: Flags) -> Flags:
        return np.bincount(pair, is_so, len(before)) > 0

    (angles, is_u_turn), (others, is_back) = turn(before, after), turn(before[pair], other)
    size, street = np.abs(angles), arcs.streets[after]
    is_other = arcs.is_open[other] & (other != after[pair]) & ~is_back
    is_option = is_other & ~(arcs.is_minor[other] & ~(arcs.is_minor[before] | arcs.is_minor[after])[pair])
    stays = (street > 0) & (street == arcs.streets[before])
    is_off_it = stays[pair] & (arcs.streets[other] != street[pair])
    is_rival = is_option & (np.abs(others) < size[pair] + np.where(is_off_it, 0, _CLEARLY_STRAIGHTER))

    grade = np.digitize(size, (_SLIGHT, _PLAIN, _SHARP))
    is_right = np.where(grade > 0, angles < 0, has(is_rival & (others > angles[pair])))
    is_middle = (grade == 0) & (is_right == has(is_rival & (others < angles[pair])))
    moves = np.where(is_middle, _STRAIGHT, _KEEP + 2 * grade + is_right)
    is_needed = has(is_rival) | (has(is_option) & (size >= _PLAIN) & ~stays)
    has_exit = has(is_other & ~arcs.is_round[other] & ~arcs.is_path[other])
    return np.where(is_u_turn, _U_TURN, moves * is_needed), moves, has_exit
