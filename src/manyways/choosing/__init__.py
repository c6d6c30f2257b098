"""`optimize`: learn from a score which routes to try next."""
