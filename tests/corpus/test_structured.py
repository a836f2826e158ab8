import gzip
import json

import pytest

from w2v.corpus.blocks import file_blocks
from w2v.settings.general import Decoding

JSON_LINES = json.dumps({"id": 1, "text": "one\nthe — two"}) + "\n"
LOG = "time,level,message\n" + '12:00:01,INFO,"a, b\nc"\n12:00:02,WARN,disk full, or nearly\n' * 2000


def read(path, data):
    path.write_bytes(data)
    return b"".join(file_blocks([str(path)] * 2, Decoding()))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (JSON_LINES * 3, "-column"),
        ("\ufeff" + json.dumps([{"text": "a b"}], indent=2), "JSON"),
        ('["the", "cat"]\n', "JSON"),
        (LOG, "-column"),
        (LOG.replace(",", ";").replace("\n", "\r\n"), "CSV"),
        ("id,text\n1,the cat sat\n", "CSV"),
        ("1\tThe cat sat.\n2\tThe dog ran.\n3\tNo more.\n", "TSV"),
        ("2 2\ncat 0.5 -1.5e-05\ndog 0.1 0.2\n", "vectors"),
        ("t\0h\0e\0 \0c\0a\0t\0", "UTF-16"),
    ],
    ids=range(9),
)
def test_structured_text_is_read_with_one_warning(tmp_path, caplog, text, warning):
    assert read(tmp_path / "corpus", gzip.compress(text.encode())) == read(tmp_path / "plain", text.encode())
    assert [warning in message for message in caplog.messages] == [True, True]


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
        "{ a brace } and [a note]",
        "\x1b[1mbold\x1b[0m and\0more",
    ],
)
def test_prose_gets_no_warning_however_regular_it_is(tmp_path, caplog, line):
    read(tmp_path / "corpus", f"{line}\n".encode() * 20)
    assert not caplog.text
