"""SplitMix64: a generator whose whole state is one integer, so that every draw can have its own."""

from typing import Any

import numpy as np

from manyways.core.compiler import helper

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@helper
def scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@helper
def stream(key: Any, number: int) -> Any:
    """The first state of stream `number` under a seed's 64-bit key."""
    return scramble(np.uint64(key) + np.uint64(number) * _INCREMENT)


@helper
def uniform(state: Any) -> tuple[Any, float]:
    """The next state, and a number from 0 up to but not including 1."""
    state = state + _INCREMENT
    return state, float(scramble(state) >> np.uint64(11)) * 2.0**-53
