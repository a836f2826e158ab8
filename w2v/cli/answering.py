"""What the commands that answer about vectors share: the loading, the output, and the queries on stdin."""

import codecs
import io
import json
import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

from w2v import report
from w2v.arrays import Floats
from w2v.cli.arguments import as_word
from w2v.embeddings.embeddings import Embeddings, UnknownWord
from w2v.errors import Error
from w2v.formats.output import Outputs
from w2v.formats.printing import printed_lines

SOME_UNKNOWN = 3
"""The exit status when the other queries were answered."""

_BATCH_BYTES = 1 << 16
_SEPARATORS = [re.compile(each) for each in (r"\t", r" ", r"[\s\0\ufeff]")]


class Printer:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.on_terminal = stream.isatty()

    def text(self, text: str) -> None:
        self._stream.write(text.encode())

    def lines(self, lines: Iterable[str]) -> None:
        self.text("".join(f"{line}\n" for line in lines))

    def rows(self, words: Sequence[str] | None, matrix: Floats) -> None:
        for lines in printed_lines(words, matrix):
            self._stream.write(lines)

    def json(self, **fields: object) -> None:
        self.lines([json.dumps(fields, ensure_ascii=False, allow_nan=False)])

    def flush(self) -> None:
        self._stream.flush()


@contextmanager
def printing(path: str, inputs: Sequence[str]) -> Iterator[Printer]:
    """Open `-output`, which may be none of `inputs`, nor the file on stdin. Call it first, to refuse a bad path."""
    with Outputs([*inputs, "-"]) as outputs, outputs.add(path).open() as stream:
        yield Printer(stream)


def argument_words(arguments: list[str], known: Container[str]) -> list[str]:
    return [word for argument in arguments for word in split_words(as_word(argument), known)]


def split_words(text: str, known: Container[str], level: int = 0) -> list[str]:
    """Split at tabs, then at spaces, then at any white space, but never a word that the vectors hold whole."""
    if text in known or level == len(_SEPARATORS):
        return [text]
    return [word for part in _SEPARATORS[level].split(text) if part for word in split_words(part, known, level + 1)]


def unknown_words(embeddings: Embeddings, words: Iterable[str]) -> list[str]:
    """Those of `words` that have no vector. Each is reported, with near spellings."""
    unknown = []
    for word in dict.fromkeys(words):
        try:
            embeddings[word]
        except UnknownWord as error:
            report.warning(str(error))
            unknown.append(word)
    return unknown


def query_batches(
    arguments: list[str], known: Container[str], printer: Printer, prompt: str
) -> Iterator[list[list[str]]]:
    """The one query in the arguments, or else those on stdin, up to `EXIT` and without blank lines."""
    if arguments:
        yield [argument_words(arguments, known)]
        return
    for lines in line_batches(printer, prompt):
        queries = [split_words(line, known) for line in lines]
        end = queries.index(["EXIT"]) if ["EXIT"] in queries else None
        yield [query for query in queries[:end] if query]
        if end is not None:
            return


def line_batches(printer: Printer, prompt: str = "") -> Iterator[list[str]]:
    """The lines of stdin, as many at a time as have arrived.

    All answers are flushed before each wait. So a file of queries is answered in large batches, and a program that
    sends one query and waits for the answer gets it.
    """
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), translate=True)
    rest: list[str] = []
    done = 0
    while True:
        if printer.on_terminal and not any(rest):
            printer.text(prompt)
        printer.flush()
        data = sys.stdin.buffer.read1(_BATCH_BYTES)  # type: ignore[union-attr]
        rest.append(decoder.decode(data, final=not data))
        if data and "\n" not in rest[-1]:
            continue
        *lines, last = "".join(rest).split("\n")
        rest = [last]
        if not data and last:
            lines.append(last)
        for number, line in enumerate(lines, done + 1):
            if line != as_word(line):
                raise Error(f"stdin, line {number}: queries must be UTF-8; convert them, as with iconv -t utf-8")
        done += len(lines)
        yield lines
        if not data:
            printer.text("\n" * bool(printer.on_terminal and prompt))
            return
