"""Saving into a GeoPackage that holds other things."""

import shutil
import sqlite3
from contextlib import closing

import geopandas
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely

import manyways as mw
from manyways.writers import geopackage

TRANSFORM = rasterio.Affine(30, 0, 500_000, 0, -30, 6_000_000)
LAND = mw.Grid(np.ones((4, 5)), transform=TRANSFORM, crs=32633)
LINE = shapely.LineString([(0, 0), (1, 1)])


def routes(count):
    return mw.sample(LAND, (0, 0), (3, 4), count, seed=1)


def add(path, layer, columns, shape=LINE, **options):
    table = geopandas.GeoDataFrame({name: [7] for name in columns}, geometry=[shape], crs=4326)
    table.to_file(path, layer=layer, **options)


def counts(path):
    return {name: len(pyogrio.read_dataframe(path, layer=name)) for name, _ in pyogrio.list_layers(path)}


def query(path, sql):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql).fetchall()


@pytest.fixture
def path(tmp_path):
    add(tmp_path / "a.gpkg", "stops", ["number"])
    return tmp_path / "a.gpkg"


def test_our_layers_are_replaced_and_all_else_stays(tmp_path):
    path, pixels = tmp_path / "a.gpkg", np.arange(20, dtype=np.uint8).reshape(1, 4, 5)
    with rasterio.open(path, "w", "GPKG", 5, 4, 1, dtype="uint8", crs="EPSG:32633", transform=TRANSFORM) as file:
        file.write(pixels)
    routes(5).save(path)
    add(path, "stops", ["number"])
    query(path, "CREATE TABLE layer_styles (f_table_name TEXT, styleQML TEXT)")
    query(path, "INSERT INTO layer_styles VALUES ('routes', '<qgis/>')")
    for _ in range(2):
        routes(3).save(path)
        mw.sample(LAND, (0, 0), (0, 1), 1, temperature=0).save(path, heat=True)
        for name in ("distance", "corridor", "Distance", "routes", "gpkg_contents"):
            mw.Field(LAND, LAND.costs, name).save(path)
    fields = dict.fromkeys(["distance", "corridor", "Distance_manyways", "routes_manyways", "values_gpkg_contents"], 20)
    assert counts(path).items() >= ({"stops": 1, "routes": 3, "heat": 2} | fields).items()
    assert query(path, "SELECT count(*) FROM gpkg_contents") == [(9,)]
    assert query(path, "SELECT * FROM layer_styles") == [("routes", "<qgis/>")]
    with rasterio.open(path) as file:
        assert np.array_equal(file.read(1), pixels[0])
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "columns"),
    [("routes", ["route", "cost"]), ("Routes", ["bus"]), ("routes", ["route", "cost", "stretch", "notes"])],
)
def test_a_users_layer_of_the_same_name_stays(path, name, columns):
    add(path, name, columns, GEOMETRY_NAME="geometry")
    routes(5).save(path)
    routes(3).save(path)
    assert counts(path) == {"stops": 1, name: 1, "routes_manyways": 3}


def test_layers_of_the_first_release_are_ours(path):
    add(path, "routes", ["temperature", "route", "cost", "stretch"], GEOMETRY_NAME="geometry")
    add(path, "values", ["row", "col", "distance", "x", "y"], shapely.Point(0, 0), GEOMETRY_NAME="geometry")
    routes(3).save(path)
    mw.Field(LAND, LAND.costs, "corridor").save(path)
    assert counts(path) == {"stops": 1, "routes": 3, "values": 1, "corridor": 20}
    mw.Field(LAND, LAND.costs).save(path)
    assert counts(path) == {"stops": 1, "routes": 3, "values": 20, "corridor": 20}


def test_changes_in_a_wal_file_stay_and_the_other_program_can_go_on(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text); INSERT INTO notes VALUES ('before')")
        routes(3).save(path)
        assert other.execute("SELECT count(*) FROM routes").fetchone() == (3,)
        other.execute("INSERT INTO notes VALUES ('after')")
    assert query(path, "SELECT * FROM notes") == [("before",), ("after",)]
    assert query(path, "PRAGMA integrity_check") == [("ok",)]


def test_the_wal_file_of_a_deleted_geopackage_is_not_applied(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)")
        shutil.copy(f"{path}-wal", path.with_name("b.gpkg-wal"))
    routes(3).save(path.with_name("b.gpkg"))
    assert counts(path.with_name("b.gpkg")) == {"routes": 3}


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_locked_file_is_refused(path, monkeypatch, mode):
    monkeypatch.setattr(geopackage, "_SECONDS_TO_WAIT", 0)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.executescript(f"PRAGMA journal_mode = {mode}; BEGIN IMMEDIATE; CREATE TABLE notes (text)")
        with pytest.raises(mw.InputError, match="locked"):
            routes(3).save(path)
    assert counts(path) == {"stops": 1}


def test_a_change_made_meanwhile_is_not_lost(path, monkeypatch):
    add_layer = geopackage._add_layer
    monkeypatch.setattr(geopackage, "_add_layer", lambda *given: (add_layer(*given), add(path, "late", ["number"])))
    with pytest.raises(mw.InputError, match="changed it meanwhile"):
        routes(3).save(path)
    assert counts(path) == {"stops": 1, "late": 1}


def test_an_interruption_leaves_the_file_whole(path, monkeypatch):
    def interrupted(*given, **options):
        yield next(batches(*given, **options))
        raise KeyboardInterrupt

    batches, before = geopackage.batches, path.read_bytes()
    monkeypatch.setattr(geopackage, "batches", interrupted)
    with pytest.raises(KeyboardInterrupt):
        routes(3).save(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_another_kind_of_file_is_refused_but_an_empty_one_is_filled(tmp_path):
    (text := tmp_path / "a.gpkg").write_text("my notes")
    query(database := tmp_path / "b.gpkg", "CREATE TABLE notes (text)")
    for path in (text, database):
        before = path.read_bytes()
        with pytest.raises(mw.InputError, match="not a GeoPackage"):
            routes(3).save(path)
        assert path.read_bytes() == before
    (empty := tmp_path / "c.gpkg").touch(0o600)
    mode = empty.stat().st_mode
    routes(3).save(empty)
    assert (counts(empty), empty.stat().st_mode) == ({"routes": 3}, mode)


def test_a_layer_that_the_user_has_added_to_or_routes_on_is_kept(tmp_path):
    path, graph = tmp_path / "a.gpkg", mw.Graph([0, 1], [1, 2], [1, 1], coords=[(0, 0), (9, 0), (9, 9)], crs=32633)
    routes = mw.k_shortest(graph, 0, 2, 1)
    routes.save(path, heat=True)
    with closing(sqlite3.connect(path)) as database:
        database.execute("ALTER TABLE heat ADD COLUMN survey TEXT")
    routes.save(path, heat=True)
    routes.save(path)
    mw.shortest(mw.read(path, layer="routes"), 0, 0).save(path)
    assert "survey" in pyogrio.read_dataframe(path, layer="heat")
    assert pyogrio.read_dataframe(path, layer="routes").cost.tolist() == [2]
