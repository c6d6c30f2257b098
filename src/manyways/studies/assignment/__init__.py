"""From routes to flows: what each route travels, its path size, and exact sums of loads."""
