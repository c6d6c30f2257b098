"""What OpenStreetMap's tags allow a driver, a cyclist or a walker to do."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from manyways.readers.osm.access import CLOSED, FOR_LORRIES, OPEN, access
from manyways.readers.osm.ground import Going, cycling, driving, running, walking
from manyways.readers.osm.roads import (
    CYCLEWAY_KEYS,
    DIRECTIONS,
    FOOTWAYS,
    MOTORWAYS,
    ROADS,
    ROUNDABOUTS,
    Tags,
    way_kind,
)

_SHARED = ROADS - MOTORWAYS | {"track", "path", "ferry"}
_ON_FOOT = FOOTWAYS | {"steps"}
_ONEWAY = {
    **dict.fromkeys(("yes", "true", "1"), (True, False)),
    **dict.fromkeys(("-1", "reverse"), (False, True)),
    **dict.fromkeys(("no", "false", "0", "alternating"), (True, True)),
    "reversible": (False, False),  # for hours at a time, and we know no time
}
IMPLIED_ONE_WAY = {"junction": ROUNDABOUTS, "highway": tuple(MOTORWAYS)}  # unless tagged otherwise
_ESCALATOR = {"forward": (True, False), "backward": (False, True)}
_WALLS = frozenset(("wall", "fence", "hedge", "retaining_wall", "city_wall", "ditch", "debris"))
_FOOT_GATES = frozenset(("stile", "turnstile", "full-height_turnstile", "kissing_gate"))
_NO_OBSTACLE = frozenset(
    ("no", "entrance", "gate", "lift_gate", "swing_gate", "sliding_gate", "toll_booth", "border_control")
) | {"cattle_grid", "height_restrictor", "sally_port", "arch", "kerb", "bump_gate", "coupure"}
# On such a node, access tags are about the crossing, stop or place, and not about the way that runs through it.
_OTHER_THINGS = ("highway", "crossing", "railway", "public_transport", "traffic_sign", "amenity", "leisure", "shop")


@dataclass(frozen=True, eq=False)
class Profile:
    modes: tuple[str, ...]  # its access keys, the most specific first
    usual: frozenset[str]  # the kinds of way that are open unless a tag closes them
    if_signed: frozenset[str]  # those that a tag for one of its modes can open
    going: Callable[[Tags, float, bool], Going]  # from the tags, the speed limit, and whether a bike is pushed
    cost: str

    @property
    def is_motor(self) -> bool:
        return "motor_vehicle" in self.modes

    def way_access(self, tags: Tags) -> list[int]:
        """The verdict of the signs, forward and backward."""
        kind = way_kind(tags)
        if (kind not in self.usual and kind not in self.if_signed) or tags.get("impassable") == "yes":
            return [CLOSED, CLOSED]
        if self.is_motor and (tags.get("area") == "yes" or tags.get("service") == "emergency_access"):
            return [CLOSED, CLOSED]
        keys, default = ((*self.modes, "access"), OPEN) if self._is_usual(kind, tags) else (self.modes, CLOSED)
        if self.is_pushed(tags) and kind in _ON_FOOT:
            if tags.get("conveying", "no") != "no":
                return [CLOSED, CLOSED]
            keys, default = (*self.modes, "foot", "access"), OPEN
        return [
            access(tags, keys, direction, default) if runs else CLOSED
            for runs, direction in zip(self._flow(tags), DIRECTIONS, strict=True)
        ]

    def is_pushed(self, tags: Tags) -> bool:
        if "bicycle" not in self.modes:
            return False
        kind = way_kind(tags)
        is_for_walkers = kind in FOOTWAYS and access(tags, self.modes, "", CLOSED) == CLOSED
        return is_for_walkers or kind == "steps" or tags.get("bicycle") == "dismount"

    def node_access(self, tags: Tags) -> int:
        """The verdict on passing a node."""
        barrier = tags.get("barrier", "no")
        if barrier in ("no", "kerb") and any(key in tags for key in _OTHER_THINGS):
            return OPEN
        if self.is_motor:
            stops = barrier not in _NO_OBSTACLE
        else:
            stops = barrier in _WALLS or (barrier in _FOOT_GATES and "bicycle" in self.modes)
        # `access=yes` gets no car past a bollard: only a tag for the mode does.
        if stops or tags.get("locked") == "yes":
            return access(tags, self.modes, "", CLOSED)
        return access(tags, (*self.modes, "access"), "", OPEN)

    def restriction(self, tags: Tags) -> str | None:
        """A relation's rule for this profile, such as `no_left_turn`. One that holds at times holds always."""
        family, _, only_for = tags.get("type", "").partition(":")
        if family != "restriction" or "foot" in self.modes or (only_for and only_for not in self.modes):
            return None
        if not {mode.strip() for mode in re.split("[;,]", tags.get("except", ""))}.isdisjoint(self.modes):
            return None
        for key in (*(f"restriction:{mode}" for mode in self.modes), "restriction"):
            rule, _, condition = tags.get(key, tags.get(f"{key}:conditional", "")).partition("@")
            if rule and not FOR_LORRIES.search(condition):
                return rule.strip() if rule.startswith(("no_", "only_")) and not rule.endswith("_on_red") else None
        return None

    def _is_usual(self, kind: str, tags: Tags) -> bool:
        if self.is_motor:
            # A ferry that names only walkers or cyclists takes no cars.
            is_for_people = "foot" in tags or "bicycle" in tags or tags.get("ferry") in _ON_FOOT
            return kind in self.usual and not (kind == "ferry" and is_for_people)
        if kind == "cycleway" and (tags.get("bicycle") == "dismount" or "segregated" in tags):
            return True  # both tell of walkers
        return kind in self.usual and tags.get("motorroad") != "yes"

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
        excepted = any(access(tags, (f"{mode}:{against}",), "", CLOSED) == OPEN for mode in self.modes)
        if "bicycle" in self.modes:
            excepted |= any(
                tags.get(key, "").startswith("opposite")
                or (tags.get(f"{key}:oneway") in ("no", contraflow) and tags.get(key) not in ("no", "separate"))
                for key in CYCLEWAY_KEYS
            )
        return forward or excepted, backward or excepted


PROFILES = {
    "drive": Profile(
        modes=("motorcar", "motor_vehicle", "vehicle"),
        usual=ROADS | {"ferry"},
        if_signed=frozenset(("track", "pedestrian", "pier")),
        going=driving,
        cost="time",
    ),
    "bike": Profile(
        modes=("bicycle", "vehicle"),
        usual=_SHARED | {"cycleway"},
        if_signed=_ON_FOOT | MOTORWAYS | {"bridleway", "busway"},
        going=cycling,
        cost="perceived_length",
    ),
    "walk": Profile(
        modes=("foot",),
        usual=_SHARED | _ON_FOOT,
        if_signed=MOTORWAYS | {"cycleway", "bridleway", "busway"},
        going=walking,
        cost="perceived_length",
    ),
}
PROFILES["run"] = replace(PROFILES["walk"], going=running)
