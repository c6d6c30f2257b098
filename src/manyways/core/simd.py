"""Vectors of `LANES` float32 for kernels, which stay in registers where a loop over lanes would go through memory.

They add and multiply, with each other and with numbers. Outside machine code they are NumPy arrays. A **table** is a
C-ordered float32 array with a vector in each row. All values are finite, and those that are compared are 0 or more.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from manyways.core.arrays import Array

LANES = 32
TAGS = 16  # a value can carry a number below this in its last bits

Vector: TypeAlias = Any
Function = TypeVar("Function", bound=Callable[..., Any])
FLOATS, WORDS, _BYTES = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32), ir.IntType(8)))


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


class Builder:
    """Writes LLVM's instructions for one call."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.ir, self._arguments = context, builder, list(zip(values, signature.args, strict=True))

    def vector(self, position: int, element: Any = types.float32, kind: Any = FLOATS) -> Any:
        """An argument. A number is put in every lane."""
        value, own = self._arguments[position]
        if own == _VECTOR:
            return self.ir.bitcast(value, kind)
        first = self.ir.insert_element(kind(None), self.context.cast(self.ir, value, own, element), cgutils.int32_t(0))
        return self.ir.shuffle_vector(first, first, WORDS(None))

    def words(self, position: int) -> Any:
        return self.vector(position, types.uint32, WORDS)

    def row(self, kind: Any) -> Any:
        """The address of a row, given by the first two arguments."""
        (table, own), (row, index) = self._arguments[:2]
        table, row = (
            self.context.make_array(own)(self.context, self.ir, table),
            self.context.cast(self.ir, row, index, types.intp),
        )
        if self.context.enable_boundscheck:
            cgutils.do_boundscheck(self.context, self.ir, row, self.ir.extract_value(table.shape, 0))
        return self.ir.gep(self.ir.bitcast(table.data, kind.as_pointer()), [row])

    def intrinsic(self, name: str, *values: Any) -> Any:
        signature = ir.FunctionType(values[0].type, [value.type for value in values])
        return self.ir.call(cgutils.get_or_insert_function(self.ir.module, signature, name), values)


def compiled(emit: Callable[[Builder], Any], result: Any = _VECTOR) -> Callable[[Function], Function]:
    """In a kernel, the function that this marks is the instructions that `emit` writes."""

    def register(function: Function) -> Function:
        def typer(one, other=None, third=None):  # type: ignore[no-untyped-def]
            return result if function not in (operator.add, operator.mul) or _VECTOR in (one, other) else None

        def lower(context: Any, *call: Any) -> Any:
            value = emit(Builder(context, *call))
            return context.get_dummy_value() if result == types.none else value

        type_callable(function)(lambda _: typer)
        is_operator = function in (operator.add, operator.mul)
        for kinds in [(_VECTOR, _VECTOR), (types.Number, _VECTOR), (_VECTOR, types.Number)] if is_operator else [()]:
            lower_builtin(function, *kinds or [types.VarArg(types.Any)])(lower)
        return function

    return register


compiled(lambda at: at.ir.fadd(at.vector(0), at.vector(1)))(operator.add)
compiled(lambda at: at.ir.fmul(at.vector(0), at.vector(1)))(operator.mul)


@compiled(lambda at: at.ir.load(at.row(FLOATS), align=4))
def load(table: Array, row: Any) -> Vector:
    return table[row].copy()


@compiled(lambda at: at.ir.store(at.vector(2), at.row(FLOATS), align=4), types.none)
def store(table: Array, row: Any, vector: Vector) -> None:
    table[row] = vector


@compiled(lambda at: at.vector(0))
def filled(value: Any) -> Vector:
    return np.full(LANES, value, np.float32)


# Floats of one sign are ordered as their bits are, and the integer minimum is one instruction on every processor.
@compiled(lambda at: at.ir.bitcast(at.intrinsic(f"llvm.smin.v{LANES}i32", at.words(0), at.words(1)), FLOATS))
def least(one: Vector, other: Vector) -> Vector:
    return np.minimum(one, other)


@compiled(lambda at: at.intrinsic(f"llvm.sqrt.v{LANES}f32", at.vector(0)))
def root(vector: Vector) -> Vector:
    return np.sqrt(vector)


@compiled(lambda at: at.intrinsic(f"llvm.fmuladd.v{LANES}f32", at.vector(0), at.vector(1), at.vector(2)))
def multiply_add(one: Vector, other: Vector, addend: Vector) -> Vector:
    return (np.float64(1) * one * other + addend).astype(np.float32)


def _with_tag(at: Builder) -> Any:
    high, low = (at.ir.and_(at.words(side), WORDS([mask] * LANES)) for side, mask in enumerate((-TAGS, TAGS - 1)))
    return at.ir.bitcast(at.ir.or_(high, low), FLOATS)


@compiled(_with_tag)
def tagged(vector: Vector, tag: Any) -> Vector:
    """With its last bits replaced, so that `least` also tells which one won."""
    return (vector.view(np.int32) & -TAGS | int(tag)).view(np.float32)


@compiled(lambda at: at.ir.store(at.ir.trunc(at.words(2), _BYTES), at.row(_BYTES), align=1), types.none)
def store_tags(table: Array, row: Any, vector: Vector) -> None:
    """In a table of uint8, modulo TAGS."""
    table[row] = vector.view(np.int32).astype(np.uint8)
