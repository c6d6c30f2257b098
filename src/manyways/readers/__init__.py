"""Maps and trips, from files and from other libraries' objects.

Start with `read`, which picks a reader by the file's extension, and `files`, which opens files and words errors.
The formats are in `grids`, `rasters`, `graphs`, `osm`, `tables` and `lines`, and demand is in `trips`. They share
`rows` (numbers in text), `nodes` and `degrees`. `adapters` and `from_networkx` serve `Graph.from_...`.

To add a reader, write a function from a path and options to a `Grid` or `Graph`, as in `grids/npy.py`, and list it in
`FORMATS` in `read`. That checks the options' names, and names the file in any `InputError` that the reader raises.
"""
