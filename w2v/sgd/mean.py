"""Training several rows through their mean: CBOW's context words, or a word's n-grams.

The mean is taken into a scratch row and trained there. Then its change is passed on to the rows.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled
from w2v.jit.simd import splat
from w2v.jit.strips import Width, add_strip, load_strip, store_strip, strip_starts, zero_strip
from w2v.sgd.factors import Factors, factor


class Rows(NamedTuple):
    """The rows at `first + stride * index`."""

    indices: NDArray[Any]
    first: int
    stride: int


@inlined
def take_mean(rows: Rows, weights: Factors, mean: int, width: Width) -> None:
    """Write the mean of `rows` to the scratch row at `mean`. The `weights` need not add up to 1."""
    for start in strip_starts(width):
        keep_rolled()
        strip, total = zero_strip(width), splat(0)
        for index in range(len(rows.indices)):
            keep_rolled()
            weight = factor(weights, index)
            strip += weight * load_strip(rows.first + rows.stride * rows.indices[index], start, width)
            total += weight
        store_strip(mean, start, strip * (1 / (splat(len(rows.indices)) if weights is None else total)))


@inlined
def take_snapshot(mean: int, width: Width) -> None:
    """Copy a mean to the second half of its scratch row, from where `spread_change` measures."""
    for start in strip_starts(width):
        keep_rolled()
        store_strip(mean, width.floats + start, load_strip(mean, start, width))


@inlined
def spread_change(rows: Rows, mean: int, width: Width) -> None:
    """Add a mean's change since its snapshot to each of `rows`.

    Each gets the whole change and not its share, as in the C tool and fastText. That moves their mean by just as much.
    """
    for start in strip_starts(width):
        keep_rolled()
        change = load_strip(mean, start, width) - load_strip(mean, width.floats + start, width)
        for index in rows.indices:
            keep_rolled()
            add_strip(rows.first + rows.stride * index, start, change)
