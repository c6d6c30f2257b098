"""What `AnyOf` takes for an area, and where that lies on a map."""

import json
import pickle

import geopandas as gpd
import numpy as np
import pytest
import rasterio
import shapely

import manyways as mw

TRANSFORM, CRS = (10, 0, 500_000, 0, -10, 5_000_100), "EPSG:32633"
LAND = mw.Grid(np.ones((10, 12)), transform=TRANSFORM, crs=CRS)
LABELS = np.zeros((10, 12), np.int16)
LABELS[2:4, 2:6], LABELS[6:10, 8:12] = 3, 7
BOXES = {3: shapely.box(500_018, 5_000_058, 500_062, 5_000_082), 7: shapely.box(500_080, 5_000_000, 500_120, 5_000_040)}
LAYER = gpd.GeoDataFrame({"ID": [3, 7], "name": ["wood", "marsh"]}, geometry=list(BOXES.values()), crs=CRS)


def inside(area, space=LAND):
    return mw.distances(space, area) == 0


def write(path, values, transform=TRANSFORM, crs=CRS, **more):
    layout = dict(zip(("height", "width"), values.shape, strict=True)) | {"count": 1, "dtype": values.dtype}
    with rasterio.open(path, "w", transform=rasterio.Affine(*transform), crs=crs, **layout, **more) as file:
        file.write(values, 1)
    return path


def test_every_form_names_the_same_cells(tmp_path):
    np.save(tmp_path / "labels.npy", LABELS)
    LAYER.to_file(tmp_path / "layer.gpkg")
    LAYER.to_crs(4326).to_file(tmp_path / "layer.geojson")
    LAYER[:1].to_file(tmp_path / "one.shp")
    raster = write(tmp_path / "labels.tif", np.where(LABELS, LABELS, 99).astype(np.float32), nodata=99)
    for area in (
        mw.AnyOf(LABELS == 3),
        mw.AnyOf(np.ma.masked_equal(LABELS, 7) > 0),
        mw.AnyOf(LABELS, label=3),
        mw.AnyOf(BOXES[3]),
        mw.AnyOf([BOXES[3].__geo_interface__]),
        mw.AnyOf(BOXES, label=3),
        mw.AnyOf(LAYER[:1].to_crs(4326)),
        mw.AnyOf(LAYER, label=3),
        mw.AnyOf(LAYER.geometry, label=1),
        mw.AnyOf(json.loads(LAYER.to_json()), label="wood", field="name"),
        mw.AnyOf(str(raster), label=3),
        mw.AnyOf(mw.read(raster), label=3.0),
        mw.AnyOf(tmp_path / "labels.npy", label=3),
        mw.AnyOf(tmp_path / "layer.gpkg", label="wood", field="name"),
        mw.AnyOf(tmp_path / "layer.geojson", label=3),
        mw.AnyOf(tmp_path / "one.shp"),
    ):
        assert np.array_equal(inside(pickle.loads(pickle.dumps(area))), LABELS == 3), area
    assert np.array_equal(inside(mw.AnyOf(raster)), LABELS > 0)


def test_a_raster_on_another_grid_is_placed_by_its_coordinates(tmp_path):
    coarse = write(tmp_path / "coarse.tif", LABELS[::2, 2::2], (20, 0, 500_020, 0, -20, 5_000_100))
    flipped = write(tmp_path / "flipped.tif", LABELS[::-1], (10, 0, 500_000, 0, 10, 5_000_000))
    in_degrees, (west, south, _, _) = LAYER.to_crs(4326), LAYER.to_crs(4326).total_bounds
    where = rasterio.Affine(1e-5, 0, west - 1e-3, 0, -1e-5, south + 2e-3)
    values = rasterio.features.rasterize(zip(in_degrees.geometry, [3, 7], strict=True), (300, 300), transform=where)
    degrees = write(tmp_path / "degrees.tif", values.astype(np.uint8), where[:6], "EPSG:4326")
    for path in (coarse, flipped, degrees):
        for label in (3, 7):
            assert np.array_equal(inside(mw.AnyOf(path, label=label)), label == LABELS), path


def test_a_polygon_between_the_centres_has_the_cells_that_it_touches():
    assert np.argwhere(inside(mw.AnyOf(shapely.box(500_008, 5_000_091, 500_012, 5_000_093)))).tolist() == [
        [0, 0],
        [0, 1],
    ]


