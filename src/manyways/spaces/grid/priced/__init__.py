"""Grids with prices beyond their cells' costs, such as for turns. `kernels` has the arcs, and `network` drives them."""
