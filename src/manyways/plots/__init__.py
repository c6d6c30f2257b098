"""Pictures of routes, heat maps, distances and scores, in Matplotlib.

Read `pictures`, then `canvas` and its two kinds; `charts` has the pictures that are not maps. `page`, `scales`
and `style` serve them all, `notebook` is what Jupyter shows, and `web` draws the same in Bokeh. `player`
animates a trace.
"""

from manyways.plots.charts import plot_front, plot_history
from manyways.plots.pictures import figure_of, plot, plot_choice, plot_distances, plot_heat, plot_panels, plot_route

__all__ = [
    "figure_of",
    "plot",
    "plot_choice",
    "plot_distances",
    "plot_front",
    "plot_heat",
    "plot_history",
    "plot_panels",
    "plot_route",
]
