"""Word classes by the C tool's k-means."""

import numpy as np

from w2v.arrays import Floats
from w2v.vectors.search import Rows, blocks, unit

_ROUNDS = 10
_SCORES_AT_ONCE = 1 << 22


def classes(matrix: Floats, k: int) -> Rows:
    """Return each row's class, from 0 to k - 1.

    Row i starts in class i mod k. A round points each centroid along the sum of its members, then moves every row
    to the centroid with the largest dot product, the lowest on a tie. A class that empties stays empty.
    """
    assigned = np.arange(len(matrix)) % min(k, len(matrix))
    for _ in range(_ROUNDS):
        order = np.argsort(assigned, kind="stable")
        in_use, starts = np.unique(assigned[order], return_index=True)
        centroids = unit(np.array([_sum(matrix, members) for members in np.split(order, starts[1:])]))
        for rows in blocks(matrix, _SCORES_AT_ONCE * matrix.shape[1] // max(len(in_use), matrix.shape[1])):
            assigned[rows] = in_use[(matrix[rows] @ centroids.T).argmax(axis=1)]
    return assigned


def _sum(matrix: Floats, rows: Rows) -> Floats:
    """Return the sum of some rows. It is taken in blocks, since one class may hold most of the matrix."""
    total: Floats = np.sum([matrix[rows[part]].sum(axis=0) for part in blocks(matrix[: len(rows)])], axis=0)
    return total
