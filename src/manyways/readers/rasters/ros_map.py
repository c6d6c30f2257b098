"""Occupancy maps of ROS's map_server: a YAML file that names an image."""

import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from manyways.core.arrays import Floats
from manyways.core.errors import InputError
from manyways.readers.files import file_error, find_beside, open_text, unexpected
from manyways.readers.rasters.image import Pixels, read_pixels
from manyways.spaces.grid.grid import Grid

_NEGATE = {"0": False, "false": False, "no": False, "1": True, "true": True, "yes": True}
_NAN_YAW = re.compile(r",\s*[+-]?\.?nan$", re.IGNORECASE)  # map_saver writes it for a map with no orientation
_MODES = ("trinary", "scale", "raw")


class _Settings:
    """The file's keys, as YAML nodes: they know their lines, and nothing is constructed from them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with open_text(path) as text:
                root = yaml.compose(text, yaml.SafeLoader)
        except (yaml.YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or "it holds what YAML does not allow"
            raise file_error(path, f"This is not valid YAML: {problem}.", mark and mark.line + 1) from None
        self._nodes: dict[str, Any] = {}
        for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
            if self._nodes.setdefault(_text(key), value) is not value:
                raise file_error(path, f"{_text(key)} is given twice.", key.start_mark.line + 1)

    def text(self, key: str, default: str | None = None) -> str:
        if key not in self._nodes and default is None:
            needed = "image, resolution, origin, occupied_thresh and free_thresh"
            raise file_error(self._path, f"There is no {key}. A ROS map needs {needed}.")
        return _text(self._nodes[key]) if key in self._nodes else str(default)

    def choice(self, key: str, default: str, allowed: tuple[str, ...]) -> str:
        chosen = self.text(key, default).lower()
        if chosen not in allowed:
            raise self.wrong(key, f"one of {', '.join(allowed)}")
        return chosen

    def numbers(self, key: str, count: int, wanted: str, low: float = -math.inf, high: float = math.inf) -> list[float]:
        text = self.text(key)
        words = (_NAN_YAW.sub(", 0", text) if key == "origin" else text).split(",")
        try:
            numbers = [float(word) for word in words]
        except ValueError:
            numbers = []
        if len(numbers) != count or not all(math.isfinite(number) and low <= number <= high for number in numbers):
            raise self.wrong(key, wanted)
        return numbers

    def wrong(self, key: str, wanted: str) -> InputError:
        return unexpected(self._path, self._nodes[key].start_mark.line + 1, f"{key} to be {wanted}", self.text(key))


def _text(node: Any) -> str:
    items = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return ", ".join(item.value if isinstance(item, yaml.ScalarNode) else "..." for item in items)


def read_ros_map(path: Path, **options: Any) -> Grid:
    """Occupied and unknown cells are blocked. The rest cost 1 a metre, plus their occupancy, from 0 to 1."""
    settings = _Settings(path)
    image = _image_path(path, settings)
    (size,) = settings.numbers("resolution", 1, "a positive number of metres", low=math.ulp(0))
    x, y, yaw = settings.numbers("origin", 3, "[x, y, yaw]")
    occupancy = _occupancy(read_pixels(image), settings)
    # The origin is the lower left corner, and the image's first row is its top one.
    cos, sin, rows = size * math.cos(yaw), size * math.sin(yaw), len(occupancy)
    transform = (cos, sin, x - rows * sin, sin, -cos, y + rows * cos)
    grid = Grid(np.ma.masked_where(~(occupancy < 1), 1 + occupancy), transform=transform, **options)
    unit = "metres" if np.all(np.isin(grid.costs, (1, np.inf))) else "metres × (1 + occupancy)"
    return grid.described(unit=unit, left_out={"unknown cells": int(np.isnan(occupancy).sum())})


def _image_path(path: Path, settings: _Settings) -> Path:
    named = path.parent / settings.text("image")
    # A saved map often holds an absolute path on the robot, and is then copied with its image.
    image = named if os.path.isfile(named) else find_beside(path, named.name)  # noqa: PTH113  (Path's can raise)
    if image is None:
        raise settings.wrong("image", "a file that exists, with its path taken from this file's folder")
    return image


def _occupancy(pixels: Pixels, settings: _Settings) -> Floats:
    """From 0 for free to 1 for occupied, in hundredths; NaN where it is unknown."""
    mode, negate = settings.choice("mode", "trinary", _MODES), _NEGATE[settings.choice("negate", "0", tuple(_NEGATE))]
    (occupied,) = settings.numbers("occupied_thresh", 1, "from 0 to 1", 0, 1)
    (free,) = settings.numbers("free_thresh", 1, "from 0 to occupied_thresh", 0, occupied)
    shade = pixels.colour.mean(axis=2)
    if mode == "raw":
        percent = np.rint(shade * 255 / pixels.white)
        occupancy = np.where(percent <= 100, percent / 100, np.nan)
    else:
        chance = (shade if negate else pixels.white - shade) / pixels.white
        between = np.round((chance - free) / (occupied - free or 1), 2) if mode == "scale" else np.nan
        occupancy = np.select([chance >= occupied, chance <= free], [1.0, 0.0], between)
    if pixels.opacity is not None:
        occupancy[pixels.opacity < 255] = np.nan
    return occupancy
