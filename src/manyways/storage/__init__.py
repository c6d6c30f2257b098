"""Saved maps: a whole `Grid` or `Graph` in a .mwmap file. docs/prepared.md describes the format.

Start with `maps`. Then `graph`, `grid` and `common` each store some fields, and check them when they come back;
`hierarchy` is a cache beside them. Beneath are `columns`, `values` and the `container`.

What a release has written must always open. To store more, add an entry that may be missing, raise `VERSION`, and add
a file to `tests/storage/stored`.
"""
