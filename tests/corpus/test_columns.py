"""A column of a table gives the text that a plain file with those cells would."""

import csv
import gzip
import io
import json

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from w2v import Error
from w2v.corpus.blocks import file_texts
from w2v.settings.corpus import Columns

ROWS = [["id", "text"], ["007", "NA"], ["8", 'a "b",\nc; d'], ["9", ""], ["1.50", "null 中文"]]
TEXT = 'NA\na "b", c; d\n\nnull 中文\n'


def delimited(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def objects(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


FILES = {
    "csv": delimited(ROWS).encode(),
    "semicolons and a mark": delimited(ROWS, delimiter=";").encode("utf-8-sig"),
    "a title above": ("sep=;\r\nExport of today\r\n" + delimited(ROWS, delimiter=";")).encode(),
    "tsv": delimited(ROWS, delimiter="\t", lineterminator="\n").encode(),
    "gzip": gzip.compress(delimited(ROWS).encode()),
    "json lines": "".join(json.dumps(row) + "\n" for row in objects(ROWS)).encode(),
    "json array": json.dumps(objects(ROWS), indent=1).encode(),
}


@pytest.fixture
def read(tmp_path):
    def run(content, column="text", **flags):
        path = tmp_path / "table [1]*'.any"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return "".join(file_texts([str(path)], Columns.parse({"column": column, **flags})))

    return run


@pytest.mark.parametrize("content", FILES.values(), ids=FILES)
def test_every_format_gives_the_cells_as_text_and_counts_the_empty_ones(read, content, caplog):
    assert read(content) == TEXT
    assert "1 of the 4 rows have an empty cell" in caplog.text
    assert read(content, "id") == "007\n8\n9\n1.50\n"
    with pytest.raises(Error, match="no column 'body'; its columns are"):
        read(content, "body")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_gives_text_numbers_and_lists(read, tmp_path, pack):
    rows = "SELECT * FROM (VALUES ('007', 7, ['new york', NULL, 'b']), (NULL, 8, [])) t(\"it's\", n, items)"
    duckdb.sql(rows).write_parquet(str(tmp_path / "p"))
    content = pack((tmp_path / "p").read_bytes())
    assert [read(content, name) for name in ("it's", "n", "items")] == ["007\n\n", "7\n8\n", "new_york b\n\n"]
    with pytest.raises(Error, match="table"):
        read(pack((tmp_path / "p").read_bytes()[:-20]), "n")


@settings(max_examples=15)
@given(st.text(st.sampled_from("ab'\"\\/~.$*()[]é"), min_size=1, max_size=6))
def test_a_column_s_name_is_only_text(read, name):
    assert read(delimited([["other", name], ["x", "y"]]), name) == "y\n"
    assert read(json.dumps({"other": "x", name: "y"}), name) == "y\n"


def test_lists_lone_columns_and_bare_quotes(read):
    assert read('{"text": ["new york", 7, null]}\n{"other": 1}\n') == "new_york 7\n\n"
    assert read("text\nyes, no\n") == "yes, no\n"
    assert read('id\ttext\n1\t"Hi" she said\n') == '"Hi" she said\n'
    assert read("id,text\n1,é\n".encode("utf-16"), encoding="utf-16") == "é\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,a\n2,b,c\n", "row 3 is broken"),
        ('id,text\n1,"a\n', "row 2 is broken"),
        ('{"text": "a"}\n{"text": \n{"text": "c"}\n', "row 2 is not a whole JSON object"),
        ('{"text": {"a": 1}}\n', "row 1 has an object"),
        ('{"text": [{"a": 1}]}\n', "row 1 has a list of objects"),
        ("text,text\na,b\n", "2 columns named 'text'"),
        (gzip.compress(b"id,text\n" + b"1,some words\n" * 200_000)[:-30], "cut off or damaged"),
    ],
    ids=range(7),
)
def test_a_broken_table_is_refused_with_its_row(read, content, message):
    with pytest.raises(Error, match=message):
        read(content)


