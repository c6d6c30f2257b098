"""The longer a main road's tunnel, the more each metre of it counts for a bike or a walker."""

import pytest
from osm_maps import way

import manyways as mw

METRES = 11.1195  # between two nodes


@pytest.mark.parametrize("profile", ["bike", "walk"])
@pytest.mark.parametrize("tubes", [1, 2])
@pytest.mark.parametrize(
    ("tags", "steps", "factor"),
    [
        ("tunnel=yes", 4, 5),
        ("tunnel=yes", 250, 5 * METRES),
        ("tunnel=building_passage", 4, 1),
        ("tunnel=building_passage", 20, 5),
        ("covered=yes, layer=-1", 4, 1),
        ("covered=yes", 50, METRES),
        ("covered=no, tunnel=no", 50, 1),
        ("tunnel=yes, cycleway=lane, sidewalk=both", 250, 1),
    ],
)
def test_a_tunnel_counts_from_end_to_end(read, profile, tubes, tags, steps, factor):
    places = {1: 0, 2: steps, 3: steps // 2, 4: steps // 2}
    nodes = [f'<node id="{number}" lat="{at / 1e4}" lon="0"/>' for number, at in places.items()]
    ends = [[1, 3], [3, 2], [2, 4], [4, 1]][: 2 * tubes]
    ways = [way(number, refs, f"highway=primary, {tags}") for number, refs in enumerate(ends, 1)]
    route = mw.shortest(read(*nodes, *ways, profile=profile), 1, 2)
    assert route.cost / route.length == pytest.approx(factor, rel=1e-4)
