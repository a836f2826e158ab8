"""Which words get a vector, in which order, and the `word count` file that lists them."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from w2v.arrays import Ints
from w2v.corpus.blocks import SENTENCE_END
from w2v.corpus.table import WordTable
from w2v.errors import Error
from w2v.settings.corpus import Counting
from w2v.streams import display_name, read_lines


@dataclass(frozen=True)
class Vocabulary:
    """Words and counts in row order. Row 0 is `</s>`."""

    words: list[str]
    counts: Ints

    def __len__(self) -> int:
        return len(self.words)

    def write(self, stream: BinaryIO) -> None:
        rows = zip(self.words, self.counts.tolist(), strict=True)
        stream.writelines(f"{word} {count}\n".encode() for word, count in rows)


def frequent_words(table: WordTable, settings: Counting, source: str = "the corpus") -> Vocabulary:
    """The words that `-min-count` and `-max-vocab` keep, by falling count and then by first appearance."""
    vocabulary = extended(Vocabulary([SENTENCE_END], np.zeros(1, np.int64)), table, settings)
    if len(table) == 1:
        raise Error(f"{source} is empty: it holds no words")
    if len(vocabulary) == 1:
        raise Error(
            f"no word in {source} reaches -min-count {settings.min_count}; the most frequent has a count of "
            f"{table.counts[1:].max()}, so lower -min-count or use more text"
        )
    return vocabulary


def extended(old: Vocabulary, table: WordTable, settings: Counting) -> Vocabulary:
    """`old` with the counts of `table` added, and then those of its other words that the settings keep."""
    old_ids = table.ids(old.words)
    is_new = table.counts >= max(settings.min_count, 1)
    is_new[old_ids] = False
    new_ids = np.flatnonzero(is_new)
    room = None if settings.max_vocab is None else max(settings.max_vocab + 1 - len(old), 0)
    new_ids = new_ids[np.argsort(-table.counts[new_ids], kind="stable")][:room]
    counts = np.concatenate([old.counts + table.counts[old_ids], table.counts[new_ids]])
    return Vocabulary(old.words + table.words(new_ids), counts)


def read_vocabulary(path: str, settings: Counting) -> Vocabulary:
    """The words of a `word count` file that the settings keep, sorted anew."""
    counts: dict[str, int] = {}
    for number, line in enumerate(read_lines(path), 1):
        if not (fields := line.split()):
            continue
        place = f"{display_name(path)}, line {number}"
        if len(fields) != 2 or not fields[1].isdecimal() or len(fields[1]) > 18:
            raise Error(f"{place}: expected a word and its count, as -save-vocab writes them, not {line[:60]!r}")
        if fields[0] in counts:
            raise Error(f"{place}: {fields[0]!r} is listed twice; keep one line for each word")
        counts[fields[0]] = int(fields[1])
    table = WordTable()
    ids = table.ids(list(counts))
    table.counts[ids] = list(counts.values())
    return frequent_words(table, settings, display_name(path))
