import gzip
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v.corpus.blocks import file_blocks
from w2v.corpus.shares import plan_shares, share_blocks
from w2v.errors import Error
from w2v.settings.general import Decoding


def lines(blocks):
    return b"".join(blocks).splitlines()


@given(
    files=st.lists(st.tuples(st.text("ab é上\r\n\n", max_size=60), st.booleans()), min_size=1, max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-16", "gb18030"]),
    count=st.integers(1, 9),
)
def test_the_shares_in_their_order_are_the_corpus(tmp_path, files, encoding, count):
    paths, decoding = [str(tmp_path / str(number)) for number in range(len(files))], Decoding(encoding=encoding)
    for number, (text, packed) in enumerate(files):
        (tmp_path / str(number)).write_bytes((gzip.compress if packed else bytes)(text.encode(encoding)))
    shares = plan_shares(paths, encoding, count)
    assert len(shares) == count
    read = [line for share in shares for line in lines(share_blocks(share, decoding))]
    assert read == lines(file_blocks(paths, decoding))


def test_a_plain_file_is_cut_evenly_and_compressed_ones_are_dealt_out_whole(tmp_path):
    (tmp_path / "plain").write_text("some words\n" * 10_000)
    shares = plan_shares([str(tmp_path / "plain")], "utf-8", 4)
    assert [len(lines(share_blocks(share, Decoding()))) for share in shares] == pytest.approx([2500] * 4, abs=1)
    (tmp_path / "shards").mkdir()
    for number in range(8):
        (tmp_path / "shards" / str(number)).write_bytes(gzip.compress(b"a b\n"))
    shares = plan_shares([str(tmp_path / "shards")], "utf-8", 4)
    assert [[part.span for part in share] for share in shares] == [[None, None]] * 4


def test_a_corpus_with_a_stream_is_not_shared(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    for stream in ("-", "/dev/stdin", str(tmp_path / "fifo")):
        assert plan_shares([__file__, stream], "utf-8", 2) is None


def test_bad_bytes_are_reported_with_their_line_in_the_whole_file(tmp_path):
    (tmp_path / "c").write_bytes(b"a b\r\n" * 899 + b"\xff\n" + b"a b\n" * 100)
    last = plan_shares([str(tmp_path / "c")], "utf-8", 3)[-1]
    with pytest.raises(Error, match="c, line 900: the text is not valid utf-8"):
        list(share_blocks(last, Decoding()))


def test_a_file_that_another_rank_sees_differently_is_refused(tmp_path):
    (tmp_path / "c").write_text("a b\n" * 10)
    last = plan_shares([str(tmp_path / "c")], "utf-8", 2)[-1]
    (tmp_path / "c").write_text("a b\n")
    with pytest.raises(Error, match="has 4 bytes here and 40 for rank 0"):
        list(share_blocks(last, Decoding()))
    (tmp_path / "c").unlink()
    with pytest.raises(Error, match="every rank needs the corpus"):
        list(share_blocks(last, Decoding()))


@pytest.mark.parametrize("format", ["tar", "gztar", "zip"])
def test_an_archive_goes_whole_to_one_share(tmp_path, format):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / "in" / name).write_text(f"{name} b\n" * 1000)
    shares = plan_shares([shutil.make_archive(tmp_path / "c", format, tmp_path / "in")], "utf-8", 3)
    assert sorted(len(lines(share_blocks(share, Decoding()))) for share in shares) == [0, 0, 2000]
