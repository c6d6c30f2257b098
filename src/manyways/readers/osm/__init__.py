"""OpenStreetMap. Read `osm`, then its steps: `file` (with the rules in `profiles` and `speeds`), `edges`, `turns`."""
