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

UNKNOWN_WORD = "<unk>"

_ASCII_SEPARATED = re.compile(r"[ \t]*([^ \t]+)[ \t]+(\d+)[ \t]*")


@dataclass(frozen=True)
class Vocabulary:
    """A model's words and their counts, in the order of their rows. Row 0 is `</s>`."""

    words: list[str]
    counts: Ints
    labels: int = 0
    """How many of the last rows are a classifier's labels."""
    label_prefix: str | None = None
    """A token that starts with this and is not in the vocabulary is an unknown label, and not an unknown word."""

    def __len__(self) -> int:
        return len(self.words)

    def write(self, stream: BinaryIO) -> None:
        """Write a `word count` line for each row."""
        rows = zip(self.words, self.counts.tolist(), strict=True)
        stream.writelines(f"{word} {count}\n".encode() for word, count in rows)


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


def words_and_labels(table: WordTable, settings: Counting, label_prefix: str, min_label_count: int) -> Vocabulary:
    """Return a classifier's vocabulary: the frequent words, and then the labels, each by falling count.

    As in fastText (Joulin et al. 2017), a label is a token that starts with `label_prefix`.
    """
    ids = np.arange(1, len(table))
    is_label = np.array([word.startswith(label_prefix) for word in table.words(ids)], np.bool_)
    _require_words(table.counts[ids[~is_label]], settings, "the corpus")
    words = _by_falling_count(table, ids[~is_label], settings.min_count)[: settings.max_vocab]
    labels = _by_falling_count(table, ids[is_label], min_label_count)
    kept = np.concatenate([[0], words, labels])
    return Vocabulary(table.words(kept), table.counts[kept], len(labels), label_prefix)


def extended(old: Vocabulary, table: WordTable, settings: Counting) -> Vocabulary:
    """Return `old` with the counts of `table` added, followed by those of its other words that the settings keep."""
    old_ids = table.ids(old.words)
    is_new = table.counts >= settings.min_count
    is_new[old_ids] = False
    capacity = None if settings.max_vocab is None else max(settings.max_vocab + 1 - len(old), 0)
    new_ids = _by_falling_count(table, np.flatnonzero(is_new), settings.min_count)[:capacity]
    counts = np.concatenate([old.counts + table.counts[old_ids], table.counts[new_ids]])
    return Vocabulary(old.words + table.words(new_ids), counts)


def _by_falling_count(table: WordTable, ids: Ints, min_count: int) -> Ints:
    """Return those of `ids` that occur, and at least `min_count` times, with the most frequent first."""
    ids = ids[table.counts[ids] >= max(min_count, 1)]
    return ids[np.argsort(-table.counts[ids], kind="stable")]


def _require_words(counts: Ints, settings: Counting, source: str) -> None:
    """Refuse a text whose words have these counts, if `-min-count` would keep none of them."""
    if not len(counts):
        raise Error(f"{source} is empty: it holds no words")
    if counts.max() < max(settings.min_count, 1):
        raise Error(
            f"no word in {source} reaches -min-count {settings.min_count}; the most frequent has a count of "
            f"{counts.max()}, so lower -min-count or use more text"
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
