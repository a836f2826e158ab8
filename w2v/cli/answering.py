"""Printing the answers of a command, and reading its queries from the arguments or from stdin."""

import json
import re
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import BinaryIO

from w2v import report
from w2v.arrays import Floats
from w2v.cli.command import as_word
from w2v.corpus.blocks import file_texts
from w2v.errors import Error
from w2v.formats.output import Outputs
from w2v.formats.word2vec import printed_lines
from w2v.settings.corpus import Columns
from w2v.settings.general import Decoding
from w2v.streams import Input, list_files, open_files, read_text, utf8_only
from w2v.streams.tables.recognition import require_running_text
from w2v.streams.text import split_lines, whole_lines
from w2v.text.tokenizer import Pipeline

SOME_UNKNOWN = 3
"""The exit status when some words were unknown, and the other queries were answered."""

_EXIT = "EXIT"
_SEPARATORS = [re.compile(each) for each in (r"\t", r" ", r"[\s\0\ufeff]")]
_FIELD_ENDS = str.maketrans({end: report.printable(end) for end in "\t\n\r"})


class Printer:
    """A writer of results, which sees to it that no word can end a field or a line. JSON gives every word exactly."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.on_terminal = stream.isatty()

    def text(self, text: str) -> None:
        self._stream.write(text.encode())

    def lines(self, lines: Iterable[str]) -> None:
        """Print lines, with any control character but the tab spelled out."""
        self.text("".join(report.printable(line, keep="\t") + "\n" for line in lines))

    def fields(self, rows: Iterable[Iterable[str]]) -> None:
        """Print rows of tab-separated fields, with any control character in a field spelled out."""
        self.text("".join("\t".join(map(report.printable, row)) + "\n" for row in rows))

    def rows(self, words: Sequence[str] | None, matrix: Floats) -> None:
        """Print vectors as the lines of a vector file, whose words stay as they are unless they would break one."""
        if words is not None:
            words = [word.translate(_FIELD_ENDS) for word in words]
        for lines in printed_lines(words, matrix):
            self._stream.write(lines)

    def json(self, **fields: object) -> None:
        """Print one JSON object on one line. `json.dumps` itself escapes only the controls below the space."""
        line = json.dumps(fields, ensure_ascii=False, allow_nan=False)
        self.text(report.CONTROL_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n")

    def flush(self) -> None:
        self._stream.flush()


@contextmanager
def printing(path: str, inputs: Sequence[str], format: str = "answers") -> Iterator[Printer]:
    """Open `-output`, which may be none of `inputs`, nor the file on stdin. Call it first, to refuse a bad path."""
    with Outputs([*inputs, "-"]) as outputs, outputs.add(path, format).open() as stream:
        yield Printer(stream)


def input_batches(path: str, settings: Columns, printer: Printer) -> Iterator[Iterator[bytes]]:
    """Yield the lines of a file or of stdin in batches, each as blocks of UTF-8, and flush the answers to each.

    A batch ends where the next line has not arrived yet, so a program that sends one line and waits gets its answer.
    """
    if settings.is_table:
        yield map(str.encode, file_texts([path], settings))
        return
    for source in (source for file in list_files([path]) for source in open_files(file, parquet=True, live=True)):
        require_running_text(source, settings)
        blocks = _blocks(source, settings)
        for first in filter(None, blocks):
            yield map(str.encode, _until_a_pause(first, blocks, source))
            printer.flush()


def _blocks(source: Input, decoding: Decoding) -> Iterator[str]:
    """Yield the lines that each read of an input completes, without a byte-order mark before the first."""
    pieces = read_text(source, decoding)
    yield from whole_lines(chain([next(pieces, "").removeprefix("\ufeff")], pieces))


def _until_a_pause(first: str, blocks: Iterator[str], source: Input) -> Iterator[str]:
    yield first
    while not source.has_paused and (block := next(blocks, None)) is not None:
        yield block


def argument_words(arguments: list[str], known: Container[str]) -> list[str]:
    """Return the words in the arguments, one of which may hold several."""
    return [word for argument in arguments for word in split_words(as_word(argument), known)]


def split_words(text: str, known: Container[str], level: int = 0) -> list[str]:
    """Split at tabs, then at spaces, then at any white space, but never a word that the vectors hold whole."""
    if text in known or level == len(_SEPARATORS):
        return [text]
    return [word for part in _SEPARATORS[level].split(text) if part for word in split_words(part, known, level + 1)]


def query_batches(
    arguments: list[str],
    known: Container[str],
    printer: Printer,
    prompt: str,
    single_words: bool = True,
    tokenizer: Pipeline | None = None,
) -> Iterator[list[list[str]]]:
    """Yield the one query in the arguments, or else those on stdin, without blank lines.

    The line `EXIT` ends them, as in the C tools. But where it was not typed, is a known word, and `single_words` are
    queries, it is answered, since it may be anywhere in a list of words. Texts go through a `tokenizer`.
    """

    def prepared(queries: list[list[str]]) -> list[list[str]]:
        lines = tokenizer.lines(map(" ".join, queries)) if tokenizer else [""] * len(queries)
        return [line.split() or query for line, query in zip(lines, queries, strict=True)]

    if arguments:
        yield prepared([argument_words(arguments, known)])
        return
    exit_is_a_query = single_words and _EXIT in known and not sys.stdin.isatty()
    for lines in line_batches(printer, prompt):
        queries = [query for line in lines if line and (query := split_words(line, known))]
        if exit_is_a_query or [_EXIT] not in queries:
            yield prepared(queries)
            continue
        end = queries.index([_EXIT])
        yield prepared(queries[:end])
        if queries[end + 1 :]:
            printer.flush()
            raise Error(f"the line {_EXIT} ends the queries, so those after it have no answer; remove it")
        return


def line_batches(
    printer: Printer, prompt: str = "", settings: Columns | None = None, path: str = "-"
) -> Iterator[list[str]]:
    """Yield the lines of stdin or of `path`, as many at a time as have arrived, and flush the answers before each wait.

    Without `settings` the lines are queries, which are UTF-8 and may hold anything. With them they are running text or
    the rows of a table, as for training.
    """
    if settings:
        for blocks in input_batches(path, settings, printer):
            yield from filter(None, (list(split_lines([block.decode()])) for block in whole_lines(blocks)))
        return
    prompt = prompt if printer.on_terminal else ""
    printer.text(prompt)
    printer.flush()
    with utf8_only("convert the queries, as with iconv -t utf-8"):
        for source in open_files(path, live=True):
            for block in filter(None, _blocks(source, Decoding())):
                yield list(split_lines([block]))
                printer.text(prompt)
                printer.flush()
    printer.text(prompt and "\n")
