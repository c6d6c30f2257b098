"""Street maps. `spots` and `index` find the spot nearest to a point, and `cutting` lets trips start and end there.

`alongside` tells how much of one route runs beside another. `heights` holds a map's height profile, `cues` says where a
route turns, and `tags` reads the attributes for them.
"""
