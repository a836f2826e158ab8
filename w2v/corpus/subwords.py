"""The matrix rows whose mean is a word's vector: its own, and then its n-grams' (Bojanowski et al. 2017).

`w2v.corpus.ngrams` states the same rule for one word in plain Python, so that a query need not load Numba.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from w2v.arrays import Bytes, Doubles, Floats, Ids, Ints
from w2v.corpus.ngrams import FNV_BASIS, FNV_PRIME, wrapped
from w2v.jit.compiler import inlined, kernel
from w2v.jit.operations import array_at, part
from w2v.jit.rows import prefetch_row, row_address
from w2v.parallel import for_each

_WORDS_AT_ONCE = 1 << 10


class SubwordRows(NamedTuple):
    """A list of rows for each word. Word `w` has `rows[offsets[w] : offsets[w + 1]]`."""

    offsets: Ints
    rows: Ids

    def totals(self, values: Doubles, rows: int) -> Doubles:
        """Return for each of the matrix's `rows` rows the sum of the `values` of the words that use it."""
        return np.bincount(self.rows, np.repeat(values, np.diff(self.offsets)), rows).astype(np.float64)


def whole_words(words: int) -> SubwordRows:
    """Return the rows of a model without subwords, in which each word has only its own."""
    return SubwordRows(np.arange(words + 1), np.arange(words, dtype=np.int32))


def ngram_buckets(words: Sequence[str], minn: int, maxn: int, buckets: int) -> SubwordRows:
    """Return the hash bucket of each n-gram of each word, in fastText's order."""
    encoded = [wrapped(word).encode(errors="surrogateescape") for word in words]
    text, bounds = np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)])
    counted = SubwordRows(np.zeros(len(words) + 1, np.int64), np.zeros(0, np.int32))
    _hash_ngrams(text, bounds, (minn, maxn, buckets), counted)
    hashed = counted._replace(rows=np.empty(counted.offsets[-1], np.int32))
    _hash_ngrams(text, bounds, (minn, maxn, buckets), hashed)
    return hashed


def stored_rows(ngrams: SubwordRows) -> tuple[Ids, SubwordRows]:
    """Return the buckets in use, in rising order, and each word's own row and its n-grams' rows.

    The matrix has a row for each word, and then one for each of those buckets.
    """
    words = len(ngrams.offsets) - 1
    # Sorting each bucket with its position in one number is five times as fast as `np.unique` with its inverse.
    pairs = np.sort(ngrams.rows.astype(np.int64) << 32 | np.arange(len(ngrams.rows)))
    buckets, rows = (pairs >> 32).astype(np.int32), np.empty_like(ngrams.rows)
    is_first = np.diff(buckets, prepend=np.int32(-1)) > 0
    rows[pairs.astype(np.uint32)] = np.cumsum(is_first, dtype=np.int32) + np.int32(words - 1)
    with_words = np.insert(rows, ngrams.offsets[:-1], np.arange(words, dtype=np.int32))
    return buckets[is_first], SubwordRows(ngrams.offsets + np.arange(words + 1), with_words)


def compose(matrix: Floats, subwords: SubwordRows, workers: int = 1) -> Floats:
    """Return the mean of each word's rows. The matrix may be a view of padded rows."""
    means = np.zeros((len(subwords.offsets) - 1, matrix.shape[1]), np.float32)
    source = np.asarray(matrix, np.float32, None if matrix.strides[1] == 4 else "C").view()
    source.flags.writeable = False

    def compose_from(first: int) -> None:
        _add_means(source, subwords._replace(offsets=subwords.offsets[first:]), means[first : first + _WORDS_AT_ONCE])

    for_each(compose_from, range(0, len(means), _WORDS_AT_ONCE), workers)
    return means


@kernel
def _hash_ngrams(text: Bytes, bounds: Ints, limits: tuple[int, int, int], ngrams: SubwordRows) -> None:
    """Fill `ngrams.offsets`, and also `ngrams.rows` unless that is empty."""
    found = 0
    for word in range(len(bounds) - 1):
        found = ngrams.offsets[word + 1] = list_ngrams(
            part(text, bounds[word], bounds[word + 1]), limits, 0, ngrams.rows, found
        )


@inlined
def list_ngrams(word: Bytes, limits: tuple[int, int, int], first_row: int, rows: Ids, found: int) -> int:
    """Write `first_row` + the bucket of each n-gram of a wrapped word to `rows[found:]`, and return the new `found`.

    `limits` are the shortest and the longest length, and the number of buckets. With no `rows`, it only counts.
    """
    minn, maxn, buckets = limits
    end = len(word)
    for start in range(end):
        hashed, at, length = np.uint32(FNV_BASIS), start, 0
        while at < end and length < maxn and not _continues(word[np.uint64(start)]):
            hashed = hash_byte(hashed, word[np.uint64(at)])
            at += 1
            if at < end and _continues(word[np.uint64(at)]):
                continue
            length += 1
            if length >= minn and not (length == 1 and (start == 0 or at == end)):
                if len(rows):
                    rows[np.uint64(found)] = first_row + np.uint32(hashed % np.uint32(buckets))
                found += 1
    return found


@inlined
def hash_byte(hashed: np.uint32, byte: int) -> np.uint32:
    """Return the hash of a text after one more byte."""
    return np.uint32((hashed ^ np.uint32(np.int8(byte))) * np.uint32(FNV_PRIME))


@inlined
def _continues(byte: int) -> bool:
    """Return whether a byte of UTF-8 continues a character."""
    return byte & 0xC0 == 0x80


@kernel
def _add_means(matrix: Floats, subwords: SubwordRows, means: Floats) -> None:
    for word in range(len(means)):
        mean = means[word]
        rows = part(subwords.rows, subwords.offsets[word], subwords.offsets[word + 1])
        for row in rows:
            prefetch_row(row_address(matrix, row), len(mean))
        for row in rows:
            vector = array_at(mean, row_address(matrix, row), len(mean))
            for column in range(len(mean)):
                mean[column] += vector[column]
        for column in range(len(mean)):
            mean[column] /= np.float32(len(rows))
