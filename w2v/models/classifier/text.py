"""Labelled text that has been read once, and the dictionary that some settings make of it.

Unlike `w2v.corpus`, it splits lines as fastText does, and keeps every word, since n-grams are made of rare ones too.
"""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v import report
from w2v.arrays import Bytes, Ids, Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import PADDING, LookedUp, Spans, WordTable
from w2v.errors import Error
from w2v.formats.fasttext.model import new_model, spellings_of
from w2v.jit.compiler import kernel
from w2v.model import Array, Model
from w2v.models.classifier.features import UNKNOWN_LABEL, UNKNOWN_WORD, split_line, starts_with, word_hash
from w2v.models.classifier.flags import Supervised
from w2v.parallel import ordered_map

_BLOCK_LENGTH = 1 << 20
_SHORT_SPACE = rb"\xc2[\x85\xa0]"
_LONG_SPACE = rb"\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80"
UNICODE_SPACE = re.compile(b"%s|%s" % (_SHORT_SPACE, _LONG_SPACE))
"""The white space beyond ASCII's, such as the no-break space, in UTF-8. fastText takes it for letters."""


class Dictionary(NamedTuple):
    """The words and then the labels, each by falling count."""

    spellings: list[bytes]
    counts: Ints
    labels: int
    """The number of labels."""

    @property
    def words(self) -> int:
        return len(self.spellings) - self.labels

    @property
    def label_counts(self) -> Ints:
        return self.counts[self.words :]


class Lines(NamedTuple):
    """Some lines as the ids of their tokens."""

    tokens: Ids
    starts: Ints
    """A row for each line and one for the end: its place in `tokens`, and the bytes of the lines before it."""


def with_labels_apart(block: bytes, prefix: bytes) -> bytes:
    """Return some lines with a plain space on either side of a label wherever another white space stands there."""
    if block.isascii() or prefix not in block:
        return block
    start = re.escape(prefix)
    block = re.sub(rb"(%s\S*?)(?:%s)+" % (start, UNICODE_SPACE.pattern), rb"\1 ", block)
    # A search that starts from the prefix is many times quicker than one for the spaces.
    if re.search(rb"%s(?:(?<=%s%s)|(?<=(?:%s)%s))" % (start, _SHORT_SPACE, start, _LONG_SPACE, start), block):
        return re.sub(rb"(?:%s)+(?=%s)" % (UNICODE_SPACE.pattern, start), b" ", block)
    return block


@kernel
def _split_lines(text: Bytes, length: int, prefix: Bytes, spans: Ints) -> tuple[int, int, int]:
    """Fill `spans`. Return the number of tokens, of lines with a label, and of other lines that are not blank."""
    at = found = labelled = unlabelled = 0
    while at < length:
        token = first = found
        at, found = split_line(text, at, spans, found)
        while token < found and not starts_with(text, spans[token, 0], spans[token, 1], prefix):
            token += 1
        labelled += token < found
        unlabelled += token == found and found > first + 1
    return found, labelled, unlabelled


@kernel
def _hash_words(letters: Bytes, types: Ints) -> None:
    for row in range(len(types)):
        types[row, 3] = word_hash(letters, types[row, 0], types[row, 1])


