"""The arrows of a flow field."""

import math

import numpy as np
from matplotlib.cm import ScalarMappable

from manyways.core.arrays import Array
from manyways.plots import style
from manyways.plots.canvas import ROUTE_LAYER, Canvas
from manyways.results.flow_field import FlowField

_LEAST_SPACING = 8.5  # points
_LENGTH = 0.75  # of the spacing


def draw_flow(canvas: Canvas, flow: FlowField, colours: ScalarMappable) -> None:
    """The costs, under an arrow for each place, or for as many as there is room for."""
    canvas.draw_map()
    canvas.draw_values(flow.values, colours)
    places = _lattice(flow, canvas) if flow.edges is None else np.flatnonzero(flow.has_step)
    if not len(places):
        return
    stretch, least = np.array([1, canvas.view.aspect]), _LEAST_SPACING / canvas.points_per_unit
    tails, heads = canvas.xy(places), canvas.xy(flow.next_indices[places])
    sizes = np.hypot(*((heads - tails) * stretch).T)
    if flow.edges is None:
        lengths = np.full(len(places), max(least, sizes.min()))
    else:  # along its edge, and one in each square of the page
        shown = np.unique(np.floor(tails * stretch / least) @ (1, 1j), return_index=True)[1]
        shown = shown[sizes[shown] > 0]
        places, tails, heads, sizes = (values[shown] for values in (places, tails, heads, sizes))
        lengths = np.maximum(least, sizes)
    arrows = (heads - tails) * (_LENGTH * lengths / sizes)[:, None]
    canvas.ax.quiver(
        *tails.T,
        *arrows.T,
        color=[style.ink_on(colour) if flow.edges is None else style.INK for colour in _under(flow, places, colours)],
        pivot="middle" if flow.edges is None else "tail",
        angles="xy",
        scale_units="xy",
        scale=1,
        units="inches",
        width=0.012 * canvas.pen,
        headwidth=4,
        zorder=ROUTE_LAYER,
    )


def _under(flow: FlowField, places: Array, colours: ScalarMappable) -> Array:
    return np.asarray(colours.to_rgba(flow.values.take(places)))


def _lattice(flow: FlowField, canvas: Canvas) -> Array:
    """Every so many rows and columns, the cells that have a step."""
    shape = flow.space.shape
    sides = np.hypot(*((canvas.xy(np.array([shape[1], 1])) - canvas.xy(np.array([0]))) * (1, canvas.view.aspect)).T)
    strides = [math.ceil(_LEAST_SPACING / (side * canvas.points_per_unit)) for side in sides]
    lines = (np.arange(min(stride, size) // 2, size, stride) for stride, size in zip(strides, shape, strict=True))
    cells = np.ravel_multi_index(np.ix_(*lines), shape).ravel()
    return np.asarray(cells[flow.has_step[cells]])
