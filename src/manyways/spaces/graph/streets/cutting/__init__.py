"""Trips between spots along edges.

`cuts` divides edges into pieces, `layout` makes vertices and arcs of those, and `network` lays them into a borrowed
copy of the map's `tables`. `cut_graph` is what a search then sees. For many trips at once, `terminals` joins spots to
the map without cutting it.
"""
