"""Elementary functions on every lane of a vector, without tables or library calls."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from w2v.native.operations import call, operation
from w2v.native.simd import CPU_FEATURES, FUSE, LANES, floats, ints, vector

_LEAST_POWER_OF_TWO = -40.0  # Far below any gradient that matters, and far above the slow denormal numbers.
_ROUNDER = 1.5 * 2**23  # Adding it rounds a float32 to a whole number, which then stands in the low bits.


def _constant(number: float) -> Any:
    return floats(float(np.float32(number)))


def _polynomial(builder: Any, x: Any, function: Callable[[Any], Any], domain: tuple[float, float], degree: int) -> Any:
    """`function` of `x` by its Chebyshev interpolation, which is fitted when the kernel is compiled."""
    fit = np.polynomial.Chebyshev.interpolate(function, degree, domain).convert(kind=np.polynomial.Polynomial)
    result = _constant(fit.coef[-1])
    for coefficient in fit.coef[-2::-1]:
        result = builder.fadd(builder.fmul(result, x, flags=FUSE), _constant(coefficient), flags=FUSE)
    return result


def _maximum(builder: Any, x: Any, floor: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", floor, x), floor, x)


@operation(vector, vector, vector)
def maximum(builder: Any, x: Any, floor: Any) -> Any:
    """The larger of two numbers. A NaN in `x` stays."""
    return _maximum(builder, x, floor)


@operation(vector, vector)
def absolute(builder: Any, x: Any) -> Any:
    return call(builder, f"llvm.fabs.v{LANES}f32", floats, x)


@operation(vector, vector, vector, vector)
def if_positive(builder: Any, test: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, floats(0.0)), then, otherwise)


@operation(vector, vector)
def exp_minus(builder: Any, x: Any) -> Any:
    """e^-x for x >= 0, to 5 digits, and never below 2^-40. It is 2^whole * 2^fraction."""
    power = _maximum(builder, builder.fmul(x, _constant(-math.log2(math.e))), _constant(_LEAST_POWER_OF_TWO))
    rounded = builder.fadd(power, _constant(_ROUNDER))
    fraction = builder.fsub(power, builder.fsub(rounded, _constant(_ROUNDER)))
    mantissa = _polynomial(builder, fraction, np.exp2, (-0.5, 0.5), 4)
    exponent = builder.shl(builder.bitcast(rounded, ints), ints(23))
    return builder.bitcast(builder.add(builder.bitcast(mantissa, ints), exponent), floats)


@operation(vector, vector)
def log1p(builder: Any, x: Any) -> Any:
    """ln(1 + x) for x from 0 to 1, to 4 digits."""
    return builder.fmul(x, _polynomial(builder, x, lambda x: np.log1p(x) / x, (0.0, 1.0), 4), flags=FUSE)


@operation(vector, vector, vector)
def minimum(builder: Any, x: Any, ceiling: Any) -> Any:
    """The smaller of two numbers. A NaN in `x` stays."""
    return builder.select(builder.fcmp_ordered("<", ceiling, x), ceiling, x)


@operation(vector, vector)
def inverse_sqrt(builder: Any, x: Any) -> Any:
    """1 / √x, to 3 digits. AVX estimates it in one instruction, at a fraction of the cost of a root and a division."""
    if LANES == 8 and "+avx" in CPU_FEATURES.split(","):
        return call(builder, "llvm.x86.avx.rsqrt.ps.256", floats, x)
    return builder.fdiv(floats(1.0), call(builder, f"llvm.sqrt.v{LANES}f32", floats, x))
