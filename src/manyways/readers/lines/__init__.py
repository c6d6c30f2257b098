"""Layers of lines. Read `line_layer`, which loads them with `features` and finds where they meet with `junctions`."""
