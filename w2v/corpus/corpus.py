"""A corpus as every model reads it: the vocabulary's row for each word, in a scratch file."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Floats, Ids, Ints
from w2v.corpus.blocks import SENTENCE_START
from w2v.corpus.counting import Counter, ScannedText, count_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.segmentation import require_segmented
from w2v.corpus.table import WordTable
from w2v.corpus.vocabulary import UNKNOWN_WORD, Vocabulary, frequent_words, read_vocabulary
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.parallel import ordered_map
from w2v.settings.corpus import Reading
from w2v.system import machine

_BLOCK_TOKENS = 1 << 18
_DROPPED = -1

Unknown = Literal["drop", "map"]
"""What becomes of a word that the vocabulary lacks.

"drop" removes it, as word2vec does. "map" replaces it with `<unk>`, which the vocabulary must have, as a language
model does.
"""


@dataclass(frozen=True)
class Corpus:
    """A text that has been read once, so that every epoch can read it as numbers."""

    vocabulary: Vocabulary
    tokens: ScratchArray
    """The row of each word, and one 0 after each sentence. A sentence whose words were all dropped is gone."""
    counts: Ints
    """How often each row occurs in `tokens`, or for row 0 in the text. The vocabulary's may come from elsewhere."""
    longest_sentence: int
    line_offsets: ScratchArray | None
    """If lines are kept, line `i` of the text is `tokens[line_offsets[i] : line_offsets[i + 1]]`, even if empty."""
    unknown: Unknown
    unknown_count: int
    """How many words of the text are not in the vocabulary, whatever became of them."""

    @property
    def words(self) -> int:
        """The number of tokens that are rows of the vocabulary, not counting sentence ends."""
        return int(self.counts[1:].sum())

    def blocks(self) -> Iterator[Ids]:
        """Yield all tokens in order, in arrays that may end anywhere."""
        return _blocks(self.tokens)

    def fingerprint(self) -> str:
        """Return a short text that differs between two corpora that would train differently."""
        checksum = zlib.crc32("\n".join(self.vocabulary.words).encode() + self.vocabulary.counts.tobytes())
        for array in filter(None, (self.tokens, self.line_offsets)):
            for block in _blocks(array):
                checksum = zlib.crc32(block.data, checksum)
        return f"{len(self.tokens)}-{checksum:08x}"

    def require_pairs(self, settings: Reading, name: str = "the corpus") -> None:
        """Refuse a corpus in which no word has a neighbour."""
        if self.longest_sentence < 2:
            more_words = f", or {settings.remedy(lower=['min_count'])}" if self.unknown_count else ""
            raise Error(
                f"no line of {name} has two words of the vocabulary, so there is no pair to train on; "
                f"put each sentence on one line{more_words}"
            )

    def zero_absent_words(self, vectors: Floats) -> None:
        """Set to zero the vectors of the words that `-read-vocab` lists and the text lacks, which are still random.

        They keep their rows, since one vocabulary file is how several models get the same rows.
        """
        if len(absent := 1 + np.flatnonzero(self.counts[1:] == 0)):
            vectors[absent] = 0
            report.warning(
                f"the corpus lacks {len(absent):,} of the words of the vocabulary file, such as "
                f"{self.vocabulary.words[absent[0]][:60]!r}, so their vectors are zeros"
            )


def read_corpus(
    blocks: Iterable[bytes],
    settings: Reading,
    count: Counter = count_words,
    *,
    keep_lines: bool = False,
    unknown: Unknown = "drop",
) -> Corpus:
    """Read the text once, with the vocabulary that the settings ask for.

    A caller that chooses its own vocabulary calls `scan` and `encode` instead.
    """
    pool_rare = unknown == "map"
    given = read_vocabulary(settings.read_vocab, settings, pool_rare) if settings.read_vocab else None
    table, text = scan(blocks, settings, count, keep_lines=keep_lines)
    if pool_rare:
        forget_start_marks(table)
    corpus = encode(table, text, given or frequent_words(table, settings, pool_rare=pool_rare), unknown)
    summarize(corpus, table)
    del table
    machine.return_freed_memory()
    return corpus


def scan(
    blocks: Iterable[bytes], settings: Reading, count: Counter = count_words, *, keep_lines: bool = False
) -> tuple[WordTable, ScannedText]:
    """Return a table of every distinct word, and the text as their ids."""
    text = ScannedText(settings.temp_dir, keep_lines, settings.workers)
    table = count(blocks, settings.workers, text)
    require_segmented(table, settings)
    return table, text


