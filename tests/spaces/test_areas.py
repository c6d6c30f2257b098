"""`without(area=...)`, against Shapely asked about one edge or cell at a time."""

import geopandas as gpd
import numpy as np
import pytest
import shapely
from shapely.geometry import mapping

import manyways as mw
from manyways.spaces.areas import cells_in

UTM = "EPSG:32635"
CORNER = np.array([385_000, 6_672_000])
BLOCK = shapely.box(*CORNER + 150, *CORNER + 450)


def closed(space):
    return np.flatnonzero(space.costs == np.inf).tolist()


def polygons(random, size):
    """Some with holes, some thin, and some that overlap or stick out."""
    centres = shapely.points(random.uniform(0, size, (3, 2)))
    ring = centres[0].buffer(size / 3).difference(centres[0].buffer(size / 5))
    sliver = shapely.LineString(random.uniform(-size, 2 * size, (3, 2))).buffer(size * 1e-4)
    return [ring, sliver, centres[1].buffer(size / 4, quad_segs=1), centres[2].buffer(size / 200)]


def lattice(crs=UTM):
    """Streets 100 m apart in Helsinki."""
    ids = np.arange(49).reshape(7, 7)
    points = gpd.GeoSeries(shapely.points(np.argwhere(ids >= 0) * 100 + CORNER), crs=UTM).to_crs(crs or UTM)
    tails, heads = np.r_[ids[:-1].ravel(), ids[:, :-1].ravel()], np.r_[ids[1:].ravel(), ids[:, 1:].ravel()]
    return mw.Graph(tails, heads, np.ones(84), coords=shapely.get_coordinates(points), crs=crs, directed=False)


def raster():
    return mw.Grid(np.ones((6, 6)), transform=(100, 0, CORNER[0], 0, -100, CORNER[1] + 600), crs=UTM)


def block_in(crs):
    return gpd.GeoDataFrame({"why": ["works"]}, geometry=[BLOCK], crs=UTM).to_crs(crs)


@pytest.mark.parametrize("seed", range(8))
def test_an_edge_is_closed_if_its_shape_touches(seed):
    random = np.random.default_rng(seed)
    starts = random.uniform(0, 100, (400, 1, 2))
    shapes = starts + random.normal(size=(400, 4, 2)).cumsum(axis=1) * random.choice([0.01, 1, 10], (400, 1, 1))
    coords = np.vstack([shapes[:, 0], shapes[:, -1]])
    graph = mw.Graph(range(400), range(400, 800), np.ones(400), coords=coords, shapes=shapes[:, 1:-1])
    area = polygons(random, 100)
    touching = [at for at, xy in enumerate(shapes) if any(shapely.LineString(xy).intersects(one) for one in area)]
    assert closed(graph.without(area=area)) == touching
    assert 0 < len(touching) < 400


@pytest.mark.parametrize("transform", [(2, 0, 0, 0, -3, 45), (1.6, -1.8, 15, 1.2, 2.4, -5)])
@pytest.mark.parametrize("seed", range(6))
def test_a_cell_is_blocked_if_any_part_is_inside(seed, transform):
    grid, area = mw.Grid(np.ones((15, 22)), transform=transform), polygons(np.random.default_rng(seed), 45)
    cells, union = np.argwhere(grid.costs), shapely.union_all(area)
    corners = cells[:, None] + np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) / 2
    squares = shapely.polygons(grid.georeference.xy_of(corners))
    assert closed(grid.without(area=area)) == np.flatnonzero(shapely.intersects(squares, union)).tolist()
    by_centre = shapely.contains_xy(union, grid.georeference.xy_of(cells))
    assert cells_in(area, grid.georeference, partly=False).ravel().tolist() == by_centre.tolist()


@pytest.mark.parametrize("line", [[(-1, -1), (9, 9)], [(3.5, -1), (3.5, 9)], [(3.2, -1), (4.1, 9)]])
def test_no_route_slips_through_a_thin_area(line):
    grid = mw.Grid(np.ones((8, 8)), cut_corners=True).without(area=shapely.LineString(line).buffer(1e-4))
    with pytest.raises(mw.NoRouteError):
        mw.shortest(grid, (7, 0), (0, 7))


def test_an_area_along_the_sides_of_cells_blocks_no_more():
    assert closed(raster().without(area=shapely.box(*CORNER + 100, *CORNER + 300))) == [19, 20, 25, 26]