class LabelledText:
    """Lines as the ids of their tokens, in scratch files from which they can be taken in any order."""

    def __init__(self, blocks: Iterable[bytes], settings: Supervised) -> None:
        """Read `blocks` of whole lines."""
        self.table, self._prefix = WordTable(), settings.label.encode(errors="surrogateescape")
        self.token_ids = ScratchArray(np.int32, settings.temp_dir)
        """The ids of all tokens. Each line ends in id 0."""
        self._starts = ScratchArray(np.int64, settings.temp_dir)
        self._starts.append(np.zeros(2, np.int64))
        self.labelled_lines = self.unlabelled_lines = self.bytes = self.longest_line = 0
        with report.meter("Reading") as meter:
            for words, ends, labelled, unlabelled in ordered_map(self._look_up, blocks, settings.workers):
                self._starts.append((ends + np.array([len(self.token_ids), self.bytes])).ravel())
                self.token_ids.append(self.table.add(words))
                self.bytes += int(ends[-1, 1])
                self.longest_line = max(self.longest_line, int(np.diff(ends[:, 1], prepend=0).max()))
                self.labelled_lines += labelled
                self.unlabelled_lines += unlabelled
                meter.update(len(self.token_ids))
        if len(self.table) == 1:
            raise Error("the text is empty: it holds no words")
        self.lines, self.tokens = len(self._starts) // 2 - 1, len(self.token_ids)
        """The tokens include one for the end of each line."""

    def _look_up(self, block: bytes) -> tuple[LookedUp, Ints, int, int]:
        """Return a block's tokens, where its lines end, and how many of them have a label and have none."""
        block = with_labels_apart(block, self._prefix)
        text, spans = np.frombuffer(block + bytes(PADDING), np.uint8), np.empty((len(block), 3), np.int64)
        found, labelled, unlabelled = _split_lines(text, len(block), np.frombuffer(self._prefix, np.uint8), spans)
        starts, stops = spans[:found, 0].copy(), spans[:found, 1].copy()
        last = np.flatnonzero(starts == stops)
        ends = np.column_stack([last, stops[last]]) + 1
        return self.table.look_up(Spans(text, starts, stops)), ends, labelled, unlabelled

    def mapped(self) -> Lines:
        """Return all lines, of which the system keeps as many in memory as there is room for."""
        return Lines(self.token_ids.mapped(), self._starts.mapped().reshape(-1, 2))

    def run_starts(self, length: int) -> Ints:
        """Return the rows of `Lines.starts` for runs of `length` lines, and for the end."""
        step = 2 * length * max(_BLOCK_LENGTH // (4 * length), 1)
        blocks = (self._starts.read(at, min(at + step, 2 * self.lines)) for at in range(0, 2 * self.lines, step))
        end = [self.tokens, self.bytes]
        return np.vstack([*(block.reshape(-1, 2)[::length].copy() for block in blocks), end])

    def fingerprint(self) -> str:
        """Return a short text that differs between two texts that would train differently."""
        checksum = 0
        for start in range(0, self.tokens, _BLOCK_LENGTH):
            checksum = zlib.crc32(self.token_ids.read(start, start + _BLOCK_LENGTH).data, checksum)
        return f"{self.tokens}-{zlib.crc32(self.table.view.letters.data):08x}-{checksum:08x}"

    def dictionary(self, settings: Supervised, further_words: Sequence[bytes] = ()) -> Dictionary:
        """Return the tokens that the settings keep, and `further_words`. Refuse a text that cannot train."""
        further = self.table.ids_of_bytes(further_words)
        is_label, counts = self._are_labels(), self.table.counts
        is_word = ~is_label & (counts >= max(settings.min_count, 1))
        is_word[0], is_word[further] = True, ~is_label[further]
        kept = np.flatnonzero(is_word), np.flatnonzero(is_label & (counts >= max(settings.min_count_label, 1)))
        words, labels = (ids[np.argsort(-counts[ids], kind="stable")] for ids in kept)
        if not counts[is_label].any():
            raise Error(
                f"no line has a label; start each with one, as in '{settings.label}spam cheap pills', pass -label for "
                "another prefix, or name a table's column of labels with -label-column"
            )
        if len(labels) < 2:
            has_more = np.count_nonzero(counts[is_label]) > 1
            remedy = settings.remedy(["min_count_label"]) if has_more else "add lines with another"
            raise Error(f"a classifier needs at least two labels, and this text gives {len(labels)}; {remedy}")
        if settings.label_column and len(labels) > max(len(words), self.lines / 2):
            raise Error(
                f"nearly every row has a label of its own in {settings.label_column!r}, and the texts have only "
                f"{len(words):,} words; check that -column and -label-column are not swapped"
            )
        if not counts[1:][~is_label[1:]].any():
            raise Error("the text has labels and no word; put each text on the line of its label")
        if len(words) == 1 and not settings.buckets:
            raise Error(f"no word is seen {settings.min_count:,} times; {settings.remedy(['min_count'])}")
        ids = np.concatenate([words, labels])
        spellings = [each or SENTENCE_END.encode() for each in self.table.lines(ids).tobytes().split(b"\n")[:-1]]
        return Dictionary(spellings, counts[ids], len(labels))

    def types(self, spellings: Sequence[bytes]) -> Ints:
        """Return for each id the row that `list_rows` takes, with its entry in a dictionary of these `spellings`."""
        ids = self.table.ids_of_bytes(spellings)
        entries = np.where(self._are_labels(), UNKNOWN_LABEL, UNKNOWN_WORD)
        entries[ids] = np.arange(len(ids))
        offsets = self.table.view.offsets[: len(self.table) + 1]
        types = np.column_stack([offsets[:-1], offsets[1:], entries, entries])
        _hash_words(self.table.view.letters, types)
        return types

    def _are_labels(self) -> NDArray[np.bool_]:
        size, _, letters, offsets = self.table.view
        ids = np.flatnonzero(np.diff(offsets[: size + 1]) >= len(self._prefix))
        for at, byte in enumerate(self._prefix):
            ids = ids[letters[offsets[ids] + at] == byte]
        is_label = np.zeros(size, np.bool_)
        is_label[ids] = True
        return is_label


class TrainingSet(NamedTuple):
    """What every run on one text starts from."""

    text: LabelledText
    dictionary: Dictionary
    pretrained: Model | None = None
    """The vectors of `-pretrainedVectors`."""
    kept_buckets: Ids | None = None
    """The buckets that a cutoff has left. The n-grams of all others are dropped."""

    def pretrained_rows(self) -> Ints:
        """Return the dictionary's entry for each pretrained word."""
        rows = {spelling: row for row, spelling in enumerate(self.dictionary.spellings)}
        return np.array([rows[word] for word in spellings_of(self.pretrained)] if self.pretrained else [], np.int64)

    def model(self, settings: Supervised, arrays: Mapping[str, Array]) -> Model:
        """Return the classifier with this dictionary and these arrays."""
        pruned = {} if self.kept_buckets is None else {"pruned": True}
        return new_model(*self.dictionary, {**settings.stored(), "tokens": self.text.tokens, **pruned}, arrays)
