"""Graphs. Read `graph`, then `topology`, which turns edges and rules into arcs, `network` and `kernels`.

`labels` and `snapping` find nodes, `walk` measures routes, `connectivity` explains a missing one, and `contraction`
shrinks a graph for `matrix`.
"""
