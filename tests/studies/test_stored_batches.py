"""Every format that a release has written still opens."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import manyways as mw
from manyways.studies.manifest import VERSION

GRAPH = mw.Graph([0, 1, 0], [1, 2, 2], [1, 1, 2.5], attrs={"toll": [1, 1, 0]})
PAIRS = [(0, 2, 10), (2, 0), (0, 1, 3)]
GRID, CELL_PAIRS = mw.Grid(np.ones((3, 4))), [((0, 0), (0, 2), 5), ((1, 0), (2, 3), 7)]
every_format = pytest.mark.parametrize("version", range(1, VERSION + 1))


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(Path(__file__).with_name("stored") / name, tmp_path / name)


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


@every_format
def test_a_finished_batch_opens_alone_with_its_map_or_by_its_job(stored, version):
    folder = stored(f"batch-{version}-finished")
    before, alone, placed = contents(folder), mw.Study.open(folder), mw.Study.open(folder, GRAPH)
    assert contents(folder) == before
    for study in (alone, placed, mw.batch(GRAPH, PAIRS, folder, method="alternatives", theta=0)):
        assert (study.finished, study.seed, study.flows.tolist()) == (True, 1, [8, 5, 5])
        assert list(map(list, study.routes().edges)) == [[0, 1], [2], [0]]
        assert study.summary().items() >= {"pairs": 3, "failed": 1, "routes": 3}.items()
    assert placed.field.values.tolist() == [8, 5, 5]
    with pytest.raises(mw.InputError, match="needs their map"):
        alone.plot()
    with pytest.raises(mw.InputError, match="other edges or cells"):
        mw.Study.open(folder, mw.Graph([0], [1], [1]))


@every_format
def test_an_unfinished_batch_opens_but_another_release_adds_nothing(stored, version):
    folder = stored(f"batch-{version}-unfinished")
    before, study = contents(folder), mw.Study.open(folder, GRID)
    assert (study.finished, study.summary()["pairs_left"], len(study.pairs())) == (False, 1, 1)
    assert study.flows.tolist() == [[5, 5, 5, 0], [0] * 4, [0] * 4]
    assert mw.Study.open(folder).flows[0, :3].tolist() == [5, 5, 5]
    with pytest.raises(mw.InputError, match="unfinished batch of manyways 0"):
        mw.batch(GRID, CELL_PAIRS, folder, method="shortest", resume=True)
    assert contents(folder) == before


def test_a_call_with_the_defaults_of_its_day_opens_its_folder(stored):
    folder = stored("batch-1-default")
    assert mw.batch(GRAPH, PAIRS, folder).flows.tolist() == mw.Study.open(folder).flows.tolist()
    assert mw.Study.open(folder).flows_using(2)[:2].tolist() == [0, 0]
    with pytest.raises(mw.InputError, match="its method is corridor"):
        mw.batch(GRAPH, PAIRS, folder, method="simulation")


def test_a_formula_of_format_1_is_known_by_its_text(stored):
    folder = stored("batch-1-scored")
    assert mw.batch(GRAPH, PAIRS, folder, score=mw.scores.parse("cost + toll")).flows.tolist() == [3, 0, 10]
    assert mw.batch(GRAPH, PAIRS, folder, score=mw.scores.parse("cost + toll"), max_stretch=1.5).finished
    with pytest.raises(mw.InputError, match="its max_stretch is"):
        mw.batch(GRAPH, PAIRS, folder, score=mw.scores.parse("cost + toll"), max_stretch=2)
    with pytest.raises(mw.InputError, match="its score is"):
        mw.batch(GRAPH, PAIRS, folder, score=mw.scores.parse("cost + 2*toll"))
    with pytest.raises(mw.InputError, match="resume=True"):
        mw.batch(GRAPH, PAIRS, folder, score=lambda route: route.cost)


def test_a_map_may_have_other_costs_but_not_other_edges(stored):
    folder, rewired = stored(f"batch-{VERSION}-finished"), mw.Graph([0, 2, 0], [1, 1, 2], [1, 1, 2.5])
    assert mw.Study.open(folder, GRAPH.with_costs("toll")).field.values.tolist() == [8, 5, 5]
    with pytest.raises(mw.InputError, match="other edges or cells"):
        mw.Study.open(folder, rewired)
    with pytest.warns(UserWarning, match="not the same"):
        mw.Study.open(stored("batch-1"), rewired)


def test_rows_that_were_committed_but_not_yet_in_view_count_and_lost_ones_are_missed(stored):
    folder = stored("batch-1")
    (part,) = folder.glob("routes/*")
    (folder / ".manyways-drafts").mkdir()
    draft = part.rename(folder / ".manyways-drafts" / f"routes.{part.name}")
    assert len(mw.Study.open(folder).routes()) == 2
    draft.unlink()
    with pytest.raises(mw.InputError, match="gone or damaged"):
        mw.Study.open(folder).routes()


def test_a_batch_that_was_killed_before_its_first_part(stored):
    folder = stored(f"batch-{VERSION}-finished")
    for file in folder.rglob("*.parquet"):
        file.unlink()
    study = mw.Study.open(folder)
    assert (study.flows.tolist(), len(study.routes()), study.summary()["pairs_left"]) == ([0, 0, 0], 0, 3)


def test_what_is_no_batch_of_ours(stored, tmp_path):
    with pytest.raises(mw.InputError, match="missing"):
        mw.Study.open(tmp_path / "nowhere")
    manifest = stored("batch-1") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": VERSION + 1}))
    with pytest.raises(mw.InputError, match="later manyways"):
        mw.Study.open(manifest.parent)
