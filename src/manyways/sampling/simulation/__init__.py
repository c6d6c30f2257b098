"""Route sets by simulation: draw k is the cheapest route under metric k, a random change of the whole map's costs.

The metrics belong to the map and the seed, so one search serves all trips that have an end in common. Read `sampler`,
then `metrics`. `search_kernels` solves 32 metrics at once, and `set_kernels` reads each trip's routes off the result.
"""
