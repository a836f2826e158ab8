"""The SQL condition of `-where`. Cells have no types, so each takes the type of what it is compared with."""

import json
import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

from w2v.errors import Error, UsageError
from w2v.streams.tables.cells import Batch, Blank, Words
from w2v.streams.tables.database import Database, cause

_ORDERING = re.compile(r"COMPARE_(LESS|GREATER|BETWEEN|NOT_BETWEEN)")
_EQUALITY = re.compile(r"COMPARE_")
_ARITHMETIC = ("+", "-", "*", "/", "//", "%", "**", "abs", "round", "floor", "ceil", "ln", "log", "log10", "sqrt")
_CHOICES = ("OPERATOR_COALESCE", "greatest", "least")
"""These give one of their operands, which therefore take the type that the result needs."""
_AS_TEXT = "trim({0}, ' ')"
"""A cell that is blank and not missing comes as one space. As a number or a time it is NULL."""
_FILLED = "nullif({0}, ' ')"
_AS_REAL = "nullif({}::DOUBLE, 'nan')"  # To DuckDB, NaN is larger than every number.
_AS_TIME = (
    "CASE WHEN NOT regexp_matches({0}, '^\\d{{4}}') THEN error({0} || ' is no ISO date') ELSE {0}::TIMESTAMPTZ END"
)


class Condition:
    """A condition that has been parsed by DuckDB, with the names of the columns that it reads."""

    def __init__(self, database: Database, text: str, flag: str = "-where") -> None:
        self._database, self._flag = database, flag
        self.names: list[str] = []
        self._typed: list[str] = []
        self._measured: set[str] = set()
        tree = json.loads(
            database.run("SELECT json_serialize_sql(?)", f"SELECT coalesce(({text}\n)::BOOLEAN, false)")[0][0]
        )
        if tree["error"]:
            raise UsageError(f"{flag} takes a condition in SQL, such as \"lang = 'en'\": {tree['error_message']}")
        self._rename_columns(tree, _AS_TEXT)
        (select,) = database.run("SELECT json_deserialize_sql(?)", json.dumps(tree))[0]
        if not self.names:
            raise UsageError(f"{flag} names no column; put double quotes around a name, and single ones around text")
        split = ", ".join(f"unnest(string_split(?, chr(0))) AS c{index}" for index in range(len(self.names)))
        cells = f"SELECT nullif(COLUMNS(*), '') FROM (SELECT {split})"
        self._query = f"{select} FROM (SELECT {', '.join(self._typed)} FROM ({cells}))"

    def filtered(self, batch: Batch) -> Batch:
        """Return the rows for which the condition holds. The last columns are those of `names`, and are left out."""
        import duckdb

        count = len(self.names)
        for name, cells in zip(self.names, batch.columns[-count:], strict=True):
            if name in self._measured and Words in map(type, cells):
                raise UsageError(
                    f"{self._flag} reads the list {name!r} as text with spaces between its items; "
                    f"count them with len(regexp_extract_all({name}, '\\S+'))"
                )
        texts = ("\0".join(map(_passed, cells)) for cells in batch.columns[-count:])
        try:
            holds = [each for (each,) in self._database.run(self._query, *texts)]
        except duckdb.Error as error:
            raise Error(
                f"{self._flag} cannot be applied to {batch.file}: {cause(error).split(' when casting')[0]}; cells are "
                "text, so convert them, as in try_cast(n AS DOUBLE) > 3 or strptime(day, '%d/%m/%Y') < '2024-02-01'"
            ) from None
        columns = [list(compress(cells, holds)) for cells in batch.columns[:-count]]
        return Batch(batch.file, list(compress(batch.rows, holds)), columns)

    def _rename_columns(self, node: Any, typed: str, operation: str = "") -> None:
        """Give each mention of a column in a syntax tree a name of its own. `typed` is the SQL that converts a cell."""
        if isinstance(node, dict) and node.get("class") in ("COLUMN_REF", "POSITIONAL_REFERENCE"):
            cell = ("{}" if typed == _AS_TEXT else _FILLED).format(f"c{len(self.names)}")
            self._typed.append(f"{typed.format(cell)} AS v{len(self.names)}")
            self.names.append(".".join(node.get("column_names") or [str(node.pop("index"))]))
            self._measured.update(self.names[-1:] if operation in ("len", "length") else ())
            node |= {"class": "COLUMN_REF", "type": "COLUMN_REF", "column_names": [f"v{len(self.names) - 1}"]}
        elif isinstance(node, dict):
            if "class" in node and node.get("function_name", node["type"]) not in _CHOICES:
                typed, operation = _type_of_operands(node), node.get("function_name", "")
            self._rename_columns(list(node.values()), typed, operation)
        elif isinstance(node, list):
            for child in node:
                self._rename_columns(child, typed, operation)


def _passed(cell: str) -> str:
    """Return a cell as DuckDB is given it. Only a missing one is empty."""
    return cell.strip() or (" " if isinstance(cell, Blank | Words) else "")


def _type_of_operands(node: dict[str, Any]) -> str:
    """Return the SQL that converts a column which is an operand of `node`. As text, 10 would be less than 9."""
    tree = json.dumps(node)
    constants: Sequence[str] = re.findall(r'"(?:text|value)": ("(?:[^"\\]|\\.)*"|-?\d+)', tree)
    number = "{}::HUGEINT" if re.search(r'"(text|value)": "?-?\d{16,}["}]', tree) else _AS_REAL
    if _ORDERING.match(node["type"]):
        if any(re.match(r'"\d{4}-\d', constant) for constant in constants):
            return _AS_TIME
        return number if all(re.fullmatch(r'"?[-+.\de]+"?', constant) for constant in constants) else _AS_TEXT
    has_number = re.search(r'"(kind|id)": "(INTEGER|NUMERIC|DECIMAL|DOUBLE|BIGINT|HUGEINT)"', tree)
    has_text = re.search(r'"(kind|id)": "(STRING|VARCHAR)"', tree)
    is_equal_to_number = _EQUALITY.match(node["type"]) and has_number and not has_text
    return number if is_equal_to_number or node.get("function_name") in _ARITHMETIC else _AS_TEXT
