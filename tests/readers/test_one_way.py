"""Directions and costs mean the same in edge tables, line layers and data frames."""

import io
import subprocess
import sys

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import manyways as mw

PGROUTING = """id,source,target,length_m,cost,reverse_cost
1,1,2,100,1,1
2,2,3,400,4,4
3,3,1,400,4,4
4,2,4,10,-1,1
5,4,3,10,1,1
"""
AEQUILIBRAE = "link_id,a_node,b_node,direction,distance\n1,1,2,0,100\n2,2,3,0,400\n3,3,1,0,400\n4,1,3,-1,10\n"


@pytest.fixture(params=["csv", "parquet", "geojson", "frame"])
def read(request, tmp_path):
    def read(table, **options):
        frame = pd.read_csv(io.StringIO(table)) if isinstance(table, str) else table
        path = tmp_path / f"a.{request.param}"
        if request.param == "frame":
            return mw.Graph.from_frame(frame, **options)
        if request.param == "geojson":
            ends = frame.filter(regex="^(u|v|source|target|a_node|b_node)$").to_numpy()
            lines = shapely.linestrings(24 + ends / 100, 60 + ends**2 / 100)
            gpd.GeoDataFrame(frame, geometry=lines, crs=4326).to_file(path)
        else:
            getattr(frame, f"to_{request.param}")(path, index=False)
        return mw.read(path, **options)

    return read


def cost(graph, start, goal):
    return mw.distances(graph, start)[graph.nodes.index(goal)]


def chain(**columns):
    count = len(next(iter(columns.values())))
    return pd.DataFrame({"u": range(count), "v": range(1, count + 1), "cost": 1} | columns)


def arrows(graph):
    """For each row of a chain: > forward, < backward, = both ways, x neither."""
    steps = range(len(graph.nodes) - 1)
    return "".join("x><="[(cost(graph, at, at + 1) < np.inf) + 2 * (cost(graph, at + 1, at) < np.inf)] for at in steps)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"oneway": ["yes", "no", "-1", None, "reversible", "alternating"]}, ">=<=x="),
        ({"oneway": [True, False]}, ">="),
        ({"oneway": [1, 0, -1, np.nan]}, ">=<="),
        ({"oneway": ["F", "B", "T"]}, ">=<"),
        ({"oneway": ["F", "T"], "fclass": "primary"}, "><"),
        ({"oneway": ["t", "f"]}, ">="),
        ({"Oneway": ["FT", "TF", "N", None]}, "><x="),
        ({"ONEWAY": ["FT", "N", "N"]}, ">=="),
        ({"oneway": ["N", "N", "N", "FT", None]}, "===>="),
        ({"junction": ["roundabout", None]}, ">>"),
        ({"ONE_WAY": ["Y", "N"]}, ">="),
        ({"ONEWAY": ["Y", "Y", "N"], "direction": [1, -1, 0]}, "><="),
        ({"DIR_TRAVEL": ["F", "T", "B", "N"], "ONEWAY_DIR": ["N", "S", None, None]}, "><=x"),
        ({"trafdir": ["FT", "TF", "TW", "NV"]}, "><=x"),
        ({"direction": ["Forward", "Backward", "Both"]}, "><="),
        ({"directed": [True, False], "dir_flag": [-1, 1]}, ">="),
        ({"oneway": [None, None, "no"], "junction": ["roundabout", None, "roundabout"]}, ">=="),
        ({"other_tags": ['"lit"=>"no","oneway"=>"-1"', '"oneway:bus"=>"yes"', '"junction"=>"roundabout"']}, "<=>"),
        ({"reverse_cost": [1, -1], "one_way": [2, 1]}, "=>"),
        ({"direction": ["N", "SW", "Both"]}, ">>>"),
        ({"direction": ["Forward direction", "Backward direction", "Both directions"]}, "><="),
        ({"DIR_CODE": ["F", "T", "B"]}, "><="),
        ({"direction": ["f", "b", "both"]}, "><="),
        ({"oneway": ["F", "B"]}, ">="),
        ({"FT_Minutes": [1, -1, 1, 1], "TF_Minutes": [-1, 1, 1, None]}, "><=>"),
        ({"time_ab": [1, 1], "time_ba": [-1, 1], "oneway": ["no", "yes"]}, "=>"),
        ({"time_ab": [0, 0], "time_ba": [0, 0]}, ">>"),
        ({"direction": ["N", "N"]}, ">>"),
        ({"direction": [0, 0, 270]}, ">>>"),
        ({"dir": ["inbound", "outbound"]}, ">>"),
    ],
)
def test_the_usual_one_way_columns(read, columns, expected):
    assert arrows(read(chain(**columns))) == expected
    assert not read(chain(**columns), directed=False).directed


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"oneway": ["yes", "maybe"]}, "'oneway' is 'maybe'.*directed="),
        ({"oneway": ["F", "T"]}, "false and true, or forward and backward"),
        ({"direction": [1, 3]}, "'direction' is '?3"),
        ({"direction": [2, 3]}, "'direction' is '?2"),
        ({"direction": ["f", "b"]}, "backward or both"),
        ({"direction": [1, 2]}, "'direction' is '?2"),
    ],
)
def test_unclear_one_way_columns(read, columns, message):
    with pytest.raises(mw.InputError, match=message):
        read(chain(**columns))
    assert arrows(read(chain(**columns), directed=True)) == ">>"


