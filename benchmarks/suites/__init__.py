"""One module for each table of docs/benchmarks.md. Each has `run()`, which yields its rows."""
