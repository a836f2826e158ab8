"""A sparse matrix M with a column for each word, kept in blocks of rows that need not all be in memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from w2v.arrays import Doubles, Ints
from w2v.corpus.cooccurrence.budget import Budget
from w2v.corpus.cooccurrence.shelf import Shelf
from w2v.native.jit import kernel

_ENTRY = np.dtype([("column", np.uint32), ("value", np.float32)])


class SparseMatrix:
    def __init__(self, columns: int, budget: Budget) -> None:
        self.rows, self.columns, self.cells = 0, columns, 0
        self._entries = Shelf(_ENTRY, budget.shelf * 3 // 4, budget.folder)
        self._starts = Shelf(np.int64, budget.shelf // 4, budget.folder)

    def append(self, block: csr_array) -> None:
        """Add some rows at the bottom."""
        block.eliminate_zeros()
        entries = np.empty(block.nnz, _ENTRY)
        entries["column"], entries["value"] = block.indices, block.data
        self._entries.append(entries)
        self._starts.append(block.indptr.astype(np.int64))
        self.rows += block.shape[0]
        self.cells += block.nnz

    def blocks(self) -> Iterator[csr_array]:
        for index in range(len(self._entries)):
            entries, starts = self._entries[index], self._starts[index]
            parts = (entries["value"].astype(np.float64), entries["column"].astype(np.int32), starts.copy())
            yield csr_array(parts, shape=(len(starts) - 1, self.columns))

    def gram_share(self, vector: Doubles, share: int, shares: int) -> Doubles:
        """One of the `shares` terms that add up to MᵀM `vector`."""
        result = np.zeros(self.columns)
        for index in range(share, len(self._entries), shares):
            _add_gram_product(self._starts[index], self._entries[index], vector, result)
        return result


@kernel
def _add_gram_product(starts: Ints, entries: NDArray[Any], vector: Doubles, result: Doubles) -> None:
    """MᵀM x is the sum of (r · x) r over the rows r, so a row is used twice while it is in cache."""
    for index in range(len(starts) - 1):
        row = entries[starts[index] : starts[index + 1]]
        product = 0.0
        for entry in row:
            product += entry.value * vector[entry.column]
        for entry in row:
            result[entry.column] += product * entry.value
