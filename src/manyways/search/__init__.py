"""Exact searches. Read `trip` (ends and waypoints), then `shortest`.

That calls `classic` (BFS, Dijkstra's search and A*, with `heuristics`) or `fastest`, which picks among jump points,
`trees` on Dial's buckets, and `landmarks`. `one_to_many` grows trees too. `loops` cuts out those that no turn rule
makes worthwhile, and `own_route` checks a user's own.
"""
