"""Round trips of a given length.

Read `loops` first. `search` runs rounds of drawing: `region` is what a loop can reach, `drawing` (with `kernels`)
completes loops there, `pool` measures and picks them, and `steering` prices the map for a score.
"""
