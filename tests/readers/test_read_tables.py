"""Edge tables and their node tables: CSV, TSV, Parquet and GMNS."""

import csv
import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely

import manyways as mw

CLEAN = "source,target,length,name\n1,2,1.5,Elm\n2,3,1250,Oak\n1,2,0,\n"
EDGES = [(1, 2, 1.5), (2, 3, 1250), (1, 2, 0)]


@pytest.fixture
def read(tmp_path):
    def read(content, name="edges.csv", beside=None, **options):
        for file, text in ({name: content} | (beside or {})).items():
            (tmp_path / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        return mw.read(tmp_path / name, **options)

    return read


def edges(graph):
    ends = zip(*graph.edge_ends, graph.costs.tolist(), strict=True)
    return [(graph.nodes[tail], graph.nodes[head], cost) for tail, head, cost in ends]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("\n", "\r"),
        CLEAN.replace("source,target,length", " Source ,TARGET,Length (m)").replace(",", ", "),
        "Roads, as of May\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        "Roads, Helsinki, draft, 2024\n" + CLEAN,
        CLEAN.replace("source,target", '"source\n","target"'),
        "Roads,,,\n" + CLEAN.rstrip(),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("Elm", '"Elm"').replace("1.5", '"1,5"'),
        CLEAN.replace("\n1,2", "\n1.0,2.0"),
        ",source,target,length,name\n0,1,2,1.5,Elm\n1,2,3,1250,Oak\n2,1,2,0,\n",
    ],
)
def test_tables_as_people_save_them(read, text):
    graph = read(text)
    assert edges(graph) == EDGES
    assert graph.attrs["name"].tolist() == ["Elm", "Oak", None]


def test_compressed_tables_and_parquet(read):
    assert edges(read(gzip.compress(CLEAN.replace(",", "\t").encode()), "a.TSV.gz")) == EDGES
    frame = pd.DataFrame(EDGES, columns=["u", "v", "weight"])
    assert edges(read(frame.to_parquet(), "a.parquet")) == EDGES
    assert read(frame.astype({"u": str, "v": str}).astype("category").to_parquet(), "a.parquet").nodes[0] == "1"
    with pytest.raises(mw.InputError, match=r"a.parquet, row 2: Column 'u' is empty"):
        read(frame.assign(u=[1, None, 1]).to_parquet(), "a.parquet")
    with pytest.raises(mw.InputError, match=r"a.parquet: .*cut short"):
        read(frame.to_parquet()[:-20], "a.parquet")


@pytest.mark.parametrize("label", ["007", "NA", "nan", "1e3", "+7", "0x10", "7.5", "True", "Töölö", "9" * 20])
def test_labels_stay_as_they_are_written(read, label):
    assert read(f"from,to,cost\n7,{label},1\n").nodes == ("7", label)


def test_a_table_of_many_chunks_is_typed_as_a_whole(read):
    body = "u,v,cost\n" + "".join(f"{row},{row + 1},{row}.5\n" for row in range(150_000))
    assert edges(read(body)) == [(row, row + 1, row + 0.5) for row in range(150_000)]
    assert edges(read(body + "007,7,1\n"))[::150_000] == [("0", "1", 0.5), ("007", "7", 1)]
    with pytest.raises(mw.InputError, match="line 150002: Column 'cost' is 'x'"):
        read(body + "1,2,x\n")


def test_attributes_get_their_plain_type(read):
    attrs = read('u,v,cost,lanes,speed,lit,zip,note\n1,2,1,2,NA,true,01234,"a,\n""b"""\n2,3,1,1,3.5,FALSE,5,=1\n').attrs
    assert (attrs["lanes"].dtype, attrs["lit"].tolist()) == (np.int64, [True, False])
    np.testing.assert_equal(attrs["speed"], [np.nan, 3.5])
    assert (attrs["zip"].tolist(), attrs["note"].tolist()) == (["01234", "5"], ['a,\n"b"', "=1"])


