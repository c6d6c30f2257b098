"""OpenStreetMap. Read `osm`, then its steps: `file`, `edges`, `turns`, `barriers`, `delays` and `local`.

What the tags mean is in `profiles`, `access`, `ground`, `roads` and `speeds`.
"""
