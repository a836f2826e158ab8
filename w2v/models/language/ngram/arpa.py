"""Reading and writing ARPA, the text format of n-gram models.

After `\\data\\` comes a line `ngram N=COUNT` for each order. Then each order has a section `\\N-grams:` with a line for
each n-gram: log10 of its probability, its words, and perhaps log10 of its backoff. `\\end\\` ends the file.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import BinaryIO

import numpy as np

from w2v import report
from w2v.arrays import Ids
from w2v.corpus.blocks import SENTENCE_END, SENTENCE_START, line_blocks
from w2v.corpus.table import PADDING, WordTable
from w2v.errors import Error
from w2v.model import Model
from w2v.models.language.ngram.arpa_kernels import (
    ABOVE_ONE,
    BAD_LINE,
    MAX_NUMBER_BYTES,
    UNLISTED_WORD,
    parse_lines,
    print_lines,
)
from w2v.models.language.ngram.dialects import commented_settings, settings_comment
from w2v.models.language.ngram.estimate import Estimate, NgramBatch
from w2v.models.language.ngram.table import NgramTable
from w2v.parallel import ordered_map
from w2v.streams import Input
from w2v.system.files import write_behind

_FIELD = re.compile(rb"[^ \t\r]+")
_COUNT = re.compile(rb"ngram\s+(\d{1,2})\s*=\s*(\d{1,15})")
_MARK = re.compile(rb"\n[ \t]*(\\[^\n]*)")


def write_arpa(stream: BinaryIO, estimate: Estimate) -> None:
    """Write a model, whose lines are printed on the threads of the estimate."""
    spellings, sizes = [word.encode() for word in estimate.words], estimate.sizes.tolist()
    lengths = np.fromiter(map(len, spellings), np.int64)
    offsets = np.append(0, np.cumsum(lengths))
    letters = np.frombuffer(b"".join(spellings) + bytes(PADDING), np.uint8)

    def printed(some: NgramBatch) -> memoryview:
        length = int(lengths[some.words].sum()) + some.words.size + 2 * MAX_NUMBER_BYTES * len(some.words)
        text = np.empty(length + PADDING, np.uint8)
        return text[: print_lines(letters, offsets, *some, text)].data

    stream.write(settings_comment(estimate.remembered))
    stream.write(b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % each for each in enumerate(sizes, 1)))
    for order in range(1, len(sizes) + 1):
        stream.write(b"\n\\%d-grams:\n" % order)
        for text in estimate.map_ngrams(printed, order):
            stream.write(text)
            write_behind(stream)
    stream.write(b"\n\\end\\\n")


def read_arpa(source: Input, start: int, workers: int) -> Model:
    """Read a model whose counts begin at the offset `start`, and refuse a damaged or cut-off one with its line."""
    head = source.read(start)
    line, remembered = head.count(b"\n") + 1, commented_settings(head, source.name)
    reader = _Reader(source.name)
    with report.meter(f"Reading {source.name}", unit="lines") as meter:
        sections = reader.sections(line_blocks(iter(source.read, b"")), line)
        for order, first_line, block, parsed in ordered_map(reader.parse, sections, workers):
            reader.add(order, first_line, block, parsed)
            meter.update(first_line)
    model = reader.finished()
    return replace(model, settings={**model.settings, **remembered})


_Parsed = tuple[NgramBatch, Ids, int]
"""Some n-grams, the number of each one's line in its block, and the fault of the line after them, if any."""


