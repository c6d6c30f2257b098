"""OpenStreetMap files: small ones for each rule, and public ones against OSMnx and their raw tags."""

import bz2
import gzip
import lzma
import pickle
from itertools import pairwise

import networkx as nx
import numpy as np
import osmium
import osmnx as ox
import pytest
from osm_maps import METRES, STEP, TOWN, document, ends, node, relation, tagged, way

import manyways as mw

BOTH, FORWARD, BACKWARD, NEITHER = {(1, 2), (2, 1)}, {(1, 2)}, {(2, 1)}, set()
PUBLIC = ["Helsinki.osm.pbf", "West-Oakland.osm.bz2", "andorra.osm.pbf", "krems.osm.gz", "monaco.osm.pbf"]


@pytest.mark.parametrize(
    ("tags", "drive", "bike", "walk"),
    [
        ("", BOTH, BOTH, BOTH),
        *((f"oneway={yes}", FORWARD, FORWARD, BOTH) for yes in ("yes", "true", "1", "Yes")),
        *((f"oneway={back}", BACKWARD, BACKWARD, BOTH) for back in ("-1", "reverse")),
        ("oneway=reversible", NEITHER, NEITHER, BOTH),
        ("junction=roundabout", FORWARD, FORWARD, BOTH),
        ("junction=roundabout, oneway=no", BOTH, BOTH, BOTH),
        ("highway=motorway", FORWARD, NEITHER, NEITHER),
        ("highway=motorway_link, oneway=no", BOTH, NEITHER, NEITHER),
        ("highway=trunk, motorroad=yes", BOTH, NEITHER, NEITHER),
        ("oneway=yes, oneway:bicycle=no", FORWARD, BOTH, BOTH),
        ("oneway=-1, cycleway=opposite_lane", BACKWARD, BOTH, BOTH),
        ("oneway=yes, cycleway:left=lane, cycleway:left:oneway=-1", FORWARD, BOTH, BOTH),
        ("oneway=yes, cycleway:right=lane", FORWARD, FORWARD, BOTH),
        ("oneway=yes, bicycle:backward=yes", FORWARD, BOTH, BOTH),
        ("oneway:bicycle=yes", BOTH, FORWARD, BOTH),
        ("motor_vehicle:forward=no", BACKWARD, BOTH, BOTH),
        ("highway=steps, conveying=backward", NEITHER, NEITHER, BACKWARD),
        ("access=private", NEITHER, NEITHER, NEITHER),
        ("access=no, bicycle=yes", NEITHER, BOTH, NEITHER),
        ("vehicle=no, motorcar=yes", BOTH, NEITHER, BOTH),
        ("motor_vehicle=agricultural;forestry", NEITHER, BOTH, BOTH),
        ("access=destination", BOTH, BOTH, BOTH),
        ("bicycle=use_sidepath, foot=no", BOTH, NEITHER, NEITHER),
        ("highway=footway, access=yes", NEITHER, BOTH, BOTH),
        ("highway=footway, bicycle=no", NEITHER, NEITHER, BOTH),
        ("highway=footway, access=private", NEITHER, NEITHER, NEITHER),
        ("highway=footway, foot=no", NEITHER, NEITHER, NEITHER),
        ("highway=cycleway, segregated=no", NEITHER, BOTH, BOTH),
        ("access=foot", NEITHER, NEITHER, BOTH),
        ("access=unknown", BOTH, BOTH, BOTH),
        ("access=no, motor_vehicle=unknown", NEITHER, NEITHER, NEITHER),
        ("highway=, route=ferry, foot=yes", NEITHER, BOTH, BOTH),
        ("highway=, route=ferry, access=no", NEITHER, NEITHER, NEITHER),
        ("highway=path, sac_scale=mountain_hiking", NEITHER, NEITHER, BOTH),
        ("highway=path, sac_scale=alpine_hiking, foot=yes", NEITHER, NEITHER, NEITHER),
        ("highway=path, mtb:scale=3+", NEITHER, NEITHER, BOTH),
        ("smoothness=very_horrible", NEITHER, BOTH, BOTH),
        ("smoothness=impassable", NEITHER, NEITHER, BOTH),
        ("highway=footway, bicycle=yes", NEITHER, BOTH, BOTH),
        ("highway=cycleway", NEITHER, BOTH, NEITHER),
        ("highway=track", NEITHER, BOTH, BOTH),
        ("highway=construction, access=yes", NEITHER, NEITHER, NEITHER),
    ],
)
def test_who_may_go_which_way(street, tags, drive, bike, walk):
    found = [set(ends(street(tags, profile=profile))) & BOTH for profile in ("drive", "bike", "walk")]
    assert found == [drive, bike, walk]


