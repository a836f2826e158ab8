"""Rotating one run's vectors onto another's, so that the two can be compared word by word."""

import numpy as np

from w2v import report
from w2v.arrays import Floats
from w2v.corpus.blocks import SENTENCE_END
from w2v.errors import Error
from w2v.vectors.search import Rows, blocks, unit
from w2v.vectors.word_vectors import WordVectors, word_index


def shared_rows(first: WordVectors, second: WordVectors) -> tuple[Rows, Rows]:
    """Return the rows in each of the words that both have, without `</s>` and words whose vector is zero in either."""
    found = (None if word == SENTENCE_END else word_index(second, word) for word in first.words)
    rows = np.array([-1 if row is None else row for row in found], np.intp)
    own = np.flatnonzero((rows >= 0) & first.matrix.any(axis=1))
    own = own[np.take(second.matrix.any(axis=1), rows[own])]
    return own, rows[own]


def rotation_onto(source: WordVectors, target: WordVectors) -> Floats:
    """Return the orthogonal matrix R that minimises |S R - T| over the words that both have.

    This is the orthogonal Procrustes problem (Schönemann 1966): R = U V', where U D V' is the SVD of S' T.
    """
    size, other_size = source.matrix.shape[1], target.matrix.shape[1]
    if size != other_size:
        raise Error(f"vectors of size {size:,} cannot be aligned with ones of size {other_size:,}")
    own, other = shared_rows(source, target)
    if len(own) < size:
        raise Error(
            f"too few shared words to align by: {len(own):,}, and vectors of size {size:,} need at least {size:,}; "
            "use vectors with more words in common, spelled alike, or of a smaller size"
        )
    product = np.zeros((size, size))
    for part in blocks(source.matrix[: len(own)]):
        product += source.matrix[own[part]].T.astype(np.float64) @ target.matrix[other[part]]
    left, _, right = np.linalg.svd(product)
    report.summary(f"Aligned by {len(own):,} shared words")
    rotation: Floats = (left @ right).astype(np.float32)
    return rotation


def transform_in_place(matrix: Floats, rotation: Floats | None, normalize: bool) -> None:
    """Rotate the rows if a `rotation` is given, and then scale them to length 1 if `normalize` is set."""
    with np.errstate(over="ignore", invalid="ignore"):  # Every writer refuses a vector that has overflowed.
        for rows in blocks(matrix):
            rotated = matrix[rows] if rotation is None else matrix[rows] @ rotation
            matrix[rows] = unit(rotated) if normalize else rotated
