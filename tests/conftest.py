import shutil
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


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def offline_page(browser):
    """A tab for a file called page.html, which may not raise an error or ask for another file."""
    page, faults = browser.new_page(viewport={"width": 900, "height": 600}, offline=True), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("request", lambda request: request.url.endswith("/page.html") or faults.append(request.url))
    yield page
    page.close()
    assert not faults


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
