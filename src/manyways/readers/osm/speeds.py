"""OpenStreetMap's speed limits, in km/h, and its durations."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

MPH = 1.609344
_UNITS = {None: 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": MPH, "knots": 1.852}
_NUMBER = re.compile(rf"(\d{{1,3}}(?:\.\d+)?) *({'|'.join(filter(None, _UNITS))})?")
_ZONE = re.compile(r"([a-z-]+):(?:zone:?)?(\d{1,3})")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4})(?::(\d\d))?")
_ISO_DURATION = re.compile(r"PT(?:(\d{1,4})H)?(?:(\d{1,4})M)?(?:(\d{1,5})S)?")
_IN_MILES = ("gb", "uk", "us")

# A code such as "DE:rural" stands for its kind's usual limit, unless its country is listed as differing.
_KINDS = {
    "none": 130,
    "walk": 6,
    "living_street": 10,
    "bicycle_road": 30,
    "urban": 50,
    "rural": 90,
    "trunk": 110,
    "expressway": 120,
    "motorway": 130,
    "nsl_restricted": 30 * MPH,
    "nsl_single": 60 * MPH,
    "nsl_dual": 70 * MPH,
}
_COUNTRIES = {
    ("living_street", 7): "de",
    ("living_street", 20): "lv ru",
    ("urban", 30): "be-bru",
    ("urban", 40): "ar ph",
    ("urban", 60): "by ru za",
    ("rural", 70): "be-bru be-vlg",
    ("rural", 80): "ca-on ch dk fr nl no ph",
    ("rural", 100): "at de za",
    ("rural", 110): "ar",
    ("trunk", 90): "es",
    ("trunk", 100): "at ch nl ro",
    ("motorway", 100): "ph",
    ("motorway", 110): "by no ru",
    ("motorway", 70 * MPH): "gb uk",
    ("motorway", 120): "be ch",
    ("motorway", 140): "bg pl",
}
_CODES = {f"{country}:{kind}": limit for (kind, limit), listed in _COUNTRIES.items() for country in listed.split()}


def speed_limit(tags: Mapping[str, str], direction: str) -> float:
    """The limit `forward` or `backward` along a way, or NaN if it states none."""
    for key in (f"maxspeed:{direction}", "maxspeed", "maxspeed:type", "source:maxspeed", "zone:maxspeed"):
        if key in tags and (limit := _lowest(tags[key])):
            return limit
    return math.nan


def seconds(duration: str) -> float:
    """From `mm`, `hh:mm`, `hh:mm:ss` or `PT1H30M`; 0 if it is none of them."""
    found = _CLOCK.fullmatch(duration) or _ISO_DURATION.fullmatch(duration)
    return sum(int(part) * size for part, size in zip(found.groups("0"), (3600, 60, 1), strict=True)) if found else 0


@lru_cache(maxsize=1024)
def _lowest(listed: str) -> float:
    return min(filter(None, (_limit(part.strip()) for part in re.split("[;|]", listed.lower()))), default=0)


def _limit(text: str) -> float:
    if number := _NUMBER.fullmatch(text):
        return float(number[1]) * _UNITS[number[2]]
    if zone := _ZONE.fullmatch(text):
        return float(zone[2]) * (MPH if zone[1][:2] in _IN_MILES else 1)
    return _CODES.get(text) or _KINDS.get(text.rpartition(":")[2], 0)
