"""Pictures of routes, heat maps, distances and scores, in Matplotlib."""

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
