"""`compile`: it runs each function on small maps. Read `compiling`, then `maps` and `jobs`."""
