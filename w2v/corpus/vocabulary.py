"""Which words get a vector, in which order, and the `word count` file that lists them."""

import re
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from w2v import report
from w2v.arrays import Ints
from w2v.corpus.blocks import SENTENCE_END, is_word, words_of
from w2v.corpus.table import WordTable
from w2v.errors import Error
from w2v.settings.corpus import Counting
from w2v.streams import display_name, read_lines

_ASCII_SEPARATED = re.compile(r"[ \t]*([^ \t]+)[ \t]+(\d+)[ \t]*")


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
    """The words of a `word count` file that the settings keep, sorted anew.

    C word2vec and GloVe split at ASCII white space only, so their entries may hold our other separators. An entry
    counts for the one word that it would be read as in a corpus, and is left out if that is none or several.
    """
    counts: dict[str, int] = {}
    impossible = []
    for entry, count in _entries(path).items():
        if len(words := [entry] if is_word(entry) else words_of(entry)) == 1:
            counts[words[0]] = counts.get(words[0], 0) + count
        else:
            impossible.append(entry)
    if impossible:
        report.warning(
            f"left out {len(impossible):,} of the words in {display_name(path)}, such as {impossible[0][:60]!r}: "
            "they can never occur, since w2v splits text at all Unicode white space"
        )
    table = WordTable()
    ids = table.ids(list(counts))
    table.counts[ids] = list(counts.values())
    return frequent_words(table, settings, display_name(path))


def _entries(path: str) -> dict[str, int]:
    """The count on each line of a `word count` file, by the text before it."""
    entries: dict[str, int] = {}
    for number, line in enumerate(read_lines(path, keep_marks=True), 1):
        if len(fields := line.replace("\ufeff", "").split()) == 0:
            continue
        if entry := _ASCII_SEPARATED.fullmatch(line):
            fields = list(entry.groups())
        place = f"{display_name(path)}, line {number}"
        if len(fields) != 2 or not fields[1].isdecimal() or len(fields[1]) > 18:
            raise Error(f"{place}: expected a word and its count, as -save-vocab writes them, not {line[:60]!r}")
        if fields[0] in entries:
            raise Error(f"{place}: {fields[0]!r} is listed twice; keep one line for each word")
        entries[fields[0]] = int(fields[1])
    return entries
