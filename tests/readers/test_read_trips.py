"""Origin-destination pairs from tables, TNTP trips files and Moving AI scenarios."""

import gzip
import pickle
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import manyways as mw
from manyways.readers.trips.trips import read_trips

NUMBERED = mw.Graph([7, 17], [17, 3], [1, 1], coords={3: (0, 0), 7: (1, 0), 17: (2, 0)})
NAMED = mw.Graph(["007", "17"], ["17", "NA"], [1, 1])
GRID = mw.Grid(np.ones((3, 5)))
TNTP = "<NUMBER OF ZONES> 3\n<TOTAL OD FLOW> 14.5\n<END OF METADATA>\n\n~ note\nOrigin 7\n 3 : 0.0; 17 : 2.5;\n"
TNTP += "Origin 3\nOrigin\t17\n7\t:\t1.2e1;\n"
SCENARIO = "version 1\n0\tmy maps/a.map\t5\t3\t4\t0\t1\t2\t3.8\n\n0 a.map 5 3 0 0 9 9 1\n"


@pytest.fixture
def read(tmp_path):
    def read(text, space=NUMBERED, name="trips.csv"):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return read_trips(tmp_path / name, space)

    return read


def rows(trips):
    columns = trips.starts, trips.goals, trips.demand
    return list(zip(*(column if isinstance(column, list) else column.tolist() for column in columns), strict=True))


@pytest.mark.parametrize(
    "header",
    [
        "origin,destination,demand",
        "O,D,Trips",
        "From, To, Flow (veh/h)",
        "start,goal,count",
        "o_zone_id,d_zone_id,volume",
        "source,target,num_trips",
    ],
)
def test_usual_names_and_every_row_in_order(read, header):
    trips = read(f"{header}\n17,3,2.5\n7,7,0\n17,3,1\n99,3,1\n")
    assert rows(trips) == [(17, 3, 2.5), (7, 7, 0), (17, 3, 1), (99, 3, 1)]
    assert (trips.starts.dtype, trips.demand.dtype) == (np.int64, np.float64)


def test_labels_take_the_type_of_the_graphs(read):
    assert rows(read("o,d\n007,17\nNA,17\n7,17\n", NAMED)) == [("007", "17", 1), ("NA", "17", 1), ("7", "17", 1)]
    assert rows(read("o,d\n007,17.0\nhome,\n")) == [(7, 17, 1), ("home", "", 1)]
    mixed = mw.Graph([1, (2, "a")], ["01", 2.5], [1, 1])
    assert rows(read("o;d\n1;01\n(2, 'a');2.5\n", mixed)) == [(1, "01", 1), ((2, "a"), 2.5, 1)]
    assert rows(read_trips({"o": [17], "d": [17.0]}, NAMED)) == [("17", "17", 1)]


def test_cells_and_points(read):
    trips = read("goal_row,goal_col,start_row,start_col\n2,4,0,1\n", GRID)
    assert (trips.starts.tolist(), trips.goals.tolist(), trips.starts.dtype) == ([[0, 1]], [[2, 4]], np.int64)
    assert rows(read('start,goal\n"0,1","(2, 4)"\n', GRID)) == [([0, 1], [2, 4], 1)]
    text = "start_lon;start_lat;end_lng;end_lat;trips\n24,9;60,1;25;60,25;1,5\n"
    assert rows(read(text)) == [(mw.LatLon(60.1, 24.9), mw.LatLon(60.25, 25), 1.5)]
    assert rows(read("x1,y1,destination\n1,2,17\n")) == [(mw.XY(1, 2), 17, 1)]
    assert rows(read('o,d\n"latlon:60,25",3\n7,"xy:1,2"\n')) == [(mw.LatLon(60, 25), 3, 1), (7, mw.XY(1, 2), 1)]


def test_places_that_make_no_sense_come_back_as_text(read):
    assert read("start_row,start_col,goal\n1,2,\n1.5,2,\n,x,\n", GRID).starts == [(1, 2), "1.5,2", ",x"]
    starts = read("o_lat,o_lon,d\n60,25,3\n122,25,3\nn/a,inf,3\n").starts
    assert starts == [mw.LatLon(60, 25), "latlon:122,25", "latlon:n/a,inf"]
    assert read('o,d\n"latlon:122,25",3\n').starts.tolist() == ["latlon:122,25"]


