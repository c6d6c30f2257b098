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
