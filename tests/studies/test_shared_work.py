"""Pairs with an end in common share their searches, and no result shows it."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from oracles import graphs, triangulation

import manyways as mw
from manyways.core.paths import Paths
from manyways.sampling.simulation import metrics
from manyways.sampling.simulation.search_kernels import arc_costs
from manyways.search.loops import has_needless_loop
from manyways.search.shared.tree import links_of
from manyways.search.trip import Leg
from manyways.studies import chunk, run

TOWN = triangulation(600)[0]


def lattice(rows, columns):
    nodes = np.arange(rows * columns).reshape(rows, columns)
    tails, heads = np.r_[nodes[:, :-1].ravel(), nodes[:-1].ravel()], np.r_[nodes[:, 1:].ravel(), nodes[1:].ravel()]
    return mw.Graph(tails, heads, np.ones(len(tails)), directed=False)


def doubled(graph):
    tails, heads = graph.edge_ends
    return mw.Graph(np.r_[tails, heads], np.r_[heads, tails], np.tile(graph.costs, 2), directed=False)


def ruled():
    tails, heads = np.r_[TOWN.edge_ends], np.r_[TOWN.edge_ends[::-1]]
    turns = [(edge, int(np.argmax(tails == heads[edge]))) for edge in range(0, len(tails), 5)]
    return mw.Graph(tails, heads, np.tile(TOWN.costs, 2), zones=range(4), banned_turns=turns, coords=TOWN.coords)


MAPS = {
    "plain": TOWN,
    "level": TOWN.with_costs(np.ones(len(TOWN.costs))),
    "partly free": TOWN.with_costs(TOWN.costs * (np.arange(len(TOWN.costs)) % 4 > 0)),
    "of every magnitude": TOWN.with_costs(10 ** np.random.default_rng(0).uniform(-9, 9, len(TOWN.costs))),
    "small and level": triangulation(60)[0].with_costs(np.ones(len(triangulation(60)[0].costs))),
    "doubled": doubled(TOWN),
    "ruled": ruled(),
    "with turn costs": ruled().with_costs(mw.scores.cost + 0.1 * mw.scores.left_turns),
}
every_map = pytest.mark.parametrize("graph", MAPS.values(), ids=MAPS)
STAR = [(start, goal) for start in (0, 31) for goal in range(2, 50, 4)] + [(start, 1) for start in range(0, 60, 4)]


def sets_of(study):
    routes = study.routes()
    return {
        pair: [(tuple(row.edges), row.cost, row.share) for row in own.itertuples()]
        for pair, own in routes.groupby("pair")
    }


@pytest.mark.parametrize("name", ["plain", "ruled"])
def test_draw_k_is_the_cheapest_route_under_metric_k(tmp_path, name):
    graph, pairs = MAPS[name], [*STAR, (100, 500)]
    sets = sets_of(mw.batch(graph, pairs, tmp_path, n=40, unique=False, max_stretch=100, seed=5))
    source, links = metrics.Metrics(graph.network, 0.5, 5), links_of(graph.network, is_backward=False)
    for draw in (0, 1, 31, 32, 39):
        costs, block = np.empty(len(graph.costs)), source.block(draw // 32)
        with np.errstate(over="ignore"):
            costs[links.edge] = [arc_costs(block, links, arc, 2.0**22)[draw % 32] for arc in range(len(links.edge))]
        noisy = graph.with_costs(costs)
        for pair, ends in enumerate(pairs):
            assert costs[list(sets[pair][draw][0])].sum() == pytest.approx(mw.shortest(noisy, *ends).cost, rel=1e-3)


@every_map
@pytest.mark.parametrize("options", [{"n": 6}, {"n": 40, "unique": False}, {"method": "shortest"}], ids=str)
def test_a_pairs_rows_are_the_same_alone_by_its_start_and_by_its_goal(tmp_path, graph, options):
    order = np.random.default_rng(0).permutation(len(STAR)).tolist()
    alone = mw.batch(graph, STAR, tmp_path / "alone", seed=1, chunk_size=1, **options)
    mixed = mw.batch(graph, [STAR[at] for at in order], tmp_path / "mixed", seed=1, chunk_size=99, **options)
    assert {order[pair]: routes for pair, routes in sets_of(mixed).items()} == sets_of(alone)
    assert mixed.flows.tolist() == alone.flows.tolist()
    assert mixed.pairs().shortfall.fillna("").tolist() == alone.pairs().shortfall.fillna("")[order].tolist()


@every_map
def test_sets_are_the_shortest_route_and_then_other_legal_ones(tmp_path, graph):
    study = mw.batch(graph, STAR, tmp_path, n=8, max_stretch=1.2, seed=2, chunk_size=99)
    for (pair, own), shortfall in zip(sets_of(study).items(), study.pairs().shortfall.fillna(""), strict=True):
        shortest = mw.shortest(graph, *STAR[pair])
        assert own[0][:2] == (tuple(shortest.edges), shortest.cost)
        assert len({edges for edges, *_ in own}) == len(own) <= 8
        assert shortfall.startswith(f"Found {len(own)} of the 8") == (len(own) < 8) == bool(shortfall)
        for edges, cost, _ in own[1:]:
            moves = np.array(edges, np.uint32)
            path = graph.network.followed(STAR[pair][0], np.array([0, len(edges)]), moves)
            assert cost == path.costs[0] <= 1.2 * shortest.cost * (1 + 1e-9)
            assert graph.network.node_of(graph.network.last_vertex(path.steps, -1)) == STAR[pair][1]
            assert not has_needless_loop(Leg.between(graph, *STAR[pair]), Paths.single(path.steps, cost))
    assert study.summary()["routes"] > len(STAR)


@settings(max_examples=40)
@given(graphs())
def test_sharing_changes_nothing_on_odd_graphs(tmp_path_factory, monkeypatch, graph):
    monkeypatch.setattr("manyways.studies.solving._WORTH_A_TREE", 2)
    nodes = list(graph.nodes)
    for pairs in ([(nodes[0], node) for node in nodes * 2], [(node, nodes[0]) for node in nodes]):
        for options in ({"n": 4}, {"method": "shortest"}):
            one, other = (
                mw.batch(graph, pairs, tmp_path_factory.mktemp("odd"), seed=1, chunk_size=size, **options)
                for size in (1, 99)
            )
            assert sets_of(one) == sets_of(other)
            pd.testing.assert_frame_equal(one.pairs(), other.pairs())


def test_first_routes_overlap_little_and_near_copies_fill_a_set_up(tmp_path):
    far = sets_of(mw.batch(TOWN, [triangulation(600)[1:]], tmp_path / "far", n=10, seed=1))[0]
    for at, (edges, cost, _) in enumerate(far):
        assert all(TOWN.costs[np.intersect1d(edges, other)].sum() <= 0.8 * cost for other, *_ in far[:at])
    one_road = mw.Graph([0, 1, 1], [1, 2, 2], [100, 1, 1.01])
    assert len(mw.batch(one_road, [(0, 2)], tmp_path / "near", n=2, seed=1).routes()) == 2


def test_temperature_scatters_and_a_larger_n_only_adds(tmp_path):
    def study(**options):
        return mw.batch(TOWN, STAR, tmp_path / str(len(list(tmp_path.iterdir()))), seed=1, **options)

    stretches = [study(temperature=heat, unique=False).routes().stretch.mean() for heat in (0, 0.1, 0.5, 2)]
    assert 1 == stretches[0] < stretches[1] < stretches[2] < stretches[3]
    assert study(temperature=0, unique=False, n=3).pairs().routes.tolist() == [3] * len(STAR)
    assert study(temperature=0).pairs().shortfall.str.contains("every draw is the same").all()
    few, many = (study(n=n).routes() for n in (3, 50))
    assert few.cost.tolist() == many[many.route < 3].cost.tolist()


@pytest.mark.parametrize("graph", [MAPS["doubled"], TOWN, MAPS["ruled"]], ids=["doubled", "plain", "ruled"])
def test_tied_draws_are_kept_cheapest_and_the_same_from_either_end(tmp_path, monkeypatch, graph):
    monkeypatch.setattr(metrics, "_EDGES", 0.0)
    monkeypatch.setattr(metrics, "_CELLS", 0.0)
    graph = graph.with_costs(np.ones(len(graph.costs)))
    options = {"n": 32, "unique": False, "max_stretch": 1, "seed": 1}
    alone, shared = (mw.batch(graph, STAR, tmp_path / str(size), chunk_size=size, **options) for size in (1, 99))
    sets = sets_of(shared)
    assert sets == sets_of(alone)
    assert shared.pairs().routes.tolist() == [32] * len(STAR)
    assert sum(len({edges for edges, *_ in own}) for own in sets.values()) > 2 * len(STAR)


def test_equal_parallel_edges_share_the_flow(tmp_path):
    tails = np.arange(60).repeat(2)
    graph = mw.Graph(tails, tails + 1, np.ones(120))
    assert len(mw.batch(graph, [(0, 60)], tmp_path / "set", seed=1).routes()) == 16
    options = {"n": 2048, "unique": False, "temperature": 0.001, "beta": 0, "seed": 1}
    flows = mw.batch(graph, [(0, 60)], tmp_path / "draws", **options).flows
    assert flows == pytest.approx(0.5, abs=0.06)
    assert flows[::2].mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("columns", [1500, 10000])
def test_long_routes_fill_their_sets(tmp_path, columns):
    assert len(mw.batch(lattice(3, columns), [(0, 3 * columns - 1)], tmp_path, seed=1).routes()) == 16


def test_every_trip_has_fine_units_that_do_not_overflow():
    random = np.random.default_rng(0)
    costs, lengths = 10 ** random.uniform(-200, 200, 9999), (2 ** random.uniform(0, 14, 9999)).astype(int)
    units = costs * metrics.units_per_cost(costs, lengths)
    assert np.all((units >= 512 * lengths) & (units <= 2**24))
    assert len(set(metrics.units_per_cost(np.arange(1.0, 256), np.full(255, 100)))) == 1


def test_closing_an_unrelated_edge_changes_no_flow(tmp_path):
    tails, heads = lattice(30, 30).edge_ends
    road = 900 + np.arange(len(tails))
    graph = mw.Graph(np.r_[tails, road], np.r_[heads, road + 1], np.repeat([1, 0.5], len(road)), directed=False)
    pairs = [(0, goal) for goal in range(300, 900, 7)]
    before = mw.batch(graph, pairs, tmp_path / "before", seed=1)
    after = mw.batch(graph.without(edges=[2 * len(road) - 1]), pairs, tmp_path / "after", seed=1)
    assert after.flows.tolist() == before.flows.tolist()


def test_a_shortfall_counts_the_draws_lost_for_each_reason(tmp_path, monkeypatch):
    def shortfall(folder, costs, **options):
        graph = mw.Graph([0] * len(costs), [1] * len(costs), costs)
        return mw.batch(graph, [(0, 1)], tmp_path / folder, seed=1, **options).pairs().shortfall[0]

    assert shortfall("repeats", [1, 1], n=1000) == (
        "Found 2 of the 1,000 routes asked for: of 320 draws, 319 were repeats or nearly so. "
        "If more exist, try a higher temperature."
    )
    plain = shortfall("plain", [1] + [1.00001] * 99, unique=False, max_stretch=1)
    found, draws, too_long = map(int, re.search(r"(\d+) of .* (\d+) draws, (\d+) were over", plain).groups())
    assert found + too_long == draws
    assert "repeats" not in plain
    monkeypatch.setattr(metrics, "_penalties", lambda shape, _: np.full(shape, 20, np.float32))
    assert "320 draws, 320 were penalised too heavily to add up." in shortfall("heavy", [1, 1])


def test_a_pair_goes_on_while_it_finds_routes(tmp_path):
    study = mw.batch(TOWN, [triangulation(600)[1:]], tmp_path, n=1000, seed=1)
    assert len(study.routes()) == 1000


def test_metrics_that_are_not_kept_are_made_again_alike(tmp_path, monkeypatch):
    kept = sets_of(mw.batch(TOWN, STAR, tmp_path / "kept", seed=1))
    monkeypatch.setattr(metrics, "_KEPT_BYTES", 0)
    assert sets_of(mw.batch(TOWN, STAR, tmp_path / "not", seed=1)) == kept


def test_the_law_depends_on_neither_seed_nor_numbering(tmp_path):
    graph, start, goal = triangulation(150)
    random = np.random.default_rng(0)
    nodes, edges = random.permutation(150), random.permutation(len(graph.costs))
    other = mw.Graph(*(nodes[ends[edges]] for ends in graph.edge_ends[::-1]), graph.costs[edges], directed=False)
    options = {"n": 8192, "unique": False, "theta": 0, "beta": 0, "flows_only": True}
    one = mw.batch(graph, [(start, goal)], tmp_path / "one", seed=1, **options).flows
    two = mw.batch(other, [(int(nodes[start]), int(nodes[goal]))], tmp_path / "two", seed=2, **options).flows
    assert np.abs(one[edges] - two).max() < 0.04
    assert np.sum((one > 0.1) & (one < 0.9)) > 10


def test_the_default_method(tmp_path):
    def method(space, pairs, folder, **options):
        return mw.batch(space, pairs, tmp_path / folder, **options)._folder.manifest.method

    grid = mw.Grid(np.ones((3, 3))), [((0, 0), (2, 2))]
    assert method(TOWN, STAR[:2], "graph") == "simulation"
    assert method(TOWN, STAR[:2], "calibrated", mean_stretch=1.05) == method(*grid, "grid") == "corridor"
    assert method(TOWN, STAR[:2], "old", method="corridor") == method(TOWN, STAR[:2], "old") == "corridor"
    with pytest.raises(mw.InputError, match="is for graphs"):
        method(*grid, "wrong", method="simulation")


@every_map
def test_flows_loaded_up_trees_are_those_of_the_routes_also_when_resumed(tmp_path, monkeypatch, graph):
    def interrupt(done, _):
        if done >= 20:
            raise KeyboardInterrupt

    monkeypatch.setattr(run, "_PART_BYTES", 0)
    pairs = [(*pair, demand) for pair, demand in zip(STAR, np.random.default_rng(0).lognormal(0, 5, 99), strict=False)]
    flows = np.zeros(len(graph.costs))
    for start, goal, demand in pairs:
        np.add.at(flows, mw.shortest(graph, start, goal).edges, demand)
    traced = mw.batch(graph, pairs, tmp_path / "traced", method="shortest", chunk_size=1)
    options = {"method": "shortest", "flows_only": True}
    with pytest.raises(KeyboardInterrupt):
        mw.batch(graph, pairs, tmp_path / "loaded", chunk_size=10, progress=interrupt, **options)
    loaded = mw.batch(graph, pairs, tmp_path / "loaded", chunk_size=99, **options)
    assert loaded.flows == pytest.approx(flows, rel=1e-12, abs=0)
    assert loaded.flows.tolist() == traced.flows.tolist()
    pd.testing.assert_frame_equal(loaded.pairs(), traced.pairs())
    assert list(pd.read_parquet(loaded.path / "flows.parquet")) == ["edge", "flow"]


def test_chunks_that_workers_encode_are_stored_and_restored_alike(tmp_path, monkeypatch):
    plain = mw.batch(TOWN, STAR, tmp_path / "plain", seed=1)
    expected = plain.routes()
    monkeypatch.setattr(chunk, "_OWN_PART_BYTES", 4000)
    for folder in ("encoded", "encoded", "plain"):
        study = mw.batch(TOWN, STAR, tmp_path / folder, seed=1, chunk_size=2)
        pd.testing.assert_frame_equal(study.routes(), expected)
        min((study.path / "routes").iterdir()).unlink()
        study = mw.batch(TOWN, STAR, tmp_path / folder, chunk_size=3)
        pd.testing.assert_frame_equal(study.routes(), expected)
        assert study.flows.tolist() == plain.flows.tolist()