def test_tables_in_memory_and_parquet(tmp_path):
    frame = pd.DataFrame({"Origin": ["17", "7"], "Destination": [3, 17], "flow": [2, 3]}, index=[5, 1])
    frame.to_parquet(tmp_path / "a.parquet")
    for source in frame, frame.astype("category"), pa.table(frame), frame.to_dict("list"), tmp_path / "a.parquet":
        assert rows(read_trips(source, NUMBERED)) == [(17, 3, 2), (7, 17, 3)]
    places = [mw.LatLon(60.123456789012, -1e-7), (1, 2), mw.XY(1, 2)]
    assert read_trips(pd.DataFrame({"start": places, "goal": [(0, 0)] * 3}), GRID).starts == places
    assert len(read_trips(frame[:0], NUMBERED)) == 0
    with pytest.raises(mw.InputError, match="source, row 1: Column 'flow' is '-1'"):
        read_trips(frame.assign(flow=[1, -1]), NUMBERED)
    with pytest.raises(mw.InputError, match="lists of one length"):
        read_trips({"o": [1], "d": [1, 2]}, NUMBERED)
    with pytest.raises(mw.InputError, match="not a int"):
        read_trips(5, NUMBERED)


def test_demand_under_other_names_and_in_empty_cells(read):
    assert read("o,d,passengers\n7,3,300\n7,3,1200\n").demand.sum() == 1500
    assert read("o,d,passengers,trips\n7,3,300,2\n").demand.tolist() == [2]
    assert read("o,d,volume\n7,7,\n7,3,7\n").demand.tolist() == [0, 7]
    assert read_trips(pd.DataFrame({"o": 7, "d": 3, "flow": [None, 7]}), NUMBERED).demand.tolist() == [0, 7]
    described = ",tripId,person_id,o,d,hour,distance_km,note\n0,5,6,7,3,8,1.5,late\n"
    assert read(described).demand.tolist() == [1]


@pytest.fixture
def gmns(tmp_path):
    def gmns(nodes, **options):
        (tmp_path / "link.csv").write_text("from_node_id,to_node_id,length\n1,2,1\n2,3,1\n3,4,1\n5,4,1\n")
        (tmp_path / "node.csv").write_text(nodes)
        return mw.read(tmp_path / "link.csv", **options)

    return gmns


@pytest.mark.parametrize("options", [{}, {"coords": False}])
@pytest.mark.parametrize(
    "nodes",
    [
        "node_id,x_coord,y_coord,zone_id\n1,0,0,\n2,1,0,\n3,2,0,\n4,3,0,2\n5,4,0,1\n",
        "node_id,zone_id\n1,\n4,2.0\n5,1.0\n",
        "node_id,zone_id,node_type\n1,1,\n2,2,signal\n4,2,centroid\n5,1,Centroid\n",
    ],
)
def test_zone_ids_are_looked_up_in_the_node_table(read, gmns, nodes, options):
    graph = gmns(nodes, **options)
    assert rows(read("o_zone_id,d_zone_id,volume\n1,2,100\n3,2,1\n", graph)) == [(5, 4, 100), ("zone 3", 4, 1)]
    assert rows(read("origin,destination\n1,2\n", graph)) == [(1, 2, 1)]
    copy = pickle.loads(pickle.dumps(graph.with_costs("length").without(edges=[0])))
    assert rows(read_trips(pd.DataFrame({"o_zone_id": [1], "d_zone_id": [2.0]}), copy)) == [(5, 4, 1)]


def test_a_zone_on_several_nodes(read, gmns):
    graph = gmns("node_id,zone_id\n1,2\n2,2\n3,7\n4,7\n5,1\n")
    assert rows(read("o_zone_id,d_zone_id\n1,2\n", graph)) == [(5, 2, 1)]
    with pytest.raises(mw.InputError, match=r"line 3: Zone 7 is on 2 nodes of the map \(3, 4\).*centroid"):
        read("o_zone_id,d_zone_id\n1,2\n1,7\n", graph)


def test_limas_zones_start_at_the_node_of_their_number(data):
    graph = mw.read(data / "csv/gmns_lima/link.csv.gz")
    assert rows(read_trips({"o_zone_id": [340], "d_zone_id": [303]}, graph)) == [(340, 303, 1)]


def test_tntp_leaves_out_zero_demand(read):
    assert rows(read(TNTP, name="a_trips.tntp.gz")) == [(7, 17, 2.5), (17, 7, 12)]
    assert rows(read(TNTP, NAMED, "a.tntp")) == [("7", "17", 2.5), ("17", "7", 12)]


