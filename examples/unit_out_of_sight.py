"""A game unit passes a guard whose aim improves while it is in sight, so a step's risk depends on those before."""

from itertools import accumulate

import matplotlib.pyplot as plt
import numpy as np

import manyways as mw

walls = np.zeros((32, 56), bool)
for col in range(17, 41, 4):  # a row of pillars
    walls[16:18, col : col + 2] = True
walls[7:9, :22] = walls[7:9, 35:] = True  # the guard looks through a gate
guard, start, goal = (0, 28), (11, 2), (11, 53)

cells = np.moveaxis(np.indices(walls.shape), 0, -1)
rays = np.rint(np.linspace(guard, cells, 100)).astype(int)
seen = ~walls[rays[..., 0], rays[..., 1]].any(axis=0)
yard = mw.Grid(~walls, attrs={"seen": seen})


def risks(route: mw.Route) -> list[int]:
    """1 for the first step in sight, 2 for the next, and so on. Cover makes the guard start again."""
    return list(accumulate(route["seen"].tolist(), lambda aim, in_sight: aim + 1 if in_sight else 0, initial=0))


choice = mw.optimize(yard, start, goal, lambda route: route.cost + sum(risks(route)), seed=1)
figure, (plan, chart) = plt.subplots(1, 2, figsize=(11, 4), width_ratios=[3, 2], layout="compressed")
mw.plots.plot(yard, plan, title="The guard, at the top, sees the red ground")
plan.contourf(seen, levels=[0.5, 1], colors="crimson", alpha=0.15, zorder=2)
plan.plot(guard[1], guard[0] + 0.5, "v", color="crimson", markersize=10)
for name, route, colour in (("shortest", choice.routes.shortest, "navy"), ("best", choice.route, "darkorange")):
    print(f"The {name} route: {route['seen'].sum()} steps in sight, risk {sum(risks(route))}")
    plan.plot(*route.xy.T, color=colour, linewidth=2.5, zorder=3)
    chart.plot(risks(route), color=colour, label=f"{name}: {sum(risks(route))} in all")
chart.set(xlabel="step", ylabel="risk of the step")
chart.legend()
figure.savefig("unit_out_of_sight.png", dpi=150)
