"""Reading scored pairs of words or sentences, and working out which columns hold them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice, takewhile
from statistics import fmean
from typing import NamedTuple

from w2v import report
from w2v.errors import Error
from w2v.streams import display_name
from w2v.streams.tables.cells import column_index, matching
from w2v.streams.tables.delimited import filled
from w2v.streams.tables.rows import Row, number, read_rows
from w2v.vectors.evaluation import Pair

_SAMPLE_ROWS = 100
"""This many rows at the start of a file decide its columns."""
_WORD_TITLE = re.compile(r"(?i)(#\s*)?(word|term|lemma|concept|w|sentence|text)[ _-]?[12ab]")
_ID_TITLE = re.compile(r"(?i)(.*[ _-])?(id|index|no\.?|#)")
_RATER_TITLE = re.compile(r"(?i)(r|rater|annotator|judge|subject|rating|score)?[ _#-]*\d+")
_OTHER_TITLE = re.compile(r"(?i)\bsd|sd\b|std|dev|variance|freq|count|length|^n$")
_SCORE_TITLES = [
    re.compile(each, re.IGNORECASE)
    for each in (r"mean|average|avg", r"^(score|similarity|relatedness|rating)$", r"score(?![ _]?\d+$)")
]
_BAD_SCORE = re.compile(r"(?i)n/?a|nan|null|none|-?inf\w*|#.*|\W*|[-+.]*\d\S*|.*\d[.,]\d.*")
"""A cell like this where the score belongs is no title, so its row is a faulty pair and not the header."""


class _Columns(NamedTuple):
    """The columns, from 0, of the two words or sentences, and those of the scores whose mean is taken."""

    first: int
    second: int
    scores: list[int]


def read_pairs(path: str, column: str | None = None, sentences: bool = False) -> list[Pair]:
    """Read lines of two words or `sentences` and a score, alone or among the further columns that published sets have.

    `column` is the title or the number of the score's column, which is otherwise worked out.
    """
    every = read_rows(path, 3, scored=True)
    start = list(islice(every, _SAMPLE_ROWS))
    comments = list(takewhile(lambda row: row.is_comment, start))
    titles, sample = _split_header(list(_without_comments(start, sentences)))
    if not sample:
        raise Error(f"{display_name(path)} holds no pairs; each is a line such as 'tiger cat 7.35'")
    if not titles and comments and len(_titled(comments[-1].cells, _WORD_TITLE)) == 2:
        titles = [cell for cell in comments[-1].cells if cell != "#"]
    columns = _find_columns(sample, titles, sentences)
    if column is not None:
        is_number = column.isdecimal() and int(column) and not matching(column, titles)
        remedy = "; a number from 1 also names one"
        score = int(column) - 1 if is_number else column_index(column, titles, display_name(path), remedy)
        columns = columns._replace(scores=[score])
    is_plain = min(filled(row.cells) for row in sample) <= 3 and columns == (0, 1, [2])
    pairs = []
    for row in chain(sample, _without_comments(every, sentences)):
        first, second = row.cell(columns.first), row.cell(columns.second)
        scores = [value for at in columns.scores if (value := number(row.cell(at))) is not None]
        may_be_split = is_plain and row.delimiter in ", " and filled(row.cells) > max(3, len(titles))
        if not (first and second and scores) or may_be_split or (sentences and row.delimiter == " "):
            raise _faulty(row, sentences, None if is_plain else _described(columns, titles))
        pairs.append(Pair(first, second, fmean(scores)))
    if max(filled(row.cells) for row in sample) > 3 or columns != (0, 1, [2]):
        report.summary(f"{display_name(path)}: {_described(columns, titles)}")
    return pairs


def _without_comments(rows: Iterable[Row], sentences: bool) -> Iterable[Row]:
    """Return the rows that are no comments. A sentence may start with `#`, and its score tells it from one."""
    return (row for row in rows if not row.is_comment or (sentences and row.delimiter != " " and _numbers(row)))


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the titles of the columns, if any, and the rows from the first pair on. Headings above are left out."""
    body = [row for row in rows if _numbers(row) and len(_titled(row.cells, _WORD_TITLE)) < 2]
    if not body:
        return [], rows
    delimiter = Counter(row.delimiter for row in reversed(body)).most_common(1)[0][0]
    body = [row for row in body if row.delimiter == delimiter]
    numeric = _numeric_columns(body[1:] or body)

    def is_titled(row: Row) -> bool:
        return len(_titled(row.cells, _WORD_TITLE)) == 2 or (filled(row.cells) >= 3 and _has_score_title(row, numeric))

    def is_heading(row: Row) -> bool:
        cells = row.cells if row.delimiter == delimiter else row.text.split(delimiter)
        if delimiter in "\t " and _numbers(row) == [2] and not titled:  # Tabs and spaces may be mixed.
            return False
        if filled(cells) < 2:
            return row.text.count('"') != 1
        return not titled and not all(_BAD_SCORE.fullmatch("".join(cells[at : at + 1]).strip()) for at in numeric)

    above = takewhile(lambda row: row not in body or is_titled(row) or not set(numeric) <= set(_numbers(row)), rows)
    titled = [at for at, row in enumerate(above) if is_titled(row) and row.delimiter == delimiter]
    start = titled[-1] + 1 if titled else 0
    start += len(list(takewhile(is_heading, rows[start:])))
    headers = [rows[titled[-1]]] if titled else [row for row in rows[:start] if row.delimiter == delimiter]
    return headers[-1].cells if headers else [], rows[start:]


