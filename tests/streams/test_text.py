"""Text as people have it gives the clean file's tokens, and so the same training."""

import bz2
import gzip
import lzma
import os
import random
import sys
import threading
import time

import pytest
from xopen import xopen

from w2v import Error, streams
from w2v.corpus.blocks import file_blocks
from w2v.corpus.corpus import read_corpus
from w2v.settings.corpus import Reading

CLEAN = "café au lait\nthé au café noir\nau revoir\n"
FIRST, REST = CLEAN.encode()[:4], CLEAN.encode()[4:]  # Cut inside a character.


def fingerprint(*paths, **flags):
    settings = Reading.parse({"min_count": 1, **flags})
    return read_corpus(file_blocks([str(path) for path in paths], settings), settings).fingerprint()


@pytest.fixture
def clean(tmp_path):
    (tmp_path / "clean").write_text(CLEAN, "utf-8")
    return fingerprint(tmp_path / "clean")


@pytest.fixture(params=["gz", "bz2", "xz", "zst"])
def compress(request, tmp_path):
    def with_zstd(data):
        with xopen(tmp_path / "packed.zst", "wb", threads=0) as stream:
            stream.write(data)
        return (tmp_path / "packed.zst").read_bytes()

    return {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": with_zstd}[request.param]


@pytest.mark.parametrize("block", [1, 1 << 20])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("\n", "\n \n\n"),
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\n\ufeff"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace(" ", "\u3000\t\0"),
        CLEAN.replace("\n", " </s> "),
    ],
    ids=["crlf", "cr", "blank-lines", "no-final-newline", "bom", "no-break", "ideographic", "end-marks"],
)
def test_line_ends_and_spaces(tmp_path, monkeypatch, clean, text, block):
    monkeypatch.setattr(streams.text, "UTF8_BYTES", block)
    (tmp_path / "variant").write_bytes(text.encode())
    assert fingerprint(tmp_path / "variant") == clean


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "gb18030", "latin-1", "utf-8-sig"])
def test_encodings(tmp_path, monkeypatch, clean, encoding):
    monkeypatch.setattr(streams.text, "UTF8_BYTES", 3)
    (tmp_path / "variant").write_bytes(CLEAN.encode(encoding))
    assert fingerprint(tmp_path / "variant", encoding=encoding) == clean


@pytest.mark.parametrize("name", ["é a.txt", "x.gz", "x.zst"])
def test_compression_of_several_streams_under_any_name(tmp_path, clean, compress, name):
    (tmp_path / name).write_bytes(compress(FIRST) + compress(REST))
    assert fingerprint(tmp_path / name) == clean


def test_zstd_that_starts_with_a_skippable_frame_as_pzstd_writes_it(tmp_path, clean):
    with xopen(tmp_path / "a.zst", "wb", threads=0) as stream:
        stream.write(CLEAN.encode())
    (tmp_path / "b.zst").write_bytes(bytes.fromhex("502a4d18 04000000 00000000") + (tmp_path / "a.zst").read_bytes())
    assert fingerprint(tmp_path / "b.zst") == clean


def test_plain_text_with_a_compressed_name(tmp_path, clean):
    assert fingerprint((tmp_path / "clean").rename(tmp_path / "clean.gz")) == clean


def test_a_fifo(tmp_path, clean, compress):
    os.mkfifo(tmp_path / "fifo")
    threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[compress(CLEAN.encode())], daemon=True).start()
    assert fingerprint(tmp_path / "fifo") == clean


def test_a_folder_is_read_in_byte_order_without_hidden_files_or_loops(tmp_path, clean):
    (tmp_path / "in/a").mkdir(parents=True)
    (tmp_path / "in/a/loop").symlink_to(tmp_path / "in")
    for name, line in zip(["Z", "a/1", "é", ".hidden"], [*CLEAN.splitlines(), "secret"], strict=True):
        (tmp_path / "in" / name).write_text(line, "utf-8")
    assert fingerprint(tmp_path / "in") == clean


@pytest.mark.parametrize("lost", [3, 40])
def test_a_cut_off_compressed_file_is_refused(tmp_path, compress, lost):
    (tmp_path / "cut").write_bytes(compress(CLEAN.encode() * 50)[:-lost])
    with pytest.raises(Error, match="cut is cut off or damaged"):
        fingerprint(tmp_path / "cut")


