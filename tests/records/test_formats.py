"""The old fields of a record stay exactly as they were, in every format."""

import csv
import datetime
import decimal
import gzip
import io
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.records.samples import FORMULA, NUMBER, PLAIN, QUOTED, parsed, records
from w2v.records.table import BATCH_BYTES


def without_scores(text):
    return re.sub(r"\b(0\.9\d*|1\.0)(?=[}\r\n])", "P", text)


def test_json_keeps_its_very_spelling(annotate):
    lines = [
        f'{{"n":123456789012345678901234567890,"x":1.10,"e":1E400,"n":NaN,"a":{{"t":"{PLAIN}"}},"s":"\\u00e9\ufeff%s"}}',
        f'{{"a":{{"t":{json.dumps(QUOTED.split())}}},"half":"\\ud83d"}}',
        '{"a":null}',
    ]
    written = annotate("-column", "a.t", stdin="\ufeff" + "\r\n\r\n".join([*lines, "{ }"])).stdout
    assert without_scores(written).split("\n") == [
        lines[0][:-1] + ',"kind":"plain","kind_score":P}',
        lines[1][:-1] + ',"kind":"a,\\"b\\"","kind_score":P}',
        '{"a":null,"kind":null,"kind_score":null}',
        '{"kind":null,"kind_score":null}',
        "",
    ]


def test_an_array_of_json_stays_one(annotate, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(parsed(records(3)), indent=2))
    (tmp_path / "b.json").write_text("[]")
    written = json.loads(annotate("b.json", "a.json", "a.json", "-keep", "id > 0").stdout)
    assert [(each["id"], each["kind"]) for each in written] == [(1, "-1"), (2, "plain")] * 2


def test_csv_keeps_its_quotes_zeros_and_line_ends_and_a_label_stays_text(annotate):
    rows = ["\ufeffid,text,note", f'007,"{PLAIN}","one\r\n""two"""', f"1e3,{FORMULA}, =1+1", f",{QUOTED},\0"]
    written = annotate(stdin="\r\n".join([*rows, "", f"1,{NUMBER},,,", "2,,"])).stdout
    cells = ["kind,kind_score", "plain,P", "'=cmd(),P", '"a,""b""",P', "-1,P", ","]
    expected = zip([*rows, f"1,{NUMBER},", "2,,"], cells, strict=True)
    assert without_scores(written) == "".join(f"{row},{added}\r\n" for row, added in expected)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        (f'n\ttext\n5" disk\t{PLAIN}\n', "", f'n\ttext\tkind\tkind_score\n5" disk\t{PLAIN}\tplain\tP\n'),
        (f"Title\n\nn;text\r1;{PLAIN}", "", f"Title\n\nn;text;kind;kind_score\n1;{PLAIN};plain;P\n"),
        (f"1::{PLAIN}\n", "-header 0 -column 2", f"1::{PLAIN}::plain::P\n"),
        (f"text\n{PLAIN} , ,\n\n", "", f'text,kind,kind_score\n"{PLAIN} , ,",plain,P\n,,\n'),
        ("n,text\n", "", "n,text,kind,kind_score\n"),
        ("", "", ""),
    ],
)
def test_other_delimited_layouts_keep_their_form(annotate, text, flags, expected):
    assert without_scores(annotate(*flags.split(), stdin=text).stdout) == expected


def test_rows_of_many_lines_cross_batches_whole_and_files_share_one_header(annotate, tmp_path):
    rows = [[str(at), "\r\n".join([PLAIN] * (at % 9 + 1))] for at in range(BATCH_BYTES // 100)]
    csv.writer(text := io.StringIO()).writerows([["id", "text"], *rows])
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.getvalue().encode("utf-16")))
    annotate("a.csv.gz", "a.csv.gz", "-encoding", "utf-16", "-output", "b.csv.gz")
    with gzip.open(tmp_path / "b.csv.gz", "rt", newline="") as file:
        assert [row[:3] for row in csv.reader(file)] == [["id", "text", "kind"], *([*row, "plain"] for row in rows * 2)]


