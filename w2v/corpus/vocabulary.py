"""Which words get a vector, in which order, and the `word count` file that lists them."""

import re
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import numpy as np

from w2v import report
from w2v.arrays import Bytes, Ints
from w2v.corpus.blocks import SENTENCE_END, is_word, words_of
from w2v.corpus.table import WordTable
from w2v.errors import Error
from w2v.settings.corpus import Counting
from w2v.streams import display_name, read_lines

UNKNOWN_WORD = "<unk>"
MAX_RARE_WORDS = 1_000_000

_ASCII_SEPARATED = re.compile(r"[ \t]*([^ \t]+)[ \t]+(\d+)[ \t]*")


@dataclass(frozen=True)
class Vocabulary:
    """A model's words and their counts, in the order of their rows. Row 0 is `</s>`."""

    words: list[str]
    counts: Ints

    def __len__(self) -> int:
        return len(self.words)

    def write(self, stream: BinaryIO) -> None:
        """Write a `word count` line for each row."""
        rows = zip(self.words, self.counts.tolist(), strict=True)
        stream.writelines(f"{word} {count}\n".encode() for word, count in rows)


class RareWords(NamedTuple):
    """The words that were seen but got no row. With `-keep-rare 1` a model keeps them, for updates to count on."""

    spellings: Bytes
    """The words in UTF-8, each followed by LF."""
    counts: Ints

    def added_to(self, table: WordTable) -> Ints:
        """Return the counts of `table` plus these. The table gets an id for each of the words."""
        ids = table.ids(self.spellings.tobytes().decode().split("\n")[:-1])
        totals = table.counts.copy()
        totals[ids] += self.counts
        return totals

    def updated(self, table: WordTable, vocabulary: Vocabulary) -> "RareWords":
        """Return these and the words of `table` that `vocabulary` lacks, or the most frequent `MAX_RARE_WORDS`."""
        totals = self.added_to(table)
        totals[table.ids(vocabulary.words)] = 0
        kept = np.flatnonzero(totals)
        if len(kept) > MAX_RARE_WORDS:
            kept = np.sort(kept[np.argsort(-totals[kept], kind="stable")[:MAX_RARE_WORDS]])
        return RareWords(table.lines(kept), totals[kept])


NO_RARE_WORDS = RareWords(np.zeros(0, np.uint8), np.zeros(0, np.int64))


def frequent_words(
    table: WordTable, settings: Counting, source: str = "the corpus", pool_rare: bool = False
) -> Vocabulary:
    """Return the words that `-min-count` and `-max-vocab` keep, by falling count and then by first appearance.

    With `pool_rare`, `<unk>` is always one of them, and its count includes those of all the words that are not.
    """
    _require_words(table.counts[1:], settings, source)
    special = [SENTENCE_END, UNKNOWN_WORD] if pool_rare else [SENTENCE_END]
    vocabulary = extended(Vocabulary(special, np.zeros(len(special), np.int64)), table, settings)
    if not pool_rare:
        return vocabulary
    counts = vocabulary.counts
    counts[1] = table.counts[1:].sum() - counts[2:].sum()
    rows = np.append(0, 1 + np.argsort(-counts[1:], kind="stable"))
    return Vocabulary([vocabulary.words[row] for row in rows], counts[rows])


def extended(old: Vocabulary, table: WordTable, settings: Counting, rare: RareWords = NO_RARE_WORDS) -> Vocabulary:
    """Return `old` with the counts of `table` added, followed by those of its other words that the settings keep.

    The earlier counts of `rare` words help them to reach `-min-count`.
    """
    old_ids = table.ids(old.words)
    totals = rare.added_to(table)
    is_new = (totals >= settings.min_count) & (table.counts > 0)
    is_new[old_ids] = False
    capacity = None if settings.max_vocab is None else max(settings.max_vocab + 1 - len(old), 0)
    new_ids = np.flatnonzero(is_new)
    new_ids = new_ids[np.argsort(-totals[new_ids], kind="stable")][:capacity]
    counts = np.concatenate([old.counts + table.counts[old_ids], totals[new_ids]])
    return Vocabulary(old.words + table.words(new_ids), counts)


def _require_words(counts: Ints, settings: Counting, source: str) -> None:
    """Refuse a text whose words have these counts, if `-min-count` would keep none of them."""
    if not counts.any():
        raise Error(f"{source} is empty: it holds no words")
    if counts.max() < max(settings.min_count, 1):
        raise Error(
            f"no word in {source} reaches {settings.spelled('min_count')} {settings.min_count}; the most frequent has "
            f"a count of {counts.max()}, so {settings.remedy(lower=['min_count'])} or use more text"
        )


def read_vocabulary(path: str, settings: Counting, pool_rare: bool = False) -> Vocabulary:
    """Return the words of a `word count` file that the settings keep, sorted anew.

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
    return frequent_words(table, settings, display_name(path), pool_rare)


def _entries(path: str) -> dict[str, int]:
    """Return the count on each line of a `word count` file, by the text before it."""
    entries: dict[str, int] = {}
    for number, line in enumerate(read_lines(path, keep_marks=True), 1):
        if len(fields := line.replace("\ufeff", "").split()) == 0:
            continue
        if entry := _ASCII_SEPARATED.fullmatch(line):
            fields = list(entry.groups())
        location = f"{display_name(path)}, line {number}"
        if len(fields) != 2 or not fields[1].isdecimal() or len(fields[1]) > 18:
            raise Error(f"{location}: expected a word and its count, as -save-vocab writes them, not {line[:60]!r}")
        if fields[0] in entries:
            raise Error(f"{location}: {fields[0]!r} is listed twice; keep one line for each word")
        entries[fields[0]] = int(fields[1])
    return entries