@pytest.mark.parametrize("block", [1, 7, 1 << 20])
@pytest.mark.parametrize("data", [b"a\nb\ncaf\xe9 x\n", b"a\r\nb\r\n\xff", b"a\rb\r\xff", "é\n中\n中".encode()[:-1]])
def test_bytes_that_do_not_decode_are_refused_with_their_line(tmp_path, monkeypatch, data, block):
    monkeypatch.setattr(streams.text, "UTF8_BYTES", block)
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(Error, match=r"bad, line 3: .* -encoding, or pass -encoding-errors replace"):
        fingerprint(tmp_path / "bad")
    (tmp_path / "mended").write_bytes(data.decode(errors="replace").encode())
    assert fingerprint(tmp_path / "bad", encoding_errors="replace") == fingerprint(tmp_path / "mended")


@pytest.mark.parametrize("spoil", [lambda data: data[:7] + b"\xff\xff" + data[9:-9], lambda data: b"plain text\n"])
def test_a_later_stream_that_is_damaged_or_of_another_kind_is_refused(tmp_path, compress, spoil):
    (tmp_path / "two").write_bytes(compress(FIRST) + spoil(compress(REST)))
    with pytest.raises(Error, match="cut off or damaged"):
        fingerprint(tmp_path / "two")


def test_xz_streams_may_be_padded(tmp_path, clean):
    (tmp_path / "padded").write_bytes(lzma.compress(FIRST) + bytes(8) + lzma.compress(REST) + bytes(200_000))
    assert fingerprint(tmp_path / "padded") == clean


@pytest.mark.parametrize("start", ["BZh", "BZh9 is", "PK", "PAR1 is a gene", "%PDF-1.4 is old", "x" * 256 + "mustard"])
def test_text_may_start_like_a_signature(tmp_path, start):
    (tmp_path / "text").write_text(start + "\nb\n")
    assert list(streams.read_lines(str(tmp_path / "text"))) == [start, "b"]


def trickle(descriptor, data):
    """Write to a pipe with a pause before each of the first bytes."""
    with open(descriptor, "wb", buffering=0) as pipe:
        for piece in (data[:1], data[1:2], data[2:]):
            time.sleep(0.02)
            pipe.write(piece)


@pytest.mark.parametrize("blocking", [True, False])
def test_stdin_is_waited_for_however_slowly_it_comes(monkeypatch, clean, compress, blocking):
    near, far = os.pipe()
    os.set_blocking(near, blocking)
    threading.Thread(target=trickle, args=[far, compress(CLEAN.encode())], daemon=True).start()
    with open(near) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert fingerprint("-") == clean
        assert os.get_blocking(near) == blocking


def test_a_file_of_short_lines_is_refused_at_its_first_overlong_one(tmp_path):
    (tmp_path / "long").write_bytes(b"a\n" + b"b " * streams.text.LONGEST_LINE + b"\xff")
    with pytest.raises(Error, match="long, line 2 has over 1,000,000 characters"):
        list(streams.read_lines(str(tmp_path / "long")))


@pytest.mark.parametrize("errors", ["strict", "replace"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PAR1\x15\x04\x15\xa0", "a Parquet file.* -column"),
        (gzip.compress(b"%PDF-1.7\n%\xe2\xe3"), "a PDF"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "a 7z archive"),
        (b"\x89W2V\r\n\x1a\n", "a w2v model"),
        (CLEAN.encode("utf-16"), "pass -encoding utf-16$"),
        (CLEAN.encode("utf-32"), "pass -encoding utf-32$"),
    ],
    ids=["parquet", "pdf", "7z", "model", "utf-16", "utf-32"],
)
def test_what_is_not_text_is_refused_by_name(tmp_path, caplog, data, message, errors):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(Error, match=message):
        fingerprint(tmp_path / "file", encoding_errors=errors)
    assert not caplog.text


@pytest.mark.parametrize("data", [random.Random(0).randbytes(999), CLEAN.encode("utf-16-le")], ids=["noise", "utf-16"])
def test_binary_data_gets_no_advice_to_replace_its_errors(tmp_path, data):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(Error, match="binary data, not text") as refusal:
        fingerprint(tmp_path / "file")
    assert "replace" not in str(refusal.value).replace(str(tmp_path), "")
