"""A corpus as every model reads it: vocabulary rows in a scratch file."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from w2v import report
from w2v.arrays import Ids, Ints
from w2v.corpus.counting import Counter, count_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import WordTable
from w2v.corpus.vocabulary import Vocabulary, frequent_words, read_vocabulary
from w2v.errors import Error
from w2v.jit.compiler import kernel
from w2v.settings.corpus import Reading
from w2v.system import machine

_BLOCK_TOKENS = 1 << 20


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    tokens: ScratchArray
    """The row of each word, and one 0 after each sentence. Other words, and sentences of only those, are gone."""
    counts: Ints
    """How often each row occurs in this text. The vocabulary's counts may come from elsewhere."""
    longest_sentence: int

    @property
    def words(self) -> int:
        return int(self.counts[1:].sum())

    def blocks(self) -> Iterator[Ids]:
        return _blocks(self.tokens)

    def fingerprint(self) -> str:
        """Differs between two corpora that would train differently."""
        checksum = zlib.crc32("\n".join(self.vocabulary.words).encode() + self.vocabulary.counts.tobytes())
        for block in self.blocks():
            checksum = zlib.crc32(block.data, checksum)
        return f"{len(self.tokens)}-{checksum:08x}"

    def require_pairs(self, name: str = "the corpus") -> None:
        if self.longest_sentence < 2:
            raise Error(
                f"no line of {name} has two words of the vocabulary, so there is no pair to train on; "
                "put each sentence on one line, or lower -min-count"
            )


def read_corpus(blocks: Iterable[bytes], settings: Reading, count: Counter = count_words) -> Corpus:
    """Read the text once, with the vocabulary that the settings ask for."""
    given = read_vocabulary(settings.read_vocab, settings) if settings.read_vocab else None
    table, tokens = scan(blocks, settings, count)
    corpus = encode(table, tokens, given or frequent_words(table, settings))
    summarize(corpus, table)
    del table
    machine.return_freed_memory()
    if absent := np.count_nonzero(corpus.counts[1:] == 0):
        report.warning(
            f"the corpus lacks {absent:,} of the words in {settings.read_vocab}, so their vectors mean nothing"
        )
    return corpus


def scan(blocks: Iterable[bytes], settings: Reading, count: Counter = count_words) -> tuple[WordTable, ScratchArray]:
    """Every distinct word, and the text as their ids."""
    tokens = ScratchArray(np.int32, settings.temp_dir)
    return count(blocks, settings.workers, tokens), tokens


def encode(table: WordTable, tokens: ScratchArray, vocabulary: Vocabulary) -> Corpus:
    """Rewrite the ids of `table` in `tokens` as rows of `vocabulary`."""
    ids = table.ids(vocabulary.words)
    rows = np.full(len(table), -1, np.int32)
    rows[ids] = np.arange(len(ids))
    length = sentence = longest = 0
    for block in _blocks(tokens):
        kept, sentence, longest = _renumber(block, rows, sentence, longest)
        tokens.write(length, block[:kept])
        length += kept
    tokens.truncate(length)
    return Corpus(vocabulary, tokens, table.counts[ids], longest)


def summarize(corpus: Corpus, table: WordTable) -> None:
    report.summary(
        f"Read {table.counts[1:].sum():,} words in {table.counts[0]:,} sentences; "
        f"the vocabulary has {len(corpus.vocabulary) - 1:,} words and covers {corpus.words:,}"
    )


def _blocks(tokens: ScratchArray) -> Iterator[Ids]:
    for start in range(0, len(tokens), _BLOCK_TOKENS):
        yield tokens.read(start, start + _BLOCK_TOKENS)


@kernel
def _renumber(block: Ids, rows: Ids, sentence: int, longest: int) -> tuple[int, int, int]:
    """Returns how many tokens are kept, the length of the unfinished sentence, and that of the longest."""
    kept = 0
    for id_ in block:
        row = block[np.uint64(kept)] = rows[np.uint32(id_)]
        if row == 0:
            kept += sentence > 0
            longest, sentence = max(longest, sentence), 0
        else:
            kept += row > 0
            sentence += row > 0
    return kept, sentence, longest
