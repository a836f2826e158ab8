"""Lists of factors on rows' learning rates, or of weights in a mean.

Most runs have only ones. They pass None for the list, and Numba then leaves out all work on it.
"""

from typing import TypeAlias

import numpy as np

from w2v.arrays import Floats
from w2v.jit.compiler import inlined
from w2v.jit.rows import address
from w2v.jit.simd import Vector, load, load_splat, splat, store
from w2v.jit.tiles import load_splat_tile

Factors: TypeAlias = Floats | None


@inlined
def factor(factors: Factors, index: int) -> Vector:
    """Return a vector with one of the factors in every lane."""
    return splat(1) if factors is None else load_splat(address(factors), index)


@inlined
def scaled_tile(factors: Factors, tile: Vector) -> Vector:
    """Return each vector of a tile times its factor."""
    return tile if factors is None else tile * load_splat_tile(address(factors))


@inlined
def look_up(table: Factors, row: int, factors: Factors, index: int) -> None:
    """Set a factor to a row's entry in a table. Rare rows share the last entry, so the table stays in the cache."""
    if table is not None and factors is not None:
        factors[np.uint64(index)] = table[np.uint64(min(row, len(table) - 1))]


@inlined
def copy_factors(source: Factors, start: int, target: Factors, at: int) -> None:
    """Copy a whole vector of factors."""
    if source is not None and target is not None:
        store(address(target), at, load(address(source), start))
