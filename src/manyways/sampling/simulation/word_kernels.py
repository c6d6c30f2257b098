"""Vectors of whole numbers, whose sums are exact. A **table** here is int32, and every value is 0 or more."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from manyways.core.arrays import Array
from manyways.core.simd import FLOATS, LANES, WORDS, Function, Vector, compiled

UNREACHED = (1 << 30) - 128  # float32 holds it, and int32 holds twice as much


def _words(emit: Callable[[Any], Any]) -> Callable[[Function], Function]:
    return compiled(lambda at: at.ir.bitcast(emit(at), FLOATS))


@_words(lambda at: at.vector(0, types.int32, WORDS))
def whole(value: Any) -> Vector:
    return np.full(LANES, value, np.int32)


@_words(lambda at: at.ir.fptosi(at.vector(0), WORDS))
def rounded_down(vector: Vector) -> Vector:
    return vector.astype(np.int32)


@_words(lambda at: at.ir.add(at.words(0), at.words(1)))
def plus(one: Vector, other: Vector) -> Vector:
    return one + other


@_words(lambda at: at.intrinsic(f"llvm.smax.v{LANES}i32", at.words(0), at.words(1)))
def greatest(one: Vector, other: Vector) -> Vector:
    return np.maximum(one, other)


@_words(lambda at: at.ir.select(at.ir.icmp_signed("==", at.words(0), WORDS(None)), at.words(1), at.words(2)))
def where_zero(test: Vector, then: Vector, otherwise: Vector) -> Vector:
    return np.where(test == 0, then, otherwise)


@_words(lambda at: at.ir.xor(at.words(0), at.words(1)))
def differences(one: Vector, other: Vector) -> Vector:
    """0 where they are equal."""
    return one ^ other


@_words(
    lambda at: at.ir.select(at.ir.icmp_signed("<", at.words(0), at.words(1)), at.words(2), WORDS([UNREACHED] * LANES))
)
def where_below(one: Vector, other: Vector, then: Vector) -> Vector:
    """UNREACHED in the other lanes."""
    return np.where(one < other, then, np.int32(UNREACHED))


def _emit_any_below(at: Any) -> Any:
    signs = at.ir.sub(at.words(0), at.words(1))
    reduce = at.ir.module.declare_intrinsic(
        f"llvm.vector.reduce.smin.v{LANES}i32", fnty=ir.FunctionType(WORDS.element, [WORDS])
    )
    return at.ir.icmp_signed("<", at.ir.call(reduce, [signs]), WORDS.element(0))


@compiled(_emit_any_below, types.boolean)
def any_below(one: Vector, other: Vector) -> bool:
    return bool((one < other).any())


@compiled(lambda at: at.ir.load(at.ir.bitcast(at.row(FLOATS.element), FLOATS.as_pointer()), align=4))
def window(values: Array, first: Any) -> Vector:
    """From a flat float32 array."""
    return values[first : first + LANES].copy()
