"""The seconds that a car loses at turns, signs and signals.

A map does not say on which side traffic drives, so a left turn takes as long as a right one.
"""

from collections.abc import Mapping

import numpy as np

from manyways.core.arrays import Array, Flags, Floats, Ints, offsets_of, ranges
from manyways.geo.headings import angles_between, end_directions
from manyways.geo.projection import WGS84
from manyways.geo.shapes import Lines
from manyways.readers.osm.edges import Edges
from manyways.readers.osm.file import CROSSING_SIGNALS, GATE, SIGNALS, STOP, TURNING_PLACE, Streets
from manyways.readers.osm.roads import ROUNDABOUTS, TERTIARY, TRUNK

_SHARPEST_TURN = 10.0  # a right angle takes half of it
_GIVING_WAY, _GIVING_WAY_TO_A_MAIN_ROAD = 3.0, 6.0
_AT_A_GATE = 30.0
_AT_SIGNALS, _AT_SIGNALS_ON_A_MAIN_ROAD, _AT_CROSSING_SIGNALS, _AT_A_STOP = 10.0, 5.0, 2.0, 4.0
_ONE_JUNCTION = 40.0  # metres: signals this close turn green together
# More than the manoeuvre takes, for they must outweigh a drive round the block.
_U_AT_A_DEAD_END, _U_AT_A_JUNCTION, _U_IN_MID_STREET, _U_ON_A_MAIN_ROAD, _U_ON_A_TRUNK_ROAD = 20, 90, 120, 240, 600
_DOUBLING_BACK = 145.0  # degrees
_METRES_A_SECOND = 10.0


def turn_delays(streets: Streets, edges: Edges, is_barrier: Flags, attrs: Mapping[str, Array]) -> tuple[Floats, Floats]:
    """Rows of `(edge, next edge, amount)`: every delay in seconds, and the U-turns alone as a detour in metres."""
    node_count = len(streets.node_ids)
    edge, onto = _turns(edges, node_count)
    node, rank = edges.heads[edge], edges.of_ways(streets, "rank")
    highest, lowest = np.zeros(node_count, np.int64), np.full(node_count, rank.max())
    np.maximum.at(highest, edges.heads, rank)  # of the traffic that arrives
    np.minimum.at(lowest, edges.heads, rank)
    is_junction, is_one_way = (edges.arms(node_count) > 2)[node], np.bincount(edges.piece)[edges.piece] == 1
    lines = Lines.between(streets.xy[edges.tails], streets.xy[edges.heads], edges.shapes, np.arange(len(rank)), False)
    leaving, arriving = end_directions(lines, WGS84)
    angle = np.abs(angles_between(arriving[edge], leaving[onto]))

    in_circle = np.isin(attrs["junction"], ROUNDABOUTS)
    control = streets.control[node, edges.backward[edge].astype(np.intp)]
    gives_way = ~in_circle[edge] & (in_circle[onto] | (rank[edge] < highest[node])) & (control != SIGNALS)
    delay = is_junction * (
        _SHARPEST_TURN * np.sin(np.radians(angle) / 2) ** 2
        + gives_way * np.where(highest[node] >= TERTIARY, _GIVING_WAY_TO_A_MAIN_ROAD, _GIVING_WAY)
    )
    stops = (control == STOP) & (gives_way | (lowest == highest)[node] | ~is_junction)
    is_released = (streets.control == SIGNALS).any(axis=1)[edges.tails] & (edges.length < _ONE_JUNCTION)
    has_more_green = (rank[edge] >= TERTIARY) & (rank[edge] == highest[node])
    wait = ~is_released[edge] * np.select(
        [(control == SIGNALS) & has_more_green, control == SIGNALS, control == CROSSING_SIGNALS, stops],
        [_AT_SIGNALS_ON_A_MAIN_ROAD, _AT_SIGNALS, _AT_CROSSING_SIGNALS, _AT_A_STOP],
    )
    # On the approach to a junction, one that names no direction is for only one of the two.
    is_shared = ~is_junction & ~is_one_way[edge] & streets.control[node].all(axis=1) & (control != CROSSING_SIGNALS)
    delay += np.where(is_shared, wait / 2, wait) + _AT_A_GATE * (control == GATE) * ~is_junction

    turns_back = (edges.piece[edge] == edges.piece[onto]) & (edge != onto)
    # From one carriageway to the other, where the two meet.
    doubles_back = is_junction & is_one_way[edge] & is_one_way[onto] & (angle > _DOUBLING_BACK)
    doubles_back &= (attrs["name"][edge] == attrs["name"][onto]) & ~in_circle[edge] & ~in_circle[onto]
    has_room = is_barrier[node] | (control == TURNING_PLACE) | (turns_back & (np.bincount(edge) == 1)[edge])
    u_turn = (turns_back | doubles_back) * np.select(
        [has_room, highest[node] >= TRUNK, highest[node] >= TERTIARY, is_junction],
        [_U_AT_A_DEAD_END, _U_ON_A_TRUNK_ROAD, _U_ON_A_MAIN_ROAD, _U_AT_A_JUNCTION],
        _U_IN_MID_STREET,
    )
    seconds, metres = (
        np.column_stack([edge, onto, amount])[amount > 0]
        for amount in (np.where(u_turn > 0, u_turn, delay), _METRES_A_SECOND * u_turn)
    )
    return seconds, metres


def _turns(edges: Edges, node_count: int) -> tuple[Ints, Ints]:
    """Each edge, with each that leaves its head."""
    counts = np.bincount(edges.tails, minlength=node_count)
    onward = ranges(offsets_of(counts)[edges.heads], counts[edges.heads])[1]
    return np.arange(len(edges.heads)).repeat(counts[edges.heads]), np.argsort(edges.tails, kind="stable")[onward]
