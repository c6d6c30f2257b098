"""Grids. Read `grid`, then `moves` and `network`, which have the rules of movement, and `kernels`, which has its arcs.

`jump_rules` and `jump_kernels` are jump point search, which depends on those rules. `walk` and `route_kernels` measure
routes, and `snapping` finds a point's cell.
"""
