"""The best route by a score. Read `optimize`; `learned` decides which routes to try."""
