"""Which short segments lie alongside which, and the shares of routes that this adds up to."""

from typing import NamedTuple

from manyways.core.arrays import Floats, Ids, Ints
from manyways.core.compiler import helper, kernel


class Cells(NamedTuple):
    """Segments hashed into squares so large that all alongside one are in the nine round its own."""

    key: Ints  # by segment: row × width + column
    order: Ints  # the segments by key
    sorted_keys: Ints
    width: int


class Neighbors(NamedTuple):
    """The segments `found[first[s]:first[s + 1]]` have segment s beside their middles."""

    first: Ints
    found: Ids


@helper
def _first_from(keys: Ints, key: int) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def list_neighbors(
    middles: Floats, headings: Floats, sizes: Floats, cells: Cells, limits: tuple[float, float, float], out: Neighbors
) -> None:
    """A segment is beside a middle if the perpendicular from there meets it within the radius, at a slight angle.

    `limits` has the radius, and the cosines from which the same way counts, and up to which the opposite way does.
    `out.first` comes out right even if `out.found` is too short.
    """
    radius, same_way, opposite_way = limits
    count = 0
    for own in range(len(sizes)):
        x, y, z = middles[own, 0], middles[own, 1], middles[own, 2]
        u, v, w = headings[own, 0], headings[own, 1], headings[own, 2]
        half = sizes[own] * 0.500001  # so that rounding opens no gap between two segments
        for row in range(-1, 2):
            key = cells.key[own] + row * cells.width
            at = _first_from(cells.sorted_keys, key - 1)
            while at < len(sizes) and cells.sorted_keys[at] <= key + 1:
                other = cells.order[at]
                at += 1
                a, b, c = headings[other, 0], headings[other, 1], headings[other, 2]
                cosine = a * u + b * v + c * w
                dx, dy, dz = middles[other, 0] - x, middles[other, 1] - y, middles[other, 2] - z
                ahead = dx * a + dy * b + dz * c
                if (abs(ahead) <= half * abs(cosine)) & ((cosine >= same_way) | (cosine <= opposite_way)):
                    foot = ahead / cosine
                    if (dx - foot * u) ** 2 + (dy - foot * v) ** 2 + (dz - foot * w) ** 2 <= radius**2:
                        if count < len(out.found):
                            out.found[count] = other
                        count += 1
        out.first[own + 1] = count


class Sampled(NamedTuple):
    """Route i takes the lines `lines[offsets[i]:offsets[i + 1]]`, each of which is a run of segments."""

    offsets: Ints
    lines: Ids
    first_segment: Ints  # by line
    piece: Ids  # by line: the same for both ways along an undirected edge
    line_of: Ids  # by segment
    sizes: Floats
    shares: Floats  # of its line


@kernel
def pair_shares(
    routes: Sampled,
    near: Neighbors,
    weight: Floats,
    pairs: Ints,
    marks: tuple[Ids, Ids, Ids],
    covered: Floats,
    shares: Floats,
) -> None:
    """For each pair of routes, the share of the first one's `weight` that lies on or alongside the second.

    `marks` are by piece, line and segment, and start at 0. `covered` is by line.
    """
    piece_mark, line_mark, segment_mark = marks
    mark = 0
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        if pair == 0 or other != pairs[pair - 1, 1]:
            mark += 1
            for line in routes.lines[routes.offsets[other] : routes.offsets[other + 1]]:
                piece_mark[routes.piece[line]] = mark
                begin, end = near.first[routes.first_segment[line]], near.first[routes.first_segment[line + 1]]
                for segment in near.found[begin:end]:
                    if segment_mark[segment] != mark:
                        beside = routes.line_of[segment]
                        covered[beside] = covered[beside] * (line_mark[beside] == mark) + routes.shares[segment]
                        segment_mark[segment] = line_mark[beside] = mark
        total = shared = 0.0
        for position in range(routes.offsets[one], routes.offsets[one + 1]):
            line = routes.lines[position]
            part = min(covered[line], 1.0) * (line_mark[line] == mark)
            total += weight[position]
            shared += weight[position] * (1.0 if piece_mark[routes.piece[line]] == mark else part)
        shares[pair] = shared / total if total else 1.0


@kernel
def own_shares(routes: Sampled, near: Neighbors, apart: float, mark: Ids, passed: Floats, shares: Floats) -> None:
    """For each route, the share of its length that lies alongside a part of it more than `apart` earlier or later.

    By segment, `mark` starts at 0, and `passed` gets how far the route has come when it first and last passes.
    """
    for route in range(len(shares)):
        lines = routes.lines[routes.offsets[route] : routes.offsets[route + 1]]
        along = 0.0
        for line in lines:
            for own in range(routes.first_segment[line], routes.first_segment[line + 1]):
                middle = along + routes.sizes[own] / 2
                along += routes.sizes[own]
                for segment in near.found[near.first[own] : near.first[own + 1]]:
                    if mark[segment] != route + 1:
                        mark[segment], passed[segment, 0] = route + 1, middle
                    passed[segment, 1] = middle
        along = repeated = 0.0
        for line in lines:
            for own in range(routes.first_segment[line], routes.first_segment[line + 1]):
                middle = along + routes.sizes[own] / 2
                along += routes.sizes[own]
                if max(middle - passed[own, 0], passed[own, 1] - middle) > apart:  # each passes itself
                    repeated += routes.sizes[own]
        shares[route] = repeated / along if along else 0.0
