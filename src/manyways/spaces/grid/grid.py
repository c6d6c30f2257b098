"""`Grid`: a 2-D array of costs."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from manyways.core import checks
from manyways.core.arrays import Array, Flags, Floats, Ids, Ints, frozen
from manyways.core.checks import as_attrs, as_floats
from manyways.core.errors import InputError, needing_extras
from manyways.geo.georeference import Georeference, Transform
from manyways.geo.headings import angles_between, directions
from manyways.process.lazy import cached_property
from manyways.spaces.grid.cells import Cell, are_cells_inside, cell_inside, check_grid_shape, marked
from manyways.spaces.grid.clearance import Clearance, clearance_after
from manyways.spaces.grid.costs import as_cells, costs_and_walls
from manyways.spaces.grid.kernels import write_rows_and_columns
from manyways.spaces.grid.movement import Moves
from manyways.spaces.grid.moves import MOVE_COUNTS
from manyways.spaces.grid.network import network_of
from manyways.spaces.grid.priced.network import PricedGridNetwork, pricing_of
from manyways.spaces.grid.ruler import GridRuler
from manyways.spaces.grid.smoothing.smoother import Smoother
from manyways.spaces.grid.snapping import CellFinder
from manyways.spaces.grid.terrain.inputs import as_friction, as_heights
from manyways.spaces.grid.terrain.kernels import DIRECTIONS
from manyways.spaces.grid.terrain.network import TerrainNetwork
from manyways.spaces.grid.terrain.slopes import SlopeCost, Slopes
from manyways.spaces.grid.walk import GridWalk
from manyways.spaces.network import LeastCosts, Network
from manyways.spaces.places import XY, LatLon, Place
from manyways.spaces.prices import Prices, Pricing, scaled
from manyways.spaces.space import Formula, Space, extent_of

_MAX_SNAP = 5  # cells


class Grid(Space):
    """A 2-D array of cell costs. Cells are `(row, col)`, from 0.

    A step costs its length times the mean of its two cells. A cell is blocked if it is `inf`, NaN, masked
    or `nodata`; in a boolean array `True` is free at cost 1.

    Args:
        moves: 4; 8 to add the diagonals; or 16 to add knight's moves. One of those costs its length times the mean of
            the four cells that it crosses, and all four must be free.
        cut_corners: Allow a diagonal step even when a cell at its side is blocked.
        cell_size: A number, or `(height, width)`.
        transform: In place of `cell_size`, where the cells are: rasterio's `Affine`, or its six numbers.
        crs: The reference system of the transform, such as "EPSG:32633". With it, lengths are metres on the ground.
        attrs: Named arrays shaped like `costs`, for scores to read as `route[name]`.
        start, goal: Cells that the map marks as the ends of a trip.

    >>> Grid([[1, 1], [3, float("inf")]]).neighbors((0, 0))
    [((1, 0), 2.0), ((0, 1), 1.0)]
    """

    network: TerrainNetwork | PricedGridNetwork
    place_kind = item_kind = "cell"
    place_type = tuple
    _walk = GridWalk
    _clearance: Clearance | None = None
    _friction: Floats | None = None  # the costs, before a formula scaled them

    def __init__(
        self,
        costs: ArrayLike,
        *,
        moves: int = 8,
        cut_corners: bool = False,
        nodata: float | None = None,
        cell_size: float | tuple[float, float] = 1.0,
        transform: Iterable[float] | None = None,
        crs: Any = None,
        attrs: Mapping[str, ArrayLike] | None = None,
        start: Place | None = None,
        goal: Place | None = None,
    ) -> None:
        if moves not in MOVE_COUNTS:
            raise InputError(f"moves must be 4, 8 or 16, not {moves!r}.")
        if cut_corners and moves == 4:
            warnings.warn("cut_corners has no effect with 4 moves, which has no diagonals. Give moves=8.", stacklevel=2)
        costs = as_cells(costs)
        self._georeference = Georeference(costs.shape, cell_size, transform, crs)
        self._crs = self._georeference.crs
        self._moves = Moves(int(moves), bool(cut_corners), self._georeference.lengths, costs.shape[1])
        self._nodata = None if nodata is None else as_floats("nodata", nodata).item()
        self._costs, self._walls = costs_and_walls(costs, self._nodata, self._moves.lengths.max(), "Grid")
        self._attrs = as_attrs(attrs, self.shape, "cell")
        self._start = None if start is None else self.place_at(self.index(start, "start"))
        self._goal = None if goal is None else self.place_at(self.index(goal, "goal"))

    @classmethod
    def from_obstacles(cls, shape: tuple[int, int], obstacles: Iterable[Place], **options: Any) -> Self:
        """A grid of cost 1 in which the listed cells are blocked."""
        if np.shape(shape) != (2,):
            raise InputError(f"shape must be (rows, columns), not {shape!r}.")
        shape = (checks.whole_number("rows", shape[0], least=1), checks.whole_number("columns", shape[1], least=1))
        check_grid_shape(shape)
        return cls(~marked(shape, obstacles, "obstacle"), **options)

    @classmethod
    def from_elevation(
        cls,
        heights: ArrayLike,
        *,
        slope_cost: SlopeCost = "tobler",
        max_slope: float | str | None = None,
        friction: ArrayLike | None = None,
        moves: int = 16,
        nodata: float | None = None,
        **options: Any,
    ) -> Self:
        """A grid on which a step costs its horizontal length, times a function of its slope, times its mean friction.

        The slope is rise over run between the step's two cells, so uphill and downhill differ. Heights are in the unit
        of the lengths: metres, with a `crs`. A cell is blocked if its height is NaN, infinite, masked or `nodata`.
        The heights become the attribute `elevation`, and the friction becomes `costs`.

        Args:
            slope_cost: "tobler" or "naismith" for walking time in seconds, "herzog" or "llobera-sluckin" for energy,
                "length", or your own function from slopes to costs of 0 or more, with `inf` for a closed step.
            max_slope: Steps that are steeper, up or down, are closed: 0.25, or the same as "25%" or "14deg".
            friction: A factor for each cell, given as a `Grid`'s costs are, or one for all.
            options: As for `Grid`. Give `cell_size` or `transform`, since slopes depend on it.

        >>> hill = Grid.from_elevation([[0, 10]], cell_size=100)
        >>> [round(cost) for _, cost in hill.neighbors((0, 0)) + hill.neighbors((0, 1))]
        [101, 71]
        """
        levels = frozen(as_heights(heights, nodata))
        grid = cls(as_friction(friction, np.isnan(levels)), moves=moves, **options)
        slopes = Slopes.of(levels, grid._moves.steps, slope_cost, max_slope)
        attrs = {"elevation": levels} | grid._attrs
        return grid._changed(_moves=grid._moves.on(slopes), _attrs=attrs, _unit=slopes.unit)

    @property
    def shape(self) -> tuple[int, int]:
        """`(rows, columns)`."""
        return self._costs.shape[0], self._costs.shape[1]

    @property
    def moves(self) -> int:
        return self._moves.count

    @property
    def cut_corners(self) -> bool:
        return self._moves.cut_corners

    @property
    def heights(self) -> Floats | None:
        """Those that slopes are measured on, with NaN in voids; `None` if the grid is level."""
        return None if self._moves.slopes is None else self._moves.slopes.heights.reshape(self.shape)

    @property
    def walking_friction(self) -> Floats | None:
        """If slopes are priced in seconds, each cell's factor on that time, whatever the formula. Internal."""
        if self._moves.slopes is None or self._moves.slopes.unit != "seconds":
            return None
        return self._costs if self._friction is None else self._friction

    @property
    def cell_size(self) -> tuple[float, float]:
        """`(height, width)`; with a `crs`, in metres on the ground, in the middle row.

        Without a `transform`, the centre of a cell is at x = col × width, y = row × height.
        """
        return self._georeference.cell_size

    @property
    def transform(self) -> Transform | None:
        """`(a, b, c, d, e, f)`: a cell's first corner is at x = a × col + b × row + c, y = d × col + e × row + f."""
        return self._georeference.transform

    @property
    def georeference(self) -> Georeference:
        """Positions of cells and lengths of steps. Internal: it may change in any release."""
        return self._georeference

    @property
    def start(self) -> Cell | None:
        """The cell that the map marks as the start, such as a text maze's `S`."""
        return self._start

    @property
    def goal(self) -> Cell | None:
        """The cell that the map marks as the goal, such as a text maze's `G`."""
        return self._goal

    @property
    def component_count(self) -> int:
        """Into how many parts it falls. A step that `slope_cost` leaves open only one way still joins its cells."""
        return len(np.unique(self.network.label_components()[self._costs.ravel() < np.inf]))

    def with_costs(self, costs: ArrayLike | str | Formula, *, nodata: float | None = None) -> Self:
        """A copy with other costs: an array shaped like the grid, the name of an attribute, or a formula.

        An array replaces only the cells' costs: an earlier formula's turns, climb and totals stay. A name or a formula
        is the whole new cost, and keeps those only as part of `cost`, which holds any earlier formula.
        On slopes, an array or a name is the new friction, and steps that are too steep stay closed whatever is given.

        `inf` and NaN are costs, and are replaced. Walls (`False`, masked, `nodata`, `without`) stay, unless
        the new array is boolean and so says for itself where they are. `nodata` is by default the grid's own.
        """
        if callable(costs):
            if nodata is not None:
                raise InputError("nodata marks cells in an array of costs, and does not apply to a formula.")
            return self._with_formula(costs)
        is_name = isinstance(costs, str)
        given = as_cells(self._named_costs(costs) if isinstance(costs, str) else costs)
        marker = self._nodata if nodata is None else as_floats("nodata", nodata).item()
        # A formula may have given open cells the value of the grid's own nodata.
        is_a_cost = nodata is None and not is_name and marker is not None and np.any(self._costs == marker)
        if given.shape != self.shape:
            raise InputError(f"The new costs have shape {given.shape}, but the grid has {self.shape}.")
        voids = None if self.heights is None else np.isnan(self.heights)
        kept = voids, None if given.dtype == np.bool_ else self._walls
        blocked, longest = math.nan if is_a_cost else marker, self._moves.lengths.max()
        new_costs, walls = costs_and_walls(given, blocked, longest, "with_costs", kept)
        extras = None if is_name else self._extras_beside(new_costs)
        unit = self._moves.slopes.unit if self._moves.slopes and extras is None else None  # friction has none
        changed = self._changed(_costs=new_costs, _walls=walls, _nodata=marker, _extras=extras, _unit=unit)
        changed._friction = None
        if self._clearance is None:
            return changed
        if given.dtype == np.bool_:
            return changed._changed(_clearance=None)
        return changed.without(cells=(new_costs == np.inf) & (self._costs < np.inf))

    def without(
        self,
        *,
        cells: Iterable[Place] = (),
        area: Any = None,
        radius: float | None = None,
        nodes: None = None,
        edges: None = None,
    ) -> Self:
        """A copy in which `cells` are blocked: a list of cells, or a boolean array shaped like the grid.

        Args:
            area: Polygons, as for `Graph.without`. Every cell that has any part inside one is blocked, so no route
                slips through a thin one. Without a `transform`, x is col × width and y is row × height.
            radius: Widen these, every cell that is blocked already, and the map's edge, so that a disc of this radius
                overlaps none of them along any route, smoothed or not. It is in metres with a `crs`, and else in the
                units of `cell_size`. The copy keeps it: later obstacles are widened too, and none is widened twice.
        """
        if nodes is not None or edges is not None:
            raise InputError("A grid has no nodes or edges to close. Use without(cells=[(row, col), ...]).")
        walls = marked(self.shape, cells, "cell")
        if area is not None:
            with needing_extras("An area"):
                from manyways.spaces.areas import cells_in
            walls |= cells_in(area, self._georeference)
        if clearance := clearance_after(self._clearance, self._costs, walls, radius, self._georeference):
            walls = clearance.too_near(whole_cells=self._moves.has_knights or self._moves.squeezes)
        costs = self._costs.copy()
        costs[walls] = np.inf
        all_walls = walls if self._walls is None else walls | self._walls
        changed = self._changed(_costs=costs, _walls=all_walls, _clearance=clearance)
        changed.plain_network = self.plain_network.with_blocked(costs, walls)
        return changed

    def neighbors(self, place: Place) -> list[tuple[Cell, float]]:
        """`(cell, cost)` for each legal step: up, left, down, right, then the diagonals."""
        return [(self.place_at(cell), move.cost) for cell, move in self.network.moves_from(self.index(place)).items()]

    @property
    def prices(self) -> Prices:
        return replace(self._extras or Prices(), costs=self.plain_network.costs, scale=1.0)

    def priced(self, prices: Prices) -> Self:
        costs = scaled(self._costs, 0.0 if prices.costs is None else prices.scale)
        is_plain = prices.items is None and not prices.rises and not prices.turns
        extras = None if is_plain else replace(prices, costs=None)
        return self._changed(_costs=costs, _extras=extras, _unit=None, _friction=self.walking_friction)

    @property
    def longest_step(self) -> float:
        return self._moves.longest_step

    def _make_ruler(self) -> GridRuler:
        return GridRuler(self, self._moves)

    def pricing(self, rows: Sequence[Prices]) -> Pricing:
        return pricing_of(self.plain_network, rows, self._turn_angles)

    def index_each(self, places: Any, role: str) -> Ids:
        if are_cells_inside(self.shape, places):
            indices = np.ravel_multi_index(tuple(places.T), self.shape)
            if np.all(self._costs.take(indices) < np.inf):
                return np.asarray(indices, np.uint32)
        return super().index_each(places, role)

    def place_at(self, index: int) -> Cell:
        return divmod(int(index), self.shape[1])

    def places_at(self, indices: Ids) -> Ints:
        cells = np.empty((len(indices), 2), np.int64)
        np.divmod(indices, self.shape[1], out=(cells[:, 0], cells[:, 1]))
        return cells

    def places_along(self, steps: Ids, goal: int) -> Ints:
        cells = np.empty((len(steps) + 1, 2), np.int64)
        write_rows_and_columns(self.network.items_of(steps), goal, self._costs.shape[1], cells)
        return cells

    def xy_at(self, indices: Ids) -> Floats:
        return self._georeference.xy_of(self.places_at(indices))

    def open_places(self) -> Flags:
        return self._costs < np.inf

    def items_at(self, items: Array) -> Array:
        return self.places_at(items)

    def cells_of(self, items: Ids) -> Ints:
        return self.places_at(items)

    def item_ends(self) -> tuple[Any, ...]:
        return (slice(None),)

    def step_directions(self, steps: Ids, heads: Array) -> tuple[Array, Array]:
        straight = self.directions_between(self.places_at(self.network.nodes_left(steps)), self.places_at(heads))
        return straight, straight

    def distances_to_nearest(self, goals: Ids, least_costs: LeastCosts) -> Floats:
        moves, network = self._moves, self.network
        level = network_of(np.ones(self.shape), Moves(moves.count, False, moves.least_lengths[None], moves.width))
        return network.spread_to_vertices(least_costs(level, level.forward, np.unique(network.nodes_of(goals))))

    def smoother(self, max_offset: float | None) -> Callable[[Ids, Sequence[Place]], Ints]:
        return Smoother(self, self._costs_per_length, self._moves, self._clearance, max_offset)

    @cached_property
    def _costs_per_length(self) -> Floats:
        """With a formula's price for each cell spread over the cell's side."""
        if self._extras is None or self._extras.items is None:
            return self._costs
        return frozen(self._costs + self._extras.items.reshape(self.shape) / np.mean(self.cell_size))

    def route_key(self, steps: Ids, items: Ids, indices: Ids) -> Hashable:
        return self.places_at(indices).tobytes()

    def describe(self) -> dict[str, Any]:
        (rows, columns), free = self.shape, int(self.open_places().sum())
        size = {"kind": "grid", "rows": rows, "columns": columns, "free_cells": free, "moves": self.moves}
        marks = {"cell_size": list(self.cell_size), "start": self.start, "goal": self.goal}
        if slopes := self._moves.slopes:
            span = [float(extreme.reduce(slopes.heights)) for extreme in (np.fmin, np.fmax)]
            size |= {"slope_cost": slopes.name or "function", "max_slope": slopes.max_slope, "height_range": span}
        return size | marks | extent_of(self._georeference.bounds())

    def layout(self) -> list[Any]:
        return [self.shape]

    def geometry(self) -> list[Any]:
        return [self._crs, self.transform]

    def why_no_route(self, start: int, goal: int) -> str:
        slopes, causes = self._moves.slopes, ["prices of inf"] * (self._extras is not None)
        if slopes:
            limit = "" if slopes.max_slope is None else f" for max_slope={slopes.max_slope:.4g}"
            if slopes.name is None:  # the user's own function may close steps too
                limit = f"{limit} or for slope_cost" if limit else " for slope_cost"
            network = self.plain_network
            for role, end, arcs in (("start", start, network.forward), ("goal", goal, network.backward)):
                has_free_neighbor = end >= 0 and int(network.terrain.moves[end]) % (1 << self.moves)
                if has_free_neighbor and not network.moves_from(end, arcs):
                    return f"Every step at the {role} is too steep{limit}. Move it to gentler ground."
            causes.append(f"steps that are too steep{limit}")
        widened = f" Obstacles are widened by {self._clearance}, which closes narrower gaps." * bool(self._clearance)
        return (
            f"Blocked cells{''.join(f', or {cause}' for cause in causes)}{',' * bool(causes)} separate them.{widened}"
        )

    def label_pockets(self) -> Ids:
        return self.plain_network.label_components()

    @property
    def snaps_to(self) -> str:
        return f"cell that {self._clearance} leaves open" if self._clearance else super().snaps_to

    def __contains__(self, cell: object) -> bool:
        """Whether it is a free cell."""
        try:
            return self._index(cell, "cell") >= 0
        except InputError:
            return False

    def __repr__(self) -> str:
        free, slopes = np.count_nonzero(self._costs < np.inf), ", with slopes" * bool(self._moves.slopes)
        return f"<Grid: {self.shape[0]:,} × {self.shape[1]:,} cells, {free:,} free, {self.moves} moves{slopes}>"

    @cached_property
    def plain_network(self) -> TerrainNetwork:
        """Without a formula's prices. Internal."""
        return network_of(self._costs, self._moves)

    def _make_network(self) -> Network:
        return self.plain_network if self._extras is None else self.pricing([self.prices]).networks[0]

    def directions_between(self, cells: Array, others: Array) -> Array:
        where = self._georeference
        found = directions(where.xy_of(cells), where.xy_of(others), self._crs)
        return found if where.transform else found.conj()  # y counts rows, and the first is drawn on top

    def _turn_angles(self) -> Floats:
        """By heading and direction, for one row or, in degrees of longitude, for each."""
        steps, rows = DIRECTIONS[: self.moves], self.shape[0] if self._georeference.turn else 1
        cells = np.column_stack([np.arange(rows), np.zeros(rows)]).repeat(len(steps), axis=0)
        steps = np.tile(steps, (rows, 1))
        arriving, leaving = self.directions_between(cells - steps, cells), self.directions_between(cells, cells + steps)
        return angles_between(arriving.reshape(rows, -1, 1), leaving.reshape(rows, 1, -1))

    def _index(self, place: Place, role: str) -> int:
        shape: Any = self._costs.shape
        row, col = cell_inside(shape, place, role)
        if self._costs.item(row, col) == math.inf:
            if self._clearance and not self._clearance.obstacles[row, col]:
                raise InputError(
                    f"The {role} ({row}, {col}) is blocked by {self._clearance}: it is too near an obstacle or the "
                    "edge of the map. Choose another cell, or a smaller radius."
                )
            swap_fits = col < self.shape[0] and row < self.shape[1] and self._costs[col, row] < math.inf
            hint = f" Cells are (row, col): did you mean ({col}, {row}), which is free?" if swap_fits else ""
            raise InputError(f"The {role} ({row}, {col}) is a blocked cell.{hint}")
        return int(row * shape[1] + col)

    def _rules(self) -> list[Any]:
        extras = [] if self._extras is None else [*self._extras.facts(), *self.geometry()]
        slopes = [self._moves.slopes.heights, self._moves.slopes.pieces] if self._moves.slopes else []
        return [self.moves, self.cut_corners, self._moves.lengths, *slopes, *extras]

    def _placing(self) -> list[Any]:
        return self.geometry()

    def _usual_max_snap(self) -> float:
        return _MAX_SNAP * max(self.cell_size)

    def _nearest(self, point: LatLon | XY, role: str) -> tuple[int, float]:
        return CellFinder(self._costs, self._georeference).nearest(point, role)
