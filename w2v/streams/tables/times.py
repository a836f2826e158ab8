"""Sorting events by the column of `-order-by`, which holds numbers or times in one of their many spellings.

A reading is taken only if it is the one that fits every cell, so that no part of a time is guessed.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache, partial
from itertools import chain

from w2v.errors import Error
from w2v.settings.corpus import Columns
from w2v.streams.tables.database import Database

_ISO = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_READ_BY_DUCKDB = {
    r"[-+]?\d+": "BIGINT",
    r"[-+]?[\d.]+([eE][-+]?\d+)?": "DECIMAL(38, 18)",
    _ISO + ")?": "TIMESTAMP",
    _ISO + r"(Z|[-+]\d\d(:?\d\d)?))": "TIMESTAMPTZ",
}
"""The usual spellings, and the type that sorts each. The others are read in Python."""
_DATE_AS_NUMBER = r"([0-3]?\d[0-3]\d|[01]?\d\.)(19|20)\d\d"
"""Dates that end in their year, such as 31122023 or 12.2023, are in the wrong order as numbers."""
_CLOCK = re.compile(
    r"(?i)(?:(?<=\d)T|(?<=\d{4}):|\bat |(?<![\d:]))(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?|(?=\s?[ap]\.?m\b))"
    r"(?:\s?([ap])\.?m\b\.?)?\s?(Z\b|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?(?![-\d])(?: \([\w ]+\))?)?"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)[T _-](\d\d):?(\d\d)(?::?(\d\d))?(.*)")
_DECORATION = re.compile(r"(?i)\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|[\W年月日]|(?<=\bsep)t\b")
_DATES = [
    "", "%Y %m %d", "%d %m %Y", "%m %d %Y", "%y %m %d", "%d %m %y", "%m %d %y", "%Y %m", "%m %Y",
    "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%y %b %d", "%b %d %y", "%b %Y",
]  # fmt: skip
"""The orders of a date's parts, whatever stands between them. The first is for a time of day with no date."""
_FIRST_NON_NUMBER = (
    "SELECT time FROM events WHERE time IS NOT NULL ORDER BY try_cast(time AS DOUBLE) IS NOT NULL, rowid LIMIT 1"
)
_REMEDY = "give their pattern with -order-format, such as '%d/%m/%y %H:%M', or pass -order-format text"


def sort_key(database: Database, settings: Columns) -> str:
    """Return the SQL that sorts the table `events` by its column `time`."""
    column = settings.order_by or ""
    if settings.order_format == "text":
        return "time"
    if settings.order_format:
        return _key_by(database, partial(_by_pattern, settings.order_format), column)
    are_dates = database.run("SELECT bool_and(regexp_full_match(time, ?)) FROM events", _DATE_AS_NUMBER)[0][0]
    for pattern, type_ in () if are_dates else _READ_BY_DUCKDB.items():
        misfits = f"NOT regexp_full_match(time, ?) OR try_cast(time AS {type_}) IS NULL AND time IS NOT NULL"
        if not database.run(f"SELECT 1 FROM events WHERE {misfits} LIMIT 1", pattern):
            return f"time::{type_}"
    order = _date_order(database, column)
    return _key_by(database, partial(_by_order, order), column)


def _distinct(database: Database) -> Iterator[list[str]]:
    for rows in database.batches("SELECT DISTINCT time FROM events WHERE time IS NOT NULL"):
        yield [cell for (cell,) in rows]


def _date_order(database: Database, column: str) -> str:
    """Return the one of `_DATES` that fits every cell."""
    orders, zones = _DATES, dict[bool, str]()
    (first,) = database.run("SELECT time FROM events WHERE time IS NOT NULL ORDER BY rowid LIMIT 1")[0]
    for cells in chain([[first]], _distinct(database)):
        for cell in cells:
            date, _, zone = _parts(cell)
            zones[zone] = cell
            if not (fitting := [order for order in orders if _day(order, date) is not None]):
                (odd,) = database.run(_FIRST_NON_NUMBER)[0] if cell == first else (cell,)
                raise Error(f"the column {column!r} cannot be sorted, because of cells such as {odd[:40]!r}; {_REMEDY}")
            orders = fitting
    if len(zones) > 1:
        raise Error(f"the column {column!r} has a time zone in {zones[True]!r} and none in {zones[False]!r}; add it")
    if orders[1:]:
        doubt = "the year, the day or the month" if "%y" in orders[0] else "the day or the month"
        raise Error(f"the dates in the column {column!r}, such as {first!r}, may have {doubt} first; {_REMEDY}")
    return orders[0]


def _key_by(database: Database, nanoseconds: Callable[[str], int], column: str) -> str:
    """Store the moment of each distinct cell in the table `moments`, and return the SQL that looks one up."""
    moments = ((cells, [str(nanoseconds(cell)) for cell in cells]) for cells in _distinct(database))
    try:
        database.load("moments", ("cell", "moment"), moments)
    except (ValueError, re.error) as error:
        raise Error(f"-order-format does not fit the column {column!r}: {error}") from None
    return "(SELECT moment::HUGEINT FROM moments WHERE cell = time)"


def _by_pattern(pattern: str, cell: str) -> int:
    moment = datetime.strptime(cell, pattern)
    since = moment.replace(tzinfo=moment.tzinfo or timezone.utc) - datetime.min.replace(tzinfo=timezone.utc)
    return since // timedelta(microseconds=1) * 1000


def _by_order(order: str, cell: str) -> int:
    date, nanoseconds, _ = _parts(cell)
    return (_day(order, date) or 0) * 86_400 * 10**9 + nanoseconds


def _parts(cell: str) -> tuple[str, int, bool]:
    """Return what a cell has besides a time of day, that time in nanoseconds of UTC, and whether it has a zone."""
    if compact := _COMPACT.fullmatch(cell):
        cell = "{}-{}-{} {}:{}:{}{}".format(*compact.groups("00"))
    if not (clock := _CLOCK.search(cell)):
        return cell, 0, False
    hour, minute, second, fraction, half, utc, sign, zone_hours, zone_minutes = clock.groups("")
    if int(hour) > (12 if half else 24) or int(minute or 0) > 59:
        return "no time", 0, False
    hours = int(hour) % 12 + (12 if half in "pP" else 0) if half else int(hour)
    offset = int(sign + "1") * (int(zone_hours or 0) * 60 + int(zone_minutes or 0))
    seconds = (hours * 60 + int(minute or 0) - offset) * 60 + int(second or 0)
    date = f"{cell[: clock.start()]} {cell[clock.end() :]}".strip()
    return date, seconds * 10**9 + int(fraction.ljust(9, "0")), bool(utc or sign)


@lru_cache(1 << 16)
def _day(order: str, date: str) -> int | None:
    """Return the number of the day that `date` is if its parts have this `order`, or else None."""
    parts = _DECORATION.sub(" ", date).split()
    if date and not parts:
        return None
    for pattern in (order, order.replace("%b", "%B")):
        with suppress(ValueError):
            return datetime.strptime(" ".join(parts), pattern).toordinal()
    return None
