"""Where the lines of a layer meet."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from manyways.core.arrays import Array, Floats, Ints
from manyways.geo.shapes import Lines

_CROSSING_SHARE = 0.02  # of the tolerance, between inner vertices: more would glue lines that run side by side
_LENGTH_SHARE = 0.4  # of a line's length, at most: short lines in a row must not collapse into one point
_CANDIDATES = 8


def find_junctions(points: Floats, offsets: Ints, lengths: Floats, tolerance: float) -> tuple[Ints, Ints]:
    """The vertices at which lines end or meet, in order, and the node of each, numbered as they first appear.

    Equal vertices always meet. An end also meets the other ends, and the nearest other line's vertex, within
    `tolerance`. That is in the unit of `points` and of the lines' `lengths`.
    """
    line = np.arange(len(lengths)).repeat(np.diff(offsets))
    ends = np.sort(np.r_[offsets[:-1], offsets[1:] - 1])
    order = np.lexsort(points.T)
    fresh = np.r_[True, np.any(points[order[1:]] != points[order[:-1]], axis=1)]
    spot = np.empty(len(points), np.int64)
    spot[order] = fresh.cumsum() - 1
    if tolerance > 0:
        reach = np.minimum(tolerance, _LENGTH_SHARE * lengths)[line]
        spot = _merged_nearby(points, order[fresh], spot, line, ends, reach)
    # A vertex that the next one of its own line shares is no meeting.
    again = np.r_[False, (spot[1:] == spot[:-1]) & (line[1:] == line[:-1])]
    is_junction = (np.bincount(spot[~again])[spot] > 1) & ~again
    is_junction[ends] = True
    vertices = np.flatnonzero(is_junction)
    _, first, node = np.unique(spot[vertices], return_index=True, return_inverse=True)
    return vertices, first.argsort().argsort()[node]


def find_t_junctions(
    lines: Lines, steps: Floats, vertices: Ints, nodes: Ints, tolerance: float, in_degrees: bool
) -> tuple[Ints, Floats, Ints]:
    """Where ends lie on the middle of a segment, in order: its first vertex, the share of it up to there, and the node.

    A loose end joins the nearest segment within `tolerance`, which is in the unit of the segments' lengths, `steps`.
    An end that meets a line already must lie right on it, since it may well be on a bridge.
    """
    offsets, xy = lines
    line = offsets.searchsorted(vertices, "right") - 1
    is_end = (vertices == offsets[line]) | (vertices == offsets[line + 1] - 1)
    tip_nodes, chosen = np.unique(nodes[is_end], return_index=True)
    tips, own_length = xy[vertices[is_end][chosen]], np.add.reduceat(steps, offsets[:-1])[line[is_end][chosen]]
    loose = np.bincount(nodes)[tip_nodes] == 1
    reach = np.minimum(np.where(loose, 1, _CROSSING_SHARE) * tolerance, _LENGTH_SHARE * own_length)

    segments = np.flatnonzero(steps > 0)
    if not len(segments):
        return segments, steps[:0], segments
    spans = xy[segments + 1] - xy[segments]
    squeeze = np.cos(np.radians(tips[:, 1])) if in_degrees else np.ones(len(tips))
    margin = tolerance * np.max(np.hypot(*spans.T) / steps[segments]) / max(squeeze.min(), 0.01)
    near, tip = _near_segments(xy[segments], spans, tips, margin)

    # Measured in the layer's own coordinates, in which its segments are straight.
    segment, scale = segments[near], np.column_stack([squeeze[tip], np.ones(len(tip))])
    span, offset = spans[near] * scale, (tips[tip] - xy[segment]) * scale
    squared = np.einsum("ij,ij->i", span, span)
    along = np.einsum("ij,ij->i", offset, span) / squared
    gap = np.abs(offset[:, 0] * span[:, 1] - offset[:, 1] * span[:, 0]) / squared * steps[segment]
    to_vertex = np.hypot(gap, np.minimum(along, 1 - along) * steps[segment])
    rounding = 1e-9 * steps[segment]
    found = np.flatnonzero(
        (along > 0) & (along < 1) & (gap <= reach[tip] + rounding) & (to_vertex > reach[tip] + rounding)
    )

    # Not to a line that has the node already, unless that line ends on itself.
    their_line = offsets.searchsorted(segment[found], "right") - 1
    has_node = np.isin(tip_nodes[tip[found]] * len(offsets) + their_line, nodes * len(offsets) + line)
    found = found[~has_node | (loose[tip[found]] & (gap[found] <= _CROSSING_SHARE * tolerance))]
    nearest = np.full(len(tips), np.inf)
    np.minimum.at(nearest, tip[found], gap[found])
    found = found[gap[found] <= nearest[tip[found]] + _CROSSING_SHARE * tolerance + rounding[found]]
    found = found[np.lexsort((along[found], segment[found]))]
    return segment[found], along[found], tip_nodes[tip[found]]


def _near_segments(starts: Floats, spans: Floats, points: Floats, margin: float) -> tuple[Ints, Ints]:
    """Pairs of a segment and a point, among them all that are within `margin` of each other."""
    # Long segments are looked up in pieces, since a circle round the whole of one might hold most of the points.
    lengths = np.hypot(*spans.T)
    spacing = max(np.ptp(np.r_[starts, points], axis=0).max() / np.sqrt(len(points)), margin)
    counts = np.ceil(lengths / spacing).astype(np.int64)
    segment = np.arange(len(counts)).repeat(counts)
    share = (np.arange(len(segment)) - (counts.cumsum() - counts)[segment] + 0.5) / counts[segment]
    middles, radii = starts[segment] + share[:, None] * spans[segment], (lengths / counts)[segment] / 2 + margin
    tree, pairs = KDTree(points), [np.empty(0, np.int64)]
    sizes = np.ceil(np.log2(radii))
    for size in np.unique(sizes):  # two trees are joined at one radius
        alike = np.flatnonzero(sizes == size)
        pieces = KDTree(middles[alike], balanced_tree=False, compact_nodes=False)
        found = pieces.sparse_distance_matrix(tree, radii[alike].max(), output_type="ndarray")
        pairs.append(segment[alike[found["i"]]] * len(points) + found["j"])
    both = np.sort(np.concatenate(pairs))
    return np.divmod(both[np.diff(both, prepend=-1) > 0], len(points))


def _merged_nearby(points: Floats, examples: Ints, spot: Ints, line: Ints, ends: Ints, reaches: Floats) -> Ints:
    """Each vertex's spot once near ones are joined. `examples` has one vertex of each spot."""
    tolerance, places = reaches.max(), points[examples]
    reach = np.full(len(places), tolerance)
    np.minimum.at(reach, spot, reaches)
    tree, tips = KDTree(places, balanced_tree=False), np.unique(spot[ends])

    def within_reach(pairs: Array) -> Array:
        gaps = np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1)
        return np.asarray(pairs[gaps <= reach[pairs].min(axis=1)])

    crossings = tree.query_pairs(_CROSSING_SHARE * tolerance, output_type="ndarray")
    crossings = crossings[line[examples[crossings[:, 0]]] != line[examples[crossings[:, 1]]]]
    pairs = within_reach(np.r_[crossings, tips[KDTree(places[tips]).query_pairs(tolerance, output_type="ndarray")]])
    group = _groups(pairs, len(places))

    near = tree.query(places[tips], _CANDIDATES, distance_upper_bound=tolerance)[1]
    touches = np.column_stack([tips.repeat(_CANDIDATES), near.ravel()])
    touches = touches[touches[:, 1] < len(places)]
    touches = within_reach(touches[group[touches[:, 0]] != group[touches[:, 1]]])
    line_count = line[-1] + 1
    met = np.isin(group[touches[:, 0]] * line_count + line[examples[touches[:, 1]]], group[spot] * line_count + line)
    touches = touches[~met]
    nearest = np.unique(group[touches[:, 0]], return_index=True)[1]
    return _groups(np.r_[pairs, touches[nearest]], len(places))[spot]


def _groups(pairs: Array, count: int) -> Ints:
    links = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(np.int64)
