"""Ends that are areas: their edges, the heuristic toward them, and which of them are neighbours."""
