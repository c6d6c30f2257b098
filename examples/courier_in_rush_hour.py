"""A courier leaves just before the rush: the time spent on the first streets sets the traffic on the later ones."""

import matplotlib.pyplot as plt
import numpy as np

import manyways as mw

# Streets on a lattice, in minutes. In the rush, those in the centre take up to five times as long.
ids = np.arange(15 * 25).reshape(15, 25)
tails, heads = np.r_[ids[:, :-1].ravel(), ids[:-1].ravel()], np.r_[ids[:, 1:].ravel(), ids[1:].ravel()]
xy = np.column_stack([ids.ravel() % 25, ids.ravel() // 25])
centre = np.exp(-((np.hypot(*((xy[tails] + xy[heads]) / 2 - (18, 7)).T) / 4.5) ** 4))
quiet = np.random.default_rng(1).uniform(0.9, 1.1, len(tails))
town = mw.Graph(tails, heads, quiet, directed=False, coords=xy, attrs={"rush": quiet * (1 + 4 * centre)})
west, east = ids[7, 0], ids[7, 24]

# The rush builds from 8:00 to 8:05. Both trips leave before that, but only one is past the centre in time.
figure, axes = plt.subplots(1, 2, figsize=(11, 4.4), layout="compressed")
for ax, (name, start, goal) in zip(axes, [("Westward", east, west), ("Eastward", west, east)], strict=True):
    minutes = mw.scores.arrival(["cost", "rush"], times=[10, 15])  # counted from 7:50
    choice = mw.optimize(town, start, goal, minutes)
    result = f"{name} at 7:50: {choice.score:.0f} min at best, {choice.scores[0]:.0f} by the shortest route"
    print(result)
    choice.plot(ax, title=result, whole_map=True)
    ax.add_patch(plt.Circle((18, 7), 4.5, color="crimson", alpha=0.12, linewidth=0))
    ax.text(18, 9.3, "jammed from 8:00", color="crimson", ha="center")
figure.savefig("courier_in_rush_hour.png", dpi=150)
