"""Instructions that numba does not write by itself: on vectors of eight doubles, and on single entries.

Arrays are contiguous and taken as flat, and no index is checked.
"""

import operator
from collections.abc import Callable
from functools import wraps
from typing import Any

from llvmlite import ir

from minimaxcal.runtime.jit import numba
from minimaxcal.runtime.vector_widths import LANES, QUAD

_VECTOR, _ROW = (ir.VectorType(ir.DoubleType(), size) for size in (LANES, QUAD))
_INT32, _INDEX = ir.IntType(32), numba.int64


class _LanesType(numba.types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("minimaxcal.Lanes")


@numba.extending.register_model(_LanesType)
class _LanesModel(numba.extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, kind: Any) -> None:
        super().__init__(models, kind, _VECTOR)


_LANES = _LanesType()


def _arithmetic(operation: Any, instruction: str) -> None:
    numba.extending.type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    numba.extending.lower_builtin(operation, _LanesType, _LanesType)(
        lambda context, builder, signature, values: getattr(builder, instruction)(*values)
    )


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
_arithmetic(operator.truediv, "fdiv")


def _instruction(signature: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Declare an instruction. `signature` takes the types of its arguments.

    The function writes it in LLVM. It gets the builder, and then the arguments: for an array, its address.
    """

    def declare(write: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, called: Any, values: Any) -> Any:
            def plain(kind: Any, value: Any) -> Any:
                is_array = isinstance(kind, numba.types.Array)
                return context.make_array(kind)(context, builder, value).data if is_array else value

            return write(builder, *map(plain, called.args, values))

        return numba.extending.intrinsic(wraps(write)(lambda _, *types: (signature(*types), lower)))

    return declare


def _pointer(builder: Any, array: Any, at: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [at]), kind.as_pointer())


def _pointers(builder: Any, array: Any, at: Any, starts: Any, kind: Any) -> list[Any]:
    places = (builder.add(at, builder.extract_value(starts, lane)) for lane in range(LANES))
    return [_pointer(builder, array, place, kind) for place in places]


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(numba.core.cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _joined(builder: Any, values: list[Any]) -> Any:
    lanes = ir.VectorType(values[0].type, LANES)(ir.Undefined)
    for lane, value in enumerate(values):
        lanes = builder.insert_element(lanes, value, _INT32(lane))
    return lanes


def _shuffled(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT32, len(picks))(list(picks)))


def _transposed(builder: Any, rows: Any) -> list[Any]:
    """The columns of a 4 by 4 matrix, by the shuffles that AVX has as single instructions."""
    evens, odds = (
        [_shuffled(builder, a, b, picks) for a, b in (rows[:2], rows[2:])]
        for picks in ([0, 4, 2, 6], [1, 5, 3, 7])
    )
    return [
        _shuffled(builder, a, b, picks) for picks in ([0, 1, 4, 5], [2, 3, 6, 7]) for a, b in (evens, odds)
    ]


@_instruction(lambda array, _: array.dtype(array, _INDEX))
def item(builder: Any, array: Any, at: Any) -> Any:
    """`array.flat[at]`."""
    return builder.load(builder.gep(array, [at]))


@_instruction(lambda array, *_: numba.void(array, _INDEX, array.dtype))
def put(builder: Any, array: Any, at: Any, value: Any) -> None:
    """`array.flat[at] = value`."""
    builder.store(value, builder.gep(array, [at]))


@_instruction(lambda array, _: _LANES(array, _INDEX))
def load(builder: Any, array: Any, at: Any) -> Any:
    return builder.load(_pointer(builder, array, at, _VECTOR), align=8)


@_instruction(lambda array, *_: numba.void(array, _INDEX, _LANES))
def store(builder: Any, array: Any, at: Any, lanes: Any) -> None:
    builder.store(lanes, _pointer(builder, array, at, _VECTOR), align=8)


@_instruction(lambda _: _LANES(numba.float64))
def splat(builder: Any, number: Any) -> Any:
    """The number in every lane."""
    return _joined(builder, [number] * LANES)


@_instruction(lambda *_: _LANES(*[_LANES] * 4))
def if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if a < b else otherwise`."""
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_instruction(lambda *_: _LANES(*[_LANES] * 3))
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, with one rounding or two."""
    return _call(builder, f"llvm.fmuladd.v{LANES}f64", _VECTOR, a, b, c)


@_instruction(lambda _: _LANES(_LANES))
def magnitude(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.fabs.v{LANES}f64", _VECTOR, a)


@_instruction(lambda _: _LANES(_LANES))
def nearest_whole(builder: Any, a: Any) -> Any:
    return _call(builder, f"llvm.rint.v{LANES}f64", _VECTOR, a)


@_instruction(lambda _: _INDEX(_INDEX))
def bit_count(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_instruction(lambda _: _INDEX(_INDEX))
def lowest_bit(builder: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return builder.cttz(bits, ir.IntType(1)(0))


@_instruction(lambda array, _: numba.types.UniTuple(_INDEX, LANES)(array, _INDEX))
def eight(builder: Any, array: Any, at: Any) -> Any:
    """The `LANES` integers from `at` on, as a tuple."""
    return builder.load(_pointer(builder, array, at, ir.ArrayType(ir.IntType(64), LANES)))


@_instruction(lambda array, _, starts: _LANES(array, _INDEX, starts))
def gather(builder: Any, array: Any, at: Any, starts: Any) -> Any:
    """The vector whose lane `j` is `array[at + starts[j]]`."""
    return _joined(builder, list(map(builder.load, _pointers(builder, array, at, starts, ir.DoubleType()))))


@_instruction(lambda array, _: numba.void(array, _INDEX))
def prefetch(builder: Any, array: Any, at: Any) -> None:
    """Start to bring an element into the cache. An index outside the array does no harm."""
    flags = map(_INT32, (0, 3, 1))  # for reading, to be kept in every cache, as data
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), _pointer(builder, array, at, ir.IntType(8)), *flags)


@_instruction(lambda array, _, starts: numba.types.UniTuple(_LANES, QUAD)(array, _INDEX, starts))
def load_across(builder: Any, array: Any, at: Any, starts: Any) -> Any:
    """`QUAD` vectors, where lane `j` of vector `i` is `array[at + starts[j] + i]`."""
    rows = [builder.load(row, align=8) for row in _pointers(builder, array, at, starts, _ROW)]
    halves = zip(_transposed(builder, rows[:QUAD]), _transposed(builder, rows[QUAD:]), strict=True)
    return numba.core.cgutils.pack_array(builder, [_shuffled(builder, a, b, range(LANES)) for a, b in halves])


@_instruction(lambda array, _, *tuples: numba.void(array, _INDEX, *tuples))
def store_across(builder: Any, array: Any, at: Any, starts: Any, vectors: Any) -> None:
    """The inverse of `load_across`."""
    whole, rows = [builder.extract_value(vectors, i) for i in range(QUAD)], []
    for half in (range(QUAD), range(QUAD, LANES)):
        rows += _transposed(builder, [_shuffled(builder, vector, vector, half) for vector in whole])
    for row, pointer in zip(rows, _pointers(builder, array, at, starts, _ROW), strict=True):
        builder.store(row, pointer, align=8)


@_instruction(
    lambda out, _, source, *__: numba.void(
        out, _INDEX, source, *[_INDEX] * 3, *[source.dtype] * 2, numba.float64
    )
)
def copy_lanes(
    builder: Any, out: Any, at: Any, source: Any, i: Any, head: Any, tail: Any, low: Any, high: Any, add: Any
) -> None:
    """For each j below `LANES`, with one masked load and no branch, set `out.flat[at + j]` to `add` plus:
    `low` if `j < head`, else `high` if `j >= tail`, else `source.flat[i + j]`, which alone is read.
    """
    name = f"llvm.masked.load.v{LANES}f{64 if low.type == add.type else 32}.p0"
    head, tail, low, high, add = (_joined(builder, [one] * LANES) for one in (head, tail, low, high, add))
    lanes = head.type(list(range(LANES)))
    past_head = builder.icmp_signed(">=", lanes, head)
    mask = builder.and_(past_head, builder.icmp_signed("<", lanes, tail))
    address, others = _pointer(builder, source, i, low.type), builder.select(past_head, high, low)
    loaded = builder.fpext(_call(builder, name, low.type, address, _INT32(4), mask, others), _VECTOR)
    builder.store(builder.fadd(loaded, add), _pointer(builder, out, at, _VECTOR), align=8)