def test_columns_by_name(read):
    text = "here,there,length,Time (min)\n1,2,3,4\n"
    graph = read(text, tail="there", head="here", cost="time (min)")
    assert (edges(graph), graph.unit, graph.attrs["length"].tolist()) == ([(2, 1, 4)], "minutes", [3])
    assert edges(read("u,v,cost,length\n1,2,3,4\n")) == [(1, 2, 3)]
    assert edges(read("from,to,name\na,b,Elm\n")) == edges(read("from,to,id\na,b,5\n", cost="steps")) == [("a", "b", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u,v,length,time\n1,2,3,4\n", "any of 'length', 'time'. Choose one with cost="),
        ("u,v,cost,weight\n1,2,3,4\n", "any of 'cost', 'weight'"),
        ("u,v,length,Time (days)\n1,2,3,4\n", "any of 'length', 'Time"),
        ("source,from,to,cost\n1,2,3,4\n", "any of 'source', 'from'. Choose one with tail="),
        ("u,v,a0\n1,2,3\n", "No column looks like the cost.*'a0'"),
        ("u,v,cost,cost\n1,2,3,4\n", "2 columns are called 'cost'"),
        ("1,2,3\n2,3,4\n", "line 1: The table has no header"),
        ("a,b\nb,c\n", "could be an edge or the header"),
        ("u v cost\n1 2 3\n", "line 1: Expected column names with commas"),
        ("u,v,cost\n", "no edges"),
        ("Title\nu,v,cost", "no edges"),
        ("", "empty"),
        (CLEAN + "\n3,4", "line 6: .*4 columns, but this row has 2. Is the file cut short"),
        (CLEAN + "3,4,1,5,Ash\n", "line 5: .*this row has 5"),
        (CLEAN + '3,4,1,"Ash\n4,5,1,Fir\n', "line 5: A quote is left open"),
        (CLEAN + '3,4,1,"As', "line 5: A quote is left open"),
        ("Title\n\n" + CLEAN + ",4,1,Ash\n", "line 7: Column 'source' is empty"),
        ('u,v,cost,name\n1,2,1,"a\nb"\n2,3,-1,c\n', "line 4: Column 'cost' is '-1', but costs are 0 or more"),
        ("u,v,cost\n1,2,\n", "line 2: Column 'cost' is empty"),
        ("u,v,cost\n1,2,5 km\n", "line 2: .*'5 km', not a number"),
        ('u,v,cost\n1,2,7\n1,2,"1,250"\n', "line 3: .*decimals or thousands"),
        ("u;v;cost\n1;2;1.250\n", "line 2: .*decimals or thousands"),
        ("u;v;cost\n1;2;1,5\n1;2;1.25\n", "line 3: .*others have a decimal comma"),
        ("u,v,cost,directed\n1,2,3,maybe\n", "line 2: Column 'directed' is 'maybe'"),
        (CLEAN.encode("utf-16-le"), "not text in a known encoding"),
    ],
)
def test_errors_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(mw.InputError, match=f"edges.csv.*{message}"):
        read(text)


def test_directions(read):
    assert read(CLEAN).directed
    assert not read(CLEAN, directed=False).directed
    assert not read("Source,Target,Type,Weight\na,b,Undirected,1\n").directed
    text = "u,v,cost,oneway\n1,2,1,no\n2,3,2,yes\n3,4,3,-1\n"
    mixed = read(text, directed="oneway")
    assert edges(mixed) == [(1, 2, 1), (2, 3, 2), (4, 3, 3), (2, 1, 1)]
    assert mixed.attrs["oneway"].tolist() == ["no", "yes", "-1", "no"]
    assert edges(read(text.replace("oneway", "directed"))) == edges(mixed)


def test_pgrouting_costs_for_the_way_back(read):
    graph = read("id,source,target,cost,reverse_cost\n1,1,2,1,5\n2,2,3,2,-1\n3,3,4,-1,3\n")
    assert edges(graph) == [(1, 2, 1), (2, 3, 2), (3, 4, np.inf), (2, 1, 5), (4, 3, 3)]


def test_node_tables(read, tmp_path):
    nodes = {"nodes.csv": "lat;lon;ID\n60,3;24,3;3\n60,1;24,1;1\n60,2;24,2;2\n61;25;9\n"}
    graph = read(CLEAN, beside=nodes)
    assert (graph.coords.tolist(), graph.geographic) == ([[24.1, 60.1], [24.2, 60.2], [24.3, 60.3]], True)
    assert graph.snap(mw.LatLon(60.2, 24.2)).place == 2
    assert graph.left_out == {"nodes without an edge": 1}
    assert read(CLEAN, coords=False).coords is None
    flat = {"xy.tsv": "id\tx\ty\n007\t385000\t6672000\n7\t385100\t6672000\n"}
    graph = read("u,v\n7,007\n", beside=flat, coords=tmp_path / "xy.tsv", crs="EPSG:3067")
    assert (graph.coords[:, 0].tolist(), graph.crs) == ([385100, 385000], "EPSG:3067")


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("id,x,y\n1,0,0\n2,0,1\n", "Node 3 has no position"),
        ("id,x,y\n1,0,0\n2,0,1\n3,1,1\n2,5,5\n", "line 5: .*'2' a second time"),
        ("id,x,y\n1,0,0\n2,,1\n3,1,1\n", "line 3: Column 'x' is empty"),
        ("id,node,x,y\n1,1,0,0\n", "any of 'id', 'node'"),
    ],
)
def test_wrong_node_tables(read, nodes, message):
    with pytest.raises(mw.InputError, match=f"nodes.csv.*{message}"):
        read(CLEAN, beside={"nodes.csv": nodes})


