"""Graphs in exchange formats. Read `dimacs`, then `tntp`, then `graphml`, whose XML `graphml_file` parses."""
