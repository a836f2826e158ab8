"""Training several rows through their mean: CBOW's context words, and a word's n-grams.

The mean is taken into a scratch row and trained there. Then every row gets the mean's whole change, not its share
of it, as in the C tool and fastText: that moves their mean by just as much.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from w2v.native.jit import inlined
from w2v.native.operations import keep_rolled
from w2v.native.simd import LANES, load, splat, store
from w2v.native.strips import Width, add_strip, load_strip, store_strip, strip_starts, zero_strip


class Rows(NamedTuple):
    """The rows at `first + stride * index`."""

    indices: NDArray[Any]
    first: int
    stride: int


def mean_floats(width: Width) -> int:
    """A mean's scratch row holds the mean, the mean as it was taken, and how many rows went into it."""
    return 2 * width.floats + LANES


@inlined
def take_mean(rows: Rows, of_means: bool, mean: int, width: Width) -> None:
    """A mean of means is the mean of all their rows, so in fastText's CBOW a longer word weighs more."""
    for start in strip_starts(width):
        keep_rolled()
        strip, count = zero_strip(width), splat(0)
        for index in rows.indices:
            keep_rolled()
            row = rows.first + rows.stride * index
            weight = load(row, 2 * width.floats) if of_means else splat(1)
            strip += weight * load_strip(row, start, width)
            count += weight
        store_strip(mean, start, strip * (1 / count))
        store(mean, 2 * width.floats, count)


@inlined
def remember(mean: int, width: Width) -> None:
    """Note where a mean stands, for `spread_change` to measure from."""
    for start in strip_starts(width):
        keep_rolled()
        store_strip(mean, width.floats + start, load_strip(mean, start, width))


@inlined
def spread_change(rows: Rows, mean: int, width: Width) -> None:
    for start in strip_starts(width):
        keep_rolled()
        change = load_strip(mean, start, width) - load_strip(mean, width.floats + start, width)
        for index in rows.indices:
            keep_rolled()
            add_strip(rows.first + rows.stride * index, start, change)
