"""The kinds of way, and how they rank."""

from collections.abc import Mapping
from typing import TypeAlias

Tags: TypeAlias = Mapping[str, str]

DIRECTIONS = ("forward", "backward")
CYCLEWAY_KEYS = ("cycleway", "cycleway:both", "cycleway:right", "cycleway:left")
ROUNDABOUTS = ("roundabout", "circular")

PATH, SERVICE, STREET, TERTIARY, SECONDARY, PRIMARY, TRUNK, MOTORWAY = range(8)
OPEN_AIR, ROOFED, UNDERGROUND = range(3)
_MAIN = {"tertiary": TERTIARY, "secondary": SECONDARY, "primary": PRIMARY, "trunk": TRUNK, "motorway": MOTORWAY}
_RANKS = {
    **dict.fromkeys(("service", "track", "living_street"), SERVICE),
    **dict.fromkeys(("residential", "unclassified", "road"), STREET),
    **{kind + link: rank for kind, rank in _MAIN.items() for link in ("", "_link")},
}
ROADS = frozenset(_RANKS) - {"track"}
MOTORWAYS = frozenset(("motorway", "motorway_link"))
FOOTWAYS = frozenset(("footway", "pedestrian", "corridor", "platform", "elevator", "crossing", "pier"))


def way_kind(tags: Tags) -> str:
    if kind := tags.get("highway"):
        return kind
    return "ferry" if tags.get("route") == "ferry" else "pier" if tags.get("man_made") == "pier" else ""


def cover_of(tags: Tags) -> int:
    tunnel = tags.get("tunnel", "no")
    if tunnel == "no" and tags.get("covered", "no") == "no":
        return OPEN_AIR
    is_below = tags.get("layer", "").startswith("-") or tags.get("location") == "underground"
    # A road that merely passes under a bridge or a building is often on a layer below it, so its length decides.
    return UNDERGROUND if tunnel != "no" and (tunnel != "building_passage" or is_below) else ROOFED


def rank_of(kind: str) -> int:
    """A main road is `TERTIARY` or higher."""
    return _RANKS.get(kind, PATH)