def encode(table: WordTable, text: ScannedText, vocabulary: Vocabulary, unknown: Unknown = "drop") -> Corpus:
    """Return the corpus of a scanned text, whose ids of `table` are rewritten in place as rows of `vocabulary`."""
    ids = table.ids(vocabulary.words)
    rows, counts = np.full(len(table), _DROPPED, np.int32), table.counts[ids]
    rows[ids] = np.arange(len(ids))
    unknown_count = int(table.counts.sum() - counts.sum())
    if unknown == "map":
        row = vocabulary.words.index(UNKNOWN_WORD)
        rows[(rows == _DROPPED) & (table.counts > 0)] = row
        counts[row] += unknown_count
    return Corpus(vocabulary, text.tokens, counts, _rewrite(text, rows), text.line_offsets, unknown, unknown_count)


def forget_start_marks(table: WordTable) -> None:
    """Have `encode` drop each `<s>`, with which some texts for language models mark the starts of their sentences."""
    marks = table.ids([SENTENCE_START])
    table.counts[marks] = 0


def summarize(corpus: Corpus, table: WordTable) -> None:
    """Report how much text was read, and how much of it the vocabulary covers."""
    words = table.counts[1:].sum()
    report.summary(
        f"Read {words:,} words in {table.counts[0]:,} sentences; "
        f"the vocabulary has {len(corpus.vocabulary) - 1:,} words and covers {words - corpus.unknown_count:,}"
    )


def _blocks(array: ScratchArray) -> Iterator[Ids]:
    for start in range(0, len(array), _BLOCK_TOKENS):
        yield array.read(start, start + _BLOCK_TOKENS)


class _Renumbered(NamedTuple):
    """A piece of the text without its dropped words. It may start and end within a sentence."""

    tokens: Ids
    line_ends: Ints
    head: int
    """The number of words before the first sentence end. That end is kept even if there are none."""
    longest: int
    tail: int
    """The number of words after the last sentence end."""


def _rewrite(text: ScannedText, rows: Ids) -> int:
    """Replace each id with its row, close the gaps of dropped ones, and return the length of the longest sentence.

    All threads renumber pieces, and this one writes them back, behind the point up to which it has read.
    """
    length = sentence = longest = 0
    line = 1
    for piece in ordered_map(partial(_renumber_piece, rows), text.pieces(_BLOCK_TOKENS), text.workers):
        has_end = piece.head < len(piece.tokens)
        skipped = int(has_end and not sentence + piece.head)  # The end of a sentence that has lost all its words.
        text.tokens.write(length, piece.tokens[skipped:])
        if text.line_offsets is not None:
            text.line_offsets.write(line, length + np.maximum(piece.line_ends - skipped, 0))
        longest = max(longest, sentence + piece.head, piece.longest)
        sentence = piece.tail if has_end else sentence + piece.head
        length, line = length + len(piece.tokens) - skipped, line + len(piece.line_ends)
    text.tokens.truncate(length)
    return longest


def _renumber_piece(rows: Ids, piece: tuple[Ids, Ints]) -> _Renumbered:
    tokens, line_ends = piece
    kept_before = np.zeros(len(tokens) + 1 if len(line_ends) else 0, np.int64)
    kept, head, longest, tail = _renumber(tokens, rows, kept_before)
    return _Renumbered(tokens[:kept], kept_before[line_ends], head, longest, tail)


@kernel
def _renumber(block: Ids, rows: Ids, kept_before: Ints) -> tuple[int, int, int, int]:
    """Rewrite a block, and return the number of kept tokens and the `head`, `longest` and `tail` of `_Renumbered`.

    Unless it is empty, `kept_before` gets the number of kept tokens before each position that follows a sentence.
    """
    kept = sentence = longest = 0
    head = -1
    for position, id_ in enumerate(block):
        row = block[np.uint64(kept)] = rows[np.uint32(id_)]
        if row == 0:
            kept += sentence > 0 or head < 0
            head = sentence if head < 0 else head
            longest, sentence = max(longest, sentence), 0
            if len(kept_before):
                kept_before[position + 1] = kept
        else:
            kept += row > 0
            sentence += row > 0
    return kept, sentence if head < 0 else head, longest, sentence
