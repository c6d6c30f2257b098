"""Each function on vectors gives in machine code what it gives in NumPy."""

import numba
import numpy as np
import pytest

from manyways.core.simd import LANES, TAGS, filled, least, load, multiply_add, root, store, store_tags, tagged


def every_function(table, tag, out, tags):
    one, other, third = load(table, 0), load(table, np.uint32(1)), load(table, np.uint16(2))
    store(out, 0, one + other)
    store(out, 1, one * other)
    store(out, 2, np.float32(0.3) * one)
    store(out, 3, one + 2)
    store(out, 4, filled(0.1))
    store(out, 5, least(one, other))
    store(out, 6, root(one))
    store(out, 7, tagged(one, tag))
    store(out, 8, multiply_add(one, other, third))
    store(out, 9, multiply_add(np.float32(0.7), other, 1.0))
    store_tags(tags, 1, least(tagged(one, tag), tagged(other, 3)))


compiled = numba.njit(every_function)


@pytest.mark.parametrize("tag", [0, 5, TAGS - 1])
def test_compiled_functions_equal_their_numpy_forms(tag):
    table = np.random.default_rng(tag).lognormal(0, 8, (3, LANES)).astype(np.float32)
    table[0, 0] = table[1, 1] = 0
    (out, tags), (expected, expected_tags) = results = [
        (np.zeros((10, LANES), np.float32), np.zeros((3, LANES), np.uint8)) for _ in range(2)
    ]
    for function, result in zip((compiled, every_function), results, strict=True):
        function(table, tag, *result)
    np.testing.assert_array_equal(out[:8], expected[:8])
    np.testing.assert_array_max_ulp(out[8:], expected[8:], 1)  # not every processor fuses the two operations
    np.testing.assert_array_equal(tags, expected_tags)
    np.testing.assert_array_equal(tags[1] % TAGS, np.where(table[0] < table[1], tag, 3))
