"""Grids, graphs and the places in them. Input is checked here, once."""
