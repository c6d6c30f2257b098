"""Route sets and flows for whole tables of trips."""
