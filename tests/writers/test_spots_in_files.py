"""Files and printed figures of routes that start, end or call along edges."""

import json
import pickle

import geopandas
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pyogrio
import pytest
import rasterio
import shapely
from click.testing import CliRunner
from street_town import DOOR, GATE, HOME, ORIGIN, SHOP, TOWN, UTM, WORK, at

import manyways as mw
from manyways.cli import main
from manyways.scores import cost, turns
from manyways.writers.columns.measures import measure_text, readable_figures

RESULTS = {
    "shortest": lambda: mw.shortest(TOWN, HOME, WORK, through=[SHOP], trace=True),
    "sample": lambda: mw.sample(TOWN, HOME, WORK, 20, through=[SHOP], method="logit", seed=1),
    "alternatives": lambda: mw.alternatives(TOWN, HOME, WORK, through=[SHOP]),
    "optimize": lambda: mw.optimize(TOWN, HOME, WORK, cost + turns, through=[SHOP]),
    "pareto": lambda: mw.pareto(TOWN, HOME, WORK, cost, turns, through=[SHOP]),
    "Each": lambda: mw.sample(TOWN, mw.Each([HOME, at(-300, 2)]), WORK, 4, through=[SHOP], seed=1),
    "queries": lambda: [mw.shortest(TOWN, start, WORK, through=[SHOP]) for start in (HOME, at(-300, 2), at(40, 31))],
}


def routes_in(result):
    if isinstance(result, mw.Choice):
        return list(result.best_and_shortest().values())
    return [result] if isinstance(result, mw.Route) else list(result)


@pytest.fixture(params=[".geojson", ".gpkg", ".parquet", ".csv"])
def saved(request, tmp_path):
    def save_and_read(result, **options):
        mw.save(result, path := tmp_path / f"out{request.param}", **options)
        if path.suffix == ".csv":
            table = pd.read_csv(path)
            return geopandas.GeoDataFrame(table, geometry=shapely.from_wkt(table.pop("geometry")), crs=UTM)
        return (geopandas.read_parquet if path.suffix == ".parquet" else geopandas.read_file)(path).to_crs(UTM)

    return save_and_read


def as_json(result, tmp_path):
    mw.save(result, tmp_path / "out.json")
    return json.loads((tmp_path / "out.json").read_text(), parse_constant=pytest.fail)


@pytest.mark.parametrize("kind", RESULTS)
@pytest.mark.filterwarnings("ignore:.*but not the trace")
def test_a_saved_line_runs_from_door_to_door(saved, kind):
    table, routes = saved(result := RESULTS[kind]()), routes_in(result)
    points = shapely.get_coordinates(table.geometry[0])
    assert points[[0, -1]] == pytest.approx(np.array([DOOR, GATE]), abs=0.02)
    assert list(table.geometry.length) == pytest.approx([route.length for route in routes], abs=0.1)
    assert list(table["length"]) == pytest.approx([route.length for route in routes])
    assert list(table["duration"]) == pytest.approx([route.duration for route in routes])
    snaps = table[["start_snap", "waypoint_snap", "goal_snap"]].to_numpy()
    assert snaps == pytest.approx(np.array([route.snap_distances for route in routes]))
    assert snaps[0] == pytest.approx([7, 5, 10])
    assert list(table["duration"]) == pytest.approx(list(table["length"] / 10))


@pytest.mark.parametrize("kind", RESULTS)
def test_json_and_waypoints(kind, tmp_path):
    record, routes = as_json(result := RESULTS[kind](), tmp_path), routes_in(result)
    records = (
        record
        if isinstance(record, list)
        else record.get("routes") or ([record["best"], record["shortest"]] if "best" in record else [record])
    )
    for own, route in zip(records, routes, strict=True):
        assert pickle.loads(pickle.dumps(route.waypoints)) == (TOWN.snap(SHOP).place,)
        assert [own["length"], own["duration"]] == pytest.approx([route.length, route.duration])
        assert own["snap_distances"] == list(route.snap_distances)
        assert own["nodes"] == [node for node in route.nodes if node in TOWN]
        assert all(node in TOWN for node in own.get("visited", ()))
        assert np.abs(np.diff(own["fractions"])).ravel() == pytest.approx(route.shares)


def test_lists_tell_which_part_of_each_edge_is_travelled(tmp_path):
    route = mw.shortest(TOWN, HOME, WORK, through=[SHOP])
    routes = [route, mw.shortest(TOWN, "a", "b"), mw.shortest(TOWN, HOME, HOME)]
    for name in ("out.csv", "out.parquet"):
        mw.save(routes, tmp_path / name)
    names = ["edges", "nodes", "fractions"]
    tables = [
        pd.read_csv(tmp_path / "out.csv", converters=dict.fromkeys(names, json.loads)).to_dict("records"),
        pq.read_table(tmp_path / "out.parquet").to_pylist(),
        mw.sample(TOWN, HOME, WORK, 1, through=[SHOP], temperature=0).to_frame().to_dict("records"),
        as_json(routes, tmp_path),
    ]
    for first, *_ in tables:
        assert (first["edges"], first["nodes"]) == ([0, 3, 3, 4, 5], ["a", "c", "d"])
        assert np.array(first["fractions"]) == pytest.approx(
            np.array([(0.75, 1), (0, 0.5), (0.5, 1), (0, 1), (1, 0.8)])
        )
    for _, between_nodes, still in tables[:2]:
        assert [between_nodes[name] for name in names] == [[1], ["a", "b"], [[0, 1]]]
        assert pd.isna(between_nodes["start_snap"])
        assert [still[name] for name in (*names, "length")] == [[], [], [], 0]
    assert pq.ParquetFile(tmp_path / "out.parquet").num_row_groups == 1