@pytest.mark.parametrize(
    ("tags", "speeds"),
    [
        ("maxspeed=50", (50, 50)),
        ("maxspeed=25 mph", (40.2336, 40.2336)),
        ("maxspeed=90;20;90", (20, 20)),
        ("maxspeed=none", (130, 130)),
        ("maxspeed=walk", (6, 6)),
        ("maxspeed=DE:rural", (100, 100)),
        ("maxspeed=DE:zone:20", (20, 20)),
        ("maxspeed=70, maxspeed:backward=40", (70, 40)),
        *((f"maxspeed={unusable}", (np.nan, np.nan)) for unusable in ("signals", "0", "-5", "nan")),
    ],
)
def test_speed_limits(street, tags, speeds):
    assert street(tags).attrs["maxspeed"][:2] == pytest.approx(speeds, nan_ok=True)


def test_a_ferry_takes_its_stated_time(street):
    assert street("highway=, route=ferry, motorcar=yes, duration=01:30").costs[:2].tolist() == [5400, 5400]


def test_units_attributes_and_what_was_left_out(read):
    parts = *map(node, (1, 2, 12, 13)), way(7, [1, 2, 12], "highway=primary, name=</script> ä, vehicle=destination")
    parts += way(8, [12, 13], "highway=construction"), relation("restriction=no_left_turn", 7, 12, 99)
    drive, bike = read(*parts), read(*parts, profile="bike")
    assert (drive.unit, bike.unit, read(*parts, cost="length").unit) == ("seconds", "metres", "metres")
    assert drive.left_out == {"ways closed to the profile drive": 1}
    route = mw.shortest(bike, 12, 1)
    assert route.cost == pytest.approx(2 * METRES) == route["busy_length"].sum()
    assert [route[name][0] for name in ("way_id", "name", "local_only")] == [7, "</script> ä", True]
    assert bike.lines(route.edges).xy == pytest.approx(STEP * np.array([[2, 1], [2, 0], [1, 0]]))


@pytest.mark.parametrize(
    ("tags", "passing"),
    [
        ("barrier=bollard", "bike walk"),
        ("barrier=bollard, motor_vehicle=yes", "drive bike walk"),
        ("barrier=gate", "drive bike walk"),
        ("barrier=gate, access=private, foot=yes", "walk"),
        ("barrier=gate, locked=yes", ""),
        ("barrier=stile", "walk"),
        ("barrier=fence", ""),
        ("access=no, foot=yes", "walk"),
        ("highway=crossing, bicycle=no, foot=no", "drive bike walk"),
        ("barrier=gate, access=destination", "drive bike walk"),
    ],
)
def test_barriers(read, tags, passing):
    for profile in ("drive", "bike", "walk"):
        graph = read(node(1), node(2, tags), node(3), way(1, [1, 2, 3]), profile=profile)
        reached = dict(zip(graph.nodes, mw.distances(graph, 1) < np.inf, strict=True))
        assert reached[3] == (profile in passing)
        assert reached.get(2, True)


def takes(graph, nodes):
    """Whether a route may follow these nodes when all other edges are closed."""
    steps = set(pairwise(nodes))
    alone = graph.without(edges=[edge for edge, step in enumerate(ends(graph)) if step not in steps])
    return mw.distances(alone, nodes[0])[graph.nodes.index(nodes[-1])] < np.inf


