"""What files and printed figures say of a route, beyond its cost and its line."""
