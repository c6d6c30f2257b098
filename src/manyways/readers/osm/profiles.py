"""What OpenStreetMap's tags allow a driver, a cyclist or a walker to do."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

Tags: TypeAlias = Mapping[str, str]

DIRECTIONS = ("forward", "backward")

# km/h, where a way states no limit
ROAD_SPEEDS = {
    "motorway": 110,
    "motorway_link": 60,
    "trunk": 80,
    "trunk_link": 50,
    "primary": 60,
    "primary_link": 40,
    "secondary": 50,
    "secondary_link": 40,
    "tertiary": 40,
    "tertiary_link": 30,
    "unclassified": 30,
    "residential": 30,
    "road": 30,
    "service": 15,
    "living_street": 10,
}
MAIN_ROADS = frozenset(
    kind + link for kind in ("motorway", "trunk", "primary", "secondary", "tertiary") for link in ("", "_link")
)
_MOTORWAYS = frozenset(("motorway", "motorway_link"))
_SHARED = frozenset(ROAD_SPEEDS) - _MOTORWAYS | {"track", "path"}
_FOOTWAYS = frozenset(("footway", "pedestrian", "corridor", "platform", "elevator", "crossing"))

_OPEN, _LOCAL, _CLOSED = range(3)
_ACCESS = {
    **dict.fromkeys(("yes", "designated", "permissive", "official", "discouraged", "optional_sidepath"), _OPEN),
    **dict.fromkeys(("destination", "customers"), _LOCAL),
    **dict.fromkeys(("no", "private", "permit", "restricted", "residents", "military", "emergency"), _CLOSED),
    **dict.fromkeys(("agricultural", "forestry", "delivery", "service", "psv", "bus", "taxi"), _CLOSED),
    **dict.fromkeys(("use_sidepath", "dismount"), _CLOSED),
}
_ONEWAY = {
    **dict.fromkeys(("yes", "true", "1"), (True, False)),
    **dict.fromkeys(("-1", "reverse"), (False, True)),
    **dict.fromkeys(("no", "false", "0", "alternating"), (True, True)),
    "reversible": (False, False),  # for hours at a time, and we know no time
}
IMPLIED_ONE_WAY = {"junction": ("roundabout", "circular"), "highway": tuple(_MOTORWAYS)}  # unless tagged otherwise
_ESCALATOR = {"forward": (True, False), "backward": (False, True)}
CYCLEWAY_KEYS = ("cycleway", "cycleway:both", "cycleway:right", "cycleway:left")
_WALLS = frozenset(("wall", "fence", "hedge", "retaining_wall", "city_wall", "ditch", "debris"))
_FOOT_GATES = frozenset(("stile", "turnstile", "full-height_turnstile", "kissing_gate"))
_NO_OBSTACLE = frozenset(
    ("no", "entrance", "gate", "lift_gate", "swing_gate", "sliding_gate", "toll_booth", "border_control")
) | {"cattle_grid", "height_restrictor", "sally_port", "arch", "kerb", "bump_gate", "coupure"}
_FOR_LORRIES = re.compile(r"(weight|length|width|height|axleload)\w* *>")


@dataclass(frozen=True)
class Profile:
    modes: tuple[str, ...]  # its access keys, the most specific first
    usual: frozenset[str]  # the kinds of way that are open unless a tag closes them
    if_signed: frozenset[str]  # those that a tag for one of its modes can open
    speed: float | None  # km/h; None for that of the road
    cost: str

    def directions(self, tags: Tags) -> tuple[bool, bool]:
        """Whether a way may be used forward, and backward."""
        kind = way_kind(tags)
        if kind not in self.usual and kind not in self.if_signed:
            return False, False
        if tags.get("impassable") == "yes" or tags.get("smoothness") == "impassable":
            return False, False
        if self._is_motor and (tags.get("area") == "yes" or tags.get("service") == "emergency_access"):
            return False, False
        usual = kind in self.usual and (self._is_motor or tags.get("motorroad") != "yes")
        keys = (*self.modes, "access") if usual else self.modes
        forward, backward = (
            runs and _access(tags, keys, direction, _OPEN if usual else _CLOSED) != _CLOSED
            for runs, direction in zip(self._flow(tags), DIRECTIONS, strict=True)
        )
        return forward, backward

    def is_local(self, tags: Tags, direction: str) -> bool:
        """Whether a way is signed for those who have business on it."""
        return _access(tags, (*self.modes, "access"), direction, _OPEN) == _LOCAL

    def is_stopped_by(self, tags: Tags) -> bool:
        """Whether a node is a barrier that cannot be passed."""
        barrier = tags.get("barrier", "no")
        if barrier == "no":
            return False
        if self._is_motor:
            stops = barrier not in _NO_OBSTACLE
        else:
            stops = barrier in _WALLS or (barrier in _FOOT_GATES and "bicycle" in self.modes)
        # `access=yes` gets no car past a bollard: only a tag for the mode does.
        stops = stops or tags.get("locked") == "yes"
        keys = self.modes if stops else (*self.modes, "access")
        if "bicycle" in self.modes and tags.get("bicycle") == "dismount":
            return False
        return _access(tags, keys, "", _CLOSED if stops else _OPEN) == _CLOSED

    def restriction(self, tags: Tags) -> str | None:
        """A relation's rule for this profile, such as `no_left_turn`. One that holds at times holds always."""
        family, _, only_for = tags.get("type", "").partition(":")
        if family != "restriction" or "foot" in self.modes or (only_for and only_for not in self.modes):
            return None
        if not {mode.strip() for mode in re.split("[;,]", tags.get("except", ""))}.isdisjoint(self.modes):
            return None
        for key in (*(f"restriction:{mode}" for mode in self.modes), "restriction"):
            rule, _, condition = tags.get(key, tags.get(f"{key}:conditional", "")).partition("@")
            if rule and not _FOR_LORRIES.search(condition):
                return rule.strip() if rule.startswith(("no_", "only_")) and not rule.endswith("_on_red") else None
        return None

    @property
    def _is_motor(self) -> bool:
        return self.speed is None

    def _flow(self, tags: Tags) -> tuple[bool, bool]:
        for mode in self.modes:
            if flow := _ONEWAY.get(tags.get(f"oneway:{mode}", "")):
                return flow
        if "foot" in self.modes:
            return _ESCALATOR.get(tags.get("conveying", ""), (True, True))
        implied = any(tags.get(key) in values for key, values in IMPLIED_ONE_WAY.items())
        forward, backward = _ONEWAY.get(tags.get("oneway", "").lower(), (True, not implied))
        if forward == backward:
            return forward, backward
        against, contraflow = ("backward", "-1") if forward else ("forward", "yes")
        excepted = any(_ACCESS.get(tags.get(f"{mode}:{against}", "")) == _OPEN for mode in self.modes)
        if "bicycle" in self.modes:
            excepted |= any(
                tags.get(key, "").startswith("opposite")
                or (tags.get(f"{key}:oneway") in ("no", contraflow) and tags.get(key) not in ("no", "separate"))
                for key in CYCLEWAY_KEYS
            )
        return forward or excepted, backward or excepted


