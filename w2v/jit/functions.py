"""Elementary functions on every lane of a vector, without tables or library calls."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from w2v.jit.operations import call, int32, operation
from w2v.jit.simd import FUSE, HAS_AVX2_VECTORS, LANES, floats, ints, multiply_add, vector

_LEAST_POWER_OF_TWO = -40.0  # Far below any gradient that matters, and far above the slow denormal numbers.
_ROUNDER = 1.5 * 2**23  # Adding it rounds a float32 to a whole number, which then stands in the low bits.


def _constants(builder: Any, *numbers: float) -> list[Any]:
    """Emit a vector for each number, loaded from one table so that it can be an operand in memory.

    Left to itself, LLVM spends two instructions on each.
    """
    kind = ir.ArrayType(floats, len(numbers))
    content = kind([floats(float(np.float32(number))) for number in numbers])
    table = cgutils.global_constant(builder, f"constants{numbers}", content, "weak")  # Weak, or LLVM would look inside.
    return [builder.load(builder.gep(table, [int32(0), int32(index)])) for index in range(len(numbers))]


def _fit(function: Callable[[Any], Any], domain: tuple[float, float], degree: int) -> list[float]:
    """Return the coefficients of a Chebyshev interpolation, highest first."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, domain).convert(kind=np.polynomial.Polynomial)
    return list(fit.coef[::-1])


def _polynomial(builder: Any, x: Any, coefficients: list[Any]) -> Any:
    return functools.reduce(lambda result, next_: multiply_add(builder, result, x, next_), coefficients)


def _maximum(builder: Any, x: Any, floor: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", floor, x), floor, x)


@operation(vector, vector, vector)
def maximum(builder: Any, x: Any, floor: Any) -> Any:
    """Return the larger of two numbers. A NaN in `x` stays."""
    return _maximum(builder, x, floor)


@operation(vector, vector)
def absolute(builder: Any, x: Any) -> Any:
    """Return |x|."""
    return call(builder, f"llvm.fabs.v{LANES}f32", floats, x)


@operation(vector, vector, vector, vector)
def if_positive(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    """Return `then` where `test` is above 0, and `otherwise` elsewhere."""
    return builder.select(builder.fcmp_ordered(">", test, floats(0.0)), then, otherwise)


@operation(vector, vector)
def exp_minus(builder: Any, x: Any) -> Any:
    """Return e^-x for x >= 0, to 5 digits and never below 2^-40. It is worked out as 2^whole * 2^fraction."""
    scale, least, rounder, *coefficients = _constants(
        builder, -math.log2(math.e), _LEAST_POWER_OF_TWO, _ROUNDER, *_fit(np.exp2, (-0.5, 0.5), 4)
    )
    power = _maximum(builder, builder.fmul(x, scale), least)
    rounded = builder.fadd(power, rounder)
    mantissa = _polynomial(builder, builder.fsub(power, builder.fsub(rounded, rounder)), coefficients)
    exponent = builder.shl(builder.bitcast(rounded, ints), ints(23))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, ints), exponent), floats)


@operation(vector, vector)
def log1p(builder: Any, x: Any) -> Any:
    """Return ln(1 + x) for x from 0 to 1, to 4 digits."""
    coefficients = _constants(builder, *_fit(lambda x: np.log1p(x) / x, (0.0, 1.0), 4))
    return builder.fmul(x, _polynomial(builder, x, coefficients), flags=FUSE)


@operation(vector, vector, vector)
def minimum(builder: Any, x: Any, ceiling: Any) -> Any:
    """Return the smaller of two numbers. A NaN in `x` stays."""
    return builder.select(builder.fcmp_ordered("<", ceiling, x), ceiling, x)


@operation(vector, vector)
def inverse_sqrt(builder: Any, x: Any) -> Any:
    """Return 1 / √x, to 3 digits. AVX estimates it in one instruction, much faster than a root and a division."""
    if HAS_AVX2_VECTORS:
        return call(builder, "llvm.x86.avx.rsqrt.ps.256", floats, x)
    return builder.fdiv(floats(1.0), call(builder, f"llvm.sqrt.v{LANES}f32", floats, x))