class _Reader:
    """The state of reading one file. `sections` and `add` run on one thread, and `parse` on any."""

    def __init__(self, name: str) -> None:
        self._name, self._sizes, self._found = name, list[int](), Counter[int]()
        self._words, self._ends = WordTable(), dict[int, int]()
        self._missing_marks = {SENTENCE_START.encode(), SENTENCE_END.encode()}

    def sections(self, blocks: Iterable[bytes], line: int) -> Iterator[tuple[int, int, bytes]]:
        """Yield (order, number of the first line, lines).

        All words of the 1-grams are known before a 2-gram is yielded.
        """
        order = 0
        for block in blocks:
            parts = _MARK.split(b"\n" + block) if b"\\" in block else [b"\n" + block]
            for number, part in enumerate(parts):
                if number % 2:
                    self._ends[order], order = line, order + 1
                    expected = b"\\%d-grams:" % order if order <= max(len(self._sizes), 1) else b"\\end\\"
                    if part.strip() != expected or not self._sizes:
                        raise self._damaged(
                            line, f"expected {expected.decode() if self._sizes else 'ngram 1=COUNT'}", part
                        )
                    if order > len(self._sizes):
                        return
                    if order == 1:
                        self._table = NgramTable(self._sizes, self._name)
                    line += 1
                    continue
                lines = part[1:] if number == len(parts) - 1 else (part + b"\n")[1:]  # A mark took the last line's end.
                if order <= 1:
                    self._read_head(order, line, lines)
                if order and lines:
                    yield order, line, lines
                line += lines.count(b"\n")
        raise Error(f"{self._name}, line {line - 1:,}: the file is cut off, since \\end\\ is missing; copy it again")

    def _read_head(self, order: int, line: int, lines: bytes) -> None:
        """Take the counts from the header, or the words from some 1-grams."""
        if order:
            fields = (_FIELD.findall(text) for text in lines.split(b"\n"))
            self._words.ids_of_bytes(words := [each[1] for each in fields if len(each) > 1])
            self._missing_marks.difference_update(words)
            return
        for number, text in enumerate(lines.split(b"\n"), line):
            if (count := _COUNT.fullmatch(text.strip())) and int(count[1]) == len(self._sizes) + 1:
                self._sizes.append(int(count[2]))
            elif text.strip():
                raise self._damaged(number, f"expected ngram {len(self._sizes) + 1}=COUNT", text)

    def parse(self, section: tuple[int, int, bytes]) -> tuple[int, int, bytes, _Parsed]:
        """Return a section with its n-grams."""
        order, _, block = section
        most = block.count(b"\n")
        words, (probabilities, backoffs) = np.empty((most, order), np.int32), np.empty((2, most), np.float32)
        lines, text = np.empty(most + 1, np.int32), np.frombuffer(block.replace(b"\r", b" ") + bytes(PADDING), np.uint8)
        count, fault = parse_lines(self._words.view, text, words, probabilities, backoffs, lines)
        return *section, (NgramBatch(words[:count], probabilities[:count], backoffs[:count]), lines, fault)

    def add(self, order: int, first_line: int, block: bytes, parsed: _Parsed) -> None:
        """Put a section's n-grams into the table."""
        ngrams, lines, fault = parsed
        room, place, cause = self._sizes[order - 1] - self._found[order], len(ngrams.words), ""
        if fault == ABOVE_ONE:
            raise Error(
                f"{self._name}, line {first_line + lines[place]:,}: the log probability is above 0, as some versions "
                "of IRSTLM write it; set such numbers to 0, as with sed -E 's/^[+]?[0-9][^[:space:]]*/0/'"
            )
        if fault == BAD_LINE:
            cause = f"expected a log probability, {order} word{'s' * (order > 1)} and perhaps a backoff"
        elif fault == UNLISTED_WORD:
            cause = "a word is not among the 1-grams"
        elif place > room:
            place, cause = room, f"the header promises only {self._sizes[order - 1]:,} {order}-grams"
        elif (place := self._table.add(*ngrams)) >= 0 and order > 1:  # As in KenLM, a word's first line counts.
            cause = "this n-gram is listed twice"
        if cause:
            raise self._damaged(first_line + int(lines[place]), cause, block.split(b"\n")[lines[place]])
        self._found[order] += len(ngrams.words)

    def finished(self) -> Model:
        """Return the model, if the file has all that it promised."""
        for order, size in enumerate(self._sizes, 1):
            if self._found[order] != size:
                raise self._damaged(
                    self._ends[order],
                    f"the header promises {size:,} {order}-grams, and there are {self._found[order]:,}",
                )
        if self._missing_marks:
            raise Error(
                f"{self._name} has no 1-gram for {b' or '.join(sorted(self._missing_marks)).decode()}, so it cannot "
                "score a sentence; build it again with the marks <s> and </s>"
            )
        words = self._words.lines(np.arange(1, len(self._words))).tobytes()
        if words.decode(errors="replace").count("\ufffd") - words.count("\ufffd".encode()) > len(self._words) / 100:
            raise Error(f"the words of {self._name} are not UTF-8, so no text would match; convert it, as with iconv")
        spellings = words.decode(errors="backslashreplace").split("\n")[:-1]
        return replace(self._table.model([SENTENCE_END, *spellings]), name=self._name)

    def _damaged(self, line: int, cause: str, text: bytes = b"") -> Error:
        found = f", but this is {text.strip()[:80].decode(errors='replace')!r}" if text else ""
        return Error(f"{self._name}, line {line:,}: {cause}{found}; copy or write the file again")