@pytest.mark.parametrize(
    "times",
    [("9", "10"), ("9.5", "1e1"), ("1700000000000000001", "1700000000000000002"), ("2024-2-9", "2024-02-10 08:00"),
     ("20.01.2024 9:00", "01.02.2024 8:00"), ("12/31/2023", "1/2/2024"), ("9:05 AM", "1:00 PM"), ("12:30 am", "1 am"),
     ('"Jan 5, 2024"', '"April 3rd, 2024"'), ("31-Dec-2023", "1-Jan-2024"), ("12/31/23 9:05", "1/2/24 8:00"),
     ("[10/Oct/2000:13:55:36 +0200]", "[10/Oct/2000:12:55:36 -0700]"), ("2024年2月9日", "2024年10月1日"),
     ("Wed Oct 10 20:19:24 +0000 2018", "Fri Feb 01 08:00:00 +0000 2019"), ("23:00", "23:00:01"),
     ('"Tue, 05 Mar 2024 10:00:00 GMT"', '"Mon, 01 Apr 2024 09:00:00 GMT"'), ("Sept 2023", "Feb 2024"),
     ("2024-01-01T12:00:00+02:00", "2024-01-01T11:00:00Z"), ('"2024-01-01 10:00:00,09"', '"2024-01-01 10:00:00,1"'),
     ("2024-01-01T10:00:00.000000001", "2024-01-01T10:00:00.000000002"), ("15-Jan-24", "1-Feb-24"),
     ("1700000000.000000001", "1700000000.000000002"), ("-5", ""), ("20240101T230000+0200", "20240101T220000Z"),
     ("20231231 23:59", "20240101 00:00"), ("12.2023", "01.2024"), ("20231231", "20240101"),
     ("10:00-13-01-2024", "09:00-14-01-2024"),
     ("Mon Jan 15 2024 10:00:00 GMT+0100 (Central European Time)", "Mon Jan 15 2024 09:30:00 GMT+0000 (GMT)")],
)  # fmt: skip
def test_events_become_a_line_for_each_group_in_their_order(read, times):
    early, late = times
    log = f"user,item,time\n7,late one,{late}\n007,x,{early}\n7,first,{early}\n7,tie,{early}\n,lost,{early}\n"
    assert read(log, "item", group_by="user", order_by="time") == "first tie late_one\nx\n"
    assert read(log, "item", group_by="user") == "late_one first tie\nx\n"


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("01/02/2024", "02/01/2024"), "day or the month.*-order-format"),
        (("24/01/15", "25/01/03"), "year.*-order-format"),
        (("31122023", "01012024"), "-order-format"),
        (("1", "x"), "'x'.*-order-format"),
        (("b", "a"), "'b'.*-order-format text"),
        (("Dec 31 23:00", "Jan 1 01:00"), "-order-format"),
        (("2024-01-01 10:00 EST", "2024-01-01 09:00 PST"), "-order-format"),
        (("2024-01-01", "10:00"), "-order-format"),
        (("2024-01-01 10:00Z", "2024-01-01 09:00"), "time zone"),
    ],
)
def test_an_order_that_would_be_a_guess_is_refused(read, times, message):
    with pytest.raises(Error, match=message):
        read("u,i,t\n1,a,{}\n1,b,{}\n".format(*times), "i", group_by="u", order_by="t")


def test_order_format_says_how_to_sort(read):
    log, flags = "u,i,t\n1,a,25/01/03\n1,b,24/02/10\n", {"group_by": "u", "order_by": "t"}
    found = [read(log, "i", order_format=each, **flags) for each in ("%y/%m/%d", "%d/%m/%y", "text")]
    assert found == ["b a\n", "a b\n", "b a\n"]
    with pytest.raises(Error, match="-order-format does not fit"):
        read(log, "i", order_format="%Y-%m-%d", **flags)


def test_a_delimiter_alone_makes_a_word_of_each_cell(read):
    baskets = 'whole milk,brown bread,jam\njam,,"salt, fine"\njam\n'
    assert read(baskets, None, delimiter=",") == "whole_milk brown_bread jam\njam salt,_fine\njam\n"
    assert read("items\n" + baskets, None, delimiter=",", header=1) == read(baskets, None, delimiter=",")


def test_ids_that_pandas_made_floats_are_whole_in_a_csv_file_too(read):
    assert read("user,item\n1,10.0\n1,\n1,2.5\n1,v1.0\n", "item", group_by="user") == "10 2.5 v1.0\n"
    assert read("user,item\n1,a\n1.0,b\n", "item", group_by="user") == "a b\n"


@pytest.mark.parametrize("table", ['{"text": {"0": "a", "1": "b"}}', '{"data": [{"text": "a"}]}'])
def test_a_table_that_is_one_json_object_is_refused_with_the_way_to_write_it(read, table):
    with pytest.raises(Error, match="orient='records'"):
        read(table)


def test_a_row_is_always_one_line(read):
    rows = '{"text": "old <s>5</s> now\\r4", "u": "a\\tb"}\n{"text": "</s>", "u": 1}\n{"text": "a,\\"b", "u": 2}\n'
    assert read(rows) == 'old <s>5  now 4\n\na,"b\n'
    assert read(rows, group_by="u") == 'old_<s>5_now_4\na,"b\n'


@pytest.mark.parametrize(
    "command", ["tokenize", "vocab -min-count 1", "phrase", "train -min-count 1 -size 4 -output -"]
)
def test_commands_read_a_column_from_a_pipe(cli, command):
    printed = cli(*command.split(), "-", "-column", "text", stdin='{"text": "alpha beta", "key": 1}\n').stdout
    assert "beta" in printed
    assert "key" not in printed
