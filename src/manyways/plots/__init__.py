"""Pictures of routes, heat maps and distances, in Matplotlib."""

from manyways.plots.pictures import figure_of, plot_choice, plot_distances, plot_heat, plot_panels, plot_route

__all__ = ["figure_of", "plot_choice", "plot_distances", "plot_heat", "plot_panels", "plot_route"]
