"""Explicit SIMD for kernels, on LLVM's generic vectors, which it maps to AVX2, AVX-512, SSE or NEON.

A `Vector` is `LANES` floats in a register. A `Tile` is `TILE` vectors, one from each of as many rows. Both take
`+`, `-`, `*` and `/`, with a number or a vector repeated as needed, and `a * b + c` becomes one fused
instruction. Memory is reached by address: `load(row, column)` reads from float `column` of the row at `row`.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from w2v.native.operations import call, int32, int64, operation

CPU_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
LANES = 16 if "+avx512f" in CPU_FEATURES else 8
TILE = 6
"""Two tiles and three more vectors fit AVX2's sixteen registers. It is also a word and five negatives."""

Vector: TypeAlias = Any
FUSE = ("contract",)  # Nothing else of fast-math: NaN has to survive to be noticed.

floats = ir.VectorType(ir.FloatType(), LANES)
ints = ir.VectorType(int32, LANES)


class Registers(types.Type):  # type: ignore[misc]
    """Numba's type for `count` vectors, or with a count of 0 for a plain vector."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Registers{count}x{LANES}")


vector, tile = Registers(0), Registers(TILE)
_rows = types.UniTuple(types.intp, TILE)


@register_model(Registers)
class _RegistersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Registers) -> None:
        super().__init__(manager, kind, ir.ArrayType(floats, kind.count) if kind.count else floats)


def pack(builder: Any, values: list[Any]) -> Any:
    packed = ir.ArrayType(values[0].type, len(values))(ir.Undefined)
    for index, value in enumerate(values):
        packed = builder.insert_value(packed, value, index)
    return packed


def unpack(builder: Any, packed: Any) -> list[Any]:
    return [builder.extract_value(packed, index) for index in range(packed.type.count)]


def pointer(builder: Any, row: Any, column: Any, kind: Any = floats) -> Any:
    first = builder.inttoptr(row, ir.FloatType().as_pointer())
    return builder.bitcast(builder.gep(first, [column]), kind.as_pointer())


def multiply_add(builder: Any, factor: Any, value: Any, addend: Any) -> Any:
    return builder.fadd(addend, builder.fmul(factor, value, flags=FUSE), flags=FUSE)


def _shuffle(builder: Any, low: Any, high: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(low, high, ir.VectorType(int32, len(lanes))(lanes))


def repeated(builder: Any, number: Any) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, LANES)(ir.Undefined), number, int32(0))
    return _shuffle(builder, one, one, [0] * LANES)


def _define_arithmetic(symbol: Callable[..., Any], instruction: str) -> None:
    @type_callable(symbol)  # type: ignore[untyped-decorator]
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            ours = [kind for kind in (left, right) if isinstance(kind, Registers)]
            return max(ours, key=lambda kind: kind.count, default=None)

        return typer

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        count, operands = signature.return_type.count, []
        for value, kind in zip(values, signature.args, strict=True):
            if not isinstance(kind, Registers):
                value = repeated(builder, context.cast(builder, value, kind, types.float32))
            operands.append([value] * max(count, 1) if value.type == floats else unpack(builder, value))
        results = [getattr(builder, instruction)(*pair, flags=FUSE) for pair in zip(*operands, strict=True)]
        return pack(builder, results) if count else results[0]

    for operands in ((Registers, Registers), (Registers, types.Number), (types.Number, Registers)):
        lower_builtin(symbol, *operands)(generate)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_arithmetic(getattr(operator, _name), _instruction)
    _define_arithmetic(getattr(operator, f"i{_name}"), _instruction)


@operation(vector, types.float32)
def splat(builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return repeated(builder, number)


@operation(vector, types.intp, types.intp)
def load(builder: Any, row: Any, column: Any) -> Any:
    return builder.load(pointer(builder, row, column), align=4)


@operation(vector, types.intp, types.intp)
def load_splat(builder: Any, row: Any, column: Any) -> Any:
    """One number from memory in every lane."""
    return repeated(builder, builder.load(pointer(builder, row, column, ir.FloatType())))


@operation(types.void, types.intp, types.intp, vector)
def store(builder: Any, row: Any, column: Any, value: Any) -> None:
    builder.store(value, pointer(builder, row, column), align=4)


@operation(types.float32, vector)
def total(builder: Any, value: Any) -> Any:
    """The sum of the lanes."""
    while (half := value.type.count // 2) > 0:
        halves = (_shuffle(builder, value, value, list(range(first, first + half))) for first in (0, half))
        value = builder.fadd(*halves)
    return builder.extract_element(value, int32(0))


@operation(types.float32, vector)
def largest(builder: Any, value: Any) -> Any:
    return call(builder, f"llvm.vector.reduce.fmax.v{LANES}f32", ir.FloatType(), value)


@operation(_rows, types.intp, types.intp)
def rows_at(builder: Any, addresses: Any, first: Any) -> Any:
    """`TILE` row addresses from a list of them."""
    start = builder.gep(builder.inttoptr(addresses, int64.as_pointer()), [first])
    return pack(builder, [builder.load(builder.gep(start, [int64(index)])) for index in range(TILE)])


@operation(tile)
def zero_tile(builder: Any) -> Any:
    return pack(builder, [floats(0.0)] * TILE)


@operation(tile, _rows, types.intp)
def load_tile(builder: Any, rows: Any, column: Any) -> Any:
    return pack(builder, [builder.load(pointer(builder, row, column), align=4) for row in unpack(builder, rows)])


@operation(types.void, _rows, types.intp, tile)
def add_tile(builder: Any, rows: Any, column: Any, changes: Any) -> None:
    """Add each vector to its row, one after another, so that a row listed twice gets both."""
    for row, change in zip(unpack(builder, rows), unpack(builder, changes), strict=True):
        place = pointer(builder, row, column)
        builder.store(builder.fadd(builder.load(place, align=4), change, flags=FUSE), place, align=4)


@operation(types.Tuple((vector, tile)), types.intp, vector, tile, tile)
def cross_add(builder: Any, factors: Any, value: Any, values: Any, sums: Any) -> Any:
    """With f the `TILE` numbers at `factors`: (value + Σ f * values, sums + f * value).

    Taking one factor at a time spares five registers.
    """
    halves, results = [value, floats(-0.0)], []  # Two short chains of additions finish sooner than one.
    for index, (member, partial) in enumerate(zip(unpack(builder, values), unpack(builder, sums), strict=True)):
        factor = repeated(builder, builder.load(pointer(builder, factors, int64(index), ir.FloatType())))
        results.append(multiply_add(builder, factor, value, partial))
        halves[index % 2] = multiply_add(builder, factor, member, halves[index % 2])
    moved = builder.fadd(*halves)
    return cgutils.make_anonymous_struct(builder, [moved, pack(builder, results)])


@operation(vector, tile)
def totals(builder: Any, values: Any) -> Any:
    """The sum of each vector of a tile, in lanes 0 to `TILE` - 1. The other lanes are zero.

    Each round folds two vectors into one: where a lane's index has the round's bit clear it keeps a sum of two
    lanes of the first vector, and elsewhere of the second.
    """
    vectors, bit = unpack(builder, values), 1
    while bit < LANES:
        vectors += [floats(0.0)] * (len(vectors) % 2)
        own = [lane + LANES * bool(lane & bit) for lane in range(LANES)]
        partner = [lane ^ bit for lane in own]
        vectors = [
            builder.fadd(_shuffle(builder, first, second, own), _shuffle(builder, first, second, partner))
            for first, second in zip(vectors[::2], vectors[1::2], strict=True)
        ]
        bit *= 2
    return vectors[0]
