"""Lengths and times as people type them, such as 10km or 2h."""

import re
from contextlib import suppress

import click

import manyways as mw

_METRES = {
    **dict.fromkeys(("m", "metre", "meter"), 1.0),
    **dict.fromkeys(("k", "km", "kilometre", "kilometer"), 1000.0),
    **dict.fromkeys(("mi", "mile"), 1609.344),
    **dict.fromkeys(("yd", "yard"), 0.9144),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
}
_LENGTH = re.compile(r"([-+]?[\d.,]*\d\.?(?:e[-+]?\d+)?)\s*([a-z]*?)s?")
_SECONDS = {"h": 3600, "m": 60, "s": 1}  # by a unit's first letter
_TIME = re.compile(r"(\d+\.?\d*|\.\d+)\s*(hours?|hrs?|h|minutes?|mins?|seconds?|secs?|s)\s*")


def parse_max_cost(unit: str | None, text: str | None) -> float | None:
    """In the `unit` of the costs."""
    if text is None:
        return None
    with suppress(ValueError):
        return float(text)
    typed = text.strip().lower()
    if not typed or _TIME.sub("", typed):
        raise mw.InputError(f"--max-cost takes a number, or a time such as 2h, 90min or 1h30min, not {text!r}.")
    if unit != "seconds":
        known = f"are {unit}" if unit else "are not known to be seconds"
        raise mw.InputError(f"--max-cost {text} is a time, but these costs {known}. Give a plain number.")
    return sum(float(number) * _SECONDS[name[0]] for number, name in _TIME.findall(typed))


def parse_length(space: "mw.Space", text: str) -> float:
    """In the unit of the space's lengths."""
    found = _LENGTH.fullmatch(text.strip().lower())
    if found and "," in found[1]:
        raise mw.InputError(f"The comma in --length {text} could mark thousands or decimals. Write 1500m or 1.5km.")
    if not found or found[1].count(".") > 1 or (found[2] or "m") not in _METRES:
        raise mw.InputError(
            f"--length takes a number, with m, km, mi, yd or ft or in the map's own unit, not {text!r}."
        )
    if found[2] and not (space.has_metres or (space.unit == "metres" and not space.has_lengths)):
        raise mw.InputError(
            f"This map's lengths are not known to be metres. Give --length in its own unit, without {found[2]}."
        )
    return float(found[1]) * _METRES[found[2] or "m"]


class Share(click.ParamType):  # type: ignore[type-arg]
    """0.05, or 5%."""

    name = "share"

    def convert(self, value: str | float, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            self.fail(f"{text!r} is not a share, such as 0.05 or 5%.", param, ctx)
