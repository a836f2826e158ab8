"""Labelled text that has been read once, and the dictionary that some settings make of it."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import PADDING, LookedUp, Spans, WordTable
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.models.classifier.features import UNKNOWN_LABEL, UNKNOWN_WORD, split_line
from w2v.models.classifier.flags import Supervised
from w2v.parallel import ordered_map


class Dictionary(NamedTuple):
    """The words, and then so many `labels`, each by falling count."""

    spellings: list[bytes]
    counts: Ints
    labels: int


def spans_of(block: bytes) -> Spans:
    """Return the tokens of some whole lines, with an empty one at the end of each."""
    text, spans = np.frombuffer(block + bytes(PADDING), np.uint8), np.empty((len(block), 3), np.int64)
    spans = spans[: _split_lines(text, len(block), spans)]
    return Spans(text, spans[:, 0].copy(), spans[:, 1].copy())


@kernel
def _split_lines(text: Bytes, length: int, spans: Ints) -> int:
    at = found = 0
    while at < length:
        at, found = split_line(text, at, spans, found)
    return found


class LabelledText:
    """Lines as the ids of their tokens, in a scratch file from which they can be taken in any order."""

    def __init__(self, blocks: Iterable[bytes], prefix: str, workers: int, folder: str | None) -> None:
        """Read `blocks` of whole lines, in which the tokens that start with `prefix` are labels."""
        self.table, self._prefix, scratch = WordTable(), prefix, ScratchArray(np.int32, folder)
        ends, lengths = [np.zeros(1, np.int64)], []

        def look_up(block: bytes) -> tuple[LookedUp, Ints]:
            spans = spans_of(block)
            return self.table.look_up(spans), np.diff(spans.stops[spans.starts == spans.stops], prepend=-1)

        with report.meter("Reading") as meter:
            for words, line_lengths in ordered_map(look_up, blocks, workers):
                ids = self.table.add(words)
                ends.append(len(scratch) + 1 + np.flatnonzero(ids == 0))
                lengths.append(line_lengths)
                scratch.append(ids)
                meter.update(len(scratch))
        if len(self.table) == 1:
            raise Error("the text is empty: it holds no words")
        self.tokens: Ids = scratch.mapped()
        self.offsets, self.line_bytes = np.concatenate(ends), np.concatenate(lengths)
        """Line `i` is `tokens[offsets[i] : offsets[i + 1]]`."""
        self._fingerprint = f"{len(self.tokens)}-{zlib.crc32(self.table.view.letters.data):08x}"

    def fingerprint(self) -> str:
        """Return a short text that differs between two texts that would train differently."""
        return f"{self._fingerprint}-{zlib.crc32(self.tokens.data):08x}"

    def dictionary(self, settings: Supervised, further_words: Sequence[bytes] = ()) -> Dictionary:
        """Return the tokens that the settings keep, and `further_words`.

        Refuse a text that cannot train a classifier.
        """
        further = self.table.ids_of_bytes(further_words)
        is_label, counts = self._are_labels(), self.table.counts
        is_word = ~is_label & (counts >= max(settings.min_count, 1))
        is_word[0], is_word[further] = True, ~is_label[further]
        kept = np.flatnonzero(is_word), np.flatnonzero(is_label & (counts >= max(settings.min_count_label, 1)))
        words, labels = (ids[np.argsort(-counts[ids], kind="stable")] for ids in kept)
        if not counts[is_label].any():
            raise Error(
                f"no line has a label; start each with one, as in '{self._prefix}spam cheap pills', or pass -label"
            )
        if len(labels) < 2:
            remedy = "lower -minCountLabel" if np.count_nonzero(counts[is_label]) > 1 else "add lines with another"
            raise Error(f"a classifier needs at least two labels, and this text gives {len(labels)}; {remedy}")
        if len(words) == 1 and not (settings.buckets and counts[1:][~is_label[1:]].any()):
            raise Error(
                "the text has labels and no word that reaches -minCount; put each text on the line of its label"
            )
        ids = np.concatenate([words, labels])
        spellings = [each or SENTENCE_END.encode() for each in self.table.lines(ids).tobytes().split(b"\n")[:-1]]
        return Dictionary(spellings, counts[ids], len(labels))

    def types(self, spellings: Sequence[bytes]) -> Ints:
        """Return for each id (start among the table's letters, stop, entry) in a dictionary of these `spellings`."""
        ids = self.table.ids_of_bytes(spellings)
        entries = np.where(self._are_labels(), UNKNOWN_LABEL, UNKNOWN_WORD)
        entries[ids] = np.arange(len(ids))
        offsets = self.table.view.offsets[: len(self.table) + 1]
        return np.column_stack([offsets[:-1], offsets[1:], entries])

    def _are_labels(self) -> NDArray[np.bool_]:
        size, _, letters, offsets = self.table.view
        prefix = self._prefix.encode(errors="surrogateescape")
        ids = np.flatnonzero(np.diff(offsets[: size + 1]) >= len(prefix))
        for at, byte in enumerate(prefix):
            ids = ids[letters[offsets[ids] + at] == byte]
        is_label = np.zeros(size, np.bool_)
        is_label[ids] = True
        return is_label
