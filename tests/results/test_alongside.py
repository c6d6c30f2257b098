"""On street maps, overlap counts what runs alongside."""

from itertools import combinations, pairwise

import numpy as np
import pyproj
import pytest
import shapely

import manyways as mw
from manyways.spaces.graph.streets.alongside import Alongside


def routes_along(*lines, crs="EPSG:32635", directed=True):
    """A street map of these lines, in metres from a point in Helsinki, and a route along each."""
    nodes = list(dict.fromkeys(point for line in lines for point in line))
    tails, heads = zip(*dict.fromkeys(step for line in lines for step in pairwise(line)), strict=True)
    convert = pyproj.Transformer.from_crs("EPSG:32635", crs, always_xy=True).transform
    coords = np.column_stack(convert(*np.add(nodes, (385_000, 6_672_000)).T))
    costs = np.hypot(*np.subtract(tails, heads).T)
    graph = mw.Graph(tails, heads, costs, nodes=nodes, coords=coords, crs=crs, streets=True, directed=directed)
    return [graph.route(line) for line in lines]


STREET = [(0, 0), (333, 0), (1000, 0)]


def beside(gap):
    return [(0, 0), (0, gap), (1000, gap), (1000, 0)]


@pytest.mark.parametrize("crs", ["EPSG:32635", "EPSG:4326", "EPSG:3857", "+proj=utm +zone=35 +datum=WGS84 +units=ft"])
def test_the_radius_is_in_metres_on_the_ground(crs):
    street, pavement, next_block = routes_along(STREET, beside(25), beside(-60), crs=crs)
    assert [mw.overlap(street, pavement, radius=radius) for radius in (None, 0, 24.5, 25.5)] == [1, 0, 0, 1]
    assert [mw.overlap(street, next_block, radius=radius) for radius in (None, 61, 1000)] == [0, 1, 1]


def test_a_crossing_and_a_switchback_do_not_count():
    crossing = [(0, 0), (0, 100), (500, 100), (500, -100), (1000, -100), (1000, 0)]
    switchback = [(0, 0), (0, 100), (900, 100), (900, 15), (100, 15), (100, -100), (1000, -100), (1000, 0)]
    street, *others = routes_along(STREET, crossing, switchback)
    assert [mw.overlap(street, other) for other in others] == [0, 0]


def test_the_way_back_by_the_other_carriageway_overlaps():
    out, back = routes_along(STREET, beside(20)[::-1])
    assert (mw.overlap(out, back), mw.overlap(out, back, radius=0)) == (1, 0)


@pytest.mark.parametrize("seed", range(10))
def test_against_perpendiculars_drawn_every_metre(seed):
    random = np.random.default_rng(seed)
    xs = [np.r_[0, np.sort(random.uniform(0, 2000, 20)), 2000] for _ in range(2)]
    lines = [[(x, 0 if x in (0, 2000) else random.normal(0, 25)) for x in own.tolist()] for own in xs]
    one, other = sorted(routes_along(*lines), key=lambda route: route.cost)
    hits = total = 0
    for start, end in pairwise(one.line):
        length = np.hypot(*(end - start))
        heading, points = (end - start) / length, start + np.arange(0.5, length)[:, None] * (end - start) / length
        across = shapely.linestrings(points[:, None] + np.outer([-30, 30], heading[::-1] * (1, -1)))
        parallel = [(a, b) for a, b in pairwise(other.line) if heading @ (b - a) > 0.81915 * np.hypot(*(b - a))]
        hits, total = hits + shapely.intersects(across, shapely.MultiLineString(parallel)).sum(), total + len(points)
    assert mw.overlap(one, other) == pytest.approx(hits / total, abs=0.02)
    assert mw.overlap(one, one) == mw.overlap(other, other, radius=0.001) == 1


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("radius", [0, None])
def test_pieces_of_cut_edges_count_for_what_they_share(radius, directed):
    graph = routes_along([(0, 0), (1000, 0), (2000, 0)], directed=directed)[0].space

    def trip(begin, end):
        return mw.shortest(graph, *(mw.XY(385_000 + x, 6_672_000) for x in (begin, end)))

    assert mw.overlap(trip(100, 300), trip(500, 900), radius=radius) == 0
    assert mw.overlap(trip(100, 500), trip(400, 1900), radius=radius) == pytest.approx(0.25)
    assert mw.overlap(trip(700, 1100), trip(0, 1000), radius=radius) == pytest.approx(0.75)
    assert mw.overlap(trip(130, 1170), trip(0, 2000), radius=radius) == 1
    assert mw.overlap(trip(130, 130), trip(0, 2000), radius=radius) == 1
    if not directed:
        assert mw.overlap(trip(500, 100), trip(400, 1900), radius=radius) == pytest.approx(0.25)
    starts = mw.Each([mw.XY(385_000 + x, 6_672_000) for x in (100, 500)])
    goals = mw.Each([mw.XY(385_000 + x, 6_672_000) for x in (300, 900)])
    assert mw.sample(graph, starts, goals, n=2, seed=1).summary(radius=radius)["mean_overlap"] == 0


