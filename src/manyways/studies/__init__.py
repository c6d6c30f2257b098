"""Route sets and flows for whole tables of trips. Read `batch`, then `job`, `pairs` and `run`.

Threads or `dask_executor` turn each `chunk` of pairs into rows, which `folder` stores. `pacing` cuts the chunks,
`solving` finds their routes, and `sums` adds their flows exactly. `manifest` tells whether a folder holds the same job,
and `study` reads one, with `select_link`.
"""
