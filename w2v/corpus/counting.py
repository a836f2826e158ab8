"""The one pass over the text: many threads find and look up the words of blocks, and one adds them in order."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from w2v import report
from w2v.corpus.blocks import LONGEST_WORD_BYTES
from w2v.corpus.scanner import find_words
from w2v.corpus.scratch import ScratchArray
from w2v.corpus.table import LookedUp, WordTable
from w2v.parallel import ordered_map

_MOST_WORKERS = 8  # One thread decodes and adds, and cannot feed more.
_SAMPLE_BYTES = 2000
_HAN_OR_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff]")

Counter = Callable[[Iterable[bytes], int, ScratchArray | None], WordTable]
"""`count_words`, or something that gets the same result with the help of other processes."""


class _Scanned(NamedTuple):
    words: LookedUp
    skipped: int
    sample: bytes


def count_words(blocks: Iterable[bytes], workers: int, tokens: ScratchArray | None = None) -> WordTable:
    """Count every word exactly, and append each one's id to `tokens`, with a 0 after each sentence."""
    table, spacing = WordTable(), _Spacing()
    found = skipped = 0
    in_sentence = False
    with report.meter("Reading") as meter:
        for block in ordered_map(partial(_scan, table), blocks, min(workers, _MOST_WORKERS)):
            ids = table.add(block.words)
            if len(ids) and ids[0] == 0 and not in_sentence:
                ids = ids[1:]
                table.counts[0] -= 1
            in_sentence = bool(ids[-1]) if len(ids) else in_sentence
            if tokens is not None:
                tokens.append(ids)
            spacing.look_at(block.sample)
            found += len(ids)
            skipped += block.skipped
            meter.update(found - int(table.counts[0]))
    if skipped:
        report.warning(f"skipped {skipped:,} token{'s' * (skipped > 1)} of over {LONGEST_WORD_BYTES:,} bytes")
    if spacing.looks_unsegmented():
        report.warning(
            "the text looks like Chinese or Japanese without spaces, so whole clauses count as words; "
            "segment it first, for Chinese with w2v tokenize -language zh"
        )
    return table


def _scan(table: WordTable, block: bytes) -> _Scanned:
    spans, skipped = find_words(block)
    return _Scanned(table.look_up(spans), skipped, block[:_SAMPLE_BYTES])


class _Spacing:
    """Segmented Chinese and Japanese have about two characters a word, and their clauses ten or more."""

    def __init__(self) -> None:
        self._characters = self._asian_characters = self._asian_words = 0

    def look_at(self, sample: bytes) -> None:
        text = sample.decode(errors="ignore")
        self._characters += len(text)
        if _HAN_OR_KANA.search(text):
            lengths = [len(_HAN_OR_KANA.findall(word)) for word in text.split()]
            self._asian_characters += sum(lengths)
            self._asian_words += sum(map(bool, lengths))

    def looks_unsegmented(self) -> bool:
        return self._asian_characters > max(self._characters / 10, 4 * self._asian_words)
