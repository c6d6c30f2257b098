"""The choices of movement on a grid. This imports nothing, so that the command line can list them at once."""

MOVE_COUNTS = (4, 8, 16)
MOVE_OPTIONS = ("moves", "cut_corners")  # of `Grid`, which every reader of grids passes on
SLOPE_OPTIONS = ("slope_cost", "max_slope", "friction")  # of `Grid.from_elevation`