def test_heat_is_saved_by_piece(saved, tmp_path):
    sets = [mw.sample(TOWN, start, WORK, 30, method="logit", seed=1) for start in (HOME, at(-300, 2), "w")]
    table = saved([sets[0], sets[1][:0], *sets[1:]], heat=True)
    west = table[table["edge"] == 0]
    assert west[["from_fraction", "to_fraction", "share", "cost", "time", "lanes"]].to_numpy() == pytest.approx(
        np.array([(0.75, 1, 1, 100, 10, 2), (0.25, 1, 1, 300, 30, 2), (0, 1, 1, 400, 40, 2)])
    )
    assert shapely.get_coordinates(west.geometry.iloc[0]) == pytest.approx(np.array([DOOR, ORIGIN]), abs=0.02)
    assert list(table.geometry.length) == pytest.approx(list(table["length"]), abs=0.05)
    travelled = (table["share"] * table["length"]).groupby(table["set"]).sum()
    assert list(travelled) == pytest.approx([routes.lengths.mean() for routes in sets])
    heat, first = as_json(sets[0], tmp_path)["heat"], table[table["set"] == 0]
    assert heat["edges"] == list(first["edge"]) == sorted(heat["edges"])
    assert heat["share"] == pytest.approx(list(first["share"]))
    assert np.array(heat["fractions"]) == pytest.approx(first[["from_fraction", "to_fraction"]].to_numpy())


def test_a_geopackage_replaces_its_layers_whatever_the_ends(tmp_path):
    for start, goal in (("w", "e"), (HOME, WORK), ("a", "d")):
        for heat in (False, True):
            mw.sample(TOWN, start, goal, 3, seed=1).save(tmp_path / "out.gpkg", heat=heat)
    assert sorted(pyogrio.list_layers(tmp_path / "out.gpkg")[:, 0]) == ["heat", "routes"]


def test_only_what_is_known_is_saved(tmp_path):
    def columns(*trip, **options):
        routes = mw.sample(*trip, 2, seed=1, **options)
        names = {"length", "duration", "start_snap", "snap_distances", "fractions"}
        return [sorted(names & set(row)) for row in (routes.to_frame(), as_json(routes, tmp_path)["routes"][0])]

    plain = mw.Graph([0, 1], [1, 2], [3, 4], coords=[(0, 0), (1, 0), (2, 0)])
    assert columns(plain, 0, 2, through=[1]) == [[], []]
    assert columns(plain.described(unit="seconds"), 0, 2) == [["duration"]] * 2
    assert columns(plain.with_attrs(length=[1, 1]), 0, 2) == [["length"]] * 2
    assert columns(plain, mw.XY(0, 0), 2) == [["start_snap"], ["snap_distances"]]
    assert columns(TOWN, "w", "e") == [["duration", "length"]] * 2


def test_routes_that_know_different_things_share_a_file(saved):
    table = saved([mw.shortest(space, HOME, WORK) for space in (TOWN.with_attrs(time=[None] * 6), TOWN)])
    assert list(table["duration"]) == pytest.approx([np.nan, 70], nan_ok=True)


def test_a_route_on_a_grid_has_its_length_and_waypoints(tmp_path):
    grid = mw.Grid(np.full((3, 4), 2.0), moves=4, transform=(30, 0, ORIGIN[0], 0, -30, ORIGIN[1]), crs=UTM)
    route = mw.shortest(grid, (0, 0), (0, 3), through=np.array([[2, 1]]))
    assert (route.waypoints, route.snap_distances) == (((2, 1),), (0, 0, 0))
    assert mw.shortest(grid, (0, 0), (0, 3)).waypoints == ()
    route.save(tmp_path / "out.tif")
    with rasterio.open(tmp_path / "out.tif") as tiff:
        lengths = [float(tiff.tags()["length"]), as_json(route, tmp_path)["length"]]
    assert lengths == pytest.approx([210, 210], rel=1e-3)


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("length", {0: "0.0 m", 4.26: "4.3 m", 999.4: "999 m", 999.6: "1.00 km", 1_234_567: "1,234.6 km"}),
        ("duration", {0: "0 s", 42.4: "42 s", 59.7: "1 min 0 s", 754: "12 min 34 s", 3599.9: "1 h 0 min"}),
    ],
)
def test_figures_as_a_person_reads_them(name, texts):
    assert {value: measure_text(name, value, TOWN) for value in texts} == texts


def test_a_length_in_an_unknown_unit_is_not_called_metres():
    assert measure_text("length", 1500.0, mw.Graph([0], [1], [1], attrs={"length": [1500]})) == "1,500"


@pytest.mark.parametrize(
    "command", ["route", "sample --seed 1", "alternatives", "best --score cost", "best --score cost --score turns"]
)
def test_commands_print_length_duration_and_snap_distances(command, data):
    path, ends = data / "osm" / "West-Oakland.osm.bz2", [(37.8075, -122.3005), (37.8062, -122.2985)]
    route = mw.shortest(mw.read(path), *(mw.LatLon(*end) for end in ends))
    line = [*command.split(), str(path), "--from", "latlon:{},{}".format(*ends[0]), "--to"]
    line.append("latlon:{},{}".format(*ends[1]))
    printed, figures = CliRunner().invoke(main, line).stdout, readable_figures(route)
    assert "Spot(" not in printed
    assert all(name in printed for name in figures)
    assert figures["snap distances"] in printed
    assert "sample" in command or (f"{route.length:.0f} m" in printed and figures["duration"] in printed)
    assert f'"length": {route.length!r}' in CliRunner().invoke(main, [*line, "--json"]).stdout
