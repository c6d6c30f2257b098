"""Grids from rasters and pictures. Read `raster` (GeoTIFF) with `esri_ascii`, then `image` and `ros_map`."""
