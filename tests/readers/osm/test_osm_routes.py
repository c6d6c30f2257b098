"""The routes that a local would take: past signs and gates, round bans, and over good ground."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from osm_maps import METRES, STEP, TOWN, node, relation, way

import manyways as mw

PROFILES = ["drive", "bike", "walk"]
TOWNS = {"andorra": "andorra.osm.pbf", "krems": "krems.osm.gz", "monaco": "monaco.osm.pbf"}
ROADWORKS = 124674258  # a way in Andorra that OSRM closes for its `construction` tag, though others open it to cars
LOCAL_ONLY = ["destination", "pedestrian_zone", "customers", "conditional"]


def case(name, **options):
    [path] = Path(__file__).parent.glob(f"cases_*/{name}.osm")
    return mw.read(path, **options)


def at(graph, label, east=0.0, north=0.0):
    """The point so many metres from a node."""
    lon, lat = graph.coords[graph.index(label)]
    return mw.LatLon(lat + north * STEP / METRES, lon + east * STEP / METRES / np.cos(np.radians(lat)))


@pytest.mark.parametrize(
    ("name", "profile"),
    [
        *((name, "drive") for name in (*LOCAL_ONLY, "access_foot", "access_employees", "node_access_no")),
        ("alpine", "walk"),
        ("alpine", "bike"),
    ],
)
def test_the_way_round(name, profile):
    graph = case(name, profile=profile)
    for route in (mw.shortest(graph, 1, 5), *mw.sample(graph, 1, 5, n=8, seed=1)):
        assert {6, 7} <= set(route.nodes)


@pytest.mark.parametrize("name", LOCAL_ONLY)
def test_a_local_only_street_serves_its_own_addresses(name):
    graph = case(name)
    door = at(graph, 2, east=50)
    lengths = [mw.shortest(graph, *trip).length for trip in ((1, door), (door, 5))]
    assert lengths == pytest.approx([140, 140], abs=1)


@pytest.mark.parametrize(
    ("name", "profile", "goal", "metres"),
    [
        *((name, profile, 4, 987) for name in ("ferry", "car_ferry") for profile in PROFILES),
        ("pier", "walk", 4, 987),
        ("dismount", "bike", 2, 30),
        ("dismount", "walk", 2, 30),
        *(("gate_on_junction", profile, 3, 180) for profile in PROFILES),
        ("only_closed_to", "bike", 4, 180),
    ],
)
def test_the_direct_way(name, profile, goal, metres):
    assert mw.shortest(case(name, profile=profile), 1, goal).length == pytest.approx(metres, abs=1)


@pytest.mark.parametrize("cost", ["time", "length"])
def test_a_ban_is_not_dodged_at_a_driveway(cost):
    assert list(mw.shortest(case("uturn", cost=cost), 1, 5).nodes) == [1, 2, 3, 4, 5]


def test_a_point_stays_on_its_side_of_a_bollard():
    graph = case("bollard_snap")
    assert list(mw.shortest(graph, at(graph, 2, east=-30), 3).nodes)[1:] == [1, 4, 5, 3]


def test_a_trip_starts_in_mid_street():
    assert mw.shortest(case("mid_street"), mw.LatLon(50, 8.0139478), 1).length == pytest.approx(1000, abs=4)


def test_a_trip_ends_at_the_end_of_a_one_way_street():
    graph = case("end_of_one_way")
    assert mw.shortest(graph, 1, at(graph, 99)).nodes[-1] == 99


def test_a_trip_does_not_start_on_a_ferry():
    graph = case("beside_ferry", profile="walk")
    assert set(mw.shortest(graph, at(graph, 21, north=-20), 9)["highway"]) == {"residential"}


@pytest.mark.parametrize(
    ("tags", "bound"),
    [
        ("access=destination", "drive"),
        ("vehicle=destination", "drive bike"),
        ("access=customers", "drive bike walk"),
        ("foot=destination", "walk"),
        ("highway=service, service=parking_aisle", "drive"),
        ("construction=residential", "drive"),
        ("construction=minor", ""),
        ("construction=primary, access=yes", ""),
        ("construction=primary, motor_vehicle=yes", ""),
        ("construction=primary, bicycle=yes", "drive"),
        ("access:conditional=no @ (Sa 08:00-14:00; Su 08:00-12:00)", "drive bike walk"),
        ("motor_vehicle=no, motor_vehicle:conditional=delivery @ (06:00-10:00); yes @ (19:00-06:00)", "drive"),
        ("motor_vehicle:conditional=no @ (weight>7.5)", ""),
        ("vehicle:conditional=no @ (Su), bicycle=yes", "drive"),
    ],
)
def test_whom_a_street_is_local_only_for(street, tags, bound):
    for profile in PROFILES:
        assert street(tags, profile=profile).local_edges.tolist() == ([0, 1] if profile in bound else [])


@pytest.mark.parametrize(("tags", "faster"), [("", 2), ("highway=steps", 2), ("highway=, route=ferry", 1)])
def test_a_run_is_a_walk_at_twice_the_speed(street, tags, faster):
    walk, run = (mw.shortest(street(tags, profile=profile), 1, 2) for profile in ("walk", "run"))
    assert (run.cost, run.duration) == pytest.approx((walk.cost, walk.duration / faster))


def test_a_gate_for_local_traffic_is_no_way_through(read):
    ways = way(1, [1, 2, 3, 4, 5]), way(2, [2, 22, 24, 4])
    graph = read(*map(node, (1, 2, 4, 5, 22, 24)), node(3, "barrier=gate, access=destination"), *ways)
    assert 3 not in mw.shortest(graph, 1, 5).nodes


@pytest.mark.parametrize(
    ("road", "side", "reached"),
    [("primary", "service", [1, 2, 3]), ("primary", "footway", [1, 2, 3]), ("residential", "footway", [1, 2])],
)
def test_a_barrier_on_a_junction_belongs_to_the_side_street(read, road, side, reached):
    ways = way(1, [1, 2, 3], f"highway={road}"), way(2, [2, 12], f"highway={side}")
    graph = read(node(1), node(2, "barrier=bollard"), node(3), node(12), *ways)
    assert graph.labels[mw.distances(graph, 1) < np.inf].tolist() == reached


@pytest.mark.parametrize("seed", range(12))
def test_local_only_streets_leave_no_address_out_of_reach(read, seed):
    rng = np.random.default_rng(seed)
    nodes = [10 * north + east for north in range(5) for east in range(1, 6)]
    blocks = [(a, a + step) for a in nodes for step in (1, 10) if a + step in nodes and rng.random() < 0.85]
    flows, signs = rng.choice(["no", "no", "yes", "-1"], len(blocks)), rng.random(len(blocks)) < 0.35
    graphs = [
        read(
            *map(node, nodes),
            *(
                way(number + 1, block, f"oneway={flows[number]}" + f", access={value}" * int(signs[number]))
                for number, block in enumerate(blocks)
            ),
        )
        for value in ("yes", "destination")
    ]
    free, signed = (np.array([mw.distances(graph, start) < np.inf for start in graph.nodes]) for graph in graphs)
    mutual = free & free.T
    main = mutual[mutual.sum(axis=1).argmax()]
    assert signed[np.ix_(main, main)].all()


def test_a_public_street_behind_a_local_one_is_local_too(read):
    ways = way(1, [3, 4], "access=destination"), way(2, [4, 5]), way(3, [23, 24], "access=private")
    graph = read(*TOWN, *map(node, (4, 5, 24)), *ways)
    assert graph.attrs["way_id"][graph.local_edges].tolist() == [1, 1, 2, 2]
    assert list(mw.shortest(graph, 1, 5).nodes) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("profile", "tags", "speed", "factor"),
    [
        ("drive", "", 25, None),
        ("drive", "highway=primary, maxspeed=100", 80, None),
        ("drive", "maxspeed=100", 50, None),
        ("drive", "highway=primary, surface=gravel", 30, None),
        ("bike", "highway=primary, surface=asphalt", 15, 1),
        ("bike", "highway=path, bicycle=designated", 15, 1),
        ("bike", "highway=path", 7.5, 3),
        ("bike", "surface=asphalt;cobblestone", 7.5, 2),
        ("bike", "highway=track, tracktype=grade1", 15, 1),
        ("bike", "highway=track, tracktype=grade4, surface=gravel", 6, 2.5),
        ("bike", "smoothness=bad", 10, 1.5),
        ("bike", "highway=track, mtb:scale=2", 3, 5),
        ("bike", "highway=footway", 4, 5),
        ("bike", "highway=steps", 2, 22.5),
        ("bike", "highway=primary, tunnel=yes", 15, 5),
        ("bike", "highway=tertiary, tunnel=building_passage, layer=-1", 15, 5),
        ("bike", "highway=residential, tunnel=yes", 15, 1),
        ("bike", "highway=primary, tunnel=yes, cycleway=track", 15, 1),
        ("bike", "highway=trunk, maxspeed=100", 15, 5),
        ("walk", "highway=path", 5, 1),
        ("walk", "highway=steps", 3, 5 / 3),
        ("walk", "highway=path, sac_scale=mountain_hiking", 3, 5 / 3),
        ("walk", "highway=primary, tunnel=yes", 5, 5),
        ("walk", "highway=trunk, sidewalk=both", 5, 1),
    ],
)
def test_time_and_cost_follow_the_ground(street, profile, tags, speed, factor):
    route, seconds = mw.shortest(street(tags, profile=profile), 1, 2), 3.6 * METRES / speed
    assert (route.length, route.duration) == pytest.approx((METRES, seconds))
    assert route.cost == pytest.approx(factor * METRES if factor else seconds)
    assert mw.shortest(street(tags, profile=profile, cost="length"), 1, 2).cost == pytest.approx(METRES)


def delay(graph, *nodes):
    edges = [graph.edges_between(*step)[0] for step in pairwise(nodes)]
    return graph.turn_costs.get(tuple(edges), 0)


@pytest.mark.parametrize(
    ("tags", "seconds"),
    [
        ("", [0, 5, 6, 11]),
        ("highway=stop", [0, 5, 10, 15]),
        ("highway=traffic_signals", [5, 10, 10, 15]),
    ],
)
def test_delays_at_a_crossing_with_a_main_road(read, tags, seconds):
    ways = way(1, [11, 12, 13], "highway=primary"), way(2, [2, 12, 22])
    graph = read(*map(node, (2, 11, 13, 22)), node(12, tags), *ways)
    turns = (11, 12, 13), (11, 12, 2), (2, 12, 22), (2, 12, 11)
    assert [delay(graph, *turn) for turn in turns] == pytest.approx(seconds, abs=1e-3)
    assert delay(graph, 2, 12, 11) == pytest.approx(delay(graph, 2, 12, 13))
    route = mw.shortest(graph, 2, 11)
    assert route.duration == pytest.approx(route.cost) == pytest.approx(route["time"].sum() + seconds[-1], abs=1e-3)


@pytest.mark.parametrize(
    ("tags", "seconds"),
    [("highway=stop, direction=backward", (0, 4)), ("highway=stop", (2, 2)), ("barrier=lift_gate", (30, 30))],
)
def test_delays_in_mid_street(read, tags, seconds):
    graph = read(node(1), node(2, tags), node(3), way(1, [1, 2, 3]))
    assert (delay(graph, 1, 2, 3), delay(graph, 3, 2, 1)) == seconds


def test_u_turns_are_cheapest_at_a_dead_end_and_dearest_on_a_main_road(read):
    ways = way(1, [3, 4]), way(2, [4, 5]), way(3, [23, 24], "highway=primary"), way(4, [24, 25], "highway=primary")
    graph = read(*TOWN, *map(node, (4, 5, 24, 25)), *ways)
    assert 0 < delay(graph, 4, 5, 4) < delay(graph, 2, 12, 2) < delay(graph, 3, 4, 3) < delay(graph, 23, 24, 23)


@pytest.mark.parametrize("cost", ["time", "length"])
def test_a_car_goes_round_the_block_from_a_waypoint(read, cost):
    route = mw.shortest(read(*TOWN, cost=cost), 2, 1, through=[mw.LatLon(STEP / 4, 2 * STEP)])
    assert route.length == pytest.approx(3 * METRES)


def test_a_car_does_not_double_back_where_carriageways_meet(read):
    ways = way(1, [1, 9], "oneway=yes"), way(2, [9, 11], "oneway=yes"), way(3, [9, 19])
    assert delay(read(*map(node, (1, 9, 11, 19)), *ways), 1, 9, 11) == 90


def test_a_sign_that_points_into_a_private_road_binds_only_cars(read):
    parts = *TOWN, node(4), way(1, [3, 4], "access=private"), relation("restriction=only_straight_on", 203, 3, 1)
    graph = read(*parts, profile="bike")
    assert read(*parts).banned_turns
    assert graph.banned_turns == []
    assert graph.left_out["turn restrictions whose ways are missing, closed or do not meet"] == 1


def osrm_trips(data, town):
    rows = np.loadtxt(data / "osrm" / f"{town}.csv", delimiter=",", skiprows=1)
    return [(mw.LatLon(*row[:2]), mw.LatLon(*row[2:4])) for row in rows], rows[:, 4], rows[:, 5]


@pytest.mark.parametrize("town", TOWNS)
def test_public_drives_are_like_osrms(data, town):
    graph, (trips, metres, seconds) = mw.read(data / "osm" / TOWNS[town]), osrm_trips(data, town)
    graph = graph.without(edges=graph.attrs["way_id"] == ROADWORKS)
    routes = [mw.shortest(graph, *trip) for trip in trips]
    assert np.isclose([route.length for route in routes], metres, rtol=0.05).mean() >= 0.85
    assert 0.9 <= np.median([route.duration for route in routes] / seconds) <= 1.2


def test_andorras_main_road_is_open_through_its_roadworks(data):
    graph, (trips, metres, _) = mw.read(data / "osm" / TOWNS["andorra"]), osrm_trips(data, "andorra")
    routes = [mw.shortest(graph, *trip) for trip in trips]
    saved = [osrm - route.length for route, osrm in zip(routes, metres, strict=True) if ROADWORKS in route["way_id"]]
    assert len(saved) > 30 and np.median(saved) > 5000


@pytest.mark.parametrize("calm", ["busy_length", mw.scores.cost + 2 * mw.scores.total("busy_length")])
def test_a_calm_ride_crosses_no_mountain_on_trails(data, calm):
    graph = mw.read(data / "osm" / TOWNS["andorra"], profile="bike", tags=["sac_scale"]).with_costs(calm)
    for trip in osrm_trips(data, "andorra")[0]:
        route = mw.shortest(graph, *trip)
        assert set(route["sac_scale"]) <= {"", "hiking"}
        assert route["length"][np.isin(route["highway"], ["path", "footway"])].sum() < 2500