def test_gmns_with_shapes_in_either_order(read):
    links = "link_id,from_node_id,to_node_id,directed,length,geometry\n"
    links += 'a,1,2,false,5,"LINESTRING (10 0, 7 1, 3 1, 0 0)"\nb,2,3,true,6,\n'
    beside = {"node.csv": "node_id,x_coord,y_coord\n1,0,0\n2,10,0\n3,20,0\n", "config.csv": "name,crs\nLima,3735\n"}
    graph = read(links, "link.csv", beside)
    assert (edges(graph), graph.crs) == ([(1, 2, 5), (2, 3, 6), (2, 1, 5)], "EPSG:3735")
    assert mw.shortest(graph, 1, 3).line[:, 0].tolist() == [0, 3, 7, 10, 20]
    assert mw.shortest(graph, 2, 1).line[:, 0].tolist() == [10, 7, 3, 0]
    frame = pd.DataFrame({"u": [1], "v": [2], "cost": 1, "geometry": shapely.LineString([(0, 0), (4, 4), (10, 0)]).wkb})
    beside = {"node.parquet": pd.DataFrame({"id": [1, 2], "x": [0, 10], "y": 0}).to_parquet()}
    assert mw.shortest(read(frame.to_parquet(), "link.parquet", beside), 1, 2).line[:, 0].tolist() == [0, 4, 10]


@pytest.mark.parametrize(
    ("links", "nodes", "columns", "options"),
    [
        ("gmns_lima/link.csv.gz", "gmns_lima/node.csv", "from_node_id to_node_id length node_id x_coord y_coord", {}),
        ("siouxfalls/SiouxFalls_net.csv", "siouxfalls/SiouxFalls_node.csv", "A B a0 Node X Y", {"cost": "a0"}),
    ],
)
def test_public_tables_agree_with_pandas_and_networkx(data, links, nodes, columns, options):
    tail, head, cost, node, *axes = columns.split()
    graph, frame = mw.read(data / "csv" / links, **options), pd.read_csv(data / "csv" / links)
    assert edges(graph) == list(zip(frame[tail], frame[head], frame[cost], strict=True))
    assert np.array_equal(graph.coords, pd.read_csv(data / "csv" / nodes, index_col=node).loc[list(graph.nodes), axes])
    peer = nx.from_pandas_edgelist(frame, tail, head, cost, nx.MultiDiGraph)
    expected = nx.single_source_dijkstra_path_length(peer, 1, weight=cost)
    assert mw.distances(graph, 1).tolist() == [expected[label] for label in graph.nodes]


def test_tntp_takes_a_layer_of_points_as_coordinates(data):
    graph = mw.read(data / "tntp/Anaheim_net.tntp", coords=data / "geojson/anaheim_nodes.geojson")
    assert (graph.geographic, graph.unit) == (True, "minutes")
    assert graph.snap(mw.LatLon(33.850172603, -117.815161434)).place == 2


@pytest.mark.parametrize(("name", "x"), [("edges.csv", 2), ("edge.csv", 1), ("links.csv", 2), ("link.csv", 1)])
def test_singular_and_plural_names_match(read, name, x):
    beside = {"node.csv": "id,x,y\n1,0,0\n2,1,0\n", "nodes.csv": "id,x,y\n1,0,0\n2,2,0\n"}
    assert read("u,v\n1,2\n", name, beside).coords[1, 0] == x


@pytest.mark.parametrize("points", [15_000, 200_000])
@pytest.mark.parametrize("delimiter", [",", ";", ", "])
@pytest.mark.parametrize("row", [0, 500])
def test_a_cell_may_be_of_any_length(read, points, delimiter, row):
    line, limit = f"LINESTRING ({', '.join(f'{x}.5 1000.5' for x in range(points))})", csv.field_size_limit()
    rows = [["from", "to", "cost", "note"], *[["1", "2", "3", "short"]] * row, ["2", "3", "4", f'"{line}"']]
    text = "".join(delimiter.join(cells) + "\n" for cells in rows)
    assert read(text).attrs["note"][-1] == line
    with pytest.raises(mw.InputError, match=f"line {row + 3}: Column 'cost'"):
        read(text + delimiter.join(["3", "4", "much", ""]))
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_gives_one_plain_error(read, caplog, encoding):
    with pytest.raises(mw.InputError, match=r"edges.csv: The file is empty") as caught:
        read("".encode(encoding))
    assert caught.type is mw.InputError and not caplog.records
