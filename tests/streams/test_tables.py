"""The reader gives each cell as its writer meant it, or refuses the file and names the flag that is missing."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
import threading

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.errors import Error, Signalled, UsageError
from w2v.settings.corpus import Tables
from w2v.streams.tables import reader
from w2v.streams.tables.database import open_database

LONE_QUOTES = 'id\ttext\n1\t"Hello he said\n2\tmiddle row\n3\tand so it ends"\n4\tlast\n'
NO_HEADER = '"3","title a","rain"\n"4","title b","goal"\n"2","title c","chip"\n'
RECORDS = [
    {"id": 1, "n": 9, "day": "2024-01-31", "meta": {"lang": "en", "ok": True}, "text": "a"},
    {"id": 2, "n": 10, "day": "2024-02-01", "meta": {"lang": "de", "ok": False}, "text": "b"},
    {"id": 3, "n": None, "day": "2024-12-01", "meta": None, "text": "c"},
]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture(params=[1 << 18, 60], ids=["one-batch", "small-batches"])
def any_batches(request, monkeypatch):
    monkeypatch.setattr(reader, "_BATCH_CHARACTERS", request.param)
    monkeypatch.setattr("w2v.streams.text.TEXT_BYTES", request.param)


def cells(path, name="text", **flags):
    return [
        cell for batch in reader.read_columns([str(path)], [name], Tables.parse(flags)) for cell in batch.columns[0]
    ]


@pytest.fixture
def read(tmp_path):
    def run(content, name="text", **flags):
        (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        return cells(tmp_path / "t", name, **flags)

    return run


@pytest.fixture(params=["json", "parquet"])
def records(request, tmp_path):
    (tmp_path / "json").write_text("".join(json.dumps(each) + "\n" for each in RECORDS))
    duckdb.read_json(str(tmp_path / "json")).write_parquet(str(tmp_path / "parquet"))
    return tmp_path / request.param


def test_several_columns_come_with_their_file_and_row_numbers(tmp_path):
    (tmp_path / "t").write_text("a,b,c\n1,2,3\n\n4,,6\n")
    (batch,) = reader.read_columns([str(tmp_path / "t")], ["c", "b"], Tables())
    assert (batch.file, list(batch.rows), batch.columns) == (str(tmp_path / "t"), [2, 4], [["3", "6"], ["2", ""]])


@pytest.mark.parametrize("delimiter", ",;\t|")
@given(st.lists(st.text('a",;|\t\n é', max_size=8).map(str.strip), min_size=1, max_size=30))
def test_what_a_csv_writer_wrote_is_read_back(read, any_batches, delimiter, texts):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows([("id", "text", "n"), *(("x", text, 1) for text in texts)])
    assert read(stream.getvalue(), quoted=1) == texts


@pytest.mark.parametrize("rows_before", [0, 3, 40])
def test_quotes_between_tabs_are_judged_alike_wherever_their_row_stands(read, any_batches, rows_before):
    start, before = "id\ttext\n" + "0\tplain\n" * rows_before, ["plain"] * rows_before
    mixed = '1\t"Hi" she said\n2\t"a ""b""\nc"\n3\t5" nails\n4\t"never closed\n5\tlast\n'
    assert read(start + mixed) == [*before, '"Hi" she said', 'a "b"\nc', '5" nails', '"never closed', "last"]
    lone = start + LONE_QUOTES.partition("\n")[2]
    with pytest.raises(Error, match=f"row {rows_before + 2} .*-quoted 1.*-quoted 0"):
        read(lone)
    assert read(lone, quoted=0) == [*before, '"Hello he said', "middle row", 'and so it ends"', "last"]
    assert len(read(lone, quoted=1)) == rows_before + 2


def test_a_column_s_number_needs_a_word_about_the_header(read):
    with pytest.raises(Error, match="-header 0"):
        read(NO_HEADER, "3")
    with pytest.raises(Error, match=r"no column 'goal'.*-header 0"):
        read(NO_HEADER, "goal")
    assert read(NO_HEADER, "3", header=0) == ["rain", "goal", "chip"]
    assert read("Export\nid,title,text\n1,a,rain\n", "3", header=1) == ["rain"]
    assert read("id,2024\n1,rain\n", "2024", header=1) == ["rain"]


@pytest.mark.parametrize("delimiter", ["\t", "::", ",", ";", "|"])
def test_a_log_without_a_header_is_read_by_numbers(read, delimiter):
    log = f"1{delimiter}a b{delimiter}5\n2{delimiter}c:d{delimiter}4\n"
    assert read(log, "2", header=0) == ["a b", "c:d"]


def test_the_delimiter_is_asked_for_where_two_fit(read):
    with pytest.raises(Error, match="-delimiter"):
        read("a;1,5\nb;2,5\n", "1", header=0)
    assert read("a;1,5\nb;2,5\n", "2", header=0, delimiter=";") == ["1,5", "2,5"]
    assert read('id<>text\n1<>"a<>b"\n', delimiter="<>") == ["a<>b"]
    assert read("id\ttext\n1\ta\n", delimiter="\\t") == ["a"]


def test_blank_lines_repeated_headers_and_long_cells_are_no_faults(read, any_batches):
    assert read('id,text\n1,"a, b"\n   \n\n2,c\n\ufeffid,text\n3,d\n') == ["a, b", "c", "d"]
    assert read("id,text,\n1,a,\n2,b\n") == ["a", "b"]
    assert read("text\na\n\ntext\n") == ["a", "", "text"]


def test_a_cell_may_be_longer_than_the_csv_module_s_own_limit(read):
    assert read(f'id\ttext\n1\t{"a" * 300_000}\n2\t"{"b" * 300_000}"\n') == ["a" * 300_000, "b" * 300_000]


@pytest.mark.parametrize(
    "text",
    ['[\n{"text": "a"},\n{"text": "b"},\n', '[{"text": "a"}, {"text": "b"}', '[{"text": "a"}, {"text": "b"}, {"te'],
)
def test_an_array_that_is_cut_off_is_refused(read, text):
    with pytest.raises(Error, match="cut off after row 2"):
        read(text)


def test_json_is_given_in_batches_as_it_is_read(tmp_path, any_batches):
    rows = [
        {"text": f"row {number}", "x": ["]", "{"]} for number in range(30_000 if reader._BATCH_CHARACTERS > 60 else 30)
    ]
    for text in (json.dumps(rows, indent=1), "\n".join(map(json.dumps, rows))):
        (tmp_path / "t").write_text(text)
        batches = list(reader.read_columns([str(tmp_path / "t")], ["text"], Tables()))
        assert len(batches) > 3
        assert [cell for batch in batches for cell in batch.columns[0]] == [row["text"] for row in rows]


def test_a_field_may_first_appear_in_any_row(read, any_batches):
    text = '{"id": 1}\n' * 50 + '{"text": "a"}\n' * 50 + '{"text": "b", "meta": {"flag": 1}}\n{"id": 2}\n'
    assert read(text) == [""] * 50 + ["a"] * 50 + ["b", ""]
    assert read(text, where="meta.flag = 1") == ["b"]
    with pytest.raises(Error, match="no column 'nope'"):
        read(text, where="nope is null")


def test_a_misspelled_field_is_refused_before_the_end_of_a_long_file(read, monkeypatch):
    monkeypatch.setattr("w2v.streams.tables.objects._PATIENCE", 100)
    with pytest.raises(Error, match=r"no column 'txet'; its columns are 'text', in its first \d\d,\d+ rows"):
        read('{"text": "a"}\n' * 100_000, "txet")


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("12345678901::DOUBLE", "12345678901"),
        ("10::DECIMAL(9, 2)", "10"),
        ("1.5::DECIMAL(9, 2)", "1.50"),
        ("encode('é')", "é"),
        ("DATE '2024-01-31'", "2024-01-31"),
        ("TIMESTAMP_NS '2024-01-31 10:00:00'", "2024-01-31 10:00:00"),
        ("TIMESTAMPTZ '2024-01-31 10:00:00.5+02'", "2024-01-31 08:00:00.5"),
        ("'x y'::ENUM('x y', 'z')", "x y"),
        ("[true, false]", "true false"),
    ],
)
def test_each_type_of_parquet_is_spelled_as_its_writer_meant_it(tmp_path, value, cell):
    duckdb.sql(f'SELECT {value} AS "a.b" UNION ALL SELECT NULL').write_parquet(str(tmp_path / "p"))
    assert cells(tmp_path / "p", "a.b") == [cell, ""]


def test_half_of_a_character_is_refused_unless_errors_are_replaced(read):
    text = '{"text": "a\\u0000b"}\n{"text": "cut \\ud83d"}\n'
    with pytest.raises(Error, match=r"row 2 .*-encoding-errors"):
        read(text)
    assert read(text, encoding_errors="replace") == ["a b", "cut \ufffd"]


def test_whole_floats_are_integers_and_missing_ones_are_empty(read, tmp_path):
    values = "(10::DOUBLE, 0.1::FLOAT, [1e17, 'nan'::DOUBLE]), (NULL, 'nan', NULL), ('nan', 2, [2.5])"
    duckdb.sql(f"FROM (VALUES {values}) t(id, small, items)").write_parquet(str(tmp_path / "p"))
    found = [cells(tmp_path / "p", name) for name in ("id", "small", "items")]
    assert found == [["10", "", ""], ["0.1", "", "2"], ["100000000000000000", "", "2.5"]]
    assert read('{"text": 10.0}\n{"text": NaN}\n{"text": 1.50}\n{"text": "10.0"}') == ["10", "", "1.50", "10.0"]


def test_a_nested_field_is_named_with_dots(records, read):
    assert cells(records, "meta.lang") == ["en", "de", ""]
    assert cells(records, "meta.ok") == ["true", "false", ""]
    with pytest.raises(Error, match=r"no column 'meta\.nope'.*'meta\.lang'"):
        cells(records, "meta.nope")
    with pytest.raises(Error, match="row 1 has an object"):
        cells(records, "meta")
    assert read('{"a.b": "flat"}', "a.b") == ["flat"]


def test_a_folder_of_spark_s_is_one_table(tmp_path):
    rows = "FROM (VALUES ('a', 'en'), ('b', 'x y'), ('c', 'en')) t(text, lang)"
    duckdb.sql(f"COPY ({rows}) TO '{tmp_path / 'parts'}' (FORMAT parquet, PARTITION_BY lang)")
    for name, content in {"_SUCCESS": b"", "_metadata": b"PAR1\x15\x04", "_committed_1": b'{"added": []}'}.items():
        (tmp_path / "parts" / name).write_bytes(content)
    assert cells(tmp_path / "parts") == ["a", "c", "b"]
    assert cells(tmp_path / "parts", where="lang = 'x y'") == ["b"]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("n > 9", "b"),
        ("n * id <= 9.5 or n is null", "ac"),
        ("n in (10, 11)", "b"),
        ("coalesce(n, 0) < 10", "ac"),
        ("greatest(n, 9.5) > 9.7 and ln(n) > 2", "b"),
        ("n > id and text < 'b'", "a"),
        ("day < '2024-2-1'", "a"),
        ("day between date '2024-02-01' and '2024-12-01 00:00'", "bc"),
        ("META.lang = 'de' -- a comment", "b"),
        ("meta.ok and length(text) = 1", "a"),
    ],
)
def test_where_compares_cells_as_what_they_are_compared_with(records, condition, kept):
    assert cells(records, where=condition) == list(kept)


def test_where_tells_a_blank_string_from_a_missing_one(read):
    for notes in (["", " ", "5"], ["", " ", "5", None]):
        text = "".join(json.dumps({"text": str(at), "note": note}) + "\n" for at, note in enumerate(notes))
        assert read(text, where="note <> 'spam'") == ["0", "1", "2"]
        assert read(text, where="note = ''") == ["0", "1"]
        assert read(text, where="note > 1") == ["2"]
    assert read(text, where="note is null") == ["3"]


def test_where_does_not_take_a_list_s_characters_for_its_items(read):
    text = '{"text": "a", "tags": ["one long", "b"]}\n{"text": "b", "tags": []}'
    with pytest.raises(UsageError, match="count them with") as refusal:
        read(text, where="len(tags) > 2")
    assert [read(text, where=f"{str(refusal.value).split('them with')[1]} = {n}") for n in (2, 0)] == [["a"], ["b"]]


def test_where_serves_delimited_text_too(read):
    table = "id,unit price,text\n007,3.4,a\n7,3,b\n1700000000000000001,,c\n1700000000000000002,10,d\n"
    assert read(table, where='"unit price" = 3') == ["b"]
    assert read(table, where="id = '007'") == ["a"]
    assert read(table, where="id = 1700000000000000001") == ["c"]
    assert read("n,text\nnan,a\n3,b\n", where="n > 2") == ["b"]
    assert read(NO_HEADER, "3", header=0, where="#1 >= 3") == ["rain", "goal"]


@pytest.mark.parametrize(
    ("condition", "error", "message"),
    [
        ("n >", UsageError, "takes a condition"),
        ("'n' = '1'", UsageError, "names no column"),
        ("nope = 1", Error, "no column 'nope'"),
        ("text > 1", Error, "try_cast"),
        ("day < '2024-02-01'", Error, "24/01/15 is no ISO date.*strptime"),
        ("n = 5", Error, "none of the 1 rows"),
    ],
)
def test_a_condition_that_cannot_hold_is_refused(read, condition, error, message):
    with pytest.raises(error, match=message):
        read("n,day,text\n1,24/01/15,a\n", where=condition)


def test_a_signal_stops_a_query_with_its_own_exception(scratch):
    def stop(number, frame):
        raise Signalled(number)

    earlier = signal.signal(signal.SIGTERM, stop)
    try:
        with pytest.raises(Signalled), open_database(Tables(), "") as database:
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGTERM]).start()
            database.run("SELECT count(*) FROM range(1e15::BIGINT)")
    finally:
        signal.signal(signal.SIGTERM, earlier)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_run_on_a_stalled_pipe_stops_and_leaves_no_scratch_files_for_long(read, scratch, number):
    command = [sys.executable, "-m", "w2v", "tokenize", "-", "-column", "text", "-group-by", "id", "-debug", "0"]
    with subprocess.Popen(command, stdin=-1, stdout=-1, stderr=-1) as process:
        process.stdin.write(b"id,text\n" + b"1,word\n" * 100_000)  # This returns once the run has read most of it.
        process.stdin.flush()
        read("text\na\n")
        assert len(list(scratch.iterdir())) == 2
        process.send_signal(number)
        assert process.wait() == (143 if number == signal.SIGTERM else -number)
        assert not process.stderr.read()
    read("text\na\n")
    assert not list(scratch.iterdir())
