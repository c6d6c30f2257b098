"""OpenStreetMap's access tags."""

import re
from collections.abc import Sequence

from manyways.readers.osm.roads import Tags

OPEN, LOCAL, CLOSED = range(3)
FOR_LORRIES = re.compile(r"(weight|length|width|height|axleload|wheels|occupants)\w* *[<>]|hazmat|trailer")
_VALUES = {
    **dict.fromkeys(("yes", "designated", "permissive", "official", "public"), OPEN),
    **dict.fromkeys(("discouraged", "optional_sidepath", "dismount"), OPEN),
    **dict.fromkeys(("destination", "customers"), LOCAL),
}
_CONDITIONAL = re.compile(r"([^@;]+)@ *(\([^)]*\)|[^;]*)")


def access(tags: Tags, keys: Sequence[str], direction: str, default: int) -> int:
    """The verdict of the most specific key that gives one.

    No time of travel is known, so what is open at some times and not at others is `LOCAL`.
    """
    at_times: list[int] = []
    for key in keys:
        for name in (f"{key}:{direction}", key):
            if rules := tags.get(f"{name}:conditional"):
                found = _CONDITIONAL.findall(rules)
                at_times += [_verdict(value, key, keys) for value, when in found if not FOR_LORRIES.search(when)]
            if (listed := tags.get(name)) and listed != "unknown":
                return _overall(_verdict(listed, key, keys), at_times)
    return _overall(default, at_times)


def _overall(usual: int, at_times: list[int]) -> int:
    return usual if at_times.count(usual) == len(at_times) else LOCAL


def _verdict(listed: str, key: str, keys: Sequence[str]) -> int:
    """Of a list, the most open. A value that is not known closes the way, unless it is the mode: `access=foot`."""
    values = [value.strip() for value in listed.lower().split(";")]
    # Mappers write `access=destination` for signs that bind only motor traffic.
    if key == "access" and "destination" in values and "motor_vehicle" not in keys:
        return OPEN
    return min(OPEN if value in keys else _VALUES.get(value, CLOSED) for value in values)