def way_kind(tags: Tags) -> str:
    return tags.get("highway") or ("ferry" if tags.get("route") == "ferry" else "")


def _access(tags: Tags, keys: Iterable[str], direction: str, default: int) -> int:
    """The verdict of the most specific key that gives one; of a list of values, the most open."""
    for key in keys:
        for listed in (tags.get(f"{key}:{direction}"), tags.get(key)):
            if listed and (known := [_ACCESS[value] for value in re.split(" *; *", listed) if value in _ACCESS]):
                return min(known)
    return default


PROFILES = {
    "drive": Profile(
        modes=("motorcar", "motor_vehicle", "vehicle"),
        usual=frozenset(ROAD_SPEEDS),
        if_signed=frozenset(("track", "pedestrian", "ferry")),
        speed=None,
        cost="time",
    ),
    "bike": Profile(
        modes=("bicycle", "vehicle"),
        usual=_SHARED | {"cycleway"},
        if_signed=_FOOTWAYS | _MOTORWAYS | {"bridleway", "busway", "ferry"},
        speed=15,
        cost="length",
    ),
    "walk": Profile(
        modes=("foot",),
        usual=_SHARED | _FOOTWAYS | {"steps"},
        if_signed=_MOTORWAYS | {"cycleway", "bridleway", "busway", "ferry"},
        speed=5,
        cost="length",
    ),
}
