"""Destinations that are not paths."""
