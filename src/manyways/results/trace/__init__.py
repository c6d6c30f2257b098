"""A search, step by step. `recorder` reads the state of a kernel as it runs, and `trace` is what the user sees."""
