import errno
import os
import re
import stat
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import pytest
from xopen import xopen

from w2v import Error
from w2v.formats.output import Outputs
from w2v.streams import open_input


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


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst", "GZ", "Zst"])
def test_a_suffix_compresses_without_a_name_or_time(tmp_path, suffix):
    write(f"a.{suffix}", f"b.{suffix}")
    first, second = contents(tmp_path).values()
    assert first == second != b"new"
    assert suffix != "gz" or first[4:8] == bytes(4)
    with xopen(f"a.{suffix}", "rb", threads=0, format=suffix.lower()) as stream:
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


def refusing(number):
    def refuse(*args, **options):
        raise OSError(number, os.strerror(number))

    return refuse


def refuse_new_files(monkeypatch, folder):
    """Make `folder` act as one that may not be written, which its mode would not do for root."""
    real_open = os.open

    def guarded(path, flags, *args):
        if Path(path) == folder or (Path(path).parent == folder and flags & os.O_CREAT):
            refusing(errno.EACCES)()
        return real_open(path, flags, *args)

    monkeypatch.setattr(os, "open", guarded)
    monkeypatch.setattr(os, "replace", refusing(errno.EACCES))


@pytest.fixture
def temporary_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize(
    ("call", "number"),
    [("chmod", errno.EPERM), ("fsync", errno.EINVAL), ("link", errno.EPERM), ("replace", errno.EBUSY)],
)
def test_a_refused_last_step_costs_no_result(tmp_path, monkeypatch, call, number):
    (tmp_path / "a").write_bytes(b"old and longer")
    monkeypatch.setattr(os, call, refusing(number))
    write("a", "b")
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}


def test_data_that_the_disk_lost_never_replaces_the_old_file(tmp_path, monkeypatch):
    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", refusing(errno.EIO))
    with pytest.raises(Error, match="cannot write a: Input/output error"):
        write("a")
    assert contents(tmp_path) == {"a": b"old"}


def test_in_a_folder_that_takes_no_new_file_an_old_one_is_still_written(tmp_path, temporary_folder, monkeypatch):
    (tmp_path / "a").write_bytes(b"old")
    refuse_new_files(monkeypatch, tmp_path)
    write("a")
    assert (contents(tmp_path), contents(temporary_folder)) == ({"a": b"new"}, {})
    with pytest.raises(Error, match="cannot write b: Permission denied"):
        Outputs().add("b")


@pytest.mark.parametrize("can_link", [True, False])
def test_a_result_that_cannot_take_its_place_is_kept_and_named(tmp_path, temporary_folder, monkeypatch, can_link):
    if not can_link:
        monkeypatch.setattr(os, "link", refusing(errno.EPERM))
    with pytest.raises(Error, match=r"cannot write a: .* The other outputs are written") as raised:
        write("a", "b", then=lambda: os.mkdir("a"))
    kept = re.search(r"kept as (\S+)\.", str(raised.value))[1]
    assert Path(kept).read_bytes() == (tmp_path / "b").read_bytes() == b"new"


def test_a_result_whose_folder_vanished_during_the_run_is_kept(temporary_folder):
    os.mkdir("folder")
    with pytest.raises(Error, match=f"kept as {temporary_folder}"), Outputs() as outputs:
        output = outputs.add("folder/a")
        os.rmdir("folder")
        with output.open() as stream:
            stream.write(b"new")
    assert list(contents(temporary_folder).values()) == [b"new"]


@pytest.mark.parametrize("takes_new_files", [True, False])
def test_a_locked_file_is_refused_under_any_name_until_its_run_ends(tmp_path, monkeypatch, takes_new_files):
    (tmp_path / "a").write_bytes(b"old")
    os.symlink("a", "link")
    if not takes_new_files:
        refuse_new_files(monkeypatch, tmp_path)
    for _ in range(2):
        with Outputs() as first:
            first.lock(first.add("a"))
            for name in ("a", "link"):
                with pytest.raises(Error, match=f"another run is writing {name}"), Outputs() as second:
                    second.lock(second.add(name))
    assert sorted(os.listdir()) == ["a", "link"]


def test_a_file_system_without_locks_does_not_stop_a_run(monkeypatch):
    monkeypatch.setattr("fcntl.flock", refusing(errno.ENOLCK))
    with Outputs() as outputs:
        outputs.lock(outputs.add("a"))
    assert os.listdir() == []


def test_a_stream_that_leads_to_an_input_or_to_another_output_is_refused(monkeypatch):
    os.mkdir("folder")
    with open("folder/out", "w") as stdout:
        monkeypatch.setattr(sys, "stdout", stdout)
        for path in ("-", "/dev/stdout", f"/dev/fd/{stdout.fileno()}"):
            with pytest.raises(Error, match="goes to folder/out, which is an input"):
                write(path, inputs=["folder"])
        with pytest.raises(Error, match="two outputs"):
            write("-", "folder/out")


def test_no_flipped_bit_of_a_zstd_file_reads_as_other_data(tmp_path):
    write("a.zst")
    whole = (tmp_path / "a.zst").read_bytes()
    for bit in range(32, 8 * len(whole)):  # Without its four bytes of signature it is no zstd file.
        (tmp_path / "b.zst").write_bytes((int.from_bytes(whole, "little") ^ 1 << bit).to_bytes(len(whole), "little"))
        with suppress(Error), open_input("b.zst") as source:
            assert b"".join(iter(source.read, b"")) == b"new"


def test_a_stream_whose_block_a_signal_cut_short_is_closed_before_its_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), Outputs() as outputs:
        block = outputs.add(str(tmp_path / "a.gz")).open()
        (stream := block.__enter__()).write(b"text")
        raise KeyboardInterrupt
    assert stream.closed
    assert not list(tmp_path.iterdir())
