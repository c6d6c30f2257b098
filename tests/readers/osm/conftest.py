import pytest
from osm_maps import document, node, way

import manyways as mw


@pytest.fixture
def read(tmp_path):
    def read(*parts, **options):
        path = tmp_path / "map.osm"
        path.write_text(document(*parts), "utf-8")
        return mw.read(path, **options)

    return read


@pytest.fixture
def street(read):
    """Way 1 joins nodes 1 and 2. Another, elsewhere, keeps the map from being empty."""
    return lambda tags, /, **options: read(*map(node, (1, 2, 8, 9)), way(1, [1, 2], tags), way(2, [8, 9]), **options)
