"""A walker minds the longest stretch without shade, so a sunny step matters more the further back the last tree is."""

import matplotlib.pyplot as plt
import numpy as np

import manyways as mw

# A square of 2 m cells, with a grove to the north and lone trees to the south.
rows, cols = np.mgrid[:40, :70]
shade = (abs(rows - 10) < 4) & (abs(cols - 27) < 19)
for row, col in [(24, 11), (28, 20), (27, 30), (29, 40), (27, 50), (24, 59)]:
    shade |= np.hypot(rows - row, cols - col) < 1.6
square = mw.Grid(np.ones(shade.shape), cell_size=2, attrs={"sun": ~shade})
start, goal = (20, 2), (20, 67)


def sun_in_all(route: mw.Route) -> float:
    return float(route.step_costs @ route["sun"][1:])


longest_stretch = mw.scores.longest_run("sun")
figure, axes = plt.subplots(1, 2, figsize=(11, 3.8), layout="compressed")
for ax, name, sun in zip(axes, ["Least sun in all", "Shortest stretch"], [sun_in_all, longest_stretch], strict=True):
    route = mw.optimize(square, start, goal, sun + 0.2 * mw.scores.cost, budget=512, seed=1).route
    result = f"{name}: {sun_in_all(route):.0f} m of sun, at most {longest_stretch(route):.0f} m at once"
    print(result)
    route.plot(ax, title=result, whole_map=True)
    ax.contourf(2 * cols, 2 * rows, shade, levels=[0.5, 1], colors="seagreen", alpha=0.5, zorder=2)
figure.savefig("walker_in_the_shade.png", dpi=150)