def test_parquet_keeps_its_schema_and_its_values(annotate, trained, tmp_path):
    table = pa.table({
        "id": pa.array([2**64 - 1, None, 0], pa.uint64()),
        "doc": pa.array([{"text": PLAIN}, None, {"text": FORMULA}], pa.struct([("text", pa.large_string())])),
        "seen": pa.array([1, None, 10**18 + 1], pa.timestamp("ns", "Asia/Tokyo")),
        "price": pa.array([decimal.Decimal("1.10"), None, 7], pa.decimal128(30, 2)),
        "site": pa.array(["a", "b", "a"]).dictionary_encode(),
        "tags": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int8())),
        "view": pa.array(["a", None, "more than twelve bytes"], pa.string_view()),
        "weight": pa.array([0.1, None, 0.2], pa.float32()),
    }).replace_schema_metadata({"source": "a crawl"})  # fmt: skip
    pq.write_table(table, tmp_path / "a.parquet", compression="zstd", row_group_size=2)
    keep = "weight = 0.1 and site = 'a' and seen < '2000-01-01' and price > 1"
    flags = "-column", "doc.text", "-model", f"v={trained('vectors.w2v')}", "-keep", keep, "-rejected", "r.parquet"
    piped = annotate(*flags, stdin=(tmp_path / "a.parquet").read_bytes(), text=False).stdout
    written = pa.concat_tables([pq.read_table(io.BytesIO(piped)), rejected := pq.read_table(tmp_path / "r.parquet")])
    old = pq.read_table(tmp_path / "a.parquet")
    assert len(rejected) == 2
    assert written.select(old.column_names).schema.equals(old.schema, check_metadata=True)
    assert all(written[name].cast(pa.string()) == old[name].cast(pa.string()) for name in ("id", "price", "site"))
    assert written.select(["doc", "seen", "tags", "weight"]).equals(old.select(["doc", "seen", "tags", "weight"]))
    assert written["view"].to_pylist() == table["view"].to_pylist()
    assert written.schema.types[-3:] == [pa.string(), pa.float64(), pa.list_(pa.float32())]
    assert written["kind"].to_pylist() == ["plain", None, "=cmd()"]
    assert [each and len(each) for each in written["v"].to_pylist()] == [16, None, 16]
    assert pq.read_metadata(tmp_path / "r.parquet").row_group(0).column(0).compression == "ZSTD"


def test_spark_s_old_timestamps_stay_what_they_were(annotate, tmp_path):
    table = pa.table({"text": [PLAIN], "at": [datetime.datetime(9999, 12, 31, 1, 2, 3, 4)]})
    table = table.replace_schema_metadata({"org.apache.spark.sql.parquet.row.metadata": "{}"})
    pq.write_table(table, path := tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    path.write_bytes(path.read_bytes().replace(b"parquet-cpp-arrow", b"parquet-mr       "))
    annotate(path, "-output", "b.parquet")
    written = pq.ParquetFile(tmp_path / "b.parquet", coerce_int96_timestamp_unit="us")
    assert written.schema.column(1).physical_type == "INT96"
    assert written.read()["at"].to_pylist() == table["at"].to_pylist()
    assert not any(b"spark" in key for key in written.metadata.metadata)


def test_where_comes_before_the_models_and_keep_splits_the_rest_in_order(annotate, tmp_path):
    (tmp_path / "a.jsonl").write_bytes(records(count := BATCH_BYTES // 30))
    keep = "kind = 'plain' and kind_score > 0.5 and id < 10000"
    done = annotate("a.jsonl", "-where", "id >= 9", "-keep", keep, "-rejected", "r.jsonl")
    assert [each["id"] for each in parsed(done.stdout)] == list(range(10, 10000, 2))
    rejected = [each["id"] for each in parsed((tmp_path / "r.jsonl").read_text())]
    assert rejected == [*range(9, 10000, 2), *range(10000, count)]
    assert f"Read {count:,} records and kept 4,995" in done.stderr


def as_parquet(**columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(records(9000) + b'{"text": "a\n' + records(1), "bad, row 9001 is not a whole JSON", id="broken"),
        pytest.param(records(9000) + b'{"kind_score": 1}', "bad, row 9001 already has a field 'kind_score'", id="late"),
        (b'{"text": {"a": 1}}', "bad, row 1 has an object where text"),
        (b'{"body": "a"}', "bad has no column 'text'; its columns are 'body'"),
        (b'{"text": "a"}\n{"text": "\xe9"}', "bad, line 2: the text is not valid utf-8"),
        (b"text,kind\na,b\n", "bad already has a field 'kind'"),
        (b'id,text\n1,a\n2,"b\n3,c\n', "bad, row 3 is broken: a quote"),
        (b"id,text\n1,a\n2,b,c\n", "bad, row 3 is broken: it has 3 cells"),
        pytest.param(as_parquet(text=["a"], kind=[1]), "bad already has a field 'kind'", id="taken"),
        pytest.param(as_parquet(text=["a"])[:-20], "bad cannot be read as a Parquet table", id="cut off"),
    ],
)
def test_a_bad_record_is_refused_with_its_place_and_nothing_is_written(annotate, tmp_path, content, message):
    (tmp_path / "bad").write_bytes(content)
    assert message in annotate("bad", "-output", "out", status=1).stderr
    assert not (tmp_path / "out").exists()


def test_what_one_file_cannot_hold_is_refused(annotate, trained, tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n")
    for other in ("text,id\na,1\n", records(1)):
        assert "differ in their format or columns" in annotate("a.csv", "-", stdin=other, status=1).stderr
    assert "is a vector" in annotate("a.csv", "-model", f"v={trained('vectors.w2v')}", status=2).stderr
    assert "would have no schema" in annotate("-output", "a.parquet", stdin="", status=1).stderr
    assert "would be overwritten" in annotate("a.csv", "-output", "a.csv", status=2).stderr
