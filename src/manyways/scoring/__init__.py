"""Scores: ready ones, their arithmetic, and their text form."""
