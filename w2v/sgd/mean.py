"""Training several rows through their mean: CBOW's context words, or a word's n-grams.

The mean is taken into a scratch row and trained there. Then its change is passed on to the rows.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from w2v.jit.compiler import inlined
from w2v.jit.operations import keep_rolled
from w2v.jit.simd import LANES, load, splat, store
from w2v.jit.strips import Width, add_strip, load_strip, store_strip, strip_starts, zero_strip


class Rows(NamedTuple):
    """The rows at `first + stride * index`."""

    indices: NDArray[Any]
    first: int
    stride: int


def mean_floats(width: Width) -> int:
    """Return the length of a mean's scratch row: the mean, a snapshot of it, and how many rows went into it."""
    return 2 * width.floats + LANES


@inlined
def take_mean(rows: Rows, of_means: bool, mean: int, width: Width) -> None:
    """Write the mean of `rows` to the scratch row at `mean`.

    With `of_means` the rows are such scratch rows themselves, and the result is the mean of all that went into them.
    That is why a longer word weighs more in fastText's CBOW.
    """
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
def take_snapshot(mean: int, width: Width) -> None:
    """Take the snapshot of a mean, from which `spread_change` measures."""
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
