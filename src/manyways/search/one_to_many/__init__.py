"""Least costs without their routes: `distances` and `corridor` to every place, and `matrix` between many."""
