"""What every room uses. Nothing here knows of grids, graphs or files.

For Python: `errors`, `checks`, `arrays`, `tolerances` and `threads`; `paths` and `lists` hold many routes or
rows as flat arrays. For kernels, read `compiler`, then `accessors`, `heap`, `frontier`, `random` and `simd`.

A **kernel** is a Numba function over plain arrays. Outside this room it stands in a file whose name ends in `kernels`,
beside the Python that drives it. Kernels check nothing and allocate nothing: callers own every array, and pass fixed
types and layouts. Helpers take arrays and slices, but cannot return them. A kernel that can run long takes a work
limit, returns `PAUSED` when it is spent, and resumes when it is called again. That is when Python sees Ctrl-C.

A search runs over **vertices** and **arcs**, which map back to the user's nodes and edges.
A route is stored as its **steps**: on a graph the arcs that it takes, on a grid the cells that it leaves.
"""

PAUSED = -1
FINISHED = -2
NEEDS_ROOM = -3

WORK_LIMIT = 1 << 20  # arcs looked at in one call: tens of milliseconds
