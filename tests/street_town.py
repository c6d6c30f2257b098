"""A small street map, and a trip whose ends and waypoint lie along its edges."""

import numpy as np

import manyways as mw

UTM = "EPSG:32635"
ORIGIN = np.array([385_000.0, 6_672_000.0])
CORNERS = {"w": (-400, 0), "a": (0, 0), "b": (200, 150), "c": (200, -150), "d": (400, 0), "e": (800, 0)}
NAMES = ["West Road", "High Road", "High Road", "Low Road", "Low Road", "East Road"]
LENGTHS = np.array([400.0, 250, 250, 250, 250, 500])


def at(x, y):
    return mw.XY(*(np.add(ORIGIN, (x, y))))


# East Road bends, and is stored against the direction of travel.
TOWN = mw.Graph(
    list("wabace"),
    list("abdcdd"),
    LENGTHS * (1, 1, 1, 1.1, 1.1, 2),
    directed=False,
    coords={node: ORIGIN + xy for node, xy in CORNERS.items()},
    shapes=[None] * 5 + [[np.add(ORIGIN, (600, 150))]],
    attrs={"name": NAMES, "length": LENGTHS, "time": LENGTHS / 10, "lanes": [2] * 6},
    crs=UTM,
    streets=True,
)
HOME, DOOR = at(-100, 7), np.add(ORIGIN, (-100, 0))  # three quarters along West Road
SHOP, TILL = at(97, -79), np.add(ORIGIN, (100, -75))  # halfway from a to c
WORK, GATE = at(474, 68), np.add(ORIGIN, (480, 60))  # 100 m up East Road
