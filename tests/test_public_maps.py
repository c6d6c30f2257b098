"""Published benchmarks: Moving AI's lengths, and SciPy's distances on a separate parse of the road files."""

import random

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import manyways as mw

TRIPS_FOR_EACH_MAP = 60


def scipy_distances(edges, node_count, start):
    cheapest = edges.groupby(["tail", "head"], as_index=False)["cost"].min()  # SciPy would add parallel edges up
    matrix = csr_array((cheapest["cost"], (cheapest["tail"] - 1, cheapest["head"] - 1)), (node_count, node_count))
    return dijkstra(matrix, indices=start - 1)


def test_moving_ai_lengths(data):
    paths = [path for path in sorted(data.glob("movingai/*/*.scen*")) if "battleground" not in path.name]
    assert len(paths) >= 13
    for path in paths:
        scenario = mw.read_scenario(path)
        for start, goal, length in random.Random(1).sample(scenario.trips, TRIPS_FOR_EACH_MAP):
            assert mw.shortest(scenario.grid, start, goal).cost == pytest.approx(length, abs=0.01), (path, start, goal)


def test_swamp_is_free_and_water_is_not(data):
    grid = mw.read(data / "movingai/wc3maps512/battleground.map.scen")
    assert np.isfinite(grid.costs).sum() == 92_268


@pytest.mark.parametrize(
    ("name", "header_lines", "node_count", "geographic"),
    [
        ("USA-road-d.NY.gr.gz", 7, 264_346, True),
        ("USA-road-t.NY.gr.gz", 7, 264_346, True),
        ("rome99.gr", 15, 3353, False),
    ],
)
def test_dimacs_distances(data, name, header_lines, node_count, geographic):
    path = data / "dimacs" / name
    graph = mw.read(path)
    edges = pd.read_csv(path, sep=" ", skiprows=header_lines, names=["kind", "tail", "head", "cost"])
    assert (len(graph.costs), graph.geographic) == (len(edges), geographic)
    for start in random.Random(1).sample(range(1, node_count + 1), 2):
        np.testing.assert_array_equal(mw.distances(graph, start), scipy_distances(edges, node_count, start))


@pytest.mark.parametrize(
    ("name", "node_count", "first_thru", "geographic"),
    [
        ("Anaheim_net.tntp", 416, 39, None),
        ("ChicagoRegional_net.tntp.gz", 12_982, 1791, False),
        ("ChicagoSketch_net.tntp", 933, 1, False),
        ("SiouxFalls_net.tntp", 24, 1, True),
        ("Sydney_net.tntp.gz", 33_113, 3265, True),
        ("berlin-center_net.tntp.gz", 12_981, 866, False),
    ],
)
def test_tntp_distances(data, name, node_count, first_thru, geographic):
    path = data / "tntp" / name
    graph = mw.read(path)
    assert (None if graph.coords is None else graph.geographic) == geographic
    edges = pd.read_csv(path, sep=r"\s+", skiprows=9, header=None, usecols=[0, 1, 4], names=["tail", "head", "cost"])
    for start in [1, *random.Random(1).sample(range(1, node_count + 1), 3)]:
        usable = edges[(edges["tail"] >= first_thru) | (edges["tail"] == start)]
        np.testing.assert_allclose(mw.distances(graph, start), scipy_distances(usable, node_count, start), rtol=1e-12)


def test_companion_files_are_not_maps(data):
    paths = [path for path in data.glob("tntp/*") if "_net" not in path.name]
    assert len(paths) >= 11
    for path in paths:
        with pytest.raises(mw.InputError, match="_net file"):
            mw.read(path)
