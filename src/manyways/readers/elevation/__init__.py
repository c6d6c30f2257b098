"""Heights for a graph's edges, from rasters. `elevation` drives the others."""
