"""The values in a file as a grid: they are costs, unless an option or the format says that they are heights."""

from os import PathLike
from typing import Any

from manyways.core.arrays import Array
from manyways.core.errors import needing_extras
from manyways.readers.files import as_path, naming_file, plain_name
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.moves import SLOPE_OPTIONS


def asks_for_slopes(options: dict[str, Any]) -> bool:
    return any(options.get(name) is not None for name in SLOPE_OPTIONS)


def grid_of(values: Array, options: dict[str, Any], *, are_heights: bool) -> Grid:
    options = {name: value for name, value in options.items() if value is not None}
    if not are_heights:
        return Grid(values, **options)
    if isinstance(options.get("friction"), str | PathLike):
        path = as_path("friction", options["friction"])
        with naming_file(path), needing_extras("A raster of friction"):
            if plain_name(path).suffix == ".npy":
                from manyways.readers.grids.npy import read_numbers

                options["friction"] = read_numbers(path)
            else:
                from manyways.readers.rasters.friction import read_friction

                options["friction"] = read_friction(path, values.shape, options.get("transform"), options.get("crs"))
    return Grid.from_elevation(values, **options)
