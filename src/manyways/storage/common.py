"""What grids and graphs both store: attributes, a formula's prices, and what describes the map."""

import math
import sys
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.checks import check_costs, number
from manyways.core.errors import InputError
from manyways.spaces.prices import Prices, TurnKind
from manyways.spaces.space import Space
from manyways.storage.columns import restore_column, store_column
from manyways.storage.container import Reader, Writer, require
from manyways.storage.values import decoded, encoded

Entries: TypeAlias = dict[str, Any]  # a part of the document
Fields: TypeAlias = dict[str, Any]  # of a space
_Space = TypeVar("_Space", bound=Space)


def store_common(writer: Writer, space: Space) -> Entries:
    attributes = [
        {
            "name": _name(name),
            "column": store_column(writer, f"attributes/{at}", values, f"The attribute {name!r}"),
            "unit": space._attr_units.get(name),
        }
        for at, (name, values) in enumerate(space.attrs.items())
    ]
    return {
        "costs": writer.add("costs", space.costs),
        "attributes": attributes,
        "formula": optional(space._extras, lambda prices: _stored_prices(writer, prices)),
        "crs": space.crs,
        "unit": encoded(space.unit),
        "left_out": encoded(space.left_out),
        "max_snap": encoded(space._max_snap),
    }


def restore_common(reader: Reader, stored: Entries, costs: Floats, *, stretch: float = 1.0) -> Fields:
    """`stretch` is as for `check_costs`."""
    check_costs(costs, lambda item: f"Item {item}", advice="", stretch=stretch)
    require(isinstance(stored["crs"], str | None), "crs")
    units = {decoded(attribute["name"]): attribute.get("unit") for attribute in stored["attributes"]}
    require(all(isinstance(unit, str | None) for unit in units.values()), "the unit of an attribute")
    return {
        "_costs": costs,
        "_attrs": {
            decoded(attribute["name"]): restore_column(reader, attribute["column"], costs.shape)
            for attribute in stored["attributes"]
        },
        "_attr_units": {name: unit for name, unit in units.items() if unit},
        "_extras": optional(stored["formula"], lambda formula: _restored_prices(reader, formula, costs.size)),
        "_crs": stored["crs"],
        "_unit": decoded(stored["unit"]),
        "_left_out": tuple((what, int(count)) for what, count in decoded(stored["left_out"]).items()),
        "_max_snap": optional(decoded(stored["max_snap"]), lambda limit: number("max_snap", limit, least=0)),
    }


def optional(value: Any, convert: Callable[[Any], Any]) -> Any:
    return None if value is None else convert(value)


def assembled(kind: type[_Space], fields: Fields) -> _Space:
    """The constructor would copy every array."""
    space = kind.__new__(kind)
    space.__setstate__(fields)
    return space


def is_within(values: Floats, least: float, most: float) -> bool:
    """NaN is not."""
    return not values.size or bool(least <= values.min() and values.max() <= most)


def _name(name: Any) -> Any:
    try:
        return encoded(name)
    except InputError as error:
        raise InputError(f"The name of an attribute {error}. Name it with text.") from None


def _stored_prices(writer: Writer, prices: Prices) -> Entries:
    return {
        "items": optional(prices.items, lambda items: writer.add("formula/items", items)),
        "rises": [
            {"weight": encoded(weight), "heights": writer.add(f"formula/heights/{at}", heights)}
            for at, (weight, heights) in enumerate(prices.rises)
        ],
        "turns": [
            {"weight": encoded(weight), "over": encoded(kind.least), "up_to": encoded(kind.most), "side": kind.side}
            for weight, kind in prices.turns
        ],
        "turn_costs": encoded(prices.table),
        "turn_times": encoded(prices.turn_times),
    }


def _restored_prices(reader: Reader, stored: Entries, count: int) -> Prices:
    def figure(value: Any, least: float = 0, most: float = sys.float_info.max) -> Any:
        """It keeps its type, which a fingerprint tells apart."""
        number("A formula's figure", value := decoded(value), least=least, most=most)
        return value

    def kind_of(turn: Entries) -> TurnKind:
        require(turn["side"] in (-1, 0, 1), "formula")
        least, most = (figure(turn[name], -math.inf, math.inf) for name in ("over", "up_to"))
        return TurnKind(least, most, turn["side"])

    items = optional(stored["items"], lambda name: reader.array(name, np.float64, (count,)))
    rises = [(figure(rise["weight"]), reader.array(rise["heights"], np.float64, (count,))) for rise in stored["rises"]]
    require(items is None or is_within(items, 0, math.inf), "formula")
    require(all(np.isfinite(heights).all() for _, heights in rises), "formula")
    return Prices(
        items=items,
        rises=tuple(rises),
        turns=tuple((figure(turn["weight"]), kind_of(turn)) for turn in stored["turns"]),
        table=figure(stored["turn_costs"]),
        turn_times=figure(stored["turn_times"]),
    )
