"""A corpus as every model reads it: the vocabulary's row for each word, in a scratch file."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from w2v import report
from w2v.arrays import Ids, Ints
from w2v.corpus.blocks import SENTENCE_START
from w2v.corpus.counting import Counter, ScannedText, count_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import WordTable
from w2v.corpus.vocabulary import NO_RARE_WORDS, UNKNOWN_WORD, RareWords, Vocabulary, frequent_words, read_vocabulary
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.settings.corpus import Reading
from w2v.system import machine

_BLOCK_TOKENS = 1 << 20
_DROPPED = -1

Unknown = Literal["drop", "map", "keep"]
"""What becomes of a word that the vocabulary lacks.

"drop" removes it, as word2vec does. "map" replaces it with `<unk>`, which the vocabulary must have, as a language
model does. "keep" gives it a number past the vocabulary's rows, so that its spelling is not lost.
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
    unknown_words: list[str]
    """If unknown words are kept, token `len(vocabulary) + i` is spelled `unknown_words[i]`."""
    rare: RareWords = NO_RARE_WORDS
    """The words without a row, if the caller asked to remember them."""

    @property
    def words(self) -> int:
        """The number of tokens that are rows of the vocabulary, not counting sentence ends."""
        return int(self.counts[1:].sum())

    def blocks(self) -> Iterator[Ids]:
        """Yield all tokens in order, in arrays that may end anywhere."""
        return _blocks(self.tokens)

    def fingerprint(self) -> str:
        """Return a short text that differs between two corpora that would train differently."""
        words = self.vocabulary.words + self.unknown_words
        checksum = zlib.crc32("\n".join(words).encode() + self.vocabulary.counts.tobytes())
        for array in filter(None, (self.tokens, self.line_offsets)):
            for block in _blocks(array):
                checksum = zlib.crc32(block.data, checksum)
        return f"{len(self.tokens)}-{checksum:08x}"

    def require_pairs(self, name: str = "the corpus") -> None:
        """Refuse a corpus in which no word has a neighbour."""
        if self.longest_sentence < 2:
            raise Error(
                f"no line of {name} has two words of the vocabulary, so there is no pair to train on; "
                "put each sentence on one line, or lower -min-count"
            )


def read_corpus(
    blocks: Iterable[bytes],
    settings: Reading,
    count: Counter = count_words,
    *,
    keep_lines: bool = False,
    unknown: Unknown = "drop",
    remember_rare: bool = False,
) -> Corpus:
    """Read the text once, with the vocabulary that the settings ask for.

    A caller that chooses its own vocabulary calls `scan` and `encode` instead.
    """
    pool_rare = unknown == "map"
    given = read_vocabulary(settings.read_vocab, settings, pool_rare) if settings.read_vocab else None
    table, text = scan(blocks, settings, count, keep_lines=keep_lines)
    if pool_rare:
        forget_start_marks(table)
    corpus = encode(
        table,
        text,
        given or frequent_words(table, settings, pool_rare=pool_rare),
        unknown,
        NO_RARE_WORDS if remember_rare else None,
    )
    summarize(corpus, table)
    del table
    machine.return_freed_memory()
    absent = {corpus.vocabulary.words[row + 1] for row in np.flatnonzero(corpus.counts[1:] == 0)}
    if pool_rare:
        absent.discard(UNKNOWN_WORD)
    if absent:
        report.warning(
            f"the corpus lacks {len(absent):,} of the words in {settings.read_vocab}, so their vectors mean nothing"
        )
    return corpus


def scan(
    blocks: Iterable[bytes], settings: Reading, count: Counter = count_words, *, keep_lines: bool = False
) -> tuple[WordTable, ScannedText]:
    """Return a table of every distinct word, and the text as their ids."""
    text = ScannedText(settings.temp_dir, keep_lines)
    return count(blocks, settings.workers, text), text


def encode(
    table: WordTable,
    text: ScannedText,
    vocabulary: Vocabulary,
    unknown: Unknown = "drop",
    rare: RareWords | None = None,
) -> Corpus:
    """Return the corpus of a scanned text, whose ids of `table` are rewritten in place as rows of `vocabulary`.

    If earlier `rare` words are given, the corpus gets them with its own added.
    """
    ids = table.ids(vocabulary.words)
    rows, counts = np.full(len(table), _DROPPED, np.int32), table.counts[ids]
    rows[ids] = np.arange(len(ids))
    unknown_count = int(table.counts.sum() - counts.sum())
    unknown_words: list[str] = []
    if unknown == "map":
        row = vocabulary.words.index(UNKNOWN_WORD)
        rows[(rows == _DROPPED) & (table.counts > 0)] = row
        counts[row] += unknown_count
    elif unknown == "keep":
        others = np.flatnonzero(rows == _DROPPED)
        rows[others], unknown_words = len(vocabulary) + np.arange(len(others)), table.words(others)
    longest = _rewrite(text, rows)
    rare = NO_RARE_WORDS if rare is None else rare.updated(table, ids)
    return Corpus(
        vocabulary, text.tokens, counts, longest, text.line_offsets, unknown, unknown_count, unknown_words, rare
    )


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


def _rewrite(text: ScannedText, rows: Ids) -> int:
    """Replace each id with its row, close the gaps of dropped ones, and return the length of the longest sentence."""
    length = sentence = longest = 0
    line = 1
    for block, line_ends in text.pieces(_BLOCK_TOKENS):
        kept_before = np.zeros(len(block) + 1 if text.keeps_lines else 0, np.int64)
        kept, sentence, longest = _renumber(block, rows, sentence, longest, kept_before)
        text.tokens.write(length, block[:kept])
        if text.line_offsets is not None:
            text.line_offsets.write(line, length + kept_before[line_ends])
        length, line = length + kept, line + len(line_ends)
    text.tokens.truncate(length)
    return longest


@kernel
def _renumber(block: Ids, rows: Ids, sentence: int, longest: int, kept_before: Ints) -> tuple[int, int, int]:
    """Rewrite a block, and return the number of kept tokens and the lengths of the unfinished and longest sentence.

    Unless it is empty, `kept_before` gets the number of kept tokens before each position that follows a sentence.
    """
    kept = 0
    for position, id_ in enumerate(block):
        row = block[np.uint64(kept)] = rows[np.uint32(id_)]
        if row == 0:
            kept += sentence > 0
            longest, sentence = max(longest, sentence), 0
            if len(kept_before):
                kept_before[position + 1] = kept
        else:
            kept += row > 0
            sentence += row > 0
    return kept, sentence, longest
