"""`Route.smoothed` on a grid. `kernels` has the method, and `smoother` drives it."""
