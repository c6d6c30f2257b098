"""Places as people type them."""

import re

from manyways.spaces.places import XY, LatLon, Place

_WHOLE = r"([-+]?\d{1,18})(?:\.0+)?"
_BETWEEN = r"(?:\s*,\s*|\s+)"
_NODE = re.compile(_WHOLE)
_CELL = re.compile(rf"[(\[]?\s*{_WHOLE}{_BETWEEN}{_WHOLE}\s*[)\]]?")
_POINT = re.compile(rf"(latlon|xy)\s*[:(][\s(\[]*(?:lat=|x=)?([^\s,]+){_BETWEEN}(?:lon=|y=)?([^\s,)\]]+)[\s)\]]*")


def place_in(text: str) -> Place | None:
    """The number, cell or point that text spells, if any. A point's figures are checked as by `LatLon` and `XY`.

    >>> [place_in(text) for text in ("17", "4,2", "xy:1200,340", "home")]
    [17, (4, 2), XY(x=1200.0, y=340.0), None]
    """
    text = text.strip().lower()
    if node := _NODE.fullmatch(text):
        return int(node[1])
    if cell := _CELL.fullmatch(text):
        return int(cell[1]), int(cell[2])
    if point := _POINT.fullmatch(text):
        kind: type = LatLon if point[1] == "latlon" else XY
        place: Place = kind(point[2], point[3])
        return place
    return None
