"""Exact searches: one route, or the cost to everywhere."""
