"""Rules that depend on where a route has been: turn costs, and local-only edges. Each adds vertices to a topology."""
