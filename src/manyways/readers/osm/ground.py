"""How fast each traveller goes on a way, and how unwillingly."""

from collections.abc import Mapping
from typing import NamedTuple

from manyways.readers.osm.access import CLOSED, LOCAL, OPEN, access
from manyways.readers.osm.roads import (
    CYCLEWAY_KEYS,
    FOOTWAYS,
    OPEN_AIR,
    ROUNDABOUTS,
    TERTIARY,
    TRUNK,
    Tags,
    cover_of,
    rank_of,
    way_kind,
)

_ANY = float("inf")
_CAR, _BIKE, _FOOT = range(3)
_RIDING, _PUSHING, _CARRYING, _WALKING, _ON_STEPS, _FERRY = 15, 4, 2, 5, 3, 15  # km/h
_RUNNING = 10  # km/h
_SHARE_OF_LIMIT = 0.8
_FAST_TRAFFIC = 80  # km/h


def _table(rows: Mapping[str, tuple[float, ...]]) -> dict[str, tuple[float, ...]]:
    return {value: speeds for values, speeds in rows.items() for value in values.split()}


# A car's km/h where no limit is stated, and at most.
_ROAD_SPEEDS = _table(
    {
        "motorway": (95, _ANY),
        "trunk": (80, _ANY),
        "primary": (65, _ANY),
        "secondary": (55, _ANY),
        "tertiary": (40, 70),
        "motorway_link trunk_link": (45, 70),
        "primary_link secondary_link tertiary_link": (30, 50),
        "unclassified road": (25, 60),
        "residential": (25, 50),
        "service track": (12, 25),
    }
)
_CRAWLING = 8, 15  # alleys, living streets, pedestrian streets and piers
_FOR_ACCESS = ("parking_aisle", "driveway", "drive-through")  # values of `service`
_ON_A_ROUNDABOUT = 30

# The highest km/h by car, by bike and on foot. At 0 the way is closed.
_GROUND = {
    "surface": _table(
        {
            "asphalt paved concrete concrete:plates concrete:lanes chipseal": (_ANY, _ANY, _ANY),
            "paving_stones bricks metal wood": (40, _ANY, _ANY),
            "compacted fine_gravel": (40, 12, _ANY),
            "sett cobblestone:flattened": (30, 10, _ANY),
            "unpaved gravel": (30, 9, _ANY),
            "cobblestone unhewn_cobblestone pebblestone grass_paver": (20, 7.5, _ANY),
            "ground dirt earth": (20, 7.5, 4.5),
            "grass woodchips": (15, 6, 4.5),
            "sand mud rock stone scree snow ice": (10, 3, 3.5),
        }
    ),
    "tracktype": _table(
        {
            "grade1": (40, _ANY, _ANY),
            "grade2": (30, 11, _ANY),
            "grade3": (20, 8, _ANY),
            "grade4": (15, 6, 4.5),
            "grade5": (10, 4, 4.5),
        }
    ),
    "smoothness": _table(
        {
            "excellent good": (_ANY, _ANY, _ANY),
            "intermediate": (60, 14, _ANY),
            "bad": (30, 10, _ANY),
            "very_bad": (15, 6, _ANY),
            "horrible": (8, 4, 4.5),
            "very_horrible": (0, 2, 4),
            "impassable": (0, 0, 3.5),
        }
    ),
    "mtb:scale": _table(
        {"0": (_ANY, 12, _ANY), "1": (_ANY, 6, _ANY), "2": (_ANY, 3, 4.5), "3 4 5 6": (_ANY, 0, 4)},
    ),
    "sac_scale": _table(
        {
            "hiking": (_ANY, 6, 4.5),
            "mountain_hiking": (_ANY, 0, 3),
            "demanding_mountain_hiking": (0, 0, 2),
            "alpine_hiking demanding_alpine_hiking difficult_alpine_hiking": (0, 0, 0),
        }
    ),
}
_UNKNOWN_GROUND = {"track": 9, "path": 7.5, "bridleway": 6}  # km/h by bike


class Going(NamedTuple):
    speed: float  # km/h
    factor: float = 1.0  # the metres of good road that one metre here is worth
    access: int = OPEN
    is_trail: bool = False  # nothing says that it can be ridden
    cover: int = OPEN_AIR  # only of a main road with no lane or pavement. It adds to `factor` by its length


_IMPASSABLE = Going(0, _ANY, CLOSED)


