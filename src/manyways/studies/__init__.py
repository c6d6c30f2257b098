"""Route sets and flows for whole tables of trips. Read `batch`, then `job`, `pairs` and `run`.

Threads or `dask_executor` turn each `chunk` of pairs into rows, which `folder` stores. `manifest` tells whether a
folder holds the same job, and `study` reads one.
"""
