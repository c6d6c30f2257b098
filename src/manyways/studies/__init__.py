"""Route sets and flows for whole tables of trips. Read `batch`, then `job`, `pairs` and `run`.

`executors` turn each `chunk` of pairs into rows, which `folder` stores. `identity` and `manifest` tell whether a folder
holds the same job, and `study` reads one.
"""
