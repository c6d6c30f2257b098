"""Results to files. Read `save`, then `layer` and `blocks`, which turn any result into rows and shapes, some at a time.

`columns` has what the formats share about routes. Each other file is one format. A new one has
`write(result, path)`, and a line in `save.WRITERS`. `traces` has the formats that play a search.
"""