def test_a_route_alongside_itself():
    ring = [(0, 0), (500, 0), (500, 500), (0, 500), (0, 0)]
    out_and_back = [(0, 0), (1000, 0), (0, 0)]
    two_pavements = [(0, 0), (1000, 0), (1000, 20), (0, 20)]
    lollipop = [(-500, 0), *ring, (-500, 0)]
    routes = routes_along(ring, out_and_back, two_pavements, lollipop, [*ring, *ring[1:]], [(0, 0)])
    walks = [route.walk() for route in routes]
    assert Alongside(walks).own_shares() == pytest.approx([0, 1940 / 2000, 1960 / 2020, 1 / 3, 1, 0], abs=0.01)
    assert Alongside(walks, 0).own_shares() == pytest.approx([0, 1940 / 2000, 0, 1 / 3, 1, 0], abs=0.01)


def test_alternatives_and_diverse_pass_over_the_other_pavement():
    graph = routes_along(STREET, beside(20), beside(-100))[0].space
    assert mw.alternatives(graph, (0, 0), (1000, 0), radius=0).costs.tolist() == [1000, 1040, 1200]
    found = mw.alternatives(graph, (0, 0), (1000, 0))
    assert found.costs.tolist() == [1000, 1200] and "radius of 30" in found.shortfall
    every = mw.k_shortest(graph, (0, 0), (1000, 0), 3)
    assert (every.diverse(2).costs[1], every.diverse(2, radius=0).costs[1]) == (1200, 1040)
    assert [every.summary(radius=radius)["mean_overlap"] for radius in (None, 0)] == pytest.approx([1 / 3, 0])
    assert every[:0].summary()["mean_overlap"] is None


@pytest.mark.parametrize("radius", [-1, np.nan, np.inf, "30", True])
def test_a_bad_radius_is_refused_even_if_nothing_is_compared(radius):
    with pytest.raises(mw.InputError, match="radius must be"):
        mw.alternatives(routes_along(STREET)[0].space, (0, 0), (1000, 0), k=1, radius=radius)


def test_walks_in_helsinki(data):
    city = mw.read(data / "osm" / "Helsinki.osm.pbf", profile="walk")
    home, work = mw.LatLon(60.166, 24.937), mw.LatLon(60.176, 24.950)
    for a, b in combinations(mw.sample(city, home, work, n=8, seed=1), 2):
        shares = [mw.overlap(a, b, radius=radius) for radius in (0, 5, 30, 100)]
        assert shares == sorted(shares) and shares[-1] <= 1 == mw.overlap(a, a)
    for through in (None, [mw.LatLon(60.170, 24.952)]):
        found = mw.alternatives(city, home, work, through=through)
        assert len(found) == 3 and all(mw.overlap(a, b) <= 0.7 for a, b in combinations(found, 2))
