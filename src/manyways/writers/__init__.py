"""Results to files. Read `save`, then `layer` and `blocks`, which turn any result into rows and shapes, some at a time.

Each other file is one format. A new one has `write(result, path)`, and a line in
`save.WRITERS`.
"""
