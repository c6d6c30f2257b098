"""Python values as JSON, without pickle. One that JSON lacks is `{"kind": content}`."""

import datetime as dt
import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from manyways.core.errors import InputError, needing_extras

_PLAIN = {type(None), bool, int, float, str}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def encoded(value: Any) -> Any:
    """Only exact types, since a subclass would not come back as it was."""
    kind = type(value)
    if kind is int and value.bit_length() > 63:
        return {"int": hex(value)}
    if kind is float and not math.isfinite(value):
        return {"float": repr(value)}
    if kind in _PLAIN:
        return value
    if kind is list:
        return _each(value)
    if kind in _COLLECTIONS.values():
        return {kind.__name__: _each(value)}
    if kind in _ENCODERS:
        return {kind.__name__.lower(): _ENCODERS[kind](value)}
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind not in "VT":
        array = np.asarray(value)
        content = _each(array.flat) if array.dtype == object else array.tobytes().hex()
        return {"array" if kind is np.ndarray else "scalar": [array.dtype.str, list(array.shape), content]}
    match kind.__module__.partition(".")[0], kind.__name__:
        case "pandas", "NAType" | "NaTType":
            return {"pandas": kind.__name__.removesuffix("Type")}
        case "pandas", "Timestamp":
            return {"timestamp": [encoded(value.asm8), _zone(value.tzinfo)]}
        case "pandas", "Timedelta":
            return {"duration": encoded(value.asm8)}
        case "shapely", _ if hasattr(value, "wkb_hex"):
            return {"wkb": value.wkb_hex}
    raise InputError(f"holds {value!r:.80}, and a {kind.__name__} cannot be stored without pickle")


def decoded(stored: Any) -> Any:
    if type(stored) is list:
        return stored if set(map(type, stored)) <= _PLAIN else list(map(decoded, stored))
    if type(stored) is not dict:
        return stored
    ((kind, content),) = stored.items()
    return _DECODERS[kind](decoded(content))


def _each(values: Iterable[Any]) -> list[Any]:
    return list(map(encoded, values))


def _zone(zone: dt.tzinfo | None) -> Any:
    """Its name, or its fixed offset."""
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # the second is pytz's
        return name
    if (offset := zone.utcoffset(None)) is None:
        raise InputError(f"holds a time in the zone {zone!r:.80}, which has no name to be stored by")
    return encoded(offset)


def _zone_from(stored: Any) -> dt.tzinfo | None:
    return None if stored is None else ZoneInfo(stored) if isinstance(stored, str) else dt.timezone(stored)


def _clock(value: dt.datetime | dt.time) -> list[Any]:
    return [value.replace(tzinfo=None).isoformat(), _zone(value.tzinfo), value.fold]


def _clock_from(kind: Any) -> Callable[[Any], Any]:
    return lambda parts: kind.fromisoformat(parts[0]).replace(tzinfo=_zone_from(parts[1]), fold=parts[2])


def _array(parts: list[Any]) -> Any:
    dtype, shape, content = parts
    if np.dtype(dtype) == object:
        return np.fromiter(content, object, len(content)).reshape(shape)
    return np.frombuffer(bytes.fromhex(content), dtype).reshape(shape)


def _library(name: str) -> Any:
    with needing_extras("An attribute or label of this map"):
        return import_module(name)


def _timestamp(parts: list[Any]) -> Any:
    moment, zone = _library("pandas").Timestamp(parts[0]), _zone_from(parts[1])
    return moment if zone is None else moment.tz_localize("UTC").tz_convert(zone)


_ENCODERS: dict[type, Callable[[Any], Any]] = {
    dict: lambda value: [_each(pair) for pair in value.items()],
    bytes: bytes.hex,
    complex: repr,
    Decimal: str,
    UUID: str,
    Fraction: lambda value: _each(value.as_integer_ratio()),
    dt.date: dt.date.isoformat,
    dt.datetime: _clock,
    dt.time: _clock,
    dt.timedelta: lambda value: [value.days, value.seconds, value.microseconds],
}
_DECODERS: dict[str, Callable[[Any], Any]] = {
    **_COLLECTIONS,
    "int": lambda digits: int(digits, 16),
    "float": float,
    "dict": dict,
    "bytes": bytes.fromhex,
    "complex": complex,
    "decimal": Decimal,
    "uuid": UUID,
    "fraction": lambda parts: Fraction(parts[0], parts[1]),
    "date": dt.date.fromisoformat,
    "datetime": _clock_from(dt.datetime),
    "time": _clock_from(dt.time),
    "timedelta": lambda parts: dt.timedelta(*parts),
    "array": _array,
    "scalar": lambda parts: _array(parts)[()],
    "pandas": lambda name: {"NA": _library("pandas").NA, "NaT": _library("pandas").NaT}[name],
    "timestamp": _timestamp,
    "duration": lambda value: _library("pandas").Timedelta(value),
    "wkb": lambda digits: _library("shapely").from_wkb(digits),
}