def test_on_a_graph_an_area_is_its_open_nodes(tmp_path):
    xy = [(500_025, 5_000_075), (500_045, 5_000_065), (500_070, 5_000_050), (500_100, 5_000_020)]
    graph = mw.Graph([0, 1, 2], [1, 2, 3], [1, 1, 1], coords=xy, crs=CRS)
    for area in (
        mw.AnyOf(BOXES[3]),
        mw.AnyOf(write(tmp_path / "a.tif", LABELS), label=3),
        mw.AnyOf([3, 3, 0, 7], label=3),
    ):
        assert mw.distances(graph, area).tolist() == [0, 0, 1, 2]
        assert mw.distances(graph.without(nodes=[0]), area).tolist() == [np.inf, 0, 1, 2]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: mw.AnyOf(LABELS, label=4), "no patch 4. The labels are: 3, 7"),
        (lambda _: mw.AnyOf(LABELS), "label=3"),
        (lambda _: mw.AnyOf(LABELS, label=np.array([3, 7])), "one value"),
        (lambda _: mw.AnyOf([[1, 2], [1]], label=1), "same length"),
        (lambda _: mw.AnyOf(np.where(LABELS, LABELS, 3.4e38), label=3), "means no data"),
        (lambda _: inside(mw.AnyOf([mw.AnyOf(LABELS == 3)])), "among the places of an AnyOf"),
        (lambda _: mw.AnyOf(LABELS / 2, label=3), "whole numbers, but one is 1.5"),
        (lambda _: mw.AnyOf(LABELS, label=3, field="id"), "no columns"),
        (lambda _: mw.AnyOf(LAYER, field="name"), "give label="),
        (lambda _: mw.AnyOf(LAYER, label=3, field="kind"), "no field 'kind'"),
        (lambda _: mw.AnyOf(LAYER.assign(ID=[3, None]), label=3), "Feature 2 has no label"),
        (lambda _: mw.AnyOf("patches.csv"), "Patches are read from"),
        (lambda path: mw.AnyOf(path), "a.tif"),
        (lambda _: inside(mw.AnyOf(LABELS[1:], label=3)), r"shape \(9, 12\)"),
        (lambda _: inside(mw.AnyOf(shapely.Point(500_050, 5_000_050))), "polygons"),
        (lambda _: inside(mw.AnyOf(shapely.box(1e3, 1e3, 2e3, 2e3))), "misses the map"),
        (lambda _: inside(mw.AnyOf(LABELS == 3), LAND.without(cells=LABELS == 3)), "blocked"),
        (lambda _: inside(mw.AnyOf(BOXES[3]), mw.Graph([0], [1], [1])), "coord"),
        (
            lambda path: inside(mw.AnyOf(write(path, LABELS, crs="EPSG:32632"), label=3)),
            "patch 3 of a.tif holds no cell",
        ),
        (lambda path: inside(mw.AnyOf(write(path, LABELS)), mw.Grid(np.ones((5, 5)))), "does not say where"),
        (
            lambda path: inside(mw.AnyOf(write(path, LABELS)), mw.Grid(np.ones((5, 5)), transform=TRANSFORM)),
            "not placed on the Earth",
        ),
    ],
)
def test_refused(tmp_path, call, message):
    with pytest.raises(mw.InputError, match=message):
        call(tmp_path / "a.tif")


@pytest.mark.parametrize("extension", ["png", "html", "json", "geojson", "gpx", "gpkg", "csv", "parquet", "tif"])
def test_results_are_saved(tmp_path, extension):
    ends = LAND, mw.AnyOf(LABELS == 3), mw.AnyOf(BOXES[7])
    routes = mw.sample(*ends, 20, seed=1)
    field = mw.Field(LAND, mw.corridor(*ends), "corridor", *ends[1:])
    results = [routes, routes[3], mw.alternatives(*ends), mw.optimize(*ends, mw.scores.turns)]
    for number, result in enumerate(results + [field] * (extension != "gpx")):
        result.save(path := tmp_path / f"{number}.{extension}")
        assert path.stat().st_size
    if extension == "json":
        saved = json.loads((tmp_path / "0.json").read_text())["routes"]
        assert [route["nodes"] for route in saved] == [route.nodes.tolist() for route in routes]
    if extension == "gpkg":
        lines = gpd.read_file(tmp_path / "0.gpkg").geometry
        assert [line.coords[-1] for line in lines] == [tuple(route.xy[-1]) for route in routes]


def test_pictures_outline_the_areas():
    ends = LAND, mw.AnyOf(LABELS == 3), mw.AnyOf(LABELS == 7)
    outlines = shapely.union(shapely.box(500_020, 5_000_060, 500_060, 5_000_080), BOXES[7]).boundary
    for result in (mw.sample(*ends), mw.shortest(*ends), mw.Field(LAND, mw.corridor(*ends), "corridor", *ends[1:])):
        (line,) = (line for line in mw.plots.figure_of(result).axes[0].lines if line.get_label() == "patch")
        assert shapely.multilinestrings(line.get_xydata().reshape(-1, 3, 2)[:, :2]).equals(outlines)


def test_no_result_is_saved_over_its_patches(tmp_path):
    path = write(tmp_path / "patches.tif", LABELS)
    before, ends = path.read_bytes(), (mw.AnyOf(path, label=3), mw.AnyOf(path, label=7))
    results = [mw.shortest(LAND, *ends), routes := mw.sample(LAND, *ends, 4), routes[0], mw.flow_field(LAND, ends[1])]
    results += [mw.optimize(LAND, *ends, mw.scores.cost), mw.batch(LAND, [ends], tmp_path / "study")]
    for result in [*results, mw.Study.open(tmp_path / "study", LAND)]:
        with pytest.raises(mw.InputError, match="one of the inputs"):
            result.save(path)
    assert path.read_bytes() == before


def test_a_batch_is_not_resumed_under_other_labels(tmp_path):
    mw.batch(LAND, [(mw.AnyOf(LABELS, label=3), mw.AnyOf(LABELS, label=7))], tmp_path)
    swapped = np.where(LABELS, 10 - LABELS, 0)
    with pytest.raises(mw.InputError, match="different job"):
        mw.batch(LAND, [(mw.AnyOf(swapped, label=7), mw.AnyOf(swapped, label=3))], tmp_path)


def test_labels_in_a_geopackages_key(tmp_path):
    """GDAL makes a column of ids the table's key, and then lists it among no fields."""
    LAYER.rename(columns={"ID": "id"}).to_file(path := tmp_path / "cores.gpkg", FID="id")
    assert np.array_equal(inside(mw.AnyOf(path, label=7)), LABELS == 7)


def test_a_column_of_ids_comes_before_the_features_own_numbers():
    assert np.array_equal(inside(mw.AnyOf(json.loads(LAYER.to_json()), label=7)), LABELS == 7)