@pytest.mark.parametrize(
    ("tags", "bound"),
    [
        ("restriction=no_left_turn", "drive bike"),
        ("restriction=no_left_turn, except=psv;bicycle", "drive"),
        ("restriction=no_left_turn, except=motorcar", "bike"),
        ("restriction:bicycle=no_left_turn", "bike"),
        ("type=restriction:motorcar, restriction=no_left_turn", "drive"),
        ("restriction:hgv=no_left_turn", ""),
        ("restriction:conditional=no_left_turn @ (Mo-Fr 07:00-09:00)", "drive bike"),
        ("restriction:conditional=no_left_turn @ (weight>7.5)", ""),
        ("restriction=no_right_turn_on_red", ""),
    ],
)
def test_whom_a_restriction_binds(read, tags, bound):
    for profile in ("drive", "bike", "walk"):
        graph = read(*TOWN, relation(tags, 212, 12, 1112), profile=profile)
        assert takes(graph, [2, 12, 11]) == (profile not in bound)


@pytest.mark.parametrize(
    ("restriction", "banned", "allowed"),
    [
        (("no_left_turn", 212, 12, 1112), [[2, 12, 11]], [[2, 12, 22], [11, 12, 2], [13, 12, 11]]),
        (("only_straight_on", 212, 12, 1222), [[2, 12, 11], [2, 12, 13]], [[2, 12, 22], [22, 12, 11]]),
        (("only_straight_on", 212, 12, 9999), [[2, 12, 11], [2, 12, 22]], [[22, 12, 11]]),
        (("no_u_turn", 102, [212], 1112), [[1, 2, 12, 11]], [[3, 2, 12, 11], [1, 2, 12, 13], [11, 12, 2, 1]]),
        (("no_u_turn", 102, [1222, 212], 2122), [[1, 2, 12, 22, 21]], [[3, 2, 12, 22, 21], [1, 2, 12, 11]]),
        (("only_right_turn", 102, [212], 1213), [[1, 2, 3], [1, 2, 12, 22]], [[1, 2, 12, 13], [3, 2, 12, 22]]),
    ],
)
def test_restrictions_through_nodes_and_ways(read, restriction, banned, allowed):
    rule, *members = restriction
    graph = read(*TOWN, relation(f"restriction={rule}", *members))
    assert [nodes for nodes in banned + allowed if takes(graph, nodes)] == allowed


def test_a_restriction_whose_ways_do_not_meet_is_counted(read):
    graph = read(*TOWN, relation("restriction=only_left_turn", 212, 12, 2223))
    assert graph.banned_turns == []
    assert graph.left_out == {"turn restrictions whose ways are missing, closed or do not meet": 1}


def test_a_ban_is_not_dodged_by_turning_in_mid_street(read):
    ways = way(1, [2, 12]), way(2, [12, 11]), way(3, [12, 22]), way(4, [22, 32])
    graph = read(*map(node, (2, 11, 12, 22, 32)), *ways, relation("restriction=no_left_turn", 1, 12, 2))
    assert list(mw.shortest(graph, 2, 11).nodes) == [2, 12, 22, 32, 22, 12, 11]


def test_a_gap_in_a_clipped_way_stays_a_gap(read):
    graph = read(*map(node, (1, 2, 4, 5)), way(1, [77, 1, 2, 3, 4, 5]), way(2, [88, 99]))
    assert ends(graph) == [(1, 2), (2, 1), (4, 5), (5, 4)]
    assert graph.left_out == {"nodes that ways name but the file lacks": 4}


def test_a_point_snaps_to_the_middle_of_a_long_street(read):
    graph = read(*map(node, range(1, 10)), way(1, range(1, 10)), profile="walk")
    assert mw.shortest(graph, mw.LatLon(0, 5 * STEP), 9).cost == pytest.approx(4 * METRES, abs=METRES + 1)


def test_files_from_editors_and_overpass(read):
    assert set(ends(read(way(-1, [-1, -1, -2]), way(-2, []), node(-2), node(-1)))) == {(-1, -2), (-2, -1)}
    points = f'<nd ref="1" lat="0" lon="0"/><nd ref="2" lat="0" lon="{STEP}"/>'
    graph = read(f'<way id="1">{points}{tagged("highway=path")}</way>', profile="walk")
    assert graph.costs == pytest.approx([METRES, METRES])


