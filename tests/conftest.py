from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")

# No deadline: the first example may have to compile a kernel.
settings.register_profile(
    "manyways", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("manyways")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of public maps, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the public maps are not in ../shared/data")
    return DATA


@pytest.fixture(params=["as it is", "as if large"])
def every_search(request, monkeypatch):
    """Small maps take a short cut past the buckets, landmarks and ties of real ones. This runs a test both ways."""
    if request.param == "as if large":
        request.getfixturevalue("as_if_large")


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr("manyways.search.fastest._FEW_VERTICES", 0)
    monkeypatch.setattr("manyways.search.landmarks._FEWEST_VERTICES", 0)
    monkeypatch.setattr("manyways.search.landmarks._PRICE", 0)
    monkeypatch.setattr("manyways.search.one_to_many.matrix._WORTH_CONTRACTING", 0)
    monkeypatch.setattr("manyways.studies.solving._WORTH_A_TREE", 1)
