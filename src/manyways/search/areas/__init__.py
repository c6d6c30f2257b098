"""Ends that are areas: their edges, and which of them are neighbours."""
