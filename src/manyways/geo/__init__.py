"""Where things are. Read `projection`, then `coordinates` (nodes), `georeference` (cells), `shapes`, `headings`.

`areas` and `overlay` lay polygons over a map. They need the extra `geo`, so are imported only when one is given.
"""
