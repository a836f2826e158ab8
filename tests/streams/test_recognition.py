"""What is no running text is refused as a corpus, and running text never is."""

import gzip
import json

import duckdb
import numpy as np
import pytest

import w2v
from w2v import Error
from w2v.corpus.blocks import file_texts
from w2v.settings.corpus import Columns

JSON_LINES = json.dumps({"id": 1, "meta": {"lang": "en"}, "text": "one\nthe — two"}) + "\n"
LOG = "time,level,message\n" + '12:00:01,INFO,"a, b"\n12:00:02,WARN,disk full, or nearly\n' * 2000
BASKETS = "whole milk,brown bread,jam\njam,whole milk\njam\n"


def read(path, data, **flags):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return "".join(file_texts([str(path)], Columns.parse(flags)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JSON_LINES * 3000, "fields 'id', 'meta', 'meta.lang', 'text'.* -column"),
        (json.dumps({"id": 1, "text": "a b " * 50_000}) + "\n", "JSON with the fields 'id', 'text'"),
        ("\ufeff" + json.dumps([{"text": "a b"}], indent=2) + "\n", "JSON with the fields 'text'"),
        ('["the", "cat"]\n', "JSON"),
        (LOG, "'time', 'level', 'message'.* -column"),
        (LOG.replace(",", ";"), "'time', 'level', 'message'"),
        ('id,text\n1,"one\ntwo\nthree"\n2,"four, and\nfive"\n', "'id', 'text'"),
        ("id,text\n1,the cat sat\n", "'id', 'text'"),
        ("label,review\n1,很好,喜欢\n0,不好\n", "'label', 'review'"),
        ("1\tThe cat sat.\n2\tThe dog ran.\n3\tNo more.\n", "-header 0"),
        ("user\titem\n1\t7\n2\t8\n", "'user', 'item'"),
        ("196\t242\t3\t881250949\n186\t302\t3\t891717742\n22\t377\t1\t878887116\n", "-header 0"),
        ("1::1193::5::978300760\n1::661::3::978302109\n", "-header 0"),
        (BASKETS, "-delimiter ,"),
        (BASKETS.replace(",", ";"), "-delimiter ';'"),
        ("{'id': 1, 'text': 'a b'}\n", "Python dicts"),
        ("2 2\ncat 0.5 -1.5e-05\ndog 0.1 0.2\n", "vectors"),
        ("cat 0.5 -1.5e-05\ndog 0.1 0.2\n", "vectors"),
        ("\\data\\\nngram 1=2\n", "ARPA"),
        ("t\0h\0e\0 \0c\0a\0t\0\n", "UTF-16"),
    ],
    ids=range(20),
)
def test_what_is_no_running_text_is_refused_unless_it_is_asked_for(tmp_path, text, message):
    for data in (text, gzip.compress(text.replace("\n", "\r\n").encode())):
        with pytest.raises(Error, match=f"looks like .*{message}.*-as-text 1"):
            read(tmp_path / "corpus", data)
        assert read(tmp_path / "corpus", data, as_text=1) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [("id, text\n1, a cat\n2, a dog\n", "'id', 'text'"), ("text\na cat\na dog\n", "one column 'text'")],
)
def test_the_suffix_decides_where_the_content_could_be_prose(tmp_path, text, message):
    assert read(tmp_path / "t.txt", text) == text
    with pytest.raises(Error, match=message):
        read(tmp_path / "t.csv", text)


@pytest.mark.parametrize(
    "line",
    [
        "Well, it rained; we stayed in, and read.",
        "the cat , the dog ; and so on",
        "It cost $1,000 or 2,500,000 yen.",
        'She said "no," and left.',
        "Shall I compare thee,",
        "\tAn indented paragraph.",
        "milk\tbread\teggs",
        "17\t4\t250",
        "17 4 250",
        "3 4 0.5",
        "__label__good\tA fine film.",
        "__label__1 , A title , its text",
        "床前明月光,疑是地上霜。",
        "今天 很 好 , 我们 去 公园",
        "Home | About us | Contact",
        "a std::vector holds its items in a row",
        "{ a brace } and [a note]",
        "\x1b[1mbold\x1b[0m and\0more",
    ],
)
def test_running_text_is_read_however_regular_it_is(tmp_path, line):
    assert read(tmp_path / "corpus", f"{line}\n" * 20) == f"{line}\n" * 20


def test_parquet_and_binary_vectors_are_called_what_they_are(tmp_path):
    duckdb.sql("SELECT 1 AS id, 'a' AS body").write_parquet(str(tmp_path / "p"))
    with pytest.raises(Error, match=r"Parquet file.*-column.*'id', 'body'"):
        read(tmp_path / "corpus", (tmp_path / "p").read_bytes(), as_text=1)
    w2v.Embeddings(["a", "b"], np.random.default_rng(1).normal(size=(2, 100))).save(tmp_path / "v.bin")
    with pytest.raises(Error, match="a file of vectors"):
        read(tmp_path / "corpus", (tmp_path / "v.bin").read_bytes(), encoding_errors="replace")


def test_python_refuses_a_table_as_the_commands_do(tmp_path):
    (tmp_path / "t").write_text(JSON_LINES, "utf-8")
    with pytest.raises(Error, match="'text'"):
        w2v.train(tmp_path / "t")
