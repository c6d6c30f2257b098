"""DIMACS and TNTP networks, with their coordinates."""

import numpy as np
import pytest

import manyways as mw

GR = "c roads\np sp 4 3\nc more\na 1 2 5\n\na 1 2 3\nc between\na\t2  3 0\n"
CO = "p aux sp co 4\nv 2 -73500000 41000000\nv 1 -73600000 41100000\nv 3 -73400000 41000000\nv 4 -73300000 40900000\n"
HEADING = "~\tinit_node\tterm_node\tcapacity\tlength\tfree_flow_time\tlanes\t;"
NET = f"""<NUMBER OF ZONES> 2
<NUMBER OF NODES> 4\t\t
<FIRST THRU NODE> 3
<NUMBER OF LINKS> 4
<ORIGINAL HEADER>~ from to ;
<END OF METADATA>

{HEADING}
\t1\t2\t900\t10\t1\t2\t;
\t2\t4\t900\t10\t1.5\t2;
~ a comment
 1 3 800 10 4 1
\t3\t4\t800\t10\t5\t1\t;
"""
NODE = "Node\tX\tY\t;\n1\t0\t0\t;\n2\t10\t0\t;\n4\t10\t10\t;\n3\t0\t10\t;\n"
SQUARE = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


@pytest.fixture
def read(tmp_path):
    def read(files, **options):
        """Write the files, and read the first."""
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        return mw.read(tmp_path / next(iter(files)), **options)

    return read


def node_rows(xy, prefix=""):
    return "".join(f"{prefix}{node} {x} {y}\n" for node, (x, y) in enumerate(xy, 1))


def test_dimacs_keeps_ids_parallel_arcs_and_isolated_nodes(read):
    graph = read({"a.gr": GR})
    assert (graph.nodes, graph.coords) == ((1, 2, 3, 4), None)
    assert graph.neighbors(1) == [(2, 5), (2, 3)]
    assert graph.attrs["weight"].tolist() == [5, 3, 0]


@pytest.mark.parametrize("names", [("a.gr", "a.co"), ("a.gr", "A.CO"), ("USA-road-t.NY.gr", "USA-road-d.NY.co")])
def test_dimacs_finds_its_coordinates(read, names):
    graph = read(dict(zip(names, [GR, CO], strict=True)))
    assert graph.geographic
    assert graph.coords[:2].tolist() == [[-73.6, 41.1], [-73.5, 41]]


def test_closest_name_comes_first(read):
    assert read({"USA-road-t.X.gr": GR, "USA-road-d.X.co": "", "USA-road-t.X.co": CO}).geographic
    assert read({"b.gr": GR, "B.co": "", "b.co": CO}).geographic


def test_dimacs_coordinates_by_hand(read, tmp_path):
    assert read({"a.gr": GR, "b.co": CO}).coords is None
    graph = read({"a.gr": GR}, coords=tmp_path / "b.co", geographic=False)
    assert (graph.geographic, graph.coords[0].tolist()) == (False, [-73600000, 41100000])
    for options, message in [
        ({"coords": tmp_path / "c.co"}, "c.co: No such file"),
        ({"coords": {1: (0, 0)}}, "coords must be the path"),
        ({"geographic": True}, "needs coordinates"),
        ({"cost": "time"}, "one of 'weight'"),
    ]:
        with pytest.raises(mw.InputError, match=message):
            read({"a.gr": GR}, **options)


@pytest.mark.parametrize(
    ("xy", "geographic"),
    [
        (SQUARE, False),
        (SQUARE * 80_000_000, False),
        (SQUARE * 1000 + (500_000, 6_600_000), False),
        (SQUARE + 500_000_000, False),
        (SQUARE / 100 + (24.9, 60.1), True),
    ],
)
def test_dimacs_coordinates_that_are_not_millionths(read, xy, geographic):
    graph = read({"a.gr": GR, "a.co": "p aux sp co 4\n" + node_rows(xy, "v ")})
    assert (graph.geographic, graph.coords.tolist()) == (geographic, xy.tolist())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sp 4 3", "sp 4 4", "declares 4 arcs, but 3"),
        ("sp 4 3", "sp 4 2", "declares 2 arcs, but 3"),
        ("sp 4 3", "sp 4 500000000", "declares 500,000,000 arcs"),
        ("sp 4 3", "sp 250000000 3", "250,000,000 nodes, far more"),
        ("sp 4 3", "sp 99999999999999999999 3", "over the limit"),
        ("p sp", "p max", "line 2: Expected the DIMACS problem line"),
        ("2  3 0", "2  3", "line 8: Expected an arc"),
        ("2  3 0", "2  3 1c", "line 8: Expected an arc"),
        ("a 1 2 3", "a 1 2 3 4", "line 6: Expected an arc"),
        ("a 1 2 3", "v 1 2 3", "line 6: Expected an arc"),
        ("a 1 2 3", "a 0 2 3", "line 6: There is no node 0"),
        ("a 1 2 3", "a 1 5 3", "line 6: There is no node 5"),
        ("a 1 2 3", "a 1.5 2 3", "line 6: .*1.5 is not a whole number"),
        ("a 1 2 3", "a nan 2 3", "line 6: .*out of range"),
        ("2  3 0", "2  3 -1", "line 8: The cost is -1"),
    ],
)
def test_bad_dimacs(read, old, new, message):
    with pytest.raises(mw.InputError, match=f"a.gr.*{message}"):
        read({"a.gr": GR.replace(old, new)})


