"""What snapping a point to a cell and to a node share: telling why a point is not on the map."""

from typing import Any

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.errors import InputError
from manyways.spaces.places import XY, LatLon

MOST_OUTSIDE = 0.25  # of the map's diagonal: a point further out is a mistake


def far_outside(point: LatLon | XY, role: str, distance: str, low: Any, high: Any, cause: str) -> InputError:
    return InputError(
        f"The {role} {point} is {distance} from the map, which spans x {low[0]:.8g} to {high[0]:.8g} "
        f"and y {low[1]:.8g} to {high[1]:.8g}. {cause}".rstrip()
    )


def not_on_earth(point: LatLon, role: str) -> InputError:
    return InputError(
        f"The {role} {point} is in degrees, but this map's coordinates are not known to be. "
        "Give XY(x, y) in the map's own coordinates, or say what they are with crs= or geographic=True."
    )


def likely_cause(xy: Floats, extent: Any, geographic: bool, swap_fits: bool) -> str:
    like_degrees = bool(np.all(np.abs(xy) <= 180))
    if swap_fits:
        return "Latitude and longitude look swapped." if geographic else "x and y look swapped."
    if geographic and not like_degrees:
        return "The map's coordinates are degrees: use LatLon(lat, lon)."
    if not geographic and like_degrees and np.abs(extent).max() > 360:
        return "These look like degrees, but the map's coordinates are not."
    return ""
