"""Reading scored pairs of words or sentences, and working out which columns hold them."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from w2v import report
from w2v.errors import Error
from w2v.formats.fields import PADDING, Line, cells, filled_lines, is_comment, readings, without_comments
from w2v.streams import display_name
from w2v.vectors.evaluation import Pair

_PAIR_TITLES = re.compile(r"(?i)word|score|sim|mean|rating")
_LAST_NUMBER = re.compile(r"[\s,;][-+.]*\d\S*$")
_MAX_HEADER_ROWS = 3
_SAMPLE_LINES = 100
"""So many lines decide how a file of pairs is laid out."""
_WORD_TITLE = re.compile(r"(?i)(word|term|lemma|concept|w)[ _-]?[12ab]")
_ID_TITLE = re.compile(r"(?i)(.*[ _-])?(id|index|no\.?|#)")
_SPREAD_TITLE = re.compile(r"(?i)\bsd|sd\b|std|dev|variance")
_SCORE_TITLES = [re.compile(each) for each in (r"(?i)mean|average|avg", r"(?i)^score$", r"(?i)score(?![ _]?\d+$)")]


def read_pairs(path: str, column: str | None = None, sentences: bool = False) -> list[Pair]:
    """Read lines of two words or `sentences` and a score, alone or among the further columns that published sets have.

    `column` is the title or the number of the score's column, which is otherwise worked out.
    """
    lines = filled_lines(path)
    sample = list(islice(lines, _SAMPLE_LINES))
    table = _Table.of_sentences(path, sample) if sentences else _Table.of(sample, column is None)
    if column is not None:
        if not table:
            raise Error(f"{display_name(path)} has no columns of two words and a score for -column to choose from")
        table = table.with_score(path, column)
    every = chain(sample, lines)
    rows = (
        (line for line in every if "\t" in line.text or not is_comment(line)) if sentences else without_comments(every)
    )
    pairs = table.read(rows) if table else _read_plain_pairs(rows)
    if not pairs:
        raise Error(f"{display_name(path)} holds no pairs; each is a line such as 'tiger cat 7.35'")
    if table:
        report.summary(f"{display_name(path)}: {table.describe()}")
    return pairs


def _read_plain_pairs(lines: Iterable[Line]) -> list[Pair]:
    """Read lines of three fields. Lines before the first are a header if they do not end in a number."""
    pairs: list[Pair] = []
    for number, line in enumerate(lines):
        if pair := _plain_pair(line.text):
            pairs.append(pair)
        elif not pairs and number < _MAX_HEADER_ROWS and not _LAST_NUMBER.search(line.text.strip(PADDING)):
            _skip_header(line)
        else:
            raise Error(
                f"{line.location}: a pair is two words and a score, but this is {line.text[:80]!r}; "
                "give every line the same columns, with tabs between them"
            )
    return pairs


def _plain_pair(line: str) -> Pair | None:
    for first, second, written in readings(line, 3):
        if (score := _number(written)) is not None:
            return Pair(first, second, score)
    return None


def _skip_header(line: Line) -> None:
    if not _PAIR_TITLES.search(line.text):  # It may be a pair whose score is missing.
        report.warning(f"{line.location} has no score, and is taken for a header: {line.text[:80]!r}")


class _Table(NamedTuple):
    """Where the words and the score stand in a file of pairs that has further columns."""

    delimiter: str
    header_rows: int
    titles: dict[int, str]
    first: int
    second: int
    score: int

    @classmethod
    def of_sentences(cls, path: str, sample: list[Line]) -> "_Table":
        """Work out the columns of tab-separated sentences, which are the two with the most words.

        Unless a title says otherwise, the score is the first number after them, or else the last one before them.
        """
        rows = [cells(line.text, "\t") for line in sample if "\t" in line.text]
        body = rows[1:] or rows
        columns = range(max(map(len, rows), default=0))
        numeric = [at for at in columns if _majority(_number(row.get(at, "")) is not None for row in body)]
        texts = [at for at in columns if at not in numeric]
        texts.sort(key=lambda at: -sum(len(row.get(at, "").split()) for row in body))
        if len(texts) < 2 or not numeric:
            raise Error(f"{display_name(path)}: each line needs two sentences and a score, with tabs between them")
        first, second = sorted(texts[:2])
        titles = rows[0] if _number(rows[0].get(numeric[0], "")) is None else {}
        return cls(
            "\t",
            int(bool(titles)),
            titles,
            first,
            second,
            _score_column(titles, numeric[::-1] if numeric[-1] < second else numeric, second),
        )

    @classmethod
    def of(cls, sample: list[Line], unless_plain: bool) -> "_Table | None":
        """Work out the columns from a file's first lines.

        Return None for no pairs, and if asked for plain pairs too.
        """
        lines = [line.text for line in without_comments(sample)]
        body = lines[_MAX_HEADER_ROWS:] or lines[-1:]
        delimiter = next((each for each in "\t;, " if _majority(len(cells(line, each)) >= 3 for line in body)), None)
        if not delimiter:
            return None
        body_rows = [cells(line, delimiter) for line in body]
        columns = range(max(map(len, body_rows)))
        numeric = [at for at in columns if _majority(_number(row.get(at, "")) is not None for row in body_rows)]
        if not numeric:
            return None
        rows = [cells(line, delimiter) for line in lines]
        header_rows = _count_header_rows(lines, rows, numeric[0])
        rows = rows[header_rows:]
        if header_rows > _MAX_HEADER_ROWS or (unless_plain and _is_plain(lines, rows, delimiter)):
            return None
        if delimiter in ", " and any(map(_plain_pair, lines[:header_rows])):
            return None  # Those are pairs, and the wider lines after them have a delimiter in a field.
        comments = [line.text.replace("#", "", 1) for line in takewhile(is_comment, sample)]
        titles = cells(["", *comments, *lines[:header_rows]][-1], delimiter)
        if not header_rows and (len(titles) != len(rows[0]) or not _titled(titles, _WORD_TITLE)):
            titles = {}  # That comment is no header.
        ids = _titled(titles, _ID_TITLE)
        words = _word_columns(rows, titles, [at for at in columns if at not in numeric + ids])
        scores = [at for at in numeric if at not in words + ids]
        if len(words) < 2 or not scores:
            return None
        table = cls(delimiter, header_rows, titles, words[0], words[1], _score_column(titles, scores, words[1]))
        return None if table._may_have_split_a_field(rows) else table

    def with_score(self, path: str, column: str) -> "_Table":
        """Return the same table with the score in the column that has this title, or this number counted from 1."""
        titled = [at for at, title in self.titles.items() if title.casefold() == column.casefold()]
        if not titled and not (column.isdecimal() and int(column)):
            titles = ", ".join(map(repr, self.titles.values())) or "without titles, so give a number"
            raise Error(f"{display_name(path)} has no column {column!r}; its columns are {titles}")
        return self._replace(score=titled[0] if titled else int(column) - 1)

    def read(self, lines: Iterator[Line]) -> list[Pair]:
        """Return the pair of every line after the header."""
        for header in islice(lines, self.header_rows):
            _skip_header(header)
        pairs = []
        for location, line in lines:
            row = cells(line, self.delimiter)
            first, second, score = row.get(self.first), row.get(self.second), _number(row.get(self.score, ""))
            if not first or not second or score is None:
                raise Error(
                    f"{location}: {self.describe()}, but this is {line[:80]!r}; complete the line, or remove it"
                )
            pairs.append(Pair(first, second, score))
        return pairs

    def describe(self) -> str:
        """Say which columns are taken, counting from 1 as `cut` does."""
        title = f" ({self.titles[self.score]})" if self.titles.get(self.score) else ""
        words = f"the words are columns {self.first + 1} and {self.second + 1}"
        return f"{words}, and the score is column {self.score + 1}{title}"

    def _may_have_split_a_field(self, rows: list[dict[int, str]]) -> bool:
        """Return whether a further column may come of a space in a word, or of a decimal comma as in `a,b,7,5`."""
        widths = set(map(_filled, rows))
        if self.delimiter in "\t;" or max(widths) <= len(self.titles):
            return False
        if 3 in widths:
            return True
        if self.delimiter == ",":
            return widths == {4} and all((row.get(2, "") + row.get(3, "")).isdecimal() for row in rows)
        between = range(self.second + 1, self.score)
        return not self.titles and not all(_is_tag(rows, column) for column in between)


def _is_plain(lines: list[str], rows: list[dict[int, str]], delimiter: str) -> bool:
    """Return whether the lines are a header and then three fields each, whose `rows` have no further column."""
    if delimiter in "\t;" and any(_filled(row) > 3 for row in rows):
        return False
    plain = [_plain_pair(line) is not None for line in lines]
    return True in plain[: _MAX_HEADER_ROWS + 1] and all(plain[plain.index(True) :])


def _is_tag(rows: list[dict[int, str]], column: int) -> bool:
    """Return whether a column holds only single letters, as for a part of speech."""
    return all(re.fullmatch("[A-Za-z]?", row.get(column, "")) for row in rows)


def _count_header_rows(lines: list[str], rows: list[dict[int, str]], numeric: int) -> int:
    """Count the rows before the first number in column `numeric`, but none after the titles: such a row is a pair."""
    leading = next(number for number, row in enumerate(rows) if _number(row.get(numeric, "")) is not None)
    titled = [number for number in range(leading) if _filled(rows[number]) >= 3 and _PAIR_TITLES.search(lines[number])]
    return titled[-1] + 1 if titled else leading


def _filled(row: dict[int, str]) -> int:
    return len([cell for cell in row.values() if cell])


def _word_columns(rows: list[dict[int, str]], titles: dict[int, str], texts: list[int]) -> list[int]:
    """Return the two columns headed as words, or else the first two of `texts` that are not tags of one letter."""
    if len(titled := _titled(titles, _WORD_TITLE)) == 2:
        return titled
    filled = [at for at in texts if _majority(bool(row.get(at)) for row in rows)]
    untagged = [at for at in filled if not _is_tag(rows, at)]
    return (untagged if len(untagged) >= 2 else filled)[:2]


def _score_column(titles: dict[int, str], numeric: list[int], second_word: int) -> int:
    """Return the column headed mean, average or score, or else the first numeric one after the words."""
    candidates = [at for at in numeric if not _SPREAD_TITLE.search(titles.get(at, ""))] or numeric
    headed = [at for pattern in _SCORE_TITLES for at in candidates if pattern.search(titles.get(at, ""))]
    return (headed or [at for at in candidates if at > second_word] or candidates)[0]


def _titled(titles: dict[int, str], pattern: re.Pattern[str]) -> list[int]:
    return [at for at, title in titles.items() if pattern.fullmatch(title)]


def _majority(conditions: Iterable[bool]) -> bool:
    """Return whether more than half of the conditions hold."""
    results = list(conditions)
    return 2 * results.count(True) > len(results)


def _number(text: str) -> float | None:
    """Return the finite number that `text` spells, with a decimal point or comma, or else None."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