def test_a_scenario_needs_no_map_beside_it(read):
    assert rows(read(SCENARIO, GRID, "a.scen")) == [([0, 4], [2, 1], 1), ([0, 0], [9, 9], 1)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "o,d,demand\n1,2,3\n\n1,2,-1\n", "line 4: Column 'demand' is '-1'"),
        ("a.csv", "o,d,demand\n1,2,many\n", "line 2: Column 'demand' is 'many', not a number"),
        ("a.csv", "o,d,demand\n1,2,inf\n", "line 2: .* finite"),
        ("a.csv", "o,d,demand\n1,2,3\n1,2", "line 3: .*cut short"),
        ("a.csv", "o,d,demand,count\n1,2,3,4\n", "any of 'demand', 'count'"),
        ("a.csv", "o,d,demand_am,demand_pm\n1,2,3,4\n", "any of 'demand_am', 'demand_pm'"),
        ("a.csv", "origin,from,to\n1,2,3\n", "any of 'origin', 'from'"),
        ("a.csv", "o,d,o_x,o_y\n1,2,3,4\n", "by 'o' or by 'o_x' and 'o_y'"),
        ("a.csv", "here,there\n1,2\n", "No column looks like the start.*'here', 'there'"),
        ("a.csv", "o,d\n", "no trips"),
        ("a.xls", "", "Trips are read from"),
        ("a.csv", "o,d,volume\n1,2,\n", "'volume' is empty throughout"),
        ("a.csv", "o,d,volume\n1,2,3\n1,2,#N/A\n", "line 3: Column 'volume' is '#N/A'"),
        ("a.csv", "o,d,cars,trucks\n1,2,3,4\n", "demand could be any of 'cars', 'trucks'"),
        ("a.csv", "o,d,Fahrten\n1,2,300\n", "could be 'Fahrten'. Rename .* to 'demand'"),
        ("a.csv", "o,d,n,weight,paid\n1,2,3,4,5\n", "could be 'n', 'weight', 'paid'"),
        ("a.tntp", TNTP.replace("2.5", "-2.5"), "line 7: .*0 or more, not '17 : -2.5;'"),
        ("a.tntp", TNTP[:-4], "line 10: Expected"),
        ("a.tntp", TNTP[: TNTP.index("Origin 3")], "line 2: .*add up to 2.5.*cut short"),
        ("a.tntp", TNTP[:20], "cut short"),
        ("a.tntp", "<NUMBER OF LINKS> 1\n<END OF METADATA>\n", "_trips file"),
        ("a.scen", SCENARIO.replace("5 3", "5 4"), "line 4: .*5 wide and 4 high, but the one here is 5 and 3"),
        ("a.scen", SCENARIO[:-5], "line 4: Expected bucket"),
        ("a.scen", "o,d\n", "line 1: .*version 1"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, name, text, message):
    with pytest.raises(mw.InputError, match=f"{name}.*{message}"):
        read(text, GRID if name == "a.scen" else NUMBERED, name)


@pytest.mark.parametrize(
    "name",
    ["SiouxFalls_trips.tntp", "Anaheim_trips.tntp", "ChicagoSketch_trips.tntp.gz", "berlin-center_trips.tntp.gz"],
)
def test_public_trip_tables(data, name):
    expected = []
    with (gzip.open if name.endswith(".gz") else open)(data / "tntp" / name, "rt") as file:
        for block in file.read().split("Origin")[1:]:
            origin, entries = int(block.split(None, 1)[0]), re.findall(r"(\d+)\s*:\s*([\d.]+)", block)
            expected += [(origin, int(goal), float(demand)) for goal, demand in entries if float(demand)]
    assert rows(read_trips(data / "tntp" / name, NUMBERED)) == expected != []


@pytest.mark.parametrize("name", ["dao/den312d", "bg512/AR0011SR", "cities/Berlin_0_256"])
def test_public_scenarios(data, name):
    path = data / "movingai" / f"{name}.map.scen"
    scenario = mw.read_scenario(path)
    assert rows(read_trips(path, scenario.grid)) == [(list(start), list(goal), 1) for start, goal, _ in scenario.trips]


@pytest.mark.parametrize(
    "name", ["trips_per_day", "trips/day", "Trips per hour", "veh_per_hour", "peak_hour_volume", "tonnes_per_year"]
)
def test_demand_as_a_rate(read, name):
    assert read(f"o,d,{name},day_of_week\n7,3,120,2\n").demand.tolist() == [120]


@pytest.mark.parametrize("name", ["peak_hour", "parcels_per_day", "daytime_volume", "volume_15_minutes", "year_total"])
def test_what_may_be_demand_is_never_one_trip(read, name):
    with pytest.raises(mw.InputError, match=f"could be '{name}'"):
        read(f"o,d,{name},start_hour,year,vehicle_id\n7,3,120,8,2020,4\n")


@pytest.mark.parametrize("text", [",1,2\n1,0,5\n2,3,0\n", "zone,A,B\nA,0,5\nB,3,0\n"])
def test_a_matrix_is_called_one(read, text):
    with pytest.raises(mw.InputError, match=r"is a matrix.*a row for each pair"):
        read(text)


def test_errors_name_the_argument(tmp_path):
    with pytest.raises(mw.InputError, match="Expected a Grid or a Graph, not a str"):
        read_trips({"from": [7], "to": [3]}, "roads.csv")
    with pytest.raises(mw.InputError, match=r"^source must be a file or a table"):
        read_trips([(7, 3)], NUMBERED)
    with pytest.raises(mw.InputError, match=r"^pairs, row 0"):
        mw.batch(NUMBERED, {"from": [7], "to": [3], "demand": [-1]}, tmp_path)
