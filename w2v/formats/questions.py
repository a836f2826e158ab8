"""Reading analogy questions and scored word pairs, as published or as a spreadsheet saves them."""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import suppress

from w2v import report
from w2v.embeddings.evaluation import Pair, Section
from w2v.errors import Error
from w2v.streams import display_name, read_lines

_PADDING = ' \t,;"'

_QUESTION_TITLES = re.compile(r"(?i)(word|w)?[ _]?[1a]\W+(word|w)?[ _]?[2b]\W+(word|w)?[ _]?[3c]\W+\w[\w ]*")
_PAIR_TITLES = re.compile(r"(?i)word|score|sim|mean|rating")
_LAST_NUMBER = re.compile(r"[\s,;][-+.]*\d\S*$")
_MOST_HEADER_ROWS = 3


def read_questions(path: str) -> list[Section]:
    """Lines of four words, under lines of `: name`."""
    sections: list[Section] = []
    for place, line in _lines(path):
        bare = line.strip(_PADDING)
        question = next(_splits(line, 4), None)
        if bare.startswith(":") and (len(bare.split()) == 2 or not question):
            sections.append(Section(bare[1:].strip(_PADDING), []))
        elif not any(section.questions for section in sections) and _QUESTION_TITLES.fullmatch(bare):
            continue
        elif question:
            sections = sections or [Section("questions", [])]
            sections[-1].questions.append(question)
        else:
            raise Error(f"{place}: a question is four words, and a section is ': name', but this is {line[:80]!r}")
    if not any(section.questions for section in sections):
        raise Error(f"{display_name(path)} holds no questions; each is a line such as 'man king woman queen'")
    return sections


def read_pairs(path: str) -> list[Pair]:
    """Lines of two words and a score. Lines before the first are a header if they do not end in a number."""
    pairs: list[Pair] = []
    header_rows = 0
    for place, line in _lines(path):
        if pair := next(_pairs(line), None):
            pairs.append(pair)
        elif not pairs and header_rows < _MOST_HEADER_ROWS and not _LAST_NUMBER.search(line.strip(_PADDING)):
            header_rows += 1
            if not _PAIR_TITLES.search(line):  # It may be a pair whose score is missing.
                report.warning(f"{place} has no score, and is taken for a header: {line[:80]!r}")
        else:
            raise Error(f"{place}: a pair is two words and one score, with no other column, but this is {line[:80]!r}")
    if not pairs:
        raise Error(f"{display_name(path)} holds no pairs; each is a line such as 'tiger cat 7.35'")
    return pairs


def _pairs(line: str) -> Iterator[Pair]:
    for first, second, written in _splits(line, 3):
        with suppress(ValueError):
            if math.isfinite(score := float(written.replace(",", "."))):
                yield Pair(first, second, score)


def _lines(path: str) -> Iterator[tuple[str, str]]:
    """Each line that is neither empty nor a comment, after the name of its place."""
    for number, line in enumerate(read_lines(path), 1):
        if (bare := line.strip().strip(_PADDING)) and not bare.startswith("#"):
            yield f"{display_name(path)}, line {number}", line


def _splits(line: str, count: int) -> Iterator[list[str]]:
    """The ways to read `line` as so many fields. The spaces of `1,000 2,000 5` outrank its commas."""
    readings = [fields for delimiter in "\t;, " if len(fields := _fields(line, delimiter)) == count and all(fields)]
    if len(words := line.split()) == count:
        readings.append(words)
    return iter(sorted(readings, key=lambda fields: "\t" not in line and any(" " in field for field in fields)))


def _fields(line: str, delimiter: str) -> list[str]:
    try:
        row = next(csv.reader([line.strip().strip(delimiter)], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [field.strip() for field in row]
