import os
import stat
import threading

import pytest
from xopen import xopen

from w2v import Error
from w2v.formats.output import Outputs


@pytest.fixture(autouse=True, params=["nameless", "named"])
def in_folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)


def write(*paths, inputs=(), then=lambda: None):
    with Outputs(inputs) as outputs:
        for output in [outputs.add(path) for path in paths]:
            with output.open() as stream:
                stream.write(b"new")
        then()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_files_appear_only_when_all_are_complete_and_keep_their_mode(tmp_path):
    (tmp_path / "a").write_bytes(b"old")
    (tmp_path / "a").chmod(0o640)
    seen = {}
    write("a", "b", then=lambda: seen.update(contents(tmp_path)))
    assert (seen["a"], "b" in seen) == (b"old", False)
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}
    assert stat.S_IMODE((tmp_path / "a").stat().st_mode) == 0o640


@pytest.mark.parametrize("failure", [Error, KeyboardInterrupt])
def test_a_failure_leaves_the_old_files_and_no_debris(tmp_path, failure):
    def fail():
        raise failure

    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(failure):
        write("a", "b.gz", then=fail)
    assert contents(tmp_path) == {"a": b"old"}


def test_a_symlink_and_a_fifo_are_written_through(tmp_path):
    os.symlink("real", "link")
    os.mkfifo("fifo")
    received = []
    reader = threading.Thread(target=lambda: received.append((tmp_path / "fifo").read_bytes()), daemon=True)
    reader.start()
    write("link", "fifo")
    reader.join()
    assert (received, (tmp_path / "real").read_bytes()) == ([b"new"], b"new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "fifo").is_fifo()


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_suffix_compresses_without_a_name_or_time(tmp_path, suffix):
    write(f"a.{suffix}", f"b.{suffix}")
    first, second = contents(tmp_path).values()
    assert first == second != b"new"
    assert suffix != "gz" or first[4:8] == bytes(4)
    with xopen(f"a.{suffix}", "rb", threads=0) as stream:
        assert stream.read() == b"new"


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["missing/a"], "No such file or directory; create its folder"),
        (["corpus/a"], "Not a directory"),
        (["folder"], "it is a folder"),
        (["corpus"], "is an input"),
        (["link"], "is an input"),
        (["linked"], "is an input"),
        (["folder/v.vec"], "lies in the input folder"),
        (["a", "./a"], "two outputs"),
        (["-", "/dev/stdout"], "two outputs"),
    ],
)
def test_a_wrong_output_is_refused_when_it_is_added(tmp_path, paths, message):
    os.mkdir("folder")
    (tmp_path / "corpus").write_bytes(b"text")
    os.symlink("corpus", "link")
    (tmp_path / "linked").write_bytes(b"text")
    os.symlink("../linked", "folder/link")
    with pytest.raises(Error, match=message), Outputs(["corpus", "folder"]) as outputs:
        for path in paths:
            outputs.add(path)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_named_and_holds_back_the_other_files(tmp_path):
    with pytest.raises(Error, match="cannot write /dev/full: No space left on device; free some space"):
        write("a", "/dev/full")
    assert contents(tmp_path) == {}
