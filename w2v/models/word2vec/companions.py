"""What a model of `-context line` stores besides its vectors: the strongest companions of each item.

A companion of an item is another item that was in a line with it. companion_counting.py counts them.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v.arrays import Doubles, Floats, Ids, Ints

_PRIOR_LINES = 20
"""An item is taken to be in this many more lines than it is, so that the few lines of a rare one prove little."""


class Companions(NamedTuple):
    """A sparse matrix with a row for each item. The fields have the names of a model's arrays."""

    item_lines: Ints
    """For each item, the number of lines in which it has a companion."""
    companion_starts: Ints
    """Item `i` has the entries from `companion_starts[i]` to `companion_starts[i + 1]` of the other three."""
    companions: Ids
    companion_lines: Floats
    """The number of lines that hold both items."""
    companion_shares: Floats
    """The same, but a line of n items adds only 1 / (n - 1). So an item's shares add up to its `item_lines`."""

    @staticmethod
    def among(arrays: Mapping[str, NDArray[Any]]) -> "Companions | None":
        """Return the companions in a model's arrays, if it has any."""
        return Companions(*(arrays[name] for name in Companions._fields)) if "companions" in arrays else None

    def of(self, items: Sequence[int]) -> tuple[Ids, Doubles, Doubles]:
        """Return the companions of any of `items`, with two scores for each.

        The first is the mean of p(companion | item) over the items. The second is the sum of their cosines as vectors
        of lines, which is the score of item-kNN (Deshpande and Karypis 2004).
        """
        rows = np.array(items, np.intp)
        starts = self.companion_starts[rows]
        lengths = self.companion_starts[rows + 1] - starts
        entries = np.arange(lengths.sum()) + np.repeat(starts - lengths.cumsum() + lengths, lengths)
        found, index = _distinct(self.companions[entries], len(self.item_lines))
        lines = np.repeat(self.item_lines[rows], lengths)
        probabilities = np.bincount(index, self.companion_shares[entries] / (lines + _PRIOR_LINES)) / max(len(rows), 1)
        cosines = np.bincount(index, self.companion_lines[entries] / np.sqrt(lines)) / np.sqrt(self.item_lines[found])
        return found, probabilities, cosines


def _distinct(items: Ids, limit: int) -> tuple[Ids, Ints]:
    """Return what `np.unique` does with `return_inverse`, for items below `limit`. Sorting is slow for a long query."""
    is_present, places = np.zeros(limit, np.bool_), np.empty(limit, np.int64)
    is_present[items] = True
    found = np.flatnonzero(is_present).astype(np.int32)
    places[found] = np.arange(len(found))
    return found, places[items]