def _has_score_title(row: Row, numeric: list[int]) -> bool:
    return any(pattern.search(row.cell(at)) for pattern in _SCORE_TITLES for at in numeric)


def _find_columns(rows: list[Row], titles: list[str], sentences: bool) -> _Columns:
    """Return the columns of the pairs in the first rows of a file."""
    if _majority(len(row.cells) >= 3 and filled(row.cells[3:]) == 0 and 2 in _numbers(row) for row in rows):
        return _Columns(0, 1, [2])
    ids, numeric = _titled(titles, _ID_TITLE), _numeric_columns(rows)
    width = max(len(row.cells) for row in rows)
    texts = [at for at in range(width) if at not in numeric + ids and _majority(row.cell(at) for row in rows)]
    if len(words := _titled(titles, _WORD_TITLE)) != 2:
        if sentences:
            texts.sort(key=lambda at: -sum(len(row.cell(at).split()) for row in rows))
        words = sorted(sorted(texts, key=lambda at: _is_tag(rows, at))[:2])
    scores = [at for at in numeric if at not in words + ids]
    if len(words) == 2 and scores:
        columns = _Columns(words[0], words[1], _score_columns(titles, scores, words[1], sentences))
        if titles or not _may_have_split_a_cell(rows, columns):
            return columns
    raise _faulty(next((row for row in rows if filled(row.cells) != 3 or 2 not in _numbers(row)), rows[0]), sentences)


def _score_columns(titles: list[str], numeric: list[int], second: int, sentences: bool) -> list[int]:
    """Return the column headed mean, average or score, or else those of the raters, or the first after the words."""
    title = dict(enumerate(titles))
    numeric = [at for at in numeric if not _OTHER_TITLE.search(title.get(at, ""))] or numeric
    headed = [at for pattern in _SCORE_TITLES for at in numeric if pattern.search(title.get(at, ""))]
    after = [at for at in numeric if at > second] or (numeric[::-1] if sentences else numeric)
    raters = [at for at in numeric if _RATER_TITLE.fullmatch(title.get(at, ""))]
    return headed[:1] or (raters if after[0] in raters else after[:1])


def _may_have_split_a_cell(rows: list[Row], columns: _Columns) -> bool:
    """Return whether an extra column may be due to a space in a word, or to a decimal comma as in `a,b,7,5`."""
    widths, delimiter = {filled(row.cells) for row in rows}, rows[-1].delimiter
    if delimiter in "\t;" or widths == {3}:
        return False
    if delimiter == ",":
        return 3 in widths or (widths == {4} and all((row.cell(2) + row.cell(3)).isdecimal() for row in rows))
    return 3 in widths or not all(_is_tag(rows, at) for at in range(columns.second + 1, columns.scores[0]))


def _described(columns: _Columns, titles: list[str]) -> str:
    """Say which columns are taken, counting from 1 as `cut` does."""
    scores = ", ".join(f"{at + 1} ({titles[at]})" if any(titles[at : at + 1]) else str(at + 1) for at in columns.scores)
    score = f"the mean of columns {scores}" if columns.scores[1:] else f"column {scores}"
    return f"the words are columns {columns.first + 1} and {columns.second + 1}, and the score is {score}"


def _faulty(row: Row, sentences: bool, columns: str | None = None) -> Error:
    if columns:
        return Error(f"{row.place}: {columns}, but this is {row.text[:80]!r}; complete the line, or remove it")
    return Error(
        f"{row.place}: a pair is two {'sentences' if sentences else 'words'} and a score, but this is "
        f"{row.text[:80]!r}; give every line the same columns, with tabs between them"
    )


def _numbers(row: Row) -> list[int]:
    return [at for at, cell in enumerate(row.cells) if number(cell) is not None]


def _numeric_columns(rows: list[Row]) -> list[int]:
    counts = Counter(at for row in rows for at in _numbers(row))
    return sorted(at for at, count in counts.items() if 2 * count > len(rows))


def _is_tag(rows: list[Row], column: int) -> bool:
    """Return whether a column holds only single letters, as for a part of speech."""
    return all(re.fullmatch("[A-Za-z]?", row.cell(column)) for row in rows)


def _titled(titles: list[str], pattern: re.Pattern[str]) -> list[int]:
    return [at for at, title in enumerate(titles) if pattern.fullmatch(title)]


def _majority(conditions: Iterable[object]) -> bool:
    """Return whether more than half of the conditions hold."""
    results = list(map(bool, conditions))
    return 2 * sum(results) > len(results)
