"""Graphs. Read `graph`, with its parts `located` and `priced`; then `topology` and `rules`, which turn edges and rules
into arcs; `network` and `kernels`; and last `streets`.

`labels` and `snapping` find nodes, `walk` and `common_pieces` measure routes, `connectivity` explains a missing one,
and `contraction` shrinks a graph for `matrix`.
"""