def test_a_row_for_each_direction_is_not_doubled(read):
    table = "u,v,oneway,length,time\n1,2,False,10,1\n2,1,False,10,7\n2,3,True,5,1\n"
    assert read(table, cost="time").costs.tolist() == [1, 7, 1]
    two_streets = read("u,v,oneway,length\n1,2,no,10\n2,1,no,40\n2,3,no,5\n3,4,yes,1\n", cost="length")
    assert two_streets.costs.tolist() == [10, 40, 5, 1, 10, 40, 5]
    uneven = read("u,v,length,oneway\n1,2,100,no\n2,1,130,no\n2,3,50,no\n3,2,80,no\n", cost="length")
    assert (cost(uneven, 1, 3), cost(uneven, 3, 1)) == (150, 210)
    labelled = read("u,v,cost,direction\n1,2,1,forward\n2,1,5,backward\n")
    assert (cost(labelled, 1, 2), cost(labelled, 2, 1)) == (1, 5)


def test_pgrouting(read):
    for options in {}, {"directed": True}:
        graph = read(PGROUTING, cost="length_m", **options)
        assert (cost(graph, 2, 1), cost(graph, 2, 4), cost(graph, 4, 2), graph.unit) == (100, 410, 10, "metres")
    assert cost(read(PGROUTING, cost="steps"), 2, 4) == 2
    assert read(PGROUTING, directed=False).costs.tolist() == [1, 4, 4, 1, 1]
    assert arrows(read(chain(reverse_cost=[1, 1e6], km=2), cost="km")) == "=>"
    named = read(chain(reverse_cost=[5, 6], open=["no", "yes"]), directed="open")
    assert named.costs.tolist() == named.attrs["cost"].tolist() == [1, 1, 5]


def test_aequilibrae(read):
    graph = read(AEQUILIBRAE, cost="distance")
    assert (cost(graph, 2, 1), cost(graph, 1, 3), cost(graph, 3, 1)) == (100, 400, 10)
    table = "a_node,b_node,direction,time_ab,time_ba,lanes_ab,lanes_ba\n1,2,0,1,2,5,6\n2,3,1,3,,7,0\n3,4,-1,,4,0,8\n"
    for name in "time", "time_ab":
        graph = read(table, cost=name)
        assert (graph.costs.tolist(), graph.attrs["lanes"].tolist()) == ([1, 3, 4, 2], [5, 7, 8, 6])
    with pytest.raises(mw.InputError, match="'time_ba' is"):
        read(table.replace("2,3,1,", "2,3,0,"), cost="time")


def test_a_cost_of_nothing_but_zeros_does_not_win(read):
    table = "link_id,u,v,length,cost\n1,1,2,1.5,0\n2,2,3,1.5,0\n3,1,3,9.5,0\n"
    assert np.array_equal(read(table).costs, read(table.replace("cost", "toll")).costs)
    assert read(table).costs.min() > 0
    assert read(table, cost="cost").costs.max() == 0


def test_steps(read):
    graph = read(chain(length=[3, 4]), cost="steps")
    assert (graph.costs.tolist(), graph.unit) == ([1, 1], "steps")


def test_what_goes_with_a_frames_rows_follows_them_back():
    frame = {"u": [0, 1], "v": [1, 2], "oneway": ["no", "yes"]}
    shapes = [[(1, 1), (2, 1)], None]
    graph = mw.Graph.from_frame(frame, coords=[(0, 0), (3, 0), (4, 0)], shapes=shapes, attrs={"toll": [8, 9]})
    route = mw.shortest(graph, 1, 0)
    assert (route.line[:, 0].tolist(), route["toll"].tolist()) == ([3, 2, 1, 0], [8])


def test_a_mapping_of_columns_needs_no_table_library():
    code = (
        "import sys, manyways as mw; mw.Graph.from_frame({'u': [0], 'v': [1], 'oneway': ['no']}); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"pyarrow", "pandas"}.isdisjoint(loaded)


def test_an_empty_frame_is_directed_like_any_other():
    assert [mw.Graph.from_frame({"u": [], "v": []}, directed=way).directed for way in (None, False)] == [True, False]


def streets(**columns):
    lines = shapely.linestrings([[(24, 60), (24.01, 60)], [(24.01, 60), (24.02, 60)]])
    return gpd.GeoDataFrame(columns, geometry=lines, crs=4326)


def test_a_pair_closes_directions_of_lines_without_node_ids(tmp_path):
    streets(FT_Minutes=[1, 1], TF_Minutes=[-1, 1]).to_file(tmp_path / "a.shp")
    assert arrows(mw.read(tmp_path / "a.shp")) == ">="


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
def test_osm2pgrouting_as_a_shapefile(tmp_path):
    costs = {"cost": [1, -1], "reverse_cost": [1, 1], "cost_s": [5, -5], "reverse_cost_s": [7, 5]}
    streets(source=[0, 1], target=[1, 2], **costs).to_file(tmp_path / "a.shp")
    graph = mw.read(tmp_path / "a.shp", cost="cost_s")
    assert (arrows(graph), cost(graph, 2, 0)) == ("=<", 12)


def test_saved_results_are_not_taken_for_the_map(tmp_path):
    path = tmp_path / "a.gpkg"
    streets(name=["Elm", "Oak"]).to_file(path, layer="streets")
    graph = mw.read(path)
    routes = mw.sample(graph, 0, 2, 3, seed=1)
    for result in mw.shortest(graph, 0, 2), routes:
        result.save(path)
    routes.save(path, heat=True)
    assert len(gpd.list_layers(path)) > 2
    assert mw.read(path).attrs["name"].tolist() == ["Elm", "Oak"]