def driving(tags: Tags, limit: float, is_pushed: bool) -> Going:
    if (kind := way_kind(tags)) == "ferry":
        return Going(_FERRY)
    usual, most = _CRAWLING if tags.get("service") == "alley" else _ROAD_SPEEDS.get(kind, _CRAWLING)
    if tags.get("junction") in ROUNDABOUTS:
        most = min(most, _ON_A_ROUNDABOUT)
    speed = min(_SHARE_OF_LIMIT * limit if limit > 0 else usual, most, *_ground_speeds(tags, _CAR).values())
    is_local = _is_being_built(tags) or (kind == "service" and tags.get("service") in _FOR_ACCESS)
    return Going(speed, access=LOCAL if is_local else OPEN) if speed else _IMPASSABLE


def _is_being_built(tags: Tags) -> bool:
    """Mappers leave `construction` on finished roads, so a tag that lets cars in counts for more."""
    has_works = tags.get("construction", "no") not in ("no", "minor", "widening")
    return has_works and access(tags, ("motorcar", "motor_vehicle", "vehicle", "access"), "", CLOSED) != OPEN


def cycling(tags: Tags, limit: float, is_pushed: bool) -> Going:
    if (kind := way_kind(tags)) == "ferry":
        return Going(_FERRY, 2)
    speeds, is_signed = _ground_speeds(tags, _BIKE), access(tags, ("bicycle",), "", CLOSED) == OPEN
    is_designated = tags.get("bicycle") in ("designated", "official")
    speed, dislike = min([_RIDING, *speeds.values()]), 1.0
    if not speeds and not is_designated:
        speed = _UNKNOWN_GROUND.get(kind, speed)
    if kind == "steps":
        has_ramp = "yes" in (tags.get("ramp"), tags.get("ramp:bicycle"), tags.get("ramp:stroller"))
        speed, dislike = min(speed, _CARRYING), 1 if has_ramp else 3
    elif is_pushed:
        speed, dislike = min(speed, _PUSHING), 4 / 3
    elif kind in FOOTWAYS and not is_designated:
        speed = min(speed, 12)  # among walkers
    if not speed:
        return _IMPASSABLE
    has_lane = any(tags.get(key, "").endswith(("lane", "track")) and "shared" not in tags[key] for key in CYCLEWAY_KEYS)
    fear, cover = (1, OPEN_AIR) if has_lane else _among_traffic(tags, kind, limit)
    is_rough = min(speeds.values(), default=0) <= _UNKNOWN_GROUND["path"]
    is_trail = kind in ("path", "footway", "bridleway") and is_rough and (is_pushed or not is_signed)
    dislike *= 1.5 if is_trail and not is_pushed else 1
    return Going(speed, fear * dislike * _RIDING / speed, OPEN, is_trail, cover)


def walking(tags: Tags, limit: float, is_pushed: bool) -> Going:
    if (kind := way_kind(tags)) == "ferry":
        return Going(_FERRY, 2)
    speed = min([_ON_STEPS if kind == "steps" else _WALKING, *_ground_speeds(tags, _FOOT).values()])
    if not speed or "via_ferrata_scale" in tags:
        return _IMPASSABLE
    has_pavement = tags.get("sidewalk") in ("both", "left", "right", "yes") or any(
        tags.get(f"sidewalk:{side}") == "yes" for side in ("both", "left", "right")
    )
    fear, cover = (1, OPEN_AIR) if has_pavement else _among_traffic(tags, kind, limit)
    is_exposed = tags.get("sac_scale") == "demanding_mountain_hiking"
    return Going(speed, fear * _WALKING / speed, LOCAL if is_exposed else OPEN, cover=cover)


def running(tags: Tags, limit: float, is_pushed: bool) -> Going:
    going = walking(tags, limit, is_pushed)
    return going if way_kind(tags) == "ferry" else going._replace(speed=going.speed * _RUNNING / _WALKING)


def _ground_speeds(tags: Tags, traveller: int) -> dict[str, float]:
    """By each key that tells of the ground. Of a list of values, the worst counts."""
    speeds: dict[str, float] = {}
    for key, table in _GROUND.items():
        for listed in tags[key].split(";") if key in tags else ():
            if row := table.get(listed.strip("+- ")):
                speeds[key] = min(row[traveller], speeds.get(key, _ANY))
    return speeds


def _among_traffic(tags: Tags, kind: str, limit: float) -> tuple[float, int]:
    """The factor and the cover, for one who has no lane or pavement."""
    rank = rank_of(kind)
    is_expressway = limit >= _FAST_TRAFFIC or tags.get("expressway") == "yes" or kind.endswith("_link")
    fear = 1 if rank < TRUNK else 5 if is_expressway else 2
    return fear, cover_of(tags) if rank >= TERTIARY else OPEN_AIR
