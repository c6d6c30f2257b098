"""Points along the edges of a street map.

`index` finds the spot nearest to a point. `cuts` divides edges into pieces there, `layout` makes vertices and arcs of
those, and `network` lays them into a borrowed copy of the map's arrays. `cut_graph` is what a search then sees.
`alongside` tells how much of one route runs beside another.
`heights` holds a map's height profile, `cues` says where a route turns, and `tags` reads the attributes for them.
"""
