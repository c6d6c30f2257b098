"""Grids in full generality: 16 moves, and slopes that make a step cost more one way than the other.

`slopes` has the published cost functions, `table` turns any of them into what kernels read, `kernels` has the arcs,
and `network` drives those. `inputs` checks the heights and the friction.
"""
