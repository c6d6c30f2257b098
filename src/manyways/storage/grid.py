"""What a saved grid holds, and the checks that keep a search on it within bounds."""

import math
import operator
import sys
from typing import Any

import numpy as np

from manyways.core.arrays import Floats
from manyways.core.checks import number
from manyways.geo.georeference import Georeference
from manyways.spaces.grid.cells import check_grid_shape
from manyways.spaces.grid.clearance import Clearance
from manyways.spaces.grid.grid import Grid
from manyways.spaces.grid.movement import Moves
from manyways.spaces.grid.moves import MOVE_COUNTS
from manyways.spaces.grid.terrain.slopes import SLOPE_COSTS, Slopes
from manyways.storage.common import Entries, assembled, is_within, optional, restore_common, store_common
from manyways.storage.container import Reader, Writer, require
from manyways.storage.values import decoded, encoded

_MOST_COEFFICIENT = 1e250  # so that no sum of a piece's terms overflows


def store(writer: Writer, grid: Grid) -> Entries:
    def slopes(own: Slopes) -> Entries:
        heights = writer.add("slopes/heights", own.heights.reshape(grid.shape))
        pieces = writer.add("slopes/pieces", own.pieces)
        return {"heights": heights, "pieces": pieces, "name": own.name, "max_slope": encoded(own.max_slope)}

    def clearance(own: Clearance) -> Entries:
        return {"obstacles": writer.add("clearance/obstacles", own.obstacles), "radius": encoded(own.radius)}

    return store_common(writer, grid) | {
        "moves": grid.moves,
        "cut_corners": grid.cut_corners,
        "cell_size": None if grid.transform else grid.cell_size,
        "transform": grid.transform,
        "nodata": encoded(grid._nodata),
        "walls": optional(grid._walls, lambda walls: writer.add("walls", walls)),
        "friction": optional(grid._friction, lambda friction: writer.add("friction", friction)),
        "start": grid.start,
        "goal": grid.goal,
        "slopes": optional(grid._moves.slopes, slopes),
        "clearance": optional(grid._clearance, clearance),
    }


def restore(reader: Reader, stored: Entries) -> Grid:
    costs = reader.array(stored["costs"], np.float64, (None, None))
    check_grid_shape(shape := costs.shape)
    require(stored["moves"] in MOVE_COUNTS and isinstance(stored["cut_corners"], bool), "moves")
    where = Georeference(shape, 1.0 if stored["transform"] else stored["cell_size"], stored["transform"], stored["crs"])

    def cell(given: Any) -> tuple[int, int]:
        row, col = map(operator.index, given)
        require(0 <= row < shape[0] and 0 <= col < shape[1], "the start or the goal")
        return row, col

    def clearance(own: Entries) -> Clearance:
        radius = number("radius", decoded(own["radius"]), least=0)
        return Clearance(reader.array(own["obstacles"], np.bool_, shape), radius, where)

    moves = Moves(int(stored["moves"]), stored["cut_corners"], where.lengths, shape[1])
    if stored["slopes"] is not None:
        moves = moves.on(_slopes(reader, stored["slopes"], costs))
    fields = restore_common(reader, stored, costs, stretch=max(2.0, float(moves.lengths.max()))) | {
        "_georeference": where,
        "_moves": moves,
        "_nodata": optional(decoded(stored["nodata"]), float),
        "_walls": optional(stored["walls"], lambda name: reader.array(name, np.bool_, shape)),
        "_friction": optional(stored["friction"], lambda name: reader.array(name, np.float64, shape)),
        "_start": optional(stored["start"], cell),
        "_goal": optional(stored["goal"], cell),
        "_clearance": optional(stored["clearance"], clearance),
    }
    return assembled(Grid, fields)


def _slopes(reader: Reader, stored: Entries, costs: Floats) -> Slopes:
    """A slope picks its piece by arithmetic, so none may be NaN, and every one must have a piece."""
    heights = reader.array(stored["heights"], np.float64, costs.shape)
    highest, lowest = (float(extreme.reduce(heights, axis=None)) for extreme in (np.fmax, np.fmin))
    require(not (math.isinf(highest) or math.isinf(highest - lowest)), stored["heights"])
    require(np.all(costs[np.isnan(heights)] == np.inf), stored["heights"])
    pieces = reader.array(stored["pieces"], np.float64, (None, 8))
    begins, per_width, constants = pieces[:, :3].T
    require(
        np.isfinite(pieces[:, :2]).all()
        and begins[0] <= -sys.float_info.max / 2
        and np.all(begins[1:] >= begins[:-1])
        and per_width[0] == per_width[-1] == 0
        and is_within(np.diff(begins) * per_width[:-1], 0, 1.001)
        and is_within(constants[constants != np.inf], 0, _MOST_COEFFICIENT)
        and is_within(pieces[:, 3:], -_MOST_COEFFICIENT, _MOST_COEFFICIENT),
        stored["pieces"],
    )
    require(stored["name"] is None or stored["name"] in SLOPE_COSTS, "slopes")
    limit = optional(decoded(stored["max_slope"]), lambda given: number("max_slope", given, least=0))
    return Slopes(heights.ravel(), pieces, stored["name"], limit)
