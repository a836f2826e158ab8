"""From a line of text to its input rows, exactly as in fastText, whose models depend on every detail.

A line's rows are those of its known words, of the character n-grams of all its words, and of its runs of words. Both
kinds of n-gram are hashed into the same buckets. Unlike other corpora, lines are split only at ASCII's white space.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from w2v.arrays import Bits, Bytes, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.ngrams import FNV_BASIS, ngram_hash
from w2v.corpus.subwords import hash_byte, list_ngrams
from w2v.jit.compiler import inlined
from w2v.jit.operations import eight_bytes, part
from w2v.jit.rows import address

UNKNOWN_WORD, UNKNOWN_LABEL = -1, -2
"""The entries of tokens that the dictionary lacks."""
DROPPED = -1

_LF, _OPEN, _CLOSE = b"\n<>"
_IS_SEPARATOR = np.isin(np.arange(256), list(b" \t\r\v\f\0\n"))
_END_BYTES = int.from_bytes(SENTENCE_END.encode(), "little")
_END_HASH = ngram_hash(SENTENCE_END)
_BYTE_ORDER_MARK = int.from_bytes("\ufeff".encode(), "little")
_RUN_FACTOR = 116049371


class Features(NamedTuple):
    """How tokens become rows."""

    words: int
    """Entries of the dictionary from this one on are labels."""
    limits: tuple[int, int, int]
    """The shortest and the longest character n-gram, and the number of buckets."""
    word_ngrams: int
    row_of: Ids
    """The row of each word and then of each bucket, or `DROPPED`. If it is empty, each is its own row."""

    @classmethod
    def of(cls, settings: Mapping[str, Any], words: int, row_of: Ids) -> "Features":
        """Return the features that a model's settings ask for."""
        buckets = settings["bucket"]
        limits = (settings["minn"], settings["maxn"] if buckets else 0, buckets)
        return cls(words, limits, max(settings["word_ngrams"], 1) if buckets else 1, row_of)

    def max_rows(self, length: int) -> int:
        """Return a bound on the rows of some lines of `length` bytes. A word takes at least two, with its end."""
        minn, maxn, _ = self.limits
        return length * (self.word_ngrams + 2 * min(max(maxn - max(minn, 1) + 1, 0), length))


class Scratch(NamedTuple):
    """Space for one line."""

    wrapped: Bytes
    hashes: Bits


def new_scratch(length: int) -> Scratch:
    """Allocate space for a line of `length` bytes."""
    return Scratch(np.empty(length + 2, np.uint8), np.empty(length + 1, np.uint64))


@inlined
def split_line(text: Bytes, at: int, spans: Ints, found: int) -> tuple[int, int]:
    """Write (start, stop) of each token of the line at `at` to `spans[found:]`. Return the next line and the new
    `found`.

    The last token is empty, and stands for `</s>`. A literal `</s>` ends the line early. `text` has to be padded.
    """
    if eight_bytes(address(text) + at) & np.uint64(0xFFFFFF) == _BYTE_ORDER_MARK:
        at += 3
    ended = False
    while text[np.uint64(at)] != _LF:
        start = at
        while not _IS_SEPARATOR[text[np.uint64(at)]]:
            at += 1
        ended |= at - start == len(SENTENCE_END) and np.uint32(eight_bytes(address(text) + start)) == _END_BYTES
        if at == start:
            at += 1
        elif not ended:
            spans[np.uint64(found), 0], spans[np.uint64(found), 1] = start, at
            found += 1
    spans[found, 0] = spans[found, 1] = at
    return at + 1, found + 1


@inlined
def starts_with(text: Bytes, start: int, stop: int, prefix: Bytes) -> bool:
    """Return whether the token `text[start:stop]` starts with `prefix`."""
    same = 0
    while same < min(len(prefix), stop - start) and text[np.uint64(start + same)] == prefix[np.uint64(same)]:
        same += 1
    return same == len(prefix)


@inlined
def word_hash(text: Bytes, start: int, stop: int) -> np.int64:
    """Return the hash of a token, from which those of runs of words are made. fastText extends its sign."""
    hashed = np.uint32(FNV_BASIS if stop > start else _END_HASH)
    for byte in part(text, start, stop):
        hashed = hash_byte(hashed, byte)
    return np.int64(np.int32(hashed))


@inlined
def list_rows(
    features: Features, text: Bytes, types: Ints, tokens: Ids, scratch: Scratch, rows: Ids, first: int
) -> int:
    """Write the rows of a line to `rows[first:]`, and return where they end.

    Each of its `tokens` is a row of `types`, which holds (start in `text`, stop, entry of the dictionary), and
    perhaps its `word_hash`.
    """
    found, words = first, 0
    for token in tokens:
        start, stop, entry = types[np.uint32(token), 0], types[np.uint32(token), 1], types[np.uint32(token), 2]
        if entry >= features.words or entry == UNKNOWN_LABEL:
            continue
        rows[np.uint64(found)] = entry
        found += entry >= 0
        if features.limits[1] and stop > start:
            wrapped = part(scratch.wrapped, 0, stop - start + 2)
            wrapped[0], wrapped[stop - start + 1] = _OPEN, _CLOSE
            for at in range(stop - start):
                wrapped[np.uint64(at + 1)] = text[np.uint64(start + at)]
            found = list_ngrams(wrapped, features.limits, features.words, rows, found)
        if features.word_ngrams > 1:
            hashed = types[np.uint32(token), 3] if types.shape[1] > 3 else word_hash(text, start, stop)
            scratch.hashes[np.uint64(words)] = np.uint64(hashed)
            words += 1
    for word in range(words):
        run = scratch.hashes[np.uint64(word)]
        for later in range(word + 1, min(word + features.word_ngrams, words)):
            run = run * np.uint64(_RUN_FACTOR) + scratch.hashes[np.uint64(later)]
            rows[np.uint64(found)] = features.words + np.int64(run % np.uint64(features.limits[2]))
            found += 1
    if not len(features.row_of):
        return found
    # The table is large, and in a loop of their own its lookups overlap.
    kept = first
    for index in range(first, found):
        row = rows[np.uint64(kept)] = features.row_of[np.uint32(rows[np.uint64(index)])]
        kept += row != DROPPED
    return kept