@pytest.mark.parametrize("space", [lattice(), lattice("EPSG:4326"), lattice("EPSG:3857"), raster()], ids=range(4))
def test_every_form_and_system_closes_the_same(space):
    frame, degrees = block_in("EPSG:3067"), block_in(4326).geometry[0]
    feature = {"type": "Feature", "properties": {}, "geometry": mapping(degrees)}
    forms = [
        frame,
        frame.geometry,
        [frame, degrees],
        degrees,
        block_in(space.crs).geometry[0],
        mapping(shapely.MultiPolygon([degrees])),
        mapping(shapely.GeometryCollection([degrees])),
        type("Shape", (), {"__geo_interface__": feature})(),
        {"type": "FeatureCollection", "features": [feature, {"type": "Feature", "geometry": None}]},
        mapping(BLOCK) | {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32635"}}},
        [degrees, shapely.box(-70, -30, -60, -20)],
    ]
    expected = closed(raster().without(area=BLOCK) if space.costs.ndim == 2 else lattice(None).without(area=BLOCK))
    assert len(expected) == (16 if space.costs.ndim == 2 else 24)
    assert [closed(space.without(area=form)) for form in forms] == [expected] * len(forms)
    assert closed(space.without(area=block_in(4326).iloc[:0])) == closed(space.without(area=[])) == []


def test_a_side_is_straight_in_the_areas_own_system():
    """This one is a parallel round half the Earth, far beyond where the map's projection works."""
    latitude = block_in(4326).total_bounds[1]
    half = shapely.box(-100, latitude, 100, 89)
    assert closed(lattice().without(area=half)) == closed(lattice("EPSG:4326").without(area=half))
    assert 0 < len(closed(lattice().without(area=half))) < 84


def test_round_the_180th_meridian():
    graph = mw.Graph([0, 2], [1, 3], [1, 1], coords=[(179, 0), (-179, 0), (0, 0), (1, 0)], geographic=True)
    assert closed(graph.without(area=shapely.box(-179.6, -1, -179.5, 1))) == [0]
    assert closed(graph.without(area=shapely.box(0.2, -1, 0.5, 1))) == [1]
    grid = mw.Grid(np.ones((1, 4)), transform=(1, 0, 200, 0, -1, 1), crs=4326)
    assert closed(grid.without(area=shapely.box(-158.8, 0, -158.2, 1))) == [1]


def test_closures_add_up_and_outlast_new_costs():
    graph, grid = lattice().without(area=BLOCK, edges=[0]), raster().without(area=BLOCK, cells=[(0, 0)])
    assert len(closed(graph.with_costs(np.ones(84)))) == 25
    assert len(closed(grid.with_costs(np.ones((6, 6))))) == 17


def test_an_outline_may_cross_itself():
    bow = shapely.Polygon([(-0.4, -0.4), (4.4, 0.4), (4.4, -0.4), (-0.4, 0.4)])
    assert closed(mw.Grid(np.ones((2, 5))).without(area=bow)) == [0, 1, 2, 3, 4]


SWAPPED = shapely.transform(block_in(4326).geometry[0], lambda xy: xy[:, ::-1])


@pytest.mark.parametrize(
    ("space", "area", "message"),
    [
        (lattice("EPSG:4326"), SWAPPED, "misses the map.*longitude first"),
        (raster(), SWAPPED, "misses the map.*longitude first"),
        (lattice("EPSG:4326"), BLOCK, "not degrees"),
        (lattice(None), block_in(4326).geometry[0], "look like degrees.*crs="),
        (lattice(None), block_in(4326), "not placed on the Earth"),
        (lattice(), gpd.GeoSeries([BLOCK], crs=4326), "crs that it states looks wrong"),
        (lattice(), shapely.box(0, 0, 1, 1), "for this place"),
        (mw.Grid(np.ones((2, 2)), transform=(1e5, 0, 0, 0, 1e5, 0), crs=3857), shapely.box(0, 0, 1, 1), "Say which"),
        (lattice(), [BLOCK, BLOCK.exterior], "LinearRing.*buffer"),
        (lattice(), shapely.Polygon([(0, 0), (1, 1), (2, 2)]), "without width"),
        (lattice(), "works.geojson", "--avoid FILE"),
        (lattice(), [(0, 0), (1, 1), (1, 0)], r"shapely.Polygon\(corners\)"),
        (lattice(), {"type": "Polygon", "coordinates": [[0, 0], [1, 1], [1, 0]]}, "list of rings"),
        (lattice(), {"type": "Polygon", "coordinates": [[[0, 0], [1, np.nan], [1, 0]]]}, "finite"),
        (mw.Graph([0], [1], [1]), BLOCK, "no coordinates"),
    ],
)
def test_refused(space, area, message):
    with pytest.raises(mw.InputError, match=message):
        space.without(area=area)
