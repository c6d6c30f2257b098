"""Heights and turn cues in GPX."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
import street_town

import manyways as mw
from manyways.results.gathering import gathered
from manyways.writers import blocks

ODD = "<b>{0}&\x01"
WAYS = [  # points in hundreds of metres, and tags
    ([(0, 0), (1, 0), (2, 0), (3, 0), (3, 1), (3, 2)], {"name": "High Street"}),
    ([(1, 1), (1, 0), (1, -1)], {"name": ODD}),
    ([(3, 2), (3, 3)], {}),
    ([(3, 3), (3, 4)], {"name": "High Street"}),
    ([(3, 4), (3, 5)], {"ref": "B7"}),
    ([(3, 5), (4, 6), (3, 7), (2.2, 6.8), (2, 6), (3, 5)], {"junction": "roundabout", "oneway": True}),
    ([(4, 6), (5, 6)], {"name": "East Road"}),
    ([(3, 8), (3, 7)], {"name": "Way In", "oneway": True}),
    ([(2.2, 6.8), (1, 8)], {"highway": "footway"}),
    ([(2, 6), (1, 6)], {"name": "West Road"}),
    ([(5, 6), (7, 6.3)], {}),
    ([(5, 6), (7, 5.7)], {}),
]
STEPS = [(xy[n], xy[n + 1], tags) for xy, tags in WAYS for n in range(len(xy) - 1)]
STEPS += [(head, tail, tags) for tail, head, tags in STEPS if "oneway" not in tags]
TOWN = mw.Graph(
    *([str(step[end]) for step in STEPS] for end in (0, 1)),
    np.ones(len(STEPS)),
    coords={str(point): np.array(point) * 0.0009 for xy, _ in WAYS for point in xy},
    geographic=True,
    attrs={key: [tags.get(key) for *_, tags in STEPS] for key in ("name", "ref", "junction", "highway")},
    streets=True,
)


def at(x, y):
    return mw.LatLon(y * 0.0009, x * 0.0009)


def saved(result, tmp_path):
    mw.save(result, tmp_path / "out.gpx")
    return ElementTree.parse(tmp_path / "out.gpx").getroot()


def cues(points):
    named = [point for point in points if point.find("{*}name") is not None]
    return [(*(round(float(p.get(key)) / 0.0009, 2) for key in ("lon", "lat")), p.findtext("{*}name")) for p in named]


def tags(element):
    return [child.tag.partition("}")[2] for child in element]


@pytest.mark.parametrize(
    ("stops", "expected"),
    [
        ([(0.5, 0), (3, 3.5)], []),  # a crossing, a bend, and a gap in the name
        ([(0.5, 0), (0.5, 0)], []),
        ([(0.5, 0), (1, 0.5)], [(1, 0, "Turn left onto <b>{0}&\ufffd")]),
        ([(1, -1), (2, 0)], [(1, 0, "Turn right onto High Street")]),
        ([(0, 0), (1.5, 0), (2.5, 0)], [(1.5, 0, "Waypoint 1")]),
        ([(0, 0), (2, 0), (2, 0), (3, 1), (3, 2)], [(2, 0, "Waypoint 1. Waypoint 2"), (3, 1, "Waypoint 3")]),
        ([(0, 0), (1.5, 0), (0.5, 0)], [(1.5, 0, "Waypoint 1. Make a U-turn on High Street")]),
        (
            [(3, 3), (1, 6)],
            [(3, 4, "Continue onto B7"), (3, 5, "At the roundabout, take the 2nd exit onto West Road")],
        ),
        ([(3, 4.5), (7, 6.3)], [(3, 5, "At the roundabout, take the 1st exit onto East Road"), (5, 6, "Keep left")]),
        ([(5, 6), (3, 4)], [(4, 6, "At the roundabout, take the 2nd exit onto B7")]),
        (
            [(3.5, 5.5), (7, 5.7)],
            [(3.5, 5.5, "At the roundabout, take the 1st exit onto East Road"), (5, 6, "Keep right")],
        ),
        ([(3.5, 5.5), (1, 6)], [(3.5, 5.5, "At the roundabout, take the 2nd exit onto West Road")]),
    ],
)
def test_cues(stops, expected, tmp_path):
    start, *through, goal = (at(*stop) for stop in stops)
    root = saved(mw.shortest(TOWN, start, goal, through=through or None), tmp_path)
    expected = [*expected, (*stops[-1], "Arrive at your destination")]
    assert cues(root.findall("{*}wpt")) == cues(root.findall(".//{*}trkpt")) == expected
    assert tags(root) == ["wpt"] * len(expected) + ["trk"]


def test_each_of_several_tracks_has_its_own_cues(tmp_path, monkeypatch):
    routes = mw.sample(TOWN, mw.Each([at(0, 0), at(4, 6), at(3, 8)]), mw.Each([at(3, 7), at(1, 6), at(1, 1)]), 6)
    alone = [cues(saved(route, tmp_path).findall("{*}wpt")) for route in routes]
    assert all(alone)
    for size in (blocks.BLOCK_SIZE, 1):
        monkeypatch.setattr(blocks, "BLOCK_SIZE", size)
        root = saved(routes, tmp_path)
        assert tags(root) == ["trk"] * 6
        assert [cues(track.findall(".//{*}trkpt")) for track in root] == alone


def test_heights_and_cues_keep_the_schemas_order(data, tmp_path):
    streets = mw.read(data / "osm/monaco.osm.pbf", profile="bike", elevation=data / "raster/N43E007.hgt.zip")
    route = mw.shortest(streets, mw.LatLon(43.7285, 7.4150), mw.LatLon(43.7480, 7.4350))
    root = saved(route, tmp_path)
    points = root.findall(".//{*}trkpt")
    assert [float(point.findtext("{*}ele")) for point in points] == pytest.approx(route.heights, abs=0.051)
    assert {tuple(tags(point)) for point in points} == {("ele",), ("ele", "name", "sym")}
    assert {tuple(tags(point)) for point in root.findall("{*}wpt")} == {("ele", "name", "desc", "sym", "type")}


def test_a_description_gives_measures_with_their_units(tmp_path):
    root = saved(mw.shortest(street_town.TOWN, street_town.HOME, "d"), tmp_path)
    expected = "cost 600, stretch 1, length 600 m, duration 1 min 0 s, start_snap 7.0 m, goal_snap 0.0 m"
    assert root.findtext("{*}trk/{*}desc") == expected


def test_cues_tell_the_kind_of_way_and_when_to_push(tmp_path):
    xy = np.array([(0, 0), (1, 0), (1, 1), (1, 2), (2, 0), (1, 3)]) * 0.0009
    attrs = {"highway": ["residential", "steps", "path", "residential", "path"], "pushed": np.arange(5) == 1}
    ends = [0, 1, 2, 1, 3], [1, 2, 3, 4, 5]
    park = mw.Graph(*ends, np.ones(5), directed=False, coords=xy, geographic=True, attrs=attrs, streets=True)
    up, down = (cues(saved(mw.shortest(park, *trip), tmp_path).findall("{*}wpt"))[:-1] for trip in ((0, 5), (2, 4)))
    assert up == [(1, 0, "Dismount. Turn left onto the steps"), (1, 1, "Ride on")]
    assert down == [(1, 1, "Dismount"), (1, 0, "Ride on. Turn left onto an unnamed road")]


def test_gathered_routes_keep_their_own_waypoints_and_snap_distances(tmp_path):
    town, work = street_town.TOWN, street_town.WORK
    routes = [mw.shortest(town, street_town.at(-100, 3), work, through=[street_town.SHOP])]
    routes.append(mw.shortest(town, street_town.HOME, work))
    mw.save(gathered(routes), tmp_path / "out.json")
    records = json.loads((tmp_path / "out.json").read_text())["routes"]
    assert [tuple(record["snap_distances"]) for record in records] == [route.snap_distances for route in routes]
    root, alone = saved(gathered(routes), tmp_path), [saved(route, tmp_path)[-1] for route in routes]
    for track, own, waypoints in zip(root, alone, (1, 0), strict=True):
        assert (
            track.findtext("{*}desc").partition("start_snap")[2] == own.findtext("{*}desc").partition("start_snap")[2]
        )
        assert sum("Waypoint 1" in words for *_, words in cues(track.findall(".//{*}trkpt"))) == waypoints
