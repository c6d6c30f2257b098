"""How scores read an attribute, over the whole map or along routes, and what they say of a bad one."""

import math
from difflib import get_close_matches

import numpy as np
from numpy.typing import ArrayLike

from manyways.core.arrays import Array, Floats
from manyways.core.checks import as_floats
from manyways.core.errors import InputError
from manyways.spaces.space import Space
from manyways.spaces.walk import Walk

Attribute = str | ArrayLike

SCORE_NAMES = "cost", "turns", "left_turns", "right_turns", "u_turns"  # in a formula, any other name is an attribute
VERY_CLOSE = 0.85  # "primry" is to "primary", but "unpaved" is not to "paved"


def as_attribute(attribute: Attribute) -> Attribute:
    return attribute if isinstance(attribute, str) else np.asanyarray(attribute)  # with its mask


def values_in(space: Space, attribute: Attribute) -> Array:
    if not isinstance(attribute, str):
        values = np.asanyarray(attribute)
    elif attribute == "cost" and attribute not in space.attrs:
        values = space.costs
    else:
        try:
            values = space.attr(attribute)
        except InputError as error:
            meant = get_close_matches(str(attribute).lower(), SCORE_NAMES, 1, VERY_CLOSE)
            raise InputError(f"{error} Did you mean the score {meant[0]}?") if meant else error from None
    if values.shape != space.costs.shape:
        raise InputError(f"A score's array has shape {values.shape}, but the space's costs have {space.costs.shape}.")
    return values


def values_along(walk: Walk, attribute: Attribute) -> Array:
    return values_in(walk.space, attribute).take(walk.items)


def numbers_in(space: Space, attribute: Attribute, *, least: float = -math.inf) -> Floats:
    """An attribute's value on every edge or cell, flat. It must have one, of `least` or more, wherever one is open."""
    numbers = as_floats(f"The attribute {attribute_name(attribute)}", values_in(space, attribute)).ravel()
    numbers[space.costs.ravel() == math.inf] = max(least, 0)
    if not (is_fit := numbers >= least).all():
        item = int(is_fit.argmin())
        fault, advice = (
            ("missing (NaN)", f" {_how_to_fill(attribute)}") if np.isnan(numbers[item]) else ("negative", "")
        )
        raise InputError(
            f"The attribute {attribute_name(attribute)} is {fault} at {space.name_item(item)}, "
            f"so no search can add it up.{advice}"
        )
    return numbers


def numbers_along(walk: Walk, attribute: Attribute) -> Floats:
    numbers = as_floats(f"The attribute {attribute_name(attribute)}", values_along(walk, attribute))
    _refuse(walk, attribute, np.isnan(numbers), "missing (NaN)", _how_to_fill(attribute))
    return numbers


def amounts_along(walk: Walk, attribute: Attribute) -> Floats:
    return numbers_along(walk, attribute) * walk.shares


def _how_to_fill(attribute: Attribute) -> str:
    array = f"space.attrs[{attribute!r}]" if isinstance(attribute, str) else "array"
    return f"In Python, pass a filled array in its place: np.nan_to_num({array}, nan=VALUE)."


def durations_along(walk: Walk, attribute: Attribute) -> Floats:
    durations = numbers_along(walk, attribute)
    _refuse(walk, attribute, durations < 0, "negative", "Costs are 0 or more, and inf closes the way.")
    return durations


def _refuse(walk: Walk, attribute: Attribute, wrong: Array, fault: str, advice: str) -> None:
    if wrong.any():
        item = int(walk.items[wrong.argmax()])
        where = walk.space.name_item(item)
        raise InputError(f"The attribute {attribute_name(attribute)} is {fault} at {where}. {advice}")


def attribute_name(attribute: Attribute) -> str:
    if not isinstance(attribute, str):
        return "array"
    return attribute if attribute.isidentifier() else repr(attribute)
