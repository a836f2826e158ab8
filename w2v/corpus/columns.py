"""A column of tables as the lines of a corpus: one for each row, or for an event log one for each group of rows."""

import os
import re
from collections.abc import Generator, Iterator, Sequence
from functools import lru_cache, partial

from w2v import report
from w2v.settings.corpus import Columns
from w2v.settings.fasttext import Labelled
from w2v.streams import BLOCK_BYTES
from w2v.streams.tables.cells import Batch, as_words
from w2v.streams.tables.database import Database, literal, open_database
from w2v.streams.tables.reader import read_columns
from w2v.streams.tables.times import sort_key

_LIST_ITEM = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|-?\d+(?:\.\d+)?(?![\d.])""")
_PRINTED_LIST = re.compile(rf"""(?:\[|[({{](?=['"]))\s*(?:(?:{_LIST_ITEM.pattern})[\s,]*)*[\])}}]""")
"""A CSV file has no lists, so pandas and others print them, and tuples and sets, as Python, NumPy or JSON does."""


def column_lines(paths: Sequence[str], settings: Columns) -> Iterator[str]:
    """Yield the text that the table flags make of these files, in pieces, and warn of empty cells."""
    labelled = settings if isinstance(settings, Labelled) and settings.label_column else None
    others = [labelled.label_column] if labelled else [settings.group_by, settings.order_by]
    names = [name for name in (settings.column, *others) if name]
    batches = read_columns(paths, names, settings)
    rows, empty = yield from _group_lines(batches, settings) if settings.group_by else _row_lines(batches, labelled)
    if empty and names:
        columns = " or ".join(map(repr, names[: 2 if settings.group_by else 1]))
        report.warning(f"{empty:,} of the {rows:,} rows have an empty cell in the column {columns}, and give no words")


def as_line(cell: str) -> str:
    """Return a cell as one line, without the line breaks and the marks `</s>` that would end it."""
    return cell.replace("\n", " ").replace("\r", " ").replace("</s>", " ").strip()


def _row_lines(batches: Iterator[Batch], labelled: Labelled | None) -> Generator[str, None, tuple[int, int]]:
    """Yield a line for each row, and return the numbers of all rows and of the empty ones."""
    rows = empty = 0
    for batch in batches:
        lines = list(map(str.strip, as_line("\0".join(batch.columns[0])).split("\0")))
        rows, empty = rows + len(lines), empty + lines.count("")
        yield "\n".join([*(_with_labels(lines, batch.columns[1], labelled.label) if labelled else lines), ""])
    return rows, empty


def _with_labels(lines: list[str], cells: list[str], prefix: str) -> list[str]:
    """Put the labels of each cell before its line. A token of the text that looks like a label is left out.

    Predicting ignores such a token too. A list and a text that are spelled alike mean different labels.
    """
    if any(prefix in line for line in lines):
        lines = [re.sub(rf"(?<!\S){re.escape(prefix)}\S*", "", line) for line in lines]
    labels = lru_cache(None, typed=True)(partial(_labels, prefix))
    return [labels(cell) + line for cell, line in zip(cells, lines, strict=True)]


def _labels(prefix: str, cell: str) -> str:
    """Return a cell's labels, each with the prefix and followed by a space."""
    if _PRINTED_LIST.fullmatch(cell.strip()):
        names = [as_words(_item_text(item)) for item in _LIST_ITEM.findall(cell)]
    else:
        names = cell.split() if cell.lstrip().startswith(prefix) else as_words(cell).split()
    return "".join(f"{prefix}{name.removeprefix(prefix)} " for name in dict.fromkeys(names) if name)


def _item_text(item: str) -> str:
    """Return the text of a number or a quoted string. JSON spells a character beyond U+FFFF as two escapes."""
    if "\\" not in item:
        return item[1:-1] if item[0] in "'\"" else item
    text = item[1:-1].replace("\\/", "/").encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\0", " ")


def _group_lines(batches: Iterator[Batch], settings: Columns) -> Generator[str, None, tuple[int, int]]:
    """Yield a line for each group, in the order of their first rows, and return what `_row_lines` does."""
    with open_database(settings, "the rows cannot be grouped") as database:
        titles = ("word", "owner", "time") if settings.order_by else ("word", "owner")
        database.load("events", titles, ([*map(_words, batch.columns[:2]), *batch.columns[2:]] for batch in batches))
        yield from _joined_groups(database, sort_key(database, settings) if settings.order_by else "NULL")
        rows, empty = database.run("SELECT count(*), count(*) FILTER (word IS NULL OR owner IS NULL) FROM events")[0]
    return rows, empty


def _words(cells: list[str]) -> list[str]:
    """Return each cell as one word. Most ids are that already, which is checked for all of them at once."""
    text = "".join(cells)
    return (
        cells
        if text.split() == [text] and "</s>" not in text and ".0" not in text
        else [as_words(type(cell)(as_line(cell))) for cell in cells]
    )


def _joined_groups(database: Database, key: str) -> Iterator[str]:
    """Yield the words of each group as a line. Rows with the same `key` keep their order.

    DuckDB writes the words to a file, one on each line, with a tab on a line after each group.
    """
    path = os.path.join(database.folder, "groups")
    database.run(
        f"""COPY (
            WITH groups AS (SELECT owner, min(rowid) AS first FROM events GROUP BY owner HAVING count(word) > 0)
            SELECT word FROM (
                SELECT first, {key} AS key, events.rowid AS row, word FROM events JOIN groups USING (owner)
                WHERE word IS NOT NULL
                UNION ALL SELECT first, NULL, NULL, chr(9) FROM groups WHERE owner IS NOT NULL
            ) ORDER BY first, key NULLS LAST, row NULLS LAST
        ) TO {literal(path)} (FORMAT csv, HEADER false, QUOTE '', ESCAPE '')"""
    )
    with open(path, encoding="utf-8") as file:
        while words := file.read(BLOCK_BYTES) + file.readline():
            yield "\n".join(group.replace("\n", " ") for group in words.replace("\n\t", "\t").split("\t\n"))
