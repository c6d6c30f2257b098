"""Small OpenStreetMap files, written out for tests."""

import math
from xml.sax.saxutils import quoteattr

STEP = 0.0005  # degrees
METRES = math.radians(STEP) * 6_371_008.8


def tagged(tags):
    pairs = (tag.split("=", 1) for tag in tags.split(", ") if tag)
    return "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in dict(pairs).items())


def node(number, tags=""):
    """The units of its id count steps east, and the tens steps north."""
    north, east = divmod(abs(number), 10)
    return f'<node id="{number}" lat="{north * STEP:.7f}" lon="{east * STEP:.7f}">{tagged(tags)}</node>'


def way(number, refs, tags=""):
    points = "".join(f'<nd ref="{ref}"/>' for ref in refs)
    return f'<way id="{number}">{points}{tagged(f"highway=residential, {tags}")}</way>'


def relation(tags, source, via, target):
    middle = [("way", ref, "via") for ref in via] if isinstance(via, list) else [("node", via, "via")]
    members = [("way", source, "from"), *middle, ("way", target, "to")]
    listed = "".join(f'<member type="{kind}" ref="{ref}" role="{role}"/>' for kind, ref, role in members)
    return f'<relation id="1">{listed}{tagged(f"type=restriction, {tags}")}</relation>'


def document(*parts):
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6">', *parts, "</osm>"])


def ends(graph):
    return list(zip(*map(graph.places_at, graph.edge_ends), strict=True))


# 21 - 22 - 23
#  |    |    |
# 11 - 12 - 13      Each way is named for its ends: 1112 runs from 11 to 12.
#  |    |    |
#  1 -  2 -  3
BLOCKS = [(a, a + 1) for a in (1, 2, 11, 12, 21, 22)] + [(a, a + 10) for a in (1, 2, 3, 11, 12, 13)]
TOWN = [*map(node, (1, 2, 3, 11, 12, 13, 21, 22, 23)), *(way(100 * a + b, [a, b]) for a, b in BLOCKS)]