@pytest.mark.parametrize("name", ["map.osm", "map.osm.gz"])
def test_what_josm_has_deleted_does_not_count(tmp_path, name):
    def deleted(part):
        return part.replace(" id=", " action='delete' id=", 1)

    gone = way(1, [1, 12]), relation("restriction=no_left_turn", 212, 12, 1112), node(24)
    text = document(*TOWN, way(2, [23, 24]), *map(deleted, gone)).encode()
    (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith("gz") else text)
    graph = mw.read(tmp_path / name)
    assert (len(graph.nodes), len(graph.costs), graph.banned_turns) == (9, 24, [])


def test_what_is_not_visible_does_not_count(read):
    hidden = (part.replace(" id=", ' visible="false" id=', 1) for part in (way(1, [1, 12]), node(24)))
    assert len(read(*TOWN, way(2, [23, 24]), *hidden).costs) == 24


def test_tags_are_kept_as_text(street):
    attrs = street("lanes=2, ref=B 3, bridge=yes, maxspeed=50", tags=["lanes", "mtb:scale", "name", "maxspeed"]).attrs
    names = "lanes", "mtb:scale", "ref", "bridge", "tunnel", "junction", "maxspeed"
    assert [attrs[name][0] for name in names] == ["2", "", "B 3", "yes", "", "", 50]
    assert "lanes" not in street("lanes=2").attrs


