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
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, models, register_model, type_callable

from w2v.jit.operations import call, int32, int64, operation, repeated

_TRIPLE, _, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
LANES = 16 if "+avx512f" in _FEATURES else 8
"""Under NEON a vector takes two of the 32 registers, so there is room for sixteen, as under AVX2."""
HAS_AVX2_VECTORS = LANES == 8 and "+avx" in _FEATURES.split(",")
TILE = 6
"""The rows in a tile: a word and five negatives. Two tiles and three more vectors fit AVX2's sixteen registers."""
LINE_DOUBLES = 8
"""The float64 in a cache line."""

Vector: TypeAlias = Any
FUSE = ("contract",)  # Nothing else of fast-math: NaN has to survive to be noticed.

floats = ir.VectorType(ir.FloatType(), LANES)
ints = ir.VectorType(int32, LANES)
_addresses = ir.VectorType(int64, LANES)


class Registers(types.Type):  # type: ignore[misc]
    """Numba's type for `count` vectors, or with a count of 0 for a plain vector."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Registers{count}x{LANES}")


vector, tile = Registers(0), Registers(TILE)


@register_model(Registers)
class _RegistersModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Registers) -> None:
        super().__init__(manager, kind, ir.ArrayType(floats, kind.count) if kind.count else floats)


def pack(builder: Any, values: list[Any]) -> Any:
    """Emit an aggregate of these values."""
    packed = ir.ArrayType(values[0].type, len(values))(ir.Undefined)
    for index, value in enumerate(values):
        packed = builder.insert_value(packed, value, index)
    return packed


def unpack(builder: Any, packed: Any) -> list[Any]:
    """Emit the values of an aggregate."""
    return [builder.extract_value(packed, index) for index in range(packed.type.count)]


def pointer(builder: Any, row: Any, column: Any, kind: Any = floats) -> Any:
    """Emit a pointer to float `column` of the row at an address."""
    first = builder.inttoptr(row, ir.FloatType().as_pointer())
    return builder.bitcast(builder.gep(first, [column]), kind.as_pointer())


def multiply_add(builder: Any, factor: Any, value: Any, addend: Any) -> Any:
    """Emit `factor * value + addend`, which LLVM may fuse."""
    return builder.fadd(addend, builder.fmul(factor, value, flags=FUSE), flags=FUSE)


def in_order(builder: Any, value: Any) -> Any:
    """Emit a vector that has to be in its register before any later access to memory. It takes no instruction.

    With room for only sixteen vectors, LLVM would otherwise load a whole loop's operands first, and spill them.
    """

    def held(part: Any, register: str) -> Any:
        return builder.asm(ir.FunctionType(part.type, [part.type]), "", f"={register},0,~{{memory}}", [part], True)

    if _TRIPLE.startswith(("aarch64", "arm64")):
        halves = (held(shuffle(builder, value, value, lanes), "w") for lanes in ([0, 1, 2, 3], [4, 5, 6, 7]))
        return shuffle(builder, *halves, list(range(LANES)))  # type: ignore[call-arg]
    return held(value, "x") if HAS_AVX2_VECTORS else value


def splat_from(builder: Any, row: Any, column: Any) -> Any:
    """Emit a vector with the number at a column of a row in every lane."""
    return repeated(builder, builder.load(pointer(builder, row, column, ir.FloatType())), LANES)


def shuffle(builder: Any, low: Any, high: Any, lanes: list[int]) -> Any:
    """Emit a vector of these lanes, which count through `low` and then `high`."""
    return builder.shuffle_vector(low, high, ir.VectorType(int32, len(lanes))(lanes))


def _define_arithmetic(symbol: Callable[..., Any], instruction: str) -> None:
    """Make a Python operator work on vectors and tiles in kernels."""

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
                value = repeated(builder, context.cast(builder, value, kind, types.float32), LANES)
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
    """Return a vector with this number in every lane."""
    return repeated(builder, number, LANES)


@operation(vector, types.intp, types.intp)
def load(builder: Any, row: Any, column: Any) -> Any:
    """Return the vector at a column of a row."""
    return builder.load(pointer(builder, row, column), align=4)


@operation(vector, types.intp, types.intp)
def load_splat(builder: Any, row: Any, column: Any) -> Any:
    """Return a vector with the number at a column of a row in every lane."""
    return splat_from(builder, row, column)


@operation(types.float32, types.intp, types.intp)
def load_number(builder: Any, row: Any, column: Any) -> Any:
    """Return the number at a column of a row."""
    return builder.load(pointer(builder, row, column, ir.FloatType()))


@operation(types.void, types.intp, types.intp, types.float32)
def add_number(builder: Any, row: Any, column: Any, change: Any) -> None:
    """Add to the number at a column of a row."""
    place = pointer(builder, row, column, ir.FloatType())
    builder.store(builder.fadd(builder.load(place), change), place)


@operation(types.void, types.intp, types.intp, vector)
def store(builder: Any, row: Any, column: Any, value: Any) -> None:
    """Write a vector to a column of a row."""
    builder.store(value, pointer(builder, row, column), align=4)


@operation(vector, vector, types.int32)
def first_lanes(builder: Any, value: Any, count: Any) -> Any:
    """Return the vector with zeros in all but its first `count` lanes."""
    kept = builder.icmp_signed("<", ints(list(range(LANES))), repeated(builder, count, LANES))
    return builder.select(kept, value, floats(0.0))


@operation(types.float32, vector)
def total(builder: Any, value: Any) -> Any:
    """Return the sum of the lanes."""
    while (half := value.type.count // 2) > 0:
        halves = (shuffle(builder, value, value, list(range(first, first + half))) for first in (0, half))
        value = builder.fadd(*halves)
    return builder.extract_element(value, int32(0))


@operation(types.float32, vector)
def largest(builder: Any, value: Any) -> Any:
    """Return the largest of the lanes."""
    return call(builder, f"llvm.vector.reduce.fmax.v{LANES}f32", ir.FloatType(), value)


@operation(vector, vector)
def running_sums(builder: Any, value: Any) -> Any:
    """Return in each lane the sum of that lane and those before it."""
    for step in (1 << power for power in range(LANES.bit_length() - 1)):
        value = builder.fadd(value, shuffle(builder, floats(0.0), value, list(range(LANES - step, 2 * LANES - step))))
    return value


@operation(types.int64, vector, types.float32)
def lanes_up_to(builder: Any, value: Any, limit: Any) -> Any:
    """Return the number of lanes that are at most `limit`."""
    is_within = builder.fcmp_ordered("<=", value, repeated(builder, limit, LANES))
    return builder.ctpop(builder.zext(builder.bitcast(is_within, ir.IntType(LANES)), int64))


@operation(types.void, types.intp, types.float64, types.intp)
def add_doubles(builder: Any, target: Any, factor: Any, source: Any) -> None:
    """Add `factor` times the `LINE_DOUBLES` float64 at the address `source` to those at `target`."""
    kind = ir.VectorType(ir.DoubleType(), LINE_DOUBLES).as_pointer()
    added, before = (builder.load(builder.inttoptr(each, kind), align=8) for each in (source, target))
    after = multiply_add(builder, repeated(builder, factor, LINE_DOUBLES), added, before)
    builder.store(after, builder.inttoptr(target, kind), align=8)


def _load_codes(builder: Any, codes: Any) -> Any:
    return builder.load(builder.inttoptr(codes, ints.as_pointer()), align=4)


@operation(vector, types.intp)
def bit_signs(builder: Any, codes: Any) -> Any:
    """Return +1 for each code `2 * row + bit` at an address whose bit is 0, and -1 for the others."""
    sign_bits = builder.shl(_load_codes(builder, codes), ints(31))
    return builder.bitcast(builder.or_(sign_bits, builder.bitcast(floats(1.0), ints)), floats)


@operation(types.void, types.intp, types.intp, types.UniTuple(types.intp, 4))
def store_row_addresses(builder: Any, destination: Any, codes: Any, matrix: Any) -> None:
    """Write the address of the row of each code `2 * row + bit`.

    `matrix` is (split, low, high, stride). Rows before `split` count from address `low`, and the others from `high`.
    """
    split, low, high, stride = (repeated(builder, builder.extract_value(matrix, index), LANES) for index in range(4))
    rows = builder.zext(builder.lshr(_load_codes(builder, codes), ints(1)), _addresses)
    offsets = builder.mul(rows, builder.and_(stride, _addresses(2**32 - 1)))  # AVX2 multiplies only 32 bits by 32.
    addresses = builder.add(builder.select(builder.icmp_signed("<", rows, split), low, high), offsets)
    builder.store(addresses, builder.inttoptr(destination, _addresses.as_pointer()), align=8)