@pytest.mark.parametrize("last", ["a 1 2 x", "a 1 2 -1"])
def test_line_numbers_far_into_a_file(read, last):
    with pytest.raises(mw.InputError, match="line 100002:"):
        read({"a.gr": "p sp 2 50001\n" + "a 1 2 3\nc\n" * 50_000 + last})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("co 4", "co 5", "line 1: .*for 5 nodes, but the graph has 4"),
        ("v 4 -73300000 40900000\n", "", "declares 4 nodes, but 3"),
        ("v 4", "v 1", "line 3: Node 1 is listed again"),
        ("v 4", "v 9", "line 5: The graph has no node 9"),
        ("40900000", "inf", "line 5: .*not finite"),
    ],
)
def test_bad_dimacs_coordinates(read, old, new, message):
    with pytest.raises(mw.InputError, match=f"a.co.*{message}"):
        read({"a.gr": GR, "a.co": CO.replace(old, new)})


def test_tntp_costs_columns_and_zones(read):
    graph = read({"a_net.tntp": NET})
    assert graph.costs.tolist() == [1, 1.5, 4, 5]
    assert list(graph.attrs) == ["init_node", "term_node", "capacity", "length", "free_flow_time", "lanes"]
    assert graph.zones == [1, 2]
    assert list(mw.shortest(graph, 1, 4).nodes) == [1, 3, 4]
    assert read({"a_net.tntp": NET}, cost="lanes").costs.tolist() == [2, 2, 1, 1]
    with pytest.raises(mw.InputError, match=r"'capacity', 'length'.*not 'toll'"):
        read({"a_net.tntp": NET}, cost="toll")


@pytest.mark.parametrize(
    ("heading", "costs"),
    [
        ("", [1, 1.5, 4, 5]),
        ("~ the links of our small town", [1, 1.5, 4, 5]),
        ("~ \tInit node \tTerm node \tCapacity \tLength (ft)\tFree Flow Time (min)\tB\t;", [1, 1.5, 4, 5]),
        ("~ Init node Term node Capacity Length Free Flow Time Speed limit ;", [1, 1.5, 4, 5]),
        ("~from  to  capacity  ftime(min)  length", [10, 10, 10, 10]),
        ("~ A B capacity fftt length lanes", [10, 10, 10, 10]),
    ],
)
def test_tntp_headings(read, heading, costs):
    assert read({"a_net.tntp": NET.replace(HEADING, heading)}).costs.tolist() == costs


def test_tntp_ids_need_not_run_from_one(read):
    graph = read({"a.tntp": "<NUMBER OF NODES> 2\n<NUMBER OF LINKS> 1\n<END OF METADATA>\n700 50 1 1 1;"})
    assert (graph.nodes, graph.zones) == ((50, 700), [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a_node.tntp", NODE),
        ("A_Nodes.TNTP", NODE),
        ("a_node.tntp", node_rows(SQUARE * 10)),
        ("a_node.tntp", "node lat lon\n" + node_rows(SQUARE[:, ::-1] * 10)),
    ],
)
def test_tntp_node_files(read, name, text):
    assert read({"a_Net.tntp": NET, name: text}).coords.tolist() == (SQUARE * 10).tolist()


@pytest.mark.parametrize(
    ("xy", "length", "geographic"),
    [
        (SQUARE / 50 + (-96.7, 43.6), 10, True),
        (SQUARE * 3 + (20, 15), 350, True),
        (SQUARE * 3 + (20, 15), 4830, False),  # miles, with lengths in metres
        (SQUARE * 3 + (20, 15), 3, False),
        (SQUARE * 3 + (20, 15), 0, False),
        (SQUARE * 1.5, 170, False),
        (SQUARE + 700_000, 1, False),
    ],
)
def test_tntp_tells_degrees_from_flat_coordinates(read, xy, length, geographic):
    net = NET.replace("\t10\t", f"\t{length}\t").replace(" 10 ", f" {length} ")
    assert read({"a_net.tntp": net, "a_node.tntp": node_rows(xy)}).geographic == geographic


def test_tntp_geographic_by_hand(read):
    assert read({"a_net.tntp": NET, "a_node.tntp": NODE}, geographic=True).geographic


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LINKS> 4", "LINKS> 5", "declares 5 links, but 4"),
        ("LINKS> 4", "LINKS> many", "line 4: Expected a whole number"),
        ("NODES> 4", "NODES> 3", "line 10: There is no node 4"),
        ("NODES> 4", "NODES> 200000000", "far more"),
        ("NODES> 4", "NODES> 2000000000", "over the limit"),
        ("<END OF METADATA>", "", "line 9: Expected a tag"),
        ("1.5", "1,5", "line 10: Expected 6 numbers"),
        ("1.5", "-1.5", "line 10: The cost is -1.5"),
        ("\t900\t", "\t\t", "line 9: Expected 6 numbers"),
        ("lanes", "length", "line 8: Two columns"),
        (NET, NODE, "line 1: .*_net file"),
        (NET, "From To Volume Cost\n1 2 4.5 6\n", "line 1: .*_net file"),
        (NET, "<NUMBER OF ZONES> 2\n<END OF METADATA>\nOrigin 1\n2 : 5.0;\n", "_net file"),
    ],
)
def test_bad_tntp(read, old, new, message):
    with pytest.raises(mw.InputError, match=f"a_net.tntp.*{message}"):
        read({"a_net.tntp": NET.replace(old, new)})


def test_tntp_node_file_cut_short(read):
    with pytest.raises(mw.InputError, match=r"a_node\.tntp: Node 3 is missing"):
        read({"a_net.tntp": NET, "a_node.tntp": NODE.removesuffix("3\t0\t10\t;\n")})