def test_every_container_gives_the_same_graph(read, tmp_path):
    plain = read(*TOWN, relation("restriction=no_left_turn", 212, 12, 1112))
    with osmium.SimpleWriter(str(tmp_path / "map.osm.pbf")) as writer:
        for item in osmium.FileProcessor(tmp_path / "map.osm"):
            writer.add(item)
    graphs = [pickle.loads(pickle.dumps(plain)), mw.read(tmp_path / "map.osm.pbf")]
    for name in ("map.osm", "map.osm.pbf"):
        for ending, module in (("gz", gzip), ("bz2", bz2), ("xz", lzma)):
            path, packed = tmp_path / f"{name}.{ending}".upper(), module.compress((tmp_path / name).read_bytes())
            path.write_bytes(packed)
            graphs.append(mw.read(path))
            path.write_bytes(packed[:-20])
            with pytest.raises(mw.InputError, match=f"{path.name}.*cut short"):
                mw.read(path)
    for graph in graphs:
        assert (ends(graph), graph.banned_turns) == (ends(plain), plain.banned_turns)
        assert np.array_equal(graph.costs, plain.costs)


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.osm", document(*TOWN)[:-40], {}, r"a\.osm, line 23: It is cut short"),
        ("a.osm", "<html></html>", {}, "not OpenStreetMap"),
        ("a.osm.pbf", document(*TOWN), {}, "not OpenStreetMap"),
        ("a.osm", document(node(1)), {}, "no street.*highway tag"),
        ("a.osm", document(way(1, [1, 2])), {}, "none of their nodes"),
        ("a.osm", document(node(1), node(2), way(1, [1, 2], "highway=path")), {}, "another profile"),
        ("a.osm", document('<node id="1" lat="95" lon="0"/>', node(2), way(1, [1, 2])), {}, "Node 1 has no"),
        ("a.osm", document('<node id="1"/>', node(2), way(1, [1, 2])), {}, "Node 1 has no"),
        ("a.osm", '<osmChange version="0.6"></osmChange>', {}, "change file"),
        ("a.osm", document(*TOWN), {"profile": "car"}, "drive.*bike.*walk"),
        ("a.osm", document(*TOWN), {"cost": "fuel"}, "time.*length"),
        *(("a.osm", document(*TOWN), {"tags": tags}, "list of .* keys") for tags in ("lanes", [3], ["lit=yes"], 5)),
        ("a.osm", document(*TOWN), {"tags": ["length"]}, "'length'.*computed"),
        ("a.osm", document('<node id="1" action="delete"/>', *TOWN)[:-40], {}, "line 24: It is cut short"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_input(tmp_path, name, text, options, message):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(mw.InputError, match=message):
        mw.read(tmp_path / name, **options)


@pytest.mark.parametrize("name", PUBLIC)
def test_public_lengths_and_directions_agree_with_osmnx(data, tmp_path, name):
    """OSMnx knows no access rules, barriers or clipping, so it is given only the whole ways that cars may use."""
    graph = mw.read(data / "osm" / name, cost="length")
    used, whole, nodes = set(graph.attrs["way_id"].tolist()), [], {}
    items = osmium.FileProcessor(data / "osm" / name).with_locations()
    for item in items.with_filter(osmium.filter.EntityFilter(osmium.osm.WAY)):
        if item.id in used and len(whole) < 400 and all(point.location.valid() for point in item.nodes):
            nodes |= {at.ref: f'<node id="{at.ref}" lat="{at.lat}" lon="{at.lon}"/>' for at in item.nodes}
            unknown_to_osmnx = item.tags["highway"].startswith("motorway") or "motor_vehicle:backward" in item.tags
            tags = {"oneway": "yes"} if unknown_to_osmnx else {}
            tags |= {key: item.tags[key] for key in ("oneway", "junction") if key in item.tags}
            whole.append(way(item.id, [at.ref for at in item.nodes], ", ".join(map("=".join, tags.items()))))
    (tmp_path / "roads.osm").write_text(document(*nodes.values(), *whole), "utf-8")
    peer = ox.graph_from_xml(tmp_path / "roads.osm", simplify=False, retain_all=True)
    shared = np.isin(graph.attrs["way_id"], [way_id for *_, way_id in peer.edges(data="osmid")])
    assert graph.costs[shared].sum() == pytest.approx(peer.size("length"), rel=1e-6)

    lawless = mw.Graph(*zip(*ends(graph), strict=True), np.where(shared, graph.costs, np.inf))
    start = min(set(lawless.nodes) & max(nx.strongly_connected_components(peer), key=len))
    expected = nx.single_source_dijkstra_path_length(peer, start, weight="length")
    assert mw.distances(lawless, start) == pytest.approx([expected.get(at, np.inf) for at in lawless.nodes], rel=1e-6)


@pytest.mark.parametrize("profile", ["drive", "bike"])
@pytest.mark.parametrize("name", ["Helsinki.osm.pbf", "krems.osm.gz"])
def test_public_routes_obey_the_restrictions(data, name, profile):
    graph = mw.read(data / "osm" / name, profile=profile)
    rules = []
    for item in osmium.FileProcessor(data / "osm" / name, osmium.osm.RELATION):
        if "restriction" in item.tags and not (profile == "bike" and "bicycle" in item.tags.get("except", "")):
            members = {member.role: member.ref for member in item.members}
            rules.append((item.tags["restriction"].startswith("only"), members["from"], members["via"], members["to"]))
    met = 0
    for only, source, via, target in rules:
        before = [
            tail
            for edge, (tail, head) in enumerate(ends(graph))
            if (graph.attrs["way_id"][edge], head) == (source, via)
        ]
        for start in before:
            reached = dict(zip(graph.nodes, mw.distances(graph, start) < np.inf, strict=True))
            for goal in (goal for goal, _ in graph.neighbors(via) if reached[goal] and goal != start):
                for route in mw.sample(graph, start, goal, n=4, seed=1):
                    for (arriving, leaving), at in zip(pairwise(route["way_id"]), route.nodes[1:], strict=False):
                        if (arriving, at) == (source, via):
                            met += 1
                            assert (leaving == target) == only
    assert met >= 5


def test_any_attribute_of_numbers_can_be_the_cost(read):
    parts = node(1), node(2), node(3), way(1, [1, 2], "highway=primary"), way(2, [2, 3])
    graph = read(*parts, cost="busy_length")
    assert (mw.shortest(graph, 1, 3).cost, graph.unit) == (pytest.approx(METRES), "metres")
    with pytest.raises(mw.InputError, match="'busy_length'"):
        read(*parts, cost="highway")
