"""Grids. Read `grid`, then `movement`, which has the rules of movement, and `terrain`, which has the arcs.

`network` and `kernels` are the faster case of level ground with 4 or 8 moves, and `jump_rules` and `jump_kernels` its
jump point search. `walk` and `route_kernels` measure routes, and `snapping` finds a point's cell.
`cells` and `costs` check what users give, `clearance` widens obstacles, and `smoothing` straightens routes.
"""
