"""Exact searches. Read `trip` (ends and waypoints), then `shortest`.

That calls `classic` (BFS, Dijkstra's search and A*, with `heuristics`) or `fastest`, which picks among jump points,
`trees` on Dial's buckets, and `landmarks`. `distances` and `matrix` grow trees too. `loops` cuts out those that no
banned turn forces.
"""
